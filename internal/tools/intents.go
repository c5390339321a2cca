package tools

import (
	"context"

	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/change"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/network/metrics"
)

func creating(set estate.Set, fields record.Record) change.Intent {
	return change.Intent{Op: change.Create, Set: set, Fields: fields}
}

func updating(set estate.Set, target string, fields record.Record) change.Intent {
	return change.Intent{Op: change.Update, Set: set, Targets: []string{target}, Fields: fields}
}

func deleting(set estate.Set, target string) change.Intent {
	return change.Intent{Op: change.Delete, Set: set, Targets: []string{target}}
}

// intent makes a write handler of a function that needs to read nothing.
func intent[A any](state func(A) change.Intent) writer[A] {
	return func(_ context.Context, _ *estate.Company, args A) (change.Intent, error) { return state(args), nil }
}

func setLastDiscovery(_ context.Context, _ *estate.Company, args discoveryArgs) (change.Intent, error) {
	date, err := metrics.ParseTime("date", args.Date)
	fields := record.Of(record.Set("module", args.Module), record.Set("date", change.DiscoveryStamp(date)))
	return change.Intent{Op: change.Discovery, Set: estate.Devices, Targets: []string{args.DeviceID}, Fields: fields}, err
}

func allocateIPs(ctx context.Context, company *estate.Company, args allocateArgs) (change.Intent, error) {
	set, err := args.addresses(ctx, company)
	return change.Intent{Op: change.Allocate, Set: set, Fields: record.From(args.labelFields), Count: args.count(), Contiguous: args.Contiguous}, err
}

func updatingDevices(args batchArgs) change.Intent {
	return change.Intent{Op: change.Update, Set: estate.Devices, Targets: args.DeviceIDs, Batch: true, Fields: record.From(args.deviceFields)}
}

func revoking(none) change.Intent { return change.Intent{Op: change.Revoke} }

func undoing(args undoArgs) change.Intent {
	return change.Intent{Op: change.Undo, Targets: []string{args.ChangeID}}
}
