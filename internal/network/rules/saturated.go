package rules

import (
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/role"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/model"
)

// Saturated is a link whose busier direction nearly fills its speed. One whose speed is unknown or wrong is not judged.
var Saturated = &Rule{
	Issue: "saturated", Brief: "bursts", Kind: role.Links, Event: "traffic", Standing: Failure, Measure: "traffic", Unit: "%",
	Needs: []role.Role{role.TrafficIn, role.TrafficOut},
	Eval: func(s *model.Series, limit Limit, now time.Time) Finding {
		if !s.InPercent() {
			return Finding{}
		}
		return runs(s, now, briefDip, func(sample model.Sample) reading {
			in, out := against(s.Of(sample, role.TrafficIn).Times(100/s.Speed), limit.Level), against(s.Of(sample, role.TrafficOut).Times(100/s.Speed), limit.Level)
			in.direction, out.direction = "in", "out"
			return worse(in, out)
		})
	},
}
