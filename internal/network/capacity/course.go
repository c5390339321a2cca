package capacity

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
	"github.com/lumics-mcp/lumics-mcp/internal/network/stats"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/metrics"
)

const (
	// A pace is taken to be unsure by leastDoubt, and by doubtPerReach more for each time its own length that it is extended.
	leastDoubt    = 0.05
	doubtPerReach = 0.02
	// mostDoubt is the share of a pace from which no latest date is given.
	mostDoubt = 0.75
)

// course is where one series stands at the window's end, and where it is going.
type course struct {
	// heard means that there are samples, and known that they are enough for a trend.
	heard, known bool
	// last is the middle of the last three points, and level the trend's value.
	last, level float64
	// unsure is two standard errors of perDay.
	perDay, unsure float64
	// lasted is how long the pace has held, and changed whether the window shows another before it.
	lasted  time.Duration
	changed bool
}

func (f *forecaster) readCourse(ctx context.Context, s suspect) (course, error) {
	device, _ := f.scope.Device(s.deviceID)
	// Left to itself, Lumics may give a long window by the day, which hides a new pace.
	request := metrics.Request{Module: s.module, Properties: []string{s.metric.Property}, Window: f.window, Interval: "hour", DataPoints: int(f.window.Length().Hours()) + 2}
	track, err := metrics.ItemTrack(ctx, device, s.itemID, request)
	if err != nil {
		return course{}, err
	}
	// A bucket stands at its start, and its mean is of its middle. A counter's rate is already of the time between two.
	toMiddle := track.Step(0) / 2
	if s.metric.MeasuredIn().Counter() {
		track, toMiddle = track.Rates(s.metric.Property), 0
	}
	var samples []stats.Sample
	for _, point := range track.Points {
		if mean, known := point.Figure(s.metric.Property, "avg"); known && !math.IsNaN(mean) {
			mean *= s.factor
			samples = append(samples, stats.Sample{At: point.At.Add(toMiddle), Mean: mean, Min: mean, Max: mean, Count: point.Count})
		}
	}
	return courseOf(samples, f.window), nil
}

func courseOf(samples []stats.Sample, window when.Window) (c course) {
	if len(samples) == 0 {
		return c
	}
	var latest []float64
	for _, sample := range samples[max(0, len(samples)-3):] {
		latest = append(latest, sample.Mean)
	}
	c.heard, c.last = true, median(latest)
	days := dailyMeans(samples, window)
	if weekly, cyclic := weeklyCourse(days); cyclic {
		weekly.last, weekly.lasted = c.last, cmp.Or(weekly.lasted, window.Length())
		return weekly
	}
	trend := stats.Analyze(samples, stats.Span{Start: window.From, End: window.To}).Trend
	if !trend.Known {
		return c
	}
	c.known, c.perDay, c.lasted, c.changed = true, trend.PerDay, window.To.Sub(trend.Over.Start), trend.Earlier != nil
	c.level = trend.Level + trend.PerDay*window.To.Sub(trend.Over.End).Hours()/24
	c.unsure = twoErrors(paces(days[:min(len(days), int(c.lasted.Round(day)/day))], 1))
	if c.lasted < 2*day && regainsWeeklyDip(days) {
		c.perDay, c.level = 0, days[0]
	}
	return c
}

// dailyMeans counts whole days back from the window's end. A day with under half the usual samples is NaN.
func dailyMeans(samples []stats.Sample, window when.Window) []float64 {
	means := make([]float64, window.Length()/day)
	counts := make([]float64, len(means))
	for _, sample := range samples {
		if ago := max(0, int(window.To.Sub(sample.At)/day)); ago < len(means) {
			means[ago] += sample.Mean
			counts[ago]++
		}
	}
	usual := median(counts)
	for ago, count := range counts {
		if means[ago] /= count; count < usual/2 {
			means[ago] = math.NaN()
		}
	}
	return means
}

// paces gives the change a day between days that lie some way apart, the latest first.
func paces(days []float64, apart int) (all []float64) {
	for ago := 0; ago+apart < len(days); ago++ {
		if pace := (days[ago] - days[ago+apart]) / float64(apart); !math.IsNaN(pace) {
			all = append(all, pace)
		}
	}
	return all
}

