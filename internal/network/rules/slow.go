package rules

import "github.com/lumics-mcp/lumics-mcp/internal/base/role"

// Slow is a device that takes long to answer pings.
var Slow = &Rule{
	Issue: "slow", Kind: role.Pings, Event: "loss", Measure: "round trip", Unit: " ms", Reach: Spreads,
	Needs: []role.Role{role.RoundTrip}, Eval: above(role.RoundTrip),
}
