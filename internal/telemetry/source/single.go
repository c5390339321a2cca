package source

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/task"
	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/metrics"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/model"
)

// mostPoints is what one request asks of an item: a month of five minutes.
const mostPoints = 32 * 288

var intervals = map[time.Duration]string{time.Minute: "minute", finestRollUp: "fiveMin", time.Hour: "hour", day: "day"}

// Series reads one item over a span, in samples of a minute, five minutes, an hour or a day, and in as many requests as
// that takes. Its beginning is coarser if Lumics keeps it only so, and what a bad reading spoiled is finer.
func (q *Querier) Series(ctx context.Context, f *Feed, item model.Item, span when.Window, width time.Duration) (*model.Series, error) {
	series := &model.Series{Item: item, Kind: f.Kind, Roles: f.Roles, Read: []when.Window{span}}
	samples, err := q.samples(ctx, f, item, span, width)
	if err != nil {
		return nil, err
	}
	coarser := time.Hour
	if width >= time.Hour {
		coarser = day
	}
	opening := when.Window{From: roundUp(when.Later(span.From, item.Device.Created), coarser), To: span.To.Truncate(coarser)}
	if len(samples) > 0 {
		opening.To = samples[0].At.Truncate(coarser)
	}
	if width < day && opening.From.Before(opening.To) {
		earlier, err := q.samples(ctx, f, item, opening, coarser)
		if err != nil {
			return nil, err
		}
		samples = append(earlier, samples...)
	}
	series.Samples = samples
	s := &selection{Querier: q, take: func(context.Context, *Feed, []*model.Series) {}}
	s.finish(ctx, f, []*model.Series{series})
	_, _ = s.taking[0]()
	return series, nil
}

// samples are in Lumics's units.
func (q *Querier) samples(ctx context.Context, f *Feed, item model.Item, span when.Window, width time.Duration) ([]model.Sample, error) {
	var requests []metrics.Request
	for from, end := span.From.Truncate(width), roundUp(span.To, width); from.Before(end); from = from.Add(mostPoints * width) {
		part := when.Window{From: from, To: when.Earlier(from.Add(mostPoints*width), end)}
		requests = append(requests, metrics.Request{
			Module: f.module, Properties: f.properties(), Window: part, DataPoints: int(part.Length() / width), Interval: intervals[width],
		})
	}
	samples, failures := make([][]model.Sample, len(requests)), make([]error, len(requests))
	task.Each(len(requests), len(requests), func(i int) {
		r, err := q.fetch(ctx, turn{ofSuspect, item.Device.Rank}, ask{Request: requests[i], feeds: []*Feed{f}, device: q.byID[item.Device.ID], item: item.ID})
		if failures[i] = err; err == nil {
			samples[i] = r.within(span).rows[0].of(item.ID)
		}
	})
	return slices.Concat(samples...), cmp.Or(failures...)
}
