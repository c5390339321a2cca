package change

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/base/remedy"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
	"github.com/lumics-mcp/lumics-mcp/internal/change/journal"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
)

// undoing plans the steps that take Lumics from how it is now to how it was before a change.
// It plans only what is still needed, so an undo that was cut short is finished by asking again.
type undoing struct {
	*work
	ids successors
	// coming holds the ids of the deleted records that this undo brings back.
	coming map[string]bool
	// owed holds, by id, the update that an earlier undo did not get to give a record that it brought back.
	owed      map[string]*journal.Step
	conflicts []string
}

func (w *work) planUndo(ctx context.Context) error {
	entries, unread := w.journal.Since("")
	original, err := w.undoable(entries, unread)
	if err != nil {
		return err
	}
	w.entry.Undoes, w.entry.Batch = original.ID, original.Batch
	if w.settledBy = undoneBy(entries)[original.ID]; w.settledBy != "" {
		return nil
	}
	if w.entry.Unseen = unseen(original); w.entry.Unseen > 0 {
		w.warn("Only what was seen to be applied is undone. The rest of the change was not seen, and a slow write may still land.")
	}
	u := &undoing{work: w, ids: successors{}, coming: map[string]bool{}, owed: map[string]*journal.Step{}}
	for _, entry := range entries {
		u.ids.learn(entry.Steps)
		for _, step := range entry.Steps {
			if entry.Undoes == original.ID && step.Op == Update && step.Outcome != journal.Applied && u.owed[step.ID] == nil {
				u.owed[step.ID] = step
			}
		}
	}
	for _, step := range slices.Backward(netEffect(original.Steps)) {
		if err := u.reverse(ctx, step); err != nil {
			return err
		}
	}
	if u.conflicts != nil {
		return fault.New(fault.Conflict, "Nothing was sent, because of what has changed since: %s. To overrule that, make the change yourself with an update or delete.", words.Some(u.conflicts, 20))
	}
	if original.Batch {
		// Devices that go back to the same values then share a request.
		slices.SortStableFunc(w.entry.Steps, func(a, b *journal.Step) int { return strings.Compare(a.After.String(), b.After.String()) })
	}
	for _, step := range w.entry.Steps {
		if err := w.Permit(w.toolOf(step)); err != nil {
			return err
		}
		for _, field := range step.After.Fields() {
			if strings.Contains(field.Value.Raw, "[redacted]") {
				w.warn("The journal keeps no tokens, so %s of %s comes back with [redacted] in place of one.", field.Name, quote(step.Name))
			}
		}
	}
	return nil
}

func (w *work) undoable(entries []*journal.Entry, unread error) (*journal.Entry, error) {
	id, own := fold(w.Targets[0]), w.visible(entries)
	at := slices.IndexFunc(own, func(entry *journal.Entry) bool { return entry.ID == id })
	if at < 0 {
		err := fault.New(fault.NotFound, "The journal has no change %s for this company.", quote(id)).Advising(remedy.FindChange, "")
		if unread != nil {
			err = err.Adding("%v.", unread)
		}
		return nil, err
	}
	switch original := own[at]; {
	case original.Steps[0].Op == Revoke:
		return nil, fault.Invalid("Token revocation cannot be undone. Sign in again to get a new token, and give it to each program that needs one.")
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
		if step.Op == Create {
			made[step.ID] = step
		} else if create := made[step.ID]; create != nil && step.Outcome == journal.Applied {
			create.After = create.After.With(step.After.Fields()...)
		}
	}
	kept := reserved(steps)
	return filter(steps, func(s *journal.Step) bool {
		return s.Outcome == journal.Applied && (made[s.ID] == nil || slices.Contains(kept, s))
	})
}

// toolOf names the tool whose work a step does.
func (w *work) toolOf(step *journal.Step) string {
	switch {
	case w.entry.Batch:
		return "batch_update_devices"
	case step.Op == Discovery:
		return "update_device_last_discovery"
	case kindOf(step) == estate.Address:
		return string(step.Op) + "_ipaddress"
	}
	return string(step.Op) + "_" + strings.TrimSuffix(step.Kind, "s")
}

func (u *undoing) reverse(ctx context.Context, step *journal.Step) error {
	if step.Op == Delete {
		return u.restoreDeleted(ctx, step)
	}
	set := setOf(u.ids.place(step.Place))
	current, err := u.look.record(ctx, set, u.ids.latest(step.ID))
	switch {
	case err != nil:
		return err
	case current.IsZero() && step.Op != Create && !u.entry.Batch:
		return fault.New(fault.Conflict, "The %s %s no longer exists, so nothing was sent. If it was deleted here, undo that change first.", set.Kind.Noun, quote(step.Name))
	case current.IsZero():
		u.warn("The %s %s no longer exists.", set.Kind.Noun, quote(step.Name))
		return nil
	case step.Op == Create:
		return u.removeCreated(ctx, set, step, current)
	}
	return u.revert(ctx, set, step, current)
}

