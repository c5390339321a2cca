package rules

import "github.com/lumics-mcp/lumics-mcp/internal/base/role"

// HighMemory is memory that is nearly full.
var HighMemory = &Rule{
	Issue: "highMemory", Kind: role.Devices, Event: "spike", Measure: "memory", Unit: "%",
	Needs: []role.Role{role.Memory}, Eval: atOrAbove(role.Memory),
}
