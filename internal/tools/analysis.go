package tools

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/network/analysis"
	"github.com/lumics-mcp/lumics-mcp/internal/output/chart"
	"github.com/lumics-mcp/lumics-mcp/internal/output/document"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/source"
)

type analyzeArgs struct {
	DeviceIDs  []string `json:"deviceIds" arg:"required,min=1,max=10"`
	Property   string   `json:"property" doc:"e.g. cpu, loss, used; omit for an interface's traffic"`
	ModuleType string   `json:"moduleType" doc:"Default snmp"`
	ItemID     string   `json:"itemId" doc:"Component id or name; omit for the device"`
	Lookback   string   `json:"lookback" doc:"Default 24h; use 7d or more to forecast"`
	From       string   `json:"from" doc:"Or 2pm, yesterday, ISO time"`
	To         string   `json:"to" doc:"Default now"`
	Threshold  *float64 `json:"threshold" doc:"Forecast when this is crossed"`
	Chart      *bool    `json:"chart" doc:"Default true"`
}

func analysisTools() []Tool {
	tool := read("analyze_metric", "Analyze and chart one metric on up to 10 devices: min, mean, p95, max, spikes, gaps, trend, and when a threshold will be crossed.", analyzeMetric)
	tool.Charts = true
	return []Tool{tool}
}

func (a analyzeArgs) question(clock when.Clock) (analysis.Question, error) {
	now := clock.Now
	properties := source.Names(a.Property)
	if strings.TrimSpace(a.ItemID) != "" && len(properties) <= 1 {
		properties = []string{a.propertyOfItem(strings.Join(properties, ""))}
	}
	if len(properties) != 1 {
		return analysis.Question{}, fault.Invalid("property must name one metric, such as Calculated.cpu, unless itemId names an interface.")
	}
	window, err := when.NewWindow(a.Lookback, a.From, a.To, 24*time.Hour, clock)
	if err != nil {
		return analysis.Question{}, err
	}
	if !window.From.Before(now) {
		return analysis.Question{}, fault.Invalid("The window %s is in the future. To look ahead, give a past window and a threshold.", window)
	}
	// The future is not a gap.
	if window.To.After(now) {
		window.To = now
	}
	return analysis.Question{Devices: a.DeviceIDs, Module: a.ModuleType, Property: properties[0], Item: a.ItemID, Window: window, Threshold: a.Threshold}, nil
}

// propertyOfItem reads the words for an interface's traffic. A threshold of up to 100 can only be meant in percent.
func (a analyzeArgs) propertyOfItem(property string) string {
	switch word := strings.ToLower(property); {
	case word == analysis.Utilisation || word == "utilization":
		return analysis.Utilisation
	case word != "" && word != analysis.Traffic:
		return property
	case a.Threshold != nil && *a.Threshold <= 100:
		return analysis.Utilisation
	}
	return analysis.Traffic
}

func analyzeMetric(ctx context.Context, company *estate.Company, args analyzeArgs) (*document.Document, error) {
	question, err := args.question(company.Clock(ctx))
	if err != nil {
		return nil, err
	}
	devices, err := analysis.Analyze(ctx, company, question)
	if err != nil {
		return nil, err
	}
	var overall []analysis.Overall
	var forecasts []analysis.Forecast
	var unusual []analysis.Unusual
	var gaps []analysis.Period
	var traffic []analysis.Direction
	for _, device := range devices {
		overall = append(overall, device.Overall())
		traffic = append(traffic, device.Traffic...)
		unusual = append(unusual, device.LargestUnusual(ctx)...)
		gaps = append(gaps, device.LongestGaps(ctx)...)
		if args.Threshold != nil {
			forecasts = append(forecasts, device.ForecastOf(*args.Threshold))
		}
	}
	doc := &document.Document{
		Summary: question.Property + " on " + words.Count(len(devices), "device"),
		Facts:   document.FactsOf(analysisFacts{question.Property, question.Window.From, question.Window.To, args.Threshold}),
		Tables:  slices.Concat(always("devices", overall), ifRead("traffic", traffic), ifRead("forecast", forecasts), always("unusual", unusual), always("gaps", gaps)),
	}
	if (args.Chart == nil || *args.Chart) && slices.ContainsFunc(devices, func(d analysis.Device) bool { return len(d.Samples) > 0 }) {
		doc.Chart = analysisChart(devices, question, args.Threshold)
	}
	return doc, nil
}

type analysisFacts struct {
	Property  string    `json:"property"`
	From      time.Time `json:"from"`
	To        time.Time `json:"to"`
	Threshold *float64  `json:"threshold,omitzero"`
}

func analysisChart(devices []analysis.Device, question analysis.Question, threshold *float64) *chart.Chart {
	drawing := &chart.Chart{Metric: question.Property, From: question.Window.From, To: question.Window.To, Threshold: threshold}
	drawing.Metric += map[string]string{analysis.Traffic: " (bit/s)", analysis.Utilisation: " (%)"}[question.Property]
	for _, device := range devices {
		line := chart.Line{Name: strings.TrimSpace(device.Name + " " + device.Item + " " + device.Direction)}
		for _, s := range device.Samples {
			_, afterGap := slices.BinarySearchFunc(device.Gaps, s.At, func(gap when.Window, at time.Time) int { return gap.To.Compare(at) })
			line.Points = append(line.Points, chart.Point{At: s.At, Mean: s.Mean, Min: s.Min, Max: s.Max, AfterGap: afterGap})
		}
		drawing.Lines = append(drawing.Lines, line)
	}
	subject := words.Count(len(devices), "device")
	if len(devices) == 1 {
		subject = drawing.Lines[0].Name
	}
	drawing.Title = fmt.Sprintf("%s on %s", drawing.Metric, subject)
	return drawing
}
