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
// list that it rests on is whole. It takes nothing from the local copy, so a change may rest on it.
func FreeAddresses(ctx context.Context, company *estate.Company, subnet record.Record, count int, contiguous bool, skip ...netip.Addr) (Free, error) {
	fresh := company.Fresh()
	search := freeSearch{company: company, lists: fresh, subnets: fresh}
	return search.find(ctx, subnet, count, contiguous, skip)
}

// SuggestAddresses is FreeAddresses for an answer that no change rests on, and also gives the subnet that reference
// stands for. The local copy may stand in for the subnets that could hold one of its addresses only by mistake.
// Devices are read live at any size, since a new one is the usual holder of an address that IPAM lacks.
func SuggestAddresses(ctx context.Context, company *estate.Company, reference string, count int, contiguous bool) (record.Record, Free, error) {
	search, finder := freeSearch{company: company, lists: company.Fresh(), subnets: company.Fresh()}, company
	// Without the copy, the live reads show for themselves whether the token works.
	if recall, err := company.Recall(ctx); err == nil && recall.HasAddresses() {
		// Finding the subnet reads the list afresh, which leaves it in the cache.
		finder = recall.Reader(estate.Subnets)
		search.lists, search.subnets, search.recall = recall, company.Cached(), recall
	}
	subnet, err := finder.Find(ctx, estate.Subnets, reference)
	if err != nil {
		return subnet, Free{}, err
	}
	free, err := search.find(ctx, subnet, count, contiguous, nil)
	return subnet, free, err
}

// freeSearch is where a search for free addresses reads.
type freeSearch struct {
	company *estate.Company
	// subnets gives the list of subnets, and lists the others that must be whole.
	subnets, lists lister
	// recall is nil if the copy is not to be used.
	recall *estate.Recall
}

func (s freeSearch) find(ctx context.Context, subnet record.Record, count int, contiguous bool, skip []netip.Addr) (Free, error) {
	own := networkOf(subnet)
	if !own.prefix.IsValid() {
		return Free{}, fault.New(fault.InvalidResponse, "Subnet %s has no readable range (%q). Correct its network and cidr first.", own.ID(), own.cidr())
	}
	started := startUsage(ctx, s.lists, estate.AddressesOf(subnet), estate.Devices, estate.Collectors)
	subnets, err := s.subnets.ListOrRefuse(ctx, estate.Subnets)
	if err != nil {
		return Free{}, err
	}
	others := occupancyOf(ctx, own.prefix, networksOf(subnets), func(n network) bool { return n.vrf == own.vrf && n.ID() != own.ID() })
	used, err := others.taken(ctx, s.lists, started)
	if err != nil {
		return Free{}, err
	}
	strays, doubt := s.misfiled(ctx, own, networksOf(subnets))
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
	noteScan(ctx, own, s.company.Now())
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
func (s freeSearch) misfiled(call context.Context, own network, all []network) (found []netip.Addr, doubt string) {
	ctx, cancel := task.Share(call, 0.4)
	defer cancel()
	var others []record.Record
	for _, n := range all {
		if n.vrf == own.vrf && !address.Encloses(n.prefix, own.prefix) {
			others = append(others, n.Record)
		}
	}
	unread, seen := others, map[string][]netip.Addr{}
	if s.recall != nil {
		unread, seen = s.recall.RuleOut(call, others, own.prefix)
	}
	var sets []estate.Set
	for _, subnet := range unread {
		sets = append(sets, estate.AddressesOf(subnet))
	}
	report := gather.Each(ctx, sets, gather.Options{Most: estate.MaxSubnetsRead, GiveUpAfter: 3}, s.company.Cached().ListOrRefuse)
	for _, list := range report.Values() {
		for _, r := range list {
			if addr, known := estate.Addr(r); known && own.prefix.Contains(addr) {
				found = append(found, addr)
			}
		}
	}
	for _, missed := range report.Missed() {
		found = append(found, seen[missed.Item.Subnet.ID()]...)
	}
	if missed := len(report.Missed()); missed > 0 {
		doubt = fmt.Sprintf("%d of the %d other subnets were not read, so an address filed under one of them by mistake would be missed.", missed, len(others))
	}
	return found, doubt
}
