package console

import (
	"cmp"
	"html/template"
	"net/http"
	"slices"
	"strings"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/base/role"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
	"github.com/lumics-mcp/lumics-mcp/internal/network/health"
	"github.com/lumics-mcp/lumics-mcp/internal/network/rules"
	"github.com/lumics-mcp/lumics-mcp/internal/output/chart"
	"github.com/lumics-mcp/lumics-mcp/internal/output/document"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/metrics"
)

const (
	// mostFigureCharts is how many of a device's own metrics are drawn unasked, and mostProblemCharts of its problems.
	mostFigureCharts  = 4
	mostProblemCharts = 3
)

// drawn is what a chart shows. An item with no role stands for its traffic.
type drawn struct {
	module, property, item string
	role                   role.Role
}

var (
	lossChart      = drawn{module: metrics.Ping, property: "loss"}
	roundTripChart = drawn{module: metrics.Ping, property: "latency"}
)

var roleTitles = map[role.Role]string{
	role.ErrorsIn: "Errors in", role.ErrorsOut: "Errors out", role.DiscardsIn: "Discards in", role.DiscardsOut: "Discards out",
	role.State: "State (1 is up)", role.Used: "Space used",
}

// charts are those that show a problem best. Hardware has a status, and no figure to draw.
func (p problem) charts() []drawn {
	switch rules.Named(p.Issue).Rule {
	case rules.HighCPU:
		return []drawn{{property: metrics.CPU}}
	case rules.HighMemory:
		return []drawn{{property: metrics.Memory}}
	case rules.Silent, rules.Unreachable, rules.PacketLoss:
		return []drawn{lossChart}
	case rules.Slow:
		return []drawn{roundTripChart}
	case rules.VolumeFull:
		return []drawn{{item: p.Item, role: role.Used}}
	case rules.LinkErrors:
		return []drawn{{item: p.Item, role: role.ErrorsIn}, {item: p.Item, role: role.ErrorsOut}}
	case rules.LinkDiscards:
		return []drawn{{item: p.Item, role: role.DiscardsIn}, {item: p.Item, role: role.DiscardsOut}}
	case rules.LinkDown:
		return []drawn{{item: p.Item, role: role.State}, {item: p.Item}}
	case rules.Saturated:
		return []drawn{{item: p.Item}}
	}
	return nil
}

// chartOfPart is a component's usual chart, if it has one.
func chartOfPart(part record.Record) (_ drawn, has bool) {
	switch health.Area(part.Text("area")) {
	case health.Interfaces:
		return drawn{item: part.Text("item")}, true
	case health.Storage:
		return drawn{item: part.Text("item"), role: role.Used}, true
	}
	return drawn{}, false
}

// chartsOf links to the charts of the chosen component, then of the worst problems, the figures, an interface and the ping.
func chartsOf(inspection *document.Document, problems []problem, chosen, lookback string) (links []string) {
	var all []drawn
	for _, p := range problems {
		if chosen != "" && p.Item == chosen {
			all = append(all, p.charts()...)
		}
	}
	parts := rowsIn(inspection, "health")
	for _, part := range parts {
		if usual, has := chartOfPart(part); has && part.Text("item") == chosen {
			all = append(all, usual)
		}
	}
	for _, p := range pageFrom(problems, 0, mostProblemCharts) {
		all = append(all, p.charts()...)
	}
	for _, row := range pageFrom(rowsIn(inspection, "figures"), 0, mostFigureCharts) {
		all = append(all, drawn{property: row.Text("metric")})
	}
	if at := slices.IndexFunc(parts, func(part record.Record) bool { return part.Text("area") == string(health.Interfaces) }); at >= 0 && chosen == "" {
		all = append(all, drawn{item: parts[at].Text("item")})
	}
	all = append(all, roundTripChart, lossChart)
	pinged := slices.ContainsFunc(rowsIn(inspection, "modules"), func(row record.Record) bool { return row.Text("module") == metrics.Ping })
	for i, d := range all {
		if slices.Index(all, d) == i && (pinged || d.module != metrics.Ping) {
			links = append(links, link("/part/chart", "id", inspection.Facts.ID(), "lookback", lookback, "module", d.module, "property", d.property, "item", d.item, "role", string(d.role)))
		}
	}
	return links
}

