package consolecli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/cli"
	"github.com/lumics-mcp/lumics-mcp/internal/config"
	"github.com/lumics-mcp/lumics-mcp/internal/serve/console"
)

// The profiles that are not saved. No saved one's name has a capital.
const (
	demoName        = "Demo"
	environmentName = "Environment"
)

// host gives the console this machine's profiles.
type host struct {
	given  config.Values
	folder config.Folder
	// first is the profile to start on, and named is the one that the given account is for.
	first, named string
	stderr       io.Writer
	now          func() time.Time
}

func newHost(given config.Values, stderr io.Writer, now func() time.Time) (*host, error) {
	// The console is no HTTP server of MCP, whatever the environment sets up for lumics-mcp.
	given = given.With(config.Values{"TRANSPORT": ""})
	cfg, err := config.Load(given)
	if err != nil {
		return nil, err
	}
	h := &host{given: given, folder: cfg.ConfigDir, named: cfg.Profile, stderr: stderr, now: now}
	saved, _ := h.folder.Profiles() // Settings says what cannot be read.
	switch demo, _ := config.ParseBool(given.Get("DEMO")); {
	case demo:
		h.named = demoName
	case cfg.Token != "" || cfg.Username != "" || cfg.Password != "":
		h.named = environmentName
	case given.Get("PROFILE") == "":
		h.first = h.usual(saved)
	case saved[h.named].Settings == nil && h.named != config.DefaultProfile:
		return nil, fmt.Errorf("there is no profile %s: leave out --profile and add it in Settings, or run %s", h.named, cfg.Command("setup"))
	}
	h.first = cmp.Or(h.first, h.named)
	return h, nil
}

// settings keeps the environment's account with the profile that it was given for. Its limits and gates hold for all.
func (h *host) settings(name string) (config.Config, error) {
	given := h.given
	if name == demoName {
		// The demo keeps no mode that Settings could change, and nothing real is at stake.
		given = given.With(config.Values{"ENABLE_BATCH_UPDATE": cmp.Or(given.Get("ENABLE_BATCH_UPDATE"), "on")})
	}
	if name == h.named {
		return config.Load(given)
	}
	values := given.With(config.Values{"PROFILE": name})
	for _, account := range []string{"TOKEN", "USERNAME", "PASSWORD", "DEMO", "BASE_URL", "COMPANY_ID"} {
		delete(values, account)
	}
	if name == demoName {
		values["PROFILE"], values["DEMO"] = "", "on"
	}
	return config.Load(values)
}

func (h *host) Profiles() (all []console.Listing, _ error) {
	saved, err := h.folder.Profiles()
	for _, name := range slices.Sorted(maps.Keys(saved)) {
		all = append(all, console.Listing{Name: name, Saved: new(saved[name])})
	}
	if h.named == environmentName {
		all = append(all, console.Listing{Name: environmentName})
	}
	all = append(all, console.Listing{Name: demoName})
	for i := range all {
		all[i].Config, all[i].Err = h.settings(all[i].Name)
	}
	return all, err
}

func (h *host) Open(name string) (*console.Profile, error) {
	cfg, err := h.settings(name)
	if err != nil {
		return nil, err
	}
	cfg.Surface = config.Console
	app, err := cli.Open(cfg, h.stderr, h.now)
	if err != nil {
		return nil, err
	}
	diagnose := func(ctx context.Context) (checks []console.Check) {
		for _, check := range app.Diagnose(ctx, name != demoName && name != environmentName) {
			checks = append(checks, console.Check{Name: check.Name, Status: string(check.Status), Detail: check.Detail, Fix: check.Fix})
		}
		return checks
	}
	app.KeepReading()
	return &console.Profile{Name: name, Env: app.Env(), Log: app.Log(), Tend: app.KeepTending, Close: app.Close, Diagnose: diagnose}, nil
}
