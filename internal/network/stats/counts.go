package stats

import (
	"math"
	"slices"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
)

const (
	// LeastCounted is the fewest days, from the first count to the last, in which a weekly cycle can be told from a rise.
	LeastCounted = 14
	// leastCounts is how many of those days must have one.
	leastCounts = 3
	// leastBatch is the fewest things that count as arriving or leaving together.
	leastBatch = 4
)

// TrendOfCounts gives the pace of something that is counted at most daily, where each thing adds unit to a sample.
// Such a count rises only by steps, which TrendOf would leave out. The pace is the last two weeks' if that clearly differs.
func TrendOfCounts(days []Sample, unit float64) Trend {
	if len(days) < leastCounts {
		return Trend{}
	}
	all := curveOf(days, func(s Sample) float64 { return s.Mean })
	if !all.covers(LeastCounted - 1) {
		return Trend{}
	}
	all.dropBatch(unit)
	trend := all.weeklyPace(unit)
	from, _ := slices.BinarySearchFunc(all.times, all.end().Add(-LeastCounted*day), time.Time.Compare)
	if lately := (curve{all.times[from:], all.values[from:]}); len(lately.values) >= leastCounts && lately.covers(LeastCounted-1) {
		if recent := lately.weeklyPace(unit); math.Abs(recent.PerDay-trend.PerDay) > recent.Error+trend.Error {
			recent.Earlier = new(trend.PerDay)
			trend = recent
		}
	}
	if math.Abs(trend.PerDay) <= trend.Error {
		trend.PerDay = 0
	}
	return trend
}

// dropBatch takes out the fastest step if it is over twice any other, as an import or a clean-up is. The last value stays.
func (c curve) dropBatch(unit float64) {
	var at int
	var fastest, next float64
	for i := 1; i < len(c.values); i++ {
		if pace := math.Abs(c.values[i]-c.values[i-1]) / (c.days(i) - c.days(i-1)); pace > fastest {
			at, fastest, next = i, pace, fastest
		} else {
			next = max(next, pace)
		}
	}
	if at == 0 || fastest <= 2*next {
		return
	}
	if step := c.values[at] - c.values[at-1]; math.Abs(step) >= leastBatch*unit {
		for i := range at {
			c.values[i] += step
		}
	}
}

// weeklyPace sets each count against the latest that is a week or more before it. The curve must cover a week.
func (c curve) weeklyPace(unit float64) Trend {
	var paces []Sample
	for i, before := 1, 0; i < len(c.values); i++ {
		for c.days(i)-c.days(before+1) >= 7 {
			before++
		}
		if apart := c.days(i) - c.days(before); apart >= 7 {
			paces = append(paces, Sample{Mean: (c.values[i] - c.values[before]) / apart})
		}
	}
	last, pace := len(c.values)-1, FiguresOf(paces)
	// Things that arrive at random vary by at least the root of their number.
	variance := max(7*pace.Deviation*pace.Deviation, math.Abs(pace.Mean)*unit) / c.days(last)
	return Trend{Known: true, PerDay: pace.Mean, Error: 2 * math.Sqrt(variance), Level: c.values[last], Over: when.Window{From: c.times[0], To: c.end()}}
}
