package rules

import (
	"slices"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/role"
	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/model"
)

// LinkDown is a monitored link that went down from up, and that nobody shut. A dormant one, or one that is not present, is not down.
var LinkDown = &Rule{
	Issue: "linkDown", Cleared: "linkWasDown", Kind: role.Links, Event: "link", Standing: Failure, Measure: "down", Reach: Spreads, Past: unusedAfter,
	Needs: []role.Role{role.State}, Eval: wentDown,
}

// LinkState is how a link stands.
type LinkState string

const (
	LinkUp         LinkState = "up"
	LinkIsDown     LinkState = "down"
	LinkShut       LinkState = "shut"
	LinkDormant    LinkState = "dormant"
	LinkNotPresent LinkState = "notPresent"
	// linkChanging is a roll-up in which it may have been up for a part of the time.
	linkChanging LinkState = "changing"
)

// StateOf is empty where a sample does not tell.
func StateOf(s *model.Series, sample model.Sample) LinkState {
	state, admin := s.Of(sample, role.State), s.Of(sample, role.AdminState)
	switch {
	case !state.Known():
		return ""
	case state.Max == model.Up:
		return LinkUp
	case !state.Steady() && !(state.Min > model.Up):
		return linkChanging
	case admin.Mean > 1.5 || !admin.Known() && s.Shut:
		return LinkShut
	case state.Max == model.Dormant:
		return LinkDormant
	case state.Max == model.NotPresent:
		return LinkNotPresent
	}
	return LinkIsDown
}

func wentDown(s *model.Series, _ Limit, now time.Time) Finding {
	if s.Unmonitored {
		return Finding{}
	}
	// A port that was down when its samples began is unused, but only if nothing lies before them.
	wasUp := len(s.Samples) > 0 && s.Samples[0].At.Sub(s.Read[0].From) < stale && s.Read[0].From.After(s.Device.Created)
	found := runs(s, now, 0, func(sample model.Sample) reading {
		switch StateOf(s, sample) {
		case "":
			return reading{}
		case linkChanging:
			wasUp = true
			return reading{state: partlyBad}
		case LinkUp:
			wasUp = true
		case LinkIsDown:
			if wasUp {
				return reading{state: bad}
			}
		default:
			wasUp = false
		}
		return reading{state: good}
	})
	for i := range found.Episodes {
		if e := &found.Episodes[i]; e.Length() > unusedAfter && e.Lasted > unusedAfter/2 {
			e.To, e.Open, e.Lapsed = e.From.Add(unusedAfter), false, true
		}
	}
	// What was never seen up, however far back, was never in use.
	found.Episodes = slices.DeleteFunc(found.Episodes, func(e Episode) bool { return e.Lapsed && e.before.IsZero() })
	return found
}

// Unused reports whether a link is known to have been down for so long that it is no problem.
func Unused(s *model.Series, now time.Time) bool {
	span := when.Window{From: now.Add(-unusedAfter), To: now}
	return s.Covers(span) && !slices.ContainsFunc(s.In(span), func(sample model.Sample) bool { return StateOf(s, sample) != LinkIsDown })
}
