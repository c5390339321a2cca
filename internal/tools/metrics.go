package tools

import (
	"context"
	"slices"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/query"
	"github.com/lumics-mcp/lumics-mcp/internal/base/task"
	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/output/document"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/metrics"
)

type windowArgs struct {
	Lookback string `json:"lookback" doc:"e.g. 15m, 6h, 7d; default 1h"`
	From     string `json:"from" doc:"Or 2pm, yesterday, ISO time"`
	To       string `json:"to" doc:"Default now"`
}

func (a windowArgs) window(ctx context.Context, company *estate.Company) (when.Window, error) {
	return when.NewWindow(a.Lookback, a.From, a.To, time.Hour, company.Clock(ctx))
}

type moduleArg struct {
	ModuleType string `json:"moduleType" arg:"required" doc:"e.g. snmp, ping, http"`
}

type itemTypeArg struct {
	ItemType string `json:"itemType" doc:"device, or a component type"`
}

type seriesArgs struct {
	moduleArg
	Properties []string `json:"properties" arg:"required,text" doc:"e.g. Calculated.cpu,Calculated.mem"`
	windowArgs
	DataPoints     int      `json:"dataPoints" arg:"min=1,max=5000" doc:"Default 60"`
	Interval       string   `json:"interval" arg:"enum=minute|fiveMin|hour|day"`
	MinIntervals   *int     `json:"minIntervals" arg:"min=1"`
	Aggregate      *bool    `json:"aggregate" doc:"false for raw samples"`
	AlignTimeRange *bool    `json:"alignTimeRange"`
	LastMetric     *bool    `json:"lastMetric" doc:"Latest value only"`
	IsMonitored    *bool    `json:"isMonitored"`
	Limit          *int     `json:"limit" arg:"min=1" doc:"Omit; use dataPoints"`
	Fields         []string `json:"fields"`
}

// series reads with the request that the arguments make, and chooses the columns.
func (a seriesArgs) series(ctx context.Context, company *estate.Company, itemType string, fetch func(metrics.Request) (metrics.Series, error)) (*document.Document, error) {
	window, err := a.window(ctx, company)
	if err != nil {
		return nil, err
	}
	read, err := fetch(metrics.Request{
		Module: a.ModuleType, Properties: metrics.PropertyNames(a.Properties), Window: window, ItemType: itemType,
		DataPoints: a.DataPoints, Interval: a.Interval, MinIntervals: a.MinIntervals, Limit: a.Limit,
		Aggregate: a.Aggregate, AlignTimeRange: a.AlignTimeRange, LastMetric: a.LastMetric, IsMonitored: a.IsMonitored,
	})
	if err != nil {
		return nil, err
	}
	chosen, err := read.Choose(a.Fields)
	table := document.Table{Columns: document.OpenColumns(chosen), Series: &read.Series}
	if err == nil {
		table.Columns[0].Type = document.Time
	}
	return document.List(window.String(), table), err
}

type companySeriesArgs struct {
	seriesArgs
	itemTypeArg
}

type summarizeArgs struct {
	companySeriesArgs
	Sum string `json:"sum" arg:"enum=min|max|avg" doc:"Add up this figure of each item; omit to average"`
}

type deviceSeriesArgs struct {
	deviceArg
	seriesArgs
	itemTypeArg
}

type itemSeriesArgs struct {
	deviceArg
	ItemID string `json:"itemId" arg:"required" doc:"Component id or name"`
	seriesArgs
}

type summaryArgs struct {
	ModuleType string `json:"moduleType" arg:"required" doc:"e.g. snmp, http"`
	itemTypeArg
	Properties []string `json:"properties" arg:"text" doc:"Metrics to show; omit to see all their names"`
	windowArgs
	SortBy        string   `json:"sortBy" doc:"e.g. Calculated.cpu.avg or .max"`
	SortDirection string   `json:"sortDirection" arg:"enum=asc|desc" doc:"Default desc"`
	TopN          int      `json:"topN" arg:"min=1,max=1000"`
	Where         []string `json:"where" arg:"whole" doc:"On figures or device fields: Calculated.cpu.max>90, location=Dallas"`
	Fields        []string `json:"fields"`
	Offset        int      `json:"offset"`
}

