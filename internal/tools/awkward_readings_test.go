package tools_test

import (
	"bytes"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/config"
	"github.com/lumics-mcp/lumics-mcp/internal/demo"
	"github.com/lumics-mcp/lumics-mcp/internal/testing/servertest"
)

// expectOnlySaturated asks twice, and then asks a new server, since a wrong unit would be remembered.
func (a awkward) expectOnlySaturated(device, link string, utilisation float64) {
	a.t.Helper()
	ask := func(a awkward) {
		a.t.Helper()
		result := a.JSON("check_health", object{"area": "interfaces", "limit": 20})
		expectListed(a.t, result, `data.#(issue=="saturated")#.device`, device)
		a.expectFigure(a.ranked("interfaces", "1h", device, link), "utilisation", utilisation, 0.5)
	}
	ask(a)
	ask(a)
	ask(a.restarted())
}

func TestAFewWrongSpeedsDoNotChangeHowOtherLinksAreRead(t *testing.T) {
	// In so small an estate, three links are one in a hundred.
	a := startAwkward(t, demo.Options{Devices: 10})
	for _, device := range []string{"dal-edge-rtr-01", "chi-edge-rtr-01", "lon-edge-rtr-01"} {
		id := a.link(device, "ge-0/0/1")
		a.Tenant.Put(a.linkType(), object{"id": id, "ifSpeed": 10e6, "ifHighSpeed": 10})
		a.Tenant.Script(id, holding(demo.InOctets, demo.Span{}, 30*megabitInOctets))
		a.Tenant.Script(id, holding(demo.OutOctets, demo.Span{}, 3*megabitInOctets))
	}
	a.Tenant.Script(a.link("fra-edge-rtr-01", "ge-0/0/1"), holding(demo.OutOctets, a.since(2*day), 960*megabitInOctets))
	a.expectOnlySaturated("fra-edge-rtr-01", "ge-0/0/1", 96)
}

func TestAMorningsClimbIsNotTakenForCounters(t *testing.T) {
	a := startAwkward(t, demo.Options{})
	climb := func(id, metric string, megabits, perHour float64) {
		a.Tenant.Script(id, demo.Story{Ramps: []demo.Ramp{{
			Metric: metric, From: a.since(3*time.Hour + 15*time.Minute).From, Start: megabits * megabitInOctets, PerDay: 24 * perHour * megabitInOctets,
		}}})
	}
	for _, link := range a.Tenant.Records(a.linkType()) {
		if inUse := link["ifAlias"] != "" && link["ifAlias"] != "decommissioned"; inUse {
			climb(link["id"].(string), demo.InOctets, 10, 8)
			climb(link["id"].(string), demo.OutOctets, 5, 4)
		}
	}
	// The middle of the last hour is 2 h 45 into the climb: 949 + 2.75 × 4 = 960.
	climb(a.link("fra-edge-rtr-01", "ge-0/0/1"), demo.OutOctets, 949, 4)
	a.expectOnlySaturated("fra-edge-rtr-01", "ge-0/0/1", 96)
}

func TestALargeVolumeThatIsSentAsNegativeIsReadAsUnsigned(t *testing.T) {
	a := startAwkward(t, demo.Options{Behaviour: demo.Behaviour{SignedStorage: true}})
	const server = "lon-db-srv-01"
	for name, percent := range map[string]float64{"/data": 96, "/backup": 50} {
		id := a.Tenant.AddVolume(a.id(server), demo.Volume{Name: name, Type: demo.FixedDisk, Blocks: 3e9})
		a.Tenant.Script(id, holding(demo.UsedPercent, demo.Span{}, percent))
	}
	full, half := a.ranked("storage", "1h", server, "/data"), a.ranked("storage", "1h", server, "/backup")
	servertest.HasPaths(t, full, paths{"issue": "volumeFull", "usedPercent": "96"})
	servertest.HasPaths(t, half, paths{"issue": "ok", "usedPercent": "50"})
	// 1.5e9 blocks of 4,096 bytes.
	a.expectFigure(half, "freeGB", 6144, 5)
	expectListed(t, a.JSON("get_overview", nil), "data.attention.#.name", server+" /data")
}

