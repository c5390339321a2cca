package tools_test

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/config"
	"github.com/lumics-mcp/lumics-mcp/internal/demo"
	"github.com/lumics-mcp/lumics-mcp/internal/testing/servertest"
)

// startBroken starts a tenant on which a path either fails or hangs until the call's deadline.
func startBroken(t *testing.T, path string, hang bool) *servertest.Fixture {
	t.Helper()
	settings := config.Values{"MAX_RETRIES": "0"}
	injected := demo.Fault{Path: path, Status: 500}
	if hang {
		settings["CALL_TIMEOUT_MS"] = "3000"
		injected = demo.Fault{Path: path, Hang: true}
	}
	f := servertest.Start(t, servertest.Options{Settings: settings})
	f.Tenant.Inject(injected)
	return f
}

func TestSearchTakesAMACInAnySpelling(t *testing.T) {
	t.Parallel()
	f := startLab(t, servertest.Options{})
	id := f.Tenant.Put("ipaddresses", object{"ipSubnet": labSubnet, "ipAddress": "192.0.2.1", "macAddress": "00-1A-2B-0C-4D-5E"})
	for _, mac := range []string{"00:1a:2b:0c:4d:5e", "00-1A-2B-0C-4D-5E", "001a.2b0c.4d5e", "001A2B0C4D5E", "001a2b-0c4d5e", "0:1a:2b:c:4d:5e", "00 1a 2b 0c 4d 5e", "00.1a.2b.0c.4d.5e", "001a-2b0c-4d5e\n"} {
		servertest.HasPaths(t, f.JSON("search", object{"query": mac}), paths{
			"total": "1", "complete": "true", "data.0.match": "exact", "data.0.id": id, "data.0.subnet": labCIDR, "data.0.device": "lab-switch",
		})
	}
}

func TestSearchRanksExactMatchesFirst(t *testing.T) {
	t.Parallel()
	f := startLab(t, servertest.Options{})
	f.Tenant.Put("devices", object{"name": "a-printer"})
	f.Tenant.Put("collectors", object{"name": "printer-poller"})
	f.Tenant.Put("ipgroups", object{"name": "Annex", "description": "Printers"})
	expectListed(t, f.JSON("search", object{"query": "PRINTER"}), "data.#.name", "printer printer-poller a-printer Annex")
	expectListed(t, f.JSON("search", object{"query": "192.0.2.1"}), "data.#.id", labDevice+" "+labSubnet)
	expectListed(t, f.JSON("search", object{"query": labCIDR}), "data.#.id", labSubnet+" "+labDevice)
	live := startLab(t, servertest.Options{Settings: config.Values{"HISTORY_DAYS": "0"}})
	servertest.HasPaths(t, live.JSON("search", object{"query": "no-such-thing"}), paths{"total": "0", "complete": "true"})
	servertest.HasPaths(t, f.JSON("search", object{"query": "example.com"}), paths{"data.#": "25", "complete": "false"})
	f.Fails("search", object{"query": " * "}, fault.InvalidInput)
}

func TestACompositeAnswerNamesItsMissingPart(t *testing.T) {
	t.Parallel()
	args := map[string]object{"search": {"query": "10.3.0.12"}, "inspect_device": {"deviceId": "fra-fw-01"}}
	const summaries = "/metrics/summaries/"
	for _, c := range []struct {
		tool, path, missing string
		rest                paths
	}{
		{"search", "/ipgroups$", "the groups", paths{"data.0.kind": "device", "data.1.kind": "address"}},
		{"search", "/devices$", "the devices", paths{"data.0.kind": "address"}},
		{"search", "/ipsubnets$", "the addresses", paths{"data.0.kind": "device"}},
		{"get_overview", "/metrics/", "CPU, memory, reboots and silence", paths{"data.devices": "120", "data.counts.silent": servertest.Absent, "data.counts.rebooted": servertest.Absent, "data.counts.disabled": "1"}},
		{"get_overview", "/devices$", "the devices", paths{"data.counts.subnetNearlyFull": "1", "data.counts.silent": servertest.Absent, "data.counts.disabled": servertest.Absent}},
		{"get_overview", "/collectors$", "the collectors", paths{"data.counts.rebooted": "1", "data.counts.collectorOutdated": servertest.Absent}},
		{"get_overview", "/ipsubnets$", "the subnets", paths{"data.counts.rebooted": "1", "data.counts.subnetNearlyFull": servertest.Absent}},
		{"inspect_device", "/metrics/(summaries|companies)/", "CPU, memory", paths{"data.figures": servertest.Absent, "data.rebootedInWindow": "false", "data.ipam.0.name": "fra-fw-01"}},
		{"inspect_device", deviceRoutes, "CPU, memory, reboots and silence", paths{"data.figures.0.peersOfItsType": "9", "data.components": servertest.Absent}},
		{"inspect_device", "/ipsubnets$", "its IPAM record", paths{"data.ipam": servertest.Absent, "data.collector.name": "fra-collector-01"}},
		{"list_metrics", summaries + "http", "the metric names of http", paths{`data.metrics.#(moduleType=="snmp").property`: metricCPU}},
	} {
		// A hang costs the call's whole time, so it is tried only where later reads could be starved.
		modes := []bool{false}
		if slices.Contains([]string{"/ipgroups$", "/metrics/", deviceRoutes}, c.path) {
			modes = append(modes, true)
		}
		for _, hang := range modes {
			t.Run(fmt.Sprint(c.tool, c.path, " hang=", hang), func(t *testing.T) {
				t.Parallel()
				result := startBroken(t, c.path, hang).JSON(c.tool, args[c.tool])
				servertest.HasPaths(t, result, paths{"complete": "false"})
				servertest.HasPaths(t, result, c.rest)
				servertest.Contains(t, result.Get("notes").Raw, ": "+c.missing)
			})
		}
	}
	f := startBroken(t, "^/companies/", false)
	f.Fails("search", args["search"], fault.ServerError)
	f.Fails("get_overview", nil, fault.ServerError)
}

