package rules

import (
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/role"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/model"
)

// ComponentFault is a fan, a power supply, a pool or another part whose own status is not sound.
var ComponentFault = &Rule{
	Issue: "componentNotOk", Cleared: "componentWasNotOk", Kind: role.Hardware, Event: "hardware", Standing: Failure, Measure: "faulty",
	Needs: []role.Role{role.Status},
	Eval: func(s *model.Series, _ Limit, now time.Time) Finding {
		return runs(s, now, 0, func(sample model.Sample) reading { return against(s.Of(sample, role.Status), model.Warning) })
	},
}
