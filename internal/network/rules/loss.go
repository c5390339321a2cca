package rules

import (
	"slices"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/role"
	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/model"
)

// PacketLoss is a device that loses pings, or all those of a poll or two. For longer it is Unreachable.
var PacketLoss = &Rule{
	Issue: "packetLoss", Kind: role.Pings, Event: "loss", Measure: "loss", Unit: "%", Reach: Shared,
	Needs: []role.Role{role.Loss},
	Eval: func(s *model.Series, limit Limit, now time.Time) Finding {
		outages := slices.DeleteFunc(withoutReply(s, now).Episodes, func(e Episode) bool { return e.Lasted+s.Cadence/5 < missedPings*s.Cadence })
		found := runs(s, now, briefDip, func(sample model.Sample) reading {
			if slices.ContainsFunc(outages, func(e Episode) bool { return e.Overlaps(when.Window{From: sample.At, To: sample.At.Add(time.Second)}) }) {
				return reading{state: good}
			}
			return against(s.Of(sample, role.Loss), beyond(limit.Level))
		})
		for i, e := range found.Episodes {
			found.Episodes[i].certain = e.Peak >= model.NoReply
		}
		return found
	},
}
