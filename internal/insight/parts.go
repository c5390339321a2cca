// Package insight answers an operator's question from several reads at once.
package insight

import (
	"context"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/base/task"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/render"
)

// The module and the metrics that every tenant seen so far has.
const (
	snmp   = "snmp"
	cpu    = "Calculated.cpu"
	memory = "Calculated.mem"
	uptime = "TimeTicks.sysUpTime"
)

var set = record.Set

// part starts one read of a composite answer. If it fails, waiting for it
// marks the answer incomplete and names what is missing.
func part[T any](ctx context.Context, missing string, read func() (T, error)) (wait func() (T, error)) {
	started := task.Start(read)
	return func() (T, error) {
		value, err := started()
		if err != nil {
			caveat.Add(ctx, caveat.Unread.About(missing, "Missing: %s. %s", missing, words.Clip(fault.From(err).Error(), 200)).Because(err))
		}
		return value, err
	}
}

func listPart(ctx context.Context, company *estate.Company, of estate.Set) func() ([]record.Record, error) {
	return part(ctx, "the "+of.String(), func() ([]record.Record, error) {
		list, err := company.List(ctx, of)
		return list.Records, err
	})
}

func figure(name string, value record.Value) record.Field {
	if !value.Exists() {
		return record.Field{}
	}
	return set(name, render.Round(value.Num))
}

func isOff(value record.Value) bool { return value.Raw == "false" }

// polls reports whether a device has a module that is switched on.
func polls(device record.Record, module string) bool {
	return device.Get("modules."+module).Exists() && !isOff(device.Get("modules."+module+".enabled"))
}