func TestAnImpossibleReadingIsDroppedAndCounted(t *testing.T) {
	a := startAwkward(t, demo.Options{})
	const router, port = "fra-edge-rtr-01", "ge-0/0/1"
	at := a.since(30 * time.Minute).From
	a.Tenant.Script(a.id(router), holding(demo.CPU, demo.Span{}, 77))
	a.Tenant.Script(a.id(router), demo.Story{BadReadings: []demo.Reading{{Metric: demo.CPU, At: at, Value: math.MaxInt32}}})
	a.Tenant.Script(a.link(router, port), holding(demo.InOctets, demo.Span{}, 500*megabitInOctets))
	a.Tenant.Script(a.link(router, port), demo.Story{BadReadings: []demo.Reading{{Metric: demo.InOctets, At: at, Value: 1 << 64}}})
	a.expectEverywhere(time.Hour)
	a.expectEverywhere(7 * day)
	servertest.HasPaths(t, a.JSON("get_overview", nil), paths{"data.topCpu.0.name": router, "data.topCpu.0.avg": "77"})
	a.expectFigure(a.ranked("interfaces", "1h", router, port), "bitsPerSecond", 500e6, 1e6)

	cpu := a.JSON("analyze_metric", object{"deviceIds": router, "property": demo.CPU, "chart": false})
	servertest.HasPaths(t, cpu, paths{"data.devices.0.mean": "77", "data.devices.0.max": "77"})
	traffic := a.JSON("analyze_metric", object{"deviceIds": router, "itemId": port, "chart": false})
	a.expectFigure(traffic.Get(`data.traffic.#(direction=="in")`), "meanBitsPerSecond", 500e6, 1e6)
	for _, notes := range []string{cpu.Get("notes").Raw, traffic.Get("notes").Raw} {
		if !regexp.MustCompile(`(?i)\b(1|one) [a-z ]*reading`).MatchString(notes) {
			t.Errorf("the bad reading is not counted in %s", notes)
		}
	}
}

func TestAPercentileIsNeverTakenFromCoarserMeans(t *testing.T) {
	a := startAwkward(t, demo.Options{})
	const router, port = "fra-edge-rtr-01", "ge-0/0/1"
	story := holding(demo.OutOctets, demo.Span{}, 100*megabitInOctets)
	for ago := 31 * day; ago > 0; ago -= time.Hour {
		story.Spikes = append(story.Spikes, holding(demo.OutOctets, a.lasting(ago, 5*time.Minute), 800*megabitInOctets).Spikes...)
	}
	a.Tenant.Script(a.link(router, port), story)
	// One poll in twelve is at 800, which is more than the 5% that are dropped. The mean is 100 + 700/12.
	for _, lookback := range []string{"24h", "30d"} {
		out := a.JSON("analyze_metric", object{"deviceIds": router, "itemId": port, "lookback": lookback, "chart": false}).Get(`data.traffic.#(direction=="out")`)
		a.expectFigure(out, "p95BitsPerSecond", 800e6, 1e6)
		a.expectFigure(out, "meanBitsPerSecond", 158.3e6, 3e6)
	}
}

func TestAThresholdIsJudgedInBothDirections(t *testing.T) {
	a := startAwkward(t, demo.Options{})
	const router, port = "fra-edge-rtr-01", "ge-0/0/1"
	// Outbound has the higher mean over 30 days, at 15.7%, and the lower over 90, at 11.9%.
	a.Tenant.Script(a.link(router, port), holding(demo.InOctets, demo.Span{}, 140*megabitInOctets))
	a.Tenant.Script(a.link(router, port), holding(demo.OutOctets, demo.Span{}, 100*megabitInOctets))
	a.Tenant.Script(a.link(router, port), holding(demo.OutOctets, a.since(2*day), 960*megabitInOctets))
	for _, lookback := range []string{"30d", "90d"} {
		result := a.JSON("analyze_metric", object{"deviceIds": router, "itemId": port, "lookback": lookback, "threshold": 90, "chart": false})
		servertest.Contains(t, result.Get("data.forecast.#.outlook").Raw, "already above")
		servertest.Contains(t, result.Get("data.unusual.#.direction").Raw, "high")
	}
}

