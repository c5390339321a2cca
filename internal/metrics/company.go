package metrics

import (
	"context"

	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/fault"
)

// CompanySeries reads every item's series, or with summarize one series over them all.
func CompanySeries(ctx context.Context, company *estate.Company, summarize bool, request Request) (Series, error) {
	if err := request.check(); err != nil {
		return Series{}, err
	}
	request.ItemType = company.ItemType(ctx, request.ItemType)
	reply, err := company.Series(ctx, request.Module, summarize, request.query())
	if fault.Is(err, fault.ServerError, fault.Timeout) {
		return Series{}, fault.From(err).Adding("This company-wide route is unreliable, and fails with lastMetric, isMonitored, minIntervals, limit or an interval under an hour. " +
			"Rank devices with lumics_get_metric_summary, then read each with lumics_get_device_metrics.")
	}
	if err != nil {
		return Series{}, explain(ctx, company, request, err)
	}
	series := Series{Window: request.Window}
	if err := series.add(reply, request.Properties); err != nil {
		return Series{}, err
	}
	series.review(ctx, company, request, reply)
	if !summarize && len(series.Tracks) > 0 {
		devices, err := company.Peek(ctx, estate.Devices)
		if err != nil {
			company.Note("The devices' names could not be read (%s).", fault.From(err).Code)
		}
		series.name(ctx, company, devices.Records)
	}
	return series, nil
}
