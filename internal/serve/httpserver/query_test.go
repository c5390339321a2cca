package httpserver_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/config"
	"github.com/lumics-mcp/lumics-mcp/internal/demo"
	"github.com/lumics-mcp/lumics-mcp/internal/testing/servertest"
)

// Lumics shows each user other records here under one company id, so only the caller keeps them apart.
func TestCallersCannotSelectEachOthersRows(t *testing.T) {
	t.Parallel()
	tenants, tokens := map[string]*demo.Tenant{}, map[string]string{}
	for i, name := range []string{"ann", "bob"} {
		tenant := servertest.NewTenant(demo.Options{Devices: 5 + i, Seed: uint64(i + 1)})
		tenant.AddUser(name, "unused", demo.RoleAdmin)
		tokens[name] = tenant.Mint(name, time.Hour)
		tenants[tokens[name]] = tenant
	}
	lumics := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		tenants[strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")].ServeHTTP(w, r)
	}))
	t.Cleanup(lumics.Close)
	s := start(t, options{settings: ownTokens.With(config.Values{"BASE_URL": lumics.URL + "/api/v1"})})
	var callers sync.WaitGroup
	for name, token := range tokens {
		f, own := dial{URL: s.base + "/mcp", LumicsToken: token}.Connect(t), tenants[token].Records("devices")
		f.Text("update_device", args{"deviceId": own[0]["id"], "location": name})
		var ids []string
		for _, device := range own {
			ids = append(ids, fmt.Sprintf("'%s'", device["id"]))
		}
		callers.Go(func() {
			for range 2 {
				servertest.HasPaths(t, f.JSON("query", args{"sql": `SELECT count(DISTINCT id) devices, total(id NOT IN (` + strings.Join(ids, ",") + `)) others,
					(SELECT group_concat(user) FROM changes) users, (SELECT count(*) FROM addresses) addresses
					FROM (SELECT id FROM devices UNION SELECT deviceId FROM interfaces UNION SELECT deviceId FROM metrics)`}),
					servertest.Paths{"data.0": fmt.Sprintf(`{"devices":%d,"others":0,"users":%q,"addresses":%d}`, len(own), name, len(tenants[token].Records("ipaddresses")))})
			}
		})
	}
	callers.Wait()
}
