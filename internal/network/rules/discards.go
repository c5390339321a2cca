package rules

import "github.com/lumics-mcp/lumics-mcp/internal/base/role"

// LinkDiscards is a link that drops packets in either direction.
var LinkDiscards = &Rule{
	Issue: "linkDiscards", Kind: role.Links, Event: "traffic", Measure: "discards", Unit: "/s",
	Needs: []role.Role{role.DiscardsIn, role.DiscardsOut}, Eval: above(role.DiscardsIn, role.DiscardsOut),
}