func TestOverviewPutsWhatNeedsAttentionFirst(t *testing.T) {
	t.Parallel()
	f := servertest.Start(t, servertest.Options{})
	f.Tenant.Put("collectors", object{"name": "never-connected"})
	p := f.Tenant.Planted()
	result := f.JSON("get_overview", nil)
	expectListed(t, result, "data.attention.#.issue", "linkDown saturated componentNotOk silent componentNotOk unreachable volumeFull highCpu "+
		"linkDiscards linkErrors packetLoss slow collectorNeedsRestart collectorOutdated subnetNearlyFull linkWasDown rebooted")
	for issue, name := range map[string]string{
		"silent": p.Silent.Name, "rebooted": p.Rebooted.Name, "highCpu": p.HighCPU.Name, "collectorNeedsRestart": p.NeedsRestart.Name, "collectorOutdated": p.OldCollector.Name,
		"subnetNearlyFull": p.NearlyFull.Name, "saturated": p.SaturatedLink.Device.Name + " " + p.SaturatedLink.Name,
	} {
		servertest.HasPaths(t, result, paths{flagged(issue) + "|0": name})
	}
	servertest.HasPaths(t, result, paths{"data.counts.disabled": "1", "data.counts.inMaintenance": "1"})
	london := f.JSON("get_overview", object{"where": "location=london"})
	expectListed(t, london, "data.attention.#.issue", "unreachable volumeFull linkWasDown")
	servertest.HasPaths(t, london, paths{"data.devices": "24", "data.collectors": "1", "data.topMemory.0.name": p.MemoryLeak.Name})
	f.Fails("get_overview", object{"where": "location=Lonndon"}, fault.NotFound, "London")
	servertest.HasPaths(t, result, paths{"complete": "true", "data.topCpu.0.name": p.HighCPU.Name, "data.topMemory.0.name": p.MemoryLeak.Name, `data.bySite.#(location=="Dallas").count`: "24"})
}

func TestAWrappedUptimeCounterIsNoReboot(t *testing.T) {
	t.Parallel()
	f := servertest.Start(t, servertest.Options{})
	p := f.Tenant.Planted()
	for _, lookback := range []string{"36m", "1h", "6h", "24h", "7d"} {
		overview := f.JSON("get_overview", object{"lookback": lookback})
		if lookback == "7d" {
			servertest.HasPaths(t, overview, paths{"data.counts.rebooted": strconv.Itoa(1 + len(p.Outage.Rebooted))})
		} else {
			expectListed(t, overview, `data.attention.#(issue=="rebooted")#.name`, p.Rebooted.Name)
		}
		wrapped := f.JSON("inspect_device", object{"deviceId": p.UptimeWrapped.ID, "lookback": lookback})
		servertest.HasPaths(t, wrapped, paths{"data.rebootedInWindow": servertest.Absent, "data.uptimeSince": servertest.Absent})
		servertest.Contains(t, wrapped.Get("notes").Raw, "not a reboot")
		servertest.HasPaths(t, f.JSON("inspect_device", object{"deviceId": p.Rebooted.ID, "lookback": lookback}), paths{"data.rebootedInWindow": "true"})
	}
	servertest.HasPaths(t, f.JSON("get_overview", object{"lookback": "20m"}), paths{"data.counts.rebooted": "0"})

	unread := startBroken(t, deviceRoutes, false).JSON("get_overview", nil)
	expectListed(t, unread, `data.attention.#(issue=="rebooted")#.name`, p.Rebooted.Name)
	servertest.Contains(t, unread.Raw, `"complete":false`, "Not fully judged", p.Unreachable.Name)
}

