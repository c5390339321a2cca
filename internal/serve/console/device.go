package console

import (
	"cmp"
	"context"
	"html/template"
	"net/http"
	"strings"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/network/health"
	"github.com/lumics-mcp/lumics-mcp/internal/output/chart"
	"github.com/lumics-mcp/lumics-mcp/internal/output/document"
)

const (
	defaultLookback = "24h"
	// mostFigureCharts is how many of a device's own metrics are drawn unasked.
	mostFigureCharts = 4
)

type fact struct{ Name, Text string }

type deviceView struct {
	Device  record.Record
	Facts   []fact
	Notes   notes
	Tabs    []tab
	Charts  []string
	Events  string
	Health  *grid
	Details []titledGrid
}

type titledGrid struct {
	Title string
	Grid  *grid
}

// device shows a device's state in the last hour, and loads its charts and events for the chosen lookback.
func (c *Console) device(r *http.Request) (_ template.HTML, err error) {
	profile, reference, item, lookback := c.Current(), r.FormValue("id"), r.FormValue("item"), cmp.Or(r.FormValue("lookback"), defaultLookback)
	if part := r.FormValue("part"); part != "" {
		if reference, item, err = splitPart(r.Context(), profile, part); err != nil {
			return "", err
		}
	}
	doc, err := profile.read(r.Context(), "inspect_device", arguments{"deviceId": reference})
	if err != nil {
		return "", err
	}
	id := doc.Facts.ID()
	view := deviceView{
		Device: doc.Facts, Facts: factsOf(doc.Facts), Notes: notesOf(doc), Charts: chartsOf(doc, item, lookback),
		Events: link("/part/events", "id", id, "lookback", lookback, "offset", r.FormValue("offset")),
		Tabs:   tabsOf(lookback, func(to string) string { return link("/device", "id", id, "item", item, "lookback", to) + "#charts" }, "1h", "6h", "24h", "7d", "30d"),
	}
	if parts := tableIn(doc, "health"); parts != nil {
		view.Health = new(gridOf(parts.Rows, columnsOf(parts), func(row record.Record, column string) string {
			if column != "item" || row.Text("area") != string(health.Interfaces) {
				return ""
			}
			return link("/device", "id", id, "item", row.Text("item"), "lookback", lookback) + "#charts"
		}))
	}
	for _, table := range doc.Tables {
		if table.Name != "health" && table.Name != "events" && len(table.Rows) > 0 {
			view.Details = append(view.Details, titledGrid{label(table.Name), wholeGrid(&table)})
		}
	}
	return render("inspection", view)
}

// splitPart reads a finding's name, which is a device's and then a component's. Either may hold spaces.
func splitPart(ctx context.Context, profile *Profile, part string) (device, item string, _ error) {
	company, err := profile.Env.Estate.Company(ctx, "")
	if err != nil {
		return "", "", err
	}
	devices, err := company.List(ctx, estate.Devices)
	for _, candidate := range devices.Records {
		name := candidate.Text("name")
		if rest, starts := strings.CutPrefix(part, name+" "); starts && len(name) > len(device) {
			device, item = name, rest
		}
	}
	if device == "" && err == nil {
		err = fault.New(fault.NotFound, "No device has the component %q. Search for the device.", part)
	}
	return device, item, err
}

func factsOf(device record.Record) (facts []fact) {
	for _, field := range device.Without("id", "name", "description", "enabled", "maintenanceMode", "rebootedInWindow").Fields() {
		text := cellOf(field.Name, field.Value).Text
		if field.Name == "collector" {
			text = words.Visible(cmp.Or(device.Text("collector.name"), device.Text("collector.id")))
		}
		if text != "" {
			facts = append(facts, fact{label(field.Name), text})
		}
	}
	return facts
}

// chartsOf links to the charts of a device's figures, of the chosen interface or else the first, and of its ping.
func chartsOf(doc *document.Document, item, lookback string) (charts []string) {
	add := func(pairs ...string) {
		charts = append(charts, link("/part/chart", append(pairs, "id", doc.Facts.ID(), "lookback", lookback)...))
	}
	figures, _ := pageOf(tableIn(doc, "figures"))
	for _, row := range pageFrom(figures, 0, mostFigureCharts) {
		add("property", row.Text("metric"))
	}
	parts, _ := pageOf(tableIn(doc, "health"))
	drawn := ""
	for _, row := range parts {
		if row.Text("area") == string(health.Interfaces) && (drawn == "" || row.Text("item") == item) {
			drawn = row.Text("item")
		}
	}
	if drawn != "" {
		add("item", drawn)
	}
	modules, _ := pageOf(tableIn(doc, "modules"))
	for _, module := range modules {
		if module.Text("module") == "ping" {
			add("module", "ping", "property", "latency")
		}
	}
	return charts
}

func (c *Console) chart(r *http.Request) (template.HTML, error) {
	property, item := r.FormValue("property"), r.FormValue("item")
	view := struct {
		Title, Failure string
		Plot           *chart.Plot
		Figures        []fact
		Notes          notes
	}{Title: cmp.Or(labels[property], property)}
	written := figure
	if item != "" {
		view.Title, written = "Traffic on "+item, words.Rate
	}
	doc, err := c.Current().read(r.Context(), "analyze_metric", arguments{
		"deviceIds": []string{r.FormValue("id")}, "property": property, "itemId": item, "moduleType": r.FormValue("module"), "lookback": r.FormValue("lookback"),
	})
	if err != nil {
		view.Failure = explain(err)
		return render("chart", view)
	}
	if view.Notes = notesOf(doc); doc.Chart != nil {
		view.Plot = new(doc.Chart.Plot())
	}
	rows, _ := pageOf(tableIn(doc, "devices"))
	for _, row := range rows {
		if direction := row.Text("direction"); direction != "" {
			view.Title += ", " + direction + "bound"
		}
		for _, name := range []string{"mean", "max", "last"} {
			if value := row.Get(name); value.String() != "" {
				view.Figures = append(view.Figures, fact{label(name), written(value.Num)})
			}
		}
	}
	return render("chart", view)
}

func (c *Console) events(r *http.Request) (template.HTML, error) {
	doc, err := c.Current().read(r.Context(), "find_events", arguments{"deviceIds": []string{r.FormValue("id")}, "lookback": r.FormValue("lookback"), "offset": offsetOf(r), "limit": pageSize})
	if err != nil {
		return "", err
	}
	rows, total := pageOf(tableIn(doc, ""))
	return render("events", struct {
		Events []record.Record
		Pager  pager
		Notes  notes
	}{rows, pagerOf(r, "/device", len(rows), total), notesOf(doc)})
}