// metricFor finds a device's name for a role, and prefers a percentage to an amount, and a rate to a counter.
func (in *reading) metricFor(device string, wanted role.Role) (property string, _ role.Unit, _ error) {
	doc, err := in.readAll("list_metrics", arguments{"deviceId": device, "moduleType": metrics.SNMP})
	if err != nil {
		return "", "", err
	}
	named := slices.DeleteFunc(rowsIn(doc, "metrics"), func(row record.Record) bool {
		return row.Text("role") != string(wanted) || metrics.IsStatus(row.Text("property"))
	})
	if len(named) == 0 {
		return "", "", fault.New(fault.NotFound, "No metric was found to draw this from. %s", strings.Join(in.notes().Doubts, " "))
	}
	unitOf := func(row record.Record) role.Unit { return role.Unit(row.Text("assumedUnit")) }
	best := slices.MinFunc(named, func(a, b record.Record) int {
		return cmp.Or(trueFirst(unitOf(a) == role.Percent, unitOf(b) == role.Percent), trueFirst(!unitOf(a).Counter(), !unitOf(b).Counter()))
	})
	return best.Text("property"), unitOf(best), nil
}

type chartView struct {
	Title, Failure string
	Plot           *chart.Plot
	Figures        []fact
	Notes          notes
}

func (c *Console) chart(r *http.Request) (template.HTML, error) {
	var view chartView
	if err := view.read(r, c.reading(r)); err != nil {
		view.Failure = explain(err)
	}
	return render("chart", view)
}

func (v *chartView) read(r *http.Request, in *reading) (err error) {
	d, written := drawn{r.FormValue("module"), r.FormValue("property"), r.FormValue("item"), role.Role(r.FormValue("role"))}, figure
	v.Title = cmp.Or(labels[d.property], d.property)
	switch {
	case d == lossChart:
		v.Title += ", %"
	case d.role != "":
		v.Title = roleTitles[d.role] + " on " + d.item
		var unit role.Unit
		if d.property, unit, err = in.metricFor(r.FormValue("id"), d.role); err != nil {
			return err
		}
		if unit != "" {
			v.Title += ", " + strings.Replace(unit.Phrase(), string(role.Percent), "%", 1)
		}
	case d.item != "":
		v.Title, written = "Traffic on "+d.item, words.Rate
	}
	doc, err := in.readAll("analyze_metric", arguments{
		"deviceIds": []string{r.FormValue("id")}, "property": d.property, "itemId": d.item, "moduleType": d.module, "lookback": r.FormValue("lookback"),
	})
	if err != nil {
		return err
	}
	v.Notes = in.notes()
	if doc.Chart == nil {
		return nil
	}
	shown := []string{"mean", "max", "last"}
	for _, gap := range rowsIn(doc, "gaps") {
		if gap.Text("end") == doc.Facts.Text("to") {
			shown = slices.DeleteFunc(shown, func(name string) bool { return name == "last" })
			v.Notes.Warnings = append(v.Notes.Warnings, "No samples since "+gap.Text("start")+".")
		}
	}
	if len(doc.Chart.Lines[0].Points) == 0 {
		return nil
	}
	v.Plot = new(doc.Chart.Plot())
	for _, row := range rowsIn(doc, "devices") {
		if direction := row.Text("direction"); direction != "" && d.role == "" {
			v.Title += ", " + direction + "bound"
		}
		for _, name := range shown {
			v.Figures = append(v.Figures, fact{Name: label(name), Text: written(row.Get(name).Num)})
		}
	}
	return nil
}
