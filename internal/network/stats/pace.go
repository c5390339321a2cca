package stats

import (
	"math"
	"slices"
	"time"
)

const (
	// outlastsAStep is how long a new pace must show. A step shows as a pace for one day.
	outlastsAStep = 36 * time.Hour
	// presentHours is the end of a curve that gives the present pace.
	presentHours = 12 * time.Hour
)

// dailyChanges gives each hour's change since the same hour of the day before: a pace per day, free of the daily cycle.
func dailyChanges(c curve) (changes curve) {
	hours := c.hourly(median)
	// The first and last hours are only partly covered, which on a slope would bias them.
	for i := 1; i < len(hours.times)-1; i++ {
		if j, found := slices.BinarySearchFunc(hours.times, hours.times[i].Add(-day), time.Time.Compare); found && j > 0 {
			changes.times = append(changes.times, hours.times[i])
			changes.values = append(changes.values, hours.values[i]-hours.values[j])
		}
	}
	return changes
}

// latestPace finds whether the last day or two clearly left the pace of the whole, and since when.
func latestPace(changes curve, overall float64) (pace float64, since time.Time, changed bool) {
	if len(changes.values) < 48 {
		return 0, since, false
	}
	noise := changes.noise()
	if since, stopped := justStopped(changes, overall, noise); stopped {
		return 0, since, true
	}
	recent := changes.latest(outlastsAStep).values
	pace = median(changes.latest(presentHours).values)
	departure := pace - overall
	low, high := quantile(recent, 0.1)-overall, quantile(recent, 0.92)-overall
	clear := math.Abs(departure) > max(noise, 3*wander(changes), math.Abs(overall)/5, 1e-9*spread(changes.values))
	if len(recent) < 24 || !clear || min(low/departure, high/departure) < 0.1 {
		return earlierTurn(changes, overall, noise)
	}
	since = startOf(changes, pace, overall)
	before := paceBefore(changes, since)
	since = startOf(changes, pace, before)
	if settled := changes.latest(changes.end().Sub(since) - day); settled.length() > presentHours {
		pace = median(settled.values)
	}
	if math.Abs(pace) < max(noise/2, math.Abs(before)/10) {
		pace = 0
	}
	return pace, since, true
}

// startOf gives when the present pace took over from another. The changes take a day
// to pass from one to the next, so they are halfway there half a day after it began.
func startOf(changes curve, pace, before float64) time.Time {
	start := len(changes.values) - len(changes.latest(presentHours).values)
	for start > 3 && math.Abs(median(changes.values[start-3:start])-pace) < math.Abs(pace-before)/2 {
		start--
	}
	return changes.times[start].Add(-day / 2)
}

// earlierTurn finds the start of a steep rise, or its end, when what followed is most of the curve.
func earlierTurn(changes curve, overall, noise float64) (pace float64, since time.Time, found bool) {
	first := changes.values[:min(len(changes.values), int(outlastsAStep.Hours()))]
	before := median(first[:len(first)/3])
	rose := overall == 0 && quantile(first, 0.1) > max(3*noise, before/2)
	began := overall > 3*noise && math.Abs(before) < overall/2
	if !rose && !began {
		return 0, since, false
	}
	since = startOf(changes, overall, before)
	if began {
		pace = median(changes.latest(changes.end().Sub(since) - day).values)
	}
	return pace, since, changes.end().Sub(since) >= 3*day
}

// justStopped finds a steep rise that ended too lately to outlast a step. Its changes then sink towards zero, and no lower.
func justStopped(changes curve, overall, noise float64) (since time.Time, stopped bool) {
	last := median(changes.latest(2 * time.Hour).values)
	if overall <= 4*noise || last > overall*2/3 || last < -overall/4 {
		return since, false
	}
	start := len(changes.values)
	for start > 3 && median(changes.values[start-3:start]) < overall*3/4 {
		start--
	}
	// A mere slowing levels off above zero, and a step down gets there at once, whereas a stop loses the pace over a day.
	elapsed := changes.end().Sub(changes.times[max(0, start-2)]) + day/4
	expected := overall * max(0, 1-float64(elapsed-time.Hour)/float64(day))
	return changes.end().Add(-elapsed), elapsed < 2*day && math.Abs(last-expected) < overall/4
}

// paceBefore is the pace in the day up to a time.
func paceBefore(changes curve, at time.Time) float64 {
	end, _ := slices.BinarySearchFunc(changes.times, at, time.Time.Compare)
	end = min(max(end, 1), len(changes.values))
	return median(changes.values[max(0, end-12):end])
}

// wander is how much the pace usually differs from one day to the next, before the last two.
func wander(changes curve) float64 {
	var differences []float64
	for end := len(changes.values) - 48; end >= 48; end -= 24 {
		differences = append(differences, math.Abs(median(changes.values[end-24:end])-median(changes.values[end-48:end-24])))
	}
	return median(differences)
}
