package tools_test

import (
	"math"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/demo"
	"github.com/lumics-mcp/lumics-mcp/internal/testing/servertest"
)

func TestAFigureSentAsTextIsANumber(t *testing.T) {
	t.Parallel()
	f := servertest.Start(t, servertest.Options{Demo: demo.Options{Behaviour: demo.Behaviour{FiguresAsStrings: true}}})
	p := f.Tenant.Planted()
	expectListed(t, f.JSON("get_overview", nil), flagged("highCpu"), p.HighCPU.Name)
	expectListed(t, f.JSON("get_metric_summary", metricArgs(object{"topN": 1})), "data.#.name", p.HighCPU.Name)
	servertest.HasPaths(t, f.JSON("analyze_metric", object{"deviceIds": p.HighCPU.Name, "property": metricCPU}), paths{"data.gaps.#": "0", "data.devices.0.points": "288"})
	spoilt := f.JSON("get_device_metrics", metricArgs(object{"deviceId": p.NotANumber.ID, "itemType": "device", "aggregate": false}))
	servertest.HasPaths(t, spoilt, paths{"data.#": "11"})
}

func TestRankedComponentsHaveTheirNameAndDevice(t *testing.T) {
	t.Parallel()
	for _, parents := range []demo.Parents{demo.NamedParents, demo.ParentIDs, demo.NoParents} {
		f := servertest.Start(t, servertest.Options{Demo: demo.Options{Behaviour: demo.Behaviour{NamelessComponents: true, OtherInterfaceType: true, Parents: parents}}})
		plural, itemType := f.Tenant.InterfaceType()
		link := f.Tenant.Planted().BusyLink
		ranked := f.JSON("get_metric_summary", object{"moduleType": "snmp", "itemType": itemType, "properties": demo.InOctets, "topN": 1})
		servertest.HasPaths(t, ranked, paths{"data.0.name": link.Name, "data.0.deviceName": link.Device.Name})
		servertest.HasPaths(t, f.JSON("get_component", object{"componentType": plural, "componentId": link.ID}), paths{"data.name": link.Name})
	}
}

func TestLumicsServesNoSummaryOfPing(t *testing.T) {
	t.Parallel()
	servertest.Start(t, servertest.Options{}).Fails("get_metric_summary", object{"moduleType": "ping"}, fault.ServerError, "does not serve a summary of the ping module")
}

func TestATotalByDeviceHasEveryDeviceInEachInterval(t *testing.T) {
	t.Parallel()
	f := startFallback(t, servertest.Options{}, demo.Fault{Path: companyRoutes, Status: 500})
	rows := f.JSON("summarize_company_metrics", fallbackArgs(object{"properties": demo.Memory, "sum": "avg", "dataPoints": 120})).Get("data").Array()
	for _, row := range rows {
		var want float64
		for _, device := range f.Tenant.Records("devices") {
			value, _ := f.Tenant.Value(device["id"].(string), demo.Memory, row.Get("time").Time().Add(time.Minute))
			want += value
		}
		if got := row.Map()[demo.Memory+".sum"].Num; math.Abs(got-want) > want/100 {
			t.Errorf("%s, want %.0f", row.Raw, want)
		}
	}
	servertest.Contains(t, startFallback(t, servertest.Options{}).Text("summarize_company_metrics", fallbackArgs(object{"sum": "avg", "dataPoints": 120})), `"complete":false`, "Some totals are too low")
	if len(rows) < 115 {
		t.Errorf("%d rows", len(rows))
	}
	for _, request := range metricRequests(f)[1:] {
		if request.Query.Has("sum") {
			t.Errorf("sum was sent to %s", request.Path)
		}
	}
}

func TestAForecastFollowsTheLatestPace(t *testing.T) {
	underEachBehaviour(t, func(t *testing.T, behaviour demo.Behaviour) {
		c := startCalm(t, demo.Options{Behaviour: behaviour})
		forecast := func(device int, flat float64, ramp demo.Ramp) string {
			ramp.Metric, ramp.Start, ramp.Noise = demo.Memory, flat, 0.3
			c.script(device, demo.Story{Ramps: []demo.Ramp{ramp}, Spikes: []demo.Spike{{Metric: demo.Memory, To: ramp.From, Value: flat, Noise: 0.3}}})
			return c.Text("analyze_metric", object{"deviceIds": c.polled[device].ID, "property": demo.Memory, "lookback": "7d", "threshold": 90, "chart": false})
		}
		leak := forecast(0, 40, demo.Ramp{From: c.ago(2 * day), PerDay: 15})
		if days := gjson.Get(leak, "data.forecast.0.inDays").Num; math.Abs(days-20.0/15) > 0.1 || !strings.Contains(leak, "pace of") {
			t.Errorf("want 1.3 days and a changed pace: %s", leak)
		}
		servertest.Contains(t, forecast(1, 50, demo.Ramp{From: c.ago(7 * day), To: c.ago(3 * day), PerDay: 9}), `"outlook":"stopped rising"`)
	})
}
