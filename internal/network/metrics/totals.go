package metrics

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/series"
)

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
				values[at] = append(values[at], value)
				if t.buckets[at] == nil {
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

func (t totals) series() (s series.Series) {
	var track series.Track
	for _, at := range slices.Sorted(maps.Keys(t.buckets)) {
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
