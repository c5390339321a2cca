package plan

import (
	"context"
	"slices"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
	"github.com/lumics-mcp/lumics-mcp/internal/change/values"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/network/ipam"
)

// CheckNeighbours refuses a record that would duplicate another outside tolerated, and warns of those that it would resemble.
func (d *Draft) CheckNeighbours(ctx context.Context, set estate.Set, r record.Record, tolerated []string) error {
	twins, err := d.Look.Twins(ctx, set, r)
	if err != nil {
		return err
	}
	if twins = slices.DeleteFunc(twins, func(twin record.Record) bool { return slices.Contains(tolerated, twin.ID()) }); len(twins) > 0 {
		return fault.New(fault.Conflict, "That would duplicate the %s %s, which already exists, so nothing was sent. Use or update that one.", set.Kind.Noun, some(set.Kind, twins))
	}
	list, _ := d.Look.List(ctx, set)
	if list.Doubt != "" {
		d.Warn("It may duplicate a record that was not listed. %s", list.Doubt)
	}
	warnOf := func(wording string, resembles func(other record.Record) bool) {
		if others := values.Filter(list.Records, func(other record.Record) bool { return other.ID() != r.ID() && resembles(other) }); others != nil {
			d.Warn(wording, set.Kind.Noun+" "+some(set.Kind, others))
		}
	}
	if name := values.Fold(r.Text("name")); name != "" && set.Kind != estate.Address {
		warnOf("Duplicate name: it is also that of the %s.", func(other record.Record) bool { return values.Fold(other.Text("name")) == name })
	}
	if addr, known := estate.Addr(r); known {
		warnOf("Duplicate address: it is also that of the %s.", func(other record.Record) bool {
			theirs, _ := estate.Addr(other)
			return theirs == addr
		})
	}
	if prefix, known := estate.Prefix(r); known {
		warnOf("It overlaps the %s, in the same VRF.", func(other record.Record) bool {
			theirs, _ := estate.Prefix(other)
			return theirs.Overlaps(prefix) && ipam.SameVRF(r, other)
		})
	}
	return nil
}

// checkRange warns of the addresses that a subnet's new range would leave outside it.
func (d *Draft) checkRange(ctx context.Context, subnet, changed record.Record) error {
	list, err := d.Look.List(ctx, estate.AddressesOf(subnet))
	prefix, _ := estate.Prefix(changed)
	outside := values.Filter(list.Records, func(address record.Record) bool {
		addr, _ := estate.Addr(address)
		return !prefix.Contains(addr)
	})

	if outside != nil {
		d.Warn("The new range leaves %s outside the subnet: %s.", words.Count(len(outside), "address"), some(estate.Address, outside))
	}
	return err
}