// untouched reports whether a field still has the value that a step gave it, and otherwise adds a conflict.
func (u *undoing) untouched(set estate.Set, current record.Record, given record.Field) bool {
	wanted := u.ids.references(set.Kind, record.Of(given))
	if has(u.ids.references(set.Kind, current), wanted) {
		return true
	}
	shown, _ := journal.WithoutSecrets(current)
	was := "left empty"
	if !blank(given.Value) {
		was = "set to " + words.Clip(given.Value.Raw, 200)
	}
	u.conflicts = append(u.conflicts, fmt.Sprintf("%s of %s was %s but is now %s",
		given.Name, quote(set.Kind.Label(current)), was, words.Clip(orNull(shown.Get(given.Name)).Raw, 200)))
	return false
}

func (u *undoing) removeCreated(ctx context.Context, set estate.Set, step *journal.Step, current record.Record) error {
	for _, field := range step.After.Without("modules").With(authoredIn(set.Kind, step.After).Fields()...).Fields() {
		u.untouched(set, current, field)
	}
	contents, err := u.contentsOf(ctx, set.Kind, current)
	if err != nil {
		return err
	}
	if others := filter(contents, func(held journal.Held) bool { return !u.deletes(held.ID) }); others != nil {
		u.conflicts = append(u.conflicts, fmt.Sprintf("%s now depend on %s", tally(others), quote(step.Name)))
	}
	return u.addDelete(ctx, set, current, nil)
}

func (u *undoing) revert(ctx context.Context, set estate.Set, step *journal.Step, current record.Record) error {
	var fields []record.Field
	now, before := u.ids.references(set.Kind, current), u.ids.references(set.Kind, step.Before)
	for _, given := range step.After.Fields() {
		was := record.Field{Name: given.Name, Value: orNull(before.Get(given.Name))}
		switch {
		case has(now, record.Of(was)) || !u.untouched(set, current, given):
		case step.Op == Discovery && blank(was.Value):
			u.warn("%s of %s had no value, and Lumics cannot clear it.", given.Name, quote(step.Name))
		default:
			fields = append(fields, record.Field{Name: was.Name, Value: reverted(current.Get(was.Name), was.Value, given.Value)})
		}
	}
	wanted, err := u.checkReferences(ctx, set.Kind, step.Name, record.Of(fields...))
	if parent := wanted.Ref("parent"); err == nil && set.Kind == estate.Group && parent != "" {
		err = checkAncestry(ctx, u.company, current, parent)
	}
	if err == nil && set.Kind == estate.Address && wanted.Get("ipAddress").Exists() {
		var subnet record.Record
		subnet, err = u.look.record(ctx, estate.Subnets, set.Subnet.ID())
		u.warnIfOutside(subnet, wanted)
	}
	if err != nil {
		return err
	}
	return u.addUpdate(ctx, step.Op, set, current, wanted, u.ids.all(step.Twins))
}

// reverted is the value that takes a field back, whether Lumics merges objects or replaces them.
// It keeps the members that the journal leaves out.
func reverted(current, before, after record.Value) record.Value {
	if !after.IsObject() {
		return before
	}
	merged := record.Of(record.Members(current)...)
	for _, member := range record.Members(after) {
		if member.Value = null; current.Get(member.Name).IsArray() {
			member.Value = record.ValueOf([]string{})
		}
		if member.Name != "_id" {
			merged = merged.With(member)
		}
	}
	return record.ValueOf(merged.With(record.Members(before)...))
}

// checkReferences blanks a reference to a record that is gone, and refuses that for a device, which needs its collector.
func (u *undoing) checkReferences(ctx context.Context, kind *estate.Kind, name string, fields record.Record) (record.Record, error) {
	for _, reference := range kind.References {
		id := fields.Ref(reference.Field)
		if id == "" || u.coming[id] {
			continue
		}
		target, err := u.look.record(ctx, reference.Set(), id)
		switch {
		case err != nil:
			return fields, err
		case !target.IsZero():
		case kind == estate.Device:
			return fields, fault.New(fault.Conflict, "The collector %s that %s had no longer exists, so nothing was sent. If it was deleted here, undo that change first.", id, quote(name))
		default:
			u.warn("The %s of %s no longer exists, so that is left empty.", reference.Field, quote(name))
			fields = fields.With(record.Set(reference.Field, nil))
		}
	}
	return fields, nil
}
