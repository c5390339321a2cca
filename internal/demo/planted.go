package demo

import (
	"net/netip"
	"slices"
)

// minPlanted is the smallest estate that has every device named below.
const minPlanted = 40

// Ref identifies a record. Name is the CIDR of a subnet and the IP of an address.
type Ref struct{ ID, Name string }

// Planted lists what is wrong on purpose. It is zero below 40 devices, and
// under Options.Healthy. The names hold at every size and seed; times are relative
// to Tenant.Start. Tenant.Stories has these and the older past of each device.
type Planted struct {
	HighCPU       Ref // above 90 for the last three days
	CPUSpike      Ref // above 90 from four hours ago, for half an hour
	MemoryLeak    Ref // at 76 and gaining 1 a day, as it has for six weeks
	Gap           Ref // no samples from nine to five hours ago
	Rebooted      Ref // 30 minutes ago
	UptimeWrapped Ref // passed 2^32 ticks 30 minutes ago, without a reboot
	Silent        Ref // enabled, with snmp, but no samples for four days
	Disabled      Ref // no samples for twenty days
	Maintenance   Ref // no samples for six hours
	SameName      [2]Ref

	NewLeak     Event  // memory was flat at 40, and has gained 8 a day for two days
	StoppedLeak Event  // memory rose from 35 to 70, and has been flat for three days
	LevelShift  Event  // CPU has been 25 higher for five days
	ShortSpike  Event  // CPU at 97 for 20 minutes, 12 days ago
	OldGap      Event  // three hours, 17 days ago
	OldReboot   Event  // 20 days ago
	BadUptime   Event  // one uptime of 0 without a reboot, 10 days ago
	NotANumber  Event  // one CPU of "NaN" 20 minutes ago, only under FiguresAsStrings
	Outage      Outage // Dallas, for 45 minutes, 30 hours ago

	Lossy       Event // 33% for six hours
	Slow        Event // 240 ms for two days
	Unreachable Event // 100% loss, a round trip of 0 and no snmp samples for 40 minutes

	SaturatedLink  ComponentEvent // 1 Gbit/s, 96% out for two days
	BusyLink       ComponentEvent // 10 Gbit/s, 40% in: more traffic, and no fault
	ErroringLink   ComponentEvent // 12 a second in, for eight hours
	DiscardingLink ComponentEvent // 40 a second out, for five hours
	DownLink       ComponentEvent // for three hours
	FlappingLink   ComponentEvent // down for 15 minutes in every 40, nine times; up now
	GrowingLink    ComponentEvent // 1 Gbit/s, at 70% in and gaining 1 a day for 30 days
	ShutPort       ComponentEvent // one of many, and no fault
	UnusedPort     ComponentEvent // enabled but never up; one of many, and no fault
	FullVolume     ComponentEvent // 97% for ten days
	FillingVolume  ComponentEvent // at 78% and gaining 1.5 a day for 20 days
	FailedFan      ComponentEvent // for 26 hours
	DownPool       ComponentEvent // for 90 minutes

	NeedsRestart  Ref
	OldCollector  Ref
	IdleCollector Ref // has no devices

	NearlyFull Ref
	Overlap    [2]Ref // the second lies inside the first, in one VRF, and both hold addresses
	StaleScan  Ref    // scanned 120 days ago
	Unscanned  Ref

	DuplicateAddress [2]Ref
	DuplicateMAC     [2]Ref
	OutsideSubnet    Ref   // an address
	MissingFromIPAM  Ref   // a device
	DeadAddresses    []Ref // down for 180 days
}

func (t *Tenant) Planted() Planted {
	p := t.planted
	p.DeadAddresses = slices.Clone(p.DeadAddresses)
	p.Outage.Devices, p.Outage.Rebooted = slices.Clone(p.Outage.Devices), slices.Clone(p.Outage.Rebooted)
	return p
}

func (e *estate) plantInventory(p *Planted) {
	disabled, maintained, missing := e.device("chi-ap-01"), e.device("fra-db-srv-01"), e.device("lon-ap-01")
	disabled.disabled, maintained.maintained, missing.missingFromIPAM = true, true, true
	p.Disabled, p.Maintenance, p.MissingFromIPAM = disabled.ref(), maintained.ref(), missing.ref()
	for i, name := range []string{"dal-ups-01", "chi-ups-01"} {
		d := e.device(name)
		d.name = "ups-01"
		p.SameName[i] = Ref{d.id, d.name}
	}

	restart, old := e.collectors[2], e.collectors[4]
	restart.fields["needsRestart"] = e.ago(2 * day)
	old.fields["version"] = "4.9.0"
	p.NeedsRestart = restart.ref()
	p.OldCollector = old.ref()
	p.IdleCollector = e.addCollector(e.sites[0], 2).ref()
}

func (e *estate) plantIPAM(p *Planted) {
	const chicago, frankfurt, london, singapore = 1, 2, 3, 4
	ip, prefix := netip.MustParseAddr, netip.MustParsePrefix
	ref := func(d *draft) Ref { return Ref{d.id, text(d.fields, "ipAddress")} }
	add := func(addr, name string) *draft { return e.addAddress(e.subnetAt(ip(addr)), ip(addr), name) }

	full := e.addSubnet(chicago, prefix("10.2.112.0/26"), "cameras")
	e.addHosts(full, ip("10.2.112.1"), "chi-cam", 59)
	p.NearlyFull = full.ref()

	outer := e.addSubnet(frankfurt, prefix("10.3.200.0/24"), "lab")
	inner := e.addSubnet(frankfurt, prefix("10.3.200.128/25"), "test bench")
	outer.fields["vrf"], inner.fields["vrf"] = "lab", "lab"
	e.addHosts(outer, ip("10.3.200.126"), "fra-lab", 4)
	e.addHosts(inner, ip("10.3.200.140"), "fra-bench", 3)
	p.Overlap = [2]Ref{outer.ref(), inner.ref()}

	stale := e.addSubnet(london, prefix("10.4.112.0/24"), "building systems")
	stale.fields["lastScan"] = e.ago(120 * day)
	e.addHosts(stale, ip("10.4.112.10"), "lon-bms", 6)
	p.StaleScan = stale.ref()

	unscanned := e.addSubnet(singapore, prefix("10.5.112.0/24"), "expansion")
	unscanned.unscanned = true
	p.Unscanned = unscanned.ref()

	p.DuplicateAddress = [2]Ref{ref(add("10.2.48.60", "chi-kiosk-01")), ref(add("10.2.48.60", "chi-kiosk-02"))}

	original, clone := add("10.3.48.60", "fra-vm-01"), add("10.3.48.61", "fra-vm-02")
	clone.fields["macAddress"] = original.fields["macAddress"]
	p.DuplicateMAC = [2]Ref{ref(original), ref(clone)}

	p.OutsideSubnet = ref(e.addAddress(e.subnetAt(ip("10.4.48.0")), ip("10.4.49.60"), "lon-kiosk-01"))

	for _, host := range []string{"60", "61", "62"} {
		dead := add("10.5.48."+host, "sin-old-pc-"+host)
		firstUp := e.ago(600 * day)
		dead.fields["scanHistory"] = object{
			"firstUp": firstUp, "lastScan": e.ago(scannedAgo), "lastStatus": "down",
			"statusChanges": []object{{"newStatus": "up", "time": firstUp}, {"newStatus": "down", "time": e.ago(180 * day)}},
		}
		p.DeadAddresses = append(p.DeadAddresses, ref(dead))
	}
}
