package ipam

import (
	"context"
	"net/netip"
	"slices"
	"strings"

	"go4.org/netipx"

	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
)

// Space is the room that a range has left, in every VRF, as blocks are taken from it.
type Space struct {
	Within netip.Prefix
	// Around names the subnets that enclose the range, or is empty.
	Around string
	free   *netipx.IPSet
}

// FreeSpace reads what FreeBlocks does. A device at one of the expected addresses takes up no room.
func FreeSpace(ctx context.Context, company *estate.Company, reference string, expected map[netip.Addr]bool) (*Space, error) {
	read, err := readRange(ctx, company, reference)
	if err != nil {
		return nil, err
	}
	others := occupancyOf(ctx, read.within, networksOf(read.subnets), func(network) bool { return true })
	used, err := others.taken(ctx, company, func() ([]netip.Addr, error) {
		addresses, err := read.addresses()
		return slices.DeleteFunc(addresses, func(addr netip.Addr) bool { return expected[addr] }), err
	})
	space := &Space{Within: read.within, free: used.from(netipx.RangeOfPrefix(read.within))}
	if others.around != nil {
		space.Around = some(others.around)
	}
	return space, err
}

// First gives the lowest free block of a size.
func (s *Space) First(bits int) (_ netip.Prefix, found bool) {
	if blocks, _ := pickBlocks(s.free, bits, 1); blocks != nil {
		return blocks[0], true
	}
	return netip.Prefix{}, false
}

// Take makes a block no longer free.
func (s *Space) Take(block netip.Prefix) {
	var left netipx.IPSetBuilder
	left.AddSet(s.free)
	left.RemovePrefix(block)
	s.free, _ = left.IPSet() // The error only lists invalid inputs, which take up no room.
}

// Inside is the space of a block that is wholly free.
func Inside(block netip.Prefix) *Space {
	return &Space{Within: block, free: taken{}.from(netipx.RangeOfPrefix(block))}
}

// RangeOfGroup reads a group's range from its name or description, where people write it for want of a field.
func RangeOfGroup(group record.Record) (_ netip.Prefix, stated bool) {
	for _, field := range []string{"name", "description"} {
		if prefix, err := netip.ParsePrefix(strings.TrimSpace(group.Text(field))); err == nil {
			return prefix.Masked(), true
		}
	}
	return netip.Prefix{}, false
}
