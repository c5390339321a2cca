package change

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
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
)

const (
	// lateLanding is how long a write that was not seen is still looked for.
	lateLanding = 10 * time.Minute
	// settleShare is the part of a call's time that earlier changes may take.
	settleShare = 0.3
)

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
			if step.Op == Create {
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
		return later.Op == Delete || slices.ContainsFunc(step.After.Fields(), func(field record.Field) bool { return later.After.Get(field.Name).Exists() })
	})
}

// couldHaveMade tells a create's record from one that a colleague or a scan made for the same thing.
func (e evidence) couldHaveMade(step *journal.Step, r record.Record) bool {
	telling := step.After.Select("collector", "deviceType", "state", "type")
	// The create of a device may ignore the others.
	if kind := kindOf(step); kind != estate.Device {
		telling = telling.With(authoredIn(kind, step.After).Fields()...)
	}
	creator := r.Ref("createdBy")
	return (creator == "" || creator == e.user) && has(r, telling)
}

// settle reads what came of a step in doubt, and sets its outcome. It returns the record if the step was applied.
func settle(ctx context.Context, look *lookup, step *journal.Step, known evidence) (record.Record, error) {
	found, applied, err := seek(ctx, look, step, known)
	switch {
	case err != nil && step.Outcome == journal.Pending:
		step.Outcome = journal.Unknown
	case err != nil:
	case !applied:
		step.Outcome = journal.NotApplied
	case step.Op == Delete:
		markApplied(step, found)
		observeContents(ctx, look, step)
	default:
		markApplied(step, found)
		known.made[found.ID()] = true
		return found, nil
	}
	return record.Record{}, err
}

func seek(ctx context.Context, look *lookup, step *journal.Step, known evidence) (_ record.Record, applied bool, err error) {
	switch {
	case step.Op == Create:
		return seekCreated(ctx, look, step, known)
	case step.Op == Revoke || known.hides(step):
		return record.Record{}, false, errChangedSince
	}
	current, err := look.record(ctx, setOf(step.Place), step.ID)
	switch {
	case err != nil || step.Op == Delete:
		return current, current.IsZero(), err
	case current.IsZero():
		return current, false, errChangedSince
	case has(current, step.After):
		return current, true, nil
	case has(current, step.Before):
		return current, false, nil
	}
	return current, false, errChangedSince
}

func seekCreated(ctx context.Context, look *lookup, step *journal.Step, known evidence) (_ record.Record, applied bool, err error) {
	set := setOf(step.Place)
	twins, err := look.twins(ctx, set, step.After)
	if err != nil {
		return record.Record{}, false, err
	}
	twins = filter(twins, func(twin record.Record) bool {
		return !known.made[twin.ID()] && !slices.Contains(step.Twins, twin.ID())
	})
	if at := slices.IndexFunc(twins, func(twin record.Record) bool { return known.couldHaveMade(step, twin) }); at >= 0 {
		return twins[at], true, nil
	}
	// It is usual for others to record an address. Any other record may be ours, edited since.
	if twins != nil && set.Kind != estate.Address {
		return record.Record{}, false, errChangedSince
	}
	if list, _ := look.list(ctx, set); list.Doubt != "" {
		return record.Record{}, false, errListCut
	}
	return record.Record{}, false, nil
}

// doubtful is an earlier change that may still turn out to be applied.
type doubtful struct {
	*journal.Entry
	// readErr is set if Lumics could not be read for a step whose outcome is unknown.
	readErr error
}

// settleEarlier looks again at every change that was left unsettled, and returns those that still are.
func (w *work) settleEarlier(call context.Context) (left []doubtful) {
	ids, _ := w.journal.Unsettled() // A folder that cannot be read is reported by what writes or lists it.
	if ids = filter(ids, w.maySettle); len(ids) == 0 || w.company.ID() == "" {
		return nil
	}
	ctx, cancel := task.Share(call, settleShare)
	defer cancel()
	entries, _ := w.journal.Since(ids[0])
	var claims []*journal.Claim
	for _, id := range ids {
		if claim := w.journal.Claim(id); claim != nil {
			claims, entries = append(claims, claim), append(entries, claim.Entry)
		}
	}
	// Every claim is taken before any read, so that no read is older than a change that it judges.
	look := newLookup(w.company)
	// The newest goes first: of two tries at the same thing, the first was already seen to fail.
	for _, claim := range slices.Backward(claims) {
		readErr := resettle(ctx, look, claim.Entry, evidenceOf(claim.Entry, entries))
		open := readErr != nil || slices.ContainsFunc(claim.Steps, (*journal.Step).InDoubt) && time.Since(claim.Time) < lateLanding
		claim.Release(claim.Save() == nil && !open)
		if open {
			left = append(left, doubtful{claim.Entry, readErr})
		}
	}
	return left
}

// maySettle leaves out other callers' changes, which this one must not see, and whose records may not show to its credential.
func (w *work) maySettle(id string) bool {
	if !w.Private {
		return true
	}
	entry, err := w.journal.Read(id)
	return err != nil || w.sees(entry.Author)
}

func resettle(ctx context.Context, look *lookup, entry *journal.Entry, known evidence) (readErr error) {
	// A call that ended with anything applied has given its result.
	told := entry.Has(journal.Applied) && !entry.Has(journal.Pending)
	for _, step := range filter(entry.Steps, (*journal.Step).InDoubt) {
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

// checkUnsettled refuses a change that could repeat an earlier one, or hide what came of it.
func (w *work) checkUnsettled(unsettled []doubtful) error {
	first := w.entry.Steps[0]
	for _, earlier := range unsettled {
		samePlace := slices.ContainsFunc(earlier.Steps, func(s *journal.Step) bool { return s.Kind == first.Kind && s.Subnet.ID() == first.Subnet.ID() })
		repeats := first.Op == Create && earlier.Request == w.entry.Request && earlier.Has(journal.Unknown)
		if repeats || earlier.readErr != nil && (samePlace || time.Since(earlier.Time) < lateLanding) {
			return fault.New(fault.OutcomeUnknown, "Nothing was sent, because the outcome of an earlier change (%s) is still unknown: %v. Check it in Lumics, or try again later.",
				earlier.ID, reason(cmp.Or(earlier.readErr, errListCut)))
		}
	}
	return nil
}

// reason is a clause that says why a read settled nothing.
func reason(err error) string {
	if errors.Is(err, errChangedSince) || errors.Is(err, errListCut) {
		return err.Error()
	}
	return "reading it back failed with " + string(fault.From(err).Code)
}
