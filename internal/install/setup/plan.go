package setup

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
	"github.com/lumics-mcp/lumics-mcp/internal/config"
	"github.com/lumics-mcp/lumics-mcp/internal/install/clients"
	"github.com/lumics-mcp/lumics-mcp/internal/install/schedule"
	"github.com/lumics-mcp/lumics-mcp/internal/tools"
)

// ClientChange is an edit of one client's file, or why there can be none.
type ClientChange struct {
	Client clients.Client
	Edit   clients.Edit
	Err    error
}

// PlanClients works out the edit of each chosen client. It writes nothing.
func (s Setup) PlanClients(ctx context.Context, a Answers, identity Identity) (changes []ClientChange) {
	replaceable := s.replaceable(ctx, a, identity)
	for _, client := range clients.InUse(s.Machine, a.Clients) {
		var replaced []string
		for _, legacy := range replaceable {
			if legacy.Client.Path(s.Machine) == client.Path(s.Machine) {
				replaced = append(replaced, legacy.Entry.Name)
			}
		}
		edit, err := client.PlanAdd(s.Machine, s.Entry(), replaced...)
		changes = append(changes, ClientChange{client, edit, err})
	}
	return changes
}

// PlanRemoval works out how to take our entry out of those clients that have it.
func (s Setup) PlanRemoval(from []clients.Client) (changes []ClientChange) {
	for _, client := range clients.Everywhere(s.Machine, from) {
		if edit, err := client.PlanRemove(s.Machine, s.Entry().Name); err != nil || edit.Changed() {
			changes = append(changes, ClientChange{client, edit, err})
		}
	}
	return changes
}

// DescribeProfile shows what Save would write, without any secret.
func (s Setup) DescribeProfile(a Answers) string {
	cfg, settings, _ := a.Config() // Signing in has checked them.
	lines := []string{fmt.Sprintf("Profile %s: %s", s.Config.Profile, s.Short(s.Config.ConfigDir.ProfilesPath()))}
	for _, name := range slices.Sorted(maps.Keys(settings.With(s.Saved.Settings))) {
		was := s.Saved.Settings.Get(name)
		value := settings[name]
		switch {
		case was == value:
		case value == "":
			lines = append(lines, "- "+name)
		case name == "PROXY":
			lines = append(lines, "+ PROXY "+cfg.Proxy.Redacted())
		case name == "CONFIRM" && cfg.Confirm == config.ConfirmAuto:
			lines = append(lines, "+ CONFIRM auto. "+AutoConfirmMeaning)
		default:
			lines = append(lines, "+ "+name+" "+value)
		}
	}
	switch {
	case a.Method == Keep || a.Method == Demo:
	case a.Store == config.File:
		lines = append(lines, "+ the token, unencrypted, in a file only you can read: "+s.Short(s.Config.ConfigDir.Path("credentials")))
	case a.Method == Password && a.StaySignedIn:
		lines = append(lines, "+ your password, in the system keyring")
	default:
		lines = append(lines, "+ the token, in the system keyring")
	}
	if a.Method == Token && a.RenewsFor > 0 {
		lines = append(lines, "+ its renewal, "+WhileUsed(a.RenewsFor))
	}
	if a.Companies != nil {
		lines = append(lines, "+ the names of "+words.Count(len(a.Companies), "company"))
	}
	if a.Sync {
		lines = append(lines, "+ a sync every "+words.Span(schedule.Every)+", run by the OS")
	}
	if len(lines) == 1 {
		lines = append(lines, "  no change")
	}
	return strings.Join(lines, "\n")
}

// DescribeClients shows each file and the change to it.
func (s Setup) DescribeClients(changes []ClientChange) string {
	var parts []string
	for _, change := range changes {
		detail := "  no change"
		if change.Err != nil {
			detail = "! left alone: " + change.Err.Error()
		} else if change.Edit.Changed() {
			detail = strings.TrimRight(change.Edit.Diff(), "\n")
		}
		parts = append(parts, change.Client.Name+": "+s.Short(change.Client.Path(s.Machine))+"\n"+detail)
	}
	return strings.Join(parts, "\n\n")
}

// Short writes a path in the home folder with ~.
func (s Setup) Short(path string) string {
	if rest, inHome := strings.CutPrefix(path, s.Machine.Home+"/"); inHome {
		return "~/" + rest
	}
	return path
}

// OverLimit warns of a chosen client that allows fewer tools than would be listed, or is empty.
func (a Answers) OverLimit() string {
	cfg, _, _ := a.Config() // Signing in has checked them.
	count := len(tools.Offered(cfg))
	for _, client := range a.Clients {
		if client.ToolLimit > 0 && count > client.ToolLimit {
			return fmt.Sprintf("%s may allow only %d tools, and this lists %d.", client.Name, client.ToolLimit, count)
		}
	}
	return ""
}
