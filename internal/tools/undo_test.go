package tools_test

import (
	"fmt"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/config"
	"github.com/lumics-mcp/lumics-mcp/internal/demo"
	"github.com/lumics-mcp/lumics-mcp/internal/testing/servertest"
)

func undoOf(result gjson.Result) object {
	return object{"changeId": result.Get("changeId").Str, "confirm": true}
}

func stored(f *servertest.Fixture, kind, query string) gjson.Result {
	return record.ValueOf(f.Tenant.Records(kind)).Get(query)
}

// sharedLab starts a lab, and returns the settings by which another server joins it.
func sharedLab(t *testing.T, options servertest.Options) (*servertest.Fixture, func(config.Values) *servertest.Fixture) {
	t.Helper()
	options.Demo.Devices = 5
	options.Demo.Record = true
	options.Tenant = servertest.NewTenant(options.Demo)
	options.Settings = config.Values{"CONFIG_DIR": t.TempDir(), "BASE_URL": servertest.Listen(t, options.Tenant)}
	return startLab(t, options), func(settings config.Values) *servertest.Fixture {
		return servertest.Start(t, servertest.Options{Tenant: options.Tenant, Settings: options.Settings.With(settings)})
	}
}

func TestEveryWriteCanBeUndoneAndRedone(t *testing.T) {
	t.Parallel()
	for name, behaviour := range map[string]demo.Behaviour{"as seen": {}, "otherwise": {
		RefuseDuplicateAddress: true, SubnetDeleteKeepsAddresses: true, GroupDeleteCascades: true, SubnetPatchNeedsAll: true, PatchReplacesNested: true,
	}} {
		for _, c := range append([]writeCase{
			{tool: "allocate_ips", args: object{"ipSubnetId": labCIDR, "count": 20}},
			{tool: "delete_ipgroup", args: object{"ipGroupId": "Lab"}},
			{tool: "update_collector", args: object{"collectorId": labCollector, "osConfig": object{"ntpServers": []string{"b"}}, "description": "new"}},
		}, writeCases[:len(writeCases)-1]...) {
			t.Run(name+"/"+c.tool, func(t *testing.T) {
				t.Parallel()
				f, join := sharedLab(t, servertest.Options{Demo: demo.Options{Behaviour: behaviour}})
				f.Tenant.Put("devices", object{"id": labDevice, "modules": object{"ping": object{"module": "ping", "lastDiscovery": "2025-01-01T00:00:00.000Z"}}})
				before := servertest.Snapshot(f.Tenant)
				change := f.JSON(c.tool, c.confirmed())
				sent := len(f.Writes())
				restarted := join(openGates)
				restarted.Text("undo_change", withArgs(undoOf(change), object{"dryRun": true}))
				expectWrites(t, f, sent)

				undo := restarted.JSON("undo_change", undoOf(change))
				servertest.HasPaths(t, undo, paths{"complete": "true"})
				servertest.ExpectSnapshot(t, f.Tenant, before)
				servertest.HasPaths(t, f.JSON("list_changes", nil), paths{"data.1.undoneBy": undo.Get("changeId").Str, "data.#.outcome": `["applied","applied"]`})
				sent = len(f.Writes())
				servertest.Contains(t, f.Text("undo_change", undoOf(change)), "already undone")
				expectWrites(t, f, sent)

				if c.tool != "delete_ipgroup" || behaviour.GroupDeleteCascades {
					f.Text("undo_change", undoOf(undo))
					f.Text("undo_change", undoOf(change))
					servertest.ExpectSnapshot(t, f.Tenant, before)
				}
			})
		}
	}
}

func TestUndoFollowsRecordsThatCameBackWithNewIds(t *testing.T) {
	t.Parallel()
	f := startLab(t, servertest.Options{})
	before := servertest.Snapshot(f.Tenant)
	changes := []gjson.Result{
		f.JSON("update_ipaddress", object{"ipSubnetId": labCIDR, "ipAddressId": "printer", "note": "x"}),
		f.JSON("batch_update_devices", object{"deviceIds": []string{labDevice, labRouter}, "collector": labSpare, "priority": 9, "confirm": true}),
		f.JSON("delete_collector", object{"collectorId": labCollector, "confirm": true}),
		f.JSON("delete_ipsubnet", object{"ipSubnetId": labCIDR, "confirm": true}),
	}
	f.Fails("undo_change", undoOf(changes[0]), fault.Conflict, "no longer exists")
	f.Fails("undo_change", undoOf(changes[1]), fault.Conflict, "undo that change first")
	for i := range changes {
		f.Text("undo_change", undoOf(changes[len(changes)-1-i]))
	}
	servertest.ExpectSnapshot(t, f.Tenant, before)
}

