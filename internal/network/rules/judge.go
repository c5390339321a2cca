package rules

import (
	"cmp"
	"slices"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/role"
	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/model"
)

// Verdict is a check's episodes in a window, and what a closer look at the series would add.
type Verdict struct {
	Episodes []Episode
	// Doubts are wanted poll by poll, and with Earlier also what came before the series.
	Doubts  []when.Window
	Earlier bool
	// Settled means that such a look would only time the episodes better.
	Settled bool
}

// Exact reports whether a closer look would add nothing.
func (v Verdict) Exact() bool { return v.Doubts == nil && !v.Earlier }

// Judge gives the episodes that overlap a window, whole, as of its end.
func (c Check) Judge(s *model.Series, window when.Window) (v Verdict) {
	if len(s.Read) == 0 || c.Needs != nil && !slices.ContainsFunc(c.Needs, func(r role.Role) bool { return slices.Contains(s.Roles, r) }) {
		return v
	}
	found := c.Eval(s, c.Limit, window.To)
	var counted, short []Episode
	for _, e := range found.Episodes {
		e.Item, e.Check, e.Cadence = &s.Item, c, s.Cadence
		e.Brief = !e.certain && e.Lasted+s.Cadence/5 < max(c.For, time.Duration(c.Polls)*s.Cadence)
		if e.Brief && c.Brief == "" {
			e.Brief, short = false, append(short, e)
		} else {
			counted = append(counted, e)
		}
	}
	outside := func(e Episode) bool { return !e.Overlaps(window) }
	v.Episodes = slices.DeleteFunc(joinReturns(counted), outside)
	// One that is too short so far may be the end of a longer one.
	bearing, edges := window, []when.Window(nil)
	for _, e := range slices.Concat(v.Episodes, slices.DeleteFunc(short, outside)) {
		lately := e.From.Add(-ReturnsWithin)
		v.Earlier = v.Earlier || e.before.IsZero() || lately.Before(s.Read[0].From) && lately.After(s.Device.Created)
		bearing.From, edges = when.Earlier(bearing.From, when.Earlier(lately, cmp.Or(e.before, lately))), append(edges, e.edges...)
	}
	for i, e := range v.Episodes {
		v.Episodes[i].Earlier, v.Episodes[i].Carried = e.before.IsZero() && e.Length() > 0, carried(s, e)
	}
	for _, doubt := range found.Doubts {
		if doubt.Overlaps(bearing) {
			v.Doubts = append(v.Doubts, doubt)
		}
	}
	v.Settled = found.Settled || !slices.ContainsFunc(v.Doubts, window.Overlaps)
	// Breaks before the window are let go, or an item that hovers at its limit would be read for months back.
	v.Doubts = slices.Concat(v.Doubts, edges, slices.DeleteFunc(found.Breaks, func(span when.Window) bool { return !span.Overlaps(window) }))
	return v
}

// joinReturns makes one episode of those that keep coming back.
func joinReturns(all []Episode) (joined []Episode) {
	for len(all) > 0 {
		n := 1
		for n < len(all) && all[n].From.Sub(all[n-1].To) <= ReturnsWithin {
			n++
		}
		if n < leastReturns {
			joined, all = append(joined, all[:n]...), all[n:]
			continue
		}
		whole := all[0]
		for _, e := range all[1:n] {
			whole.absorb(e)
			whole.Brief = whole.Brief && e.Brief
		}
		whole.Repeats = n
		joined, all = append(joined, whole), all[n:]
	}
	return joined
}

// absorb extends an episode by a later one.
func (e *Episode) absorb(later Episode) {
	if total := e.Lasted + later.Lasted; total > 0 {
		e.Mean += (later.Mean - e.Mean) * float64(later.Lasted) / float64(total)
	}
	e.LastSeen, e.unended = later.LastSeen, later.unended
	e.To, e.Open, e.Lasted, e.Word = later.To, later.Open, e.Lasted+later.Lasted, cmp.Or(later.Word, e.Word)
	e.Precision, e.edges = max(e.Precision, later.Precision), append(e.edges, later.edges...)
	if later.Peak > e.Peak {
		e.Peak, e.Direction = later.Peak, later.Direction
	}
}
