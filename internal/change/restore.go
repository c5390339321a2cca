package change

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/change/journal"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
)

// ownedByLumics are the fields that no write can restore.
var ownedByLumics = strings.Fields(`id _id __v __t company adminGroup createdAt createdBy updatedAt updatedBy
	ipSubnet usedCount addressCount lastScan scanProgress scanHistory needsRestart`)

// restoreDeleted plans to bring back a deleted record and what went with it.
func (u *undoing) restoreDeleted(ctx context.Context, step *journal.Step) error {
	deleted := journal.Held{Place: step.Place, ID: step.ID, Record: step.Before.Without(ownedByLumics...), Twins: step.Twins}
	if _, err := u.restore(ctx, deleted); err != nil {
		return err
	}
	u.warn("The %s comes back without %s.", kindOf(step).Noun, strings.Replace(lostWith[kindOf(step)], "the same id", "its old id", 1))
	var skipped []journal.Held
	for _, held := range step.Contents {
		current, err := u.restore(ctx, held)
		if !current.IsZero() {
			if err := u.reattach(ctx, held, current, step); err != nil {
				return err
			}
		}
		if fault.Is(err, fault.Conflict) {
			skipped = append(skipped, held)
		} else if err != nil {
			return err
		}
	}
	if skipped != nil {
		u.warn("Not restored, because the same record or its subnet has been created again since: %s.", tally(skipped))
	}
	return nil
}

// restore plans to create a record again, or returns it if it exists.
func (u *undoing) restore(ctx context.Context, held journal.Held) (current record.Record, err error) {
	place, id := u.ids.place(held.Place), u.ids.latest(held.ID)
	set := setOf(place)
	name, inNewSubnet := set.Kind.Label(held.Record), u.coming[place.Subnet.ID()]
	if !inNewSubnet {
		if current, err = u.look.record(ctx, set, id); err != nil || !current.IsZero() || held.Survived {
			if id != held.ID && !held.Survived {
				u.resume(current)
			}
			return current, err
		}
	}
	if set.Kind == estate.Address && !inNewSubnet {
		subnet, err := u.look.record(ctx, estate.Subnets, place.Subnet.ID())
		if err != nil || subnet.IsZero() {
			return current, cmp.Or[error](err, fault.New(fault.Conflict, "The subnet %s that held %s no longer exists, so nothing was sent. If it was deleted here, undo that change first.", estate.Subnet.Label(place.Subnet), name))
		}
		u.warnIfOutside(subnet, held.Record)
	}
	fields, err := u.checkReferences(ctx, set.Kind, name, u.ids.references(set.Kind, held.Record))
	if err != nil {
		return current, err
	}
	twins := u.ids.all(held.Twins)
	if !inNewSubnet {
		if err := u.checkNeighbours(ctx, set, fields, twins); err != nil {
			return current, err
		}
	}
	u.coming[id] = true
	u.add(&journal.Step{Op: Create, Place: place, After: fields, Twins: twins, Replaces: id}, record.Record{})
	return current, nil
}

func (u *undoing) warnIfOutside(subnet, address record.Record) {
	addr, _ := estate.Addr(address)
	if prefix, known := estate.Prefix(subnet); known && !prefix.Contains(addr) {
		u.warn("An address comes back outside its subnet, which is now %s.", prefix)
	}
}

// resume plans the update that a restored record is still owed, less the fields that have changed since.
func (u *undoing) resume(current record.Record) {
	owed := u.owed[current.ID()]
	if owed == nil {
		return
	}
	fields := filter(owed.After.Fields(), func(field record.Field) bool { return has(current, owed.Before.Select(field.Name)) })
	step := &journal.Step{Op: Update, Place: owed.Place}
	step.Before, step.After = difference(current, record.Of(fields...))
	u.add(step, current)
}

// reattach points a record that outlived a delete at the deleted one's successor, unless someone has given it another.
func (u *undoing) reattach(ctx context.Context, held journal.Held, current record.Record, deleted *journal.Step) error {
	set, successor := setOf(held.Place), u.ids.latest(deleted.ID)
	for _, reference := range set.Kind.References {
		now := current.Ref(reference.Field)
		if held.Record.Ref(reference.Field) != deleted.ID || now != "" && u.ids.latest(now) != successor || now == successor && !u.coming[now] {
			continue
		}
		if set.Kind == estate.Group {
			if err := checkAncestry(ctx, u.company, current, u.ids.latest(deleted.Before.Ref("parent"))); fault.Is(err, fault.InvalidInput) {
				return fault.New(fault.Conflict, "Groups have been moved since, and restoring %s would put %s inside itself, so nothing was sent. Move them back first.", quote(deleted.Name), quote(set.Kind.Label(current)))
			} else if err != nil {
				return err
			}
		}
		u.add(&journal.Step{
			Op: Update, Place: held.Place, After: record.Of(record.Set(reference.Field, successor)),
			Before: record.Of(record.Field{Name: reference.Field, Value: orNull(current.Get(reference.Field))}),
		}, current)
	}
	return nil
}

// completeRestored sets the fields that a create ignored, as Lumics may for all but the documented ones, and says which still differ.
func (w *work) completeRestored(ctx context.Context) {
	planned := len(w.entry.Steps)
	for _, step := range reserved(w.entry.Steps) {
		if update := completion(step, w.replies[step].asked, w.replies[step].record); update != nil {
			w.add(update, w.replies[step].record)
		}
	}
	// A failure shows in the steps' outcomes.
	_ = w.perform(ctx, slices.Clone(w.entry.Steps[planned:]))
}

// completion is the update that gives a restored record what its create ignored, or nil.
func completion(create *journal.Step, asked, stored record.Record) *journal.Step {
	before, after := difference(stored, lacking(stored, asked))
	if len(after.Fields()) == 0 {
		return nil
	}
	return &journal.Step{Op: Update, Place: create.Place, ID: create.ID, Name: create.Name, Before: before, After: after, Outcome: journal.NotSent}
}
