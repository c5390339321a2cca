package ipam

import (
	"context"
	"slices"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/gather"
	"github.com/lumics-mcp/lumics-mcp/internal/base/note"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/base/task"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
)

// evidence chooses one round of reads of what the first findings took from the copy. Addresses are
// read by the list, since no single record can show that another is missing or that a subnet is full.
func (a *audit) evidence(findings []Finding, width int) (records []estate.Held, lists []*ledger) {
	hold := func(set estate.Set, id string) {
		held := estate.Held{Set: set, Record: record.Of(record.Set("id", id))}
		if len(records)+len(lists) < width && a.recall.Copied(set) && !slices.Contains(records, held) {
			records = append(records, held)
		}
	}
	for _, f := range findings[:min(len(findings), FindingsPerPage)] {
		if f.problem == missingDevice {
			hold(estate.Devices, f.ids[0])
		}
		for _, l := range f.subnets {
			switch {
			case slices.Contains([]problem{overlap, invalidSubnet, staleScan, neverScanned}, f.problem):
				hold(estate.Subnets, l.ID())
			case len(records)+len(lists) < width && a.recall.Copied(estate.AddressesOf(l.Record)) && !slices.Contains(lists, l):
				lists = append(lists, l)
			}
		}
	}
	return records, lists
}

// confirm reads the evidence for the first findings live, and reports whether there was any.
func (a *audit) confirm(ctx context.Context, company *estate.Company, findings []Finding) bool {
	records, lists := a.evidence(findings, task.Width(ctx))
	waitRecords := task.Start(func() (map[string]record.Record, error) { return a.recall.Confirm(ctx, records), nil })
	report := gather.Each(ctx, lists, gather.Options{}, func(ctx context.Context, l *ledger) (estate.List, error) {
		return company.Live().List(ctx, estate.AddressesOf(l.Record))
	})
	now, _ := waitRecords()
	for _, read := range report {
		switch l := read.Item; {
		case read.Covered:
			l.entries = nil
			for _, r := range read.Value.Records {
				l.add(r, a.now)
			}
			l.finish(read.Value.Doubt == "")
		case fault.Is(read.Err, fault.NotFound):
			now[l.ID()] = record.Record{}
		default:
			caveat.Add(ctx, caveat.Unread.Of("confirmation", note.Unconfirmed{Subnet: l.label(), Why: fault.From(read.Why()).Code}))
		}
	}
	a.ledgers = slices.DeleteFunc(a.ledgers, func(l *ledger) bool {
		r, read := now[l.ID()]
		if !r.IsZero() {
			l.network = networkOf(r)
		}
		return read && r.IsZero()
	})
	slices.SortFunc(a.ledgers, func(x, y *ledger) int { return byAddress(x.network, y.network) })
	for i, h := range a.hosts {
		// A device that is gone has no address, and so is passed over.
		if r, read := now[h.id]; read {
			a.hosts[i] = hostOf(r)
		}
	}
	return len(records)+len(lists) > 0
}
