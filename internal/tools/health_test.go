package tools_test

import (
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/config"
	"github.com/lumics-mcp/lumics-mcp/internal/demo"
	"github.com/lumics-mcp/lumics-mcp/internal/testing/servertest"
)

func troubles(result gjson.Result) (found []string) {
	for _, row := range result.Get("data").Array() {
		found = append(found, strings.TrimSpace(row.Get("issue").Str+" "+row.Get("device").Str+" "+row.Get("item").Str))
	}
	return found
}

func TestHealthFindsEveryPlantedFaultAndNoOther(t *testing.T) {
	underEachBehaviour(t, func(t *testing.T, behaviour demo.Behaviour) {
		f := servertest.Start(t, servertest.Options{Demo: demo.Options{Behaviour: behaviour}})
		p := f.Tenant.Planted()
		on := func(issue string, e demo.ComponentEvent) string { return issue + " " + e.Device.Name + " " + e.Name }
		want := []string{
			"unreachable " + p.Unreachable.Name, "silent " + p.Silent.Name, on("linkDown", p.DownLink), on("componentNotOk", p.DownPool), on("componentNotOk", p.FailedFan),
			on("saturated", p.SaturatedLink), on("volumeFull", p.FullVolume), "highCpu " + p.HighCPU.Name, "packetLoss " + p.Lossy.Name,
			on("linkErrors", p.ErroringLink), on("linkDiscards", p.DiscardingLink), "slow " + p.Slow.Name, on("linkWasDown", p.FlappingLink), "rebooted " + p.Rebooted.Name,
		}
		speedless := behaviour.Speed == demo.SpeedNowhere
		if speedless {
			want = slices.Delete(want, 5, 6)
		}
		result := f.JSON("check_health", nil)
		if got := troubles(result); !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) || result.Get("complete").Bool() == speedless {
			t.Errorf("got %q, want %q: %s", got, want, result.Get("notes").Raw)
		}
		busiest := f.JSON("check_health", object{"sortBy": "traffic", "limit": 1})
		if rate := busiest.Get("data.0.bitsPerSecond").Num; busiest.Get("data.0.item").Str != p.BusyLink.Name || math.Abs(rate-4e9) > 2e8 {
			t.Errorf("want 4 Gbit/s on %s: %s", p.BusyLink.Name, busiest.Raw)
		}
	})
}

func TestAHealthyEstateHasNoTroubles(t *testing.T) {
	underEachBehaviour(t, func(t *testing.T, behaviour demo.Behaviour) {
		c := startCalm(t, demo.Options{Behaviour: behaviour, Devices: 40})
		for _, lookback := range []string{"20m", "1h", "7d"} {
			servertest.HasPaths(t, c.JSON("check_health", object{"lookback": lookback}), paths{"total": "0"})
		}
	})
}

func TestUtilisationIsOfALinksOwnSpeed(t *testing.T) {
	t.Parallel()
	for _, octets := range []demo.Octets{demo.OctetsPerSecond, demo.BitsPerSecond, demo.OctetCounter} {
		f := servertest.Start(t, servertest.Options{Demo: demo.Options{Behaviour: demo.Behaviour{Octets: octets}}})
		p := f.Tenant.Planted()
		result := f.JSON("check_health", object{"sortBy": "Utilization", "limit": 3})
		expectListed(t, result, "data.#.device", p.SaturatedLink.Device.Name+" "+p.GrowingLink.Device.Name+" "+p.BusyLink.Device.Name)
		servertest.HasPaths(t, result, paths{"complete": "true", "data.0.direction": "out", "data.0.alias": "WAN circuit 1", "data.0.site": "Frankfurt"})
		if got := result.Get("data.0.utilisation").Num; math.Abs(got-96) > 1.5 {
			t.Errorf("with unit %d, utilisation is %v", octets, got)
		}
	}
}

func TestAnAreaWithoutMetricsIsNotJudged(t *testing.T) {
	t.Parallel()
	f := servertest.Start(t, servertest.Options{Settings: config.Values{"METRIC_ROLES": "usedPercent=none,hrStorageUsed=none,Calculated.rtt=roundTrip:s"}})
	servertest.Contains(t, f.Text("check_health", object{"area": "storage"}), `"complete":false`, "Not judged: volumes")
	servertest.Contains(t, f.Text("check_health", object{"area": "reachability", "deviceIds": "dal-fw-01"}), `"issue":"slow"`, "Limits: loss 20% for 5 min; round trip 150 ms for 5 min.")
	f.Fails("check_health", object{"area": "storage", "sortBy": "loss"}, fault.InvalidInput, "reachability")
}

func TestHealthSaysHowManyDevicesItCovered(t *testing.T) {
	t.Parallel()
	f := servertest.Start(t, servertest.Options{Demo: demo.Options{Behaviour: demo.Barest(), Latency: 50 * time.Millisecond}, Settings: config.Values{"CALL_TIMEOUT_MS": "2000", "MAX_CONCURRENCY": "2"}})
	servertest.Contains(t, f.Text("check_health", object{"area": "reachability"}), `"complete":false`, "Judged on only", "of 120 devices, routers, firewalls and switches first: pings")
}

