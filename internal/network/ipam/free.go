package ipam

import (
	"context"
	"fmt"
	"math/big"
	"net/netip"
	"slices"

	"github.com/lumics-mcp/lumics-mcp/internal/base/address"
	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/gather"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/base/task"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
)

// Free is the unused part of a subnet.
type Free struct {
	Subnet netip.Prefix
	// Addresses are lowest first, and fewer than were asked for when fewer are free.
	Addresses []netip.Addr
	// Total counts all the free addresses, and Usable all that hosts may have.
	Total, Usable *big.Int
	// Doubt is set if some of the subnets outside its range were not read.
	Doubt string
}

// FreeAddresses finds a subnet's lowest count free addresses other than skip. With contiguous
// they are one run: the longest, if none is long enough. It fails unless every
// list that it rests on is whole, and adds its notes to company.
func FreeAddresses(ctx context.Context, company *estate.Company, subnet record.Record, count int, contiguous bool, skip ...netip.Addr) (Free, error) {
	own := networkOf(subnet)
	if !own.prefix.IsValid() {
		return Free{}, fault.New(fault.InvalidResponse, "Subnet %s has no readable range (%q). Correct its network and cidr first.", own.ID(), own.cidr())
	}
	company = company.Fresh()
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
	strays, doubt := misfiled(ctx, company, own, networksOf(subnets))
	used.addresses = slices.Concat(used.addresses, skip, strays)
	usable := hosts(own.prefix)
	free := Free{Subnet: own.prefix, Usable: size(usable), Doubt: doubt}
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
	noteScan(ctx, own, company.Now())
	if others.inside != nil {
		caveat.Add(ctx, caveat.Method.About(own.label(), "Skipped the subnets nested in it: %s.", some(others.inside)))
	}
	if others.around != nil {
		caveat.Add(ctx, caveat.Method.About(own.label(), "Also skipped any address recorded in %s, which covers the same range.", some(others.around)))
	}
	return free, nil
}

// misfiled finds the addresses in a subnet's range that are recorded under a subnet elsewhere in its VRF.
// That takes a request for each subnet, so it accepts recent lists, and says so if it could not read all.
func misfiled(call context.Context, company *estate.Company, own network, all []network) (found []netip.Addr, doubt string) {
	ctx, cancel := task.Share(call, 0.4)
	defer cancel()
	var sets []estate.Set
	for _, n := range all {
		if n.vrf == own.vrf && !address.Encloses(n.prefix, own.prefix) {
			sets = append(sets, estate.AddressesOf(n.Record))
		}
	}
	report := gather.Each(ctx, sets, gather.Options{Most: estate.MaxSubnetsRead, GiveUpAfter: 3}, company.Cached().ListOrRefuse)
	for _, list := range report.Values() {
		for _, r := range list {
			if addr, known := estate.Addr(r); known && own.prefix.Contains(addr) {
				found = append(found, addr)
			}
		}
	}
	if missed := len(report.Missed()); missed > 0 {
		doubt = fmt.Sprintf("%d of the %d other subnets were not read, so an address filed under one of them by mistake would be missed.", missed, len(sets))
	}
	return found, doubt
}
