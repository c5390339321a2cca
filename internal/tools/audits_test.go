package tools_test

import (
	"fmt"
	"strconv"
	"testing"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/config"
	"github.com/lumics-mcp/lumics-mcp/internal/demo"
	"github.com/lumics-mcp/lumics-mcp/internal/testing/servertest"
)

func daysAgo(days int) time.Time {
	return servertest.UsualStart().AddDate(0, 0, -days).Add(-2 * time.Hour)
}

// putSwitch adds a device with nothing wrong but what its fields say.
func putSwitch(f *servertest.Fixture, name string, fields object) string {
	return f.Tenant.Put("devices", withArgs(object{
		"name": name, "deviceType": "switch", "location": "Lab", "createdAt": daysAgo(90),
		"modules": object{"snmp": object{"lastDiscovery": daysAgo(1)}, "deviceConfigs": object{}},
	}, fields))
}

func TestTheInventoryAuditFindsEachKindWorstFirst(t *testing.T) {
	t.Parallel()
	f := servertest.Start(t, servertest.Options{Demo: demo.Options{Devices: 40, Healthy: true}, Settings: config.Values{"HISTORY_DAYS": "0"}})
	snmp := object{"lastDiscovery": daysAgo(1)}
	want := [][2]string{
		{"duplicate_address", putSwitch(f, "twin-a", object{"ipAddress": "192.0.2.1"})},
		{"maintenance_left_on", putSwitch(f, "forgotten", object{"maintenanceMode": true, "updatedAt": daysAgo(9)})},
		{"duplicate_name", putSwitch(f, "Edge-09", nil)},
		{"no_snmp", putSwitch(f, "blind", object{"modules": object{"snmp": object{"enabled": false}, "deviceConfigs": object{}}})},
		{"no_backup", putSwitch(f, "unsaved", object{"modules": object{"snmp": snmp, "deviceConfigs": object{"snapshotItems": []object{{"enabled": false}}}}})},
		{"stale_discovery", putSwitch(f, "never", object{"modules": object{"snmp": object{}, "deviceConfigs": object{}}})},
		{"stale_discovery", putSwitch(f, "stale", object{"modules": object{"snmp": object{"lastDiscovery": daysAgo(31)}, "deviceConfigs": object{}}})},
		{"lopsided_collector", f.Tenant.Put("collectors", object{"name": "idle"})},
		{"version_lag", putSwitch(f, "old", object{"model": "x1", "version": "17.9.4"})},
		{"no_site", putSwitch(f, "lost", object{"location": " "})},
	}
	putSwitch(f, "twin-b", object{"ipAddress": "192.0.2.1/24"})
	putSwitch(f, "edge-09.corp.example", nil)
	putSwitch(f, "retired", object{"ipAddress": "192.0.2.1", "location": "", "enabled": false})
	putSwitch(f, "being-mended", object{"maintenanceMode": true, "updatedAt": daysAgo(0)})
	for i, version := range []string{"17.12.1", "v17.12.01", "17.12.1.0", "18.1", "Other 1.0"} {
		putSwitch(f, "peer-"+strconv.Itoa(i), object{"model": "X1", "version": version})
	}
	result := f.JSON("audit_inventory", nil)
	servertest.HasPaths(t, result, paths{"total": strconv.Itoa(len(want)), "complete": "true", "data.0.devices": "2"})
	for i, finding := range want {
		row := result.Get("data." + strconv.Itoa(i))
		servertest.HasPaths(t, row, paths{"kind": finding[0]})
		servertest.Contains(t, row.Get("ids").Raw, finding[1])
	}
	servertest.Contains(t, result.Raw, "while 4 of 5 run", "for 9 days", "changed within a day: 1 device")

	const kinds = "data.#.kind"
	expectListed(t, f.JSON("audit_inventory", object{"where": "name in twin-b, old"}), kinds, "duplicate_address version_lag")
	expectListed(t, f.JSON("audit_inventory", object{"where": "collector like dal-*"}), kinds, "")
	expectListed(t, f.JSON("audit_inventory", object{"kinds": "No site, duplicate-names"}), kinds, "duplicate_name no_site")
	expectListed(t, f.JSON("audit_inventory", object{"offset": 9}), kinds, "no_site")
	f.Fails("audit_inventory", object{"kinds": "overlap"}, fault.InvalidInput, "no_snmp")
	f.Fails("audit_inventory", object{"where": "location=Atlantis"}, fault.NotFound, "values of location")
}

