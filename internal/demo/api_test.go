package demo

import (
	"maps"
	"slices"
	"strings"
	"testing"
)

func TestIDKeysAndOrder(t *testing.T) {
	f := behaving(t, Behaviour{})
	subnet := f.idOf(kindSubnets, "network", "10.1.48.0")
	for _, tc := range []struct{ path, listKey, oneKey string }{
		{"/devices", "id", "id"}, {"/collectors", "id", "id"}, {"/ipsubnets", "id", "id"}, {"/ipgroups", "id", "_id"},
		{"/ipsubnet/" + subnet + "/ipaddresses", "_id", "_id"}, {"/component/snmp_common_cpus", "_id", "_id"},
	} {
		id := text(f.list(home + tc.path + "/")[0], tc.listKey)
		equal(t, tc.path+" id is well formed", isObjectID(id), true)
		equal(t, tc.path+" id", f.get(home + tc.path + "/" + id)[tc.oneKey], id)
	}
	cpu := f.list(home + "/component/snmp_common_cpus/")[0]
	equal(t, "mongoose fields", []any{cpu["__t"], cpu["__v"]}, []any{"SnmpCommonCpu", 0.0})
	equal(t, "sorted by name", slices.IsSortedFunc(f.list(home+"/devices"), func(a, b object) int {
		return strings.Compare(text(a, "name"), text(b, "name"))
	}), false)
	equal(t, "children", len(f.list(home+"/ipgroups?parent="+f.idOf(kindGroups, "type", "supernet"))), 5)
}

func TestUnroutedPaths(t *testing.T) {
	f := behaving(t, Behaviour{})
	plural := home + "/ipsubnets/" + f.Planted().NearlyFull.ID + "/ipaddresses"
	equal(t, "JSON", f.expect(404, "GET", plural, nil).object(), object{"error": "Not found"})
	equal(t, "HTML", f.expect(404, "GET", plural, nil, "Accept", "*/*").isHTML(), true)
}

func TestLimits(t *testing.T) {
	for _, tc := range []struct {
		b     Behaviour
		query string
		want  int
	}{
		{Behaviour{}, "", 40}, {Behaviour{}, "?limit=7", 7},
		{Behaviour{DefaultLimit: 10}, "", 10}, {Behaviour{DefaultLimit: 10}, "?limit=30", 30},
		{Behaviour{LimitCeiling: 20}, "?limit=30", 20}, {Behaviour{LimitCeiling: 20}, "", 20},
		{Behaviour{RefuseLimitAbove: 30}, "?limit=30", 30},
	} {
		equal(t, "devices"+tc.query, len(behaving(t, tc.b).list(home+"/devices"+tc.query)), tc.want)
	}
	behaving(t, Behaviour{RefuseLimitAbove: 30}).expect(400, "GET", home+"/devices?limit=31", nil)
}

func TestCompanies(t *testing.T) {
	f := behaving(t, Behaviour{})
	foreign := text(f.list("/companies/" + OtherCompanyID + "/devices")[0], "id")
	f.expect(404, "GET", home+"/devices/"+foreign, nil)
	equal(t, "foreign metric rows", len(objects(f.get(deviceCPU(foreign))["data"])), 12)

	unseen := "/companies/" + missingID + "/devices"
	equal(t, "unseen company", f.list(unseen), []object{})
	behaving(t, Behaviour{ForeignCompanyForbidden: true}).expect(403, "GET", unseen, nil)
}

func TestDeviceWrites(t *testing.T) {
	f := behaving(t, Behaviour{})
	collector := f.Planted().IdleCollector.ID
	f.expect(400, "POST", home+"/devices", object{"company": CompanyID, "name": "new"})
	created := f.expect(200, "POST", home+"/devices", object{
		"company": CompanyID, "name": "new", "ipAddress": "10.1.0.200", "collector": collector, "deviceType": "switch",
	}).object()
	equal(t, "ping", dig(created, "modules.ping.enabled"), true)
	id := text(created, "id")
	path := home + "/devices/" + id

	equal(t, "update", dig(f.expect(200, "PATCH", path, object{"id": id, "enabled": false}).object(), "updated.enabled"), false)
	batch := objects(f.expect(200, "PATCH", path+","+missingID+"/batch", object{"location": "Oslo"}).object()["updated"])
	equal(t, "batch", []any{len(batch), batch[0]["location"]}, []any{1, "Oslo"})

	date := object{"date": "2021-03-30T14:14:41.000Z"}
	f.expect(404, "PATCH", path+"/modules/ping/lastDiscovery", date)
	f.expect(200, "PUT", path+"/modules/ping/lastDiscovery", date)
	equal(t, "lastDiscovery", dig(f.get(path), "modules.ping.lastDiscovery"), date["date"])

	f.expect(400, "DELETE", home+"/collectors/"+collector, nil)
	equal(t, "deleted", dig(f.expect(200, "DELETE", path, nil).object(), "deleted.name"), "new")
	f.expect(200, "DELETE", home+"/collectors/"+collector, nil)
}

