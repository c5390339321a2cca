package tools

import (
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/role"
	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
	"github.com/lumics-mcp/lumics-mcp/internal/network/health"
	"github.com/lumics-mcp/lumics-mcp/internal/network/rules"
	"github.com/lumics-mcp/lumics-mcp/internal/output/chart"
	"github.com/lumics-mcp/lumics-mcp/internal/output/wording"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/model"
)

// problemChart draws the figure that passed its limit, a link's traffic, or else how many devices were in trouble.
func problemChart(x *health.Explanation) *chart.Chart {
	in := x.Incident
	drawing := &chart.Chart{From: x.Window.From, To: x.Window.To}
	s, roles, factor := x.SeriesOf(in.Episode), in.Check.Needs, 1.0
	switch traffic := []role.Role{role.TrafficIn, role.TrafficOut}; {
	case s == nil:
	case in.Check.Level > 0:
		if drawing.Metric, drawing.Threshold = in.Check.Measure+" ("+strings.TrimSpace(in.Check.Unit)+")", &in.Check.Level; slices.Equal(roles, traffic) {
			factor = 100 / s.Speed
		}
	case s.Kind == role.Links:
		drawing.Metric, roles = "traffic (bit/s)", traffic
	}
	for _, r := range roles {
		if drawing.Metric != "" && s.Has(r) {
			drawing.Lines = append(drawing.Lines, lineOf(s, r, factor, x.Window))
		}
	}
	if drawing.Title = drawing.Metric + " on " + in.Label(); drawing.Lines == nil {
		drawing.Metric, drawing.Threshold = "in trouble", nil
		drawing.Title, drawing.Lines = wording.Title(in.Check.Issue)+": how many at once", []chart.Line{countLine(*in, x.Window)}
	}
	return drawing
}

func lineOf(s *model.Series, r role.Role, factor float64, window when.Window) chart.Line {
	line, due := chart.Line{Name: strings.ToLower(wording.Spaced(string(r)))}, time.Time{}
	for _, sample := range s.In(window) {
		if f := s.Of(sample, r).Times(factor); f.Known() {
			extremes := slices.DeleteFunc([]float64{f.Mean, f.Min, f.Max}, math.IsNaN)
			line.Points = append(line.Points, chart.Point{
				At: when.Later(sample.At, window.From), Mean: f.Mean, Min: slices.Min(extremes), Max: slices.Max(extremes), AfterGap: !due.IsZero() && sample.At.Sub(due) > s.Cadence,
			})
			due = sample.Span().To
		}
	}
	return line
}

// countLine steps up as each device or component fails, and down as it recovers.
func countLine(in rules.Incident, window when.Window) chart.Line {
	steps := map[time.Time]float64{window.From: 0, window.To: 0}
	for _, e := range in.InOrderOfFailure() {
		if e.Check.Rule != in.Check.Rule && e.Check.Reach != rules.Outage {
			continue
		}
		if steps[when.Later(e.From, window.From)]++; !e.Open {
			// A reboot has no length of its own.
			steps[when.Earlier(when.Later(e.To, e.From.Add(time.Minute)), window.To)]--
		}
	}
	line, count := chart.Line{Name: wording.Title(in.Check.Issue)}, 0.0
	for _, at := range slices.SortedFunc(maps.Keys(steps), time.Time.Compare) {
		for _, value := range []float64{count, count + steps[at]} {
			line.Points, count = append(line.Points, chart.Point{At: at, Mean: value, Min: value, Max: value}), value
		}
	}
	return line
}
