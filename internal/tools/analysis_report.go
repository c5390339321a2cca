package tools

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
	"github.com/lumics-mcp/lumics-mcp/internal/network/metrics"
	"github.com/lumics-mcp/lumics-mcp/internal/network/stats"
	"github.com/lumics-mcp/lumics-mcp/internal/render"
)

// findingsPerDevice bounds the gaps, and the unusual stretches, listed for a device.
const findingsPerDevice = 5

func analysisReport(ctx context.Context, devices []analyzedDevice, request metrics.Request, threshold *float64) render.Report {
	var figures, forecasts, unusual, gaps []record.Record
	for _, device := range devices {
		device.caveats(ctx)
		figures = append(figures, device.figures())
		if threshold != nil {
			forecasts = append(forecasts, device.forecast(*threshold))
		}
		unusual, gaps = append(unusual, device.unusual(ctx)...), append(gaps, device.gaps(ctx)...)
	}
	property := request.Properties[0]
	report := render.Report{
		Summary:  property + " on " + words.Count(len(devices), "device"),
		Facts:    record.Of(record.Set("property", property), record.Set("from", record.Stamp(request.Window.From)), record.Set("to", record.Stamp(request.Window.To))),
		Sections: []render.Section{{Name: "devices", Rows: figures}},
	}
	if threshold != nil {
		report.Facts = report.Facts.With(record.Set("threshold", *threshold))
		report.Sections = append(report.Sections, render.Section{Name: "forecast", Rows: forecasts})
	}
	report.Sections = append(report.Sections, render.Section{Name: "unusual", Rows: unusual}, render.Section{Name: "gaps", Rows: gaps})
	return report
}

func (d analyzedDevice) caveats(ctx context.Context) {
	switch points := len(d.samples); {
	case points == 0:
	case points < stats.LeastToJudge:
		caveat.Add(ctx, caveat.Method.About(d.name, "%s has only %s, too few to judge a trend or what is unusual. Use a longer window.", d.name, words.Count(points, "point")))
	case !d.Trend.Known:
		caveat.Add(ctx, caveat.Method.About("trendPerDay", "Where trendPerDay is absent, the data is too thin to tell a trend from a daily cycle. Use lookback 7d or more."))
	case d.Trend.Over.Start.After(d.samples[0].At):
		caveat.Add(ctx, caveat.Method.About(d.name, "The trend of %s changed, so trendPerDay is that since %s.", d.name, record.Stamp(d.Trend.Over.Start)))
	}
	if slices.ContainsFunc(d.samples, func(s stats.Sample) bool { return s.Min != s.Max }) {
		caveat.Add(ctx, caveat.Method.About("points", "Each point averages several readings: p95, deviation and last are of those averages; min, max and peak are of single readings."))
	}
}

func roundedField(name string, value float64) record.Field {
	return record.Set(name, render.Round(value))
}

func (d analyzedDevice) figures() record.Record {
	fields := []record.Field{record.Set("id", d.id), record.Set("name", d.name)}
	if d.item != "" {
		fields = append(fields, record.Set("item", d.item))
	}
	if fields = append(fields, record.Set("points", len(d.samples))); len(d.samples) > 0 {
		fields = append(fields, roundedField("min", d.Min), roundedField("mean", d.Mean), roundedField("p95", d.P95),
			roundedField("max", d.Max), roundedField("deviation", d.Deviation), roundedField("last", d.Last))
	}
	if d.Trend.Known {
		fields = append(fields, roundedField("trendPerDay", d.Trend.PerDay))
	}
	return record.Of(fields...)
}

func (d analyzedDevice) forecast(threshold float64) record.Record {
	forecast := stats.Forecast{Outlook: stats.TooThin}
	if len(d.samples) > 0 {
		forecast = d.Forecast(threshold)
	}
	fields := []record.Field{record.Set("name", d.name), record.Set("outlook", forecast.Outlook)}
	if !forecast.At.IsZero() {
		column := map[stats.Outlook]string{stats.Crosses: "crossesOn", stats.AlreadyAbove: "fallsBelowOn", stats.TooFar: "notBefore"}[forecast.Outlook]
		fields = append(fields, record.Set(column, forecast.At.UTC().Format(time.DateOnly)))
	}
	if len(d.samples) > 0 && d.Max >= threshold && forecast.Outlook != stats.AlreadyAbove {
		fields = append(fields, record.Set("reachedInWindow", true))
	}
	return record.Of(fields...)
}

func (d analyzedDevice) spanFields(span stats.Span) []record.Field {
	return []record.Field{
		record.Set("name", d.name), record.Set("start", record.Stamp(span.Start)), record.Set("end", record.Stamp(span.End)),
		record.Set("minutes", int(span.Length().Round(time.Minute)/time.Minute)),
	}
}

// largestFindings bounds a device's list, largest first, and says when that cuts it.
func largestFindings[T any](ctx context.Context, device, what string, all []T, size func(T) float64) []T {
	if len(all) > findingsPerDevice {
		caveat.Add(ctx, caveat.Cut.About(device, "%s has %d %s; the %d largest are listed. Use a shorter window for the rest.", device, len(all), what, findingsPerDevice))
	}
	sorted := slices.SortedStableFunc(slices.Values(all), func(a, b T) int { return cmp.Compare(size(b), size(a)) })
	return sorted[:min(len(sorted), findingsPerDevice)]
}

func (d analyzedDevice) unusual(ctx context.Context) (rows []record.Record) {
	for _, stretch := range largestFindings(ctx, d.name, "unusual stretches", d.Unusual, func(s stats.Stretch) float64 { return math.Abs(s.Peak - s.Usual) }) {
		direction := "high"
		if stretch.Low {
			direction = "low"
		}
		rows = append(rows, record.Of(append(d.spanFields(stretch.Span), record.Set("direction", direction), roundedField("peak", stretch.Peak),
			record.Set("peakAt", record.Stamp(stretch.PeakAt)), roundedField("usual", stretch.Usual), record.Set("ongoing", stretch.Ongoing))...))
	}
	return rows
}

func (d analyzedDevice) gaps(ctx context.Context) (rows []record.Record) {
	for _, gap := range largestFindings(ctx, d.name, "gaps", d.Gaps, func(s stats.Span) float64 { return s.Length().Seconds() }) {
		rows = append(rows, record.Of(d.spanFields(gap)...))
	}
	return rows
}
