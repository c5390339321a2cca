package change

import (
	"context"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/change/plan"
	"github.com/lumics-mcp/lumics-mcp/internal/config"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
)

// Keeper is something that starts and ends windows.
type Keeper struct {
	// Until is when its credential expires, or zero if that renews itself or is not known to expire.
	Until time.Time
}

func (k Keeper) lasts(until time.Time) bool { return k.Until.IsZero() || k.Until.After(until) }

// findKeeper says in a plan what will end its window, and refuses one that nothing will be able to.
func (p Pipeline) findKeeper(ctx context.Context, company *estate.Company, cfg config.Config, planned *plan.Plan) error {
	if cfg.HTTP.ClientTokens && cfg.Transport != config.Stdio {
		return fault.New(fault.NotPermitted, "This server keeps no Lumics token, only each caller's during a call, so it could not end the maintenance, and nothing was sent. "+
			"Schedule it from a server with a credential of its own, or set maintenanceMode now and turn it off yourself.")
	}
	var own, sync Keeper
	if status := company.Estate().Credential(ctx); !status.Renews {
		own.Until = status.Expires
	}
	installed, ends := false, planned.Window.Ends
	if p.Sync != nil {
		sync, installed = p.Sync()
	}
	noSync := "Nothing is installed that will start or end it on time: `" + cfg.Command("sync") + " --install` does that."
	stay := "as `" + cfg.Command("login") + " --stay-signed-in` does"
	if cfg.Surface == config.Extension {
		noSync, stay = "So keep Claude Desktop open until then.", "by giving your email and password in "+config.FormPlace
	}
	switch {
	// A sync, too, reaches a company that has a profile of its own by that one's credential.
	case installed && sync.lasts(ends) && (company.Via() == "" || own.lasts(ends)):
		planned.Warn("The installed sync will start and end it, while this machine is on, or else when it wakes.")
	case !own.lasts(ends):
		return fault.New(fault.NotPermitted, "The Lumics token expires at %s, before the maintenance would end, so polling would stay off, and nothing was sent. "+
			"End it before then, get a longer token at %s, or stay signed in, %s.", record.Stamp(own.Until), config.TokenPage(cfg.BaseURL, max(config.UsualLifetime, 2*ends.Sub(p.Estate.Now()).Round(time.Hour))), stay)
	case p.Jobs.tending.Load():
		planned.Warn("This server starts and ends it on time only if it is still running then, and otherwise when it next starts with changes allowed. %s", noSync)
	default:
		planned.Risk = "No server is known to be running when the maintenance is to end, so polling may stay off. " + noSync
		planned.Warn("%s", planned.Risk)
	}
	return nil
}
