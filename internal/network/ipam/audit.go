package ipam

import (
	"cmp"
	"context"
	"net/netip"
	"slices"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/base/task"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
)

// ledger is a subnet with as much of its address list as was read.
type ledger struct {
	network
	entries []entry
	// whole means that entries are all of the list.
	whole bool
}

// entry is an address's record. addr is invalid if the record gives none.
type entry struct {
	record.Record
	addr netip.Addr
	in   *ledger
}

// Audit finds what is wrong with all subnets, or with the one that a reference
// names, worst first. What it could not read becomes a doubt on company.
func Audit(ctx context.Context, company *estate.Company, reference string) ([]Finding, error) {
	waitDevices := task.Start(func() (estate.List, error) { return company.List(ctx, estate.Devices) })
	var scope network
	if reference != "" {
		subnet, err := company.Find(ctx, estate.Subnets, reference)
		if err != nil {
			return nil, err
		}
		scope = networkOf(subnet)
	}
	subnets, err := company.List(ctx, estate.Subnets)
	if err != nil {
		return nil, err
	}
	ledgers := ledgersOf(subnets.Records, scope)
	readLedgers(ctx, company, ledgers, scope)

	now := time.Now()
	findings := slices.Concat(overlaps(ledgers), duplicateAddresses(ledgers))
	for _, l := range ledgers {
		findings = append(findings, l.findings(now)...)
	}
	switch devices, err := waitDevices(); {
	case err != nil:
		caveat.Add(ctx, caveat.Unread.About("devices", "The devices were not read, so none was checked for an IPAM record: %v", fault.From(err)))
	case subnets.Doubt != "":
		caveat.Add(ctx, caveat.Unjudged.About("devices", "No device was checked for an IPAM record, since a subnet that is not listed may hold it."))
	default:
		findings = append(findings, missingDevices(devices.Records, ledgers)...)
	}
	if !scope.IsZero() {
		findings = slices.DeleteFunc(findings, func(f Finding) bool {
			return !slices.ContainsFunc(f.subnets, func(l *ledger) bool { return l.ID() == scope.ID() })
		})
	}
	slices.SortFunc(findings, worstFirst)
	return findings, nil
}

// ledgersOf returns, in address order, the subnets that bear on a scope: those
// that overlap it in any VRF, since any of them may hold a device's record.
func ledgersOf(subnets []record.Record, scope network) (ledgers []*ledger) {
	if !scope.IsZero() && !slices.ContainsFunc(subnets, func(r record.Record) bool { return r.ID() == scope.ID() }) {
		subnets = append(slices.Clone(subnets), scope.Record)
	}
	for _, n := range networksOf(subnets) {
		if scope.IsZero() || !n.prefix.IsValid() || n.prefix.Overlaps(scope.prefix) || n.ID() == scope.ID() {
			ledgers = append(ledgers, &ledger{network: n})
		}
	}
	return ledgers
}

// readLedgers reads as many address lists as the limit and the time allow, the scope's first.
func readLedgers(ctx context.Context, company *estate.Company, ledgers []*ledger, scope network) {
	queue := slices.Clone(ledgers)
	if i := slices.IndexFunc(queue, func(l *ledger) bool { return l.ID() == scope.ID() }); i > 0 {
		queue[0], queue[i] = queue[i], queue[0]
	}
	subnets := make([]record.Record, len(queue))
	for i, l := range queue {
		subnets[i] = l.Record
	}
	for i, list := range company.AddressLists(ctx, subnets) {
		queue[i].load(list)
	}
}

func (l *ledger) load(list estate.AddressList) {
	l.whole = list.Complete
	for _, r := range list.Records {
		addr, _ := estate.Addr(r)
		l.entries = append(l.entries, entry{r, addr, l})
	}
	slices.SortFunc(l.entries, func(a, b entry) int {
		if a.addr != b.addr {
			return a.addr.Compare(b.addr)
		}
		return cmp.Compare(a.ID(), b.ID())
	})
}
