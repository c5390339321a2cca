package plan

import (
	"cmp"
	"context"

	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/change/journal"
	"github.com/lumics-mcp/lumics-mcp/internal/change/values"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
)

// Create asks for a new record. A reference among its fields may be a name.
type Create struct {
	Set    estate.Set
	Fields record.Record
}

func (c Create) Keys(journal.View) Keys {
	return Keys{Request: RequestKey(journal.Create, c.Set, nil, c.Fields), Lock: cmp.Or(addressLock(c.Set, c.Fields), c.Set.Kind.Route+" "+foldedName(c.Fields))}
}

// addressLock makes the requests that take an address in one subnet take turns.
func addressLock(set estate.Set, fields record.Record) string {
	if set.Kind != estate.Address || !fields.Get("ipAddress").Exists() {
		return ""
	}
	return estate.Subnet.Label(set.Subnet)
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
	step := &journal.Step{Op: journal.Create, Place: journal.PlaceOf(c.Set), After: fields}
	for _, twin := range twins {
		if creator := c.creatorOf(d.Journal, twin, fields); creator != "" {
			step.ID, step.Name, step.Outcome = twin.ID(), c.Set.Kind.Label(fields), journal.Applied
			d.DoneBy, d.Idle, d.Targets[twin.ID()] = creator, append(d.Idle, step), twin
			return nil
		}
	}
	d.Add(step, record.Record{})
	d.warnOfEffects(step)
	return d.CheckNeighbours(ctx, c.Set, fields, nil)
}

// creatorOf names the same request by which this caller made a record that still has the fields, or is empty.
func (c Create) creatorOf(changes journal.View, existing, fields record.Record) string {
	if _, differing := values.Difference(existing, fields); len(differing.Fields()) > 0 {
		return ""
	}
	// Without the entry, the repeat is refused as a duplicate.
	mentions, _ := changes.Mentions(existing.ID())
	for _, step := range mentions {
		if step.Op == journal.Create && step.Change.Request == c.Keys(changes).Request && changes.Sees(step.Change.Author) {
			return step.Change.ID
		}
	}
	return ""
}
