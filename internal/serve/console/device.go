package console

import (
	"cmp"
	"context"
	"html/template"
	"net/http"
	"slices"
	"strings"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
)

const defaultLookback = "24h"

type fact struct{ Name, Text, Link string }

type deviceView struct {
	Device record.Record
	// Span words the time over which it was judged.
	Span     string
	Problems grid
	Facts    []fact
	Notes    notes
	Tabs     []tab
	Charts   []string
	Events   string
	Health   grid
	Details  []titledGrid
}

type titledGrid struct {
	Title string
	Grid  grid
}

// device judges a device over the same time as Home did, and loads its charts and events for the chosen lookback.
func (c *Console) device(r *http.Request) (_ template.HTML, err error) {
	in, reference, item, lookback := c.reading(r), r.FormValue("id"), r.FormValue("item"), cmp.Or(r.FormValue("lookback"), defaultLookback)
	if part := r.FormValue("part"); part != "" {
		if reference, item, err = splitPart(r.Context(), in.profile, part); err != nil {
			return "", err
		}
	}
	over := r.FormValue("over")
	doc, err := in.readAll("inspect_device", arguments{"deviceId": reference, "lookback": cmp.Or(over, usualSpan)})
	if err != nil {
		return "", err
	}
	id, problems, parts := doc.Facts.ID(), problemsOf(doc, item), rowsIn(doc, "health")
	toCharts := func(item, lookback string) string {
		return link("/device", "id", id, "item", item, "lookback", lookback, "over", over) + "#charts"
	}
	toPart := func(row record.Record, column string) string {
		if column != "item" || !slices.ContainsFunc(parts, func(part record.Record) bool {
			_, has := chartOfPart(part)
			return has && part.Text("item") == row.Text("item")
		}) {
			return ""
		}
		return toCharts(row.Text("item"), lookback)
	}
	view := deviceView{
		Device: doc.Facts, Span: cmp.Or(spans[cmp.Or(over, usualSpan)], over), Problems: problemGrid(problems, toPart), Notes: in.notes(),
		Charts: chartsOf(doc, problems, item, lookback),
		Events: link("/part/events", "id", id, "item", item, "lookback", lookback, "over", over, "offset", r.FormValue("offset")),
		Tabs:   tabsOf(lookback, func(to string) string { return toCharts(item, to) }, "1h", "6h", "24h", "7d", "30d"),
	}
	facts, titles := doc.Facts, map[string]string{"figures": "Figures in the last " + view.Span}
	if fellSilent(doc) && facts.Text("lastSample") != "" {
		view.Notes.Warnings = append(view.Notes.Warnings, "Its last sample was at "+facts.Text("lastSample")+". Its components and figures are as they were until then, and say nothing of how it is now.")
		facts = facts.Without("uptimeSince").With(record.Field{Name: "lastKnownBoot", Value: facts.Get("uptimeSince")})
		titles["figures"] = "Figures before it fell silent"
	}
	view.Facts = factsOf(facts)
	if table := tableIn(doc, "health"); table != nil {
		view.Health = gridOf(parts, columnsOf(table), toPart)
	}
	for _, table := range doc.Tables {
		if table.Name != "problems" && table.Name != "health" && table.Name != "events" && len(table.Rows) > 0 {
			view.Details = append(view.Details, titledGrid{cmp.Or(titles[table.Name], label(table.Name)), gridOf(table.Rows, columnsOf(&table), subnetLink)})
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

func factsOf(r record.Record) (facts []fact) {
	for _, field := range r.Without("id", "name", "description", "enabled", "maintenanceMode", "rebootedInWindow").Fields() {
		shown := fact{Name: label(field.Name), Text: cellOf(field.Name, field.Value).Text}
		if field.Name == "collector" {
			shown.Text, shown.Link = words.Visible(cmp.Or(r.Text("collector.name"), r.Text("collector.id"))), link("/collector", "id", r.Text("collector.id"))
		}
		if shown.Text != "" {
			facts = append(facts, shown)
		}
	}
	return facts
}

func (c *Console) events(r *http.Request) (template.HTML, error) {
	in := c.reading(r)
	doc, err := in.read("find_events", arguments{"deviceIds": []string{r.FormValue("id")}, "lookback": r.FormValue("lookback"), "offset": offsetOf(r), "limit": pageSize})
	if err != nil {
		return "", err
	}
	rows, total := pageOf(tableIn(doc, ""))
	return render("events", struct {
		Events []record.Record
		Pager  pager
		Notes  notes
	}{rows, pagerOf(r, "/device", len(rows), total), in.notes()})
}
