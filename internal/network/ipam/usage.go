package ipam

import (
	"context"
	"net/netip"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/address"
	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/gather"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/base/task"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
)

// lister reads whole lists live: a fresh estate.Company, or an estate.Recall.
type lister interface {
	ListOrRefuse(context.Context, estate.Set) ([]record.Record, error)
}

// startUsage starts to read the addresses that some sets hold. Waiting fails unless every list is whole.
func startUsage(ctx context.Context, company lister, sets ...estate.Set) (wait func() ([]netip.Addr, error)) {
	return task.Start(func() (addresses []netip.Addr, _ error) {
		report := gather.Each(ctx, sets, gather.Options{}, company.ListOrRefuse)
		if missed := report.Missed(); missed != nil {
			return nil, fault.From(missed[0].Why()).Adding("Without all the %s, nothing can be called free.", missed[0].Item)
		}
		for _, list := range report.Values() {
			for _, r := range list {
				if addr, ok := estate.Addr(r); ok {
					addresses = append(addresses, addr)
				}
			}
		}
		return addresses, nil
	})
}

// occupancy is how the recorded subnets bear on a range.
type occupancy struct {
	// around enclose or equal the range, so only their addresses take up room in it.
	around []network
	// inside take up all of their own ranges.
	inside []network
}

// occupancyOf sorts out the subnets that count.
func occupancyOf(ctx context.Context, within netip.Prefix, networks []network, counts func(network) bool) (o occupancy) {
	var unreadable []network
	for _, n := range networks {
		switch {
		case !counts(n):
		case !n.prefix.IsValid():
			unreadable = append(unreadable, n)
		case address.Encloses(n.prefix, within):
			o.around = append(o.around, n)
		case address.Encloses(within, n.prefix):
			o.inside = append(o.inside, n)
		}
	}
	if unreadable != nil {
		caveat.Add(ctx, caveat.Unjudged.About("subnets", "Left out for want of a readable range: %s. Check that none lies in %s.", some(unreadable), within))
	}
	return o
}

// taken reads the addresses of the subnets around, and adds those of reads that are under way.
func (o occupancy) taken(ctx context.Context, company lister, started func() ([]netip.Addr, error)) (t taken, _ error) {
	if len(o.around) > estate.MaxSubnetsRead {
		return t, fault.Invalid("%d subnets enclose this range, and one call reads at most %d. Narrow it to one VRF, or remove duplicates.", len(o.around), estate.MaxSubnetsRead)
	}
	var sets []estate.Set
	for _, n := range o.around {
		sets = append(sets, estate.AddressesOf(n.Record))
	}
	for _, wait := range []func() ([]netip.Addr, error){startUsage(ctx, company, sets...), started} {
		addresses, err := wait()
		if err != nil {
			return taken{}, err
		}
		t.addresses = append(t.addresses, addresses...)
	}
	for _, n := range o.inside {
		t.subnets = append(t.subnets, n.prefix)
	}
	return t, nil
}

// noteScan says how far a subnet's records can be trusted to show what is live.
func noteScan(ctx context.Context, n network, now time.Time) {
	at, scanned := n.Time("lastScan")
	switch since := now.Sub(at); {
	case !scanned:
		caveat.Add(ctx, caveat.Method.About(n.label(), "%s was never scanned, so a host may be using an address that is not recorded.", n.label()))
	case since > StaleScan:
		caveat.Add(ctx, caveat.Method.About(n.label(), "%s was last scanned %s ago, which is stale: a host may have taken an address since.", n.label(), age(since)))
	default:
		caveat.Add(ctx, caveat.Method.About(n.label(), "%s was last scanned %s ago.", n.label(), age(since)))
	}
}
