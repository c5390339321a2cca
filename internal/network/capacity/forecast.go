package capacity

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/gather"
	"github.com/lumics-mcp/lumics-mcp/internal/base/note"
	"github.com/lumics-mcp/lumics-mcp/internal/base/percentile"
	"github.com/lumics-mcp/lumics-mcp/internal/base/task"
	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/network/buckets"
	"github.com/lumics-mcp/lumics-mcp/internal/network/stats"
)

const (
	// UsualThreshold is the percentage that counts as full.
	UsualThreshold = 90
	// LongestWindow bounds a series, which must be by the hour to show a new pace.
	LongestWindow = 60 * day
	// screenMargin lets through what the screen's rough pace puts a little out of reach.
	screenMargin = 1.25
	// weeklyWindow is the shortest in which a weekly cycle can be told from a rise.
	weeklyWindow = 2 * week
)

// Crossing is an item that is heading for the threshold.
type Crossing struct {
	Label
	Now    float64 `json:"now"`
	PerDay float64 `json:"perDay"`
	// InDays counts from the window's end. The dates are in UTC.
	InDays    float64 `json:"inDays"`
	CrossesOn string  `json:"crossesOn"`
	Earliest  string  `json:"earliest,omitzero"`
	// Latest is empty where the pace is too unsure for one.
	Latest string `json:"latest,omitzero"`
	// Since is when the present pace began, if that was within the window.
	Since string `json:"since,omitzero"`
	// Rough means that it rests on a few daily means, and its series was not read.
	Rough bool `json:"rough,omitzero"`
}

// Over is an item that is at the threshold or past it.
type Over struct {
	Label
	Now    float64  `json:"now"`
	PerDay *float64 `json:"perDay,omitzero"`
	// Rough means that Now is the last day's mean.
	Rough bool `json:"rough,omitzero"`
}

// Outlook has the soonest crossing first, and the highest of what is over.
type Outlook struct {
	Crossings []Crossing
	Over      []Over
}

// suspect is a line that the screen puts over the threshold, or on its way there.
type suspect struct {
	line
	// now is the last day's mean. days is infinite for one that is over, since that needs its series least.
	now, perDay, days float64
}

type forecaster struct {
	Subject
	threshold float64
	// lastDay ends on the hour, which is as fine as Lumics may keep summaries. Whole days cancel the daily cycle.
	lastDay when.Window
	Outlook
}

// Forecast finds what is heading for a threshold, and what is over it.
func Forecast(ctx context.Context, company *estate.Company, subject Subject, threshold float64) (outlook Outlook, err error) {
	switch length := subject.Window.Length(); {
	case length < 2*day:
		return Outlook{}, fault.Invalid("A forecast needs a window of 2 days or more, to tell a rise from the time of day. Use a lookback such as 14d.")
	case length < weeklyWindow-day:
		caveat.Add(ctx, caveat.Method.Of("window", note.ForecastWindow{Needs: weeklyWindow}))
	case length > LongestWindow:
		subject.Window.From = subject.Window.To.Add(-LongestWindow)
		caveat.Add(ctx, caveat.Method.Of("window", note.ForecastWindow{Used: LongestWindow}))
	}
	measures, subnets, err := subject.fillable(ctx, company, threshold)
	if err != nil {
		return Outlook{}, err
	}
	if _, others := Asks(subject.Property); others {
		outlook, err = forecastMeasures(ctx, subject, measures, threshold)
	}
	outlook.addSubnets(ctx, subnets, subject.Window.To, threshold)
	slices.SortFunc(outlook.Crossings, func(a, b Crossing) int { return cmp.Or(cmp.Compare(a.InDays, b.InDays), a.compare(b.Label)) })
	slices.SortFunc(outlook.Over, func(a, b Over) int { return cmp.Or(cmp.Compare(b.Now, a.Now), a.compare(b.Label)) })
	return outlook, err
}

// forecastMeasures screens everything in scope by a few daily means, and then reads the suspects' series, soonest first.
func forecastMeasures(ctx context.Context, subject Subject, measures []measure, threshold float64) (Outlook, error) {
	end := subject.Window.To.Truncate(time.Hour)
	f := &forecaster{Subject: subject, threshold: threshold, lastDay: when.Window{From: end.Add(-day), To: end}}
	screening, stop := task.Share(ctx, 0.9)
	defer stop()
	lines, _, err := f.survey(screening, measures, unlessSpeedless(ctx, []when.Window{f.lastDay, f.ago(day), f.ago(week), f.ago(week + day), f.ago(f.wholeWeeks())}))
	noteUnjudged(ctx, lines, f.screenable)
	f.confirm(ctx, f.screen(ctx, lines))
	return f.Outlook, err
}

func (f *forecaster) ago(by time.Duration) when.Window { return earlier(f.lastDay, by) }

// wholeWeeks is how far back the window has the same weekday as its last day, and at least a week.
func (f *forecaster) wholeWeeks() time.Duration {
	return max((f.Window.Length() - day).Truncate(week), week)
}

func (f *forecaster) screenable(l line) bool {
	return l.at(f.lastDay).Known() && (l.at(f.ago(day)).Known() || l.at(f.ago(week)).Known())
}

