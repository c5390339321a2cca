package stats

import (
	"math"
	"time"
)

const (
	// A slope is taken to be unsure by leastDoubt, and by doubtPerLength more for each time its own length that it is extended.
	leastDoubt     = 0.05
	doubtPerLength = 0.02
	// mostDoubt is the share of a slope from which no latest date is given.
	mostDoubt = 0.75
)

// Reach is how far ahead a trend of some length is followed: ten times as long, from 30 days to two years.
func Reach(length time.Duration) time.Duration { return min(max(10*length, 30*day), 730*day) }

// doubt is the share by which the slope may be off, over so many days ahead. The slope must not be zero.
func (t Trend) doubt(days float64) float64 {
	return max(t.Error/math.Abs(t.PerDay), leastDoubt) + doubtPerLength*days/max(1, inDays(t.Over.Length()))
}

// Projection is a level, and a range for it.
type Projection struct{ Level, Low, High float64 }

// At extends the trend to a later time, even beyond its Reach. The range is a guide and not a confidence interval.
func (t Trend) At(at time.Time) Projection {
	days := max(0, inDays(at.Sub(t.Over.To)))
	level, margin := t.Level+t.PerDay*days, t.Error*days
	if t.PerDay != 0 {
		margin = t.doubt(days) * math.Abs(t.PerDay) * days
	}
	return Projection{level, level - margin, level + margin}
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
	// At is the crossing for Crosses, and the end of the trend's reach for TooFar.
	// For AlreadyAbove it is when a falling trend drops below, if that is within reach.
	At time.Time
	// Earliest and Latest are set for Crosses. Latest is zero where the slope is too unsure for one.
	Earliest, Latest time.Time
}

// Forecast extends the trend to a threshold, for a series whose latest value is last.
func (t Trend) Forecast(last, threshold float64) Forecast {
	days, reach := max(0, (threshold-t.Level)/t.PerDay), inDays(Reach(t.Over.Length()))
	after := func(days float64) time.Time { return t.Over.To.Add(time.Duration(days * float64(day))) }
	switch {
	case last >= threshold && t.PerDay < 0 && days <= reach:
		return Forecast{Outlook: AlreadyAbove, At: after(days)}
	case last >= threshold:
		return Forecast{Outlook: AlreadyAbove}
	case !t.Known:
		return Forecast{Outlook: TooThin}
	case t.PerDay == 0 && t.Earlier != nil && *t.Earlier > 0:
		return Forecast{Outlook: Stopped}
	case t.PerDay == 0:
		return Forecast{Outlook: TooFlat}
	case t.PerDay < 0:
		return Forecast{Outlook: MovingAway}
	case days > reach:
		return Forecast{Outlook: TooFar, At: after(reach)}
	}
	doubt := t.doubt(days)
	forecast := Forecast{Outlook: Crosses, At: after(days), Earliest: after(days / (1 + doubt))}
	if doubt < mostDoubt {
		forecast.Latest = after(days / (1 - doubt))
	}
	return forecast
}