func TestNamesAreFoundEitherWayAndKept(t *testing.T) {
	t.Parallel()
	for found, behaviour := range map[string]demo.Behaviour{"group": {}, "summary": {BareGroupsEmpty: true}} {
		options := servertest.Options{Demo: demo.Options{Behaviour: behaviour}, Settings: config.Values{"CONFIG_DIR": t.TempDir()}}
		f := servertest.Start(t, options)
		result := f.JSON("list_metrics", object{"moduleType": "snmp", "itemType": "snmp_common_interfaces"})
		servertest.HasPaths(t, result, paths{
			`data.metrics.#(property=="` + demo.QueueDrops + `").found`: found, `data.metrics.#(property=="` + demo.InOctets + `").role`: "trafficIn",
		})
		f.Tenant.ResetRequests()
		f.Text("list_metrics", object{"moduleType": "snmp"})
		if sent := requestsUnder(f, deviceRoutes); sent > 0 {
			t.Errorf("%d requests to find the names again", sent)
		}
		expectListed(t, f.JSON("list_metrics", object{"moduleType": "snmp", "deviceId": "lon-db-srv-01"}), "data.itemTypes.#.itemType", "device snmp_common_cpu snmp_common_interface snmp_common_volume")
	}
}

func TestASeriesTakesANameInAnySpellingThatFitsOne(t *testing.T) {
	t.Parallel()
	f := servertest.Start(t, servertest.Options{})
	link := f.Tenant.Planted().SaturatedLink
	ask := func(name string) string {
		return f.Text("get_device_item_metrics", object{"deviceId": link.Device.Name, "itemId": link.Name, "moduleType": "snmp", "properties": name, "dataPoints": 1})
	}
	for _, name := range []string{"ifOutOctets", "IFOUTOCTETS", "calculated.ifoutoctets"} {
		servertest.Contains(t, ask(name), `"Calculated.ifOutOctets.avg"`, `"complete":true`)
	}
	servertest.Contains(t, ask("Calculated.ifOutOctet"), `"complete":false`, "nearest are Calculated.ifOutOctets")
	expectListed(t, f.JSON("get_metric_summary", object{"moduleType": "snmp", "sortBy": "CPU", "topN": 1}), "data.#.name", f.Tenant.Planted().HighCPU.Name)
}

func TestAnInspectionNamesTroubledComponentsFirst(t *testing.T) {
	underEachBehaviour(t, func(t *testing.T, behaviour demo.Behaviour) {
		f := servertest.Start(t, servertest.Options{Demo: demo.Options{Behaviour: behaviour}})
		fan := f.Tenant.Planted().FailedFan
		expectListed(t, f.JSON("inspect_device", object{"deviceId": f.Tenant.Planted().HighCPU.Name}), "data.figures.#.issue", "highCpu")
		servertest.HasPaths(t, f.JSON("inspect_device", object{"deviceId": fan.Device.Name}), paths{"data.health.0.item": fan.Name, "data.health.0.issue": "componentNotOk", "data.health.1.item": "Fan 1"})
	})
}

func TestAnInterfacesTrafficIsInBitsAndPercent(t *testing.T) {
	underEachBehaviour(t, func(t *testing.T, behaviour demo.Behaviour) {
		f := servertest.Start(t, servertest.Options{Demo: demo.Options{Behaviour: behaviour}})
		link := f.Tenant.Planted().BusyLink
		for _, property := range []string{"", "ifInOctets", "Traffic"} {
			result := f.JSON("analyze_metric", object{"deviceIds": link.Device.Name, "itemId": "Te1/0/1", "property": property, "chart": false})
			in := result.Get(`data.traffic.#(direction=="in")`)
			if math.Abs(in.Get("meanBitsPerSecond").Num-4e9) > 1e8 || behaviour.Speed != demo.SpeedNowhere && math.Abs(in.Get("meanPercent").Num-40) > 1 {
				t.Errorf("want 4 Gbit/s and 40%%: %s", result.Raw)
			}
		}
	})
}

func TestALinksThresholdIsInPercent(t *testing.T) {
	t.Parallel()
	f := servertest.Start(t, servertest.Options{})
	link := f.Tenant.Planted().GrowingLink
	result := f.JSON("analyze_metric", object{"deviceIds": link.Device.Name, "itemId": link.Name, "lookback": "14d", "threshold": 90})
	if days := result.Get("data.forecast.0.inDays").Num; math.Abs(days-20) > 2 {
		t.Errorf("want 20 days: %s", result.Raw)
	}
}

func TestALinkThatIsDownHasItsNameAmongTooManyToList(t *testing.T) {
	t.Parallel()
	f := servertest.Start(t, servertest.Options{Demo: demo.Options{Devices: 7000}})
	down := f.Tenant.Planted().DownLink
	checked := f.JSON("check_health", object{"area": "interfaces", "deviceIds": down.Device.ID})
	servertest.HasPaths(t, checked, paths{"complete": "true", "data.0.issue": "linkDown", "data.0.item": down.Name})
	servertest.HasPaths(t, f.JSON("find_events", object{"kinds": "link", "deviceIds": down.Device.ID}), paths{"data.0.item": down.Name})
}