func TestAHealthyInventoryRaisesNothing(t *testing.T) {
	t.Parallel()
	f := servertest.Start(t, servertest.Options{Demo: demo.Options{Devices: 120, Healthy: true}})
	servertest.HasPaths(t, f.JSON("audit_inventory", nil), paths{"total": "0", "complete": "true"})
}

func TestAnInventoryAuditOfACutListAccusesNoCollector(t *testing.T) {
	t.Parallel()
	f := servertest.Start(t, servertest.Options{Demo: demo.Options{Devices: 120, Behaviour: demo.Behaviour{LimitCeiling: 100}}})
	servertest.HasPaths(t, f.JSON("audit_inventory", object{"kinds": "lopsided_collector"}), paths{"total": "0", "complete": "false"})
}

func TestAFindingThatManyShareTakesOneRow(t *testing.T) {
	t.Parallel()
	f := servertest.Start(t, servertest.Options{Demo: demo.Options{Devices: 40, Healthy: true}})
	collector := f.Tenant.Records("collectors")[0]["id"]
	for i := range 300 {
		putSwitch(f, fmt.Sprintf("bare-%03d", i), object{"location": "", "modules": object{}, "collector": collector, "priority": i / 299})
	}
	result := f.JSON("audit_inventory", nil)
	expectListed(t, result, "data.#.kind", "no_snmp no_backup lopsided_collector no_site")
	expectListed(t, result, "data.#.devices", "300 300 308 300")
	if servertest.Contains(t, result.Raw, "300 findings: bare-299, bare-000", "the others is 8"); len(result.Raw) > 2000 {
		t.Errorf("the result has %d bytes", len(result.Raw))
	}
	servertest.HasPaths(t, f.JSON("audit_inventory", object{"kinds": "no_site", "offset": 275}), paths{"total": "300", "data.24.detail": "bare-298 has no location"})
}

func TestAnIPAMAuditReadsOnlyWhatItsKindsNeed(t *testing.T) {
	t.Parallel()
	f := servertest.Start(t, servertest.Options{})
	f.Tenant.Inject(demo.Fault{Path: "/devices$|/ipaddresses$", Status: 403})
	result := f.JSON("audit_ipam", object{"kinds": []string{"never_scanned", "stale scans"}})
	expectListed(t, result, "data.#.kind", "stale_scan never_scanned")
	servertest.HasPaths(t, result, paths{"complete": "true"})
}

func TestAnIPAMAuditOfTheCopyDropsWhatWasMended(t *testing.T) {
	t.Parallel()
	f, another := startCopied(t)
	p := f.Tenant.Planted()
	copied := another(nil).JSON("audit_ipam", nil)
	servertest.Contains(t, copied.Raw, "rests on the local copy")
	servertest.HasPaths(t, copied, paths{"data": another(config.Values{"HISTORY_DAYS": "0"}).JSON("audit_ipam", nil).Get("data").Raw})

	f.Tenant.Remove("ipaddresses", p.DuplicateAddress[0].ID)
	device := f.JSON("get_device", object{"deviceId": p.MissingFromIPAM.ID})
	subnet := f.JSON("list_ipsubnets", object{"where": "description=London wireless"})
	f.Tenant.Put("ipaddresses", object{"ipSubnet": subnet.Get("data.0.id").Str, "ipAddress": device.Get("data.ipAddress").Str})
	expectListed(t, another(nil).JSON("audit_ipam", object{"kinds": "duplicate_address,missing_device,duplicate_mac"}), "data.#.kind", "duplicate_mac")
}

