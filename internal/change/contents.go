package change

import (
	"cmp"
	"context"
	"slices"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/base/task"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
	"github.com/lumics-mcp/lumics-mcp/internal/change/journal"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
)

// contentsOf reads what depends on a record, parents first. Whether Lumics deletes those along with it is unknown.
// It refuses a collector that has devices.
func (w *work) contentsOf(ctx context.Context, kind *estate.Kind, target record.Record) ([]journal.Held, error) {
	switch kind {
	case estate.Collector:
		return w.usersOf(ctx, target)
	case estate.Subnet:
		return w.addressesUnder(ctx, []record.Record{target})
	case estate.Group:
		return w.descendantsOf(ctx, target)
	}
	return nil, nil
}

func (w *work) referring(ctx context.Context, set estate.Set, field string, ids ...string) ([]record.Record, error) {
	list, err := w.look.list(ctx, set)
	if list.Doubt != "" {
		w.warn("More may depend on it than is known. %s", list.Doubt)
	}
	return filter(list.Records, func(r record.Record) bool { return slices.Contains(ids, r.Ref(field)) }), err
}

// hold needs the set's list to have been read.
func (w *work) hold(ctx context.Context, set estate.Set, records []record.Record) (held []journal.Held) {
	place := placeOf(set)
	for _, r := range records {
		twins, _ := w.look.twins(ctx, set, r)
		held = append(held, journal.Held{Place: place, Record: r.Without(ownedByLumics...), ID: r.ID(), Twins: idsOf(twins)})
	}
	return held
}

func (w *work) usersOf(ctx context.Context, collector record.Record) ([]journal.Held, error) {
	devices, err := w.referring(ctx, estate.Devices, "collector", collector.ID())
	if err != nil {
		return nil, err
	}
	if devices = filter(devices, func(device record.Record) bool { return !w.deletes(device.ID()) }); devices != nil {
		return nil, fault.New(fault.Conflict, "The collector %s still polls %s, so nothing was sent: %s. Move them to another collector first.",
			quote(estate.Collector.Label(collector)), words.Count(len(devices), "device"), some(estate.Device, devices))
	}
	subnets, err := w.referring(ctx, estate.Subnets, "collector", collector.ID())
	held := w.hold(ctx, estate.Subnets, subnets)
	for i := range held {
		held[i].Survived = true
	}
	return held, err
}

func (w *work) deletes(id string) bool {
	_, targeted := w.current[id]
	return targeted && slices.ContainsFunc(w.entry.Steps, func(s *journal.Step) bool { return s.Op == Delete && s.ID == id })
}

func (w *work) descendantsOf(ctx context.Context, group record.Record) ([]journal.Held, error) {
	family := []record.Record{group}
	for i := 0; i < len(family); i++ {
		children, err := w.referring(ctx, estate.Groups, "parent", family[i].ID())
		if err != nil {
			return nil, err
		}
		// Only the first can come up again, if it is in a cycle.
		family = append(family, filter(children, func(child record.Record) bool { return child.ID() != group.ID() })...)
	}
	subnets, err := w.referring(ctx, estate.Subnets, "parent", idsOf(family)...)
	if err != nil {
		return nil, err
	}
	addresses, err := w.addressesUnder(ctx, subnets)
	return slices.Concat(w.hold(ctx, estate.Groups, family[1:]), w.hold(ctx, estate.Subnets, subnets), addresses), err
}

func (w *work) addressesUnder(call context.Context, subnets []record.Record) (held []journal.Held, _ error) {
	ctx, cancel := task.Share(call, 0.6)
	defer cancel()
	var partial []record.Record
	for _, list := range w.company.AddressLists(ctx, subnets) {
		if list.Err != nil || !list.Complete && list.Doubt == "" && len(subnets) == 1 {
			return nil, fault.From(cmp.Or(list.Err, context.DeadlineExceeded)).Adding("Without the addresses of %s the delete could not be undone, so nothing was sent.", estate.Subnet.Label(list.Subnet))
		}
		if !list.Complete {
			partial = append(partial, list.Subnet)
		}
		set := estate.AddressesOf(list.Subnet)
		w.look.remember(set, list.List, nil)
		held = append(held, w.hold(ctx, set, list.Records)...)
	}
	if partial != nil {
		w.warn("Not all addresses of %s could be read, and undo cannot restore the unread ones.", some(estate.Subnet, partial))
	}
	return held, nil
}

// tally counts held records by kind, and names the first of each.
func tally(contents []journal.Held) string {
	var parts []string
	for _, kind := range []*estate.Kind{estate.Group, estate.Subnet, estate.Address} {
		var labels []string
		for _, held := range contents {
			if held.Kind == kind.Route {
				labels = append(labels, quote(kind.Label(held.Record)))
			}
		}
		if labels != nil {
			parts = append(parts, words.Count(len(labels), kind.Noun)+" ("+words.Some(labels, 3)+")")
		}
	}
	return words.Some(parts, len(parts))
}

func (w *work) warnOfContents(kind *estate.Kind, contents []journal.Held) {
	switch {
	case contents == nil:
	case kind == estate.Collector:
		w.warn("It scans %s, which would be left without a collector.", tally(contents))
	default:
		w.warn("It holds %s. Lumics may delete what it holds, or leave that without a parent; undo restores it either way.", tally(contents))
	}
}

// observeContents finds which of a deleted group's contents are left, so that undo never brings back what someone deletes later.
func observeContents(ctx context.Context, look *lookup, step *journal.Step) {
	if kindOf(step) != estate.Group {
		return
	}
	var kept []journal.Held
	for _, held := range step.Contents {
		set, id := setOf(held.Place), held.ID
		if set.Kind == estate.Address {
			set, id = estate.Subnets, held.Subnet.ID()
		}
		list, err := look.list(ctx, set)
		if err != nil {
			return
		}
		if _, held.Survived = list.byID[id]; !held.Survived || held.Record.Ref("parent") == step.ID {
			kept = append(kept, held)
		}
	}
	step.Contents = kept
}
