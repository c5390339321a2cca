package source

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/role"
	"github.com/lumics-mcp/lumics-mcp/internal/base/task"
	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/metrics"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/model"
)

const (
	// giveUpAfter is how many failures, with no success, show that the device route is failing too.
	giveUpAfter = 8
	// surelyRead is the scope that a call has time for, so that no pass over it is kept.
	surelyRead = 24
	// partsOfASpan is how finely a device's own route is read, and mostParts bounds that over all spans.
	partsOfASpan = 12
	mostParts    = 120
	// fewPolls cost little more to read singly than rolled up.
	fewPolls = 6 * time.Hour
)

// visit is a device that is to be read by itself.
type visit struct {
	*device
	feeds []*Feed
	last  lastPass
}

// byDevice reads each feed's devices that are left by their own route, for as long as time allows: first those that
// were never read, the most important first, and then those read longest ago. It returns those that it has anything of.
func (s *selection) byDevice(call context.Context, feeds []*Feed, left [][]*device) (covered map[*device]bool, failure error) {
	covered = map[*device]bool{}
	wanted := map[*device][]*Feed{}
	for i, devices := range left {
		if len(devices) <= mostDevices && !s.AtOnce {
			for _, d := range devices {
				wanted[d] = append(wanted[d], feeds[i])
			}
		}
	}
	var visits []*visit
	for d, own := range wanted {
		v := &visit{device: d, feeds: own}
		if visits = append(visits, v); len(s.devices) > surelyRead {
			v.last = s.lastPass(ask{feeds: own, device: d}, devicePassLife)
		}
	}
	slices.SortFunc(visits, func(a, b *visit) int { return cmp.Or(a.last.ReadAt.Compare(b.last.ReadAt), a.Rank-b.Rank) })
	ctx := call
	if len(visits) > 0 && visits[len(visits)-1].last.found() {
		// Time is kept to look closer at what the last pass shows.
		var stop func()
		ctx, stop = task.Share(call, 0.7)
		defer stop()
	}
	var mu sync.Mutex
	var failed int
	take := func(v *visit, r reading, age time.Duration) {
		for i, f := range v.feeds {
			s.finish(call, f, aged(s.seriesOf(f, []*device{v.device}, r.rows[i], r.spans), age))
		}
		mu.Lock()
		defer mu.Unlock()
		covered[v.device] = true
	}
	task.Each(len(visits), task.Width(ctx), func(at int) {
		v := visits[at]
		mu.Lock()
		hopeless := len(covered) == 0 && failed >= giveUpAfter
		mu.Unlock()
		if hopeless || ctx.Err() != nil || !v.last.due(ctx, s.Now()) {
			return
		}
		t := turn{ofDevice, v.Rank}
		if v.last.found() {
			t = turn{ofRefresh, at}
		}
		if r, err := s.readDevice(ctx, t, v.device, v.feeds); err == nil {
			s.keepPass(v.last, r)
			take(v, r, 0)
		} else if ctx.Err() == nil {
			mu.Lock()
			defer mu.Unlock()
			failed, failure = failed+1, err
		}
	})
	old := map[role.Kind][]*visit{}
	for _, v := range visits {
		var r reading
		if covered[v.device] || !v.last.found() || !v.last.Load(&r) {
			continue
		}
		take(v, r, v.last.age)
		for _, kind := range kindsOf(v.feeds) {
			old[kind] = append(old[kind], v)
		}
	}
	for _, kind := range kindsOf(feeds) {
		if old[kind] != nil {
			s.noteAge(call, kind, len(old[kind]), old[kind][0].last)
		}
	}
	if failure == nil && len(covered) < len(visits) {
		failure = fault.New(fault.Timeout, "Time ran out.")
	}
	return covered, failure
}

func kindsOf(feeds []*Feed) (kinds []role.Kind) {
	for _, f := range feeds {
		if !slices.Contains(kinds, f.Kind) {
			kinds = append(kinds, f.Kind)
		}
	}
	return kinds
}

func (s *selection) readDevice(ctx context.Context, t turn, d *device, feeds []*Feed) (reading, error) {
	requests := s.deviceRequests(feeds)
	r, err := s.deviceRows(ctx, t, d, feeds, requests)
	if err == nil && d.Created.Before(s.Spans[0].From) && s.mayBeUnkept(requests[0], r.rows...) {
		return s.deviceRows(ctx, t, d, feeds, byTheHour(s.Spans[0], mostParts, s.Now()))
	}
	return r, err
}

// deviceRows gives each feed's rows, and the spans that were read.
func (s *selection) deviceRows(ctx context.Context, t turn, d *device, feeds []*Feed, requests []metrics.Request) (all reading, _ error) {
	var properties []string
	for _, f := range feeds {
		properties = append(properties, f.properties()...)
	}
	read := &model.Series{}
	for _, request := range requests {
		request.Module, request.Properties = feeds[0].module, slices.Compact(slices.Sorted(slices.Values(properties)))
		if len(feeds) == 1 || feeds[0].OfDevices() {
			request.ItemType = feeds[0].itemType
		}
		r, err := s.fetch(ctx, t, ask{Request: request, feeds: feeds, device: d, orWider: s.OrWider && request.Interval == ""})
		if err != nil {
			return reading{}, err
		}
		span := when.Window{From: request.Window.From, To: when.Earlier(request.Window.To, s.Now())}
		if request.LastMetric != nil {
			span.From = span.To.Add(-recent)
		}
		all.add(r.within(span))
		read.MarkRead(span)
	}
	all.spans = read.Read
	return all, nil
}

// deviceRequests asks once for all the spans, unless they are short for how far apart they lie.
func (s *selection) deviceRequests(feeds []*Feed) (requests []metrics.Request) {
	f := feeds[0]
	all, shortest := s.whole(), s.Spans[0].Length()
	for _, span := range s.Spans {
		shortest = min(shortest, span.Length())
	}
	switch parts := int(all.Length() * partsOfASpan / max(shortest, time.Second)); {
	case f.onlyLatest():
		return []metrics.Request{{Window: when.Window{From: all.To.Add(-recent), To: all.To}, LastMetric: new(true)}}
	case s.ByWeeks:
		return []metrics.Request{{Window: all, DataPoints: int(all.Length() / (7 * day)), Interval: intervals[day]}}
	case s.OrWider:
		return []metrics.Request{{Window: all, DataPoints: 1}}
	case f.OfDevices() && all.Length() <= fewPolls:
		return []metrics.Request{polls(when.Window{From: all.From.Add(-2 * time.Hour).Truncate(time.Minute), To: roundUp(all.To, time.Minute)}, time.Minute)}
	case all.Length() <= fewPolls && (len(s.devices) <= fewDevices || slices.ContainsFunc(feeds, (*Feed).counted)):
		return []metrics.Request{polls(when.Window{From: all.From.Add(-leastTail).Truncate(time.Minute), To: roundUp(all.To, time.Minute)}, time.Minute)}
	case parts <= mostParts*partsOfASpan/4:
		return []metrics.Request{rollUps(all, min(parts, mostParts))}
	}
	for _, span := range s.Spans {
		requests = append(requests, rollUps(span, 1))
	}
	return requests
}
