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
	"github.com/lumics-mcp/lumics-mcp/internal/base/task"
	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/network/parts"
	"github.com/lumics-mcp/lumics-mcp/internal/network/stats"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/metrics"
)

const (
	// UsualThreshold is the percentage that counts as full.
	UsualThreshold = 90
	// longestWindow bounds a series, which must be by the hour to show a new pace.
	longestWindow = 60 * day
	// screenMargin lets through what the screen's rough pace puts a little out of reach.
	screenMargin = 1.25
	// seriesReads is how many series a call reads, less the devices that the screen had to read one by one.
	seriesReads      = 44
	leastSeriesReads = 12
)

// The screen's windows, which are whole days so that the daily cycle cancels.
const (
	lastDay = iota
	dayBefore
	lastDayWeekAgo
	dayBeforeWeekAgo
	longAgo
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
	module       string
	perDay, days float64
	over         bool
}

type forecaster struct {
	scope     *parts.Scope
	window    when.Window
	threshold float64
	Outlook
}

// Forecast screens everything in scope by a few daily means, and then reads the suspects' series, soonest first.
func Forecast(ctx context.Context, company *estate.Company, subject Subject, threshold float64) (Outlook, error) {
	if subject.Window.Length() < 2*day {
		return Outlook{}, fault.Invalid("A forecast needs a window of 2 days or more, to tell a rise from the time of day. Use a lookback such as 14d.")
	}
	if subject.Window.Length() > longestWindow {
		subject.Window.From = subject.Window.To.Add(-longestWindow)
		caveat.Add(ctx, caveat.Method.About("window", "Only the window's last %d days were used.", longestWindow/day))
	}
	f := &forecaster{scope: parts.NewScope(company, subject.Devices), window: subject.Window, threshold: threshold}
	sources, err := subject.sources(ctx, company, f.scope)
	if err != nil {
		return Outlook{}, err
	}
	for _, from := range sources {
		if threshold <= 0 || threshold > 100 && (from.family != "" || slices.ContainsFunc(from.metrics, inPercent)) {
			return Outlook{}, fault.Invalid("threshold must be above 0, and at most 100 for a percentage, such as %d.", UsualThreshold)
		}
	}
	screening, stop := task.Share(ctx, 0.75)
	defer stop()
	all, err := survey{company: company, scope: f.scope, windows: f.screenWindows, needed: 1, step: day / 4, percentOnly: true}.read(screening, sources)
	if len(all) == 0 {
		return Outlook{}, err
	}
	reads := seriesReads
	for _, read := range all {
		reads -= len(read.grid.Covered)
	}
	noteJudged(ctx, all, screenable)
	f.confirm(ctx, f.screen(ctx, all), max(reads, leastSeriesReads))
	caveat.Add(ctx, caveat.Method.About("screen", "Dates are for the daily level if the present pace holds; peaks get there sooner. Only what rose in the last day or week was read in full, "+
		"so this can miss a rise under two days old, a new one over %.0f days from the threshold, and any over %.0f days from it.", reachOf(0), reachOf(f.window.Length())))
	slices.SortFunc(f.Crossings, func(a, b Crossing) int { return cmp.Or(cmp.Compare(a.InDays, b.InDays), a.compare(b.Label)) })
	slices.SortFunc(f.Over, func(a, b Over) int { return cmp.Or(cmp.Compare(b.Now, a.Now), a.compare(b.Label)) })
	return f.Outlook, nil
}

// reachOf is how many days ahead a rise of some length is followed.
func reachOf(length time.Duration) float64 {
	return stats.Reach(length).Hours() / 24
}

// wholeWeeks is how far back the window has the same weekday as its last day.
func (f *forecaster) wholeWeeks() time.Duration { return (f.window.Length() - day).Truncate(week) }

// screenWindows end on the hour, which is as fine as Lumics may keep summaries.
func (f *forecaster) screenWindows(source) []when.Window {
	end := f.window.To.Truncate(time.Hour)
	last := when.Window{From: end.Add(-day), To: end}
	windows := []when.Window{last, earlier(last, day), earlier(last, week), earlier(last, week+day)}
	if f.wholeWeeks() > week {
		windows = append(windows, earlier(last, f.wholeWeeks()))
	}
	return windows
}

func screenable(l line) bool {
	return l.at(lastDay).Known() && (l.at(dayBefore).Known() || l.at(lastDayWeekAgo).Known())
}

