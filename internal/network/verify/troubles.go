package verify

import (
	"context"
	"slices"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/task"
	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/network/health"
	"github.com/lumics-mcp/lumics-mcp/internal/network/rules"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/source"
)

// troubles sets one item's episodes against the work. Of those of one rule and result, it keeps the latest.
func (p periods) troubles(episodes []rules.Episode) (found []Difference) {
	for _, e := range slices.Backward(episodes) {
		// A pause cuts an episode in two, and says nothing of whether the work did harm.
		e.Planned = false
		result := p.resultOf(e, episodes)
		if result != "" && !slices.ContainsFunc(found, func(d Difference) bool {
			// Each reboot counts, since one may be expected and the next not.
			return d.Trouble.Check.Rule == e.Check.Rule && d.Result == result && e.Length() > 0
		}) {
			found = append(found, ofEpisode(result, e))
		}
	}
	return found
}

// resultOf is empty for an episode that is no difference, such as a link that was down only during the work.
func (p periods) resultOf(e rules.Episode, ofItem []rules.Episode) Result {
	rule := e.Check.Rule
	heldAtStart := func(other rules.Episode) bool {
		return other.Check.Rule == rule && other.From.Before(p.work.From) && !other.To.Before(p.work.From)
	}
	held := slices.IndexFunc(ofItem, heldAtStart)
	// A trouble that the work only interrupted is still the old one.
	old := held >= 0 && e.From.Before(p.work.To.Add(leastAfter))
	switch {
	case rule == rules.Rebooted || rule == rules.AgentRestarted:
		return p.resultOfRestart(e)
	// A paused device's silence, and a silent one's last word, tell nothing.
	case e.Brief || rule == rules.Silent && e.Device.Resting() || e.Open && !e.LastSeen.IsZero():
		return ""
	case !e.Open && !e.To.After(p.work.To.Add(leastAfter)):
		return ""
	case !rules.Lasts(e.Open, e.Repeats, e.To, p.after.To):
		return map[bool]Result{false: Cleared}[heldAtStart(e)]
	case old && p.mayBeLater(ofItem[held]):
		return Unsure
	case old:
		return Before
	// Polling may have been off until the work's end, or until the record's last change.
	case rule == rules.Silent && p.after.To.Sub(when.Later(p.work.To, e.Device.Updated)) < max(e.Check.For, e.Cadence*3/2):
		return Unsure
	case e.Check.Level > 0 && e.Lasted <= e.Cadence:
		return Noted
	}
	return Harm
}

func (p periods) resultOfRestart(e rules.Episode) Result {
	switch {
	case e.From.Add(e.Precision / 2).Before(p.work.From):
		return Before
	case e.Check.Rule == rules.AgentRestarted:
		return Noted
	}
	return Harm
}

// mayBeLater reports whether an episode that seems older than the work may not be: its start is rough, or it is a
// silence that may have begun as a pause of which nothing is on record.
func (p periods) mayBeLater(e rules.Episode) bool {
	if e.Check.Rule == rules.Silent && p.work.From.Sub(e.From) <= EarliestPause && e.Device.Updated.After(p.work.From) {
		return true
	}
	return !e.Earlier && e.Rough() && e.From.Add(e.Precision).After(p.work.From)
}

// markUsual finds the troubles with a level that their items also had at this time on an earlier day, as from a nightly backup.
// What it cannot read stays harm.
func (p periods) markUsual(call context.Context, company *estate.Company, q Question, differences []Difference) {
	cyclic := func(d Difference) bool { return d.Result == Harm && d.Trouble != nil && d.Trouble.Check.Level > 0 }
	owners, issues := map[string]bool{}, map[rules.Issue]bool{}
	for _, d := range differences {
		if cyclic(d) {
			owners[d.Device.ID], issues[d.Trouble.Check.Issue] = true, true
		}
	}
	if len(owners) == 0 {
		return
	}
	ctx, _ := caveat.Collect(call)
	querier := source.New(ctx, company, slices.DeleteFunc(slices.Clone(q.Devices), func(d estate.Owned) bool { return !owners[d.ID()] }))
	checks := slices.DeleteFunc(slices.Clone(rules.All), func(c rules.Check) bool { return !issues[c.Issue] })
	spans := p.usual()
	days := make([]*health.Assessment, len(spans))
	task.Each(len(spans), len(spans), func(i int) {
		days[i] = health.Assess(ctx, querier, health.Question{Window: spans[i], Checks: checks, Memory: q.limits()})
	})
	then := map[rules.Key]time.Duration{}
	for _, earlier := range days {
		for _, item := range earlier.Items {
			for _, e := range item.Episodes {
				// One that had lasted a day was an old fault, and no daily one.
				if !e.Brief && !e.Earlier && e.Length() < day {
					then[e.Key()] = max(then[e.Key()], e.Within(earlier.Window).Length())
				}
			}
		}
	}
	for i, d := range differences {
		if cyclic(d) && 2*then[d.Trouble.Key()] >= max(d.Trouble.Within(p.after).Length(), 1) {
			differences[i].Result = Usual
		}
	}
}
