package rules

import (
	"cmp"
	"slices"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/model"
)

// Switch is a time at which a device's polling is known to have been paused or resumed.
type Switch struct {
	At time.Time
	// Precision is how much later it may have been.
	Precision time.Duration
	On        bool
}

// PlannedSpans gives the times up to a window's end in which a device was in maintenance or disabled. Lumics keeps only
// today's flag, so a span lasts from a known switch to the next, and an end that is not known is that of the
// silence which the pause caused. switches are in order, and reach to now.
func PlannedSpans(d *model.Device, switches []Switch, episodes []Episode, window when.Window, now time.Time) (spans []when.Window) {
	silenceAt := func(from, to time.Time) (when.Window, bool) {
		at := slices.IndexFunc(episodes, func(e Episode) bool {
			return e.Check.Event == Silent.Event && e.Widened(e.Precision+2*e.Cadence+jitter).Overlaps(when.Window{From: from, To: to.Add(1)})
		})
		if at < 0 {
			return when.Window{From: to, To: to}, false
		}
		return episodes[at].Window, true
	}
	// began is the switch that opened the present span, if there is one.
	var began *Switch
	start := func() time.Time {
		silence, _ := silenceAt(began.At, began.At.Add(began.Precision))
		return when.Later(began.At, when.Earlier(silence.From, began.At.Add(began.Precision)))
	}
	for i, change := range switches {
		switch silence, silent := silenceAt(change.At, change.At.Add(change.Precision)); {
		case change.On:
			began = cmp.Or(began, &switches[i])
		case began != nil:
			spans, began = append(spans, when.Window{From: start(), To: when.Later(change.At, when.Earlier(silence.To, change.At.Add(change.Precision)))}), nil
		case silent:
			spans = append(spans, when.Window{From: silence.From, To: when.Earlier(silence.To, change.At.Add(change.Precision))})
		}
	}
	switch silence, silent := silenceAt(window.To, window.To); {
	case began != nil && d.Resting():
		spans = append(spans, when.Window{From: start(), To: now})
	case began != nil:
		silence, _ = silenceAt(began.At, began.At.Add(began.Precision))
		// The flag was cleared at the record's last change, or before.
		if d.Updated.After(began.At) {
			silence.To = when.Earlier(silence.To, d.Updated)
		}
		spans = append(spans, when.Window{From: start(), To: silence.To})
	case !d.Resting():
	case silent && !silence.To.Before(window.To) && (now.Sub(window.To) < stale || d.Updated.Before(window.To)):
		spans = append(spans, when.Window{From: silence.From, To: now})
	case d.Unpolled && !silent:
		// It was still polled at the window's end, however old its record, unless its silence is too young to show.
		spans = append(spans, when.Window{From: when.Later(d.Updated, now.Add(-stale)), To: now})
	case !d.Updated.IsZero():
		// The flag was set at the record's last change, or before.
		spans = append(spans, when.Window{From: d.Updated, To: now})
	}
	return spans
}

// WithPlanned cuts episodes where planned spans begin and end, and marks what lies within those. A scrap of a poll or two
// beside a span is planned too. Then it keeps what overlaps the window.
func WithPlanned(episodes []Episode, planned []when.Window, window when.Window) (all []Episode) {
	for _, rest := range episodes {
		scrap := rest.Precision + 2*rest.Cadence + jitter
		for _, span := range planned {
			if rest.Planned || !rest.Overlaps(span) {
				continue
			}
			if span.From.Sub(rest.From) > scrap {
				all, rest = append(all, rest.until(span.From)), rest.since(span.From)
			}
			if rest.Planned = true; rest.To.Sub(span.To) > scrap {
				all, rest = append(all, rest.until(span.To)), rest.since(span.To)
				rest.Planned = false
			}
		}
		all = append(all, rest)
	}
	return slices.DeleteFunc(all, func(e Episode) bool { return !e.Overlaps(window) })
}

func (e Episode) until(at time.Time) Episode {
	if e.To, e.Open = at, false; at.Sub(e.LastSeen) < stale {
		e.LastSeen = time.Time{}
	}
	e.Lasted = min(e.Lasted, e.Length())
	return e
}

func (e Episode) since(at time.Time) Episode {
	e.From, e.Earlier = at, false
	e.Lasted = min(e.Lasted, e.Length())
	return e
}
