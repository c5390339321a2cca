package console

import (
	"html/template"
	"net/http"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/lumics-mcp/lumics-mcp/internal/base/files"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
	"github.com/lumics-mcp/lumics-mcp/internal/output/document"
	"github.com/lumics-mcp/lumics-mcp/internal/tools/tables"
)

// report is a tool behind a short form. Its template is form-NAME.
type report struct {
	Name, Title, About string
	// Window is its usual one, or empty if its form has the times.
	Window string
	// OfAll means that it can be of all companies at once.
	OfAll bool
	tool  string
	// fields are those of the form that are the tool's arguments by the same name.
	fields string
	fixed  arguments
}

var reports = []report{
	{Name: "availability", Title: "Availability", About: "How much of the time devices answered pings, and the outages behind that.", Window: "30d", OfAll: true, tool: "get_availability", fields: "groupBy target hours"},
	{Name: "usage", Title: "Link usage", About: "Each link's 95th percentile, as circuits are billed, and the bytes that it moved.", Window: "30d", OfAll: true, tool: "get_link_usage", fields: "item groupBy"},
	{Name: "idle", Title: "Idle ports", About: "The ports that carried nothing.", Window: "30d", OfAll: true, tool: "get_link_usage", fields: "item", fixed: arguments{"idle": true}},
	{Name: "verify", Title: "After a change", About: "Whether some work broke anything: how things were before it, set against how they are now.", tool: "verify_change", fields: "changeId"},
	{Name: "monthly", Title: "Monthly report", About: "A page to print, or a workbook, for a manager or a customer: availability, incidents, links and capacity.", Window: "last month", tool: "create_report", fields: "target format"},
	{Name: "query", Title: "Query", About: "Any list, count or join, as one SELECT in SQLite's SQL. It can change nothing.", Window: "1h", OfAll: true, tool: "query", fields: "sql"},
}

func (p report) asked(r *http.Request) (tool string, _ arguments) {
	args := arguments{}.with(p.fixed)
	for field := range strings.FieldsSeq(p.fields) {
		args[field] = strings.TrimSpace(r.FormValue(field))
	}
	if item := strings.TrimSpace(r.FormValue("item")); item != "" && args["item"] != nil && !strings.Contains(item, "*") {
		args["item"] = "*" + item + "*"
	}
	if p.Window != "" {
		args = args.with(windowOf(r, p.Window))
	} else if r.FormValue("changeId") == "" {
		args["from"], args["to"] = r.FormValue("start"), r.FormValue("end")
	}
	if p.tool == "verify_change" {
		args["expect"] = listed(r.FormValue("expect"))
	}
	if p.tool != "query" && r.FormValue("changeId") == "" {
		args["where"] = whereOf(r)
	}
	return p.tool, args
}

func (p report) page(r *http.Request) (template.HTML, error) {
	form, err := render(r, "form-"+p.Name, tables.All)
	if err != nil {
		return "", err
	}
	return render(r, "report", struct {
		report
		All    []report
		Choice windowChoice
		Form   template.HTML
	}{p, reports, anyWindow(p.Window), form})
}

func (c *Console) answerOf(p report) Body {
	return func(r *http.Request) (template.HTML, error) {
		doc, err := c.reading(r).readAll(p.asked(r))
		switch {
		case err != nil:
			return "", err
		case doc.File != nil:
			return render(r, "saved", struct {
				File  *files.Saved
				Notes notes
			}{doc.File, notesOf(doc)})
		}
		laid := resultOf(r, doc)
		if p.tool == "query" && laid.Grids != nil {
			laid.Grids[0].Grid = asSelected(pageFrom(doc.Tables[0].Rows, offsetOf(r), pageSize), doc.Tables[0].Columns)
		}
		return render(r, "result", struct {
			result
			Download string
		}{laid, p.Name})
	}
}

// asSelected shows a query's columns under their own names and with their values as they are, since a name says nothing sure of a unit.
func asSelected(rows []record.Record, columns []document.Column) (g grid) {
	for _, column := range columns {
		g.Headings = append(g.Headings, cell{Text: column.Name})
	}
	for _, row := range rows {
		var cells []cell
		for _, column := range columns {
			value := row.Get(column.Name)
			shown := cell{Text: value.String(), Column: column.Name}
			if value.Type == gjson.Number && column.Type == document.Measure {
				shown.Text = strconv.FormatFloat(words.Round(value.Num), 'f', -1, 64)
			}
			cells = append(cells, shown)
		}
		g.Rows = append(g.Rows, cells)
	}
	return g
}
