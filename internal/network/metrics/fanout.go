package metrics

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/base/remedy"
	"github.com/lumics-mcp/lumics-mcp/internal/base/task"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
)

// Bounds on reading device by device.
const (
	maxFanOut       = 2500
	maxFanOutPoints = 400_000
	// giveUpAfter is how many failures, with no success, show that the device route is failing too.
	giveUpAfter = 8
)

// fromDevices computes a company-wide answer from each device's own route, for as many devices as time allows.
func fromDevices(ctx context.Context, company *estate.Company, summarize bool, request Request) (Series, error) {
	all, err := company.OwnedDevices(ctx)
	if err != nil {
		return Series{}, err
	}
	devices := slices.DeleteFunc(all, func(d estate.Owned) bool { return moduleNames(d.Record, request.Module) == nil })
	if len(devices) == 0 {
		return Series{}, fault.Invalid("No device has a module %q.", words.Clip(request.Module, 60)).Advising(remedy.FindModule, "")
	}
	each := request
	each.Limit = nil
	var envelope record.Record
	if summarize {
		// A total is always over buckets, and only rolled-up rows carry their bucket's start.
		each.Aggregate, envelope = nil, record.Of(record.Set("type", "summed"))
	}
	series, totals := Series{Window: request.Window}, newTotals(request)
	var mu sync.Mutex
	var read, failed, points int
	var failure error
	reading, stop := task.BeforeDeadline(ctx)
	defer stop()
	task.Each(min(len(devices), maxFanOut), task.Width(ctx), func(i int) {
		if reading.Err() != nil {
			return
		}
		var one Series
		reply, err := deviceReply(reading, devices[i], "", each)
		if err == nil {
			err = one.add(reply, request.Properties)
		}
		mu.Lock()
		defer mu.Unlock()
		if err != nil {
			if failed, failure = failed+1, cmp.Or(failure, err); read == 0 && failed >= giveUpAfter {
				stop()
			}
			return
		}
		read++
		task.SetStatus(ctx, "Read %d of %d devices", read, len(devices))
		series.rows += one.rows
		if summarize {
			totals.add(one)
		} else if series.merge(one); len(one.Tracks) > 0 {
			if points += one.Size(); points > maxFanOutPoints {
				stop()
			}
		}
	})
	if read == 0 {
		return Series{}, cmp.Or(failure, reading.Err())
	}
	if summarize {
		series.merge(totals.series())
	} else {
		series.nameAll(ctx, company)
	}
	series.review(ctx, company, each, envelope)
	series.applyLimit(ctx, request.Limit)
	caveat.Add(ctx, caveat.Method.About(request.Module, "Lumics's company-wide route is failing, so this was computed from each device's own. It covers %d of %s with %s.", read, words.Count(len(devices), "device"), request.Module))
	if read < len(devices) {
		caveat.Add(ctx, caveat.Unread.About("devices", "Missing: %s, because requests failed, time ran out, or a call's bound of %d devices or %d points was reached.", words.Count(len(devices)-read, "device"), maxFanOut, maxFanOutPoints).Advising(remedy.RankAllInstead))
	}
	return series, nil
}

func (s *Series) merge(other Series) {
	s.Tracks = append(s.Tracks, other.Tracks...)
	for _, column := range other.Values {
		if !slices.Contains(s.Values, column) {
			s.Values = append(s.Values, column)
		}
	}
}

// totals adds up items as the summarize route does: per bucket, one figure of each item, summed or else averaged.
type totals struct {
	request Request
	width   time.Duration
	buckets map[int]*bucket
}

type bucket struct {
	at          time.Time
	sums, terms map[string]float64
}

func newTotals(request Request) totals {
	width := cmp.Or(intervals[request.Interval], request.Window.Length()/time.Duration(cmp.Or(request.DataPoints, DefaultDataPoints)))
	if isTrue(request.LastMetric) {
		width = 2 * request.Window.Length()
	}
	return totals{request, max(width, time.Millisecond), map[int]*bucket{}}
}

func (t totals) add(device Series) {
	figure := cmp.Or(t.request.Sum, "avg")
	for _, track := range device.Tracks {
		for _, property := range t.request.Properties {
			values := map[int][]float64{}
			for _, point := range track.Points {
				value, ok := point.Figure(property, figure)
				if !ok {
					continue
				}
				// A millisecond is added because Lumics rounds a bucket's start down.
				at := int(math.Floor(float64(point.At.Sub(t.request.Window.From)+time.Millisecond) / float64(t.width)))
				if values[at] = append(values[at], value); t.buckets[at] == nil {
					t.buckets[at] = &bucket{point.At, map[string]float64{}, map[string]float64{}}
				} else if point.At.Before(t.buckets[at].at) {
					t.buckets[at].at = point.At
				}
			}
			for at, inBucket := range values {
				t.buckets[at].sums[property] += reduce(figure, inBucket)
				t.buckets[at].terms[property]++
			}
		}
	}
}

func reduce(figure string, values []float64) (result float64) {
	switch figure {
	case "min":
		return slices.Min(values)
	case "max":
		return slices.Max(values)
	}
	for _, value := range values {
		result += value / float64(len(values))
	}
	return result
}

func (t totals) series() (s Series) {
	var track Track
	for _, at := range slices.Sorted(maps.Keys(t.buckets)) {
		b := t.buckets[at]
		point := Point{At: b.at}
		for _, property := range slices.Sorted(maps.Keys(b.sums)) {
			value := b.sums[property]
			if t.request.Sum == "" {
				value /= b.terms[property]
			}
			point.Values, point.Count = append(point.Values, record.Set(property+".sum", value)), max(point.Count, int(b.terms[property]))
			s.merge(Series{Values: []string{property + ".sum"}})
		}
		track.Points = append(track.Points, point)
	}
	if track.Points != nil {
		s.Tracks = []Track{track}
	}
	return s
}
