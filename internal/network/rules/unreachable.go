package rules

import (
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/role"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/model"
)

// Unreachable is a device that answers no ping.
var Unreachable = &Rule{
	Issue: "unreachable", Cleared: "wasUnreachable", Kind: role.Pings, Event: "loss", Standing: Failure, Measure: "no reply", Reach: Outage,
	Needs: []role.Role{role.Loss},
	Eval:  func(s *model.Series, _ Limit, now time.Time) Finding { return withoutReply(s, now) },
}

func withoutReply(s *model.Series, now time.Time) Finding {
	return runs(s, now, 0, func(sample model.Sample) reading { return against(s.Of(sample, role.Loss), model.NoReply) })
}
