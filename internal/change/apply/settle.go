package apply

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/base/task"
	"github.com/lumics-mcp/lumics-mcp/internal/change/journal"
	"github.com/lumics-mcp/lumics-mcp/internal/change/plan"
	"github.com/lumics-mcp/lumics-mcp/internal/change/values"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
)

// settleShare is the part of a call's time that earlier changes may take.
const settleShare = 0.3

// Reasons why a read that succeeded proves nothing.
var (
	errChangedSince = errors.New("the record has since been changed in another way")
	errListCut      = errors.New("the list that would show it may be cut")
)

// evidence is what the journal adds to a read.
type evidence struct {
	// user is who made the change.
	user string
	// made holds the ids that a create accounts for.
	made map[string]bool
	// later holds, by id, what later changes wrote or may have.
	later map[string][]*journal.Step
}

func evidenceOf(entry *journal.Entry, others []*journal.Entry) evidence {
	known := evidence{entry.UserID, map[string]bool{}, map[string][]*journal.Step{}}
	for _, other := range append(slices.Clip(others), entry) {
		for _, step := range other.Steps {
			if step.Op == journal.Create {
				known.made[step.ID] = true
			} else if other.ID > entry.ID && (step.Outcome == journal.Applied || step.InDoubt()) {
				known.later[step.ID] = append(known.later[step.ID], step)
			}
		}
	}
	return known
}

// hides reports whether a later change could account for what a read shows of the step.
func (e evidence) hides(step *journal.Step) bool {
	return slices.ContainsFunc(e.later[step.ID], func(later *journal.Step) bool {
		return later.Op == journal.Delete || slices.ContainsFunc(step.After.Fields(), func(field record.Field) bool { return later.After.Get(field.Name).Exists() })
	})
}

// couldHaveMade tells a create's record from one that a colleague or a scan made for the same thing.
func (e evidence) couldHaveMade(step *journal.Step, r record.Record) bool {
	telling := step.After.Select("collector", "deviceType", "state", "type")
	if rules := plan.RulesOf(step.RecordKind()); !rules.CreateMayIgnoreAuthored {
		telling = telling.With(rules.AuthoredIn(step.After).Fields()...)
	}
	creator := r.Ref("createdBy")
	return (creator == "" || creator == e.user) && values.Has(r, telling)
}

// settle reads what came of a step in doubt, and sets its outcome. It returns the record if the step was applied.
func settle(ctx context.Context, look *plan.Lookup, step *journal.Step, known evidence) (record.Record, error) {
	found, applied, err := seek(ctx, look, step, known)
	switch {
	case err != nil && step.Outcome == journal.Pending:
		step.Outcome = journal.Unknown
	case err != nil:
	case !applied:
		step.Outcome = journal.NotApplied
	case step.Op == journal.Delete:
		markApplied(step, found)
		observeContents(ctx, look, step)
	default:
		markApplied(step, found)
		known.made[found.ID()] = true
		return found, nil
	}
	return record.Record{}, err
}

func seek(ctx context.Context, look *plan.Lookup, step *journal.Step, known evidence) (_ record.Record, applied bool, err error) {
	switch {
	case step.Op == journal.Create:
		return seekCreated(ctx, look, step, known)
	case step.Op == journal.Revoke || known.hides(step):
		return record.Record{}, false, errChangedSince
	}
	current, err := look.Record(ctx, step.Set(), step.ID)
	switch {
	case err != nil || step.Op == journal.Delete:
		return current, current.IsZero(), err
	case current.IsZero():
		return current, false, errChangedSince
	case values.Has(current, step.After):
		return current, true, nil
	case values.Has(current, step.Before):
		return current, false, nil
	}
	return current, false, errChangedSince
}

func seekCreated(ctx context.Context, look *plan.Lookup, step *journal.Step, known evidence) (_ record.Record, applied bool, err error) {
	set := step.Set()
	twins, err := look.Twins(ctx, set, step.After)
	if err != nil {
		return record.Record{}, false, err
	}
	twins = values.Filter(twins, func(twin record.Record) bool {
		return !known.made[twin.ID()] && !slices.Contains(step.Twins, twin.ID())
	})

	if at := slices.IndexFunc(twins, func(twin record.Record) bool { return known.couldHaveMade(step, twin) }); at >= 0 {
		return twins[at], true, nil
	}
	// It is usual for others to record an address. Any other record may be ours, edited since.
	if twins != nil && set.Kind != estate.Address {
		return record.Record{}, false, errChangedSince
	}
	if list, _ := look.List(ctx, set); list.Doubt != "" {
		return record.Record{}, false, errListCut
	}
	return record.Record{}, false, nil
}