type listMetricsArgs struct {
	ModuleType string `json:"moduleType" doc:"Default: all"`
	itemTypeArg
	DeviceID string `json:"deviceId" doc:"Only this device's"`
}

func metricTools() []Tool {
	return []Tool{
		read("list_metrics", "List the moduleTypes, metric names and itemTypes that this tenant has, to pass to the other metric tools.", listMetrics),
		read("get_metric_summary", "Rank devices by average or peak over a window: busiest, top N, over a threshold. Use this to compare devices.", getMetricSummary),
		read("get_device_metrics", "Get time series for one device and its components; itemType device gives its own only.",
			func(ctx context.Context, company *estate.Company, args deviceSeriesArgs) (*document.Document, error) {
				return args.series(ctx, company, args.ItemType, ofDevice(ctx, company, args.DeviceID, ""))
			}),
		read("get_device_item_metrics", "Get time series for one component of a device, such as an interface.",
			func(ctx context.Context, company *estate.Company, args itemSeriesArgs) (*document.Document, error) {
				return args.series(ctx, company, "", ofDevice(ctx, company, args.DeviceID, args.ItemID))
			}),
		read("get_company_metrics", "Get time series for every device or component. Large and slow; to rank, use get_metric_summary.",
			func(ctx context.Context, company *estate.Company, args companySeriesArgs) (*document.Document, error) {
				return args.series(ctx, company, args.ItemType, func(request metrics.Request) (metrics.Series, error) {
					return metrics.CompanySeries(ctx, company, false, request)
				})
			}),
		read("summarize_company_metrics", "Get one company-wide time series: the average or total over all items. Slow.",
			func(ctx context.Context, company *estate.Company, args summarizeArgs) (*document.Document, error) {
				return args.series(ctx, company, args.ItemType, func(request metrics.Request) (metrics.Series, error) {
					request.Sum = args.Sum
					return metrics.CompanySeries(ctx, company, true, request)
				})
			}),
	}
}

func ofDevice(ctx context.Context, company *estate.Company, deviceID, item string) func(metrics.Request) (metrics.Series, error) {
	return func(request metrics.Request) (metrics.Series, error) {
		device, err := company.Device(ctx, deviceID)
		if err != nil {
			return metrics.Series{}, err
		}
		return metrics.DeviceSeries(ctx, company, device, item, request)
	}
}

func getMetricSummary(ctx context.Context, company *estate.Company, args summaryArgs) (*document.Document, error) {
	window, err := args.window(ctx, company)
	if err != nil {
		return nil, err
	}
	summary, err := metrics.Summarize(ctx, company, args.ModuleType, args.ItemType, window)
	if err != nil {
		return nil, err
	}
	summary.Name(ctx, company, args.ItemType)
	metrics.NoteServed(ctx, window, summary.Served, company.Now())
	ranking, err := summary.Rank(ctx, company, metrics.PropertyNames(args.Properties), query.Query{
		Where: args.Where, Fields: args.Fields, SortBy: args.SortBy, Direction: args.SortDirection, Clock: company.Clock(ctx),
	})
	if args.TopN > 0 && args.TopN < len(ranking.Rows) && task.WantsAll(ctx) {
		// Unlike a limit, topN is a part of the question.
		caveat.Add(ctx, caveat.Method.About("topN", "These are the top %d of %d. Leave topN out for all.", args.TopN, len(ranking.Rows)))
		ranking.Rows = ranking.Rows[:args.TopN]
	}
	return within("with data from "+window.String(), paged(ranking, args.Offset, args.TopN), err)
}

func listMetrics(ctx context.Context, company *estate.Company, args listMetricsArgs) (*document.Document, error) {
	catalog, err := metrics.ReadCatalog(ctx, company, metrics.CatalogFilter{Module: args.ModuleType, ItemType: args.ItemType, Device: args.DeviceID})
	return &document.Document{
		Summary: "Metrics that have samples",
		Tables:  slices.Concat(always("modules", catalog.Modules), always("metrics", catalog.Metrics), always("itemTypes", catalog.ItemTypes)),
	}, err
}
