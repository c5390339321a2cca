package verify

import (
	"cmp"
	"context"
	"slices"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/naming"
	"github.com/lumics-mcp/lumics-mcp/internal/base/note"
	"github.com/lumics-mcp/lumics-mcp/internal/base/role"
	"github.com/lumics-mcp/lumics-mcp/internal/base/task"
	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
	"github.com/lumics-mcp/lumics-mcp/internal/network/rules"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/model"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/source"
)

// lookedAtOnce is how many items are read poll by poll before it is asked whether the verdict is settled.
const lookedAtOnce = 12

// suspect is an item whose roll-ups differ.
type suspect struct {
	line
	heard
	// troubles are those of its own that last.
	troubles    []Difference
	differences []Difference
}

// suspects compares the items of the devices that report.
func (p periods) suspects(lines []line, r reporting, troubles []Difference) (all []*suspect) {
	lasting := map[string][]Difference{}
	for _, d := range troubles {
		if d.Trouble != nil && d.Trouble.Open {
			lasting[d.ID] = append(lasting[d.ID], d)
		}
	}
	for _, l := range lines {
		heard, reports := r.heard[l.Device.ID]
		if !reports {
			continue
		}
		s := &suspect{line: l, heard: heard, troubles: lasting[l.ID]}
		// With no latency from before the work, only earlier days can tell.
		unknown := (l.Kind == role.Pings || l.Kind == role.Web) && len(l.In(p.before)) == 0 && len(l.In(p.after)) > 0
		if s.differences = s.untold(p.compare(l.Series, heard.cadence)); len(s.differences) > 0 || unknown {
			all = append(all, s)
		}
	}
	return all
}

// untold drops the differences that a trouble accounts for. An old one with a level accounts for none, since it may have grown.
func (s *suspect) untold(differences []Difference) []Difference {
	return slices.DeleteFunc(differences, func(d Difference) bool {
		return slices.ContainsFunc(s.troubles, func(trouble Difference) bool {
			check := trouble.Trouble.Check
			if check.Level == 0 {
				return check.Kind == s.Kind
			}
			return d.Shift != nil && slices.Contains(check.Needs, d.Shift.Role) && (trouble.Result == Harm || trouble.Result == Expected)
		})
	})
}

// review judges the suspects again, by all that is usual for them.
func (s *survey) review(ctx context.Context, suspects []*suspect, expected expectations) {
	var shifted []line
	for _, one := range suspects {
		if !s.vanished(one.Series) {
			shifted = append(shifted, one.line)
		}
	}
	s.widen(ctx, shifted)
	for _, one := range suspects {
		one.differences = one.untold(s.compare(one.Series, one.cadence))
		expected.excuse(one.differences)
	}
}

// confirm reads the suspects that bear on the verdict poll by poll, the most important first, until some harm stands.
func (p periods) confirm(call context.Context, querier *source.Querier, suspects []*suspect, expected expectations) {
	ctx, stop := task.BeforeDeadline(call)
	defer stop()
	weighty := slices.DeleteFunc(slices.Clone(suspects), func(s *suspect) bool { return !slices.ContainsFunc(s.differences, Difference.weighs) })
	slices.SortFunc(weighty, bySuspicion)
	rough, settled := 0, false
	for some := range slices.Chunk(weighty, lookedAtOnce) {
		looked := make([]bool, len(some))
		if !settled {
			task.Each(len(some), len(some), func(i int) {
				polls := querier.Polls(ctx, some[i].feed, some[i].Series, p.before.Joined(p.lead()), p.after)
				if looked[i] = polls != nil && len(polls.Samples) > 0; looked[i] {
					some[i].differences = some[i].untold(p.closely(some[i], polls))
				}
			})
		}
		for i, s := range some {
			if !looked[i] {
				rough++
			}
			expected.excuse(s.differences)
			settled = settled || looked[i] && slices.ContainsFunc(s.differences, func(d Difference) bool { return d.Result == Harm })
		}
	}
	if rough > 0 {
		caveat.Add(call, caveat.Method.Of("means", note.ByMeansAlone{Items: rough}))
	}
}

func bySuspicion(a, b *suspect) int {
	return cmp.Or(a.Device.Rank-b.Device.Rank, naming.Compare(a.Name, b.Name), cmp.Compare(a.Kind, b.Kind))
}

// closely judges a suspect again by its polls, which show what its roll-ups cannot: what was already so in the last minutes
// before the work, and what is over by now.
func (p periods) closely(s *suspect, polls *model.Series) []Difference {
	exact := *s.Series
	exact.Samples = slices.Concat(s.In(when.Window{To: p.before.To}), within(polls, p.after))
	exact.Cadence = polls.Cadence
	few := max(leastAfter, leastPolls*polls.Cadence)
	has := func(all []Difference, issue rules.Issue) bool {
		return slices.ContainsFunc(all, func(d Difference) bool {
			return d.Issue == issue || lostTraffic(d.Issue) && lostTraffic(issue)
		})
	}

	fromStart, lately := p, p
	fromStart.before = when.Window{From: p.work.From.Add(-few), To: p.work.From}
	lately.after.From = when.Later(p.after.From, p.after.To.Add(-few))
	started := exact
	started.Samples = slices.Concat(s.In(when.Window{To: p.before.From}), within(polls, fromStart.before), within(polls, p.after))

	found := p.compare(&exact, s.cadence)
	sinceStart, still := fromStart.compare(&started, s.cadence), lately.compare(&exact, s.cadence)
	for i, d := range found {
		switch {
		// A device that was paused by then shows nothing of how it was.
		case !has(sinceStart, d.Issue) && (len(polls.In(fromStart.before)) > 0 || s.heardAtStart):
			found[i].Result = Before
		case !has(still, d.Issue) && !sporadic(d.Issue):
			found[i].Result = Cleared
		}
	}
	return found
}
