package source

import (
	"context"
	"slices"
	"sort"
	"strings"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/pace"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/model"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/store"
)

// A vast feed has too many items for a call to wait for their summary, on too many devices to read one by one.
// Only background work reads it, and a call has what that last read.

// vastPassLife allows for a budget that has room for one pass a day.
const vastPassLife = 30 * time.Hour

var errNotKept = fault.New(fault.Timeout, "It is too much to read in a call, and is not kept.")

// hurried reports whether someone waits for the work under ctx.
func hurried(ctx context.Context) bool { return pace.Of(ctx) == nil }

// byVastSummary returns the devices that it has nothing of.
func (s *selection) byVastSummary(ctx context.Context, f *Feed, devices []*device) (left []*device) {
	if f.counted() || !f.summarized() {
		return devices
	}
	last := s.lastPass(ask{feeds: []*Feed{f}}, vastPassLife)
	// A call can have spans that have settled, but never the latest.
	if last.key == "" || !hurried(ctx) && last.due(ctx, s.Now()) {
		if found, spans, _ := s.summaries(ctx, f, s.Spans); len(found) > 0 && len(spans) == len(s.Spans) {
			s.keepPass(last, reading{rows: []rows{found}, spans: spans})
			s.finish(ctx, f, s.seriesOf(f, devices, found, spans))
			return nil
		}
	}
	if !last.found() || !s.finishPass(ctx, f, devices, last) {
		return devices
	}
	s.noteAge(ctx, f.Kind, len(f.owners(devices)), last)
	return nil
}

// finishPass hands on the series of a kept pass, and reports whether it could be read.
func (s *selection) finishPass(ctx context.Context, f *Feed, devices []*device, last lastPass) bool {
	var r reading
	if !s.InBatches {
		loaded := last.Load(&r)
		if loaded {
			s.finish(ctx, f, aged(s.seriesOf(f, devices, r.rows[0], r.spans), last.age))
		}
		return loaded
	}
	// Blocks come in the order of their ids.
	waiting, chosen := slices.SortedFunc(f.itemsOn(devices), func(a, b *model.Item) int { return strings.Compare(a.ID, b.ID) }), byID(devices)
	hand := func(count int, found rows) {
		s.finish(ctx, f, aged(s.seriesAmong(f, slices.Values(waiting[:count]), chosen, found, r.spans), last.age))
		waiting = waiting[count:]
	}
	r.eachBlock = func(found rows, lastID string) {
		hand(sort.Search(len(waiting), func(i int) bool { return waiting[i].ID > lastID }), found)
	}
	loaded := last.Load(&r)
	if loaded {
		hand(len(waiting), nil)
	}
	return loaded
}

func listKey(f *Feed) string { return "list " + f.itemType }

// keptList gives a vast feed's records as background work last read them. That work takes only those of its own pass.
func (q *Querier) keptList(ctx context.Context, f *Feed) (all []listed, found bool) {
	chunks := q.store().Chunks(listKey(f))
	found = chunks != nil && (hurried(ctx) || q.Now().Sub(chunks[0].ReadAt) < passEvery) && chunks[0].Load(&all)
	return all, found
}

func (q *Querier) keepList(f *Feed, all []listed) {
	now := q.Now()
	q.store().Save(listKey(f), store.Chunk{ReadAt: now, Until: now.Add(vastPassLife)}, all, q.store().Chunks(listKey(f))...)
}
