package stats

import (
	"math"
	"slices"
	"time"
)

// minSamplesForUnitChange is the fewest samples for which a change of one whole unit counts.
const minSamplesForUnitChange = 6

// Stretch is a time when a series was far from its baseline.
type Stretch struct {
	Span
	// Low means below the baseline, and Peak is then the lowest value.
	Low    bool
	Peak   float64
	PeakAt time.Time
	// Usual is the baseline at the peak.
	Usual float64
	// Ongoing means that it lasts to the latest sample.
	Ongoing bool
}

// unusualIn judges the buckets' extremes, so that averaging cannot hide a short spike.
func unusualIn(samples []Sample, step time.Duration) []Stretch {
	if len(samples) < LeastToJudge {
		return nil
	}
	stretches := stretchesAbove(curveOf(samples, func(s Sample) float64 { return s.Max }), step, false)
	for _, dip := range stretchesAbove(curveOf(samples, func(s Sample) float64 { return -s.Min }), step, true) {
		dip.Low = true
		dip.Peak = -dip.Peak
		dip.Usual = -dip.Usual
		stretches = append(stretches, dip)
	}
	slices.SortStableFunc(stretches, func(a, b Stretch) int { return a.Start.Compare(b.Start) })
	return stretches
}

// stretchesAbove finds runs beyond half the margin that somewhere pass all of it, so that noise does not split one.
func stretchesAbove(c curve, step time.Duration, dips bool) (stretches []Stretch) {
	base := baselineOf(c, step, dips)
	// The tolerance keeps rounding errors in a noiseless curve from counting.
	margin := base.margin + 1e-9*spread(c.values)
	excess := func(i int) float64 { return c.values[i] - base.ceiling[i] }
	wholeNumbers := !slices.ContainsFunc(c.values, func(value float64) bool { return value != math.Trunc(value) })
	for first := 0; first < len(c.values); first++ {
		if excess(first) <= margin/2 {
			continue
		}
		last := first
		peak := first
		points := 0
		unusual := false
		for i := first; i < len(c.values) && !isGap(c.times[i].Sub(c.times[last]), step); i++ {
			if excess(i) > margin/2 {
				last = i
				points++
				unusual = unusual || excess(i) > margin
				if c.values[i] > c.values[peak] {
					peak = i
				}
			}
		}
		// A metric in whole numbers flickers by one through rounding alone.
		if flicker := wholeNumbers && excess(peak) <= 1 && points < minSamplesForUnitChange; unusual && !flicker {
			stretch := Stretch{
				Span: Span{c.times[first], c.times[last]}, Ongoing: last == len(c.values)-1,
				Peak: c.values[peak], PeakAt: c.times[peak], Usual: base.ceiling[peak],
			}
			if !stretch.Ongoing {
				stretch.End = stretch.End.Add(step)
			}
			stretches = append(stretches, stretch)
		}
		first = last
	}
	return stretches
}
