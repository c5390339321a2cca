package demo

import (
	"net/netip"
	"slices"
	"testing"
)

func TestEstateSizes(t *testing.T) {
	for _, tc := range []struct{ devices, fewest, most int }{{1, 10, 15}, {39, 35, 45}, {40, 35, 45}, {2000, 35, 45}, {20000, 100, 150}} {
		if tc.devices > 2000 && testing.Short() {
			continue
		}
		f := start(t, Options{Devices: tc.devices})
		equal(t, "devices", len(f.companies[CompanyID].of(kindDevices).byID), tc.devices)
		between(t, "subnets", len(f.Records(kindSubnets)), tc.fewest, tc.most)
		between(t, "bytes per device", len(f.expect(200, "GET", home+"/devices", nil).body)/tc.devices, 1750, 2100)
		equal(t, "planted", f.Planted().HighCPU.Name == "fra-fw-01", tc.devices >= 40)
	}
}

func TestSeedDecidesTheEstate(t *testing.T) {
	records := func(seed uint64) []object { return start(t, Options{Seed: seed}).Records(kindDevices) }
	first := records(1)
	equal(t, "default size", len(first), 120)
	equal(t, "same seed", records(1), first)
	equal(t, "ids shared with another seed", len(having(records(2), "id", first[0]["id"])), 0)
}

func TestNoListHasARoundLength(t *testing.T) {
	// Without the adjustment, each of these sizes yields one.
	for _, devices := range []int{72, 164, 1051} {
		tenant := New(Options{Devices: devices})
		lengths := map[string]int{}
		for _, a := range tenant.Records(kindAddresses) {
			lengths[text(a, "ipSubnet")]++
			lengths["addresses"]++
		}
		for _, ct := range (Behaviour{}).populatedTypes() {
			lengths[ct.id()] = len(tenant.Records(ct.id()))
		}
		for what, n := range lengths {
			if isRound(n) {
				t.Errorf("%d devices: %s has %d records", devices, what, n)
			}
		}
	}
}

func TestOnlyPlantedAddressesAreWrong(t *testing.T) {
	f := start(t, Options{Devices: 3000})
	p := f.Planted()
	prefixes := map[string]netip.Prefix{}
	vrfs := map[string]string{}
	found := map[string][]string{}
	note := func(what string, when bool, r object) {
		if when {
			found[what] = append(found[what], text(r, "id"))
		}
	}
	for _, s := range f.Records(kindSubnets) {
		id := text(s, "id")
		prefixes[id] = netip.PrefixFrom(netip.MustParseAddr(text(s, "network")), int(s["cidr"].(float64)))
		vrfs[id] = text(s, "vrf")
		used, scanned := s["usedCount"].(float64)
		note("full", scanned && used > 0.8*s["addressCount"].(float64), s)
		note("unscanned", !scanned && s["excludeFromScheduledScan"] == false, s)
		note("stale", scanned && text(s, "lastScan") < stamp(testNow.Add(-day)), s)
	}
	all := f.Records(kindAddresses)
	counts := map[string]int{}
	place := func(a object) string { return vrfs[text(a, "ipSubnet")] + text(a, "ipAddress") }
	for _, a := range all {
		counts[place(a)]++
		counts[text(a, "macAddress")]++
	}
	for _, a := range all {
		note("duplicate", counts[place(a)] > 1, a)
		note("mac", a["macAddress"] != nil && counts[text(a, "macAddress")] > 1, a)
		note("outside", !prefixes[text(a, "ipSubnet")].Contains(netip.MustParseAddr(text(a, "ipAddress"))), a)
		note("dead", dig(a, "scanHistory.lastStatus") == "down", a)
	}
	for _, d := range f.Records(kindDevices) {
		note("missing", counts[text(d, "ipAddress")] == 0, d)
		note("disabled", d["enabled"] == false, d)
		note("maintenance", d["maintenanceMode"] == true, d)
		note("same name", d["name"] == "ups-01", d)
	}
	for _, c := range f.Records(kindCollectors) {
		note("restart", c["needsRestart"] != false, c)
		note("old", c["version"] != "4.12.2", c)
	}
	for what, refs := range map[string][]Ref{
		"full": {p.NearlyFull}, "unscanned": {p.Unscanned}, "stale": {p.StaleScan},
		"duplicate": p.DuplicateAddress[:], "mac": p.DuplicateMAC[:], "outside": {p.OutsideSubnet}, "dead": p.DeadAddresses,
		"missing": {p.MissingFromIPAM}, "disabled": {p.Disabled}, "maintenance": {p.Maintenance}, "same name": p.SameName[:],
		"restart": {p.NeedsRestart}, "old": {p.OldCollector},
	} {
		var want []string
		for _, ref := range refs {
			want = append(want, ref.ID)
		}
		equal(t, what, slices.Sorted(slices.Values(found[what])), slices.Sorted(slices.Values(want)))
	}
	equal(t, "overlap", prefixes[p.Overlap[0].ID].Overlaps(prefixes[p.Overlap[1].ID]), true)
}

func TestCatalog(t *testing.T) {
	f := behaving(t, Behaviour{})
	types := f.list(home + "/componenttypes/")
	between(t, "types", len(types), 240, 260)
	equal(t, "cpus", having(types, "id", "snmp_common_cpus"), []object{{"id": "snmp_common_cpus", "module": "snmp", "group": "common", "type": "cpus"}})
	equal(t, "types without a type", len(having(types, "type", nil)), 3)

	const path = "/system/deviceDefinitions/components"
	between(t, "bytes of definitions", len(f.expect(200, "GET", path, nil).body), 370_000, 410_000)
	cpu := having(f.list(path), "filePath", "/definitions/components/snmp/common/SnmpCommonCpu.yml")[0]
	equal(t, "names", []any{dig(cpu, "data.itemType"), dig(cpu, "data.componentAlias")}, []any{"cpu", "cpus"})
}

func TestPutAndRemove(t *testing.T) {
	f := behaving(t, Behaviour{})
	id := f.idOf(kindDevices, "name", "dal-core-sw-01")
	equal(t, "id", f.Put(kindDevices, object{"id": id, "priority": 1}), id)
	device := f.get(home + "/devices/" + id)
	equal(t, "merged", []any{device["priority"], device["name"]}, []any{1.0, "dal-core-sw-01"})

	created := f.Put(kindGroups, object{"name": "New"})
	equal(t, "created", f.get(home+"/ipgroups/"+created), object{"_id": created, "name": "New", "company": CompanyID})

	equal(t, "cpus before", len(having(f.Records(cpuType.id()), "device", id)), 2)
	f.Remove(kindDevices, id)
	f.expect(404, "GET", home+"/devices/"+id, nil)
	equal(t, "cpus after", len(having(f.Records(cpuType.id()), "device", id)), 0)
	equal(t, "interfaces generated later", len(having(f.Records(interfaceType.id()), "device", id)), 0)
}

func BenchmarkNew20000(b *testing.B) {
	for b.Loop() {
		New(Options{Devices: 20000})
	}
}
