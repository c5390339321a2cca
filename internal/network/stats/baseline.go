package stats

import (
	"math"
	"slices"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/percentile"
	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
)

// baseline is the highest ordinary value at each point of a curve, and the deviation of the noise about it.
type baseline struct {
	ceiling []float64
	noise   float64
}

// baselineOf picks the baseline that suits the curve's length. To seek dips, pass the curve negated.
func baselineOf(c curve, step time.Duration, dips bool) baseline {
	// From three days, two ordinary ones outvote an odd one. From five, working days outvote a weekend.
	if !c.covers(3) {
		return smoothBaseline(c, step)
	}
	base := seasonalBaseline(c, dips)
	if !c.covers(5) {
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

// seasonalBaseline is the median daily change, plus the median peak around each hour of the day or, from
// three weeks, of the week. So a nightly or weekly job is ordinary. A weekend may be as quiet as the night.
func seasonalBaseline(c curve, dips bool) baseline {
	hourOf := func(at time.Time) int { return int(at.Sub(c.times[0].Truncate(time.Hour)).Hours()) }
	peaks := map[int]float64{}
	for i, at := range c.times {
		if peak, seen := peaks[hourOf(at)]; !seen || c.values[i] > peak {
			peaks[hourOf(at)] = c.values[i]
		}
	}
	var changes, distances []float64
	for hour, peak := range peaks {
		if before, seen := peaks[hour-24]; seen {
			changes = append(changes, peak-before)
		}
	}
	perHour := percentile.Median(changes) / 24
	profile := func(period int) []float64 {
		groups := make([][]float64, period)
		for hour, peak := range peaks {
			groups[hour%period] = append(groups[hour%period], peak-perHour*float64(hour))
		}
		usual := slices.Repeat([]float64{math.Inf(-1)}, period)
		for phase, group := range groups {
			// An hour's leeway allows for a job that runs late, and for a change of the clocks.
			for near := phase + period - 1; near <= phase+period+1 && (period == 24 && len(group) > 0 || len(group) >= 3); near++ {
				usual[near%period] = max(usual[near%period], percentile.Median(group))
			}
		}
		return usual
	}
	for _, change := range changes {
		distances = append(distances, math.Abs(change-24*perHour))
	}
	daily, weekly := profile(24), profile(7*24)
	base := baseline{noise: max(c.noise(), percentile.Median(distances)/medianOfNormal/math.Sqrt2)}
	for _, at := range c.times {
		hour := hourOf(at)
		usual := max(daily[hour%24], weekly[hour%len(weekly)])
		if dips && weekend(at) {
			usual = max(usual, slices.Max(daily))
		}
		base.ceiling = append(base.ceiling, usual+perHour*float64(hour))
	}
	return base
}

// smoothBaseline serves where there are too few days to compare: what changes gradually is ordinary.
// It is a rolling median, less the abrupt jumps that took it off its most common level.
func smoothBaseline(c curve, step time.Duration) baseline {
	smooth, noise := rollingMedian(c, step), c.noise()
	abrupt := max(4*noise+spread(smooth)/5, math.Abs(percentile.Median(c.values))/10)
	offsets := make([]float64, len(smooth))
	for i := 1; i < len(smooth); i++ {
		offsets[i] = offsets[i-1]
		// Across a gap, a gradual change would look abrupt.
		if jump := smooth[i] - smooth[i-1]; math.Abs(jump) > abrupt && !isGap(c.times[i].Sub(c.times[i-1]), step) {
			if offsets[i] += jump; math.Abs(offsets[i]) < math.Abs(jump)/2 {
				offsets[i] = 0
			}
		}
	}
	var unshifted curve
	common := percentile.Median(offsets)
	for i, offset := range offsets {
		if offset == common {
			unshifted.add(c.times[i], c.values[i])
		}
	}
	smooth = rollingMedian(unshifted, step)
	ceiling := slices.Repeat([]float64{slices.Max(smooth)}, len(offsets))
	for i, offset := range offsets {
		if offset == common {
			ceiling[i], smooth = smooth[0], smooth[1:]
		}
	}
	// A median leaves more of the noise above it than the seasonal baseline's peaks do.
	return baseline{ceiling, 1.2 * noise}
}

func rollingMedian(c curve, step time.Duration) (medians []float64) {
	n := len(c.values)
	for i, at := range c.times {
		// A window that reached only one way would lag behind a rise at the curve's end.
		reach := min(90*time.Minute, time.Duration(max(3, min(n/4, i, n-1-i)))*step)
		medians = append(medians, percentile.Median(c.during(when.Window{From: at.Add(-reach), To: at.Add(reach + 1)})))
	}
	return medians
}
