package ipam

import (
	"context"
	"math/big"
	"net/netip"
	"slices"
	"strings"

	"go4.org/netipx"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/naming"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
)

// BlockQuery asks for room for new subnets.
type BlockQuery struct {
	// Within is a CIDR, or names a subnet or a group that stands for one.
	Within      string
	Bits, Count int
	// VRF is nil for blocks that are free in every VRF, and empty for the blank VRF.
	VRF *string
}

// Blocks is the room that a range has for subnets of one size.
type Blocks struct {
	Within netip.Prefix
	// Free are lowest first, and fewer than were asked for when fewer are free.
	Free  []netip.Prefix
	Total *big.Int
}

// rangeRead is what a search for room in a range rests on.
type rangeRead struct {
	within  netip.Prefix
	subnets []record.Record
	// addresses waits for those of the devices and collectors.
	addresses func() ([]netip.Addr, error)
}

// readRange fails unless the list of subnets is whole.
func readRange(ctx context.Context, company *estate.Company, reference string) (read rangeRead, err error) {
	read.addresses = startUsage(ctx, company, estate.Devices, estate.Collectors)
	if read.within, err = rangeNamed(ctx, company, reference); err == nil {
		read.subnets, err = company.ListOrRefuse(ctx, estate.Subnets)
	}
	return read, err
}

// FreeBlocks finds the lowest aligned blocks that hold no subnet and no known
// address. It fails unless every list that it rests on is whole, and adds its notes to company.
func FreeBlocks(ctx context.Context, company *estate.Company, q BlockQuery) (Blocks, error) {
	read, err := readRange(ctx, company, q.Within)
	if err != nil {
		return Blocks{}, err
	}
	within, subnets := read.within, read.subnets
	if longest := within.Addr().BitLen(); q.Bits < within.Bits() || q.Bits > longest {
		return Blocks{}, fault.Invalid("A /%d does not fit in %s. Give a prefixLength from %d to %d.", q.Bits, within, within.Bits(), longest)
	}
	networks := networksOf(subnets)
	if q.VRF != nil && NewDirectory(subnets).VRFNamed(*q.VRF) == "" {
		q.VRF = new("")
	}
	others := occupancyOf(ctx, within, networks, func(n network) bool { return q.VRF == nil || naming.Same(n.vrf, *q.VRF) })
	used, err := others.taken(ctx, company, read.addresses)
	if err != nil {
		return Blocks{}, err
	}
	// A container leaves room for its parts, but not for a copy of itself.
	if q.Bits == within.Bits() && slices.ContainsFunc(others.around, func(n network) bool { return n.prefix == within }) {
		used.subnets = append(used.subnets, within)
	}
	blocks := Blocks{Within: within}
	blocks.Free, blocks.Total = pickBlocks(used.from(netipx.RangeOfPrefix(within)), q.Bits, q.Count)

	if found := len(blocks.Free); found == 0 {
		caveat.Add(ctx, caveat.Empty.About(within.String(), "No /%d is free in %s.", q.Bits, within))
	} else if found < q.Count {
		caveat.Add(ctx, caveat.Empty.About(within.String(), "Only %d free, of the %d asked for.", found, q.Count))
	}
	noteVRF(ctx, q.VRF, networks)
	if others.around != nil {
		caveat.Add(ctx, caveat.Method.About(within.String(), "This range is already part of %s. That counts as a container: only its recorded addresses take up room.", some(others.around)))
		noteScan(ctx, others.around[len(others.around)-1], company.Now())
	}
	return blocks, nil
}

func noteVRF(ctx context.Context, vrf *string, networks []network) {
	var known []string
	for _, n := range networks {
		if n.vrf != "" {
			known = append(known, n.vrf)
		}
	}
	switch {
	case vrf == nil:
		caveat.Add(ctx, caveat.Method.About("vrf", "No vrf was given, so the subnets of every VRF count as taken."))
	case *vrf == "":
		caveat.Add(ctx, caveat.Method.About("vrf", "Only subnets without a VRF count as taken."))
	case slices.Contains(known, naming.Fold(*vrf)):
		caveat.Add(ctx, caveat.Method.About("vrf", "Only subnets in VRF %q count as taken.", words.Clip(*vrf, 40)))
	case known == nil:
		caveat.Add(ctx, caveat.Method.About("vrf", "No subnet has a VRF, so none counts as taken in %q. Omit vrf unless it is a new one.", words.Clip(*vrf, 40)))
	default:
		caveat.Add(ctx, caveat.Method.About("vrf", "No subnet is in VRF %q, so none counts as taken. Unless it is new, check the name; the nearest are: %s.",
			words.Clip(*vrf, 40), strings.Join(words.Nearest(*vrf, known, 5), ", ")))
	}
}

// rangeNamed reads a CIDR, or finds the subnet or else the group that a reference stands for.
func rangeNamed(ctx context.Context, company *estate.Company, reference string) (netip.Prefix, error) {
	const remedy = "Give within as a CIDR, like 10.4.0.0/16."
	if prefix, err := netip.ParsePrefix(strings.TrimSpace(reference)); err == nil {
		return prefix.Masked(), nil
	}
	subnet, err := company.Find(ctx, estate.Subnets, reference)
	if err == nil {
		if prefix := networkOf(subnet).prefix; prefix.IsValid() {
			return prefix, nil
		}
		return netip.Prefix{}, fault.Invalid("Subnet %s has no readable range. %s", subnet.ID(), remedy)
	}
	if !fault.Is(err, fault.NotFound) {
		return netip.Prefix{}, err
	}
	group, groupErr := company.Find(ctx, estate.Groups, reference)
	if fault.Is(groupErr, fault.NotFound) {
		return netip.Prefix{}, fault.From(err).Adding("Nor does any group. %s", remedy)
	}
	if groupErr != nil {
		return netip.Prefix{}, groupErr
	}
	if prefix, stated := RangeOfGroup(group); stated {
		return prefix, nil
	}
	return netip.Prefix{}, fault.Invalid("Neither the name nor the description of group %q is a range. %s", words.Clip(estate.Group.Label(group), 60), remedy)
}
