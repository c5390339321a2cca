package source

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/note"
	"github.com/lumics-mcp/lumics-mcp/internal/base/role"
	"github.com/lumics-mcp/lumics-mcp/internal/base/task"
	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/metrics"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/model"
)

const (
	// mostItems is the most that are asked for in one reply that a call waits for, which takes about 500 bytes for each.
	mostItems = 150_000
	// mostRows is about how many rows of a few figures one reply should have.
	mostRows = 24_000
	// recent is how far back a latest status is sought.
	recent = 20 * time.Minute
)

var errEmpty = fault.New(fault.InvalidResponse, "The route gave no samples.")

// route reads a feed for the whole estate, and gives the spans that it read.
type route func(context.Context, *Feed) (rows, []when.Window, error)

// estateWide delivers what the first route that works gives, and returns the devices that are left to read one by one.
func (s *selection) estateWide(call context.Context, f *Feed, devices []*device) (left []*device, failure error) {
	if f.vast {
		return s.byVastSummary(call, f, devices), nil
	} else if f.size > mostItems {
		return devices, nil
	}
	routes := []route{s.bySummaries, s.byCompany}
	if s.Gaps && f.OfDevices() {
		routes = []route{s.byCounts, s.byUptime}
	}
	// Some time is kept for the next way, unless the first needs it all.
	share := 0.7
	if s.ByWeeks {
		share = 1
	}
	for _, read := range routes {
		ctx, stop := task.Share(call, share)
		found, spans, err := read(ctx, f)
		stop()
		if failure = cmp.Or(failure, err); err != nil || spans == nil {
			continue
		}
		all := s.seriesOf(f, devices, found, spans)
		if units, _ := f.units(); f.counted() {
			restarted, err := s.estimateRates(call, all, units)
			if err != nil {
				return devices, err
			}
			all = slices.DeleteFunc(all, func(series *model.Series) bool { return restarted[series.Device.ID] })
			left = slices.DeleteFunc(slices.Clone(devices), func(d *device) bool { return !restarted[d.ID] })
		}
		if unplaced := f.unplaced(found); unplaced > 0 {
			s.note(call, f.Kind, note.Unplaced{Kind: f.Kind, Items: unplaced})
		}
		s.finish(call, f, all)
		return left, nil
	}
	return devices, failure
}

// unplaced counts the items whose device neither a record nor a reply gives.
func (f *Feed) unplaced(found rows) (count int) {
	if f.OfDevices() {
		return 0
	}
	if l, _ := f.list(); !l.whole {
		for _, row := range found {
			if row.owner == "" && !row.taken {
				count++
			}
		}
	}
	return count
}

// finish converts series and hands them on.
func (s *selection) finish(ctx context.Context, f *Feed, all []*model.Series) {
	units, _ := f.units()
	for _, series := range all {
		timed := s.Gaps && f.OfDevices() || slices.ContainsFunc(series.Samples, func(sample model.Sample) bool {
			return sample.Width == 0 || sample.Polls > 0 && f.counted()
		})
		if timed {
			series.Cadence = ownCadence(series, s.cadence(ctx, f.module, series))
			setWidths(series)
		}
		f.convert(series, units)
	}
	s.deliver(ctx, f, all)
}

// summarized reports whether a summary can give all that the feed reads.
func (f *Feed) summarized() bool { return metrics.Summarizes(f.module) && !f.needsWords() && !f.latest }

func (s *selection) bySummaries(ctx context.Context, f *Feed) (rows, []when.Window, error) {
	if !f.summarized() {
		return nil, nil, nil
	}
	found, read, err := s.summaries(ctx, f, s.Spans)
	// Only the summary of devices is known to be served, so only that is believed when it is empty.
	if err == nil && len(found) == 0 && f.Kind != role.Devices {
		err = errEmpty
	}
	if err == nil && len(read) < len(s.Spans) {
		s.note(ctx, f.Kind, note.SpansUnread{Kind: f.Kind})
	}
	return found, read, err
}

// summaries fails only if no span was read.
func (s *selection) summaries(ctx context.Context, f *Feed, spans []when.Window) (rows, []when.Window, error) {
	itemType := f.itemType
	if f.OfDevices() {
		itemType = ""
	}
	var asks []ask
	for _, span := range spans {
		asks = append(asks, ask{Request: metrics.Request{Module: f.module, ItemType: itemType, Window: span}, feeds: []*Feed{f}, summary: true, orWider: s.OrWider && !f.counted()})
	}
	return s.eachSpan(ctx, asks, func(a ask, r reading) {
		if !s.Quiet && (!s.Gaps || !f.OfDevices()) {
			metrics.NoteServed(ctx, a.Window, r.spans[0], s.Now())
		}
	})
}

// eachSpan reads one feed's spans side by side, and shows each reading to seen.
func (s *selection) eachSpan(ctx context.Context, asks []ask, seen func(ask, reading)) (rows, []when.Window, error) {
	var mu sync.Mutex
	var all reading
	failures := make([]error, len(asks))
	task.Each(len(asks), len(asks), func(i int) {
		// The latest matters most.
		r, err := s.fetch(ctx, turn{ofEstate, len(asks) - i}, asks[i])
		if failures[i] = err; err == nil {
			mu.Lock()
			defer mu.Unlock()
			if seen(asks[i], r); asks[i].orWider {
				r.within(asks[i].Window)
			}
			all.add(r)
		}
	})
	var done []when.Window
	for i, a := range asks {
		if failures[i] == nil {
			done = append(done, a.Window)
		}
	}
	if done == nil {
		return nil, nil, cmp.Or(failures...)
	}
	return all.rows[0], done, nil
}

