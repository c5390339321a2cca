// Package undo plans the reversal of a journalled change.
package undo

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/naming"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/base/remedy"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
	"github.com/lumics-mcp/lumics-mcp/internal/change/journal"
	"github.com/lumics-mcp/lumics-mcp/internal/change/plan"
	"github.com/lumics-mcp/lumics-mcp/internal/change/values"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/lumics/credential"
)

// largeUndo is the most steps of an undo that is no job.
const largeUndo = 256

// freshFor is how long a new record has gathered no history worth a person's approval.
const freshFor = time.Hour

type Change struct{ ID string }

func (c Change) Keys() plan.Keys {
	return plan.Keys{Request: plan.RequestKey("undo", estate.Set{}, []string{c.ID}, record.Record{}), Undoes: naming.Fold(c.ID)}
}

// Fresh reports whether a change is so recent that what it made has no history to lose.
func Fresh(changes journal.View, id string) bool {
	original, err := changes.Heading(id)
	return err == nil && changes.Now().Sub(original.Time) < freshFor
}

// undoing plans the steps that take Lumics from how it is now to how it was before a change.
// It plans only what is still needed, so an undo that was cut short is finished by asking again.
type undoing struct {
	*plan.Draft
	original *journal.Entry
	ids      journal.Successors
	// coming holds the ids of the deleted records that this undo brings back.
	coming map[string]bool
	// owed holds, by id, the update that an earlier undo did not get to give a record that it brought back.
	owed      map[string]*journal.Step
	conflicts []string
}

func (c Change) AddTo(ctx context.Context, d *plan.Draft) error {
	u := &undoing{Draft: d, coming: map[string]bool{}, owed: map[string]*journal.Step{}}
	original, err := undoable(u.Journal, naming.Fold(c.ID))
	if err != nil {
		return err
	}
	if u.original = original; original.Maintains {
		return u.endWindow(ctx, original)
	}
	undone, err := u.Journal.UndoneBy(original.ID)
	if err != nil {
		return journal.Refusal(err)
	}
	u.Undoes, u.Batch, u.DoneBy = original.ID, original.Batch, undone[original.ID]
	u.Fresh = Fresh(u.Journal, original.ID)
	if u.DoneBy != "" {
		return nil
	}
	if u.Unseen = original.InDoubt(); u.Unseen > 0 {
		u.Warn("Only what was seen to be applied is undone. The rest of the change was not seen, and a slow write may still land.")
	}
	if err := u.recall(); err != nil {
		return journal.Refusal(err)
	}
	steps := netEffect(original.Steps)
	if len(steps) > largeUndo || original.Job {
		var sets []estate.Set
		for _, step := range steps {
			sets = append(sets, u.ids.Place(step.Place).Set())
		}
		if err := u.Look.Prefetch(ctx, sets); err != nil {
			return err
		}
	}
	for _, step := range slices.Backward(steps) {
		drop := u.Mark()
		err := u.reverse(ctx, step)
		if original.Job && (fault.Is(err, fault.Conflict) || u.conflicts != nil) {
			// One record that has moved on must not hold back the thousands of a job.
			drop()
			u.leave(step, err)
		} else if err != nil {
			return err
		}
	}
	u.Job = original.Job || len(u.Steps) > largeUndo
	if u.conflicts != nil {
		return fault.New(fault.Conflict, "Nothing was sent, because of what has changed since: %s. To overrule that, make the change yourself with an update or delete.", words.Some(u.conflicts, 20))
	}
	if original.Batch {
		// Devices that go back to the same values then share a request.
		slices.SortStableFunc(u.Steps, func(a, b *journal.Step) int { return strings.Compare(a.After.String(), b.After.String()) })
	}
	for _, step := range u.Steps {
		for _, field := range step.After.Fields() {
			if strings.Count(field.Value.Raw, credential.Redacted) > strings.Count(step.Before.Get(field.Name).Raw, credential.Redacted) {
				u.Warn("The journal keeps no tokens, so %s of %s comes back with [redacted] in place of one.", field.Name, plan.Quote(step.Name))
			}
		}
	}
	return nil
}

// leave adds a step to those that are not reversed, and says why.
func (u *undoing) leave(step *journal.Step, err error) {
	why := words.Some(u.conflicts, 3)
	if err != nil {
		why = strings.Replace(fault.From(err).Message, ", so nothing was sent", "", 1)
	}
	left := &journal.Step{Op: step.Op, Place: step.Place, ID: u.ids.Latest(step.ID), Name: step.Name, Outcome: journal.Skipped, Reason: words.Clip(why, 200)}
	switch step.Op {
	case journal.Create:
		left.Op = journal.Delete
	case journal.Delete:
		left.Op, left.ID, left.Replaces = journal.Create, "", left.ID
	default:
		left.Before, left.After = step.After, step.Before
	}
	u.conflicts, u.Left = nil, append(u.Left, left)
	u.Warn("The %s %s is left as it is: %s", step.RecordKind().Noun, plan.Quote(step.Name), why)
}

