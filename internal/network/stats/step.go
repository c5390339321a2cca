package stats

import (
	"math"
	"slices"
	"time"
)

// Opening is a series' first part, judged unusual because the rest stands at another level and outvotes it.
// Only what came before the series tells whether that part is the odd one, or the rest is.
type Opening struct {
	samples []Sample
	// split is the index of the first sample of the rest.
	split         int
	level, others float64
}

func medianMean(samples []Sample) float64 {
	return median(curveOf(samples, func(s Sample) float64 { return s.Mean }).values)
}

// OpeningOf finds whether most of the time up to a change of level, in the first half of the samples, was judged unusual.
func (r Result) OpeningOf(samples []Sample) (_ Opening, found bool) {
	if len(r.Unusual) == 0 {
		return Opening{}, false
	}
	o := Opening{samples: samples}
	// The running sum of departures from the mean turns where the level changes.
	var sum, furthest float64
	for i, s := range samples[:len(samples)/2+1] {
		if sum += s.Mean - r.Mean; math.Abs(sum) > furthest {
			furthest, o.split = math.Abs(sum), i+1
		}
	}
	if o.split == 0 {
		return o, false
	}
	o.level, o.others = medianMean(samples[:o.split]), medianMean(samples[o.split:])
	var unusual time.Duration
	for _, s := range r.Unusual {
		if o.holds(s) {
			unusual += s.Length()
			for _, repeat := range s.Repeats {
				if repeat.Start.Before(samples[o.split].At) {
					unusual += repeat.Length()
				}
			}
		}
	}
	return o, o.level != o.others && 2*unusual > samples[o.split].At.Sub(samples[0].At)
}

func (o Opening) low() bool { return o.level < o.others }

func (o Opening) holds(s Stretch) bool {
	return s.Low == o.low() && !s.Ongoing && s.Start.Before(o.samples[o.split].At)
}

// isLike reports whether some samples stand much nearer the opening's level than the rest's.
func (o Opening) isLike(samples []Sample) bool {
	return len(samples) > 0 && math.Abs(medianMean(samples)-o.level) < math.Abs(o.others-o.level)/2
}

// Settle gives the unusual stretches with the step in place of the opening, if the earlier samples are like the opening.
// Without any, a low opening of a tenth of the series or more is taken as the usual level.
func (o Opening) Settle(stretches []Stretch, earlier []Sample) []Stretch {
	if !o.isLike(earlier) && (len(earlier) > 0 || !o.low() || o.split < len(o.samples)/10) {
		return stretches
	}
	rest := o.samples[o.split:]
	step := Stretch{Span: Span{rest[0].At, rest[len(rest)-1].At}, Kind: Excursion, Low: !o.low(), Ongoing: true}
	var kept []Stretch
	for _, s := range stretches {
		from, _ := slices.BinarySearchFunc(rest, s.Start, func(s Sample, at time.Time) int { return s.At.Compare(at) })
		switch {
		case o.holds(s):
		case s.Ongoing && s.Low == o.low() && from > 0 && o.isLike(rest[from:]):
			step.End, step.Ongoing, rest = s.Start, false, rest[:from]
		default:
			kept = append(kept, s)
		}
	}
	sign, extreme := 1.0, func(s Sample) float64 { return s.Max }
	if step.Low {
		sign, extreme = -1, func(s Sample) float64 { return -s.Min }
	}
	extremes := curveOf(rest, extreme).values
	peak := slices.Index(extremes, slices.Max(extremes))
	step.Peak, step.PeakAt, step.Usual = sign*extremes[peak], rest[peak].At, sign*median(curveOf(o.samples[:o.split], extreme).values)
	return append([]Stretch{step}, kept...)
}
