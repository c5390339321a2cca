package tools_test

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/config"
	"github.com/lumics-mcp/lumics-mcp/internal/demo"
	"github.com/lumics-mcp/lumics-mcp/internal/testing/changetest"
	"github.com/lumics-mcp/lumics-mcp/internal/testing/servertest"
)

// office is a tenant, with servers that share a config folder, and a colleague who acts when a request arrives.
type office struct {
	t        *testing.T
	tenant   *demo.Tenant
	settings config.Values
	meddler  atomic.Pointer[func(*http.Request)]
}

func newOffice(t *testing.T, options demo.Options) *office {
	options.Record = true
	o := &office{t: t, tenant: servertest.NewTenant(options)}
	o.settings = config.Values{"CONFIG_DIR": t.TempDir(), "BASE_URL": servertest.ListenWith(t, o.tenant, func(r *http.Request) {
		if meddle := o.meddler.Load(); meddle != nil {
			(*meddle)(r)
		}
	})}
	return o
}

func (o *office) server(options servertest.Options) *servertest.Fixture {
	options.Tenant, options.Settings = o.tenant, o.settings.With(options.Settings)
	return startBulk(o.t, options)
}

// at has something happen just before the nth request of a method from now on.
func (o *office) at(method string, nth int32, happen func()) {
	var seen atomic.Int32
	o.meddler.Store(new(func(r *http.Request) {
		if r.Method == method && seen.Add(1) == nth {
			happen()
		}
	}))
}

// interrupt starts a job on a server that quits at its first write, and returns the changeId.
func (o *office) interrupt(method, tool string, args object) string {
	f := o.server(servertest.Options{Settings: config.Values{"MAX_CONCURRENCY": "1"}})
	o.at(method, 1, func() {
		go f.Quit()
		time.Sleep(200 * time.Millisecond)
	})
	result := f.JSON(tool, confirmed(args))
	servertest.HasPaths(o.t, result, paths{"data.state": "interrupted"})
	return result.Get("changeId").Str
}

func (o *office) device(name string) object {
	o.t.Helper()
	found := changetest.Named(o.tenant, "devices", name)
	if len(found) != 1 {
		o.t.Fatalf("%d devices are called %s", len(found), name)
	}
	return found[0]
}

func (o *office) edit(name string, fields object) {
	o.tenant.Put("devices", withArgs(fields, object{"id": o.device(name)["id"]}))
}

func newSwitches(count int) object {
	rows := []string{"name,ip,site"}
	for i := range count {
		rows = append(rows, fmt.Sprintf("new-%03d,10.77.%d.%d,Austin", i, i/200, 1+i%200))
	}
	return confirmed(object{"kind": "device", "text": strings.Join(rows, "\n"), "set": []string{"collector=dal-collector-01", "deviceType=switch"}})
}

func TestTwoImportsAtOnceMakeEachDeviceOnce(t *testing.T) {
	t.Parallel()
	for _, second := range []string{"the same server", "another server", "another machine"} {
		t.Run(second, func(t *testing.T) {
			t.Parallel()
			o := newOffice(t, demo.Options{})
			first := o.server(servertest.Options{})
			other := map[string]*servertest.Fixture{
				"the same server": first, "another server": o.server(servertest.Options{}),
				"another machine": o.server(servertest.Options{Settings: config.Values{"CONFIG_DIR": t.TempDir()}}),
			}[second]
			var both sync.WaitGroup
			o.at("POST", 5, func() { both.Go(func() { other.Call("import_records", newSwitches(121)) }) })
			first.Text("import_records", newSwitches(120))
			both.Wait()
			for i := range 121 {
				if location := o.device(fmt.Sprintf("new-%03d", i))["location"]; location != "Austin" {
					t.Errorf("new-%03d is in %v", i, location)
				}
			}
		})
	}
}

