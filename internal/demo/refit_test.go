package demo

import (
	"slices"
	"testing"
	"time"
)

// refitted is a healthy tenant and its devices' ids by name.
type refitted struct {
	*Tenant
	t   *testing.T
	ids map[string]string
}

func refit(t *testing.T, behaviour Behaviour) refitted {
	t.Helper()
	t.Parallel()
	r := refitted{New(Options{Devices: 40, Healthy: true, Behaviour: behaviour}), t, map[string]string{}}
	for _, device := range r.Records("devices") {
		r.ids[device["name"].(string)] = device["id"].(string)
	}
	return r
}

func (r refitted) expectNow(id, property string, least, most float64) {
	r.t.Helper()
	if got, sampled := r.Value(id, property, r.Start()); !sampled || got < least || got > most {
		r.t.Errorf("%s is %v (sampled: %t), want %v to %v", property, got, sampled, least, most)
	}
}

func (r refitted) expectNone(id, property string) {
	r.t.Helper()
	if got, sampled := r.Value(id, property, r.Start()); sampled {
		r.t.Errorf("%s is %v, want no sample", property, got)
	}
}

func (r refitted) field(kind, id, name string) any {
	records := r.Records(kind)
	return records[slices.IndexFunc(records, func(record map[string]any) bool { return record["id"] == id })][name]
}

func TestAnAgentRestartsWithoutItsHost(t *testing.T) {
	const hour, host = 360_000, "Integer.hrSystemUptime"
	r := refit(t, Behaviour{HostUptimeIn: "Integer"})
	server := r.ids["dal-db-srv-01"]
	r.Script(server, Story{Reboots: []time.Time{r.Start().Add(-5 * time.Hour)}, AgentRestarts: []time.Time{r.Start().Add(-time.Hour)}})
	r.expectNow(server, Uptime, 0.9*hour, hour)
	r.expectNow(server, host, 4.9*hour, 5*hour)
	r.expectNone(r.ids["dal-fw-01"], host)
}

func TestHaltedAndShutLinksCarryNothing(t *testing.T) {
	r := refit(t, Behaviour{})
	kind, _ := r.InterfaceType()
	links, span := r.Components(r.ids["dal-core-sw-01"], kind), Span{From: r.Start().Add(-time.Hour)}
	r.Script(links[0].ID, Story{Halts: []Halt{{Span: span, State: LinkDormant}}})
	r.Script(links[1].ID, Story{Shut: []Span{span}})
	for i, want := range []struct{ oper, admin float64 }{{5, 1}, {2, 2}} {
		r.expectNow(links[i].ID, OperStatus, want.oper, want.oper)
		r.expectNow(links[i].ID, AdminStatus, want.admin, want.admin)
		r.expectNow(links[i].ID, InOctets, 0, 0)
	}
}

func TestALargeVolumeIsSentAsNegative(t *testing.T) {
	r := refit(t, Behaviour{SignedStorage: true})
	id := r.AddVolume(r.ids["dal-db-srv-01"], Volume{Name: "/data", Type: FixedDisk, Blocks: 3e9})
	r.Script(id, Story{Spikes: []Spike{{Metric: UsedPercent, Value: 96}}})
	r.expectNow(id, "Integer.hrStorageSize", -1_294_967_296, -1_294_967_296)
	r.expectNow(id, "Integer.hrStorageUsed", -1_414_967_296, -1_414_967_296)
	r.expectNone(id, UsedPercent)
	if got := r.field(Volumes, id, "hrStorageType"); got != FixedDisk {
		t.Errorf("hrStorageType is %v", got)
	}
}

func TestALoopbackHasItsTypeAndSamples(t *testing.T) {
	r := refit(t, Behaviour{})
	kind, _ := r.InterfaceType()
	id := r.AddLoopback(r.ids["dal-db-srv-01"], "lo")
	r.expectNow(id, InOctets, 1, 1.25e6)
	if ifType, speed := r.field(kind, id, "ifType"), r.field(kind, id, "ifSpeed"); ifType != 24.0 || speed != 1e7 {
		t.Errorf("ifType is %v and ifSpeed %v", ifType, speed)
	}
}

func TestDevicesOfOneModelCanDiffer(t *testing.T) {
	r := refit(t, Behaviour{})
	r.FansOnlyOn(r.ids["lon-acc-sw-01"])
	r.OnlyPing(r.ids["sin-core-sw-01"])
	for name, want := range map[string]int{"lon-acc-sw-01": 2, "dal-acc-sw-01": 0, "dal-core-sw-01": 2, "sin-core-sw-01": 0} {
		if got := r.Components(r.ids[name], Fans); len(got) != want {
			t.Errorf("%s has the fans %v, want %d", name, got, want)
		}
	}
	r.expectNone(r.ids["sin-core-sw-01"], CPU)
	r.expectNow(r.ids["sin-core-sw-01"], RoundTrip, 1, 60)
}
