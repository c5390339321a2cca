package stats

import (
	"math"
	"slices"
	"time"
)

// thirdToDeviation scales the distance within which a third of a normal distribution lies to its standard deviation.
// Unlike the median distance, it withstands a weekend and a fault in the same week.
const thirdToDeviation = 2.32

// curve is one figure of each sample, in time order.
type curve struct {
	times  []time.Time
	values []float64
}

func curveOf(samples []Sample, figure func(Sample) float64) curve {
	c := curve{make([]time.Time, len(samples)), make([]float64, len(samples))}
	for i, s := range samples {
		c.times[i], c.values[i] = s.At, figure(s)
	}
	return c
}

func (c curve) end() time.Time        { return c.times[len(c.times)-1] }
func (c curve) length() time.Duration { return c.end().Sub(c.times[0]) }

// days is the time from the curve's start to a point.
func (c curve) days(i int) float64 { return float64(c.times[i].Sub(c.times[0])) / float64(day) }

// latest is the end of the curve, at most length long.
func (c curve) latest(length time.Duration) curve {
	from, _ := slices.BinarySearchFunc(c.times, c.end().Add(-length), time.Time.Compare)
	from = min(from, len(c.times)-1)
	return curve{c.times[from:], c.values[from:]}
}

// detrended takes out a slope per day, leaving the start as it is.
func (c curve) detrended(slope float64) curve {
	values := make([]float64, len(c.values))
	for i, value := range c.values {
		values[i] = value - slope*c.days(i)
	}
	return curve{c.times, values}
}

// hourly has a point for each clock hour with values.
func (c curve) hourly(combine func([]float64) float64) (hours curve) {
	for start, end := 0, 0; start < len(c.times); start = end {
		hour := c.times[start].Truncate(time.Hour)
		for end < len(c.times) && c.times[end].Sub(hour) < time.Hour {
			end++
		}
		hours.times = append(hours.times, hour)
		hours.values = append(hours.values, combine(c.values[start:end]))
	}
	return hours
}

func hourOf(t time.Time) int { return t.UTC().Hour() }

// profile gives the usual value at each hour of the day, -Inf for an hour
// without any, and how far the curve typically strays from those.
func (c curve) profile() (usual [24]float64, scatter float64) {
	var byHour [24][]float64
	for i, value := range c.values {
		hour := hourOf(c.times[i])
		byHour[hour] = append(byHour[hour], value)
	}
	var distances []float64
	for hour, values := range byHour {
		usual[hour] = math.Inf(-1)
		if len(values) == 0 {
			continue
		}
		usual[hour] = median(values)
		// The median is one of the values, and its distance of zero says nothing.
		distances = append(distances, slices.Sorted(slices.Values(distancesFrom(usual[hour], values)))[1:]...)
	}
	return usual, thirdToDeviation * quantile(distances, 1.0/3)
}

// noise estimates the deviation of single values from the differences between neighbours, which
// cycles and steps hardly touch. It uses a high quantile, since whole-number metrics mostly repeat.
func (c curve) noise() float64 {
	differences := make([]float64, len(c.values)-1)
	for i := range differences {
		differences[i] = math.Abs(c.values[i+1] - c.values[i])
	}
	slices.Sort(differences)
	const ninetiethOfNormal = 2.326
	n := len(differences)
	// One spike makes two large differences, and few samples make an unsure estimate.
	return differences[max(0, min(n*9/10, n-3))] / ninetiethOfNormal * (1 + 12/float64(n))
}

func distancesFrom(centre float64, values []float64) []float64 {
	distances := make([]float64, len(values))
	for i, value := range values {
		distances[i] = math.Abs(value - centre)
	}
	return distances
}

// quantile is always one of the values, or zero if there are none.
func quantile(values []float64, q float64) float64 {
	if len(values) == 0 {
		return 0
	}
	sorted := slices.Clone(values)
	slices.Sort(sorted)
	return sorted[int(q*float64(len(sorted)-1))]
}

func median(values []float64) float64 { return quantile(values, 0.5) }

func spread(values []float64) float64 { return slices.Max(values) - slices.Min(values) }

func (c curve) inWholeNumbers() bool {
	return !slices.ContainsFunc(c.values, func(value float64) bool { return value != math.Trunc(value) })
}

// during gives the values from a span's start up to its end.
func (c curve) during(span Span) []float64 {
	from, _ := slices.BinarySearchFunc(c.times, span.Start, time.Time.Compare)
	to, _ := slices.BinarySearchFunc(c.times, span.End, time.Time.Compare)
	return c.values[from:to]
}