func TestUndoLeavesANewDeviceThatSomeoneHasWorkedOn(t *testing.T) {
	t.Parallel()
	o := newOffice(t, demo.Options{})
	f := o.server(servertest.Options{})
	ping := object{"module": "ping", "enabled": true, "primary": true, "intervalMs": 60000, "timeoutMs": 2000, "packetSize": 56, "packetCount": 3}
	edits := []object{
		{"modules": object{"ping": ping, "snmp": object{"module": "snmp", "enabled": true}}},
		{"modules": object{"ping": withArgs(ping, object{"intervalMs": 5000})}},
		{"customProperties": []object{{"customProperty": labProperty, "value": "x"}}},
		{"priority": 5}, {"enabled": false}, {"undocumented": "x"}, {"snmpCommunity": "private"},
	}
	imported := f.JSON("import_records", newSwitches(len(edits)+2)).Get("changeId").Str
	for i, edit := range edits {
		o.edit(fmt.Sprintf("new-%03d", i), edit)
		name := fmt.Sprint("single-", i)
		created := f.JSON("create_device", object{"name": name, "ipAddress": fmt.Sprint("10.78.0.", i+1), "collector": "dal-collector-01", "deviceType": "switch"})
		o.edit(name, edit)
		f.Fails("undo_change", undoOf(created), fault.Conflict, name)
	}
	o.edit("new-007", object{"updatedAt": "2030-01-01T00:00:00.000Z", "modules": object{"ping": withArgs(ping, object{"lastDiscovery": "2030-01-01T00:00:00.000Z"})}})
	undone := undoJob(t, f, imported)
	servertest.Contains(t, undone, `"complete":false`, "new-000", "modules.snmp", "new-003", "priority", "new-006")
	if left := countDevices(f, "location", "Austin"); left != len(edits) {
		t.Errorf("%d are left, want %d: %s", left, len(edits), undone)
	}
	servertest.HasPaths(t, f.JSON("list_changes", object{"where": "undoes=" + imported}), paths{"data.0.outcome": "partial"})
	o.edit("new-003", object{"priority": 0})
	undoJob(t, f, imported)
	if left := countDevices(f, "location", "Austin"); left != len(edits)-1 {
		t.Errorf("%d are left after another try", left)
	}
}

func TestAnAddressThatIsTakenDuringADecommissionIsKept(t *testing.T) {
	t.Parallel()
	closing := object{"where": "location=Chicago"}
	for _, interrupted := range []bool{false, true} {
		o := newOffice(t, demo.Options{})
		address := o.device("chi-fw-01")["ipAddress"]
		take := func() { o.edit("dal-fw-01", object{"ipAddress": address}) }
		if interrupted {
			o.interrupt("DELETE", "decommission_devices", closing)
			take()
		} else {
			o.at("DELETE", 2, take)
		}
		f := o.server(servertest.Options{})
		servertest.HasPaths(t, f.JSON("decommission_devices", confirmed(closing)), paths{"data.applied": "47", "data.exceptions.#.name": fmt.Sprintf("[%q]", address), "complete": "false"})
		if !stored(f, "ipaddresses", fmt.Sprintf("#(ipAddress==%q)", address)).Exists() {
			t.Errorf("%s was freed", address)
		}
	}
}

func TestARequestThatMeetsItsInterruptedJobShowsWhatWillRun(t *testing.T) {
	t.Parallel()
	o := newOffice(t, demo.Options{})
	rename := object{"kind": "device", "where": "location=Dallas", "find": "-", "replace": "_"}
	id := o.interrupt("PATCH", "update_many", rename)
	for _, name := range []string{"chi-fw-01", "chi-fw-02", "chi-ap-01"} {
		o.edit(name, object{"location": "Dallas"})
	}
	f := o.server(servertest.Options{})
	preview := f.JSON("update_many", withArgs(rename, object{"dryRun": true}))
	servertest.Contains(t, preview.Get("notes").Raw, id, "interrupted", "It would update 23 devices", "Not in that plan", "chi-fw-02")
	o.tenant.ResetRequests()
	result := f.JSON("update_many", confirmed(rename))
	servertest.HasPaths(t, result, paths{"changeId": id, "data.state": "finished", "complete": "false"})
	servertest.Contains(t, result.Get("notes").Raw, "Not in that plan", "chi-fw-02")
	expectWrites(t, f, 23)
	servertest.HasPaths(t, f.JSON("update_many", confirmed(rename)), paths{"data.applied": "3", "complete": "true"})
}

