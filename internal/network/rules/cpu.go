package rules

import "github.com/lumics-mcp/lumics-mcp/internal/base/role"

// HighCPU is a processor that is nearly fully used.
var HighCPU = &Rule{
	Issue: "highCpu", Kind: role.Devices, Event: "spike", Measure: "CPU", Unit: "%",
	Needs: []role.Role{role.CPU}, Eval: atOrAbove(role.CPU),
}
