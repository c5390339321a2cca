package apply

import (
	"context"
	"errors"
	"slices"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/change/journal"
	"github.com/lumics-mcp/lumics-mcp/internal/change/plan"
	"github.com/lumics-mcp/lumics-mcp/internal/change/values"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
)

// Reasons why a read that succeeded proves nothing.
var (
	errChangedSince = errors.New("the record has since been changed in another way")
	errListCut      = errors.New("the list that would show it may be cut")
)

// evidence is what the journal adds to a read.
type evidence struct {
	changes journal.Journal
	entry   *journal.Entry
	// created holds the ids that the entry's own creates account for, saved or not.
	created map[string]bool
}

func evidenceOf(changes journal.Journal, entry *journal.Entry) evidence {
	known := evidence{changes: changes, entry: entry, created: map[string]bool{}}
	for _, step := range entry.Steps {
		known.created[step.ID] = known.created[step.ID] || step.Op == journal.Create
	}
	return known
}

// made reports whether a journalled create accounts for a record.
func (e evidence) made(id string) bool {
	mentions, _ := e.changes.Mentions(id) // This only rules out records that others made meanwhile.
	return e.created[id] || slices.ContainsFunc(mentions, func(m journal.Mention) bool { return m.Op == journal.Create })
}

// held reports whether a record was still there when a later change deleted its subnet or group.
func (e evidence) held(id string) bool {
	held, _ := e.changes.HeldSince(id, e.entry.LastSent()) // This only keeps a step from being credited with another's effect.
	return held
}

// hides reports whether a later write could account for what a read shows of the step.
func (e evidence) hides(step *journal.Step) bool {
	mentions, _ := e.changes.Mentions(step.ID)
	return slices.ContainsFunc(mentions, func(m journal.Mention) bool {
		later := m.Change.LastSent().After(e.entry.LastSent())
		if m.Change.ID == e.entry.ID {
			later = step.Superseded && !m.Superseded
		}
		overwrites := m.Op == journal.Delete || slices.ContainsFunc(step.After.Fields(), func(field record.Field) bool { return m.After.Get(field.Name).Exists() })
		return later && overwrites && m.Op != journal.Create && (m.Outcome == journal.Applied || m.InDoubt())
	})
}

// couldHaveMade tells a create's record from one that a colleague or a scan made for the same thing.
func (e evidence) couldHaveMade(step *journal.Step, r record.Record) bool {
	telling := step.After.Select("collector", "deviceType", "state", "type")
	if rules := plan.RulesOf(step.RecordKind()); !rules.CreateMayIgnoreAuthored {
		telling = telling.With(rules.AuthoredIn(step.After).Fields()...)
	}
	creator := r.Ref("createdBy")
	return (creator == "" || creator == e.entry.UserID) && values.Has(r, telling)
}

// settle reads what came of a step in doubt, and sets its outcome. It returns the record if the step was applied.
func settle(ctx context.Context, look *plan.Lookup, step *journal.Step, known evidence) (record.Record, error) {
	found, applied, err := seek(ctx, look, step, known)
	if known.entry.Job && errors.Is(err, errChangedSince) {
		step.Reason = journal.Overtaken
	}
	switch {
	case err != nil && step.Outcome == journal.Pending:
		step.Outcome = journal.Unknown
	case err != nil:
	case !applied:
		step.Outcome = journal.NotApplied
	case step.Op == journal.Delete:
		markApplied(step, found)
		observeContents(ctx, look, step)
	case step.Op == journal.Create:
		markFound(step, found)
		known.created[found.ID()] = true
		return found, nil
	default:
		markApplied(step, found)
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
	case err == nil && current.IsZero() && known.held(step.ID):
		return current, false, errChangedSince
	case err != nil || step.Op == journal.Delete:
		return current, current.IsZero(), err
	case current.IsZero():
		return current, false, errChangedSince
	case values.Has(current, step.After):
		return current, true, nil
	case values.Has(current, step.Before) && (step.Stamp == "" || step.Stamp == current.Text("updatedAt")):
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
	twins = values.Filter(twins, func(twin record.Record) bool { return !slices.Contains(step.Twins, twin.ID()) })
	var remade string
	twins = slices.DeleteFunc(twins, func(twin record.Record) bool {
		made := known.made(twin.ID())
		if made {
			remade = twin.ID()
		}
		return made
	})
	if at := slices.IndexFunc(twins, func(twin record.Record) bool { return known.couldHaveMade(step, twin) }); at >= 0 {
		step.TwinOf = remade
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

// Reason is a clause that says why a read settled nothing.
func Reason(err error) string {
	if errors.Is(err, errChangedSince) || errors.Is(err, errListCut) {
		return err.Error()
	}
	return "reading it back failed with " + string(fault.From(err).Code)
}
