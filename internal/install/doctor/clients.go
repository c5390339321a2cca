package doctor

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/lumics-mcp/lumics-mcp/internal/config"
	"github.com/lumics-mcp/lumics-mcp/internal/install/clients"
	"github.com/lumics-mcp/lumics-mcp/internal/install/setup"
)

// Clients checks that each client's file parses, has the profile's entry, and that the entry starts.
func Clients(ctx context.Context, cfg config.Config, machine clients.Machine) (checks []Check) {
	profiles, _ := cfg.ConfigDir.Profiles() // The settings check reports a file that cannot be read.
	name := clients.EntryName(cfg.Profile)
	tried := map[string]Check{}
	for _, client := range clients.All {
		again := "Run: " + cfg.Command("setup") + " --client " + client.ID
		wasSetUp := slices.Contains(profiles[cfg.Profile].Clients, client.ID)
		entries, err := client.Entries(machine)
		at := slices.IndexFunc(entries, func(e clients.Entry) bool { return e.Name == name && e.IsOurs() })
		var check Check
		switch {
		case err != nil:
			check = Check{Status: Failed, Detail: err.Error(), Fix: "Correct that line. " + again}
		case at >= 0:
			// Most clients hold the same entry, which need start only once.
			key := fmt.Sprint(entries[at])
			if _, done := tried[key]; !done {
				tried[key] = checkEntry(ctx, entries[at])
			}
			check = tried[key]
			if check.Status == Failed {
				check.Fix = again
			}
		case wasSetUp:
			check = Check{Status: Failed, Detail: "the entry " + name + " that setup wrote is gone; a running client can write its old settings back", Fix: "Quit the client, from the tray too. " + again}
		case slices.ContainsFunc(entries, clients.Entry.IsTypeScript):
			check = Check{Status: Warning, Detail: "it has the TypeScript server's entry", Fix: again}
		case client.Installed(machine):
			check = Check{Status: Skipped, Detail: "installed, with no entry " + name}
		default:
			continue
		}
		check.Name = client.ID
		checks = append(checks, check)
	}
	return checks
}

func checkEntry(ctx context.Context, entry clients.Entry) Check {
	listed, err := setup.Try(ctx, entry)
	switch {
	case errors.Is(err, setup.ErrNoStart):
		return Check{Status: Failed, Detail: "the entry is there, but " + setup.Explain(err)}
	case err != nil:
		return Check{Status: Failed, Detail: "the entry starts, but get_me fails with " + setup.Explain(err)}
	}
	return Check{Status: OK, Detail: fmt.Sprintf("the entry starts, lists %d tools and answers get_me", listed)}
}