func TestResumingNeedsTheSameApprovalAsStarting(t *testing.T) {
	t.Parallel()
	o := newOffice(t, demo.Options{})
	closing := object{"where": "location=Chicago"}
	resume := confirmed(object{"changeId": o.interrupt("DELETE", "decommission_devices", closing), "action": "resume"})
	o.tenant.ResetRequests()
	for _, confirm := range []string{"always", ""} {
		f := o.server(servertest.Options{Settings: config.Values{"CONFIRM": confirm}})
		f.Fails("decommission_devices", confirmed(closing), fault.NotPermitted, "LUMICS_CONFIRM")
		f.Fails("control_job", resume, fault.NotPermitted, "LUMICS_CONFIRM")
		expectWrites(t, f, 0)
	}
	var asked string
	f := o.server(servertest.Options{Client: &mcp.ClientOptions{ElicitationHandler: func(_ context.Context, request *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
		asked = request.Params.Message
		return &mcp.ElicitResult{Action: "accept", Content: map[string]any{"approve": true}}, nil
	}}})
	servertest.HasPaths(t, f.JSON("control_job", resume), paths{"data.applied": "48", "complete": "true"})
	servertest.Contains(t, asked, "delete 23 devices and delete 24 addresses", "interrupted", "metric history")
}

func TestWithConfirmUnsetOnlyAPersonCanDestroy(t *testing.T) {
	t.Parallel()
	f := startBulk(t, servertest.Options{Tending: true, Settings: config.Values{"CONFIRM": "", "ENABLE_TOKEN_REVOCATION": "on"}})
	f.Tenant.Put("devices", object{"id": changetest.Named(f.Tenant, "devices", "dal-fw-02")[0]["id"], "description": "key " + f.Tenant.Token()})
	f.Fails("update_device", object{"deviceId": "dal-fw-02", "description": "none"}, fault.NotPermitted, "overwrites a token", "needs a person")
	for tool, args := range map[string]object{"delete_device": {"deviceId": "dal-fw-01"}, "decommission_devices": {"where": "location=Dallas"}, "revoke_tokens": {}} {
		f.Fails(tool, confirmed(args), fault.NotPermitted, "needs a person", "LUMICS_CONFIRM=auto")
	}
	expectWrites(t, f, 0)
	before := servertest.Snapshot(f.Tenant)
	for tool, args := range map[string]object{
		"import_records": newSwitches(3), "update_many": {"kind": "device", "where": "location=Dallas", "set": "priority=9"}, "schedule_maintenance": {"deviceIds": "dal-fw-01", "duration": "1h"},
	} {
		f.Text("undo_change", undoOf(f.JSON(tool, confirmed(args))))
	}
	servertest.ExpectSnapshot(t, f.Tenant, before)
}

func TestNothingIsCreatedOnAListThatIsCut(t *testing.T) {
	t.Parallel()
	f := startBulk(t, servertest.Options{Demo: demo.Options{Devices: 150, Behaviour: demo.Behaviour{LimitCeiling: 100}}})
	rows := []string{"name,ip"}
	for _, device := range f.Tenant.Records("devices")[100:] {
		rows = append(rows, fmt.Sprint(device["name"], ",", device["ipAddress"]))
	}
	f.Fails("import_records", withArgs(newSwitches(0), object{"text": strings.Join(rows, "\n")}), fault.InvalidResponse, "could duplicate")
	unlisted := f.Tenant.Records("devices")[149]
	f.Fails("create_device", object{"name": unlisted["name"], "ipAddress": unlisted["ipAddress"], "collector": "dal-collector-01", "deviceType": "switch"}, fault.InvalidResponse, "could duplicate")
	expectWrites(t, f, 0)
}

