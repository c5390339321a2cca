package when

import (
	"regexp"
	"slices"
	"sort"
	"strings"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
)

// Union gives the time in any of some windows, as windows that are in order and do not touch.
func Union(all []Window) (joined []Window) {
	for _, w := range slices.SortedFunc(slices.Values(all), func(a, b Window) int { return a.From.Compare(b.From) }) {
		if last := len(joined) - 1; last >= 0 && !w.From.After(joined[last].To) {
			joined[last] = joined[last].Joined(w)
		} else {
			joined = append(joined, w)
		}
	}
	return joined
}

// Between gives the windows from each of some times to the next.
func Between(cuts []time.Time) (all []Window) {
	cuts = slices.CompactFunc(slices.SortedFunc(slices.Values(cuts), time.Time.Compare), time.Time.Equal)
	for i := 1; i < len(cuts); i++ {
		all = append(all, Window{cuts[i-1], cuts[i]})
	}
	return all
}

// Without gives the time in some windows that is in none of some others, as Union does.
func Without(all, others []Window) (left []Window) {
	others = Union(others)
	for _, w := range Union(all) {
		for _, other := range others {
			if other.Length() > 0 && other.Overlaps(w) {
				left = append(left, Window{w.From, Later(w.From, other.From)})
				w.From = Earlier(other.To, w.To)
			}
		}
		left = append(left, w)
	}
	return slices.DeleteFunc(left, func(w Window) bool { return w.Length() <= 0 })
}

// In is how much of the window lies in some others, which are as Union gives them.
func (w Window) In(others []Window) (total time.Duration) {
	first := sort.Search(len(others), func(i int) bool { return others[i].To.After(w.From) })
	for _, other := range others[first:] {
		if !other.From.Before(w.To) {
			break
		}
		total += w.Within(other).Length()
	}
	return total
}

// ReadSpan reads two times with a slash or "to" between them, or one day or period. what names the argument in an error.
func (c Clock) ReadSpan(what, text string) (Window, error) {
	if whole, err := c.Read(what, text); err == nil && !whole.End.IsZero() {
		return Window{whole.Start, whole.End}, nil
	}
	// Dates and zones have slashes of their own, so each is tried.
	for _, cut := range separator.FindAllStringIndex(text, 8) {
		// A zone after the end is that of both, unless the start has its own.
		both := c
		if _, zone, err := cutZone(strings.TrimSpace(text[cut[1]:])); err == nil && zone != nil {
			both.Zone = func() (*time.Location, error) { return zone, nil }
		}
		start, err := both.Read(what, text[:cut[0]])
		if err != nil {
			continue
		}
		if end, err := c.After(start).Read(what, text[cut[1]:]); err == nil && end.Start.After(start.Start) {
			return Window{start.Start, end.Start}, nil
		}
	}
	return Window{}, fault.Invalid("%s %q is no span. Write a start and a later end, as in 2026-07-01 22:00/2026-07-02 02:00, or one day.", what, words.Clip(text, 80))
}

var separator = regexp.MustCompile(`(?i)/| to | until `)
