package tools

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/analysis"
	"github.com/lumics-mcp/lumics-mcp/internal/chart"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/metrics"
	"github.com/lumics-mcp/lumics-mcp/internal/record"
	"github.com/lumics-mcp/lumics-mcp/internal/render"
	"github.com/lumics-mcp/lumics-mcp/internal/task"
)

const (
	// analysisPoints gives a day by the minute, and a month by the half hour.
	analysisPoints = 1440
	// findingsPerDevice bounds the gaps, and the unusual stretches, listed for a device.
	findingsPerDevice = 5
)

type analyzeArgs struct {
	DeviceIDs  []string `json:"deviceIds" arg:"required,min=1,max=10"`
	Property   string   `json:"property" arg:"required" doc:"e.g. Calculated.cpu"`
	ModuleType string   `json:"moduleType" doc:"Default snmp"`
	ItemID     string   `json:"itemId" doc:"Component id or name; omit for the device"`
	Lookback   string   `json:"lookback" doc:"Default 24h; use 7d or more to forecast"`
	From       string   `json:"from" doc:"Or a date, or ISO time with zone"`
	To         string   `json:"to" doc:"Default now"`
	Threshold  *float64 `json:"threshold" doc:"Forecast when this is crossed"`
	Chart      *bool    `json:"chart" doc:"Default true"`
}

func analysisTools() []Tool {
	tool := read("analyze_metric", "Analyze and chart one metric on up to 10 devices: min, mean, p95, max, spikes, gaps, trend, and when a threshold will be crossed.", analyzeMetric)
	tool.Charts = true
	return []Tool{tool}
}

func (a analyzeArgs) request(now time.Time) (metrics.Request, error) {
	properties := metrics.PropertyNames(strings.Split(a.Property, ","))
	if len(properties) != 1 {
		return metrics.Request{}, fault.Invalid("property must name one metric, such as Calculated.cpu.")
	}
	window, err := metrics.NewWindow(a.Lookback, a.From, a.To, 24*time.Hour, now)
	if err != nil {
		return metrics.Request{}, err
	}
	if !window.From.Before(now) {
		return metrics.Request{}, fault.Invalid("The window %s is in the future. To look ahead, give a past window and a threshold.", window)
	}
	// The future is not a gap.
	if window.To.After(now) {
		window.To = now
	}
	request := metrics.Request{
		Module: cmp.Or(a.ModuleType, "snmp"), Properties: properties, Window: window,
		DataPoints: min(max(int(window.Length()/time.Minute), metrics.DefaultDataPoints), analysisPoints),
	}
	if strings.TrimSpace(a.ItemID) == "" {
		request.ItemType = estate.DeviceItem
	}
	return request, nil
}

func analyzeMetric(ctx context.Context, company *estate.Company, args analyzeArgs) (render.Body, error) {
	request, err := args.request(time.Now())
	if err != nil {
		return nil, err
	}
	devices, err := analyzeDevices(ctx, company, args, request)
	if err != nil {
		return nil, err
	}
	report := analysisReport(company, devices, request, args.Threshold)
	if args.Chart != nil && !*args.Chart || !slices.ContainsFunc(devices, func(d analyzedDevice) bool { return len(d.samples) > 0 }) {
		return report, nil
	}
	drawing := analysisChart(devices, request, args.Threshold)
	charted := render.Charted{Body: report}
	if charted.PNG, err = drawing.PNG(); err != nil {
		return nil, err
	}
	charted.View, err = drawing.View()
	return charted, err
}

// analyzedDevice is what one device's series shows.
type analyzedDevice struct {
	// name is unique among the devices of a call. item is the component's name, if there is one.
	id, name, item string
	samples        []analysis.Sample
	analysis.Result
}

