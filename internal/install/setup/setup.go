// Package setup is the wizard's steps, usable without a terminal. Its screens are in install/tui.
package setup

import (
	"cmp"
	"net/http"
	"slices"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/config"
	"github.com/lumics-mcp/lumics-mcp/internal/install/clients"
)

const (
	DefaultLifetime = 24 * time.Hour
	LongLifetime    = 30 * 24 * time.Hour
	// LongLifetimeWarning goes with a lifetime above LongLifetime.
	LongLifetimeWarning = "A token that lives over 30 days is a lasting risk: if it leaks, the only remedy is to revoke every token of this user."
)

type Method string

const (
	Keep     Method = "keep"
	Password Method = "password"
	Token    Method = "token"
	Demo     Method = "demo"
)

// Answers is everything that the wizard asks, or the flags give.
type Answers struct {
	Method                    Method
	Token, Username, Password string
	Lifetime                  time.Duration
	// StaySignedIn keeps the password. RenewsFor, if set, has a pasted token renewed for that long.
	StaySignedIn bool
	RenewsFor    time.Duration
	Store        config.Store
	// Settings are the profile's.
	Settings config.Values
	Clients  []clients.Client
	// Snippet asks for an entry to paste into an unlisted client.
	Snippet bool
	// Sync asks for a scheduled sync.
	Sync bool
	// Companies are to be added.
	Companies []config.Company
	// Replaces are the TypeScript server's entries that were imported.
	Replaces []Legacy
	// base is the settings that the answers started from, and gates are those that the person set, even to what they were.
	base, gates config.Values
	// allowedChanges means that the person allowed changes in this run, and is told what that means.
	allowedChanges bool
}

// Setup is one run for one profile.
type Setup struct {
	Config  config.Config
	Machine clients.Machine
	// Command is the path that entries start.
	Command string
	// Saved is the profile as it was; Exists is false for a new one.
	Saved  config.Profile
	Exists bool
	// DryRun keeps the run from saving anything.
	DryRun bool
	// Agree, if set, is asked before the maintenance that a text names is ended. Its error stops the change.
	Agree func(text string) error
	// LeaveMaintenance lets a change go ahead without ending the maintenance that it strands.
	LeaveMaintenance bool
	// InConsole means that the person has a form in front of them, and ran no command.
	InConsole bool
}

// New starts a run from what is saved.
func New(cfg config.Config, machine clients.Machine) (Setup, error) {
	cfg.ConfigDir = cmp.Or(cfg.ConfigDir, config.DefaultFolder())
	if cfg.ConfigDir == "" {
		return Setup{}, config.ErrNoFolder
	}
	profiles, err := cfg.ConfigDir.Profiles()
	saved, exists := profiles[cfg.Profile]
	return Setup{Config: cfg, Machine: machine, Saved: saved, Exists: exists}, err
}

// Defaults are the answers that a run starts from: the saved ones, overridden by the settings given to this run.
func (s Setup) Defaults(given config.Values) Answers {
	saved := s.Saved.Credential
	a := Answers{
		Method: Password, Username: saved.Username, Lifetime: DefaultLifetime, StaySignedIn: saved.StaySignedIn,
		Store: cmp.Or(saved.Store, config.Keyring), Settings: s.base(), base: s.base(), gates: config.Values{},
		RenewsFor: time.Duration(saved.RenewsFor) * time.Second,
	}
	if saved.ID != "" {
		a.Method = Keep
	}
	// The gates and the mode are left out, so that a variable in one shell cannot open them for good.
	for _, name := range []string{"BASE_URL", "PROXY", "CA_FILE", "FILES_DIR", "COMPANY_ID", "TOOLSETS", "TOOL_LIST", "DEMO"} {
		if value := given.Get(name); value != "" {
			a.Settings[name] = value
		}
	}
	if isOn(a.Settings, "DEMO") {
		a.Method = Demo
	}
	a.Clients = s.clientsWithEntry()
	if a.Clients == nil {
		a.Clients = slices.DeleteFunc(slices.Clone(clients.All), func(c clients.Client) bool { return !c.Installed(s.Machine) })
	}
	return a
}

