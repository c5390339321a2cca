package ipam

import (
	"context"
	"math/big"
	"net/netip"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
)

// Free is the unused part of a subnet.
type Free struct {
	Subnet netip.Prefix
	// Addresses are lowest first, and fewer than were asked for when fewer are free.
	Addresses []netip.Addr
	// Total counts all the free addresses, and Usable all that hosts may have.
	Total, Usable *big.Int
}

// FreeAddresses finds a subnet's lowest count free addresses other than skip. With contiguous
// they are one run: the longest, if none is long enough. It fails unless every
// list that it rests on is whole, and adds its notes to company.
func FreeAddresses(ctx context.Context, company *estate.Company, subnet record.Record, count int, contiguous bool, skip ...netip.Addr) (Free, error) {
	own := networkOf(subnet)
	if !own.prefix.IsValid() {
		return Free{}, fault.New(fault.InvalidResponse, "Subnet %s has no readable range (%q). Correct its network and cidr first.", own.ID(), own.cidr())
	}
	started := startUsage(ctx, company, estate.AddressesOf(subnet), estate.Devices, estate.Collectors)
	subnets, err := company.ListOrRefuse(ctx, estate.Subnets)
	if err != nil {
		return Free{}, err
	}
	others := occupancyOf(ctx, own.prefix, networksOf(subnets), func(n network) bool { return n.vrf == own.vrf && n.ID() != own.ID() })
	used, err := others.taken(ctx, company, started)
	if err != nil {
		return Free{}, err
	}
	used.addresses = append(used.addresses, skip...)
	usable := hosts(own.prefix)
	free := Free{Subnet: own.prefix, Usable: size(usable)}
	free.Addresses, free.Total = pickAddresses(used.from(usable), count, contiguous)

	switch found := len(free.Addresses); {
	case found >= count:
	case found == 0:
		caveat.Add(ctx, caveat.Empty.About(own.label(), "No address is free in %s.", own.label()))
	case contiguous:
		caveat.Add(ctx, caveat.Empty.About(own.label(), "No %d free addresses are in a row; the longest run has %d, of %s free in all.", count, found, free.Total))
	default:
		caveat.Add(ctx, caveat.Empty.About(own.label(), "Only %d free, of the %d asked for.", found, count))
	}
	noteScan(ctx, own)
	if others.inside != nil {
		caveat.Add(ctx, caveat.Method.About(own.label(), "Skipped the subnets nested in it: %s.", some(others.inside)))
	}
	if others.around != nil {
		caveat.Add(ctx, caveat.Method.About(own.label(), "Also skipped any address recorded in %s, which covers the same range.", some(others.around)))
	}
	return free, nil
}