// analyzeDevices leaves out, with a doubt, the devices that fail, unless all do.
func analyzeDevices(ctx context.Context, company *estate.Company, args analyzeArgs, request metrics.Request) ([]analyzedDevice, error) {
	count := len(args.DeviceIDs)
	if count == 0 {
		return nil, fault.Invalid("deviceIds names no device.")
	}
	all, failures := make([]analyzedDevice, count), make([]error, count)
	task.Each(count, count, func(i int) {
		all[i], failures[i] = analyzeDevice(ctx, company, args.DeviceIDs[i], args.ItemID, request)
	})
	if !slices.Contains(failures, nil) {
		return nil, failures[0]
	}
	var devices []analyzedDevice
	named := map[string]int{}
	for i, device := range all {
		if failures[i] != nil {
			company.Doubt("%s is left out: %v", fault.Clip(args.DeviceIDs[i], 60), fault.From(failures[i]))
		} else if !slices.ContainsFunc(devices, func(d analyzedDevice) bool { return d.id == device.id }) {
			devices = append(devices, device)
			named[device.name]++
		}
	}
	for i, device := range devices {
		if named[device.name] > 1 {
			devices[i].name += " (" + device.id + ")"
		}
	}
	return devices, nil
}

func analyzeDevice(ctx context.Context, company *estate.Company, reference, item string, request metrics.Request) (analyzedDevice, error) {
	owned, err := company.Device(ctx, reference)
	if err != nil {
		return analyzedDevice{}, err
	}
	series, err := metrics.DeviceSeries(ctx, company, owned, item, request)
	if err != nil {
		return analyzedDevice{}, err
	}
	device := analyzedDevice{id: owned.ID(), name: cmp.Or(owned.Text("name"), owned.ID())}
	if len(series.Tracks) > 1 {
		return device, fault.New(fault.Ambiguous, "%s has %d items with this metric. Give itemId; lumics_get_device_metrics shows them.", device.name, len(series.Tracks))
	}
	if len(series.Tracks) == 1 {
		track, property := series.Tracks[0], request.Properties[0]
		if device.samples = numericSamples(track, property); len(device.samples) == 0 {
			return device, fault.Invalid("%s is not a number on %s, so it has no statistics. Read it with lumics_get_device_metrics.", fault.Clip(property, 100), device.name)
		}
		if track.Item != device.id {
			device.item = cmp.Or(track.Name, track.Item)
		}
	}
	device.Result = analysis.Analyze(device.samples, analysis.Span{Start: request.Window.From, End: request.Window.To})
	return device, nil
}

// numericSamples reads plain and rolled-up values alike.
func numericSamples(track metrics.Track, property string) (samples []analysis.Sample) {
	for _, point := range track.Points {
		mean, ok := point.Number(property + ".avg")
		if !ok {
			mean, ok = point.Number(property)
		}
		sample := analysis.Sample{At: point.At, Mean: mean, Min: mean, Max: mean, Count: point.Count}
		if low, has := point.Number(property + ".min"); has {
			sample.Min = min(low, mean)
		}
		if high, has := point.Number(property + ".max"); has {
			sample.Max = max(high, mean)
		}
		if ok && !math.IsInf(sample.Min, 0) && !math.IsInf(sample.Max, 0) {
			samples = append(samples, sample)
		}
	}
	return samples
}