// weeklyCourse is for a series whose last two weeks have one shape, in which a Monday would pass for a new
// rise and a Saturday for its end. The pace is between the same weekdays, and the level that of the busiest day.
func weeklyCourse(days []float64) (_ course, cyclic bool) {
	days = days[:min(len(days), 14)]
	steps, weekly := paces(days, 1), paces(days, 7)
	if len(steps) < 12 || len(steps) != len(days)-1 {
		return course{}, false
	}
	c := course{heard: true, known: true, perDay: median(weekly), unsure: twoErrors(weekly)}
	var unlike, size float64
	for ago := range len(steps) - 7 {
		this, last := steps[ago]-c.perDay, steps[ago+7]-c.perDay
		unlike += (this - last) * (this - last)
		size += this*this + last*last
	}
	if slices.Min(weekly)*slices.Max(weekly) <= 0 {
		c.perDay = 0
	}
	for ago, mean := range days[:7] {
		c.level = max(c.level, mean+c.perDay*(float64(ago)+0.5))
	}
	if gain, began := newGain(weekly); began {
		c.perDay += gain
		c.level, c.lasted, c.changed = days[0]+c.perDay/2, 2*day, true
	}
	// Unrelated weeks make the two about equal.
	return c, unlike < size/10
}

// regainsWeeklyDip reports whether most of the last two days' rise only undoes a dip that the same weekday
// had a week before. It catches the Monday of a cycle that is too noisy for weeklyCourse.
func regainsWeeklyDip(days []float64) bool {
	if len(days) < 10 || slices.ContainsFunc(days[:10], math.IsNaN) {
		return false
	}
	dip, dipWeekAgo, usual := days[2], days[9], median(days[3:8])
	half := (days[0] - dip) / 2
	return dipWeekAgo < usual && math.Abs(dip-dipWeekAgo) < half && days[0]-usual < half
}

// newGain finds a rise of the last two or three days on top of a weekly cycle, given the paces between the same weekdays.
// Both days must be clear of the earlier ones, and the last must add much to the one before.
func newGain(weekly []float64) (perDay float64, began bool) {
	before := weekly[3:]
	usual, scatter := median(before), slices.Max(before)-slices.Min(before)
	last, previous := weekly[0]-usual, weekly[1]-usual
	return 7 * (last - previous), previous > scatter && last-previous > max(3*scatter, previous/2)
}

func (c course) crossing(label Label, threshold float64, end time.Time) (_ Crossing, foreseen bool) {
	days := (threshold - c.level) / c.perDay
	if c.perDay <= 0 || days > reachOf(c.lasted) {
		return Crossing{}, false
	}
	doubt := max(c.unsure/c.perDay, leastDoubt) + doubtPerReach*days/(c.lasted.Hours()/24)
	crossing := Crossing{Label: label, Now: c.level, PerDay: c.perDay, InDays: tenths(days), CrossesOn: dateIn(end, days), Earliest: dateIn(end, days/(1+doubt))}
	if doubt < mostDoubt {
		crossing.Latest = dateIn(end, days/(1-doubt))
	}
	if c.changed {
		crossing.Since = dateIn(end.Add(-c.lasted), 0)
	}
	return crossing, true
}

func (c course) over(label Label, threshold float64) Over {
	over := Over{Label: label, Now: c.last}
	if c.last < threshold {
		over.Now = c.level
	}
	if c.known {
		over.PerDay = &c.perDay
	}
	return over
}

// twoErrors is twice the standard error of the values' mean, or zero for fewer than two.
func twoErrors(values []float64) float64 {
	n := float64(len(values))
	var sum, squares float64
	for _, value := range values {
		sum, squares = sum+value, squares+value*value
	}
	if n < 2 {
		return 0
	}
	return 2 * math.Sqrt(max(0, squares-sum*sum/n)/(n-1)/n)
}

func median(values []float64) float64 {
	if len(values) == 0 {
		return 0
	}
	return slices.Sorted(slices.Values(values))[len(values)/2]
}
