package change

import (
	"context"
	"slices"
	"strings"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
	"github.com/lumics-mcp/lumics-mcp/internal/change/journal"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/network/metrics"
)

// plan reads the call's targets, and works out its steps and their consequences.
func (w *work) plan(ctx context.Context) error {
	switch w.Op {
	case Revoke:
		w.add(&journal.Step{Op: Revoke}, record.Record{})
		w.warn("Every program that uses one of this user's tokens stops working, this server too. It cannot be undone.")
		return nil
	case Create:
		return w.planCreate(ctx)
	case Delete:
		return w.planDelete(ctx)
	case Allocate:
		return w.planAllocation(ctx)
	case Undo:
		return w.planUndo(ctx)
	}
	return w.planUpdate(ctx)
}

// add puts a step in the plan. current is its target, if that exists yet.
func (w *work) add(step *journal.Step, current record.Record) {
	step.Outcome = journal.NotSent
	if !current.IsZero() {
		step.ID, step.Name, w.current[current.ID()] = current.ID(), kindOf(step).Label(current), current
	} else if step.Op == Create {
		step.Name = kindOf(step).Label(step.After)
	}
	if (step.Op == Update || step.Op == Discovery) && len(step.After.Fields()) == 0 {
		w.idle = append(w.idle, step)
	} else {
		w.entry.Steps = append(w.entry.Steps, step)
	}
}

func (w *work) planCreate(ctx context.Context) error {
	fields, err := checkFields(ctx, w.company, w.Set, w.Fields, record.Record{})
	if err != nil {
		return err
	}
	step := &journal.Step{Op: Create, Place: placeOf(w.Set), After: fields}
	w.add(step, record.Record{})
	twins, err := w.look.twins(ctx, w.Set, fields)
	if err != nil {
		return err
	}
	for _, twin := range twins {
		if w.settledBy = w.creatorOf(twin, fields); w.settledBy != "" {
			step.ID, step.Outcome, w.replies[step] = twin.ID(), journal.Applied, reply{record: twin}
			return nil
		}
	}
	return w.checkNeighbours(ctx, w.Set, fields, nil)
}

// creatorOf names the same request by which this caller made a record that still has the fields, or is empty.
func (w *work) creatorOf(existing, fields record.Record) string {
	if _, differing := difference(existing, fields); len(differing.Fields()) > 0 {
		return ""
	}
	// Without the entry, the repeat is refused as a duplicate.
	entries, _ := w.journal.Select(func(h journal.Heading) bool { return w.sees(h.Author) })
	for _, entry := range entries {
		if entry.Request == w.entry.Request && slices.ContainsFunc(entry.Steps, func(s *journal.Step) bool { return s.Op == Create && s.ID == existing.ID() }) {
			return entry.ID
		}
	}
	return ""
}

func (w *work) planUpdate(ctx context.Context) error {
	if len(w.Fields.Fields()) == 0 {
		return fault.Invalid("No field to change was given. Add at least one.")
	}
	targets, err := w.readTargets(ctx)
	if err != nil {
		return err
	}
	var fields record.Record
	if w.Op == Discovery {
		fields, err = discoveryFields(targets[0], w.Fields)
	} else {
		fields, err = checkFields(ctx, w.company, w.Set, w.Fields, targets[0])
	}
	if err != nil {
		return err
	}
	planned := map[string]record.Record{}
	for _, current := range targets {
		key := identity(w.Set.Kind, current.With(fields.Fields()...))
		if other, taken := planned[key]; taken && identity(w.Set.Kind, other) != identity(w.Set.Kind, current) {
			return fault.New(fault.Conflict, "That would make duplicates of %s, so nothing was sent. Give each its own name or address.", some(w.Set.Kind, []record.Record{other, current}))
		}
		planned[key] = current
		if err := w.addUpdate(ctx, w.Op, w.Set, current, fields, nil); err != nil {
			return err
		}
	}
	if w.Batch {
		w.batchBody = fields
	}
	for _, field := range []string{"name", "ipAddress"} {
		if len(targets) > 1 && fields.Get(field).Exists() {
			w.warn("All %d devices would have the same %s.", len(targets), field)
		}
	}
	return nil
}

func (w *work) readTargets(ctx context.Context) ([]record.Record, error) {
	if w.Batch {
		return w.company.FindAll(ctx, w.Set, w.Targets)
	}
	target, err := w.company.Get(ctx, w.Set, w.Targets[0])
	return []record.Record{target}, err
}

// addUpdate plans to give a record the fields. It may come to duplicate only the records in tolerated.
func (w *work) addUpdate(ctx context.Context, op journal.Op, set estate.Set, current, fields record.Record, tolerated []string) error {
	step := &journal.Step{Op: op, Place: placeOf(set)}
	step.Before, step.After = difference(current, fields)
	w.add(step, current)
	changed := current.With(step.After.Fields()...)
	if set.Kind == estate.Component || identity(set.Kind, changed) == identity(set.Kind, current) {
		return nil
	}
	twins, err := w.look.twins(ctx, set, current)
	if step.Twins = idsOf(twins); err != nil {
		return err
	}
	if set.Kind == estate.Subnet && set.Kind.Label(changed) != step.Name {
		if err := w.checkRange(ctx, current, changed); err != nil {
			return err
		}
	}
	return w.checkNeighbours(ctx, set, changed, tolerated)
}

func discoveryFields(device, asked record.Record) (record.Record, error) {
	keys, module := metrics.Modules(device), asked.Text("module")
	at := slices.IndexFunc(keys, func(key string) bool {
		return strings.EqualFold(key, module) || strings.EqualFold(device.Text("modules."+key+".module"), module)
	})
	if at < 0 {
		return asked, fault.Invalid("%s has no module %q. Its modules are: %s.", estate.Device.Label(device), words.Clip(module, 60), strings.Join(keys, ", "))
	}
	return record.Of(record.Field{Name: "modules." + keys[at] + ".lastDiscovery", Value: asked.Get("date")}), nil
}

func (w *work) planDelete(ctx context.Context) error {
	target, err := w.company.Get(ctx, w.Set, w.Targets[0])
	if err != nil {
		return err
	}
	contents, err := w.contentsOf(ctx, w.Set.Kind, target)
	if err != nil {
		return err
	}
	w.warnOfContents(w.Set.Kind, contents)
	return w.addDelete(ctx, w.Set, target, contents)
}

func (w *work) addDelete(ctx context.Context, set estate.Set, target record.Record, contents []journal.Held) error {
	twins, err := w.look.twins(ctx, set, target)
	w.add(&journal.Step{Op: Delete, Place: placeOf(set), Before: target, Twins: idsOf(twins), Contents: contents}, target)
	w.warn("Undo can create the %s again, but not with %s. That needs the right to create, which some Lumics roles lack.", set.Kind.Noun, lostWith[set.Kind])
	if _, secrets := journal.WithoutSecrets(target); secrets != nil {
		w.warn("The journal keeps no secrets, so undo cannot restore %s.", words.Some(secrets, 5))
	}
	return err
}

// lostWith says what a delete takes for good.
var lostWith = map[*estate.Kind]string{
	estate.Device:    "the same id, its metric history or its components",
	estate.Collector: "the same id or its enrolment",
	estate.Subnet:    "the same id or its scan history",
	estate.Address:   "the same id or its scan history",
	estate.Group:     "the same id",
}
