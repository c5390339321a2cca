package events

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/series"
	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/metrics"
)

const (
	// mostPoints is five days of polls.
	mostPoints = 1440
	// closerLooks is how often the rough edges of events are read again, each time over a shorter window.
	closerLooks = 2
)

var errSpent = errors.New("the call's requests are spent")

// Budget is how many series may still be requested. It is safe for concurrent use.
type Budget struct {
	mu sync.Mutex
	// reserved of those left are for first looks, which matter more than closer ones.
	left, reserved int
}

func NewBudget(requests int) *Budget { return &Budget{left: requests} }

// reserve leaves a quarter for closer looks, unless that is what it takes to read every
// suspect that only its series can settle: a rough time is better than a missed event.
func (b *Budget) reserve(firstLooks, unsettled int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	least := b.reserved
	if least+unsettled <= b.left {
		least += unsettled
	}
	b.reserved = max(least, min(b.reserved+firstLooks, b.left*3/4))
}

func (b *Budget) spend(firstLook bool) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	if firstLook {
		b.reserved = max(0, b.reserved-1)
	}
	if b.left <= b.reserved {
		return false
	}
	b.left--
	return true
}

// sample is one poll or a bucket of them, and stands for the time up to the next that was due.
type sample struct {
	series.Point
	width time.Duration
}

func (s sample) end() time.Time { return s.At.Add(s.width) }

// trace is an item's samples over a window, in time order. Some stretches may be finer than others.
type trace struct {
	when.Window
	samples []sample
}

// source is a series that can be read over any window.
type source struct {
	device       estate.Owned
	module, item string
	properties   []string
	budget       *Budget
}

func (s source) read(ctx context.Context, window when.Window, firstLook bool) (trace, error) {
	if !s.budget.spend(firstLook) {
		return trace{}, errSpent
	}
	polls := int((window.Length() + poll - 1) / poll)
	request := metrics.Request{Module: s.module, Properties: s.properties, Window: window, DataPoints: min(polls, mostPoints)}
	if polls <= mostPoints {
		request.Interval, request.Aggregate = "fiveMin", new(false)
	}
	track, err := metrics.ItemTrack(ctx, s.device, s.item, request)
	width := track.Step(window.Length() / time.Duration(request.DataPoints))
	t := trace{Window: window}
	for _, point := range track.Points {
		t.samples = append(t.samples, sample{point, width})
	}
	return t, err
}

// follow reads a window and finds its events, and looks closer at the edges that came out rough.
// If a closer look fails, the events keep the precision that they have.
func (s source) follow(ctx context.Context, window when.Window, find func(trace) []Event) (trace, []Event, error) {
	t, err := s.read(ctx, window, true)
	if err != nil {
		return t, nil, err
	}
	found := find(t)
	for look := range closerLooks {
		for _, edge := range roughEdges(found, window, []time.Duration{mostPoints * poll, 0}[look]) {
			if closer, err := s.read(ctx, edge, false); err == nil {
				t.splice(closer)
			}
		}
		found = find(t)
	}
	return t, found, nil
}

// roughEdges gives the windows around the events' rough starts and ends. Those within joinWithin share one.
func roughEdges(found []Event, within when.Window, joinWithin time.Duration) (joined []when.Window) {
	var edges []when.Window
	for _, e := range found {
		around := func(from, to time.Time) {
			edges = append(edges, clip(when.Window{From: from.Add(-2 * e.Precision), To: to.Add(2 * e.Precision)}, within))
		}
		switch {
		case !e.Rough():
		case e.Length()+4*e.Precision <= joinWithin:
			// Read whole, since a bucket hides the breaks within an event.
			around(e.Start, e.End)
		case e.Earlier:
			around(e.End, e.End)
		default:
			around(e.Start, e.Start)
			around(e.End, e.End)
		}
	}
	slices.SortFunc(edges, func(a, b when.Window) int { return a.From.Compare(b.From) })
	for _, edge := range edges {
		if last := len(joined) - 1; last >= 0 && (!edge.From.After(joined[last].To) || edge.To.Sub(joined[last].From) <= joinWithin) {
			joined[last].To = later(joined[last].To, edge.To)
		} else {
			joined = append(joined, edge)
		}
	}
	return joined
}

// splice puts finer samples in place of the coarse ones that they cover wholly.
func (t *trace) splice(closer trace) {
	covered := func(s sample) bool {
		return len(closer.samples) > 0 && s.width > closer.samples[0].width &&
			!later(s.At, t.From).Before(closer.From) && !earlier(s.end(), t.To).After(closer.To)
	}
	var samples []sample
	for _, coarse := range t.samples {
		if !covered(coarse) {
			samples = append(samples, coarse)
			continue
		}
		for _, fine := range closer.samples {
			if !fine.At.Before(coarse.At) && fine.At.Before(coarse.end()) {
				samples = append(samples, fine)
			}
		}
	}
	t.samples = samples
}

func clip(window, within when.Window) when.Window {
	window.From, window.To = later(window.From, within.From), earlier(window.To, within.To)
	return window
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

func earlier(a, b time.Time) time.Time {
	if b.Before(a) {
		return b
	}
	return a
}
