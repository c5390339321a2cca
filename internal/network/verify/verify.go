// Package verify compares some devices before and after a piece of work, and gives one verdict.
package verify

import (
	"context"
	"slices"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/note"
	"github.com/lumics-mcp/lumics-mcp/internal/base/role"
	"github.com/lumics-mcp/lumics-mcp/internal/base/task"
	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/network/drift"
	"github.com/lumics-mcp/lumics-mcp/internal/network/health"
	"github.com/lumics-mcp/lumics-mcp/internal/network/problems"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/model"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/source"
)

type Verdict string

const (
	Pass    Verdict = "pass"
	Fail    Verdict = "fail"
	Unknown Verdict = "unknown"
)

// Question asks whether some work did harm.
type Question struct {
	Devices []estate.Owned
	// Work ends no later than now.
	Work when.Window
	// Expect has what it was meant to do: reboot, DEVICE, DEVICE:reboot or DEVICE:PORT.
	Expect []string
	// Zone is the one whose days the network follows.
	Zone  *time.Location
	Rules problems.Rulebook
	// Records gives the changes to the devices' records in a window.
	Records func(context.Context, when.Window) []drift.Difference
}

// limits has people's own limits, without their mutes and acknowledgements: harm that is known is still harm.
func (q Question) limits() health.Memory {
	return health.Memory{Rules: problems.Rulebook{Entries: slices.DeleteFunc(slices.Clone(q.Rules.Entries), func(e *problems.Entry) bool { return e.Mute })}}
}

type Outcome struct {
	Verdict Verdict
	// AsOf is now, or a day after the work if that is earlier.
	AsOf    time.Time
	Devices []*model.Device
	// Reporting counts those that have been polled enough since.
	Reporting int
	// Differences has the worst first.
	Differences []Difference

	lead when.Window
}

// Check never passes work while its call has a caveat that makes it incomplete, and adds one to an unknown verdict.
func Check(call context.Context, company *estate.Company, q Question) *Outcome {
	ctx, said := caveat.Collect(call)
	querier, now := source.New(ctx, company, q.Devices), company.Now().Truncate(time.Second)
	p, expected := periodsOf(q.Work, when.Later(now, q.Work.To), q.Zone), expectationsOf(q.Expect, q.Work.To)
	survey := newSurvey(p, querier)
	awaitLines := task.Start(func() ([]line, error) { return survey.screen(ctx), nil })
	awaitRecords := task.Start(func() ([]drift.Difference, error) { return q.Records(call, q.Work.Joined(p.after)), nil })

	found := health.Assess(ctx, querier, health.Question{Window: p.lead().Joined(p.after), Memory: q.limits()})
	r := p.reportingOf(found, caveat.Incomplete(ctx))
	all := r.paused
	for _, item := range found.Items {
		all = append(all, p.troubles(item.Episodes)...)
	}
	expected.excuse(all)
	p.markUsual(ctx, company, q, all)

	lines, _ := awaitLines()
	suspects := p.suspects(lines, r, all)
	survey.review(ctx, suspects, expected)
	p.confirm(ctx, querier, suspects, expected)
	for _, s := range suspects {
		all = append(all, s.differences...)
	}
	changes, _ := awaitRecords()
	all = append(all, p.records(changes, found.Devices)...)
	expected.excuse(all)
	sortDifferences(all)
	pairMoves(all)

	relay(call, said())
	r.note(call, p)
	if unmet := expected.unmet(all); unmet != nil {
		caveat.Add(call, caveat.Method.Of("expect", note.NotAsExpected{Entries: unmet}))
	}
	p.noteLateHarm(call, all)
	if p.after.To.Before(now) {
		caveat.Add(call, caveat.Method.Of("window", note.JudgedEarlier{After: longestAfter}))
	}
	o := &Outcome{AsOf: p.after.To, Devices: found.Devices, Reporting: len(r.heard), Differences: all, lead: p.lead()}
	if o.Verdict = o.verdict(caveat.Incomplete(call)); o.Verdict == Unknown && !caveat.Incomplete(call) {
		caveat.Add(call, caveat.Unjudged.Of("verdict", note.Undecided{NothingPolled: o.Count(Unsure) == 0}))
	}
	return o
}

// noteLateHarm tells of the harm that its time does not tie to the work.
func (p periods) noteLateHarm(ctx context.Context, all []Difference) {
	doubt, soon := note.HarmMayBeUnrelated{Over: soonAfter}, p.work.To.Add(soonAfter)
	for _, d := range all {
		if d.Result != Harm {
			continue
		}
		if doubt.Of++; d.Trouble != nil && d.Trouble.From.After(soon) {
			doubt.Late++
		} else if d.Trouble == nil && d.Record == nil && p.after.To.After(soon) {
			doubt.Untimed++
		}
	}
	if doubt.Late+doubt.Untimed > 0 {
		caveat.Add(ctx, caveat.Method.Of("cause", doubt))
	}
}

func (o *Outcome) verdict(incomplete bool) Verdict {
	switch {
	case o.Count(Harm) > 0:
		return Fail
	case incomplete || o.Count(Unsure) > 0 || o.Reporting+o.Count(Expected) == 0:
		return Unknown
	}
	return Pass
}

// Count is how many differences have a result.
func (o *Outcome) Count(result Result) (count int) {
	for _, d := range o.Differences {
		if d.Result == result {
			count++
		}
	}
	return count
}

// relay passes on what the reads said, and of each kind only the read that covered least. That a link has no speed or a
// volume no size is still said, but as no shortfall: it was so before the work, and no wait would mend it.
func relay(ctx context.Context, said []caveat.Caveat) {
	unread := map[role.Kind]caveat.Caveat{}
	for _, c := range said {
		switch n := c.Note.(type) {
		case note.Served:
			continue
		case note.Unread:
			if least, seen := unread[n.Kind].Note.(note.Unread); !seen || n.Of-n.Read > least.Of-least.Read {
				unread[n.Kind] = c
			}
			continue
		case note.NoSpeeds, note.WrongSpeeds, note.NoSizes:
			c.Code = caveat.Method
		}
		caveat.Add(ctx, c)
	}
	for _, c := range unread {
		caveat.Add(ctx, c)
	}
}