func TestAnInventoryAuditOfTheCopyDropsWhatWasMended(t *testing.T) {
	t.Parallel()
	tenant := servertest.NewTenant(demo.Options{Devices: 5001})
	settings := config.Values{"CONFIG_DIR": t.TempDir(), "BASE_URL": servertest.Listen(t, tenant)}
	const kinds = "maintenance_left_on,duplicate_name"
	// The server records the list that it read by the time that it has stopped.
	t.Run("live", func(t *testing.T) {
		f := servertest.Start(t, servertest.Options{Tenant: tenant, Settings: settings})
		servertest.HasPaths(t, f.JSON("audit_inventory", object{"kinds": kinds}), paths{"total": "2"})
	})
	tenant.Remove("devices", tenant.Planted().SameName[0].ID)
	tenant.Inject(demo.Fault{Path: "/devices$", Status: 403})
	result := servertest.Start(t, servertest.Options{Tenant: tenant, Settings: settings}).JSON("audit_inventory", object{"kinds": kinds})
	expectListed(t, result, "data.#.kind", "maintenance_left_on")
	servertest.Contains(t, result.Raw, "rests on the local copy")
}

func TestTheGroupTreeCountsEachAddressOnce(t *testing.T) {
	t.Parallel()
	f := servertest.Start(t, servertest.Options{Demo: demo.Options{Devices: 1}})
	group := func(name, parent string) string {
		return f.Tenant.Put("ipgroups", object{"name": name, "parent": parent})
	}
	subnet := func(parent, cidr, vrf string, size int, addresses ...string) {
		f.Tenant.Put("ipsubnets", object{"id": putSubnet(f, cidr, vrf, addresses...), "parent": parent, "addressCount": size, "usedCount": len(addresses)})
	}
	top := group("Top", "")
	inner := group("Inner", top)
	subnet(top, "172.16.0.0/22", "", 1022, "172.16.0.1", "172.16.1.1")
	subnet(inner, "172.16.1.0/24", "", 254, "172.16.1.1", "172.16.1.2")
	subnet(inner, "172.16.1.0/24", "red", 254, "172.16.1.1")
	subnet(inner, "172.17.0.0/24", "", 0)
	result := f.JSON("list_ipgroups", object{"tree": true, "parent": "Top"})
	for column, want := range map[string]string{"path": "Top Top / Inner", "subnets": "4 3", "used": "4 3", "size": "1276 508", "percent": "0.3 0.5", "uncounted": "1 1"} {
		expectListed(t, result, "data.#."+column, want)
	}

	const missing = "ffffffffffffffffffffffff"
	f.Tenant.Put("ipgroups", object{"id": top, "parent": inner})
	group("Stray", missing)
	subnet(missing, "172.18.0.0/24", "", 254, "172.18.0.1")
	result = servertest.Start(t, servertest.Options{Tenant: f.Tenant}).JSON("list_ipgroups", object{"tree": true, "where": "path not like Corporate*"})
	expectListed(t, result, "data.#.path", "Stray Top Top / Inner (no group)")
	expectListed(t, result, "data.#.used", "0 4 3 1")
	servertest.Contains(t, result.Raw, "lead back to them: Top", "not listed: Stray", "not listed: 172.18.0.0/24")
}

func TestGroupByTakesSeveralFields(t *testing.T) {
	t.Parallel()
	f := servertest.Start(t, servertest.Options{Demo: demo.Options{Devices: 45}})
	for _, groupBy := range []any{"location, deviceType", []string{"location", "deviceType"}} {
		result := f.JSON("list_devices", object{"groupBy": groupBy, "where": []string{"location in Dallas, London", "name like *-sw-*"}})
		servertest.HasPaths(t, result, paths{"data": `[{"location":"Dallas","deviceType":"switch","count":3},{"location":"London","deviceType":"switch","count":3}]`})
	}
}
