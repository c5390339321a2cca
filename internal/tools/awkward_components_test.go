package tools_test

import (
	"testing"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/demo"
	"github.com/lumics-mcp/lumics-mcp/internal/testing/servertest"
)

func TestAFailedFanIsFoundOnTheOnlySwitchThatHasFans(t *testing.T) {
	a := startAwkward(t, demo.Options{Devices: 120})
	const odd = "lon-acc-sw-03"
	a.Tenant.FansOnlyOn(a.id(odd))
	for _, core := range a.devices("model", "Catalyst 9500-48Y4C") {
		for _, fan := range a.Tenant.Components(core.ID, demo.Fans) {
			a.Tenant.Remove(demo.Fans, fan.ID)
		}
	}
	span := a.since(3 * time.Hour)
	a.Tenant.Script(a.part(odd, demo.Fans, "Fan 2"), downFor(span))
	check := newCrossCheck(t, a.Fixture, time.Hour, []trueProblem{problemOf("componentNotOk", odd, "Fan 2", span)})
	check.overview()
	check.health()
	check.inspect(odd)
}

func TestAFanThatFailedYesterdayIsAnEventWithItsStart(t *testing.T) {
	a := startAwkward(t, demo.Options{})
	span := a.since(26 * time.Hour)
	a.Tenant.Script(a.part("sin-core-sw-01", demo.Fans, "Fan 2"), downFor(span))
	for _, lookback := range []time.Duration{day, 7 * day} {
		a.expectEverywhere(lookback, problemOf("componentNotOk", "sin-core-sw-01", "Fan 2", span))
	}
}

func TestEveryProblemsStartAndEndIsAnEvent(t *testing.T) {
	a := startAwkward(t, demo.Options{})
	cpu, full, erring, volume := a.since(5*time.Hour), a.lasting(9*time.Hour, 2*time.Hour), a.lasting(14*time.Hour, time.Hour), a.since(3*day)
	a.Tenant.Script(a.id("fra-fw-01"), holding(demo.CPU, demo.Span{}, 37))
	a.Tenant.Script(a.id("fra-fw-01"), holding(demo.CPU, cpu, 93))
	a.Tenant.Script(a.link("dal-edge-rtr-01", "ge-0/0/1"), holding(demo.InOctets, full, 960*megabitInOctets))
	a.Tenant.Script(a.link("chi-edge-rtr-01", "ge-0/0/2"), holding(demo.InErrors, erring, 12))
	a.Tenant.Script(a.part("lon-db-srv-01", demo.Volumes, "/var"), holding(demo.UsedPercent, volume, 97))
	a.expectEverywhere(day,
		problemOf("highCpu", "fra-fw-01", "", cpu), problemOf("saturated", "dal-edge-rtr-01", "ge-0/0/1", full),
		problemOf("linkErrors", "chi-edge-rtr-01", "ge-0/0/2", erring), problemOf("volumeFull", "lon-db-srv-01", "/var", volume))
	expectListed(t, a.JSON("find_events", object{"kinds": "storage"}), "data.#.device", "lon-db-srv-01")
}

func TestAShutUplinkIsSaidToBeShutAndSinceWhen(t *testing.T) {
	a := startAwkward(t, demo.Options{})
	const device = "dal-acc-sw-01"
	span := a.since(20 * time.Minute)
	a.Tenant.Script(a.link(device, "TenGigabitEthernet1/0/1"), demo.Story{Shut: []demo.Span{span}})
	uplink := a.ranked("interfaces", "1h", device, "TenGigabitEthernet1/0/1")
	servertest.HasPaths(t, uplink, paths{"issue": "shut", "state": "shut", "alias": "uplink"})
	a.expectSince(uplink, span.From)
	servertest.HasPaths(t, a.ranked("interfaces", "1h", device, "TenGigabitEthernet1/0/2"), paths{"issue": "ok", "state": "up"})
	expectListed(t, a.JSON("get_overview", nil), flagged("linkDown"), "")
}

func TestWhatIsDormantOrNotPresentIsNoFault(t *testing.T) {
	a := startAwkward(t, demo.Options{})
	halted := func(state float64, spans ...demo.Span) (story demo.Story) {
		for _, span := range spans {
			story.Halts = append(story.Halts, demo.Halt{Span: span, State: state})
		}
		return story
	}
	a.Tenant.Script(a.link("dal-edge-rtr-01", "ge-0/0/2"), halted(demo.LinkDormant, demo.Span{To: a.since(3*day + 2*time.Hour).From}, a.since(3*day)))
	empty := a.link("chi-edge-rtr-01", "ge-0/0/2")
	a.Tenant.Script(empty, downFor(demo.Span{}))
	a.Tenant.Script(empty, halted(demo.LinkNotPresent, a.lasting(2*day, 5*time.Hour), a.lasting(6*time.Hour, time.Hour), a.since(30*time.Minute)))
	a.Tenant.Script(a.part("fra-core-sw-01", demo.Fans, "Fan 2"), halted(demo.FanNotPresent, demo.Span{}))
	// A link that is down because the one beneath it is, is down.
	beneath := a.since(2 * time.Hour)
	a.Tenant.Script(a.link("lon-edge-rtr-01", "ge-0/0/2"), halted(demo.LowerLayerDown, beneath))
	for _, lookback := range []time.Duration{time.Hour, 7 * day} {
		a.expectEverywhere(lookback, problemOf("linkDown", "lon-edge-rtr-01", "ge-0/0/2", beneath))
	}
	for device, state := range map[string]string{"dal-edge-rtr-01": "dormant", "chi-edge-rtr-01": "notPresent", "lon-edge-rtr-01": "down"} {
		servertest.HasPaths(t, a.ranked("interfaces", "1h", device, "ge-0/0/2"), paths{"state": state})
	}
}

