package setup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/lumics-mcp/lumics-mcp/internal/base/database"
	"github.com/lumics-mcp/lumics-mcp/internal/change"
	"github.com/lumics-mcp/lumics-mcp/internal/change/pending"
	"github.com/lumics-mcp/lumics-mcp/internal/config"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/install/clients"
	"github.com/lumics-mcp/lumics-mcp/internal/install/relocate"
	"github.com/lumics-mcp/lumics-mcp/internal/install/schedule"
	"github.com/lumics-mcp/lumics-mcp/internal/lumics/credential"
)

// records are the folders of what was kept about Lumics.
var records = []string{"journal", "history", "learned", estate.SamplesFolder, estate.ProblemsFolder, estate.RulesFolder}

// consoleFiles are the console's settings. The first names its providers' keys.
var consoleFiles = []string{"chat.json", "chat.json.lock", "console.json"}

// Removal is all that was put on a machine for one config folder.
type Removal struct {
	run     Setup
	entries []ClientChange
	// profiles are the saved ones, and those that only an entry still names.
	profiles []string
	// otherFolders are those that entries of ours use instead, which are left alone.
	otherFolders []config.Folder
	windows      []handover
	// unended are the open windows that no profile can end now.
	unended []change.OpenWindow
}

// PlanUninstall finds what there is to remove. It writes nothing, and asks Lumics nothing unless a window is open.
func (s Setup) PlanUninstall(ctx context.Context) Removal {
	folder := s.Config.ConfigDir
	saved, _ := folder.Profiles() // The run has read them.
	r := Removal{run: s, profiles: slices.Collect(maps.Keys(saved))}
	for _, client := range clients.Everywhere(s.Machine, clients.All) {
		entries, _ := client.Entries(s.Machine) // Planning reports a file that does not parse.
		var names []string
		for _, entry := range slices.DeleteFunc(entries, func(e clients.Entry) bool { return !e.IsOurs() }) {
			// A folder that cannot be made out is taken to be the usual one.
			cfg, _ := config.Parse(config.Values{"CONFIG_DIR": entry.Setting("--config-dir", "LUMICS_CONFIG_DIR"), "PROFILE": entry.Setting("--profile", "LUMICS_PROFILE")})
			if its := cmp.Or(cfg.ConfigDir, config.DefaultFolder()); its == folder {
				names, r.profiles = append(names, entry.Name), append(r.profiles, cmp.Or(cfg.Profile, config.DefaultProfile))
			} else if !slices.Contains(r.otherFolders, its) {
				r.otherFolders = append(r.otherFolders, its)
			}
		}
		if edit, err := client.PlanRemove(s.Machine, names...); err != nil || edit.Changed() {
			r.entries = append(r.entries, ClientChange{client, edit, err})
		}
	}
	r.profiles = slices.Compact(slices.Sorted(slices.Values(r.profiles)))
	r.unended, _ = change.OpenWindows(folder, time.Now) // No profile can end what a damaged journal holds.
	for _, cfg := range signedIn(folder) {
		if s.LeaveMaintenance || !slices.ContainsFunc(r.unended, func(w change.OpenWindow) bool { return w.At(cfg.BaseURL) }) {
			continue
		}
		h := handover{from: keeperOf(ctx, s.Machine, cfg)}
		r.unended = slices.DeleteFunc(r.unended, func(w change.OpenWindow) bool {
			able := h.obstacle() == nil && h.from.abilitiesFor(w).include(reaches|writes)
			if able {
				h.stranded = append(h.stranded, w)
			}
			return able
		})
		if h.stranded != nil {
			r.windows = append(r.windows, h)
		}
	}
	return r
}

// Obstacle is why nothing may be removed yet, or nil.
func (r Removal) Obstacle() error {
	if len(r.unended) == 0 || r.run.LeaveMaintenance {
		return nil
	}
	return fmt.Errorf("nothing was removed, because maintenance would be left with nothing to end it.\n%s\n"+
		"Sign in to its company first, with `%s --allow-writes`. Or take the devices out of maintenance in Lumics yourself, and run the command with --%s",
		strings.Join(handover{stranded: r.unended}.sentences("No saved profile can end it now."), "\n"), r.run.Config.Command("setup"), LeaveMaintenanceFlag)
}

// ownsKeyring reports whether every item of ours in the keyring is taken to be this folder's, noted or not.
func (r Removal) ownsKeyring() bool {
	return r.run.Config.ConfigDir == config.DefaultFolder() && r.otherFolders == nil
}

// HasRecords reports whether there is a journal, a local copy or a rule to ask about.
func (r Removal) HasRecords() bool {
	return slices.ContainsFunc(records, func(name string) bool {
		files, _ := os.ReadDir(r.run.Config.ConfigDir.Path(name))
		return len(files) > 0
	})
}

// Describe shows what Apply would do.
func (r Removal) Describe() string {
	var parts []string
	for _, h := range r.windows {
		parts = append(parts, h.sentences("It is ended first.")...)
	}
	if r.run.LeaveMaintenance {
		parts = append(parts, handover{stranded: r.unended}.sentences("It is left as it is, and nothing may end it.")...)
	}
	if r.entries != nil {
		parts = append(parts, r.run.DescribeClients(r.entries))
	}
	lines := []string{"Config folder: " + r.run.Short(string(r.run.Config.ConfigDir))}
	for _, name := range r.profiles {
		lines = append(lines, "- the profile "+name+", with any credential and scheduled sync")
	}
	lines = append(lines, "- any other secret saved there, such as the console's keys")
	if r.ownsKeyring() {
		lines = append(lines, "- every lumics-mcp item in the keyring")
	}
	return strings.Join(append(parts, strings.Join(append(lines, "- any Lumics secret in our backups of the clients' files"), "\n")), "\n\n")
}