func TestAWriteKeepsTheSecretsBesideWhatItChanges(t *testing.T) {
	t.Parallel()
	const link = "https://wiki.example/?t=eyJhbGciOiJub25lIn0.eyJzdWIiOiJ4In0.c2ln"
	for _, replaces := range []bool{false, true} {
		folder := t.TempDir()
		f := startLab(t, servertest.Options{Demo: demo.Options{Behaviour: demo.Behaviour{PatchReplacesNested: replaces}}, Settings: config.Values{"CONFIG_DIR": folder}})
		f.Tenant.Put("ipsubnets", object{"id": labSubnet, "customProperties": []object{{"customProperty": labProperty, "value": link}}})
		f.Tenant.Put("collectors", object{"id": labSpare, "osConfig": object{"ntpServers": []string{"a"}, "password": "hunter2", "proxy": object{"user": "u", "password": "swordfish", "pac": link}}})
		expectKept := func() {
			t.Helper()
			servertest.HasPaths(t, stored(f, "ipsubnets", `#(id=="`+labSubnet+`")`), paths{"customProperties.0.value": link})
			servertest.HasPaths(t, stored(f, "collectors", `#(id=="`+labSpare+`").osConfig`), paths{"password": "hunter2", "proxy.password": "swordfish", "proxy.pac": link})
		}
		for tool, args := range map[string]object{
			"update_ipsubnet":  {"ipSubnetId": labCIDR, "customProperties": []object{{"customProperty": labGroup, "value": "new"}}},
			"update_collector": {"collectorId": labSpare, "osConfig": object{"ntpServers": []string{"b"}}},
		} {
			changed := f.JSON(tool, args)
			expectKept()
			undone := f.JSON("undo_change", undoOf(changed))
			expectKept()
			servertest.HasPaths(t, undone, paths{"complete": "true"})
			if said := changed.Raw + undone.Raw + f.Text("list_changes", object{"fields": []string{}}) + f.Log.String(); strings.Contains(said, "eyJ") || strings.Contains(said, "in place of one") {
				t.Errorf("a token is shown, or said to be lost: %s", said)
			}
		}
		servertest.HasPaths(t, stored(f, "collectors", `#(id=="`+labSpare+`").osConfig`), paths{"ntpServers": `["a"]`})
		servertest.HasPaths(t, stored(f, "ipsubnets", `#(id=="`+labSubnet+`")`), paths{"customProperties.#": "1"})
	}
}

func TestAStepDoesNotWaitBetweenItsCheckAndItsWrite(t *testing.T) {
	t.Parallel()
	o := newOffice(t, demo.Options{})
	f := o.server(servertest.Options{Settings: config.Values{"MAX_CONCURRENCY": "1"}})
	o.at("DELETE", 1, func() { o.edit("dal-fw-02", object{"description": "keep"}) })
	result := f.JSON("decommission_devices", confirmed(object{"deviceIds": "dal-fw-01,dal-fw-02", "keepAddresses": true}))
	servertest.HasPaths(t, result, paths{"data.applied": "1", "data.exceptions.0.reason": `someone has changed it since the plan: description is now "keep"`})
	expectStored(t, o.device("dal-fw-02")["description"].(string), "keep")
}

func TestALostDeleteIsNotCreditedWithWhatItsSubnetsDeleteTook(t *testing.T) {
	t.Parallel()
	o := newOffice(t, demo.Options{Devices: 5})
	f := o.server(servertest.Options{})
	o.tenant.Inject(demo.Fault{Method: "DELETE", Status: 502, Times: 1})
	f.Fails("delete_ipaddress", confirmed(object{"ipSubnetId": "10.3.48.0/24", "ipAddressId": "10.3.48.2"}), fault.NotApplied)
	f.Text("delete_ipsubnet", confirmed(object{"ipSubnetId": "10.3.48.0/24"}))
	servertest.HasPaths(t, f.JSON("list_changes", nil), paths{"data.0.outcome": "applied", "data.1.outcome": "not_applied"})
}

func TestALateDeleteIsCreditedThoughItsSubnetsDeleteWasRefused(t *testing.T) {
	t.Parallel()
	o := newOffice(t, demo.Options{Devices: 5})
	f := o.server(servertest.Options{})
	address := object{"ipSubnetId": "10.3.48.0/24", "ipAddressId": "10.3.48.2"}
	id := f.JSON("get_ipaddress", address).Get("data.id").Str
	o.tenant.Inject(demo.Fault{Method: "DELETE", Status: 502, Times: 1})
	f.Fails("delete_ipaddress", confirmed(address), fault.NotApplied)
	o.tenant.Inject(demo.Fault{Method: "DELETE", Status: 403, Times: 1})
	f.Fails("delete_ipsubnet", confirmed(object{"ipSubnetId": "10.3.48.0/24"}), fault.Forbidden)
	o.tenant.Remove("ipaddresses", id)
	servertest.HasPaths(t, f.JSON("list_changes", nil), paths{"data.0.outcome": "refused", "data.1.outcome": "applied"})
}
