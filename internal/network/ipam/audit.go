package ipam

import (
	"context"
	"slices"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/base/task"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
)

// FindingsPerPage is how many findings are shown at once.
const FindingsPerPage = 50

// Query is what to audit.
type Query struct {
	// Subnet is a reference to one, or empty for all.
	Subnet string
	// Kinds are some of Kinds(), or none for all.
	Kinds []string
	// Offset is where the page to be shown starts, whose first findings are confirmed.
	Offset int
}

func (q Query) wants(kinds ...problem) bool {
	return len(q.Kinds) == 0 || slices.ContainsFunc(kinds, func(kind problem) bool { return slices.Contains(q.Kinds, problems[kind].name) })
}

type audit struct {
	Query
	recall  *estate.Recall
	now     time.Time
	scope   network
	ledgers []*ledger
	// hosts is nil if devices are not to be judged.
	hosts []host
}

// Audit finds what is wrong, worst first. It reads only what the kinds need, and what it could not read becomes a caveat.
func Audit(ctx context.Context, company *estate.Company, q Query) (_ []Finding, err error) {
	a := audit{Query: q, now: company.Now()}
	if a.recall, err = company.Recall(ctx); err != nil {
		return nil, err
	}
	if err := a.read(ctx, company); err != nil {
		return nil, err
	}
	findings := a.judge()
	if a.confirm(ctx, company, findings[min(q.Offset, len(findings)):]) {
		findings = a.judge()
	}
	a.recall.Note(ctx, estate.Only(len(findings)))
	return findings, nil
}

func (a *audit) read(ctx context.Context, company *estate.Company) error {
	waitHosts := task.Start(func() (hosts []host, err error) {
		if a.wants(missingDevice) {
			_, err = a.recall.Each(ctx, estate.Devices, nil, func(r record.Record) { hosts = append(hosts, hostOf(r)) })
		}
		return hosts, err
	})
	if a.Subnet != "" {
		subnet, err := company.Find(ctx, estate.Subnets, a.Subnet)
		if err != nil {
			return err
		}
		a.scope = networkOf(subnet)
	}
	var subnets []record.Record
	doubt, err := a.recall.Each(ctx, estate.Subnets, nil, func(r record.Record) { subnets = append(subnets, r) })
	if err != nil {
		return err
	}
	a.ledgers = ledgersOf(subnets, a.scope)
	if a.wants(duplicateAddress, overlap, outsideSubnet, duplicateMAC, nearlyFull, missingDevice, deadAddress) {
		a.readAddresses(ctx)
	}
	switch hosts, err := waitHosts(); {
	case err != nil:
		caveat.Add(ctx, caveat.Unread.About("devices", "The devices were not read, so none was checked for an IPAM record: %v", fault.From(err)))
	case doubt != "" && a.wants(missingDevice):
		caveat.Add(ctx, caveat.Unjudged.About("devices", "No device was checked for an IPAM record, since a subnet that is not listed may hold it."))
	default:
		a.hosts = hosts
	}
	return nil
}

func (a *audit) judge() []Finding {
	entries := inAddressOrder(a.ledgers)
	findings := slices.Concat(overlaps(a.ledgers), duplicateAddresses(entries), missingDevices(a.hosts, a.ledgers, entries))
	for _, l := range a.ledgers {
		findings = append(findings, l.findings(a.now)...)
	}
	findings = slices.DeleteFunc(findings, func(f Finding) bool {
		return !a.wants(f.problem) || !a.scope.IsZero() && !slices.ContainsFunc(f.subnets, func(l *ledger) bool { return l.ID() == a.scope.ID() })
	})
	slices.SortFunc(findings, worstFirst)
	return findings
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

// readAddresses reads as many lists as the copy holds or the limit and the time allow, the scope's first.
func (a *audit) readAddresses(ctx context.Context) {
	queue := slices.Clone(a.ledgers)
	if i := slices.IndexFunc(queue, func(l *ledger) bool { return l.ID() == a.scope.ID() }); i > 0 {
		queue[0], queue[i] = queue[i], queue[0]
	}
	subnets, ledgerOf := make([]record.Record, len(queue)), map[record.Record]*ledger{}
	for i, l := range queue {
		subnets[i], ledgerOf[l.Record] = l.Record, l
	}
	// Taking records apart costs about as much as fetching them from the copy, so the two run side by side.
	type filed struct{ subnet, address record.Record }
	fetched := make(chan filed, 1024)
	waitLists := task.Start(func() ([]estate.AddressList, error) {
		defer close(fetched)
		return a.recall.EachAddress(ctx, subnets, nil, func(subnet, address record.Record) { fetched <- filed{subnet, address} }), nil
	})
	for next := range fetched {
		ledgerOf[next.subnet].add(next.address, a.now)
	}
	lists, _ := waitLists()
	for i, list := range lists {
		queue[i].finish(list.Complete)
	}
}
