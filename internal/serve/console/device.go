package console

import (
	"cmp"
	"html/template"
	"net/http"
	"slices"

	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/network/health"
	"github.com/lumics-mcp/lumics-mcp/internal/network/rules"
	"github.com/lumics-mcp/lumics-mcp/internal/output/document"
)

const deviceWindow = "24h"

type deviceView struct {
	Device   record.Record
	Window   windowChoice
	Problems problemList
	Facts    []fact
	Notes    notes
	Charts   []string
	Health   grid
	Details  []titledGrid
}

func (c *Console) device(r *http.Request) (template.HTML, error) {
	in := c.reading(r)
	doc, err := in.readAll("inspect_device", windowOf(r, deviceWindow).with(arguments{"deviceId": r.FormValue("id")}))
	if err != nil {
		return "", err
	}
	view := deviceView{
		Device: doc.Facts, Window: anyWindow(deviceWindow), Problems: problemListOf(rowsIn(doc, "problems"), viewerOf(r).now()), Notes: in.notes(),
		Charts: chartsOf(doc, r.FormValue("item")),
	}
	facts, figures := doc.Facts.Without("id", "name", "description", "enabled", "maintenanceMode", "rebootedInWindow"), "Figures"
	if viewerOf(r).isPast(doc.Window) {
		// Neither may pass for how it is now. The events say what was wrong then.
		facts, view.Problems = facts.Without("lastSample", "uptimeSince"), problemList{}
	} else if fellSilent(doc) && facts.Text("lastSample") != "" {
		view.Notes.Warnings = append(view.Notes.Warnings, "Its last sample was at "+facts.Text("lastSample")+". Its components and figures are as they were until then, and say nothing of how it is now.")
		facts, figures = facts.Without("uptimeSince").With(record.Field{Name: "lastKnownBoot", Value: facts.Get("uptimeSince")}), "Figures before it fell silent"
	}
	view.Facts = factsOf(facts)
	for _, table := range doc.Tables {
		switch {
		case table.Name == "health":
			view.Health = gridOf(table.Rows, append(columnsOf(&table), "freeGB"), toChart)
		case table.Name != "problems" && table.Name != "events" && len(table.Rows) > 0:
			view.Details = append(view.Details, titledGrid{Title: cmp.Or(map[string]string{"figures": figures}[table.Name], label(table.Name)), Grid: gridOf(table.Rows, columnsOf(&table), toSubnet)})
		}
	}
	return render(r, "inspection", view)
}

// toChart leads from a component to its chart, if it has one.
func toChart(part record.Record, column string) string {
	if _, has := chartOfPart(part); has && column == "item" {
		return byID(part, column) + "#charts"
	}
	return ""
}

func toSubnet(row record.Record, column string) string {
	return map[string]string{"subnet": byID(row, column)}[column]
}

// fellSilent reports whether an inspected device's samples have stopped.
func fellSilent(inspection *document.Document) bool {
	return slices.ContainsFunc(rowsIn(inspection, "health"), func(row record.Record) bool {
		return rules.Issue(row.Text("issue")) == rules.Silent.Issue || rules.Issue(row.Text("issue")) == health.InMaintenance
	})
}
