package change

import (
	"context"
	"fmt"
	"slices"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/network/ipam"
)

// checkNeighbours refuses a record that would duplicate another outside tolerated, and warns of those that it would resemble.
func (w *work) checkNeighbours(ctx context.Context, set estate.Set, r record.Record, tolerated []string) error {
	twins, err := w.look.twins(ctx, set, r)
	if err != nil {
		return err
	}
	if twins = slices.DeleteFunc(twins, func(twin record.Record) bool { return slices.Contains(tolerated, twin.ID()) }); len(twins) > 0 {
		return fault.New(fault.Conflict, "That would duplicate the %s %s, which already exists, so nothing was sent. Use or update that one.", set.Kind.Noun, some(set.Kind, twins))
	}
	list, _ := w.look.list(ctx, set)
	if list.Doubt != "" {
		w.warn("It may duplicate a record that was not listed. %s", list.Doubt)
	}
	warnOf := func(wording string, resembles func(other record.Record) bool) {
		if others := filter(list.Records, func(other record.Record) bool { return other.ID() != r.ID() && resembles(other) }); others != nil {
			w.warn(wording, set.Kind.Noun+" "+some(set.Kind, others))
		}
	}
	if name := fold(r.Text("name")); name != "" && set.Kind != estate.Address {
		warnOf("Duplicate name: it is also that of the %s.", func(other record.Record) bool { return fold(other.Text("name")) == name })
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
func (w *work) checkRange(ctx context.Context, subnet, changed record.Record) error {
	list, err := w.look.list(ctx, estate.AddressesOf(subnet))
	prefix, _ := estate.Prefix(changed)
	outside := filter(list.Records, func(address record.Record) bool {
		addr, _ := estate.Addr(address)
		return !prefix.Contains(addr)
	})
	if outside != nil {
		w.warn("The new range leaves %s outside the subnet: %s.", words.Count(len(outside), "address"), some(estate.Address, outside))
	}
	return err
}

func filter[T any](all []T, keep func(T) bool) (kept []T) {
	for _, item := range all {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

// some names the first few records, with their ids.
func some(kind *estate.Kind, records []record.Record) string {
	labels := make([]string, len(records))
	for i, r := range records {
		labels[i] = fmt.Sprintf("%s (id %s)", quote(kind.Label(r)), r.ID())
	}
	return words.Some(labels, 3)
}

// quote keeps a name from posing as part of a message.
func quote(name string) string { return fmt.Sprintf("%q", words.Clip(name, 80)) }
