package source

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/metrics"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/store"
)

// ask is one request of a metric route, and the feeds that its reply is read for.
type ask struct {
	metrics.Request
	feeds []*Feed
	// device is nil for the whole estate, which summary reads by that route. item narrows a device's route.
	device  *device
	item    string
	summary bool
	// orWider means that a reply about a somewhat wider span will do.
	orWider bool
}

// key holds all that decides the rows but their span. Rows are in Lumics's own units, so no unit is part of it.
func (a ask) key(form any) string {
	parts := []any{form, a.summary, a.Module, a.ItemType, a.item, a.Interval, a.Aggregate == nil, a.LastMetric == nil}
	if a.device != nil {
		parts = append(parts, a.device.ID)
	}
	for _, f := range a.feeds {
		parts = append(parts, f.module, f.itemType, f.properties(), f.Roles)
	}
	return fmt.Sprintln(parts...)
}

// step is the width of its buckets if those lie on Lumics's own grid, so that parts of replies can be joined. Otherwise it is 0.
func (a ask) step() time.Duration {
	step := a.Window.Length() / time.Duration(cmp.Or(a.DataPoints, 1))
	if a.device == nil || a.Interval == "" || intervals[step] != a.Interval || !a.Window.From.Truncate(step).Equal(a.Window.From) {
		return 0
	}
	return step
}

// fetch answers from the store as far as that has settled, and asks Lumics for the rest.
func (q *Querier) fetch(ctx context.Context, t turn, a ask) (reading, error) {
	switch {
	case a.orWider:
		return q.fetchWider(ctx, t, a)
	case a.step() > 0:
		return q.fetchRest(ctx, t, a)
	}
	return keptWhole(q, a.key(a.DataPoints), a.Window, reading.empty, func() (reading, error) {
		return sharedOr(ctx, a, func() (reading, error) { return q.send(ctx, t, a) })
	})
}

// send takes a reply in within its turn, so that few are held at once.
func (q *Querier) send(ctx context.Context, t turn, a ask) (r reading, err error) {
	if a.summary && a.feeds[0].vast && hurried(ctx) {
		return r, errNotKept
	}
	_, err = q.queue.send(ctx, t, func() (_ record.Record, err error) {
		if a.summary {
			r, err = q.readSummary(ctx, a)
		} else {
			r, err = q.readSeries(ctx, a)
		}
		return record.Record{}, err
	})
	return r, err
}

func (q *Querier) readSummary(ctx context.Context, a ask) (reading, error) {
	found := rows{}
	served, err := metrics.ReadSummary(ctx, q.company, a.Module, a.ItemType, a.Window, metrics.SummaryReader{
		Begin: func() { clear(found) },
		Visit: func(class string, item record.Value) { found.addSummarized(a.feeds[0], class, item, a.Window) },
	})
	return reading{rows: []rows{found}, spans: []when.Window{served}}, err
}

func (q *Querier) readSeries(ctx context.Context, a ask) (r reading, err error) {
	var reply record.Record
	var owner string
	if a.device == nil {
		reply, err = metrics.CompanyReply(ctx, q.company, a.Request)
	} else {
		owner = a.device.ID
		reply, err = metrics.DeviceReply(ctx, a.device.owned, a.item, a.Request)
	}
	for _, f := range a.feeds {
		found := rows{}
		found.addSeries(f, reply, a.Request, owner)
		r.rows = append(r.rows, found)
	}
	return r, err
}

// keptWhole reads a value about a span only once, from when the span has settled.
func keptWhole[T any](q *Querier, key string, span when.Window, empty func(T) bool, read func() (T, error)) (value T, err error) {
	now := q.Now()
	if now.Sub(span.To) < gapsSettle {
		return read()
	}
	key = fmt.Sprint(key, span.From.UnixMilli(), span.To.UnixMilli())
	for _, chunk := range q.store().Chunks(key) {
		if chunk.Load(&value) {
			return value, nil
		}
	}
	if value, err = read(); err == nil {
		q.store().Save(key, store.Chunk{Span: span, Settled: span.To, ReadAt: now, Until: now.Add(lifeOf(span, now, empty(value)))}, &value)
	}
	return value, err
}

// fetchRest goes on from the end of what has settled of a device's series.
func (q *Querier) fetchRest(ctx context.Context, t turn, a ask) (reading, error) {
	key, step, want, now := a.key("series"), a.step(), a.Window, q.Now()
	chunk := store.Chunk{Span: want, Settled: want.From, ReadAt: now, Until: now.Add(shortLife)}
	var kept reading
	var replaces []store.Chunk
	chunks := q.store().Chunks(key)
	slices.SortStableFunc(chunks, func(a, b store.Chunk) int { return b.Settled.Compare(a.Settled) })
	for _, old := range chunks {
		if !old.Span.From.After(want.From) && old.Settled.After(want.From) && old.Load(&kept) {
			replaces, chunk.Span.From, chunk.Settled, chunk.Until = []store.Chunk{old}, old.Span.From, old.Settled, old.Until
			break
		}
	}
	if !chunk.Settled.Before(want.To) {
		return kept.within(want), nil
	}
	a.Window.From = chunk.Settled
	a.DataPoints = int(a.Window.Length() / step)
	r, err := q.send(ctx, t, a)
	if err != nil {
		return r, err
	}
	r.add(kept.within(when.Window{From: chunk.Span.From, To: chunk.Settled}))
	if chunk.Settled = r.settledUntil(chunk.Span, step, now); chunk.Settled.After(a.Window.From) {
		if r.empty() {
			chunk.Until = when.Earlier(chunk.Until, now.Add(lifeOf(want, now, true)))
		}
		q.store().Save(key, chunk, &r, replaces...)
	}
	return r.within(want), nil
}

// fetchWider asks for more than is wanted, so that the reply serves later questions too.
func (q *Querier) fetchWider(ctx context.Context, t turn, a ask) (r reading, err error) {
	key, want, now := a.key("wider"), a.Window, q.Now()
	var replaces []store.Chunk
	for _, old := range q.store().Chunks(key) {
		if old.Span.Within(want.Widened(2*day)).Length() < old.Span.Length() {
			continue
		}
		if !old.Span.From.After(want.From) && !old.Span.To.Before(want.To) && old.Load(&r) {
			return r, nil
		}
		replaces = append(replaces, old)
	}
	a.Window.To = when.Later(want.To, when.Earlier(want.To.Add(day), now.Add(-lateBy)))
	if r, err = q.send(ctx, t, a); err == nil && now.Sub(a.Window.To) >= lateBy {
		q.store().Save(key, store.Chunk{Span: a.Window, Settled: a.Window.To, ReadAt: now, Until: now.Add(lifeOf(a.Window, now, r.empty()))}, &r, replaces...)
	}
	return r, err
}
