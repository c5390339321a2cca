package tools_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/config"
	"github.com/lumics-mcp/lumics-mcp/internal/demo"
	"github.com/lumics-mcp/lumics-mcp/internal/testing/servertest"
)

// startCopied starts a server whose local copy has had one look at everything, and gives a way to start another on it.
func startCopied(t *testing.T) (_ *servertest.Fixture, another func(config.Values) *servertest.Fixture) {
	t.Helper()
	f := servertest.Start(t, servertest.Options{Demo: demo.Options{Devices: 40}})
	settings := config.Values{"CONFIG_DIR": t.TempDir(), "BASE_URL": servertest.Listen(t, f.Tenant), "MAX_RETRIES": "0"}
	another = func(more config.Values) *servertest.Fixture {
		return servertest.Start(t, servertest.Options{Tenant: f.Tenant, Settings: settings.With(more)})
	}
	f = another(nil)
	servertest.Contains(t, f.Text("diff_inventory", nil), "no earlier look", `"complete":false`)
	return f, another
}

func TestADiffTellsOurChangesFromOthers(t *testing.T) {
	t.Parallel()
	f, _ := startCopied(t)
	p := f.Tenant.Planted()
	ours := f.JSON("update_device", object{"deviceId": p.HighCPU.Name, "location": "Paris"}).Get("changeId").Str
	f.Tenant.Put("devices", object{"id": p.HighCPU.ID, "version": "12", "collector": p.IdleCollector.ID})
	f.Tenant.Put("ipsubnets", object{"id": p.NearlyFull.ID, "lastScan": "2030-01-01T00:00:00.000Z"})
	f.Tenant.Remove("ipaddresses", p.OutsideSubnet.ID)
	result := f.JSON("diff_inventory", object{"where": "through!=unknown (updatedAt)"})
	servertest.HasPaths(t, result, paths{
		"total": "4", `data.#(field=="location").through`: ours, `data.#(field=="location").before`: "Frankfurt", `data.#(field=="version").through`: "elsewhere",
		`data.#(field=="collector").after`: p.IdleCollector.Name, `data.#(change=="removed").name`: p.OutsideSubnet.Name,
	})
	servertest.HasPaths(t, f.JSON("diff_inventory", object{"kind": "device", "where": []string{"location=Paris", "field=version"}}), paths{"total": "1"})
	servertest.Contains(t, f.JSON("inspect_device", object{"deviceId": p.HighCPU.ID}).Get("data.events").Raw, ours, "elsewhere", "version")
	servertest.HasPaths(t, f.JSON("find_events", object{"kinds": "change"}), paths{"total": "2"})
}

func TestAListThatFailsIsNoRemoval(t *testing.T) {
	t.Parallel()
	f, _ := startCopied(t)
	f.Tenant.Inject(demo.Fault{Path: "/devices$|/ipaddresses$", Status: 500})
	result := f.JSON("diff_inventory", object{"where": "change=removed"})
	servertest.HasPaths(t, result, paths{"total": "0", "complete": "false"})
	servertest.Contains(t, result.Raw, "latest changes to devices", "changes to the addresses")
}

func TestASearchOfTheCopyFindsWhatALiveOneDoes(t *testing.T) {
	t.Parallel()
	f, another := startCopied(t)
	copied, live := another(nil), another(config.Values{"HISTORY_DAYS": "0"})
	address := f.Tenant.Records("ipaddresses")[7]
	mac := address["macAddress"].(string)
	for _, query := range []string{strings.ToUpper(strings.ReplaceAll(mac, ":", "-")), mac[:8], "CHI-KIOSK", "fra-vm-01.corp.example", "https://fra-vm-02:8443/x", address["id"].(string), "172.31.0.1"} {
		f.Tenant.ResetRequests()
		got := copied.JSON("search", object{"query": query})
		if sent := len(f.Tenant.Requests()); sent > 9 || !strings.Contains(got.Raw, "local copy, which is under a minute old") {
			t.Errorf("%s took %d requests: %s", query, sent, got.Get("notes").Raw)
		}
		if want := live.JSON("search", object{"query": query}); got.Get("data").Raw != want.Get("data").Raw || got.Get("total").Raw != want.Get("total").Raw {
			t.Errorf("%s gives %s, and live %s", query, got.Raw, want.Raw)
		}
	}
}

func TestAHitFromTheCopyIsConfirmed(t *testing.T) {
	t.Parallel()
	f, another := startCopied(t)
	p := f.Tenant.Planted()
	f.Tenant.Remove("ipaddresses", p.DuplicateAddress[0].ID)
	expectListed(t, another(nil).JSON("search", object{"query": "chi-kiosk"}), "data.#.name", "chi-kiosk-02")
	f.Text("create_ipaddress", object{"ipSubnetId": "10.2.48.0/24", "ipAddress": "10.2.48.222", "name": "brand-new"})
	expectListed(t, another(nil).JSON("search", object{"query": "brand-new"}), "data.#.ipAddress", "10.2.48.222")
}

func TestTheCopyIsOnlyForItsOwnUserWhileTheTokenWorks(t *testing.T) {
	t.Parallel()
	f, another := startCopied(t)
	f.Tenant.AddUser("other@example.com", "password", demo.RoleAdmin)
	other := another(config.Values{"TOKEN": f.Tenant.Mint("other@example.com", time.Hour)})
	if text := other.Text("search", object{"query": "chi-kiosk"}); strings.Contains(text, "local copy") {
		t.Errorf("another user was answered from the copy: %s", text)
	}
	f.Tenant.Inject(demo.Fault{Status: 401})
	f.Fails("search", object{"query": "chi-kiosk"}, fault.Unauthorized)
	f.Fails("diff_inventory", nil, fault.Unauthorized)
}

func TestACopyThatCannotBeWrittenCostsOnlyItself(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	if err := os.WriteFile(filepath.Join(folder, "history"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	f := servertest.Start(t, servertest.Options{Settings: config.Values{"CONFIG_DIR": folder}})
	servertest.HasPaths(t, f.JSON("search", object{"query": "chi-kiosk"}), paths{"total": "2", "complete": "true"})
	f.Text("create_ipgroup", object{"name": "new"})
	servertest.Contains(t, f.Text("diff_inventory", nil), "local copy cannot be used", `"complete":false`)
}

func TestADiffSaysWhenItsFirstLookWas(t *testing.T) {
	t.Parallel()
	f, _ := startCopied(t)
	time.Sleep(time.Second) // A window ends on a whole second.
	servertest.Contains(t, f.Text("diff_inventory", object{"kind": "device"}), "There is no look at devices from before")
}
