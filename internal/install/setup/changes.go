package setup

import (
	"errors"
	"fmt"
	"maps"

	"github.com/lumics-mcp/lumics-mcp/internal/config"
	"github.com/lumics-mcp/lumics-mcp/internal/install/clients"
)

// demoProfile holds the demo when the chosen profile is a tenant's.
const demoProfile = "demo"

// closedGates are the gates that setup asks about, at their strictest.
var closedGates = config.Values{"READ_ONLY": "on", "ENABLE_BATCH_UPDATE": "", "ALLOW_CROSS_COMPANY": ""}

var errChangedMeanwhile = errors.New("nothing was saved, because another command has since removed this profile or pointed it at another tenant: run this again")

// base is the saved settings, or those of a new profile.
func (s Setup) base() config.Values {
	if !s.Exists {
		return config.Values{"READ_ONLY": "on", "TOOL_LIST": string(config.Lean)}
	}
	return s.Saved.Settings.With()
}

func (s Setup) holdsDemo() bool   { return isOn(s.Saved.Settings, "DEMO") }
func (s Setup) holdsTenant() bool { return s.Exists && !s.holdsDemo() }

// difference gives the settings that have another value afterwards, with "" for one that is unset.
func difference(before, after config.Values) config.Values {
	changed := config.Values{}
	for name := range before.With(after) {
		if before.Get(name) != after.Get(name) {
			changed[name] = after.Get(name)
		}
	}
	return changed
}

// For keeps the demo and a tenant apart, once the answers' method is known. The demo goes in a profile
// of its own when this one is a tenant's, and a tenant takes over none of what the demo was allowed.
func (s Setup) For(a Answers) (Setup, Answers, error) {
	if a.Method == Demo && (s.holdsTenant() || s.hasEntry(a.Clients, clients.Entry.IsTypeScript)) {
		cfg := s.Config
		cfg.Profile = demoProfile
		own, err := New(cfg, s.Machine)
		if err == nil && own.holdsTenant() {
			err = fmt.Errorf("the profile %s is a tenant's, which the demo never changes: name another with --profile", demoProfile)
		}
		if err != nil {
			return s, a, err
		}
		s.Config, s.Saved, s.Exists = own.Config, own.Saved, own.Exists
	}
	base := s.base()
	if a.Method != Demo && s.holdsDemo() {
		base = base.With(closedGates)
		if base.Get("CONFIRM") == string(config.ConfirmAuto) {
			delete(base, "CONFIRM")
		}
	}
	// The way to Lumics is kept, so that a later login to the demo's profile sends its secret nowhere else.
	route := config.Values{}
	for _, name := range []string{"BASE_URL", "PROXY", "CA_FILE"} {
		route[name] = a.Settings.Get(name)
	}
	a.Settings, a.base = base.With(difference(a.base, a.Settings), route, a.gates), base
	return s, a, nil
}

// merge puts what this run changed, and the gates that it closed, on the profiles as they are now.
// It fails if the result is not for the tenant that the run signed in to.
func (s Setup) merge(a Answers, profiles map[string]config.Profile) (config.Values, error) {
	tested, wanted, err := a.Config()
	if err != nil {
		return nil, err
	}
	now := s
	now.Saved, now.Exists = profiles[s.Config.Profile]
	merged := now.base().With(difference(s.base(), wanted))
	for name, closed := range closedGates {
		if value, set := a.gates[name]; set && value == closed {
			merged[name] = closed
		}
	}
	maps.DeleteFunc(merged, func(name, _ string) bool { return merged.Get(name) == "" })
	cfg, err := config.Parse(merged)
	if err != nil {
		return nil, err
	}
	sameTenant := cfg.Demo == tested.Demo && cfg.BaseURL == tested.BaseURL && cfg.CompanyID == tested.CompanyID
	if !sameTenant || s.Exists && !now.Exists || tested.Demo && now.holdsTenant() || !tested.Demo && now.holdsDemo() && !maps.Equal(s.base(), now.base()) {
		return nil, errChangedMeanwhile
	}
	return merged, nil
}
