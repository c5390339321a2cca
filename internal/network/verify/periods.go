package verify

import (
	"slices"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
	"github.com/lumics-mcp/lumics-mcp/internal/network/rules"
)

const (
	day = 24 * time.Hour
	// longestAfter is how long after its end the work is held to account.
	longestAfter = day
	// soonAfter is how long after its end a fault's start still points to the work.
	soonAfter = time.Hour
	// leastAfter and leastPolls are what must have passed since the work for it to pass.
	leastAfter = 15 * time.Minute
	leastPolls = 3
	// lead is the time just before the work, which shows what was already so.
	lead = 30 * time.Minute
	// EarliestPause is how long before the work its maintenance may have begun.
	EarliestPause = 6 * time.Hour
)

// periods are the spans that are compared. They keep to whole hours where they can, since Lumics may widen a summary to those.
type periods struct {
	work when.Window
	// after is the latest 30 to 90 minutes, or all since the work if that is less.
	after, before when.Window
	// dayAgo and weekAgo are after's time of day on days before the work, and weekBefore is before's in that week.
	dayAgo, weekAgo, weekBefore when.Window
}

func periodsOf(work when.Window, now time.Time, zone *time.Location) periods {
	end, hour := when.Earlier(now, work.To.Add(longestAfter)), work.From.Truncate(time.Hour)
	p := periods{
		work:   work,
		after:  when.Window{From: when.Later(work.To, end.Add(-2*leastAfter).Truncate(time.Hour)), To: end},
		before: when.Window{From: hour.Add(-time.Hour), To: hour},
	}
	earlier := func(w when.Window, days int) when.Window {
		from := w.From.In(zone).AddDate(0, 0, -days).UTC()
		return when.Window{From: from, To: from.Add(w.Length())}
	}
	days := 1
	for earlier(p.after, days).To.After(p.before.From) {
		days++
	}
	weeks := (days + 6) / 7
	p.dayAgo, p.weekAgo, p.weekBefore = earlier(p.after, days), earlier(p.after, 7*weeks), earlier(p.before, 7*weeks)
	return p
}

// usual are the spans that show what is usual at after's time of day.
func (p periods) usual() []when.Window { return slices.Compact([]when.Window{p.dayAgo, p.weekAgo}) }

func (p periods) lead() when.Window {
	return when.Window{From: p.work.From.Add(-lead), To: p.work.From}
}

// WithItsPause begins the work with any maintenance that began shortly before it and has ended since.
// Otherwise a device that never came back would seem to have been silent beforehand.
func WithItsPause(work when.Window, switches map[string][]rules.Switch) when.Window {
	start := work.From
	for _, ofDevice := range switches {
		for i := 1; i < len(ofDevice); i++ {
			on, off := ofDevice[i-1], ofDevice[i]
			if on.On && !off.On && off.At.Add(off.Precision).After(work.From) && work.From.Sub(on.At) <= EarliestPause {
				start = when.Earlier(start, on.At)
			}
		}
	}
	return when.Window{From: start, To: work.To}
}
