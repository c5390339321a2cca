package setup

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/config"
	"github.com/lumics-mcp/lumics-mcp/internal/install/clients"
)

type Mark int

const (
	Plain Mark = iota
	Done
	Warning
	Failed
)

type Line struct {
	Mark Mark
	Text string
}

// Outcome is what a run has to say at its end.
type Outcome []Line

func (o *Outcome) Add(mark Mark, format string, args ...any) {
	*o = append(*o, Line{mark, fmt.Sprintf(format, args...)})
}

func (o *Outcome) warn(warnings []string) {
	for _, warning := range warnings {
		o.Add(Warning, "%s", warning)
	}
}

func (o Outcome) Failed() bool {
	return slices.ContainsFunc(o, func(line Line) bool { return line.Mark == Failed })
}

// Login saves the credential and the profile, and touches no client.
func (s Setup) Login(ctx context.Context, a Answers, identity Identity) (outcome Outcome, err error) {
	warnings, err := s.Save(ctx, a, identity)
	if err != nil {
		return nil, err
	}
	outcome.Add(Done, "Signed in as %s", identity)
	switch {
	case a.Method == Demo || a.Method == Keep:
	case a.Store == config.File:
		outcome.Add(Done, "The token is in a file that only you can read, in %s", s.Short(s.Config.ConfigDir.Path("credentials")))
	case a.Method == Password && a.StaySignedIn:
		outcome.Add(Done, "Your password is in the keyring, and tokens are renewed as needed")
	default:
		outcome.Add(Done, "The token is in the keyring")
	}
	if identity.renewsFor > 0 {
		outcome.Add(Done, "It is renewed, and so lasts %s", WhileUsed(identity.renewsFor))
	}
	if !identity.Expires.IsZero() {
		outcome.Add(Done, "It expires on %s. Renew it with: %s", identity.Expires.Local().Format("2 Jan 2006 at 15:04"), s.Config.Command("login"))
	}
	if max(time.Until(identity.Expires), identity.renewsFor) > LongLifetime {
		warnings = append(warnings, LongLifetimeWarning)
	}
	outcome.warn(warnings)
	return outcome, nil
}

// Apply saves the profile, edits the clients and starts the entry. An error means that nothing changed.
func (s Setup) Apply(ctx context.Context, a Answers, identity Identity, changes []ClientChange) (Outcome, error) {
	outcome, err := s.Login(ctx, a, identity)
	if err != nil {
		return nil, err
	}
	if a.Companies != nil {
		if err := AddCompanies(ctx, s.configOf(a), a.Companies); err != nil {
			outcome.Add(Failed, "The companies were not named: %v.", err)
		} else {
			outcome = append(outcome, DescribeAdded(s.configOf(a), a.Companies)...)
		}
	}
	edits, ready := s.editClients(ctx, changes, "has the entry")
	s.recordClients(ctx, &edits, ready, true)
	outcome = append(outcome, edits...)
	outcome = append(outcome, s.tryEntries(ctx, a, ready)...)
	if a.Sync {
		scheduled, err := ScheduleSync(ctx, s.Machine, s.configOf(a), s.Command)
		if outcome = append(outcome, scheduled...); err != nil {
			outcome.Add(Failed, "The sync was not scheduled: %v", err)
		}
	}
	if warning := a.OverLimit(); warning != "" {
		outcome.Add(Warning, "%s Choose fewer with: %s --toolsets devices,metrics", warning, s.Config.Command("setup"))
	}
	return outcome, nil
}

