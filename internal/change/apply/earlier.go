package apply

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/task"
	"github.com/lumics-mcp/lumics-mcp/internal/change/journal"
	"github.com/lumics-mcp/lumics-mcp/internal/change/plan"
	"github.com/lumics-mcp/lumics-mcp/internal/change/values"
	"github.com/lumics-mcp/lumics-mcp/internal/config"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
)

// settleShare is the part of a call's time that earlier changes may take.
const settleShare = 0.3

// Doubtful is an earlier change that may still turn out to be applied.
type Doubtful struct {
	*journal.Entry
	// readErr is set if Lumics could not be read for a step whose outcome is unknown.
	readErr error
}

// SettleEarlier looks again at the unsettled changes that matter, and returns those that still are unsettled.
// matters is given each with only its steps in doubt. Other callers' changes are left out: their records may not show to this credential.
func (e Executor) SettleEarlier(call context.Context, matters func(*journal.Entry) bool) (left []Doubtful) {
	if e.Company == nil {
		return nil
	}
	ctx, cancel := task.Share(call, settleShare)
	defer cancel()
	unsettled, _ := e.Journal.Unsettled() // A journal that cannot be read is reported by what writes or lists it.
	var claims []*journal.Claim
	for _, entry := range unsettled {
		if !e.Journal.Sees(entry.Author) || !matters(entry) {
			continue
		}
		if claim := e.Journal.Claim(entry.ID); claim != nil {
			claims = append(claims, claim)
		}
	}
	// Every claim is taken before any read, so that no read is older than a change that it judges.
	look := plan.NewLookup(e.Company)
	// The newest goes first: of two tries at the same thing, the first was already seen to fail.
	for _, claim := range slices.Backward(claims) {
		changed, readErr := resettle(ctx, look, claim.Entry, evidenceOf(e.Journal.Journal, claim.Entry))
		open := readErr != nil || claim.InDoubt() > 0 && time.Since(claim.LastSent()) < journal.LateLanding
		claim.Release((changed == nil || claim.Save(changed...) == nil) && !open)
		if open {
			left = append(left, Doubtful{claim.Entry, readErr})
		}
	}
	return left
}

func resettle(ctx context.Context, look *plan.Lookup, entry *journal.Entry, known evidence) (changed []*journal.Step, readErr error) {
	// A call that ended with anything applied has given its result.
	told := entry.Has(journal.Applied) && !entry.Has(journal.Pending)
	for _, step := range values.Filter(entry.Steps, (*journal.Step).InDoubt) {
		asked, was := step.After, step.Outcome
		found, err := settle(ctx, look, step, known)
		if step.Outcome != was {
			changed = append(changed, step)
		}
		if step.TwinOf != "" {
			caveat.Add(ctx, caveat.Consequence.About(entry.ID, "A write of change %s landed late, so the %s %s now exists twice: %s and %s. Delete the second, %[5]s.",
				entry.ID, step.RecordKind().Noun, plan.Quote(step.Name), step.TwinOf, step.ID))
		} else if needsCompleting(step) {
			// This leaves the change partial, so that going on with it finishes it.
			if update := completion(step, asked, found); update != nil {
				entry.Steps = append(entry.Steps, update)
			}
		}
		if step.Outcome == journal.Unknown && !errors.Is(err, errChangedSince) && !errors.Is(err, errListCut) {
			readErr = err
		}
	}
	entry.Unreported = entry.Unreported || !told && entry.Has(journal.Applied)
	return changed, readErr
}

// Touches reports whether a plan could repeat a step of an earlier change, or hide what came of it.
func Touches(p plan.Plan, earlier *journal.Entry) bool {
	inIPAM := func(s *journal.Step) bool { return plan.RulesOf(s.RecordKind()).Toolset == config.IPAM }
	sweeps := func(s *journal.Step) bool { return s.Op == journal.Delete && s.RecordKind() != estate.Address }
	return slices.ContainsFunc(earlier.Steps, func(old *journal.Step) bool {
		return slices.ContainsFunc(p.Steps, func(s *journal.Step) bool {
			return samePlace(s, old) || inIPAM(s) && inIPAM(old) && (sweeps(s) || sweeps(old))
		})
	})
}

func samePlace(a, b *journal.Step) bool { return a.Kind == b.Kind && a.Subnet.ID() == b.Subnet.ID() }

// AwaitLanding holds back a plan that repeats a lost create, until that has had some time to land. If it waited, the plan is out of date.
func AwaitLanding(call context.Context, p plan.Plan, request string, unsettled []Doubtful, patience time.Duration) (waited bool, _ error) {
	var wait time.Duration
	for _, earlier := range unsettled {
		repeated := func(old *journal.Step) bool {
			identify := plan.RulesOf(old.RecordKind()).Identify
			return old.Op == journal.Create && old.InDoubt() && slices.ContainsFunc(p.Steps, func(s *journal.Step) bool {
				return s.Op == journal.Create && (earlier.Request == request || samePlace(s, old) && identify(s.After) == identify(old.After))
			})
		}
		if left := min(patience, patience-time.Since(earlier.LastSent())); left > wait && slices.ContainsFunc(earlier.Steps, repeated) {
			wait = left
		}
	}
	if wait == 0 {
		return false, nil
	}
	ctx, cancel := task.Share(call, 0.5)
	defer cancel()
	task.SetStatus(call, "Waiting for an earlier write that may still land")
	select {
	case <-time.After(wait):
		return true, nil
	case <-ctx.Done():
		return false, fault.New(fault.OutcomeUnknown, "Nothing was sent, because an earlier write of the same record may still land. Try again in a few seconds.")
	}
}

// CheckUnsettled refuses a plan that could repeat an earlier one, or hide what came of it.
func CheckUnsettled(p plan.Plan, request string, unsettled []Doubtful) error {
	first := p.Steps[0]
	for _, earlier := range unsettled {
		repeats := first.Op == journal.Create && earlier.Request == request && earlier.Has(journal.Unknown)
		if repeats || earlier.readErr != nil {
			return fault.New(fault.OutcomeUnknown, "Nothing was sent, because the outcome of an earlier change (%s) is still unknown: %v. Check it in Lumics, or try again later.",
				earlier.ID, Reason(cmp.Or(earlier.readErr, errListCut)))
		}
	}
	return nil
}
