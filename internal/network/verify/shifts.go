package verify

import (
	"math"
	"slices"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/role"
	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
	"github.com/lumics-mcp/lumics-mcp/internal/network/rules"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/model"
)

// Shift is a mean that has left its usual range.
type Shift struct {
	Role role.Role
	// Usual is the nearer end of that range.
	Usual, Mean float64
	// Onto is a link that gained about as much traffic as this one lost, or nil.
	Onto *model.Item
}

// growth says when a figure that should be low has risen: past times its highest usual mean, plus margin.
type growth struct {
	issue         rules.Issue
	roles         []role.Role
	times, margin float64
	// sporadic means that it is usually nothing, and that a few quiet polls do not show that it is over.
	sporadic bool
}

var growths = []growth{
	{MoreErrors, []role.Role{role.ErrorsIn, role.ErrorsOut}, 3, 0.02, true},
	{MoreDiscards, []role.Role{role.DiscardsIn, role.DiscardsOut}, 3, 0.2, true},
	{MoreLoss, []role.Role{role.Loss}, 2, 2, true},
	{Slower, []role.Role{role.RoundTrip}, 1.3, 5, false},
	{Slower, []role.Role{role.ResponseTime}, 1.5, 100, false},
}

func sporadic(issue rules.Issue) bool {
	return slices.ContainsFunc(growths, func(g growth) bool { return g.issue == issue && g.sporadic })
}

// compare gives the ways in which a series is not as it was, though no rule's limit need be passed.
func (p periods) compare(s *model.Series, cadence time.Duration) (found []Difference) {
	if s.Unmonitored || !s.Covers(p.after) {
		return nil
	}
	if p.vanished(s) {
		return []Difference{{Result: Harm, Issue: Vanished, Item: &s.Item}}
	}
	if d, differs := p.traffic(s); differs {
		found = append(found, d)
	}
	for _, g := range growths {
		for _, r := range g.roles {
			if shift := p.grown(s, r, g, cadence); shift != nil {
				found = append(found, Difference{Result: Harm, Issue: g.issue, Item: &s.Item, Shift: shift})
				break
			}
		}
	}
	return found
}

// vanished reports whether something that was there before the work is no longer polled, or no longer fitted.
func (p periods) vanished(s *model.Series) bool {
	fitted := func(sample model.Sample) bool {
		return !sample.Absent && rules.StateOf(s, sample) != rules.LinkNotPresent
	}
	return slices.ContainsFunc(s.In(p.before), fitted) && !slices.ContainsFunc(s.In(p.after), fitted)
}

func (p periods) grown(s *model.Series, r role.Role, g growth, cadence time.Duration) *Shift {
	after, usual := s.Over(r, p.after), means(s, r, append(p.usual(), p.before)...)
	if g.sporadic {
		usual = append(usual, 0)
	}
	if !after.Known() || usual == nil {
		return nil
	}
	// One stray poll is left out.
	level := after.Mean
	if polls := float64(s.Sampled(p.after)) / float64(max(cadence, time.Second)); polls >= 2 && !math.IsNaN(after.Max) {
		level = (after.Mean*polls - after.Max) / (polls - 1)
	}
	if highest := slices.Max(usual); level > g.times*highest+g.margin {
		return &Shift{Role: r, Usual: highest, Mean: after.Mean}
	}
	return nil
}

// means gives those of the spans that have one.
func means(s *model.Series, r role.Role, spans ...when.Window) (known []float64) {
	for _, span := range spans {
		if figure := s.Over(r, span); figure.Known() {
			known = append(known, figure.Mean)
		}
	}
	return known
}