func TestInspectDevice(t *testing.T) {
	t.Parallel()
	f := servertest.Start(t, servertest.Options{})
	p := f.Tenant.Planted()
	at := f.Now().Truncate(time.Hour).Add(-time.Hour)
	var peers []float64
	for _, device := range f.Tenant.Records("devices") {
		if value, ok := f.Tenant.Value(device["id"].(string), metricCPU, at); ok && device["deviceType"] == "firewall" && device["id"] != p.HighCPU.ID {
			peers = append(peers, value)
		}
	}
	slices.Sort(peers)
	own, _ := f.Tenant.Value(p.HighCPU.ID, metricCPU, at)
	result := f.JSON("inspect_device", object{"deviceId": p.HighCPU.Name, "from": at.Add(time.Second - 5*time.Minute).UnixMilli(), "to": at.Add(time.Second).UnixMilli()})
	servertest.HasPaths(t, result, paths{
		"complete": "true", "data.id": p.HighCPU.ID, "data.collector.name": p.NeedsRestart.Name, "data.ipam.0.subnet": "10.3.0.0/24", "data.ipam.0.state": "used",
		"data.figures.0.metric": metricCPU, "data.figures.0.peersOfItsType": "9", "data.figures.0.abovePercentOfPeers": "100",
		`data.components.#(itemType=="snmp_common_interface").count`: "3", `data.modules.#(module=="snmp").enabled`: "true",
	})
	for figure, want := range map[string]float64{"avg": own, "last": own, "peerMedian": peers[4]} {
		if got := result.Get("data.figures.0." + figure).Num; math.Abs(got-want) > 0.01 {
			t.Errorf("%s = %v, want %v", figure, got, want)
		}
	}
	servertest.HasPaths(t, f.JSON("inspect_device", object{"deviceId": p.MissingFromIPAM.ID}), paths{"data.ipam.0.state": "not recorded"})
	polls := f.Tenant.Polls(p.Silent.ID, metricCPU, f.Now().Add(-5*day), f.Now())
	servertest.HasPaths(t, f.JSON("inspect_device", object{"deviceId": p.Silent.ID}), paths{"data.problems.0.issue": "silent", "data.lastSample": polls[len(polls)-1].At.Format(time.RFC3339)})
	f.Fails("inspect_device", object{"deviceId": p.SameName[0].Name}, fault.Ambiguous, p.SameName[0].ID, p.SameName[1].ID)

	f.Tenant.ResetRequests()
	f.Fails("inspect_device", object{"deviceId": f.Tenant.OtherRecords("devices")[0]["id"]}, fault.NotFound)
	if sent := requestsUnder(f, deviceRoutes); sent > 0 {
		t.Errorf("%d requests for another company's device", sent)
	}
}

func TestListedMetricsAreReadyToPassOn(t *testing.T) {
	t.Parallel()
	f := servertest.Start(t, servertest.Options{})
	result := f.JSON("list_metrics", nil)
	expectListed(t, result, "data.modules.#.moduleType", "ping snmp deviceConfigs http syslog")
	expectListed(t, result, "data.metrics.#(items>0)#.property", "Calculated.cpu Calculated.mem TimeTicks.sysUpTime Calculated.responseTime Integer.available Integer.statusCode")
	expectListed(t, result, `data.itemTypes.#(moduleType=="snmp")#.itemType`, "device snmp_cisco_envmonfan snmp_cisco_envmonsupply snmp_common_cpu snmp_common_interface snmp_common_sensor snmp_common_volume snmp_f5_f5pool")
	servertest.Contains(t, result.Raw, `"complete":true`)
	for _, row := range result.Get("data.metrics.#(items>0)#").Array() {
		args := object{"moduleType": row.Get("moduleType").Str, "properties": row.Get("property").Str, "itemType": row.Get("itemType").Str, "dataPoints": 1}
		servertest.HasPaths(t, f.JSON("get_company_metrics", args), paths{"complete": "true", "data.#": row.Get("items").Raw})
	}
	expectListed(t, f.JSON("list_metrics", object{"moduleType": " HTTP "}), "data.itemTypes.#.itemType", "device http_endpoint")
	f.Fails("list_metrics", object{"moduleType": "wmi"}, fault.InvalidInput, "ping, snmp")
}
