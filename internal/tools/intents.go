package tools

import (
	"context"

	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/change"
	"github.com/lumics-mcp/lumics-mcp/internal/change/plan"
	"github.com/lumics-mcp/lumics-mcp/internal/change/undo"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/network/metrics"
)

func creating(set estate.Set, fields record.Record) change.Intent {
	return plan.Create{Set: set, Fields: fields}
}

func updating(set estate.Set, target string, fields record.Record) change.Intent {
	return plan.Update{Set: set, Target: target, Fields: fields}
}

func deleting(set estate.Set, target string) change.Intent {
	return plan.Delete{Set: set, Target: target}
}

// intent makes a write handler of a function that needs to read nothing.
func intent[A any](state func(A) change.Intent) writer[A] {
	return func(_ context.Context, _ *estate.Company, args A) (change.Intent, error) { return state(args), nil }
}

func setLastDiscovery(_ context.Context, _ *estate.Company, args discoveryArgs) (change.Intent, error) {
	date, err := metrics.ParseTime("date", args.Date)
	return plan.SetDiscovery{Device: args.DeviceID, Module: args.Module, Date: date}, err
}

func allocateIPs(ctx context.Context, company *estate.Company, args allocateArgs) (change.Intent, error) {
	set, err := args.addresses(ctx, company)
	return plan.Allocate{Subnet: set.Subnet, Fields: record.From(args.labelFields), Count: args.count(), Contiguous: args.Contiguous}, err
}

func updatingDevices(args batchArgs) change.Intent {
	return plan.UpdateDevices{Targets: args.DeviceIDs, Fields: record.From(args.deviceFields)}
}

func revoking(none) change.Intent { return plan.Revoke{} }

func undoing(args undoArgs) change.Intent { return undo.Change{ID: args.ChangeID} }
