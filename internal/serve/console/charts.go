package console

import (
	"cmp"
	"html/template"
	"net/http"
	"slices"
	"strings"
	"time"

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

// drawn is what a chart shows: a role or a metric, of the device or an item. An item alone stands for its traffic.
type drawn struct {
	property role.Role
	item     string
}

var chartTitles = map[role.Role]string{
	"": "Traffic", role.ErrorsIn: "Errors in, a second", role.ErrorsOut: "Errors out, a second", role.DiscardsIn: "Discards in, a second", role.DiscardsOut: "Discards out, a second",
	role.State: "Up and down", role.Used: "Space used, %", role.Loss: "Packet loss, %", role.RoundTrip: "Ping round trip, ms", metrics.CPU: "CPU, %", metrics.Memory: "Memory, %",
}

// problemCharts are those that show a problem best. Hardware has a status, and no figure to draw.
var problemCharts = map[*rules.Rule][]role.Role{
	rules.HighCPU: {metrics.CPU}, rules.HighMemory: {metrics.Memory}, rules.Silent: {role.Loss}, rules.Unreachable: {role.Loss}, rules.PacketLoss: {role.Loss},
	rules.Slow: {role.RoundTrip}, rules.VolumeFull: {role.Used}, rules.LinkErrors: {role.ErrorsIn, role.ErrorsOut}, rules.LinkDiscards: {role.DiscardsIn, role.DiscardsOut},
	rules.LinkDown: {role.State, ""}, rules.Saturated: {""},
}

// chartOfPart is a component's usual chart, if it has one.
func chartOfPart(part record.Record) (_ drawn, has bool) {
	property, has := map[health.Area]role.Role{health.Interfaces: "", health.Storage: role.Used}[health.Area(part.Text("area"))]
	return drawn{property, part.Text("item")}, has
}

// chartsOf links to the charts of the chosen component, then of the worst problems, the figures, an interface and the ping. A problem's span is shaded on its own.
func chartsOf(inspection *document.Document, chosen string) (links []string) {
	var all []drawn
	spans := map[drawn]record.Record{}
	addProblem := func(row record.Record) {
		for _, property := range problemCharts[rules.Named(rules.Issue(row.Text("issue"))).Rule] {
			if d := (drawn{property, row.Text("item")}); !slices.Contains(all, d) {
				all, spans[d] = append(all, d), row
			}
		}
	}
	troubles, parts := rowsIn(inspection, "problems"), rowsIn(inspection, "health")
	for _, row := range slices.Concat(troubles, parts) {
		if chosen == "" || row.Text("item") != chosen {
			continue
		}
		if addProblem(row); row.Text("area") != "" {
			if usual, has := chartOfPart(row); has {
				all = append(all, usual)
			}
		}
	}
	for _, row := range pageFrom(troubles, 0, mostProblemCharts) {
		addProblem(row)
	}
	for _, row := range pageFrom(rowsIn(inspection, "figures"), 0, mostFigureCharts) {
		all = append(all, drawn{property: role.Role(row.Text("metric"))})
	}
	if at := slices.IndexFunc(parts, func(part record.Record) bool { return part.Text("area") == string(health.Interfaces) }); at >= 0 && chosen == "" {
		all = append(all, drawn{item: parts[at].Text("item")})
	}
	pinged := slices.ContainsFunc(rowsIn(inspection, "modules"), func(row record.Record) bool { return row.Text("module") == metrics.Ping })
	all = append(all, drawn{property: role.RoundTrip}, drawn{property: role.Loss})
	for i, d := range all {
		if slices.Index(all, d) == i && (pinged || d.property != role.Loss && d.property != role.RoundTrip) {
			links = append(links, link("/part/chart", "id", inspection.Facts.ID(), "property", string(d.property), "item", d.item, "since", spans[d].Text("since"), "until", spans[d].Text("until")))
		}
	}
	return links
}

type chartView struct {
	Title   string
	Failure *failure
	Plot    *chart.Plot
	// Shade is a problem's span. Zoom is the page that a drag opens, or empty for this one.
	Shade    *chart.Placed
	Zoom     string
	From, To time.Time
	// States means that it is drawn as bands, and Rates that its figures are bits a second.
	States, Rates bool
	Figures       []fact
	Notes         notes
}

func (v *chartView) draw(r *http.Request, drawing *chart.Chart, since, until time.Time) {
	v.Plot, v.From, v.To = new(drawing.Plot(viewerOf(r).zone())), drawing.From, drawing.To
	v.Rates = strings.HasSuffix(drawing.Metric, "(bit/s)")
	if !since.IsZero() {
		left := drawing.Place(since)
		v.Shade = &chart.Placed{Left: left, Width: max(drawing.Place(cmp.Or(until, drawing.To))-left, leastBar/2)}
	}
}

func (v chartView) Written(value float64) string {
	if v.Rates {
		return words.Rate(value)
	}
	return figure(value)
}

// State reads a point of an interface's state, in which 1 is up.
func (chartView) State(p chart.Placed) string {
	switch {
	case p.Max == 1:
		return "up"
	case p.Min > 1:
		return "down"
	}
	return "partlyDown"
}

func (c *Console) chart(r *http.Request) (template.HTML, error) {
	var view chartView
	if err := view.read(r, c.reading(r)); err != nil {
		view.Failure = new(failureShown(r, err))
	}
	return render(r, "chart", view)
}

func (v *chartView) read(r *http.Request, in *reading) error {
	d := drawn{role.Role(r.FormValue("property")), r.FormValue("item")}
	v.Title, v.States = strings.TrimPrefix(d.item+": ", ": ")+cmp.Or(chartTitles[d.property], string(d.property)), d.property == role.State
	doc, err := in.readAll("analyze_metric", windowOf(r, deviceWindow).with(arguments{"deviceIds": []string{r.FormValue("id")}, "property": string(d.property), "itemId": d.item}))
	if err != nil {
		return err
	}
	if v.Notes = notesAmongMany(doc.Caveats); doc.Chart == nil {
		return nil
	}
	shown := []string{"mean", "max", "last"}
	for _, gap := range rowsIn(doc, "gaps") {
		if gap.Text("end") == doc.Facts.Text("to") {
			shown = shown[:2]
			v.Notes.Warnings = append(v.Notes.Warnings, "No samples since "+gap.Text("start")+".")
		}
	}
	if len(doc.Chart.Lines[0].Points) == 0 {
		return nil
	}
	since, _ := time.Parse(time.RFC3339, r.FormValue("since")) // Without them nothing is shaded.
	until, _ := time.Parse(time.RFC3339, r.FormValue("until"))
	if v.draw(r, doc.Chart, since, until); v.States {
		return nil
	}
	for _, row := range rowsIn(doc, "devices") {
		if direction := row.Text("direction"); direction != "" && d.property == "" {
			v.Title += ", " + direction + "bound"
		}
		for _, name := range shown {
			v.Figures = append(v.Figures, fact{Name: label(name), Text: v.Written(row.Get(name).Num)})
		}
	}
	return nil
}
