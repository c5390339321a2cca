package stats

import (
	"math"
	"slices"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/percentile"
	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
)

// detector holds the constants that are chosen on labelled incidents.
type detector struct {
	// deviations of the noise make the margin.
	deviations float64
	// precedents is how many like stretches make the next one a repeat.
	precedents int
}

var tuned = detector{deviations: 5, precedents: 2}

// Stretch is a time when a series was unlike itself.
type Stretch struct {
	when.Window
	// Low means below the baseline, and Peak is then the lowest value.
	Low    bool
	Peak   float64
	PeakAt time.Time
	// Usual is the baseline at the peak.
	Usual float64
	// Ongoing means that it lasts to the latest sample.
	Ongoing bool
	// Repeats are the later stretches that this one stands for, in time order.
	Repeats []when.Window
}

// Size is how far the peak is from the usual value.
func (s Stretch) Size() float64 { return math.Abs(s.Peak - s.Usual) }

// UnusualIn finds the unusual stretches of samples in time order. Earlier samples, if any, only inform the baseline.
func UnusualIn(samples, earlier []Sample) []Stretch { return tuned.unusualIn(samples, earlier) }

// unusualIn judges the buckets' extremes, so that averaging cannot hide a short spike.
func (d detector) unusualIn(samples, earlier []Sample) []Stretch {
	if len(samples) < LeastToJudge {
		return nil
	}
	all, step := slices.Concat(earlier, samples), usualStep(samples)
	stretches := d.stretchesAbove(curveOf(all, func(s Sample) float64 { return s.Max }), len(earlier), step, false)
	for _, dip := range d.stretchesAbove(curveOf(all, func(s Sample) float64 { return -s.Min }), len(earlier), step, true) {
		dip.Peak, dip.Usual = -dip.Peak, -dip.Usual
		stretches = append(stretches, dip)
	}
	slices.SortStableFunc(stretches, func(a, b Stretch) int { return a.From.Compare(b.From) })
	return stretches
}

// stretchesAbove finds the runs of points, from an index on, whose residuals pass half the margin, so that noise does not split one.
func (d detector) stretchesAbove(c curve, from int, step time.Duration, dips bool) (stretches []Stretch) {
	base := baselineOf(c, step, dips)
	level, swing := percentile.Median(c.values), percentile.Of(base.ceiling, 75)-percentile.Of(base.ceiling, 25)
	// The last term keeps rounding errors in a noiseless curve from counting.
	margin := max(d.deviations*base.noise+swing/5, math.Abs(level)/10) + 1e-9*spread(c.values)
	wholeNumbers := !slices.ContainsFunc(c.values, func(value float64) bool { return value != math.Trunc(value) })
	for i := from; i < len(c.values); i++ {
		first, peak, points, highest := i, i, 0, 0.0
		for j := i; j == first || j < len(c.values) && points > 0 && !isGap(c.times[j].Sub(c.times[i]), step); j++ {
			if residual := c.values[j] - base.ceiling[j]; residual > margin/2 {
				i, points, highest = j, points+1, max(highest, residual)
				if c.values[j] > c.values[peak] {
					peak = j
				}
			}
		}
		s := Stretch{
			Window: when.Window{From: c.times[first], To: c.times[i]}, Low: dips, Ongoing: i == len(c.values)-1,
			Peak: c.values[peak], PeakAt: c.times[peak], Usual: base.ceiling[peak],
		}
		if !s.Ongoing {
			s.To = s.To.Add(step)
		}
		// A nightly job may vary by a quarter of its height, and whole numbers flicker by one through rounding.
		if highest > max(margin, (s.Usual-level)/4) && (!wholeNumbers || highest > 1 || points >= 6) {
			stretches = append(stretches, s)
		}
	}
	return d.withoutRepeats(stretches)
}

// isWithin reports whether another stretch went three quarters as far or more, for at least a third as long.
func (s Stretch) isWithin(other Stretch) bool {
	return 4*other.Size() >= 3*s.Size() && 3*other.Length() >= s.Length()
}

// withoutRepeats folds each stretch that shows nothing new into the first that it is within.
// What is still going on is never folded.
func (d detector) withoutRepeats(stretches []Stretch) (kept []Stretch) {
	for i, s := range stretches {
		precedents := 0
		for _, earlier := range stretches[:i] {
			if s.isWithin(earlier) {
				precedents++
			}
		}
		if first := slices.IndexFunc(kept, s.isWithin); first >= 0 && precedents >= d.precedents && !s.Ongoing {
			kept[first].Repeats = append(kept[first].Repeats, s.Window)
		} else {
			kept = append(kept, s)
		}
	}
	return kept
}
