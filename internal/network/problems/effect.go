package problems

import (
	"math"
	"slices"
	"strings"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/model"
)

// Effect is what a rule does to a problem as it was last seen.
type Effect struct {
	Rule *Entry
	// YieldsTo is a more specific rule that goes on judging it, or nil.
	YieldsTo *Entry
	// Partly means that the rule leaves some of it as it is.
	Partly bool
	// Span, Mean and Peak are the problem's.
	Span       when.Window
	Mean, Peak float64
}

// Covers reports whether the rule is about a sighting. Its devices must be given by id or by conditions.
func (e *Entry) Covers(s Sighting) bool {
	if s.Device == "" {
		return e.Issue == s.Rule && e.SelectsRecord(s.Label, s.Alias)
	}
	return e.about(s.Rule) && e.Selects(s.ItemOn(&model.Device{ID: s.Device})) && (!e.Planned() || s.Open && s.From.Before(e.Until) || s.Overlaps(e.Span()))
}

// scrap is about how far a problem may pass planned time and still be all planned.
const scrap = 10 * time.Minute

// EffectOf takes a rule that covers some of a problem's episodes.
func (b Rulebook) EffectOf(rule *Entry, episodes []*Episode, now time.Time) Effect {
	first := episodes[slices.IndexFunc(episodes, func(e *Episode) bool { return rule.Covers(e.Sighting) })]
	effect := Effect{Rule: rule, Mean: first.Mean, Peak: first.Peak, Partly: slices.ContainsFunc(episodes, func(e *Episode) bool { return !rule.Covers(e.Sighting) })}
	if effect.Span, _ = SpanOf(episodes); rule.Planned() {
		effect.Partly = effect.Partly || rule.Span().Widened(scrap).Within(effect.Span) != effect.Span
		return effect
	}
	// It goes after the rules that are there.
	last := rule.Rule
	last.Line = math.MaxInt
	device := &model.Device{ID: first.Device, Name: strings.TrimSuffix(first.Label, first.Name)}
	if other := b.winner(first.Rule, first.ItemOn(device), now); first.Device != "" && other != nil && other.ID != rule.ID && moreSpecific(other.Rule, last) > 0 {
		effect.YieldsTo = other
	}
	return effect
}
