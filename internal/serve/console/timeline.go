package console

import (
	"cmp"
	"html/template"
	"net/http"
	"slices"
	"strings"

	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
	"github.com/lumics-mcp/lumics-mcp/internal/output/chart"
)

// event is a row of a timeline. Left and Width place it in the window, in percent.
type event struct {
	Cells       []cell
	Badge       string
	Left, Width float64
}

// leastBar keeps a moment visible.
const leastBar = 0.8

func eventsAsked(r *http.Request) (tool string, _ arguments) {
	args := windowOf(r, "24h")
	if device := cmp.Or(r.FormValue("id"), r.FormValue("device")); device != "" {
		args["deviceIds"] = []string{device}
	} else {
		args["where"] = whereOf(r)
	}
	if kind := r.FormValue("kind"); kind != "" {
		args["kinds"] = []string{kind}
	}
	return "find_events", args
}

// everyOther thins an axis to fit a column, and keeps its dates.
func everyOther(marks []chart.Mark) (kept []chart.Mark) {
	firstDate := slices.IndexFunc(marks, func(m chart.Mark) bool { return !strings.Contains(m.Text, ":") })
	for i := max(firstDate, 0) % 2; i < len(marks); i += 2 {
		kept = append(kept, marks[i])
	}
	return kept
}

// timeline lists a window's events, the latest first, each with its place in the window.
func (c *Console) timeline(r *http.Request) (template.HTML, error) {
	in := c.reading(r)
	doc, err := in.readAll(eventsAsked(r))
	if err != nil {
		return "", err
	}
	all, axis := rowsIn(doc, ""), chart.Chart{From: doc.Window.From, To: doc.Window.To}
	slices.SortStableFunc(all, func(a, b record.Record) int { return b.Get("start").Time().Compare(a.Get("start").Time()) })
	rows := withWhen(pageFrom(all, offsetOf(r), pageSize))
	for i, row := range rows {
		detail := row.Text("detail")
		if viewerOf(r).isPast(doc.Window) {
			detail = strings.Replace(detail, "; ongoing", "; not over at the window's end", 1)
		}
		rows[i] = row.Without("issue", "detail").With(
			record.Set("issue", cmp.Or(row.Text("issue"), row.Text("kind"))), record.Set("detail", strings.Trim(detail+"; "+row.Text("note"), "; ")),
			record.Set("name", strings.TrimSpace(row.Text("device")+" "+row.Text("item"))))
	}
	laid := gridOf(rows, strings.Fields("issue name detail when"), byID)
	view := struct {
		Window   when.Window
		Headings []cell
		Events   []event
		Marks    []chart.Mark
		Pager    pager
		Notes    notes
	}{doc.Window, laid.Headings, nil, everyOther(axis.Plot(viewerOf(r).zone()).Times), pagerOf(r, len(rows), len(all)), in.notes()}
	for i, row := range rows {
		left := min(axis.Place(row.Get("start").Time()), 100-leastBar)
		view.Events = append(view.Events, event{laid.Rows[i], row.Text("issue"), left, max(axis.Place(cmp.Or(row.Get("end").Time(), axis.To))-left, leastBar)})
	}
	return render(r, "events", view)
}
