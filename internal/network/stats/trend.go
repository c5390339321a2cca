package stats

import (
	"math"
	"slices"
	"time"
)

const (
	// minSpanForTrend is about a day: in less, a rise may be just the morning.
	minSpanForTrend = 23 * time.Hour
	// minSpanToCompareDays is about two days, so that each hour of the day occurs twice.
	minSpanToCompareDays = 47 * time.Hour
	// A forecast reaches this many times as far as the data behind it, up to maxForecast.
	reachFactor = 10
	maxForecast = 730 * day
)

// Trend is a straight line through a series, without its daily cycle.
type Trend struct {
	// Known is false when the data is too thin to tell a trend from a cycle.
	Known bool
	// PerDay is zero when no steady change stands out from the noise.
	PerDay float64
	// Over is the part of the series that the line describes, and Level its value at the end.
	Over  Span
	Level float64
	// Earlier is the pace per day before Over, if that was another.
	Earlier *float64
}

func trendOf(c curve) Trend {
	if len(c.values) < LeastToJudge || c.length() < minSpanForTrend {
		return Trend{}
	}
	slope, known := slopeAcrossDays(c)
	if !known {
		slope, known = slopeWithinDay(c)
	}
	whole := c
	// A leak that began or ended partway is better told by the latest third, if that spans a week.
	if recent := c.latest(c.length() / 3); recent.length() >= 7*day {
		if recentSlope, ok := slopeAcrossDays(recent); ok && departsFromSlope(recent, slope, recentSlope) {
			c, slope = recent, recentSlope
		}
	}
	changes := dailyChanges(whole)
	if pace, since, changed := latestPace(changes, slope); changed {
		c, slope = whole.latest(whole.end().Sub(since)), pace
	}
	trend := Trend{Known: known, PerDay: slope, Over: Span{c.times[0], c.end()}, Level: levelOf(c, whole, slope)}
	if c.length() < whole.length() {
		trend.Earlier = new(paceBefore(changes, trend.Over.Start))
	}
	return trend
}

// levelOf is where the line stands at the end: the middle of the last day, unless
// the last hours fell below all of the week before, as a leak does at a restart.
func levelOf(c, whole curve, slope float64) float64 {
	atEnd := func(part curve) []float64 {
		values := part.detrended(slope).values
		for i := range values {
			values[i] += slope * part.days(len(values)-1)
		}
		return values
	}
	level := median(atEnd(c.latest(day)))
	week, lastDay := whole.latest(8*day), whole.latest(day)
	before := atEnd(week)[:len(week.values)-len(lastDay.values)]
	if now := median(atEnd(whole.latest(time.Hour))); len(before) > len(lastDay.values) && now < slices.Min(before)-6*whole.noise() {
		return min(level, now)
	}
	return level
}

// departsFromSlope reports whether a curve, whose own slope is recentSlope, clearly does not follow the overall slope.
func departsFromSlope(c curve, overall, recentSlope float64) bool {
	rest, _ := slopeAcrossDays(c.detrended(overall))
	return rest != 0 && math.Abs(recentSlope-overall) > math.Abs(overall)/10
}

// slopeAcrossDays is the seasonal Sen slope: the median of the slopes between the same hours of different days.
func slopeAcrossDays(c curve) (slope float64, known bool) {
	if c.length() < minSpanToCompareDays {
		return 0, false
	}
	hours := c.hourly(median)
	var earlier [24][]int
	var slopes, sinceYesterday []float64
	for i, at := range hours.times {
		hour := hourOf(at)
		for _, j := range earlier[hour] {
			slopes = append(slopes, (hours.values[i]-hours.values[j])/(hours.days(i)-hours.days(j)))
		}
		if earlier[hour] != nil {
			sinceYesterday = append(sinceYesterday, slopes[len(slopes)-1])
		}
		earlier[hour] = append(earlier[hour], i)
	}
	if len(slopes) < 20 {
		return 0, false
	}
	// Many pairs make a smaller majority convincing.
	dissent := 0.1
	if len(slopes) > 200 {
		dissent = 0.25
	}
	if quantile(slopes, dissent)*quantile(slopes, 1-dissent) <= 0 {
		return 0, true
	}
	// A step also makes most pairs agree, but one day then holds the whole change, or a line fits worse than none.
	slope = median(slopes)
	if days := hours.days(len(hours.values) - 1); days >= 5 && movedInOneDay(sinceYesterday, slope*days/3) {
		return 0, true
	}
	_, scatterWithout := hours.profile()
	if _, scatterWith := hours.detrended(slope).profile(); scatterWith >= scatterWithout {
		return 0, true
	}
	return slope, true
}

