package plan

import (
	"context"
	"fmt"
	"slices"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/change/journal"
	"github.com/lumics-mcp/lumics-mcp/internal/change/values"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
)

// AddWithStandIn plans a new group, or a subnet in free space, which later steps may refer to by the id of the record that it returns.
func (d *Draft) AddWithStandIn(ctx context.Context, set estate.Set, fields record.Record) (record.Record, error) {
	twins, err := d.Look.Twins(ctx, set, fields)
	if err != nil {
		return fields, err
	} else if twins != nil {
		return fields, fault.New(fault.Conflict, "That would duplicate the %s %s, so nothing was sent.", set.Kind.Noun, some(set.Kind, twins))
	}
	alike, err := d.Look.Alike(ctx, set, fields)
	if err != nil {
		return fields, err
	}
	list, _ := d.Look.List(ctx, set)
	step, err := d.addUnlessUnlisted(ctx, set, fields, IDsOf(slices.Concat(alike, overlapping(list.Records, fields))))
	if err != nil {
		return fields, err
	}
	made := fields.With(record.Set("id", standInFor(step, len(d.Steps))))
	if set.Kind == estate.Subnet {
		d.newSubnets = append(d.newSubnets, made)
		d.Look.remember(estate.AddressesOf(made), estate.List{}, nil)
	}
	return made, nil
}

// standInFor gives a create its stand-in, which also says in a plan which record is meant.
func standInFor(create *journal.Step, number int) string {
	create.StandIn = fmt.Sprintf("%s (step %d)", create.Name, number)
	return create.StandIn
}

// AddReserved plans all the first addresses of a subnet that AddWithStandIn gave.
func (d *Draft) AddReserved(subnet record.Record, addresses []record.Record) {
	set := estate.AddressesOf(subnet)
	for _, fields := range addresses {
		d.Add(&journal.Step{Op: journal.Create, Place: journal.PlaceOf(set), After: fields}, record.Record{})
	}
	d.Look.remember(set, estate.List{Records: addresses}, nil)
}

// overlapping gives the subnets, of any VRF, that share addresses with r.
func overlapping(subnets []record.Record, r record.Record) []record.Record {
	prefix, _ := estate.Prefix(r)
	return values.Filter(subnets, func(other record.Record) bool {
		theirs, _ := estate.Prefix(other)
		return theirs.Overlaps(prefix)
	})
}
