package metrics

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/series"
)

// usualPoll is assumed of an item with too few samples to tell.
const usualPoll = 5 * time.Minute

// totals adds up items as the summarize route does: per bucket, one figure of each item, summed or else averaged.
type totals struct {
	request Request
	// origin is the start of the first bucket. It is zero until an item is added.
	origin  time.Time
	width   time.Duration
	buckets map[int]*bucket
	// last is the latest bucket in which anything was polled.
	last int
}

type bucket struct {
	at          time.Time
	sums, terms map[string]float64
}

func newTotals(request Request) *totals {
	width := max(intervals[request.Interval], request.Window.Length()/time.Duration(cmp.Or(request.DataPoints, DefaultDataPoints)))
	if isTrue(request.LastMetric) {
		width = 2 * request.Window.Length()
	}
	return &totals{request: request, width: max(width, time.Millisecond), buckets: map[int]*bucket{}}
}

// align takes on Lumics's own buckets, which may be wider than asked and start before the window.
func (t *totals) align(track series.Track) {
	first := track.Points[0]
	if slices.ContainsFunc(track.Points, func(p series.Point) bool { return p.Count > 1 }) {
		t.width = max(t.width, track.Step(0))
	}
	t.origin = t.request.Window.From
	_, figure := series.SplitFigure(first.Values[0].Column)
	if shift := first.At.Sub(t.origin) % t.width; figure != "" && shift.Abs() > time.Second && t.width-shift > time.Second {
		t.origin = t.origin.Add((shift - t.width) % t.width)
	}
}

func (t *totals) index(at time.Time) int {
	// A millisecond is added because Lumics rounds a bucket's start down.
	return max(0, int((at.Sub(t.origin)+time.Millisecond)/t.width))
}

func (t *totals) add(device Series) {
	figure := cmp.Or(t.request.Sum, "avg")
	for _, track := range device.Tracks {
		if t.origin.IsZero() {
			t.align(track)
		}
		for _, property := range t.request.Properties {
			for at, inBucket := range t.valuesOf(track, property, figure) {
				if t.buckets[at] == nil {
					t.buckets[at] = &bucket{t.origin.Add(time.Duration(at) * t.width), map[string]float64{}, map[string]float64{}}
				}
				t.buckets[at].sums[property] += reduce(figure, inBucket)
				t.buckets[at].terms[property]++
			}
		}
	}
}

// valuesOf gives an item's values by bucket. Devices are polled at different
// moments, so a value also stands for the buckets up to the item's next poll.
func (t *totals) valuesOf(track series.Track, property, figure string) map[int][]float64 {
	window, step := t.request.Window, track.Step(usualPoll)
	own, held := map[int][]float64{}, map[int][]float64{}
	for i, point := range track.Points {
		value, known := point.Figure(property, figure)
		if !known {
			continue
		}
		at := t.index(point.At)
		own[at], t.last = append(own[at], value), max(t.last, at)
		first, until := at, point.At.Add(step*3/2)
		if i == 0 && point.At.Sub(window.From) <= step*3/2 {
			first = 0
		}
		if !until.Before(window.To) {
			until = window.To.Add(-2 * time.Millisecond)
		}
		for bucket := first; bucket <= t.index(until) && (t.width < step || bucket == 0 || until.Add(step).After(window.To)); bucket++ {
			held[bucket] = []float64{value}
		}
	}
	maps.Copy(held, own)
	return held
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

func (t *totals) series() (s series.Series) {
	var track series.Track
	for _, at := range slices.Sorted(maps.Keys(t.buckets)) {
		if at > t.last {
			break
		}
		b := t.buckets[at]
		point := series.Point{At: b.at}
		for _, property := range slices.Sorted(maps.Keys(b.sums)) {
			value := b.sums[property]
			if t.request.Sum == "" {
				value /= b.terms[property]
			}
			column := property + ".sum"
			point.Values = append(point.Values, series.Value{Column: column, Number: value})
			point.Count = max(point.Count, int(b.terms[property]))
			if !slices.Contains(s.Columns, column) {
				s.Columns = append(s.Columns, column)
			}
		}
		track.Points = append(track.Points, point)
	}
	if track.Points != nil {
		s.Tracks = []series.Track{track}
	}
	return s
}

// relabelAverages corrects the summarize route, which calls its averages "sum".
func (s *Series) relabelAverages() {
	average := func(column string) string {
		if property, figure := series.SplitFigure(column); figure == "sum" {
			return property + ".avg"
		}
		return column
	}
	for i, column := range s.Columns {
		s.Columns[i] = average(column)
	}
	for _, track := range s.Tracks {
		for _, point := range track.Points {
			for i, value := range point.Values {
				point.Values[i].Column = average(value.Column)
			}
		}
	}
}
