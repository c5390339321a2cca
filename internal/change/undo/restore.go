package undo

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/naming"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/change/journal"
	"github.com/lumics-mcp/lumics-mcp/internal/change/plan"
	"github.com/lumics-mcp/lumics-mcp/internal/change/values"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
)

// restoreDeleted plans to bring back a deleted record and what went with it.
func (u *undoing) restoreDeleted(ctx context.Context, step *journal.Step) error {
	var lost []string
	for _, field := range values.Only(step.Before, plan.RulesOf(step.RecordKind()).Unrestorable).Fields() {
		lost = append(lost, field.Name)
	}
	if lost != nil {
		u.Warn("Not restored, because the %s gets them when it is enrolled: %s.", step.RecordKind().Noun, strings.Join(lost, ", "))
	}
	deleted := journal.Held{Place: step.Place, ID: step.ID, Record: step.Before.Without(plan.OwnedByLumics...).Without(lost...), Twins: step.Twins}
	if err := u.leaveMaintenanceToWindows(&deleted); err != nil {
		return err
	}
	if err := u.checkNameIsFree(ctx, step); err != nil {
		return err
	}
	if _, err := u.restore(ctx, deleted); err != nil {
		return err
	}
	u.Warn("The %s comes back without %s.", step.RecordKind().Noun, strings.Replace(plan.RulesOf(step.RecordKind()).LostWith, "the same id", "its old id", 1))
	var skipped []journal.Held
	for _, held := range step.Contents {
		planned := len(u.Steps)
		current, err := u.restore(ctx, held)
		if !current.IsZero() {
			if err := u.reattach(ctx, held, current, step, u.Steps[planned:]); err != nil {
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
		u.Warn("Not restored, because the same record or its subnet has been created again since: %s.", plan.Tally(skipped))
	}
	return nil
}

// checkNameIsFree refuses to bring back a device whose name another has taken since, which is likely to be its replacement.
func (u *undoing) checkNameIsFree(ctx context.Context, deleted *journal.Step) error {
	if deleted.RecordKind() != estate.Device {
		return nil
	}
	namesakes, err := u.Look.Alike(ctx, estate.Devices, deleted.Before.Select("name"))
	known := u.ids.All(slices.Concat(deleted.Alike, deleted.Twins, []string{deleted.ID}))
	for _, other := range namesakes {
		// Older entries do not say who shared the name then, or who did but for an accent.
		created, _ := other.Time("createdAt")
		spelledAlike := naming.Spelling(other.Text("name")) == naming.Spelling(deleted.Before.Text("name"))
		if !slices.Contains(known, other.ID()) && (u.original.Version >= 3 && spelledAlike || created.After(u.original.Time) && !slices.Contains(slices.Collect(maps.Values(u.ids)), other.ID())) {
			return fault.New(fault.Conflict, "That would duplicate the name of the device %s (id %s), which has taken it since, so nothing was sent. Rename or delete that one first.", plan.Quote(deleted.Name), other.ID())
		}
	}
	return err
}

// restore plans to create a record again, or returns it if it exists.
func (u *undoing) restore(ctx context.Context, held journal.Held) (current record.Record, err error) {
	place, id := u.ids.Place(held.Place), u.ids.Latest(held.ID)
	set := place.Set()
	name, inNewSubnet := set.Kind.Label(held.Record), u.coming[place.Subnet.ID()]
	if !inNewSubnet {
		if current, err = u.Look.Record(ctx, set, id); err != nil || !current.IsZero() || held.Survived {
			if id != held.ID && !held.Survived {
				u.resume(current)
			}
			return current, err
		}
	}
	if set.Kind == estate.Address && !inNewSubnet {
		subnet, err := u.Look.Record(ctx, estate.Subnets, place.Subnet.ID())
		if err != nil || subnet.IsZero() {
			return current, cmp.Or[error](err, fault.New(fault.Conflict, "The subnet %s that held %s no longer exists, so nothing was sent. If it was deleted here, undo that change first.", estate.Subnet.Label(place.Subnet), name))
		}
		u.warnIfOutside(subnet, held.Record)
	}
	fields, err := u.checkReferences(ctx, set.Kind, name, u.ids.References(set.Kind, held.Record))
	if err != nil {
		return current, err
	}
	twins := u.ids.All(held.Twins)
	step := &journal.Step{Op: journal.Create, Place: place, After: fields, Twins: twins, Replaces: id}
	if !inNewSubnet {
		if step.Alike, err = u.CheckNeighbours(ctx, set, fields, twins); err != nil {
			return current, err
		}
		list, _ := u.Look.List(ctx, set)
		step.Unlisted = list.Doubt != ""
	}
	u.coming[id] = true
	u.Add(step, record.Record{})
	return current, nil
}

func (u *undoing) warnIfOutside(subnet, address record.Record) {
	addr, _ := estate.Addr(address)
	if prefix, known := estate.Prefix(subnet); known && !prefix.Contains(addr) {
		u.Warn("An address comes back outside its subnet, which is now %s.", prefix)
	}
}

// resume plans the update that a restored record is still owed, less the fields that have changed since.
func (u *undoing) resume(current record.Record) {
	owed := u.owed[current.ID()]
	if owed == nil {
		return
	}
	fields := values.Filter(owed.After.Fields(), func(field record.Field) bool { return values.Has(current, owed.Before.Select(field.Name)) })
	step := &journal.Step{Op: journal.Update, Place: owed.Place}
	// A step that was never sent still has the old ids of the records that have come back since.
	step.Before, step.After = values.Difference(current, u.ids.References(owed.RecordKind(), record.Of(fields...)))
	u.Add(step, current)
}

// reattach points a record that outlived a delete at the deleted one's successor, unless someone has given it another.
// It joins the update that was resumed for the record, if any, since a second step would take the first for someone's edit.
func (u *undoing) reattach(ctx context.Context, held journal.Held, current record.Record, deleted *journal.Step, resumed []*journal.Step) error {
	set, successor := held.Set(), u.ids.Latest(deleted.ID)
	for _, reference := range set.Kind.References {
		now := current.Ref(reference.Field)
		if held.Record.Ref(reference.Field) != deleted.ID || now != "" && u.ids.Latest(now) != successor || now == successor && !u.coming[now] {
			continue
		}
		if plan.RulesOf(set.Kind).Nests {
			if err := plan.CheckAncestry(ctx, u.Company, current, u.ids.Latest(deleted.Before.Ref("parent"))); fault.Is(err, fault.InvalidInput) {
				return fault.New(fault.Conflict, "Groups have been moved since, and restoring %s would put %s inside itself, so nothing was sent. Move them back first.", plan.Quote(deleted.Name), plan.Quote(set.Kind.Label(current)))
			} else if err != nil {
				return err
			}
		}
		before, after := record.Field{Name: reference.Field, Value: values.OrNull(current.Get(reference.Field))}, record.Set(reference.Field, successor)
		if len(resumed) > 0 {
			resumed[0].Before, resumed[0].After = resumed[0].Before.With(before), resumed[0].After.With(after)
		} else {
			u.Add(&journal.Step{Op: journal.Update, Place: held.Place, Before: record.Of(before), After: record.Of(after)}, current)
		}
	}
	return nil
}
