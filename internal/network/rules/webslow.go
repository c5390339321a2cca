package rules

import "github.com/lumics-mcp/lumics-mcp/internal/base/role"

// WebSlow is a web check that takes long to answer.
var WebSlow = &Rule{
	Issue: "httpSlow", Kind: role.Web, Event: "http", Measure: "response time", Unit: " ms",
	Needs: []role.Role{role.ResponseTime}, Eval: above(role.ResponseTime),
}
