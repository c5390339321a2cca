package tools

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/network/metrics"
	"github.com/lumics-mcp/lumics-mcp/internal/render"
)

// analysisPoints gives a day by the minute, and a month by the half hour.
const analysisPoints = 1440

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
	report := analysisReport(ctx, devices, request, args.Threshold)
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
