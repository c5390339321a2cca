package source

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/base/task"
	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/metrics"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/model"
)

const (
	// giveUpAfter is how many failures, with no success, show that the device route is failing too.
	giveUpAfter = 8
	// partsOfASpan is how finely a device's own route is read, and mostParts bounds that over all spans.
	partsOfASpan = 12
	mostParts    = 120
	// fewPolls cost little more to read singly than rolled up.
	fewPolls = 6 * time.Hour
)

// byDevice reads each feed's devices that are left by their own route, the most important first, for as long as time
// allows. It returns how many of each feed it did not read.
func (s *selection) byDevice(ctx context.Context, feeds []*Feed, left [][]*device) (unread []int, failure error) {
	unread = make([]int, len(feeds))
	wanted := map[*device][]int{}
	for i, devices := range left {
		if unread[i] = len(devices); len(devices) <= mostDevices && !s.AtOnce {
			for _, d := range devices {
				wanted[d] = append(wanted[d], i)
			}
		}
	}
	devices := slices.SortedFunc(maps.Keys(wanted), func(a, b *device) int { return a.Rank - b.Rank })
	var mu sync.Mutex
	var read, failed int
	task.Each(len(devices), task.Width(ctx), func(at int) {
		mu.Lock()
		hopeless := read == 0 && failed >= giveUpAfter
		mu.Unlock()
		if hopeless || ctx.Err() != nil {
			return
		}
		var own []*Feed
		for _, i := range wanted[devices[at]] {
			own = append(own, feeds[i])
		}
		err := s.readDevice(ctx, devices[at], own)
		mu.Lock()
		defer mu.Unlock()
		if err == nil {
			read++
			for _, i := range wanted[devices[at]] {
				unread[i]--
			}
		} else if ctx.Err() == nil {
			failed, failure = failed+1, err
		}
	})
	return unread, failure
}

func (s *selection) readDevice(ctx context.Context, d *device, feeds []*Feed) error {
	requests := s.deviceRequests(feeds)
	found, read, err := s.deviceRows(ctx, d, feeds, requests)
	if err == nil && d.Created.Before(s.Spans[0].From) && s.mayBeUnkept(requests[0], found...) {
		found, read, err = s.deviceRows(ctx, d, feeds, byTheHour(s.Spans[0], mostParts, s.Now()))
	}
	if err != nil {
		return err
	}
	for i, f := range feeds {
		s.finish(ctx, f, f.seriesOf([]*device{d}, found[i], read))
	}
	return nil
}

// deviceRows gives each feed's rows, and the spans that were read.
func (s *selection) deviceRows(ctx context.Context, d *device, feeds []*Feed, requests []metrics.Request) ([]rows, []when.Window, error) {
	found := make([]rows, len(feeds))
	var properties []string
	for i, f := range feeds {
		found[i], properties = rows{}, append(properties, f.properties()...)
	}
	read := &model.Series{}
	for _, request := range requests {
		request.Module, request.Properties = feeds[0].module, slices.Compact(slices.Sorted(slices.Values(properties)))
		if len(feeds) == 1 || feeds[0].OfDevices() {
			request.ItemType = feeds[0].itemType
		}
		reply, err := s.queue.send(ctx, turn{ofDevice, d.Rank}, func() (record.Record, error) { return metrics.DeviceReply(ctx, d.owned, "", request) })
		if err != nil {
			return nil, nil, err
		}
		span := when.Window{From: request.Window.From, To: when.Earlier(request.Window.To, s.Now())}
		if request.LastMetric != nil {
			span.From = span.To.Add(-recent)
		}
		for i, f := range feeds {
			found[i].addSeries(f, reply, request, span, d.ID)
		}
		read.MarkRead(span)
	}
	return found, read.Read, nil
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
