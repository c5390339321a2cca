package rules

import "github.com/lumics-mcp/lumics-mcp/internal/base/role"

// VolumeFull is a disk or a file system that is nearly full.
var VolumeFull = &Rule{
	Issue: "volumeFull", Kind: role.Volumes, Event: "storage", Standing: Failure, Measure: "used", Unit: "%",
	Needs: []role.Role{role.Used}, Eval: atOrAbove(role.Used),
}