func TestComponentRename(t *testing.T) {
	f := behaving(t, Behaviour{})
	path := home + "/component/snmp_common_cpus/" + text(f.Records(cpuType.id())[0], "id")
	f.expect(200, "PATCH", path, object{"name": "Supervisor", "company": CompanyID})
	equal(t, "name", f.get(path)["name"], "Supervisor")
}

func TestNestedPatch(t *testing.T) {
	for replaces, timezone := range map[bool]any{false: "UTC", true: nil} {
		f := behaving(t, Behaviour{PatchReplacesNested: replaces})
		got := f.expect(200, "PATCH", home+"/collectors/"+f.Planted().OldCollector.ID, object{"osConfig": object{"ntpServers": []string{"a"}}}).object()
		equal(t, "ntpServers", dig(got, "updated.osConfig.ntpServers"), []any{"a"})
		equal(t, "timezone", dig(got, "updated.osConfig.timezone"), timezone)
	}
}

func TestAddressWrites(t *testing.T) {
	for refuses, status := range map[bool]int{false: 200, true: 409} {
		f := behaving(t, Behaviour{RefuseDuplicateAddress: refuses, HonourCreateID: refuses})
		subnet := f.Planted().NearlyFull.ID
		path := home + "/ipsubnet/" + subnet + "/ipaddresses"
		used := func() any { return f.get(home + "/ipsubnets/" + subnet)["usedCount"] }
		equal(t, "missing", string(f.expect(200, "PATCH", path+"/"+missingID, object{"name": "x"}).body), `{"updated":null}`)
		f.expect(500, "DELETE", path+"/"+missingID, nil)

		fields := object{"company": CompanyID, "ipSubnet": subnet, "ipAddress": "10.2.112.60", "_id": missingID}
		created := f.expect(200, "POST", path, fields).object()
		equal(t, "state", created["state"], "reserved")
		equal(t, "id honoured", created["_id"] == missingID, refuses)
		f.expect(200, "PATCH", path+"/"+text(created, "_id"), object{"name": "x"})
		equal(t, "used after a create", used(), 60.0)
		f.expect(200, "DELETE", path+"/"+text(created, "_id"), nil)
		equal(t, "used after a delete", used(), 59.0)
		f.expect(status, "POST", path, object{"company": CompanyID, "ipSubnet": subnet, "ipAddress": "10.2.112.1"})
	}
}

func TestSubnetWrites(t *testing.T) {
	for _, tc := range []struct {
		b           Behaviour
		patch, left int
	}{{Behaviour{}, 200, 0}, {Behaviour{SubnetPatchNeedsAll: true, SubnetDeleteKeepsAddresses: true}, 400, 59}} {
		f := behaving(t, tc.b)
		equal(t, "empty create is HTML", f.expect(500, "POST", home+"/ipsubnets", object{}).isHTML(), true)
		fields := object{"company": CompanyID, "network": "10.9.0.0", "netmask": "255.255.255.0", "cidr": 24}
		created := f.expect(200, "POST", home+"/ipsubnets", fields).object()
		equal(t, "counts of a new subnet", created["usedCount"], nil)
		path := home + "/ipsubnets/" + text(created, "id")
		change := object{"vlan": 9}
		f.expect(tc.patch, "PATCH", path, change)
		maps.Copy(fields, change)
		equal(t, "vlan", dig(f.expect(200, "PATCH", path, fields).object(), "updated.vlan"), 9.0)

		full := f.Planted().NearlyFull.ID
		f.expect(200, "DELETE", home+"/ipsubnets/"+full, nil)
		equal(t, "addresses left", len(having(f.Records(kindAddresses), "ipSubnet", full)), tc.left)
	}
}

func TestGroupDelete(t *testing.T) {
	f := behaving(t, Behaviour{})
	root := f.idOf(kindGroups, "type", "supernet")
	path := home + "/ipgroups/" + root
	f.expect(200, "DELETE", path, nil)
	equal(t, "orphans", len(having(f.Records(kindGroups), "parent", root)), 5)

	f = behaving(t, Behaviour{GroupDeleteNeedsBody: true, GroupDeleteCascades: true})
	f.expect(400, "DELETE", path, nil)
	f.expect(200, "DELETE", path, object{"id": root, "company": CompanyID})
	equal(t, "left", len(f.Records(kindGroups))+len(f.Records(kindSubnets))+len(f.Records(kindAddresses)), 0)
}
