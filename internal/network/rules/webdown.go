package rules

import (
	"net/http"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/role"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/model"
)

// WebDown is a web check that fails, by its own status or by the server's.
var WebDown = &Rule{
	Issue: "httpDown", Kind: role.Web, Event: "http", Standing: Failure, Measure: "failing", Reach: Spreads,
	Needs: []role.Role{role.Status, role.StatusCode},
	Eval: func(s *model.Series, _ Limit, now time.Time) Finding {
		return runs(s, now, 0, func(sample model.Sample) reading {
			// A check may expect an error's code, so its own word goes first.
			if status := s.Of(sample, role.Status); status.Known() && !(s.Of(sample, role.StatusCode).Max >= http.StatusInternalServerError) {
				return against(status, model.Warning)
			}
			return against(s.Of(sample, role.StatusCode), http.StatusBadRequest)
		})
	},
}