func TestAnAgentThatRestartsIsNoReboot(t *testing.T) {
	for _, group := range []string{"TimeTicks", "Integer"} {
		t.Run(group, func(t *testing.T) {
			a := startAwkward(t, demo.Options{Behaviour: demo.Behaviour{HostUptimeIn: group}})
			agent, host := a.lasting(3*time.Hour, 5*time.Minute), a.lasting(9*time.Hour, 5*time.Minute)
			agent.From, host.From = agent.From.Add(time.Minute), host.From.Add(time.Minute)
			a.Tenant.Script(a.id("lon-db-srv-01"), demo.Story{AgentRestarts: []time.Time{agent.From}})
			a.Tenant.Script(a.id("chi-db-srv-01"), demo.Story{Reboots: []time.Time{host.From}})
			a.expectEverywhere(day, problemOf("agentRestarted", "lon-db-srv-01", "", agent), problemOf("rebooted", "chi-db-srv-01", "", host))
		})
	}
}

func TestOneLostPollOfAMinuteIsNoOutageOfFive(t *testing.T) {
	a := startAwkward(t, demo.Options{Behaviour: demo.Behaviour{PollEvery: time.Minute}})
	lost := a.lasting(30*time.Minute, time.Minute)
	a.Tenant.Script(a.id("lon-fw-01"), demo.NoReply(lost))
	a.Tenant.Script(a.id("chi-ap-01"), silentFor("", a.lasting(45*time.Minute, time.Minute)))
	a.expectEverywhere(time.Hour, problemOf("packetLoss", "lon-fw-01", "", lost))
	// 59 of 60 polls, and 1,439 of 1,440.
	a.expectFigure(a.ranked("reachability", "1h", "lon-fw-01", ""), "availability", 98.33, 0.05)
	a.expectFigure(a.ranked("reachability", "24h", "lon-fw-01", ""), "availability", 99.93, 0.011)
}

func TestTrafficThatFitsTwoUnitsIsNotJudged(t *testing.T) {
	a := startAwkward(t, demo.Options{})
	for i, link := range a.Tenant.Records(a.linkType()) {
		if i%10 == 0 {
			a.Tenant.Script(link["id"].(string), holding(demo.InOctets, demo.Span{}, 3000*megabitInOctets))
		}
	}
	result := a.JSON("check_health", object{"area": "interfaces"})
	servertest.HasPaths(t, result, paths{"complete": "false", "data.0.bitsPerSecond": servertest.Absent})
	servertest.Contains(t, result.Get("notes").Raw, "fit more than one unit")
}

func TestUnitsThatTheFirstFormatInferredAreDropped(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	options := servertest.Options{Tenant: servertest.NewTenant(demo.Options{Devices: 40, Record: true}), Settings: config.Values{"CONFIG_DIR": folder}}
	f := servertest.Start(t, options)
	f.Text("check_health", object{"area": "interfaces"})
	files, _ := filepath.Glob(filepath.Join(folder, "learned", "*.json"))
	changed := 0
	for _, path := range files {
		stored, _ := os.ReadFile(path)
		changed += bytes.Count(stored, []byte(`"unit":"octets/s"`))
		first := strings.NewReplacer(`"version":2`, `"version":1`, `"unit":"octets/s"`, `"unit":"bits/s"`).Replace(string(stored))
		if err := os.WriteFile(path, []byte(first), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if changed == 0 {
		t.Fatal("no unit was stored")
	}
	servertest.HasPaths(t, servertest.Start(t, options).JSON("check_health", object{"sortBy": "utilisation"}), paths{"data.0.issue": "saturated"})
}
