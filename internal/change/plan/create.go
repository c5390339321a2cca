package plan

import (
	"context"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/change/journal"
	"github.com/lumics-mcp/lumics-mcp/internal/change/values"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
)

// Create asks for a new record. A reference among its fields may be a name.
type Create struct {
	Set    estate.Set
	Fields record.Record
	// Like names a device whose modules a new one takes.
	Like string
}

func (c Create) Keys() Keys {
	return Keys{Request: RequestKey(journal.Create, c.Set, nil, withLike(c.Fields, c.Like))}
}

func (c Create) AddTo(ctx context.Context, d *Draft) error {
	fields, err := d.CheckFields(ctx, c.Set, c.Fields, record.Record{})
	if err != nil {
		return err
	}
	twins, err := d.Look.Twins(ctx, c.Set, fields)
	if err != nil {
		return err
	}
	for _, twin := range twins {
		if creator := c.creatorOf(d.Journal, twin, fields); creator != "" {
			step := &journal.Step{Op: journal.Create, Place: journal.PlaceOf(c.Set), ID: twin.ID(), Name: c.Set.Kind.Label(fields), After: fields, Outcome: journal.Applied}
			d.DoneBy, d.Idle, d.Targets[twin.ID()] = creator, append(d.Idle, step), twin
			return nil
		}
	}
	if fields, err = d.WithModulesLike(ctx, c.Like, fields, record.Record{}); err != nil {
		return err
	}
	if err = d.AddCreate(ctx, c.Set, fields); err == nil && c.Set.Kind == estate.Device {
		d.CheckAddresses(ctx, []Host{d.HostOf(fields)})
	}
	return err
}

// AddCreate plans a new record of fields that CheckFields gave. Only a whole list shows that it does not exist yet.
func (d *Draft) AddCreate(ctx context.Context, set estate.Set, fields record.Record) error {
	alike, err := d.CheckNeighbours(ctx, set, fields, nil)
	if err != nil {
		return err
	}
	step, err := d.addUnlessUnlisted(ctx, set, fields, alike)
	if err == nil {
		d.warnOfEffects(step)
	}
	return err
}

// addUnlessUnlisted adds a create, unless the record could exist although its set's list lacks it.
func (d *Draft) addUnlessUnlisted(ctx context.Context, set estate.Set, fields record.Record, alike []string) (*journal.Step, error) {
	if list, _ := d.Look.List(ctx, set); list.Doubt != "" {
		return nil, mayExist(set, list.Doubt)
	}
	step := &journal.Step{Op: journal.Create, Place: journal.PlaceOf(set), After: fields, Alike: alike}
	d.Add(step, record.Record{})
	return step, nil
}

func mayExist(set estate.Set, doubt string) error {
	return fault.New(fault.InvalidResponse, "%s A new %s could duplicate one that is not listed, so nothing was sent. Try again, or add it in Lumics itself.", doubt, set.Kind.Noun)
}

// creatorOf names the same request by which this caller made a record that still has the fields, or is empty.
func (c Create) creatorOf(changes journal.View, existing, fields record.Record) string {
	if _, differing := values.Difference(existing, fields); len(differing.Fields()) > 0 {
		return ""
	}
	// Without the entry, the repeat is refused as a duplicate.
	mentions, _ := changes.Mentions(existing.ID())
	for _, step := range mentions {
		if step.Op == journal.Create && step.Change.Request == c.Keys().Request && changes.Sees(step.Change.Author) {
			return step.Change.ID
		}
	}
	return ""
}
