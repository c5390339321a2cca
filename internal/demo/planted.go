package demo

import (
	"net/netip"
	"slices"
	"time"
)

// minPlanted is the smallest estate that has every device named below.
const minPlanted = 40

// Ref identifies a record. Name is the CIDR of a subnet and the IP of an address.
type Ref struct{ ID, Name string }

// Planted lists what is wrong on purpose. It is zero below 40 devices. The
// names hold at every size and seed; times are relative to the call of New.
type Planted struct {
	HighCPU       Ref // above 90 for the last three days
	CPUSpike      Ref // above 90 from four hours ago, for half an hour
	MemoryLeak    Ref // at 76 and gaining 1 a day, as it has for six weeks
	Gap           Ref // no samples from nine to five hours ago
	Rebooted      Ref // 30 minutes ago
	UptimeWrapped Ref // passed 2^32 ticks 30 minutes ago, without a reboot
	Silent        Ref // enabled, with snmp, but no samples for four days
	Disabled      Ref // no samples for twenty days
	Maintenance   Ref
	SameName      [2]Ref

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
	return p
}

func (e *estate) plantInventory(p *Planted, conditions map[string]condition) {
	device := func(name string) *devicePlan {
		return e.devices[slices.IndexFunc(e.devices, func(d *devicePlan) bool { return d.name == name })]
	}
	plant := func(name string, c condition) Ref {
		id := device(name).id
		conditions[id] = c
		return Ref{id, name}
	}
	p.HighCPU = plant("fra-fw-01", highCPU)
	p.CPUSpike = plant("chi-core-sw-01", cpuSpike)
	p.MemoryLeak = plant("lon-app-srv-01", memoryLeak)
	p.Gap = plant("sin-edge-rtr-01", gap)
	p.Rebooted = plant("dal-acc-sw-01", rebooted)
	p.UptimeWrapped = plant("lon-core-sw-01", uptimeWrapped)
	p.Silent = plant("sin-acc-sw-01", silent)

	p.Disabled = plant("chi-ap-01", switchedOff)
	device(p.Disabled.Name).disabled = true
	p.Maintenance = plant("fra-db-srv-01", healthy)
	device(p.Maintenance.Name).maintained = true
	p.MissingFromIPAM = plant("lon-ap-01", healthy)
	device(p.MissingFromIPAM.Name).missingFromIPAM = true
	for i, name := range []string{"dal-ups-01", "chi-ups-01"} {
		d := device(name)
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

// condition is what shapes a device's curves.
type condition int

const (
	healthy condition = iota
	highCPU
	cpuSpike
	memoryLeak
	gap
	rebooted
	uptimeWrapped
	silent
	switchedOff
)

// before returns the epoch milliseconds of a time before New.
func (t *Tenant) before(d time.Duration) int64 { return t.start.Add(-d).UnixMilli() }