// NextSteps ends a run that has applied the changes.
func (s Setup) NextSteps(a Answers, changes []ClientChange) (outcome Outcome) {
	if a.OtherCompanies() {
		outcome.Add(Plain, "\nFor quick answers about all your companies, run %s --full. Then: %s get_overview companyId=all", s.Config.Command("sync"), s.Config.Command("call"))
	}
	if a.Snippet || len(a.Clients) == 0 {
		outcome.Add(Plain, "\nFor another client, add this to its MCP settings:\n%s", clients.Snippet(s.Entry()))
	}
	heading := "\nNext:\n"
	for _, client := range a.Clients {
		if slices.ContainsFunc(changes, func(c ClientChange) bool { return c.Client.ID == client.ID && c.Err == nil }) {
			outcome.Add(Plain, "%s  %s: %s", heading, client.Name, client.Restart)
			heading = ""
		}
	}
	outcome.Add(Plain, "\nThen ask: \"Which devices had the highest CPU today?\"")
	return outcome
}

// Remove takes the entry out of clients.
func (s Setup) Remove(ctx context.Context, from []clients.Client, changes []ClientChange) Outcome {
	outcome, _ := s.editClients(ctx, changes, "no longer has the entry")
	if changes == nil {
		outcome.Add(Plain, "No client has an entry %s of ours.", s.Entry().Name)
	}
	if len(s.Saved.Clients) > 0 {
		s.recordClients(ctx, &outcome, from, false)
	}
	if s.Saved.Credential.ID != "" {
		outcome.Add(Plain, "The credential is still saved. To forget it: %s", s.Config.Command("logout"))
	}
	outcome = append(outcome, s.OtherProfiles()...)
	return outcome
}

// OtherProfiles names those that a command for this profile has left as they were.
func (s Setup) OtherProfiles() (outcome Outcome) {
	profiles, _ := s.Config.ConfigDir.Profiles() // The run has read them.
	if delete(profiles, s.Config.Profile); len(profiles) > 0 {
		outcome.Add(Plain, "Other profiles keep their entries and credentials: %s. To remove everything: %s",
			strings.Join(slices.Sorted(maps.Keys(profiles)), ", "), folderCommand(s.Config.ConfigDir, "uninstall"))
	}
	return outcome
}

// folderCommand writes a command that is for a whole config folder.
func folderCommand(folder config.Folder, name string) string {
	return config.Config{Profile: config.DefaultProfile, ConfigDir: folder}.Command(name)
}

// recordClients notes in the profile which clients should have the entry.
func (s Setup) recordClients(ctx context.Context, outcome *Outcome, changed []clients.Client, hasEntry bool) {
	err := s.Config.ConfigDir.Locked(ctx, func(profiles map[string]config.Profile) error {
		profile, exists := profiles[s.Config.Profile]
		if !exists {
			return errors.New("another command has removed the profile")
		}
		for _, client := range changed {
			profile.Clients = slices.DeleteFunc(profile.Clients, func(id string) bool { return id == client.ID })
			if hasEntry {
				profile.Clients = append(profile.Clients, client.ID)
			}
		}
		slices.Sort(profile.Clients)
		return s.commit(profiles, profile)
	})
	if err != nil {
		outcome.Add(Warning, "The profile's list of clients was not updated: %v", err)
	}
}

// editClients applies each change that can be made, notes in it why not otherwise, and returns the clients that are now as planned.
func (s Setup) editClients(ctx context.Context, changes []ClientChange, state string) (outcome Outcome, ready []clients.Client) {
	for i, change := range changes {
		var backup string
		err := change.Err
		if err == nil && change.Edit.Changed() {
			backup, err = change.Edit.Apply(ctx)
		}
		switch changes[i].Err = err; {
		case err != nil:
			outcome.Add(Failed, "%s was left alone: %v", change.Client.Name, err)
			continue
		case !change.Edit.Changed():
			outcome.Add(Done, "%s already %s", change.Client.Name, state)
		case backup != "":
			outcome.Add(Done, "%s %s (backup: %s)", change.Client.Name, state, s.Short(backup))
		default:
			outcome.Add(Done, "%s %s", change.Client.Name, state)
		}
		ready = append(ready, change.Client)
		if change.Edit.Changed() && change.Client.MustQuitFirst(ctx, s.Machine) {
			outcome.Add(Warning, "%s is running, and may write its old settings back. Quit it, from the tray too, and run this again.", change.Client.Name)
		}
	}
	return outcome, ready
}
