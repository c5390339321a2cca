package stats

import (
	"math"
	"math/rand/v2"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
)

const poll = 5 * time.Minute

var windows = []time.Duration{time.Hour, day, 7 * day, 30 * day}

// shape gives a reading, or NaN where there is none.
type shape func(at time.Time, r *rand.Rand) float64

// windowFor ends at an hour and on a weekday that differ with the seed.
func windowFor(seed int, length time.Duration) when.Window {
	end := time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC).Add(time.Duration(seed) * (29*time.Hour + 35*time.Minute))
	return when.Window{From: end.Add(-length), To: end}
}

func (s shape) analyzed(seed int, window when.Window) Result {
	return Analyze(s.sampled(seed, window), window)
}

// sampled polls a shape, and rolls it up into at most 1,440 buckets as Lumics would.
func (s shape) sampled(seed int, window when.Window) []Sample {
	r := rand.New(rand.NewPCG(uint64(seed), 1))
	width := max(time.Minute, window.Length()/1440)
	var samples []Sample
	for at := window.From; at.Before(window.To); at = at.Add(poll) {
		value := s(at, r)
		if math.IsNaN(value) {
			continue
		}
		bucket := window.From.Add(at.Sub(window.From).Truncate(width))
		samples = withReading(samples, bucket, value)
	}
	return samples
}

// withReading adds a reading to the last sample, or to a new one if its bucket is another.
func withReading(samples []Sample, bucket time.Time, value float64) []Sample {
	if len(samples) == 0 || !samples[len(samples)-1].At.Equal(bucket) {
		samples = append(samples, Sample{At: bucket, Min: value, Max: value})
	}
	last := &samples[len(samples)-1]
	last.Count++
	last.Mean += (value - last.Mean) / float64(last.Count)
	last.Min, last.Max = min(last.Min, value), max(last.Max, value)
	return samples
}

// plus adds an amount during a span.
func (s shape) plus(amount float64, during when.Window) shape {
	return func(at time.Time, r *rand.Rand) float64 {
		if !at.Before(during.From) && at.Before(during.To) {
			return s(at, r) + amount
		}
		return s(at, r)
	}
}

func (s shape) without(gap when.Window) shape { return s.plus(math.NaN(), gap) }

// gaining adds a steady rise from a time on.
func (s shape) gaining(perDay float64, since time.Time) shape {
	return func(at time.Time, r *rand.Rand) float64 { return s(at, r) + perDay*max(0, at.Sub(since).Hours()/24) }
}

func clock(at time.Time) float64 { return at.Sub(at.Truncate(day)).Hours() }

// busy is 1 in office hours and 0 at night, with two hours between.
func busy(at time.Time) float64 { return min(max(min(clock(at)-7, 19-clock(at))/2, 0), 1) }

// office is busy from Monday to Friday, in a zone so far ahead of UTC.
func office(zone time.Duration) shape {
	return func(at time.Time, r *rand.Rand) float64 {
		at = at.Add(zone)
		if at.Weekday() == time.Saturday || at.Weekday() == time.Sunday {
			return 15 + r.NormFloat64()
		}
		return 15 + 30*busy(at) + r.NormFloat64()
	}
}

var (
	flat  shape = func(time.Time, *rand.Rand) float64 { return 40 }
	zero  shape = func(time.Time, *rand.Rand) float64 { return 0 }
	noisy shape = func(_ time.Time, r *rand.Rand) float64 { return 30 + 2*r.NormFloat64() }
	daily shape = func(at time.Time, r *rand.Rand) float64 {
		return 30 + 10*math.Sin(2*math.Pi*clock(at)/24) + 1.5*r.NormFloat64()
	}
	weekly = office(0)
)

var healthy = map[string]shape{
	"flat": flat, "zero": zero, "noise": noisy, "daily": daily, "weekly": weekly, "weekly in Sydney": office(11 * time.Hour),
	"office hours": func(at time.Time, r *rand.Rand) float64 { return 15 + 30*busy(at) + r.NormFloat64() },
	"traffic": func(at time.Time, r *rand.Rand) float64 {
		return 1e8 * (1 + 0.8*math.Sin(2*math.Pi*clock(at)/24)) * (1 + 0.1*r.NormFloat64())
	},
	"whole numbers": func(_ time.Time, r *rand.Rand) float64 { return math.Round(3 + 0.3*r.NormFloat64()) },
	"idle at zero":  func(_ time.Time, r *rand.Rand) float64 { return math.Floor(r.Float64() + 0.04) },
	"idle at night": func(at time.Time, r *rand.Rand) float64 { return 40 * busy(at) * (1 + 0.1*r.NormFloat64()) },
}
