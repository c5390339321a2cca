package stats

import (
	"math"
	"slices"
	"time"
)

const (
	// shiftDays on each side of a shift are more than a weekend.
	shiftDays = 3
	// shiftClearance is how many times the variation among those days must lie between the two sides.
	shiftClearance = 3
)

// shiftsIn finds lasting changes too small, or too long, to stand out from the baseline:
// first of the level, then of the upper and lower edge, which a change of variance moves.
func shiftsIn(samples []Sample, step time.Duration) []Stretch {
	means := curveOf(samples, func(s Sample) float64 { return s.Mean })
	if means.length() < 2*shiftDays*day {
		return nil
	}
	highs, lows := curveOf(samples, func(s Sample) float64 { return s.Max }), curveOf(samples, func(s Sample) float64 { return s.Min })
	least := max(math.Abs(median(means.values))/10, means.noise())
	if highs.inWholeNumbers() {
		// Rounding alone moves whole numbers by one.
		least = max(least, 1)
	}
	step = max(step, time.Hour)
	return slices.Concat(
		shiftsOf(means.hourly(median), step, NewLevel, least),
		shiftsOf(highs.hourly(slices.Max[[]float64]), step, NewRange, least),
		shiftsOf(lows.hourly(slices.Min[[]float64]), step, NewRange, least),
	)
}

// shiftsOf finds the hours after which every day's mean is clear of every day's before, by more than least.
func shiftsOf(hours curve, step time.Duration, kind Kind, least float64) (shifts []Stretch) {
	// daysFrom leaves out a day of which less than 20 hours were read, since it would miss part of the cycle.
	daysFrom := func(start time.Time) []float64 {
		means := make([]float64, 0, shiftDays)
		for range shiftDays {
			end := start.Add(day)
			if values := hours.during(Span{start, end}); time.Duration(len(values))*step >= 20*time.Hour {
				means = append(means, mean(values))
			}
			start = end
		}
		return means
	}
	lastDay := mean(hours.latest(day).values)
	for _, at := range hours.times {
		before, after := daysFrom(at.Add(-shiftDays*day)), daysFrom(at)
		if len(before) < shiftDays || len(after) < shiftDays {
			continue
		}
		between := max(slices.Min(after)-slices.Max(before), slices.Min(before)-slices.Max(after))
		if between <= max(least, shiftClearance*max(spread(before), spread(after))) {
			continue
		}
		was, is := mean(before), mean(after)
		shift := Stretch{
			Span: Span{at.Add(-step), at.Add(step)}, Kind: kind, Low: is < was, Peak: is, PeakAt: at, Usual: was,
			Ongoing: (lastDay-was)/(is-was) > 0.5,
		}
		// Neighbouring hours tell of the same shift, and the true one parts the days best.
		switch last := len(shifts) - 1; {
		case last < 0 || !shift.isToldBy(shifts[last]):
			shifts = append(shifts, shift)
		case shift.Size() > shifts[last].Size():
			shifts[last] = shift
		}
	}
	return shifts
}

// isToldBy reports whether another stretch lies within a day of a shift, and so may be its start or its end.
func (s Stretch) isToldBy(other Stretch) bool {
	return s.Start.After(other.Start.Add(-day)) && s.Start.Before(other.End.Add(day))
}

func mean(values []float64) (sum float64) {
	for _, value := range values {
		sum += value
	}
	return sum / float64(len(values))
}