// Preview ends a dry run, which fails if the real one would.
func (r Removal) Preview(withRecords bool) (outcome Outcome) {
	if r.HasRecords() && withRecords {
		outcome.Add(Plain, "The journal, the local copy and your rules and notes would be removed too.")
	} else if r.HasRecords() {
		outcome.Add(Plain, "The journal, the local copy and your rules and notes would be kept.")
	}
	return append(outcome, DryRunOutcome(r.entries)...)
}

// Apply ends the open windows, and then removes all that it can. A second run finishes what a first one left.
func (r Removal) Apply(ctx context.Context, withRecords bool) (outcome Outcome, _ error) {
	s, folder := r.run, r.run.Config.ConfigDir
	for _, h := range r.windows {
		if err := h.endStranded(ctx); err != nil {
			return outcome, fmt.Errorf("nothing was removed, because maintenance could not be ended: %w", err)
		}
		outcome.warn(h.sentences("It has now been ended."))
	}
	for _, name := range r.profiles {
		cfg := config.Config{Profile: name, ConfigDir: folder}
		if what, err := schedule.Uninstall(ctx, s.Machine, cfg); err != nil {
			outcome.Add(Failed, "A scheduled sync was not removed: %v\nRun: %s --uninstall", err, cfg.Command("sync"))
		} else if what != "" {
			outcome.Add(Done, "Removed %s", what)
		}
	}
	edits, _ := s.editClients(ctx, r.entries, "has no entry of ours now")
	outcome = append(outcome, edits...)
	for _, client := range clients.Everywhere(s.Machine, clients.All) {
		if err := client.ScrubBackups(ctx, s.Machine); err != nil {
			outcome.Add(Failed, "A backup of the settings of %s may still hold a secret: %v", client.Name, err)
		}
	}
	if err := r.forgetProfiles(ctx); err != nil {
		outcome.Add(Failed, "Not every credential was deleted, since %v. Run this again once that is mended.", err)
	} else {
		outcome.Add(Done, "No profile or credential is left. Nothing was revoked: a token works until it expires")
	}
	outcome = append(outcome, r.settleRecords(withRecords)...)
	_ = os.Remove(string(folder)) // It stays if it holds anything else.
	for _, other := range r.otherFolders {
		outcome.Add(Warning, "Entries that use another config folder were left. To remove those too: %s", folderCommand(other, "uninstall"))
	}
	return outcome, nil
}

func (r Removal) forgetProfiles(ctx context.Context) error {
	folder := r.run.Config.ConfigDir
	return folder.Locked(ctx, func(profiles map[string]config.Profile) error {
		held := consoleKeys(folder)
		for name, profile := range profiles {
			held[name] = profile.Credential
		}
		for name, saved := range held {
			if err := (credential.Vault{Folder: folder, Profile: name}).Note(saved); err != nil {
				return err
			}
		}
		// Writing clears what killed runs left, and empties the target of a link.
		failures := []error{folder.Write(map[string]config.Profile{}), os.Remove(folder.ProfilesPath())}
		for _, name := range slices.Concat(consoleFiles, []string{config.CompaniesFile}, relocate.SetAside(folder)) {
			if err := os.Remove(folder.Path(name)); !errors.Is(err, fs.ErrNotExist) {
				failures = append(failures, err)
			}
		}
		failures = append(failures, pending.In(folder).Clear())
		if r.ownsKeyring() {
			_ = credential.EmptyKeyring(ctx) // Many a machine has none, and the sweep reports each item that is known of.
		}
		return errors.Join(append(failures, credential.SweepFolder(ctx, folder))...)
	})
}

// consoleKeys reads the console's file by path, since its package would link the providers' libraries into this program.
func consoleKeys(folder config.Folder) map[string]config.Credential {
	keys := map[string]config.Credential{}
	text, _ := os.ReadFile(folder.Path(consoleFiles[0])) // Without the file there are none.
	for kind, provider := range gjson.GetBytes(text, "providers").Map() {
		key := provider.Get("key")
		keys["chat."+kind] = config.Credential{ID: key.Get("id").Str, Store: config.Store(key.Get("store").Str), BaseURL: key.Get("baseUrl").Str}
	}
	return keys
}

func (r Removal) settleRecords(remove bool) (outcome Outcome) {
	folder, had := r.run.Config.ConfigDir, r.HasRecords()
	if had && !remove {
		outcome.Add(Plain, "The journal, the local copy and your rules and notes are kept in %s. To remove them: %s --remove-data", r.run.Short(string(folder)), folderCommand(folder, "uninstall"))
		return outcome
	}
	database.CloseUnder(string(folder))
	var err error
	for _, name := range records {
		err = cmp.Or(err, os.RemoveAll(folder.Path(name)))
	}
	if err != nil {
		outcome.Add(Failed, "The journal, the local copy and your rules and notes were not wholly removed (%v). Quit the clients that use them, and run this again.", err)
	} else if had {
		outcome.Add(Done, "The journal, the local copy and your rules and notes are removed")
	}
	return outcome
}
