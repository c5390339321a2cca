package stats

import (
	"math"
	"slices"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/percentile"
	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
)

const (
	// minTrend is how long a new slope must hold. A younger one may be a step that is still under way.
	minTrend    = 36 * time.Hour
	longestStep = 6 * time.Hour
)

// Trend is the latest straight part of a series, without its daily and weekly cycles.
type Trend struct {
	// Known is false when the data is too thin to tell a trend from a cycle.
	Known bool
	// PerDay is zero when no steady change stands out from the noise. Error is two standard errors of it.
	PerDay, Error float64
	// Over is the part of the series that has this slope.
	Over when.Window
	// Level is a day's mean at the end of Over: the busiest day's, on a weekly cycle.
	Level float64
	// Earlier is the slope before Over, if that was another.
	Earlier *float64
}

// TrendOf fits samples in time order with a cycle, steps and changes of slope, and gives the last slope.
func TrendOf(samples []Sample) Trend {
	// A bucket that is still filling is noisier than the rest, and may pass for a bend.
	if n := len(samples); n > 1 && 4*max(samples[n-1].Count, 1) < 3*samples[n-2].Count {
		samples = samples[:n-1]
	}
	if len(samples) < LeastToJudge {
		return Trend{}
	}
	all := curveOf(samples, func(s Sample) float64 { return s.Mean })
	hours, centre := all.hoursBack(usualStep(samples))
	// In less than a day, a rise may be just the morning.
	if len(hours.values) < LeastToJudge || !hours.covers(1) {
		return Trend{}
	}
	r, f := fitCycle(hours)
	// Until each hour has come twice, only a straight line is surely no daily cycle.
	straight := !slices.ContainsFunc(f.terms, func(t term) bool { return t.at > 0 }) && math.Sqrt(r.variance(f)) <= 2*all.noise()+spread(all.values)/50+1e-6
	if f.freedom < LeastToJudge/2 || !hours.covers(2) && !straight {
		return Trend{}
	}
	last := len(hours.values) - 1
	trend := Trend{Known: true, Over: when.Window{From: all.times[0], To: all.end()}, Error: r.slopeError(f)}
	trend.PerDay = f.slopes[last]
	significant := func(slope float64) float64 {
		if math.Abs(slope) <= 2*trend.Error {
			return 0
		}
		return slope
	}
	settled := len(hours.during(when.Window{From: hours.times[0], To: hours.end().Add(-minTrend)}))
	// A young bend may slow or stop a trend, but not start or speed one.
	before := f.slopes[settled]
	trend.PerDay = significant(min(max(trend.PerDay, min(0, before)), max(0, before)))
	for _, t := range f.terms {
		if at := hours.times[t.at]; t.bend && t.at > 0 && at.After(trend.Over.From) {
			// Two bends within hours are a step, such as a restart, and what lies between them is no pace.
			until := len(hours.during(when.Window{From: hours.times[0], To: at.Add(-longestStep)}))
			if earlier := significant(f.slopes[min(until, t.at-1)]); math.Abs(earlier-trend.PerDay) > trend.Error {
				trend.Over.From, trend.Earlier = at, &earlier
			}
		}
	}
	if trend.Earlier != nil && (math.Abs(trend.PerDay) < math.Abs(*trend.Earlier)/10 || !trend.showsIn(hours, len(r.counts) > 24)) {
		trend.PerDay = 0
	}
	// The least of three hours follows a restart at once, and ignores a spike.
	trend.Level = math.Inf(1)
	for i := last - 2; i <= last; i++ {
		trend.Level = min(trend.Level, f.line[i]+trend.PerDay*(r.days[last]-r.days[i]+inDays(centre)))
	}
	trend.Level += r.busiestDay(f)
	return trend
}

// showsIn reports whether most recent hours moved by half the slope since the day before. A fit alone
// may take a Monday for a new slope or, in two weeks, take the end of a rise for part of the weekly cycle.
func (t Trend) showsIn(hours curve, weekly bool) bool {
	// Three days outvote a Saturday.
	recent := min(t.Over.Length()-day/2, 3*day)
	if t.PerDay == 0 || weekly && recent < 3*day {
		return true
	}
	var shares []float64
	for i, at := range hours.times {
		if j, found := slices.BinarySearchFunc(hours.times, at.Add(-day), time.Time.Compare); found && hours.end().Sub(at) < recent {
			shares = append(shares, (hours.values[i]-hours.values[j])/t.PerDay)
		}
	}
	return shares == nil || percentile.Median(shares) >= 0.5
}

// fitCycle fits the cycle that suits an hourly curve best: none, a day or a week.
func fitCycle(hours curve) (*regression, fit) {
	period := 1
	if hours.covers(2) {
		period = 24
	}
	r := newRegression(hours, period)
	ramp := r.stepwise(nil, min(2, period), false).terms
	f := r.best(maxTerms, ramp)
	if hours.covers(13) {
		weekly := newRegression(hours, 7*24)
		// A weekly cycle costs as much as the two steps of one weekend.
		if other := weekly.best(maxTerms, ramp); other.freedom >= LeastToJudge/2 && weekly.score(other)+2*penalty < r.score(f) {
			r, f = weekly, other
		}
	}
	if variance := r.varianceOfDays(r.best(2, ramp)); variance > r.variance(f) {
		r.leastVariance = variance
		f = r.best(maxTerms, ramp, f.terms)
	}
	return r, f
}

// varianceOfDays is the variance of independent points whose daily means would wander as the curve's do.
// It is taken from their second differences, of which a step or a bend spoils only two or three.
func (r *regression) varianceOfDays(f fit) float64 {
	end := r.days[len(r.days)-1]
	sums, counts := make([]float64, int(end)+2), make([]float64, int(end)+2)
	for i, residual := range f.residuals {
		ago := int(end - r.days[i] + 1e-9)
		sums[ago] += residual
		counts[ago]++
	}
	usual := percentile.Median(counts)
	var differences []float64
	for i := 2; i < len(sums); i++ {
		if slices.Min(counts[i-2:i+1]) >= max(1, 0.9*usual) {
			differences = append(differences, math.Abs(sums[i]/counts[i]-2*sums[i-1]/counts[i-1]+sums[i-2]/counts[i-2]))
		}
	}
	if len(differences) < 5 {
		return 0
	}
	deviation := percentile.Median(differences) / medianOfNormal
	// A second difference has six times a day's variance, less what the cycle absorbed.
	return usual * deviation * deviation / 3 * float64(len(r.values)) / f.freedom
}

// busiestDay is the highest mean of a day of the cycle.
func (r *regression) busiestDay(f fit) float64 {
	rest := slices.Clone(r.values)
	addScaled(rest, f.line, -1)
	cycle, _ := r.cycleOf(rest)
	busiest := math.Inf(-1)
	for start := 0; start < len(cycle); start += 24 {
		var sum, hours float64
		for phase := start; phase < min(start+24, len(cycle)); phase++ {
			sum, hours = sum+cycle[phase], hours+min(1, r.counts[phase])
		}
		if hours > 0 {
			busiest = max(busiest, sum/hours)
		}
	}
	return busiest
}
