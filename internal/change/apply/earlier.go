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
		open := readErr != nil || claim.InDoubt() > 0 && e.Journal.Now().Sub(claim.LastSent()) < journal.LateLanding
		if claim.Job && changed != nil {
			steps := values.Filter(claim.Steps, func(s *journal.Step) bool { return !s.Superseded })
			_, _ = e.Journal.Advance(claim.ID, len(steps)-len(values.Filter(steps, undecided)), len(steps)) // It is only shown.
		}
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
		asked, was, why := step.After, step.Outcome, step.Reason
		_, err := settle(ctx, look, step, known)
		if step.Outcome != was || step.Reason != why {
			changed = append(changed, step)
		}
		if step.TwinOf != "" {
			caveat.Add(ctx, caveat.Consequence.About(entry.ID, "A write of change %s landed late, so the %s %s now exists twice: %s and %s. Delete the second, %[5]s.",
				entry.ID, step.RecordKind().Noun, plan.Quote(step.Name), step.TwinOf, step.ID))
		} else if needsCompleting(step) {
			// This leaves the change partial, so that going on with it finishes it.
			if update := completion(step, asked); update != nil {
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

// stillLanding is how much longer a lost create may take to land, if one of the steps could duplicate it or repeats its request. It leaves out one change.
func (e Executor) stillLanding(steps []*journal.Step, request, apartFrom string, patience time.Duration) (wait time.Duration) {
	unsettled, _ := e.Journal.Unsettled() // A journal that cannot be read stops the change before it is sent.
	for _, earlier := range unsettled {
		left := min(patience, patience-e.Journal.Now().Sub(earlier.LastSent()))
		if left <= wait || earlier.ID == apartFrom {
			continue
		}
		lost := map[string]bool{}
		for _, old := range earlier.Steps {
			for _, key := range keysOfCreate(old) {
				lost[key] = true
			}
		}
		if len(lost) > 0 && slices.ContainsFunc(steps, func(s *journal.Step) bool {
			return slices.ContainsFunc(keysOfCreate(s), func(key string) bool { return lost[key] || earlier.Request == request })
		}) {
			wait = left
		}
	}
	return wait
}

// keysOfCreate are shared by two creates that may be of the same thing. Any other step has none.
func keysOfCreate(step *journal.Step) (keys []string) {
	if step.Op != journal.Create {
		return nil
	}
	for _, likeness := range plan.Likenesses(step.RecordKind(), step.After) {
		keys = append(keys, step.Kind+step.Subnet.ID()+likeness)
	}
	return keys
}

// AwaitLanding holds back a plan that repeats a lost create, until that has had some time to land. If it waited, the plan is out of date.
func (e Executor) AwaitLanding(call context.Context, p plan.Plan, request string, patience time.Duration) (waited bool, _ error) {
	wait := e.stillLanding(p.Steps, request, "", patience)
	if wait == 0 {
		return false, nil
	}
	ctx, cancel := task.Share(call, 0.5)
	defer cancel()
	task.SetStatus(call, "Waiting for an earlier write that may still land")
	if !Sleep(ctx, wait) {
		return false, fault.New(fault.OutcomeUnknown, "Nothing was sent, because an earlier write of the same record may still land. Try again in a few seconds.")
	}
	return true, nil
}

// Sleep reports whether all the time passed before ctx ended.
func Sleep(ctx context.Context, length time.Duration) bool {
	select {
	case <-time.After(length):
		return true
	case <-ctx.Done():
		return false
	}
}

// CheckUnsettled refuses a plan that could repeat an earlier one, or hide what came of it.
func CheckUnsettled(p plan.Plan, request string, unsettled []Doubtful) error {
	for _, earlier := range unsettled {
		repeats := len(p.Steps) > 0 && p.Steps[0].Op == journal.Create && earlier.Request == request && earlier.Has(journal.Unknown)
		// The end of a window rests on how its devices are now, and must not wait.
		if repeats || earlier.readErr != nil && p.Ending == nil {
			return fault.New(fault.OutcomeUnknown, "Nothing was sent, because the outcome of an earlier change (%s) is still unknown: %v. Check it in Lumics, or try again later.",
				earlier.ID, Reason(cmp.Or(earlier.readErr, errListCut)))
		}
	}
	return nil
}