// screen gives the suspects in the order in which they are worth reading.
func (f *forecaster) screen(ctx context.Context, lines []line) (suspects []suspect) {
	var silent []string
	var withSpeed int
	lines, speedless := bounded(ctx, lines, f.lastDay)
	for _, l := range lines {
		switch s := f.suspect(l); {
		case s.now >= f.threshold || s.perDay > 0:
			suspects = append(suspects, s)
		case !f.screenable(l) && l.read(f.lastDay) && l.read(f.ago(day)) && l.expected():
			silent = append(silent, l.Device.Name)
		case l.Speed > 0:
			withSpeed++
		}
	}
	noteSilent(ctx, silent)
	noteSpeedless(ctx, speedless, withSpeed)
	slices.SortFunc(suspects, func(a, b suspect) int { return cmp.Or(cmp.Compare(a.days, b.days), a.name().compare(b.name())) })
	return suspects
}

// suspect takes the fastest pace, of the last day, the last week and the whole window, that gets to the threshold within its reach.
func (f *forecaster) suspect(l line) suspect {
	s := suspect{line: l, now: l.at(f.lastDay).Mean, days: math.Inf(1)}
	try := func(perDay float64, over time.Duration) {
		if days := (f.threshold - s.now) / perDay; perDay > s.perDay && days > 0 && days <= inDays(stats.Reach(over))*screenMargin {
			s.perDay, s.days = perDay, days
		}
	}
	if s.now > l.at(f.ago(day)).Mean {
		try(l.beyondLastWeek(f.lastDay, f.ago(day)), 0)
	}
	try((s.now-l.at(f.ago(week)).Mean)/7, min(f.Window.Length(), 2*week))
	try((s.now-l.at(f.ago(f.wholeWeeks())).Mean)/inDays(f.wholeWeeks()), f.Window.Length())
	return s
}

// confirm reads by the hour, since days hide a new pace.
func (f *forecaster) confirm(ctx context.Context, suspects []suspect) {
	var unread []suspect
	var thin []string
	for _, result := range gather.Each(ctx, suspects, gather.Options{GiveUpAfter: 8}, func(ctx context.Context, s suspect) ([]stats.Sample, error) {
		series, err := f.querier.Series(ctx, s.feed, s.Item, f.Window, time.Hour)
		if err != nil {
			return nil, err
		}
		return buckets.Of(series, s.as, s.factor, time.Hour), nil
	}) {
		switch s := result.Item; {
		case result.Value == nil && s.now >= f.threshold:
			f.Over = append(f.Over, Over{Label: s.name(), Now: s.now, Rough: true})
		case !result.Covered:
			// A day's mean is half a day old.
			if days := max(0, s.days-0.5); s.now > s.at(f.ago(day)).Mean {
				crosses := f.Window.To.Add(time.Duration(days * float64(day)))
				f.Crossings = append(f.Crossings, Crossing{Label: s.name(), Now: s.now, PerDay: s.perDay, InDays: tenths(days), CrossesOn: dateOf(crosses), Rough: true})
			}
			unread = append(unread, s)
		case !f.judge(s.name(), result.Value):
			thin = append(thin, s.Device.Name)
		}
	}
	if unread != nil {
		caveat.Add(ctx, caveat.Unread.Of("suspects", note.RisesUnconfirmed{Count: len(unread), Soonest: unread[0].days}))
	}
	if thin != nil {
		caveat.Add(ctx, caveat.Unjudged.Of("suspects", note.RisesTooThin{Devices: sortedOnce(thin)}))
	}
}

// judge lists an item if its hours put it over the threshold or on its way there. It reports false if they are too few to tell.
func (f *forecaster) judge(label Label, hours []stats.Sample) bool {
	if hours == nil {
		return false
	}
	var latest []float64
	for _, hour := range hours[max(0, len(hours)-3):] {
		latest = append(latest, hour.Mean)
	}
	trend := stats.TrendOf(hours)
	// An hour stands at its start, and its mean is of its middle.
	trend.Over.To = trend.Over.To.Add(time.Hour / 2)
	return f.add(label, trend, percentile.Median(latest), f.Window.To, f.threshold)
}

// add lists an item if its last value or its trend puts it over the threshold now, or on its way there. It reports false if they cannot tell.
func (o *Outlook) add(label Label, trend stats.Trend, last float64, now time.Time, threshold float64) bool {
	level := trend.At(now).Level
	switch ahead := trend.Forecast(last, threshold); {
	case max(last, level) >= threshold:
		over := Over{Label: label, Now: last}
		if last < threshold {
			over.Now = level
		}
		if trend.Known {
			over.PerDay = &trend.PerDay
		}
		o.Over = append(o.Over, over)
		return true
	case ahead.Outlook == stats.Crosses:
		crossing := Crossing{
			Label: label, Now: level, PerDay: trend.PerDay, InDays: tenths(inDays(ahead.At.Sub(now))),
			CrossesOn: dateOf(ahead.At), Earliest: dateOf(ahead.Earliest), Latest: dateOf(ahead.Latest),
		}
		if trend.Earlier != nil {
			crossing.Since = dateOf(trend.Over.From)
		}
		o.Crossings = append(o.Crossings, crossing)
	}
	return trend.Known
}

func inDays(length time.Duration) float64 { return length.Hours() / 24 }

func dateOf(at time.Time) string {
	if at.IsZero() {
		return ""
	}
	return at.UTC().Format(time.DateOnly)
}
