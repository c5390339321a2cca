package stats

import (
	"math"
	"slices"
	"time"
)

const (
	// minSpanForProfile is about three days, from which two ordinary ones outvote an odd one.
	minSpanForProfile = 71 * time.Hour
	// minSpanToOutvoteWeekend is about five days, in which working days are the majority.
	minSpanToOutvoteWeekend = 119 * time.Hour
	// smoothNoises and dailyNoises are the deviations in a margin. A daily baseline needs fewer, being made of peaks.
	smoothNoises = 6
	dailyNoises  = 5
	// medianReach is how far each way the rolling median looks.
	medianReach = 90 * time.Minute
)

// baseline is the highest ordinary value at each point of a curve, and how far above that is unusual.
type baseline struct {
	ceiling []float64
	margin  float64
}

// marginFor is how far from the baseline a value must be to be unusual: clear of the noise and
// the daily swing, and at least a tenth of the curve's level.
func marginFor(c curve, noise, swing float64) float64 {
	return max(noise+swing/5, math.Abs(median(c.values))/10)
}

// baselineOf picks the baseline that suits the curve's length. To seek dips, pass the curve negated.
func baselineOf(c curve, step time.Duration, dips bool) baseline {
	if c.length() < minSpanForProfile {
		return smoothBaseline(c, step)
	}
	base := dailyBaseline(c, dips)
	if c.length() < minSpanToOutvoteWeekend {
		for i, ceiling := range smoothBaseline(c, step).ceiling {
			base.ceiling[i] = max(base.ceiling[i], ceiling)
		}
	}
	return base
}

// weekend covers the daytime of Saturday and Sunday from New Zealand to California.
func weekend(at time.Time) bool {
	sinceFriday := time.Duration(at.UTC().Weekday()+2)%7*day + at.Sub(at.Truncate(day))
	return sinceFriday >= 18*time.Hour && sinceFriday < 3*day+4*time.Hour
}

// dailyBaseline is the trend plus the usual peak around each hour of the day, so a nightly job is ordinary.
// A weekend may be as quiet as the night.
func dailyBaseline(c curve, dips bool) baseline {
	slope, _ := slopeAcrossDays(c)
	level := c.detrended(slope)
	usual, scatter := level.hourly(slices.Max[[]float64]).profile()
	ceiling, cycle := make([]float64, len(c.values)), make([]float64, len(c.values))
	for i, at := range c.times {
		hour := hourOf(at)
		cycle[i] = max(usual[(hour+23)%24], usual[hour], usual[(hour+1)%24])
		ceiling[i] = cycle[i] + slope*c.days(i)
		if dips && weekend(at) {
			ceiling[i] += slices.Max(usual[:]) - cycle[i]
		}
	}
	swing := quantile(cycle, 0.75) - quantile(cycle, 0.25)
	return baseline{ceiling, marginFor(c, dailyNoises*max(level.noise(), scatter), swing)}
}

// smoothBaseline serves where there are too few days to compare: what changes gradually is ordinary.
// It is a rolling median, except where the curve has jumped to another level.
func smoothBaseline(c curve, step time.Duration) baseline {
	ceiling := rollingMedian(c)
	noise := smoothNoises * c.noise()
	shifted := shiftedPoints(c, step, marginFor(c, noise, spread(ceiling)))
	var unshifted curve
	for i, value := range c.values {
		if !shifted[i] {
			unshifted.times = append(unshifted.times, c.times[i])
			unshifted.values = append(unshifted.values, value)
		}
	}
	smooth := rollingMedian(unshifted)
	highest := slices.Max(smooth)
	next := 0
	for i := range ceiling {
		ceiling[i] = highest
		if !shifted[i] {
			ceiling[i] = smooth[next]
			next++
		}
	}
	return baseline{ceiling, marginFor(unshifted, noise, spread(smooth))}
}

func rollingMedian(c curve) []float64 {
	medians := make([]float64, len(c.values))
	for i, at := range c.times {
		// A window that reached only one way would lag behind a rise at the curve's end.
		reach := max(3, min(len(c.values)/4, i, len(c.values)-1-i))
		from, to := i, i+1
		earliest, latest := at.Add(-medianReach), at.Add(medianReach)
		for from > 0 && i-from < reach && !c.times[from-1].Before(earliest) {
			from--
		}
		for to < len(c.times) && to-i <= reach && !c.times[to].After(latest) {
			to++
		}
		medians[i] = median(c.values[from:to])
	}
	return medians
}

// shiftedPoints marks what abrupt jumps have moved off the level of the longest part between jumps.
func shiftedPoints(c curve, step time.Duration, margin float64) []bool {
	const side = 3
	n := len(c.values)
	// offsets add up the jumps so far.
	offsets := make([]float64, n)
	start, longestStart, longest := 0, 0, 0
	for i := 1; i < n; i++ {
		offsets[i] = offsets[i-1]
		from, to := max(start, i-side), min(n, i+side)
		jump := median(c.values[i:to]) - median(c.values[max(0, i-side):i])
		abrupt := math.Abs(jump) > margin && (c.values[i]-c.values[i-1])/jump > 0.3
		// Across a gap, a gradual change would look abrupt.
		unbroken := c.times[to-1].Sub(c.times[max(0, i-side)]) <= 3*side*step
		if abrupt && unbroken && i-from == side {
			offsets[i] += jump
			if math.Abs(offsets[i]) < max(margin, math.Abs(jump)/3) {
				offsets[i] = 0
			}
			start = i
		}
		if i-start > longest {
			longestStart = start
			longest = i - start
		}
	}
	shifted := make([]bool, n)
	for i, offset := range offsets {
		shifted[i] = math.Abs(offset-offsets[longestStart]) > margin
	}
	return shifted
}
