package plan

import (
	"github.com/lumics-mcp/lumics-mcp/internal/change/journal"
	"github.com/lumics-mcp/lumics-mcp/internal/change/values"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/network/ipam"
)

// warnOfEffects says what a step does that its fields do not show.
func (d *Draft) warnOfEffects(step *journal.Step) {
	if step.After.Get("maintenanceMode").Bool() {
		d.Warn("Polling stops in maintenance, so nothing is sampled until maintenanceMode is turned off. It does not end by itself.")
	}
	if step.RecordKind() == estate.Device && estate.Disabled(step.After) {
		d.Warn("A disabled device is not monitored until it is enabled again.")
	}
	if parent := step.After.Get("parent"); step.Op == journal.Update && parent.Exists() && values.Blank(parent) {
		d.Warn("This moves the %s %s out of its group, to the top level. An empty parent means that; leave parent out to keep a record where it is.", step.RecordKind().Noun, Quote(step.Name))
	}
	addr, given := estate.Addr(step.After)
	if prefix, known := estate.Prefix(step.Subnet); given && known {
		if role := ipam.Reserved(prefix, addr); role != "" {
			d.Warn("%s is the %s address of %s, which no host can use.", addr, role, prefix)
		}
	}
}