// Doubtful is an earlier change that may still turn out to be applied.
type Doubtful struct {
	*journal.Entry
	// readErr is set if Lumics could not be read for a step whose outcome is unknown.
	readErr error
}

// SettleEarlier looks again at every change that was left unsettled, and returns those that still are.
func (e Executor) SettleEarlier(call context.Context) (left []Doubtful) {
	ids, _ := e.Journal.Unsettled() // A folder that cannot be read is reported by what writes or lists it.
	ids = values.Filter(ids, e.maySettle)
	if len(ids) == 0 || e.Company == nil {
		return nil
	}
	ctx, cancel := task.Share(call, settleShare)
	defer cancel()
	entries, _ := e.Journal.Since(ids[0])
	var claims []*journal.Claim
	for _, id := range ids {
		if claim := e.Journal.Claim(id); claim != nil {
			claims, entries = append(claims, claim), append(entries, claim.Entry)
		}
	}
	// Every claim is taken before any read, so that no read is older than a change that it judges.
	look := plan.NewLookup(e.Company)
	// The newest goes first: of two tries at the same thing, the first was already seen to fail.
	for _, claim := range slices.Backward(claims) {
		readErr := resettle(ctx, look, claim.Entry, evidenceOf(claim.Entry, entries))
		open := readErr != nil || claim.InDoubt() > 0 && time.Since(claim.Time) < journal.LateLanding
		claim.Release(claim.Save() == nil && !open)
		if open {
			left = append(left, Doubtful{claim.Entry, readErr})
		}
	}
	return left
}

// maySettle leaves out other callers' changes, which this one must not see, and whose records may not show to its credential.
func (e Executor) maySettle(id string) bool {
	if !e.Journal.Private {
		return true
	}
	entry, err := e.Journal.Read(id)
	return err != nil || e.Journal.Sees(entry.Author)
}

func resettle(ctx context.Context, look *plan.Lookup, entry *journal.Entry, known evidence) (readErr error) {
	// A call that ended with anything applied has given its result.
	told := entry.Has(journal.Applied) && !entry.Has(journal.Pending)
	for _, step := range values.Filter(entry.Steps, (*journal.Step).InDoubt) {
		asked := step.After
		found, err := settle(ctx, look, step, known)
		if step.Replaces != "" && step.Outcome == journal.Applied {
			// This leaves the undo partial, so that asking again finishes it.
			if update := completion(step, asked, found); update != nil {
				entry.Steps = append(entry.Steps, update)
			}
		}
		if step.Outcome == journal.Unknown && !errors.Is(err, errChangedSince) && !errors.Is(err, errListCut) {
			readErr = err
		}
	}
	entry.Unreported = entry.Unreported || !told && entry.Has(journal.Applied)
	return readErr
}

// CheckUnsettled refuses a plan that could repeat an earlier one, or hide what came of it.
func CheckUnsettled(p plan.Plan, request string, unsettled []Doubtful) error {
	first := p.Steps[0]
	for _, earlier := range unsettled {
		samePlace := slices.ContainsFunc(earlier.Steps, func(s *journal.Step) bool { return s.Kind == first.Kind && s.Subnet.ID() == first.Subnet.ID() })
		repeats := first.Op == journal.Create && earlier.Request == request && earlier.Has(journal.Unknown)
		if repeats || earlier.readErr != nil && (samePlace || time.Since(earlier.Time) < journal.LateLanding) {
			return fault.New(fault.OutcomeUnknown, "Nothing was sent, because the outcome of an earlier change (%s) is still unknown: %v. Check it in Lumics, or try again later.",
				earlier.ID, Reason(cmp.Or(earlier.readErr, errListCut)))
		}
	}
	return nil
}

// Reason is a clause that says why a read settled nothing.
func Reason(err error) string {
	if errors.Is(err, errChangedSince) || errors.Is(err, errListCut) {
		return err.Error()
	}
	return "reading it back failed with " + string(fault.From(err).Code)
}
