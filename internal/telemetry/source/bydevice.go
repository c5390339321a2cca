package source

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/task"
	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/metrics"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/model"
)

const (
	// giveUpAfter is how many failures, with no success, show that the device route is failing too.
	giveUpAfter = 8
	// surelyRead is how many devices a call has time for, so that no pass over them is kept.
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
	done  bool
}

// byDevice reads each feed's devices that are left by their own route, for as long as time allows: first those that
// were never read, the most important first, and then those read longest ago. It returns how many of each feed it has nothing of.
func (s *selection) byDevice(call context.Context, feeds []*Feed, left [][]*device) (unread map[*Feed]int, failure error) {
	unread = map[*Feed]int{}
	wanted := map[*device][]*Feed{}
	for i, devices := range left {
		if unread[feeds[i]] = len(devices); len(devices) <= mostDevices && !s.AtOnce {
			for _, d := range devices {
				wanted[d] = append(wanted[d], feeds[i])
			}
		}
	}
	var visits []*visit
	for d, own := range wanted {
		v := &visit{device: d, feeds: own}
		if visits = append(visits, v); len(wanted) > surelyRead {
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
	var read, failed int
	take := func(v *visit, r reading, age time.Duration) {
		for i, f := range v.feeds {
			s.finish(call, f, aged(s.seriesOf(f, []*device{v.device}, r.rows[i], r.spans), age))
		}
		mu.Lock()
		defer mu.Unlock()
		v.done, read = true, read+1
		for _, f := range v.feeds {
			unread[f]--
		}
	}
	task.Each(len(visits), task.Width(ctx), func(at int) {
		v := visits[at]
		mu.Lock()
		hopeless := read == 0 && failed >= giveUpAfter
		mu.Unlock()
		if hopeless || ctx.Err() != nil || !v.last.due(ctx, s.Now()) {
			return
		}
		if r, err := s.readDevice(ctx, v.device, v.feeds); err == nil {
			s.keepPass(v.last, r)
			take(v, r, 0)
		} else if ctx.Err() == nil {
			mu.Lock()
			defer mu.Unlock()
			failed, failure = failed+1, err
		}
	})
	var old []*visit
	for _, v := range visits {
		var r reading
		if !v.done && v.last.found() && v.last.Load(&r) {
			take(v, r, v.last.age)
			old = append(old, v)
		}
	}
	for _, f := range feeds {
		if own := slices.DeleteFunc(slices.Clone(old), func(v *visit) bool { return !slices.Contains(v.feeds, f) }); len(own) > 0 {
			s.noteAge(call, f, len(own), own[0].last)
		}
	}
	return unread, failure
}

func (s *selection) readDevice(ctx context.Context, d *device, feeds []*Feed) (reading, error) {
	requests := s.deviceRequests(feeds)
	r, err := s.deviceRows(ctx, d, feeds, requests)
	if err == nil && d.Created.Before(s.Spans[0].From) && s.mayBeUnkept(requests[0], r.rows...) {
		return s.deviceRows(ctx, d, feeds, byTheHour(s.Spans[0], mostParts, s.Now()))
	}
	return r, err
}

// deviceRows gives each feed's rows, and the spans that were read.
func (s *selection) deviceRows(ctx context.Context, d *device, feeds []*Feed, requests []metrics.Request) (all reading, _ error) {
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
		r, err := s.fetch(ctx, turn{ofDevice, d.Rank}, ask{Request: request, feeds: feeds, device: d, orWider: s.OrWider && request.Interval == ""})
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
	all, shortest := when.Window{}, s.Spans[0].Length()
	for _, span := range s.Spans {
		all, shortest = all.Joined(span), min(shortest, span.Length())
	}
	switch parts := int(all.Length() * partsOfASpan / max(shortest, time.Second)); {
	case f.onlyLatest():
		return []metrics.Request{{Window: when.Window{From: all.To.Add(-recent), To: all.To}, LastMetric: new(true)}}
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
