package when

import (
	"cmp"
	"strings"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
)

// Longest is the length of the longest window.
const Longest = 366 * day

// Window is the time from From up to, but without, To.
type Window struct{ From, To time.Time }

func (w Window) Length() time.Duration { return w.To.Sub(w.From) }

func (w Window) String() string { return record.Stamp(w.From) + " to " + record.Stamp(w.To) }

// Overlaps reports whether the two share any time. A moment overlaps a window that holds it.
func (w Window) Overlaps(other Window) bool {
	return w.From.Before(other.To) && (other.From.Before(w.To) || other.From.Equal(w.From))
}

// Within is the part of the window that lies in another. It has no length if there is none.
func (w Window) Within(other Window) Window {
	from := Later(w.From, other.From)
	return Window{from, Later(from, Earlier(w.To, other.To))}
}

// Joined is the shortest window that holds both. The zero Window holds nothing.
func (w Window) Joined(other Window) Window {
	if w == (Window{}) {
		return other
	}
	return Window{Earlier(w.From, other.From), Later(w.To, other.To)}
}

// Widened has a margin at each end.
func (w Window) Widened(margin time.Duration) Window {
	return Window{w.From.Add(-margin), w.To.Add(margin)}
}

func Earlier(a, b time.Time) time.Time {
	if b.Before(a) {
		return b
	}
	return a
}

func Later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

// NewWindow applies the window rules. With neither lookback nor from, the window is usual long.
func NewWindow(lookback, from, to string, usual time.Duration, clock Clock) (Window, error) {
	clock.Now = clock.Time()
	now := clock.Now
	w, err := readWindow(lookback, from, to, usual, clock)
	if err != nil {
		return w, err
	}
	switch {
	case w.To.After(now.Add(day)) || w.From.After(now.Add(day)):
		return w, fault.Invalid("The window %s is more than 24 hours ahead; it is now %s. Check the year, or use lookback.", w, record.Stamp(now))
	case !w.From.Before(w.To):
		return w, fault.Invalid("from (%s) is not before to (%s). Swap or widen them; a bare date is its midnight, so a whole day ends on the next date.", record.Stamp(w.From), record.Stamp(w.To))
	case w.Length() > Longest:
		return w, fault.Invalid("The window %s is over 366 days. Ask for it in parts.", w)
	}
	return w, nil
}

func readWindow(lookback, from, to string, usual time.Duration, clock Clock) (Window, error) {
	// A model may send 0 for an option that it does not use.
	for _, text := range []*string{&lookback, &from, &to} {
		if *text == "0" {
			*text = ""
		}
	}
	if lookback != "" && from != "" {
		return Window{}, fault.Invalid("from and lookback both set the start. Give one of them.")
	}
	if from != "" {
		start, err := clock.Read("from", from)
		if err != nil {
			return Window{}, err
		}
		end, err := clock.After(start).Read("to", cmp.Or(to, "now"))
		if !start.End.IsZero() && start.Start.Equal(end.Start) && start.End.Equal(end.End) {
			return wholeOf(start, clock.Now), nil
		}
		return Window{start.Start, end.Start}, err
	}
	end, err := clock.Read("to", cmp.Or(to, "now"))
	if err != nil || lookback == "" {
		return Window{end.Start.Add(-usual), end.Start}, err
	}
	// "last month" is also a length, so the calendar goes first.
	named, err := clock.Read("lookback", lookback)
	length, lengthErr := ParseLookback(lookback)
	switch {
	case err != nil && !fault.Is(err, fault.InvalidInput):
		return Window{}, err
	case err == nil && strings.Contains(strings.ToLower(lookback), "since"):
		return Window{named.Start, end.Start}, nil
	case !named.End.IsZero() && to != "":
		return Window{}, fault.Invalid("lookback %q has an end of its own. Leave out to, or give a length such as 7d.", words.Clip(lookback, 40))
	case !named.End.IsZero():
		return wholeOf(named, clock.Now), nil
	case lengthErr != nil:
		return Window{}, fault.Invalid("lookback %q %v, or name a period, like last month or 2026-07.", words.Clip(lookback, 40), lengthErr)
	}
	return Window{end.Start.Add(-length), end.Start}, nil
}

// wholeOf is a day or a period, as far as it has gone.
func wholeOf(stretch Moment, now time.Time) Window {
	if stretch.Start.Before(now) && stretch.End.After(now) {
		return Window{stretch.Start, now}
	}
	return Window{stretch.Start, stretch.End}
}
