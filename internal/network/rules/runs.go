package rules

import (
	"math"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/role"
	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/model"
)

// state is how a sample stands to a rule.
type state int

const (
	// untold says nothing either way.
	untold state = iota
	good
	bad
	// mostlyBad and partlyBad are roll-ups that hold both, and hidden one that may.
	mostlyBad
	partlyBad
	hidden
)

// reading is a sample as a rule sees it.
type reading struct {
	state
	// Figure is in the rule's unit.
	model.Figure
	direction string
	// near is one that is good, but not by much.
	near bool
}

// against sets a figure against a level, from which it is in trouble.
func against(f model.Figure, level float64) reading {
	switch {
	case f.IsSpoiled():
		return reading{state: hidden}
	case !f.Known():
		return reading{}
	case f.Max < level || math.IsNaN(f.Max) && f.Mean < level:
		return reading{state: good, near: f.Mean >= nearLimit*level}
	case f.Min >= level || f.Steady():
		return reading{state: bad, Figure: f}
	case f.Mean >= level:
		return reading{state: mostlyBad, Figure: f}
	}
	return reading{state: partlyBad, Figure: f}
}

// beyond is the least level that is more than another.
func beyond(level float64) float64 { return math.Nextafter(level, math.Inf(1)) }

// worse picks one of two readings of a sample.
func worse(a, b reading) reading {
	order := [...]int{untold: 0, good: 1, hidden: 2, partlyBad: 3, mostlyBad: 4, bad: 5}
	if order[b.state] > order[a.state] || b.state == a.state && (b.Mean > a.Mean || b.near) {
		return b
	}
	return a
}

// atOrAbove is the Eval of a rule whose trouble is a role at its level or above.
func atOrAbove(r role.Role) func(*model.Series, Limit, time.Time) Finding {
	return func(s *model.Series, limit Limit, now time.Time) Finding {
		return runs(s, now, briefDip, func(sample model.Sample) reading { return against(s.Of(sample, r), limit.Level) })
	}
}

// above is the Eval of a rule whose trouble is any of some roles above its level.
func above(roles ...role.Role) func(*model.Series, Limit, time.Time) Finding {
	return func(s *model.Series, limit Limit, now time.Time) Finding {
		return runs(s, now, briefDip, func(sample model.Sample) (worst reading) {
			for _, r := range roles {
				worst = worse(worst, against(s.Of(sample, r), beyond(limit.Level)))
			}
			return worst
		})
	}
}

// runs finds the stretches in which samples are in trouble. Only good samples end one, and only if they last longer
// than dip: missing ones do not. With a dip, those near the limit end it only after ReturnsWithin. A roll-up that is partly in trouble is the rough start or end of the stretch
// beside it, or else an episode by itself.
func runs(s *model.Series, now time.Time, dip time.Duration, read func(model.Sample) reading) (found Finding) {
	var before time.Time
	// calm is the time since the run's last sample that was read as good, and away the part of it that was not near the limit.
	var calm, away time.Duration
	var last time.Time
	var run *Episode
	// partly is whether the run's latest sample is such a roll-up.
	var partly bool
	// roughEnd is the span of the run's latest sample, if that is a roll-up.
	var roughEnd []when.Window
	end := func() {
		if run != nil {
			run.edges = append(run.edges, roughEnd...)
			for _, edge := range run.edges {
				run.Precision = max(run.Precision, edge.Length())
			}
			found.Episodes, run = append(found.Episodes, *run), nil
		}
	}
	for _, sample := range s.Samples {
		if !sample.At.Before(now) {
			break
		}
		r, span := read(sample), when.Window{From: sample.At, To: when.Earlier(sample.Span().To, now)}
		switch r.state {
		case partlyBad, hidden:
			found.Doubts = append(found.Doubts, sample.Span())
		case mostlyBad:
			found.Breaks = append(found.Breaks, sample.Span())
		}
		switch r.state {
		case untold, hidden:
			continue
		case good:
			if run != nil && calm == 0 && !partly && sample.At.Sub(run.To) >= stale {
				run.LastSeen, run.To = run.To, sample.At
			}
			if calm += sample.Width; !r.near || dip == 0 {
				away += sample.Width
			} else if run != nil && !sample.Single(s.Cadence) {
				found.Breaks = append(found.Breaks, sample.Span())
			}
			if away > dip || calm > ReturnsWithin || partly {
				end()
			}
			before, last = sample.At, span.To
			continue
		case partlyBad:
			if partly {
				end()
			}
		}
		spell := Episode{Window: span, Lasted: sample.Width, Mean: r.Mean, Peak: r.Mean, Direction: r.direction, Word: sample.Word, before: before}
		if r.Max > r.Mean {
			spell.Peak = r.Max
		}
		if roughEnd = nil; !sample.Single(s.Cadence) {
			roughEnd = []when.Window{sample.Span()}
		}
		if r.state == partlyBad {
			// All that is sure is one poll, at its peak.
			spell.Lasted, spell.Mean = s.Cadence, r.Max
		}
		if calm, away, before, last = 0, 0, sample.At, span.To; run == nil {
			spell.edges, run = roughEnd, &spell
		} else {
			run.absorb(spell)
		}
		partly = r.state == partlyBad
	}
	// A roll-up that is partly in trouble stays open only if it reaches now.
	if run != nil && away == 0 && (!partly || !run.To.Before(now)) {
		if run.unended = now.Sub(last) >= max(stale, s.Cadence+jitter); !run.unended {
			run.To, run.Open = now, true
		}
	}
	end()
	return found
}