// screen gives the suspects in the order in which they are worth reading.
func (f *forecaster) screen(ctx context.Context, all []*surveyed) (suspects []suspect) {
	var silent, unsized []line
	for _, read := range all {
		for _, l := range read.lines {
			if s, suspected := f.suspect(l); suspected {
				s.module = read.module
				suspects = append(suspects, s)
			} else if read.family == volumes && l.heardIn(lastDay) && !l.at(lastDay).Known() {
				unsized = append(unsized, l)
			} else if !screenable(l) && (slices.ContainsFunc(l.figures, metrics.Figure.Known) || !slices.Contains(l.heard, true)) {
				silent = append(silent, l)
			}
		}
	}
	if silent != nil {
		caveat.Add(ctx, caveat.Empty.About("silent", "No forecast, for want of samples in the last day or before it, for all or part of %s.", words.Some(deviceNames(silent), 5)))
	}
	if unsized != nil {
		caveat.Add(ctx, caveat.Unjudged.About(volumes, "Not judged: %s whose size is unknown, or less than what is used.", words.Count(len(unsized), "volume")))
	}
	// What is over needs its series least, since the screen already shows that.
	order := func(s suspect) float64 {
		if s.over {
			return math.Inf(1)
		}
		return s.days
	}
	slices.SortFunc(suspects, func(a, b suspect) int { return cmp.Or(cmp.Compare(order(a), order(b)), a.compare(b.Label)) })
	return suspects
}

// suspect takes the fastest pace, of the last day, the last week and the whole window, that gets to the threshold within its reach.
func (f *forecaster) suspect(l line) (s suspect, suspected bool) {
	now, before := l.at(lastDay), l.at(dayBefore)
	s = suspect{line: l, over: now.Avg >= f.threshold}
	try := func(perDay, reach float64) {
		if days := (f.threshold - now.Avg) / perDay; perDay > s.perDay && days <= reach*screenMargin {
			s.perDay, s.days = perDay, days
		}
	}
	if now.Avg > before.Avg {
		try(beyondLastWeek(now, before, l.at(lastDayWeekAgo), l.at(dayBeforeWeekAgo)), reachOf(0))
	}
	try((now.Avg-l.at(lastDayWeekAgo).Avg)/7, reachOf(min(f.window.Length(), 2*week)))
	try((now.Avg-l.at(longAgo).Avg)/(f.wholeWeeks().Hours()/24), reachOf(f.window.Length()))
	return s, s.over || s.perDay > 0
}

func (f *forecaster) confirm(ctx context.Context, suspects []suspect, most int) {
	var unread []suspect
	var thin []line
	for _, result := range gather.Each(ctx, suspects, gather.Options{Most: most, GiveUpAfter: 8, Progress: "Read %d of %d suspects"}, f.readHistory) {
		s, c := result.Item, result.Value
		switch {
		case !result.Covered && s.over, s.over && !c.heard:
			f.Over = append(f.Over, Over{Label: s.Label, Now: s.at(lastDay).Avg, Rough: true})
		case !result.Covered:
			unread = append(unread, s)
			if s.at(lastDay).Avg > s.at(dayBefore).Avg {
				f.Crossings = append(f.Crossings, f.roughly(s))
			}
		case c.heard && max(c.last, c.At(f.window.To).Level) >= f.threshold:
			f.Over = append(f.Over, c.over(s.Label, f.threshold, f.window.To))
		case !c.Known:
			thin = append(thin, s.line)
		default:
			if crossing, foreseen := c.crossing(s.Label, f.threshold, f.window.To); foreseen {
				f.Crossings = append(f.Crossings, crossing)
			}
		}
	}
	if unread != nil {
		caveat.Add(ctx, caveat.Unread.About("suspects", "Not confirmed: %s, the soonest about %.0f days away, since requests failed or ran out. Those that rose in the last day are listed as rough, and may be mere steps. Ask about fewer devices, or one property.",
			words.Count(len(unread), "suspect"), unread[0].days))
	}
	if thin != nil {
		caveat.Add(ctx, caveat.Unjudged.About("suspects", "Not judged: a rise on %s, whose series is too thin for a trend.", words.Some(deviceNames(thin), 5)))
	}
}

func (f *forecaster) roughly(s suspect) Crossing {
	// A day's mean is half a day old.
	days := max(0, s.days-0.5)
	return Crossing{Label: s.Label, Now: s.at(lastDay).Avg, PerDay: s.perDay, InDays: tenths(days), CrossesOn: dateOf(f.window.To.Add(time.Duration(days * float64(day)))), Rough: true}
}

func tenths(value float64) float64 { return math.Round(value*10) / 10 }

func dateOf(at time.Time) string { return at.UTC().Format(time.DateOnly) }