func TestUndoKeepsOtherEditsAndRefusesAConflict(t *testing.T) {
	t.Parallel()
	f := startLab(t, servertest.Options{})
	update := f.JSON("update_device", object{"deviceId": labDevice, "location": "Attic"})
	f.Tenant.Put("devices", object{"id": labDevice, "location": "Cellar", "priority": 7})
	f.Fails("undo_change", undoOf(update), fault.Conflict, `"Attic"`, `"Cellar"`)
	f.Tenant.Put("devices", object{"id": labDevice, "location": "Attic"})
	f.Text("undo_change", undoOf(update))
	servertest.HasPaths(t, stored(f, "devices", `#(id=="`+labDevice+`")`), paths{"location": "Lab", "priority": "7"})

	subnet := f.JSON("create_ipsubnet", object{"network": "198.51.100.0/24"})
	f.Tenant.Put("ipaddresses", object{"ipSubnet": subnet.Get("data.id").Str, "ipAddress": "198.51.100.7"})
	f.Fails("undo_change", undoOf(subnet), fault.Conflict, "198.51.100.7")

	deleted := f.JSON("delete_ipaddress", object{"ipSubnetId": labCIDR, "ipAddressId": labAddress, "confirm": true})
	f.Tenant.Put("ipaddresses", object{"ipSubnet": labSubnet, "ipAddress": "192.0.2.9"})
	f.Fails("undo_change", undoOf(deleted), fault.Conflict, "duplicate")

	group := f.JSON("delete_ipgroup", object{"ipGroupId": "Rack", "confirm": true})
	f.Tenant.Remove("ipsubnets", labSubnet)
	servertest.HasPaths(t, f.JSON("undo_change", undoOf(group)), paths{"data.#.name": `["Rack"]`})
}

func TestUndoIsGatedLikeWhatItDoes(t *testing.T) {
	t.Parallel()
	f, join := sharedLab(t, servertest.Options{})
	created := f.JSON("create_ipgroup", object{"name": "new"})
	updated := f.JSON("update_ipgroup", object{"ipGroupId": "Rack", "description": "x"})
	batch := f.JSON("batch_update_devices", object{"deviceIds": []string{labDevice}, "priority": 9, "confirm": true})
	f.Fails("undo_change", object{"changeId": updated.Get("changeId").Str}, fault.InvalidInput, "confirm")
	join(config.Values{"NO_DELETE": "1"}).Fails("undo_change", undoOf(created), fault.NotPermitted, "LUMICS_NO_DELETE")
	join(config.Values{"TOOLSETS": "devices"}).Fails("undo_change", undoOf(updated), fault.NotPermitted, "LUMICS_TOOLSETS")
	join(nil).Fails("undo_change", undoOf(batch), fault.NotPermitted, "LUMICS_ENABLE_BATCH_UPDATE")
	join(config.Values{"READ_ONLY": "1"}).Fails("undo_change", undoOf(updated), fault.NotPermitted, "LUMICS_READ_ONLY")
	join(config.Values{"DRY_RUN": "1"}).Text("undo_change", undoOf(updated))
	f.Fails("undo_change", object{"changeId": "../x", "confirm": true}, fault.NotFound)
	expectWrites(t, f, 3)
	join(config.Values{"NO_DELETE": "1"}).Text("undo_change", undoOf(updated))
	expectWrites(t, f, 4)

	revoked := f.JSON("revoke_tokens", object{"confirm": true})
	join(config.Values{"TOKEN": f.Tenant.Mint(demo.Username, demoTokenLife)}).Fails("undo_change", undoOf(revoked), fault.InvalidInput, "cannot be undone")
}

func TestUndoExplainsARoleThatMayNotCreate(t *testing.T) {
	t.Parallel()
	admin, join := sharedLab(t, servertest.Options{})
	admin.Tenant.AddUser("operator@example.com", "x", demo.RoleNoCreate)
	operator := join(config.Values{"TOKEN": admin.Tenant.Mint("operator@example.com", demoTokenLife)})
	deleted := operator.JSON("delete_device", object{"deviceId": labDevice, "confirm": true})
	operator.Fails("undo_change", undoOf(deleted), fault.Forbidden, "may delete but not create", "lumics-mcp undo "+deleted.Get("changeId").Str)
	servertest.HasPaths(t, admin.JSON("undo_change", undoOf(deleted)), paths{"data.0.replaces": labDevice})
}

func TestAnUndoThatWasCutShortGoesOn(t *testing.T) {
	t.Parallel()
	f := startLab(t, servertest.Options{})
	for host := range 30 {
		f.Tenant.Put("ipaddresses", object{"ipSubnet": labSubnet, "ipAddress": fmt.Sprint("192.0.2.", 9+host)})
	}
	f.Tenant.Put("ipaddresses", object{"id": labAddress, "state": "used"})
	before := servertest.Snapshot(f.Tenant)
	deleted := f.JSON("delete_ipsubnet", object{"ipSubnetId": labCIDR, "confirm": true})
	f.Tenant.Inject(demo.Fault{Method: "POST", Path: "ipaddresses", Status: 503, Skip: 10, Times: 1})
	partial := f.JSON("undo_change", undoOf(deleted))
	servertest.HasPaths(t, partial, paths{"complete": "false", `data.#(outcome=="applied")#|#`: "16"})
	servertest.Contains(t, partial.Get("notes").Raw, "again")
	servertest.HasPaths(t, f.JSON("undo_change", undoOf(deleted)), paths{"complete": "true", "data.#": "16"})
	servertest.ExpectSnapshot(t, f.Tenant, before)
}

