package tools_test

import (
	"math"
	"testing"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/testing/servertest"
)

func TestAnalyzeGivesOneStoryWhateverTheWindow(t *testing.T) {
	f := servertest.Start(t, servertest.Options{})
	// This server has gained 8 points a day for two days, from 40.
	for _, lookback := range []string{"30d", "90d", "365d"} {
		report, _, _ := analyzed(t, f, object{"property": "memory", "lookback": lookback, "threshold": 90, "chart": false}, "chi-db-srv-01")
		if days := report.Get("data.forecast.0.inDays").Num; math.Abs(days-4.25) > 0.3 {
			t.Errorf("%s: want a crossing in 4.25 days: %s", lookback, report.Raw)
		}
	}
	// This firewall has been busy for three days.
	for _, lookback := range []string{"80h", "4d", "5d", "7d"} {
		report, _, _ := analyzed(t, f, object{"lookback": lookback, "chart": false}, "fra-fw-01")
		servertest.HasPaths(t, report, paths{"data.unusual.#": "1", "data.unusual.0.direction": "high", "data.unusual.0.ongoing": "true"})
		if minutes := report.Get("data.unusual.0.minutes").Num; math.Abs(minutes-3*1440) > 120 {
			t.Errorf("%s: high for %v minutes, want three days", lookback, minutes)
		}
	}
}

func TestAnalyzeTakesAnOperatorsWords(t *testing.T) {
	f := servertest.Start(t, servertest.Options{})
	p := f.Tenant.Planted()
	if report, _, _ := analyzed(t, f, object{"property": "latency", "lookback": "1h"}, p.Slow.Name); report.Get("data.devices.0.mean").Num < 150 || !report.Get("complete").Bool() {
		t.Errorf("want slow round trips: %s", report.Raw)
	}
	report, _, _ := analyzed(t, f, object{"property": "", "itemId": "wan circuit 1"}, p.SaturatedLink.Device.Name)
	servertest.HasPaths(t, report, paths{"data.devices.0.item": p.SaturatedLink.Name, "data.devices.0.direction": "out"})
	report, _, _ = analyzed(t, f, object{"property": "nonsense"}, p.Slow.Name)
	servertest.HasPaths(t, report, paths{"complete": "false", "data.gaps.#": "0"})
	f.Fails("analyze_metric", object{"deviceIds": []string{p.FullVolume.Device.Name}, "itemId": p.FullVolume.Name}, fault.InvalidInput, "has no traffic")
}

func TestHealthAndEventsTakeAnOperatorsWords(t *testing.T) {
	f := servertest.Start(t, servertest.Options{})
	p := f.Tenant.Planted()
	servertest.HasPaths(t, f.JSON("check_health", object{"sortBy": "latency"}), paths{"data.0.device": p.Slow.Name})
	servertest.HasPaths(t, f.JSON("list_metrics", object{"itemType": "Interfaces"}), paths{"data.itemTypes.0.itemType": "snmp_common_interface"})
	servertest.Contains(t, f.Text("find_events", object{"kinds": []string{"outages"}, "deviceIds": []string{p.Unreachable.Name}}), "no reply for", "sent no SNMP samples")
	servertest.Contains(t, f.Text("inspect_device", object{"deviceId": p.Unreachable.Name}), `"area":"interfaces","issue":"silent"`)
	servertest.Contains(t, f.Text("analyze_metric", object{"deviceIds": p.Unreachable.Name, "property": "rtt"}), "where its pings had no reply")
	servertest.HasPaths(t, f.JSON("check_health", object{"area": "reachability", "deviceIds": p.Unreachable.Name}), paths{"data.0.issue": "unreachable", "data.0.unknownMinutes": "<absent>"})
	silent := f.JSON("check_health", object{"deviceIds": []string{"sin-acc-sw-01"}})
	servertest.HasPaths(t, silent, paths{"total": "1", "data.0.issue": "silent", "complete": "true"})
}