func TestALoopbackIsNotJudgedByItsSpeed(t *testing.T) {
	a := startAwkward(t, demo.Options{})
	a.Tenant.Script(a.Tenant.AddLoopback(a.id("lon-db-srv-01"), "lo"), holding(demo.InOctets, demo.Span{}, 9.6*megabitInOctets))
	a.expectEverywhere(time.Hour)
	loopback := a.ranked("interfaces", "1h", "lon-db-srv-01", "lo")
	servertest.HasPaths(t, loopback, paths{"issue": "ok", "utilisation": servertest.Absent})
	a.expectFigure(loopback, "bitsPerSecond", 9.6e6, 1e4)
}

func TestVolumesThatAreAlwaysFullAreLeftOut(t *testing.T) {
	a := startAwkward(t, demo.Options{})
	add := func(device, name, storageType string, span demo.Span) {
		a.Tenant.Script(a.Tenant.AddVolume(a.id(device), demo.Volume{Name: name, Type: storageType}), holding(demo.UsedPercent, span, 100))
	}
	add("lon-db-srv-01", "/dev", demo.FixedDisk, demo.Span{})
	add("lon-db-srv-01", "/media/RHEL-9-4", demo.CompactDisc, demo.Span{})
	add("lon-db-srv-01", "Physical memory", demo.RAM, demo.Span{})
	add("chi-app-srv-01", "/snap/core22/1380", demo.FixedDisk, demo.Span{})
	add("dal-edge-rtr-01", "devfs: dev file system, mounted on: /dev", demo.FixedDisk, demo.Span{})
	add("dal-edge-rtr-01", "/dev/md1, mounted on: /packages/mnt/jkernel-22.4R3", demo.FlashMemory, demo.Span{})
	add("fra-edge-rtr-01", "/dev/md2.uzip, mounted on: /.mount/packages/mnt/os-libs", demo.FixedDisk, demo.Span{})
	add("fra-fw-01", "devfs", "", demo.Span{})
	cache, logs := a.since(5*time.Hour), a.since(9*time.Hour)
	add("lon-db-srv-01", "/var/cache", demo.FixedDisk, cache)
	// This is a real disk, though its name begins with /dev.
	const junosLogs = "/dev/gpt/var, mounted on: /.mount/var"
	add("sin-edge-rtr-01", junosLogs, demo.FixedDisk, logs)
	a.expectEverywhere(day, problemOf("volumeFull", "lon-db-srv-01", "/var/cache", cache), problemOf("volumeFull", "sin-edge-rtr-01", junosLogs, logs))
	servertest.HasPaths(t, a.JSON("check_health", object{"area": "storage", "deviceIds": "lon-db-srv-01"}), paths{"total": "3", "data.0.item": "/var/cache"})
}

func TestHealthPicksComponentsByNameOrAlias(t *testing.T) {
	a := startAwkward(t, demo.Options{})
	// Each of five routers has one circuit with that alias, and four ten-gigabit ports.
	for item, total := range map[string]string{"wan CIRCUIT 2": "5", "XE-0/1/*": "20"} {
		servertest.HasPaths(t, a.JSON("check_health", object{"area": "interfaces", "item": item}), paths{"total": total})
	}
}

func TestWebChecksAreRankedAndJudged(t *testing.T) {
	a := startAwkward(t, demo.Options{})
	down, slow := a.since(30*time.Minute), a.lasting(5*time.Hour, time.Hour)
	for device, story := range map[string]demo.Story{"dal-app-srv-01": downFor(down), "lon-app-srv-01": holding(demo.ResponseTime, slow, 4500)} {
		a.Tenant.Script(a.id(device), story)
		a.Tenant.Script(a.part(device, demo.Endpoints, device+" health"), story)
	}
	a.expectEverywhere(day, problemOf("httpDown", "dal-app-srv-01", "dal-app-srv-01 health", down), problemOf("httpSlow", "lon-app-srv-01", "lon-app-srv-01 health", slow))
	expectListed(t, a.JSON("check_health", object{"area": "http", "lookback": "24h"}), "data.#.issue", "httpDown httpSlow ok ok ok")
}
