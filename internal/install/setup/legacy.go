package setup

import (
	"slices"
	"strings"

	"github.com/lumics-mcp/lumics-mcp/internal/config"
	"github.com/lumics-mcp/lumics-mcp/internal/install/clients"
)

// Legacy is an entry for the TypeScript server.
type Legacy struct {
	Client clients.Client
	Entry  clients.Entry
}

func (l Legacy) settings() config.Values {
	return config.FromEnvironment(func(name string) string { return l.Entry.Env[name] })
}

// FindLegacy returns the first TypeScript entry in these clients, with any others for the same tenant.
func (s Setup) FindLegacy(among []clients.Client) (found []Legacy) {
	for _, client := range among {
		entries, _ := client.Entries(s.Machine) // Planning reports a file that does not parse.
		for _, entry := range entries {
			candidate := Legacy{client, entry}
			if entry.IsTypeScript() && (found == nil || sameTenant(found[0].settings(), candidate.settings())) {
				found = append(found, candidate)
			}
		}
	}
	return found
}

func sameTenant(a, b config.Values) bool {
	return !slices.ContainsFunc([]string{"TOKEN", "COMPANY_ID", "BASE_URL"}, func(name string) bool { return a.Get(name) != b.Get(name) })
}

// Import takes over the settings and token of TypeScript entries, except for
// settings given to this run. The mode stays as it is: changes are allowed only on request.
func (a *Answers) Import(entries []Legacy, given config.Values) {
	old := entries[0].settings()
	for _, name := range config.ProfileSettings() {
		value := old.Get(name)
		// ${...} is a client's own variable, which only that client can expand.
		if value != "" && name != "READ_ONLY" && given.Get(name) == "" && !strings.Contains(value, "${") {
			a.Settings[name] = value
		}
	}
	if token, err := config.CleanToken(old.Get("TOKEN")); err == nil && !strings.Contains(token, "${") {
		a.Method, a.Token = Token, token
	}
	a.Replaces = entries
}
