package rules

import (
	"slices"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/role"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/model"
)

// AgentRestarted is an SNMP agent that started again on a host which ran on.
var AgentRestarted = &Rule{
	Issue: "agentRestarted", Kind: role.Devices, Event: "reboot", Measure: "SNMP agent restarted, and not the host", Reach: Spreads,
	Needs: []role.Role{role.HostUptime}, Optional: true,
	Eval: func(s *model.Series, _ Limit, _ time.Time) Finding {
		if !s.Has(role.HostUptime) {
			return Finding{}
		}
		found, reboots := restarts(s, role.Uptime), restarts(s, role.HostUptime).Episodes
		found.Episodes = slices.DeleteFunc(found.Episodes, func(e Episode) bool {
			return slices.ContainsFunc(reboots, func(boot Episode) bool { return e.From.Sub(boot.From).Abs() < stale+e.Precision+boot.Precision })
		})
		return found
	},
}
