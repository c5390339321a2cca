package rules

import "github.com/lumics-mcp/lumics-mcp/internal/base/role"

// LinkErrors is a link with errors in either direction.
var LinkErrors = &Rule{
	Issue: "linkErrors", Kind: role.Links, Event: "traffic", Measure: "errors", Unit: "/s",
	Needs: []role.Role{role.ErrorsIn, role.ErrorsOut}, Eval: above(role.ErrorsIn, role.ErrorsOut),
}