func undoable(changes journal.View, id string) (*journal.Entry, error) {
	original, err := changes.Read(id)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, journal.Refusal(err)
	}
	if err != nil || !changes.Sees(original.Author) {
		missing := fault.New(fault.NotFound, "The journal has no change %s for this company.", plan.Quote(id)).Advising(remedy.FindChange, "")
		if unread := changes.Import(); unread != nil {
			missing = missing.Adding("%v.", unread)
		}
		return nil, missing
	}
	switch {
	case original.Steps[0].Op == journal.Revoke:
		return nil, fault.Invalid("Token revocation cannot be undone. Sign in again to get a new token, and give it to each program that needs one.")
	case original.Maintains:
		// Its end rests on how the devices are, whatever came of its steps.
		return original, nil
	case original.Has(journal.Pending):
		return nil, fault.New(fault.Locked, "Change %s is still under way. Try again when it has ended.", id)
	case original.Has(journal.Unknown) && !original.Has(journal.Applied):
		return nil, fault.New(fault.OutcomeUnknown, "It is not known whether change %s was applied, so nothing was sent.", id).Advising(remedy.ReadEarlierValues, "")
	default:
		return original, nil
	}
}

// netEffect gives the applied steps, less a create that the change took back. It merges the update of a record that the change made into its create.
func netEffect(steps []*journal.Step) []*journal.Step {
	made := map[string]*journal.Step{}
	for _, step := range steps {
		if step.Op == journal.Create {
			made[step.ID] = step
		} else if create := made[step.ID]; create != nil && step.Outcome == journal.Applied {
			create.After = create.After.With(step.After.Fields()...)
		}
	}
	kept := map[*journal.Step]bool{}
	for _, step := range journal.Standing(steps) {
		kept[step] = true
	}
	return values.Filter(steps, func(s *journal.Step) bool {
		return s.Outcome == journal.Applied && (made[s.ID] == nil || kept[s])
	})
}

func (u *undoing) reverse(ctx context.Context, step *journal.Step) error {
	if step.Op == journal.Delete {
		return u.restoreDeleted(ctx, step)
	}
	set := u.ids.Place(step.Place).Set()
	current, err := u.Look.Record(ctx, set, u.ids.Latest(step.ID))
	switch {
	case err != nil:
		return err
	case current.IsZero() && step.Op != journal.Create && !u.Batch:
		return fault.New(fault.Conflict, "The %s %s no longer exists, so nothing was sent. If it was deleted here, undo that change first.", set.Kind.Noun, plan.Quote(step.Name))
	case current.IsZero():
		u.Warn("The %s %s no longer exists.", set.Kind.Noun, plan.Quote(step.Name))
		return nil
	case step.Op == journal.Create:
		return u.removeCreated(ctx, set, step, current)
	}
	return u.revert(ctx, set, step, current)
}

// untouched reports whether a field still has the value that a step gave it, and otherwise adds a conflict.
func (u *undoing) untouched(set estate.Set, current record.Record, given record.Field) bool {
	wanted := u.ids.References(set.Kind, record.Of(given))
	if values.Has(u.ids.References(set.Kind, current), wanted) {
		return true
	}
	shown, _ := credential.WithoutSecrets(current)
	u.conflict(set, current, record.Difference{Path: given.Name, Before: json.RawMessage(given.Value.Raw), After: json.RawMessage(shown.Get(given.Name).Raw)})
	return false
}

func (u *undoing) conflict(set estate.Set, current record.Record, edit record.Difference) {
	was := "left empty"
	if !values.Blank(gjson.ParseBytes(edit.Before)) {
		was = "set to " + words.Clip(string(edit.Before), 200)
	}
	u.conflicts = append(u.conflicts, fmt.Sprintf("%s of %s was %s but is now %s", edit.Path, plan.Quote(set.Kind.Label(current)), was, words.Clip(cmp.Or(string(edit.After), "null"), 200)))
}

// removeCreated deletes a record only if all of it is as the change left it.
func (u *undoing) removeCreated(ctx context.Context, set estate.Set, step *journal.Step, current record.Record) error {
	for _, edit := range plan.EditsSince(step, u.ids.References(set.Kind, step.After), u.ids.References(set.Kind, current)) {
		u.conflict(set, current, edit)
	}
	others, err := u.Dependants(ctx, set.Kind, current)
	if err != nil {
		return err
	}
	if others != nil {
		u.conflicts = append(u.conflicts, fmt.Sprintf("%s now has %s", plan.Quote(step.Name), plan.Tally(others)))
	}
	return u.AddDelete(ctx, set, current, nil)
}