func TestUndoSetsWhatACreateIgnored(t *testing.T) {
	t.Parallel()
	f := startLab(t, servertest.Options{Demo: demo.Options{Behaviour: demo.Behaviour{DeviceCreateIgnoresExtras: true}}})
	before := servertest.Snapshot(f.Tenant)
	deleted := f.JSON("delete_device", object{"deviceId": labDevice, "confirm": true})
	undo := f.JSON("undo_change", undoOf(deleted))
	servertest.HasPaths(t, undo, paths{"data.#.op": `["create","update"]`, "complete": "true"})
	servertest.ExpectSnapshot(t, f.Tenant, before)
	servertest.HasPaths(t, f.JSON("undo_change", undoOf(undo)), paths{"data.#.op": `["delete"]`})
}

func TestUndoKeepsARecordThatSomeoneHasFilledIn(t *testing.T) {
	t.Parallel()
	f := startLab(t, servertest.Options{})
	allocated := f.JSON("allocate_ips", allocating(1))
	id := allocated.Get("data.0.id").Str
	f.Tenant.Put("ipaddresses", object{"id": id, "name": "db-prod"})
	f.Fails("undo_change", undoOf(allocated), fault.Conflict, "name", "db-prod")
	f.Tenant.Put("ipaddresses", object{"id": id, "name": "", "macAddress": "00:1a:2b:3c:4d:5e"})
	f.Fails("undo_change", undoOf(allocated), fault.Conflict, "macAddress")
	// What a scan finds is no edit.
	f.Tenant.Put("ipaddresses", object{"id": id, "scanHistory": object{"lastStatus": "up"}})
	f.Text("undo_change", undoOf(allocated))

	created := f.JSON("create_ipsubnet", object{"network": "198.51.100.0/24"})
	f.Tenant.Put("ipsubnets", object{"id": created.Get("data.id").Str, "vlan": "40"})
	f.Fails("undo_change", undoOf(created), fault.Conflict, "vlan", "40")
}

func TestAnUndoThatWasCutShortStillSetsWhatACreateIgnored(t *testing.T) {
	t.Parallel()
	for name, faults := range map[string][]demo.Fault{
		"update refused": {{Method: "PATCH", Status: 400}},
		"create unseen":  {{Method: "POST", Status: 504, AfterApply: true}, {Method: "GET", Path: "/devices$", Status: 500, AfterWrite: true}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := startLab(t, servertest.Options{Demo: demo.Options{Behaviour: demo.Behaviour{DeviceCreateIgnoresExtras: true}}})
			before := servertest.Snapshot(f.Tenant)
			undo := undoOf(f.JSON("delete_device", object{"deviceId": labDevice, "confirm": true}))
			for _, failure := range faults {
				f.Tenant.Inject(failure)
			}
			if len(faults) == 1 {
				servertest.HasPaths(t, f.JSON("undo_change", undo), paths{"complete": "false"})
			} else {
				f.Fails("undo_change", undo, fault.OutcomeUnknown)
			}
			f.Tenant.ClearFaults()
			f.Text("undo_change", undo)
			servertest.ExpectSnapshot(t, f.Tenant, before)
		})
	}
}

func TestUndoSaysThatATokenIsNotRestored(t *testing.T) {
	t.Parallel()
	f := startLab(t, servertest.Options{})
	describe := func(text string) object {
		return undoOf(f.JSON("update_device", object{"deviceId": labDevice, "description": text}))
	}
	f.Text("undo_change", describe("token "+f.Tenant.Token()))
	describe("token " + f.Tenant.Token())
	servertest.Contains(t, f.JSON("undo_change", describe("none")).Get("notes").Raw, "keeps no tokens", "description")
}

func TestUndoChecksWhereARecordEndsUp(t *testing.T) {
	t.Parallel()
	f := startLab(t, servertest.Options{})
	moved := f.JSON("update_ipaddress", object{"ipSubnetId": labCIDR, "ipAddressId": labAddress, "ipAddress": "192.0.2.2"})
	deleted := f.JSON("delete_ipaddress", object{"ipSubnetId": labCIDR, "ipAddressId": putAddress(f, "192.0.2.200"), "confirm": true})
	f.Text("update_ipsubnet", object{"ipSubnetId": labCIDR, "cidr": 29})
	for _, change := range []gjson.Result{moved, deleted} {
		servertest.Contains(t, f.JSON("undo_change", undoOf(change)).Get("notes").Raw, "outside its subnet", "192.0.2.0/29")
	}

	inner := f.Tenant.Put("ipgroups", object{"name": "Shelf", "parent": labRack})
	group := f.JSON("delete_ipgroup", object{"ipGroupId": labRack, "confirm": true})
	f.Text("update_ipgroup", object{"ipGroupId": labGroup, "parent": inner})
	f.Fails("undo_change", undoOf(group), fault.Conflict, "inside itself")
}