func (s Setup) clientsWithEntry() (found []clients.Client) {
	for _, client := range clients.All {
		if slices.Contains(s.Saved.Clients, client.ID) || s.hasEntry([]clients.Client{client}, clients.Entry.IsOurs) {
			found = append(found, client)
		}
	}
	return found
}

// hasEntry reports whether one of the clients has an entry of some kind under this profile's name.
func (s Setup) hasEntry(among []clients.Client, kind func(clients.Entry) bool) bool {
	return slices.ContainsFunc(clients.InUse(s.Machine, among), func(client clients.Client) bool {
		entries, _ := client.Entries(s.Machine) // Planning reports a file that does not parse.
		return slices.ContainsFunc(entries, func(e clients.Entry) bool { return kind(e) && e.Name == s.Entry().Name })
	})
}

// Entry is what a client starts. It names the folder, since some clients clear the environment.
func (s Setup) Entry() clients.Entry {
	return clients.Entry{
		Name: clients.EntryName(s.Config.Profile), Command: s.Command,
		Args: []string{"serve", "--profile", s.Config.Profile, "--config-dir", string(s.Config.ConfigDir)},
	}
}

func isOn(settings config.Values, name string) bool {
	on, _ := config.ParseBool(settings.Get(name))
	return on
}

func (a Answers) ReadOnly() bool { return isOn(a.Settings, "READ_ONLY") }

func (a Answers) SetReadOnly(readOnly bool) {
	value := "off"
	if readOnly {
		value = "on"
	}
	a.Settings["READ_ONLY"], a.gates["READ_ONLY"] = value, value
}

// AutoConfirmMeaning tells whoever allows changes what the setting that comes with them does.
const AutoConfirmMeaning = "You are asked before each delete if your client can ask. If it cannot, the assistant's word is enough, even for what undo cannot bring back, such as a device's metric history."

// AllowChanges takes the person's choice. With changes, CONFIRM is saved as auto if it is open.
func (s Setup) AllowChanges(a *Answers, allowed bool) {
	a.SetReadOnly(!allowed)
	a.allowedChanges = allowed && s.Config.Confirm == config.ConfirmUnset
}

// ConfirmIsOpen reports whether the user has given CONFIRM no value, in the profile or to this run.
func (s Setup) ConfirmIsOpen(a Answers) bool {
	return s.Config.Confirm == config.ConfirmUnset && a.Settings.Get("CONFIRM") == ""
}

// Bulk reports whether bulk changes are allowed.
func (a Answers) Bulk() bool { return isOn(a.Settings, "ENABLE_BATCH_UPDATE") }

func (a Answers) SetBulk(bulk bool) {
	value := ""
	if bulk {
		value = "on"
	}
	a.Settings["ENABLE_BATCH_UPDATE"], a.gates["ENABLE_BATCH_UPDATE"] = value, value
}

// Config checks the settings, and returns them parsed and as they are saved. A
// proxy from this shell's environment is saved too, since a client may not pass it on.
func (a Answers) Config() (config.Config, config.Values, error) {
	values := config.Values{}
	for name := range a.Settings {
		if value := a.Settings.Get(name); value != "" && name != "DEMO" {
			values[name] = value
		}
	}
	if a.Method == Demo {
		values["DEMO"] = "on"
	}
	if a.allowedChanges {
		values["CONFIRM"] = cmp.Or(values["CONFIRM"], string(config.ConfirmAuto))
	}
	cfg, err := config.Parse(values)
	if err != nil {
		return cfg, nil, err
	}
	if request, err := http.NewRequest(http.MethodGet, cfg.BaseURL, nil); err == nil && cfg.Proxy == nil && !cfg.Demo {
		cfg.Proxy, _ = http.ProxyFromEnvironment(request)
	}
	values["BASE_URL"] = cfg.BaseURL
	if cfg.CAFile != "" {
		values["CA_FILE"] = cfg.CAFile
	}
	if cfg.FilesDir != "" {
		values["FILES_DIR"] = cfg.FilesDir
	}
	if cfg.Proxy != nil {
		values["PROXY"] = cfg.Proxy.String()
	}
	return cfg, values, nil
}