func (s *selection) byCompany(ctx context.Context, f *Feed) (rows, []when.Window, error) {
	// Only uptime from the same roll-up makes a rate of a counter, and only summaries give that.
	if f.counted() {
		return nil, nil, nil
	}
	var requests []metrics.Request
	for _, span := range s.Spans {
		request := metrics.Request{Window: span, DataPoints: 1}
		if s.ByWeeks {
			request.Interval = intervals[day]
		}
		requests = append(requests, request)
	}
	if end := s.Spans[len(s.Spans)-1].To; f.onlyLatest() {
		requests = []metrics.Request{{Window: when.Window{From: end.Add(-recent), To: end}, DataPoints: 1, Aggregate: new(false)}}
	}
	found, read, err := s.companySeries(ctx, f, requests)
	if err == nil && len(read) < len(requests) {
		s.note(ctx, f.Kind, note.SpansUnread{Kind: f.Kind})
	}
	return found, read, err
}

// companySeries takes requests that have only the options which the route survives.
func (s *selection) companySeries(ctx context.Context, f *Feed, requests []metrics.Request) (rows, []when.Window, error) {
	var asks []ask
	for _, request := range requests {
		request.Module, request.ItemType, request.Properties = f.module, f.itemType, f.properties()
		asks = append(asks, ask{Request: request, feeds: []*Feed{f}, orWider: s.OrWider})
	}
	found, read, err := s.eachSpan(ctx, asks, func(ask, reading) {})
	for i := range f.inputs {
		if err == nil && found.has(i) {
			return found, read, nil
		}
	}
	return nil, nil, cmp.Or(err, error(errEmpty))
}

// byCounts finds gaps by how many polls the company route counts in each of a few roll-ups.
func (s *selection) byCounts(ctx context.Context, f *Feed) (rows, []when.Window, error) {
	all, err := s.company.OwnedDevices(ctx)
	if err != nil {
		return nil, nil, err
	}
	span, most := s.Spans[0], min(max(mostRows/max(len(all), 1), 2), 48)
	requests := []metrics.Request{rollUps(span, most)}
	if span.Length() > time.Duration(most)*time.Hour || requests[0].Interval != "" {
		requests = byTheHour(span, most, s.Now())
	}
	found, read, err := s.companySeries(ctx, f, requests)
	if (err == nil || errors.Is(err, errEmpty)) && s.mayBeUnkept(requests[0], found) {
		requests = byTheHour(span, most, s.Now())
		found, read, err = s.companySeries(ctx, f, requests)
	}
	if err != nil || len(read) < len(requests) {
		return nil, nil, cmp.Or(err, error(errEmpty))
	}
	cadence := cadenceByCounts(found)
	if cadence == 0 || cadence > longestCadence {
		// It has too few polls to tell by, or counts its own roll-ups.
		return nil, nil, errEmpty
	}
	s.cadences.start(f.module, func() (time.Duration, error) { return cadence, nil })
	s.keepCadence(f.module, cadence)
	return found, []when.Window{read[0].Joined(read[len(read)-1])}, nil
}

// byTheHour asks for a span's hourly roll-ups. A recent last hour is asked for by itself, which shows what is over and
// needs no roll-up that Lumics may not have made yet.
func byTheHour(span when.Window, most int, now time.Time) []metrics.Request {
	cut := span.To.Add(-leastTail).Truncate(time.Hour)
	tail := metrics.Request{Window: when.Window{From: cut, To: span.To}, DataPoints: 1}
	if now.Sub(cut) > surelyKept {
		tail = hourly(tail.Window, 2)
	}
	return []metrics.Request{hourly(when.Window{From: span.From.Add(-time.Hour), To: cut}, most), tail}
}

// mayBeUnkept reports whether nothing has a sample at a request's start, where Lumics may by now keep only hourly roll-ups.
func (s *selection) mayBeUnkept(request metrics.Request, found ...rows) bool {
	start := s.Spans[0].From
	if len(s.Spans) > 1 || s.ByWeeks || request.Interval == "hour" || request.LastMetric != nil || s.Now().Sub(start) <= surelyKept {
		return false
	}
	for _, some := range found {
		for _, row := range some {
			if slices.ContainsFunc(row.samples, func(sample model.Sample) bool {
				return !sample.At.After(start) || sample.Width == 0 && sample.At.Sub(start) < leastTail
			}) {
				return false
			}
		}
	}
	return true
}

// rollUps asks for a span in at most so many equal parts, and one more before it.
func rollUps(span when.Window, most int) metrics.Request {
	parts := min(max(int(span.Length()/narrowestRollUp), 1), most)
	// Whole half hours hold the same number of polls on every device.
	for span.Length()%narrowestRollUp == 0 && span.Length()%(time.Duration(parts)*narrowestRollUp) != 0 {
		parts--
	}
	width := (span.Length() / time.Duration(parts)).Truncate(time.Second)
	if span.From = span.To.Add(-time.Duration(parts+1) * width); span.Length() >= servedByTheHour {
		return hourly(span, most+1)
	}
	return metrics.Request{Window: span, DataPoints: parts + 1}
}

// hourly asks for whole hours that hold a span, in at most so many equal parts.
func hourly(span when.Window, most int) metrics.Request {
	end := roundUp(span.To, time.Hour)
	hours := int(end.Sub(span.From.Truncate(time.Hour)) / time.Hour)
	width := (hours + most - 1) / most
	parts := (hours + width - 1) / width
	return metrics.Request{Window: when.Window{From: end.Add(-time.Duration(parts*width) * time.Hour), To: end}, DataPoints: parts, Interval: "hour"}
}

func roundUp(at time.Time, step time.Duration) time.Time { return at.Add(step - 1).Truncate(step) }