func (u *undoing) revert(ctx context.Context, set estate.Set, step *journal.Step, current record.Record) error {
	var fields []record.Field
	now, before := u.ids.References(set.Kind, current), values.AsSet(u.ids.References(set.Kind, step.Before))
	for _, given := range values.AsSet(step.After).Fields() {
		was := record.Field{Name: given.Name, Value: values.OrNull(before.Get(given.Name))}
		switch {
		case values.Has(now, record.Of(was)) || !u.untouched(set, current, given):
		case step.Op == journal.Discovery && values.Blank(was.Value):
			u.Warn("%s of %s had no value, and Lumics cannot clear it.", given.Name, plan.Quote(step.Name))
		case given.Name == values.Modules:
			fields = append(fields, u.revertedModules(current, was.Value, given.Value))
		default:
			fields = append(fields, record.Field{Name: was.Name, Value: reverted(current.Get(was.Name), was.Value, given.Value)})
		}
	}
	wanted, err := u.checkReferences(ctx, set.Kind, step.Name, record.Of(fields...))
	if parent := wanted.Ref("parent"); err == nil && plan.RulesOf(set.Kind).Nests && parent != "" {
		err = plan.CheckAncestry(ctx, u.Company, current, parent)
	}
	if err == nil && set.Kind == estate.Address && wanted.Get("ipAddress").Exists() {
		var subnet record.Record
		subnet, err = u.Look.Record(ctx, estate.Subnets, set.Subnet.ID())
		u.warnIfOutside(subnet, wanted)
	}
	if err != nil {
		return err
	}
	return u.AddUpdate(ctx, step.Op, set, current, wanted, u.ids.All(step.Twins))
}

// reverted is the value that takes a field back, whether Lumics merges objects or replaces them.
// At any depth, it keeps the members that the change left alone, those that the journal leaves out among them.
func reverted(current, before, after record.Value) record.Value {
	if !after.IsObject() {
		return before
	}
	merged := record.Of(record.Members(current)...)
	for _, member := range slices.Concat(record.Members(after), record.Members(before)) {
		was, given, now := record.At(before, member.Name), record.At(after, member.Name), record.At(current, member.Name)
		switch {
		case member.Name == "_id" || values.Same(was, given):
			continue
		case !was.Exists() && now.IsArray():
			was = record.ValueOf([]string{})
		}
		merged = merged.With(record.Field{Name: member.Name, Value: reverted(now, values.OrNull(was), given)})
	}
	return record.ValueOf(merged)
}

// revertedModules removes each added module whole, since what was discovered in it would keep it alive. One that has been given a secret is a conflict.
func (u *undoing) revertedModules(device record.Record, before, after record.Value) record.Field {
	now := values.Settings(device.Get(values.Modules))
	modules := record.Of(record.Members(reverted(now, before, after))...)
	for _, module := range record.Members(after) {
		if !values.Blank(record.At(before, module.Name)) {
			continue
		}
		if _, secrets := credential.WithoutSecrets(record.Parse(record.At(now, module.Name).Raw)); secrets != nil {
			u.conflicts = append(u.conflicts, fmt.Sprintf("the module %s of %s has been given a secret", module.Name, plan.Quote(estate.Device.Label(device))))
		}
		modules = modules.With(record.Set(module.Name, nil))
	}
	return record.Set(values.Modules, modules)
}

// checkReferences blanks a reference to a record that is gone, and refuses that for an indispensable one.
func (u *undoing) checkReferences(ctx context.Context, kind *estate.Kind, name string, fields record.Record) (record.Record, error) {
	for _, reference := range kind.References {
		id := fields.Ref(reference.Field)
		if id == "" || u.coming[id] {
			continue
		}
		target, err := u.Look.Record(ctx, reference.Set(), id)
		switch {
		case err != nil:
			return fields, err
		case !target.IsZero():
		case slices.Contains(plan.RulesOf(kind).Indispensable, reference.Field):
			return fields, fault.New(fault.Conflict, "The %s %s that %s had no longer exists, so nothing was sent. If it was deleted here, undo that change first.", reference.Field, id, plan.Quote(name))
		default:
			u.Warn("The %s of %s no longer exists, so that is left empty.", reference.Field, plan.Quote(name))
			fields = fields.With(record.Set(reference.Field, nil))
		}
	}
	return fields, nil
}
