package setup

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/change"
	"github.com/lumics-mcp/lumics-mcp/internal/change/policy"
	"github.com/lumics-mcp/lumics-mcp/internal/config"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/install/clients"
	"github.com/lumics-mcp/lumics-mcp/internal/install/schedule"
	"github.com/lumics-mcp/lumics-mcp/internal/lumics/credential"
)

// keeper is a saved profile, as something that may start and end maintenance. The zero keeper can do nothing.
type keeper struct {
	cfg config.Config
	// company is the one that it is pinned to, or empty if that could not be found out.
	company string
	// until is when its credential expires, or zero if that is not known to happen.
	until     time.Time
	scheduled bool
	// failure is why its credential does not work now.
	failure error
	changes change.Pipeline
}

// abilities are what a keeper has of all that ending one window takes.
type abilities uint8

const (
	// reaches is a credential for the window's Lumics address and company.
	reaches abilities = 1 << iota
	writes
	// lasts is a credential that works now, and still will when the window ends.
	lasts
	runsBySchedule

	canEnd = reaches | writes | lasts
)

func (a abilities) include(others abilities) bool { return a&others == others }

func (k keeper) abilitiesFor(w change.OpenWindow) abilities {
	if k.cfg.BaseURL == "" || !w.At(k.cfg.BaseURL) || !k.worksIn(w.Company) {
		return 0
	}
	if !policy.MayTend(k.cfg) {
		return reaches
	}
	has := reaches | writes
	if k.failure == nil && (k.until.IsZero() || k.until.After(w.Ends)) {
		has |= lasts
	}
	if k.scheduled {
		has |= runsBySchedule
	}
	return has
}

// worksIn takes a company that is unknown for the one in question.
func (k keeper) worksIn(company string) bool {
	return k.company == "" || k.company == company || k.cfg.AllowCrossCompany
}

// signedIn gives the settings of each profile that has a credential, as a run with no environment has them.
func signedIn(folder config.Folder) (all []config.Config) {
	profiles, _ := folder.Profiles() // Then no profile can do anything.
	for _, name := range slices.Sorted(maps.Keys(profiles)) {
		cfg, err := config.Load(config.Values{"PROFILE": name, "CONFIG_DIR": string(folder)})
		if err == nil && !cfg.Demo && profiles[name].Credential.ID != "" {
			all = append(all, cfg)
		}
	}
	return all
}

// keeperOf tries a saved profile's credential on Lumics.
func keeperOf(ctx context.Context, machine clients.Machine, cfg config.Config) keeper {
	k := keeper{cfg: cfg, company: cfg.CompanyID, scheduled: schedule.Installed(ctx, machine, cfg)}
	endpoint, err := endpointFor(cfg)
	if k.failure = err; err != nil {
		return k
	}
	source := &credential.Stored{Config: cfg, Mint: endpoint.SignIn, Renew: endpoint.Renew}
	records, writer := estate.NewWritable(cfg, endpoint, source, estate.NewCache(estate.CacheBytes), time.Now)
	k.changes = change.Pipeline{Estate: records, Writer: writer, Folder: cfg.ConfigDir, BaseURL: cfg.BaseURL}
	if _, k.failure = records.Me(ctx); k.failure == nil {
		k.company, k.failure = records.Pin(ctx)
	}
	if k.failure != nil {
		return k
	}
	if status := source.Status(ctx); !status.Renews {
		k.until = status.Expires
	}
	return k
}

// schedulesFor gives the profiles whose sync the OS runs, and which may tend windows at cfg's Lumics address.
func schedulesFor(ctx context.Context, machine clients.Machine, cfg config.Config) []config.Config {
	return slices.DeleteFunc(signedIn(cfg.ConfigDir), func(saved config.Config) bool {
		return saved.BaseURL != cfg.BaseURL || !policy.MayTend(saved) || !schedule.Installed(ctx, machine, saved)
	})
}

// ScheduledKeeper gives the longest lasting of the scheduled syncs that can end any window which a server stores,
// given the server's settings and the company that it is pinned to.
func ScheduledKeeper(ctx context.Context, machine clients.Machine, cfg config.Config, company string) (best change.Keeper, found bool) {
	for _, saved := range schedulesFor(ctx, machine, cfg) {
		k := keeperOf(ctx, machine, saved)
		if k.failure != nil || !k.worksIn(company) || cfg.AllowCrossCompany && !saved.AllowCrossCompany {
			continue
		}
		if k.until.IsZero() {
			return change.Keeper{}, true
		}
		if k.until.After(best.Until) {
			best, found = change.Keeper{Until: k.until}, true
		}
	}
	return best, found
}

// NudgeSchedules starts the scheduled syncs now, so that they see a window which is due before their next run.
func NudgeSchedules(ctx context.Context, machine clients.Machine, cfg config.Config) {
	for _, saved := range schedulesFor(ctx, machine, cfg) {
		schedule.RunNow(ctx, machine, saved)
	}
}