// movedInOneDay reports whether most hours of some day moved by an amount, in its direction.
func movedInOneDay(sinceYesterday []float64, amount float64) bool {
	for end := 24; end <= len(sinceYesterday); end++ {
		moved := 0
		for _, change := range sinceYesterday[end-24 : end] {
			if change/amount >= 1 {
				moved++
			}
		}
		if moved >= 22 {
			return true
		}
	}
	return false
}

// slopeWithinDay accepts only a curve that is level or straight all day, which a daily cycle is not.
func slopeWithinDay(c curve) (slope float64, known bool) {
	hours := c.hourly(median)
	if len(hours.values) < 20 {
		return 0, false
	}
	var slopes []float64
	for i := range hours.values {
		for j := range i {
			slopes = append(slopes, (hours.values[i]-hours.values[j])/(hours.days(i)-hours.days(j)))
		}
	}
	slope = median(slopes)
	rest := hours.detrended(slope).values
	if bend := quantile(rest, 0.96) - quantile(rest, 0.05); bend < math.Abs(slope)*hours.days(len(rest)-1)/2 {
		return slope, true
	}
	return 0, spread(hours.values) <= 2*c.noise()
}

// Outlook is how a series stands to a threshold.
type Outlook string

const (
	Crosses      Outlook = "will cross"
	AlreadyAbove Outlook = "already above"
	TooThin      Outlook = "too thin"
	TooFlat      Outlook = "too flat"
	Stopped      Outlook = "stopped rising"
	MovingAway   Outlook = "moving away"
	TooFar       Outlook = "too far off"
)

type Forecast struct {
	Outlook Outlook
	// At is the crossing for Crosses, and the end of what can be foreseen for TooFar.
	// For AlreadyAbove it is when a falling trend drops below, if that can be foreseen.
	At time.Time
}

// Forecast extends the trend to a threshold. The series must have had samples.
func (r Result) Forecast(threshold float64) Forecast {
	trend := r.Trend
	switch {
	case r.Last >= threshold:
		if at, foreseen := trend.meets(threshold); trend.PerDay < 0 && foreseen {
			return Forecast{AlreadyAbove, at}
		}
		return Forecast{Outlook: AlreadyAbove}
	case !trend.Known:
		return Forecast{Outlook: TooThin}
	case trend.PerDay == 0 && trend.Earlier != nil && *trend.Earlier > 0:
		return Forecast{Outlook: Stopped}
	case trend.PerDay == 0:
		return Forecast{Outlook: TooFlat}
	case trend.PerDay < 0:
		return Forecast{Outlook: MovingAway}
	}
	at, foreseen := trend.meets(threshold)
	if !foreseen {
		return Forecast{TooFar, at}
	}
	return Forecast{Crosses, at}
}

// meets gives the time when the line reaches a value, or else the end of its reach.
func (t Trend) meets(value float64) (at time.Time, foreseen bool) {
	reach := min(reachFactor*t.Over.Length(), maxForecast)
	if wait := max(0, (value-t.Level)/t.PerDay) * float64(day); wait <= float64(reach) {
		return t.Over.End.Add(time.Duration(wait)), true
	}
	return t.Over.End.Add(reach), false
}
