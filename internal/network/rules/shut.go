package rules

import (
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/role"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/model"
)

// Shut is a monitored link that someone turned off while it was up.
var Shut = &Rule{
	Issue: "shut", Kind: role.Links, Event: "link", Measure: "shut", Standing: Deliberate,
	Needs: []role.Role{role.AdminState}, Optional: true,
	Eval: func(s *model.Series, _ Limit, now time.Time) Finding {
		// Thousands of ports are shut for good, so one is followed only if the series shows it up.
		wasUp := false
		return runs(s, now, 0, func(sample model.Sample) reading {
			switch state := StateOf(s, sample); {
			case state == "":
				return reading{}
			case state == LinkShut && wasUp && !s.Unmonitored:
				return reading{state: bad}
			default:
				wasUp = state == LinkUp || state == linkChanging
			}
			return reading{state: good}
		})
	},
}