func analysisReport(company *estate.Company, devices []analyzedDevice, request metrics.Request, threshold *float64) render.Report {
	var figures, forecasts, unusual, gaps []record.Record
	for _, device := range devices {
		device.caveats(company)
		figures = append(figures, device.figures())
		if threshold != nil {
			forecasts = append(forecasts, device.forecast(*threshold))
		}
		unusual, gaps = append(unusual, device.unusual(company)...), append(gaps, device.gaps(company)...)
	}
	property := request.Properties[0]
	report := render.Report{
		Summary:  property + " on " + fault.Count(len(devices), "device"),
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

func (d analyzedDevice) caveats(company *estate.Company) {
	switch points := len(d.samples); {
	case points == 0:
	case points < analysis.LeastToJudge:
		company.Note("%s has only %s, too few to judge a trend or what is unusual. Use a longer window.", d.name, fault.Count(points, "point"))
	case !d.Trend.Known:
		company.Note("Where trendPerDay is absent, the data is too thin to tell a trend from a daily cycle. Use lookback 7d or more.")
	case d.Trend.Over.Start.After(d.samples[0].At):
		company.Note("The trend of %s changed, so trendPerDay is that since %s.", d.name, record.Stamp(d.Trend.Over.Start))
	}
	if slices.ContainsFunc(d.samples, func(s analysis.Sample) bool { return s.Min != s.Max }) {
		company.Note("Each point averages several readings: p95, deviation and last are of those averages; min, max and peak are of single readings.")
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
	forecast := analysis.Forecast{Outlook: analysis.TooThin}
	if len(d.samples) > 0 {
		forecast = d.Forecast(threshold)
	}
	fields := []record.Field{record.Set("name", d.name), record.Set("outlook", forecast.Outlook)}
	if !forecast.At.IsZero() {
		column := map[analysis.Outlook]string{analysis.Crosses: "crossesOn", analysis.AlreadyAbove: "fallsBelowOn", analysis.TooFar: "notBefore"}[forecast.Outlook]
		fields = append(fields, record.Set(column, forecast.At.UTC().Format(time.DateOnly)))
	}
	if len(d.samples) > 0 && d.Max >= threshold && forecast.Outlook != analysis.AlreadyAbove {
		fields = append(fields, record.Set("reachedInWindow", true))
	}
	return record.Of(fields...)
}

func (d analyzedDevice) spanFields(span analysis.Span) []record.Field {
	return []record.Field{
		record.Set("name", d.name), record.Set("start", record.Stamp(span.Start)), record.Set("end", record.Stamp(span.End)),
		record.Set("minutes", int(span.Length().Round(time.Minute)/time.Minute)),
	}
}

// largestFindings bounds a device's list, largest first, and says when that cuts it.
func largestFindings[T any](company *estate.Company, device, what string, all []T, size func(T) float64) []T {
	if len(all) > findingsPerDevice {
		company.Doubt("%s has %d %s; the %d largest are listed. Use a shorter window for the rest.", device, len(all), what, findingsPerDevice)
	}
	sorted := slices.SortedStableFunc(slices.Values(all), func(a, b T) int { return cmp.Compare(size(b), size(a)) })
	return sorted[:min(len(sorted), findingsPerDevice)]
}

func (d analyzedDevice) unusual(company *estate.Company) (rows []record.Record) {
	for _, stretch := range largestFindings(company, d.name, "unusual stretches", d.Unusual, func(s analysis.Stretch) float64 { return math.Abs(s.Peak - s.Usual) }) {
		direction := "high"
		if stretch.Low {
			direction = "low"
		}
		rows = append(rows, record.Of(append(d.spanFields(stretch.Span), record.Set("direction", direction), roundedField("peak", stretch.Peak),
			record.Set("peakAt", record.Stamp(stretch.PeakAt)), roundedField("usual", stretch.Usual), record.Set("ongoing", stretch.Ongoing))...))
	}
	return rows
}

func (d analyzedDevice) gaps(company *estate.Company) (rows []record.Record) {
	for _, gap := range largestFindings(company, d.name, "gaps", d.Gaps, func(s analysis.Span) float64 { return s.Length().Seconds() }) {
		rows = append(rows, record.Of(d.spanFields(gap)...))
	}
	return rows
}

func analysisChart(devices []analyzedDevice, request metrics.Request, threshold *float64) chart.Chart {
	drawing := chart.Chart{Metric: request.Properties[0], From: request.Window.From, To: request.Window.To, Threshold: threshold}
	for _, device := range devices {
		line := chart.Line{Name: strings.TrimSpace(device.name + " " + device.item)}
		for _, s := range device.samples {
			_, afterGap := slices.BinarySearchFunc(device.Gaps, s.At, func(gap analysis.Span, at time.Time) int { return gap.End.Compare(at) })
			line.Points = append(line.Points, chart.Point{At: s.At, Mean: s.Mean, Min: s.Min, Max: s.Max, AfterGap: afterGap})
		}
		drawing.Lines = append(drawing.Lines, line)
	}
	subject := fault.Count(len(devices), "device")
	if len(devices) == 1 {
		subject = drawing.Lines[0].Name
	}
	drawing.Title = fmt.Sprintf("%s on %s", drawing.Metric, subject)
	return drawing
}
