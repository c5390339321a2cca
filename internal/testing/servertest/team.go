package servertest

import (
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"github.com/lumics-mcp/lumics-mcp/internal/demo"
)

// Team is many callers of one server, each with a Lumics user of their own. Half speak each era.
type Team []member

type member struct {
	email   string
	session *mcp.ClientSession
	// device is the one that only this member changes.
	device any
}

// NewTeam connects a caller for each of the tenant's devices. The server must take callers' own tokens, and give JSON.
func NewTeam(t testing.TB, tenant *demo.Tenant, url string) (team Team) {
	for i, device := range tenant.Records("devices") {
		email := fmt.Sprintf("user%d@example.com", i)
		tenant.AddUser(email, "unused", demo.RoleAdmin)
		dial := Dial{URL: url, LumicsToken: tenant.Mint(email, time.Hour), Protocol: []string{Modern, Legacy}[i%2]}
		team = append(team, member{email, dial.Connect(t).Session, device["id"]})
	}
	return team
}

// Work has everyone at once make the same calls, fails on any error or anyone else's data, and returns the calls' sorted durations.
// With a location, each also moves their device there, and lists their changes.
func (team Team) Work(t testing.TB, rounds int, location string) []time.Duration {
	took := make([][]time.Duration, len(team))
	var everyone sync.WaitGroup
	for i, m := range team {
		call := func(tool string, args Args, path, want string) {
			started := time.Now()
			result, err := m.session.CallTool(t.Context(), &mcp.CallToolParams{Name: "lumics_" + tool, Arguments: args})
			took[i] = append(took[i], time.Since(started))
			if err != nil {
				t.Errorf("%s, %s: %v", m.email, tool, err)
			} else if text := result.Content[0].(*mcp.TextContent).Text; gjson.Get(text, path).String() != want {
				t.Errorf("%s, %s: %s is not %s in %.300s", m.email, tool, path, want, text)
			}
		}
		everyone.Go(func() {
			if location != "" {
				call("update_device", Args{"deviceId": m.device, "location": location}, "data.changes.0.to", location)
				call("list_changes", Args{"groupBy": "user"}, "data.#.user", `["`+m.email+`"]`)
			}
			for range rounds {
				call("get_me", nil, "data.email", m.email)
				call("get_server_info", nil, "data.company.id", demo.CompanyID)
				call("list_devices", Args{"limit": 20}, "total", fmt.Sprint(len(team)))
				call("get_device", Args{"deviceId": m.device}, "data.id", fmt.Sprint(m.device))
			}
		})
	}
	everyone.Wait()
	return slices.Sorted(slices.Values(slices.Concat(took...)))
}
