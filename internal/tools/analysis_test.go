package tools_test

import (
	"bytes"
	"cmp"
	"encoding/json"
	"image/png"
	"maps"
	"math"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/config"
	"github.com/lumics-mcp/lumics-mcp/internal/demo"
	"github.com/lumics-mcp/lumics-mcp/internal/output/chart"
	"github.com/lumics-mcp/lumics-mcp/internal/testing/servertest"
)

// analyzed analyzes CPU, unless more names another property, and returns the report, the view's data and the result.
func analyzed(t *testing.T, f *servertest.Fixture, more servertest.Args, devices ...string) (report, view gjson.Result, result *mcp.CallToolResult) {
	t.Helper()
	args := servertest.Args{"deviceIds": devices, "property": "Calculated.cpu"}
	maps.Copy(args, more)
	text, result := f.Call("analyze_metric", args)
	if result.IsError {
		t.Fatal(text)
	}
	data, err := json.Marshal(result.Meta[chart.ViewKey])
	if err != nil {
		t.Fatal(err)
	}
	return gjson.Parse(text), gjson.ParseBytes(data), result
}

func TestAnalyzeOneDeviceFindsItsSpike(t *testing.T) {
	f := servertest.Start(t, servertest.Options{})
	spiky := f.Tenant.Planted().CPUSpike
	report, _, _ := analyzed(t, f, nil, spiky.Name)
	servertest.HasPaths(t, report, paths{
		"complete": "true", "data.devices.#": "1", "data.devices.0.id": spiky.ID, "data.gaps.#": "0", "data.forecast": servertest.Absent,
		"data.unusual.#": "1", "data.unusual.0.direction": "high", "data.unusual.0.minutes": "30", "data.unusual.0.kind": "excursion",
	})
	if ago := f.Now().Sub(report.Get("data.unusual.0.start").Time()); (ago - 4*time.Hour).Abs() > 10*time.Minute {
		t.Errorf("the spike began %s ago, want 4h", ago)
	}
	var low, high, sum, count float64 = math.Inf(1), 0, 0, 0
	for at := report.Get("data.from").Time(); at.Before(report.Get("data.to").Time()); at = at.Add(5 * time.Minute) {
		if value, ok := f.Tenant.Value(spiky.ID, "Calculated.cpu", at); ok {
			low = min(low, value)
			high = max(high, value)
			sum += value
			count++
		}
	}
	// The two may differ by the sample at each end of the window.
	for name, want := range map[string]float64{"min": low, "max": high, "mean": sum / count} {
		if got := report.Get("data.devices.0." + name).Float(); math.Abs(got-want) > 2 {
			t.Errorf("%s is %v, want %v", name, got, want)
		}
	}
}

func TestAnalyzeSeveralDevicesKeepsTheirOrderAndGaps(t *testing.T) {
	f := servertest.Start(t, servertest.Options{})
	p := f.Tenant.Planted()
	report, view, _ := analyzed(t, f, nil, p.Gap.Name, p.HighCPU.Name, p.Gap.ID, p.Silent.Name)
	names := `["` + p.Gap.Name + `","` + p.HighCPU.Name + `","` + p.Silent.Name + `"]`
	servertest.HasPaths(t, report, paths{"data.devices.#.name": names, "data.devices.2.points": "0", "data.devices.2.mean": servertest.Absent, "data.gaps.0.name": p.Gap.Name, "data.gaps.0.minutes": "240"})
	servertest.HasPaths(t, view, paths{"title": "Calculated.cpu on 3 devices", "lines.#.name": names, "lines.#.runs.#": "[2,1,0]", "threshold": servertest.Absent})
}

func TestAnalyzeForecastsAThreshold(t *testing.T) {
	f := servertest.Start(t, servertest.Options{})
	p := f.Tenant.Planted()
	report, view, _ := analyzed(t, f, servertest.Args{"property": "Calculated.mem", "lookback": "30d", "threshold": 90}, p.MemoryLeak.Name, p.Maintenance.Name)
	servertest.HasPaths(t, report, paths{"data.threshold": "90", "data.forecast.0.outlook": "will cross", "data.forecast.1.outlook": "too flat", "data.forecast.1.crossesOn": servertest.Absent})
	servertest.HasPaths(t, view, paths{"threshold": "90"})
	// The leak is at 76 and gains 1 a day.
	crosses, err := time.Parse(time.DateOnly, report.Get("data.forecast.0.crossesOn").String())
	if days := crosses.Sub(f.Now()).Hours() / 24; err != nil || math.Abs(days-14) > 2 {
		t.Errorf("it crosses in %.1f days, want 14: %v", days, err)
	}
}

func TestAnalyzePutsTheImageAfterTheTextUnlessChartIsFalse(t *testing.T) {
	f := servertest.Start(t, servertest.Options{})
	device := f.Tenant.Planted().HighCPU.Name
	_, _, result := analyzed(t, f, nil, device)
	if len(result.Content) != 2 {
		t.Fatalf("got %d blocks, want text and an image", len(result.Content))
	}
	image, ok := result.Content[1].(*mcp.ImageContent)
	if !ok || image.MIMEType != "image/png" {
		t.Fatalf("the second block, a %T, is not a PNG", result.Content[1])
	}
	if _, err := png.Decode(bytes.NewReader(image.Data)); err != nil {
		t.Error(err)
	}

	report, view, result := analyzed(t, f, servertest.Args{"chart": false}, device)
	servertest.HasPaths(t, report, paths{"data.devices.0.name": device})
	if len(result.Content) != 1 || view.IsObject() {
		t.Errorf("chart=false gave %d blocks and the view %.100s", len(result.Content), view.Raw)
	}
}

func TestAnalyzeAWrongMetricSuggestsOthersAndDrawsNothing(t *testing.T) {
	f := servertest.Start(t, servertest.Options{})
	device := f.Tenant.Planted().HighCPU.Name
	report, view, result := analyzed(t, f, servertest.Args{"property": "Calculated.cpuu"}, device)
	servertest.HasPaths(t, report, paths{"complete": "false", "data.devices.0.points": "0", "data.devices.0.mean": servertest.Absent})
	servertest.Contains(t, report.Get("notes").Raw, "wrong metric name", "Calculated.cpu,")
	if len(result.Content) != 1 || view.IsObject() {
		t.Errorf("got %d blocks and the view %.100s", len(result.Content), view.Raw)
	}
	f.Fails("analyze_metric", servertest.Args{"deviceIds": []string{device}, "property": "Calculated.cpu,Calculated.mem"}, fault.InvalidInput, "one metric")
}

func TestAnalyzeLeavesOutAFailingDeviceUnlessAllFail(t *testing.T) {
	f := servertest.Start(t, servertest.Options{})
	p := f.Tenant.Planted()
	f.Tenant.Inject(demo.Fault{Path: "metrics/.*" + p.Gap.ID, Status: 500})
	report, view, _ := analyzed(t, f, nil, p.Gap.Name, p.HighCPU.Name)
	servertest.HasPaths(t, report, paths{"complete": "false", "data.devices.#": "1", "data.devices.0.name": p.HighCPU.Name})
	servertest.HasPaths(t, view, paths{"lines.#": "1", "lines.0.name": p.HighCPU.Name})
	servertest.Contains(t, report.Get("notes").Raw, p.Gap.Name+" is left out")

	if text, result := f.Call("analyze_metric", servertest.Args{"deviceIds": []string{p.Gap.Name}, "property": "Calculated.cpu"}); !result.IsError {
		t.Errorf("want an error, got %s", text)
	}
}

func TestAnalyzeGivesNoPercentileWithoutFiveMinuteMeans(t *testing.T) {
	t.Parallel()
	f := servertest.Start(t, servertest.Options{Demo: demo.Options{Behaviour: demo.Behaviour{Keeps: demo.Retention{Polls: 2 * day, FiveMinutes: 10 * day}}}})
	device := f.Tenant.Planted().HighCPU.Name
	for lookback, has := range map[string]bool{"7d": true, "30d": false, "90d": false} {
		report, _, _ := analyzed(t, f, servertest.Args{"lookback": lookback, "chart": false}, device)
		if report.Get("data.devices.0.p95").Exists() != has || strings.Contains(report.Get("notes").Raw, "p95") == has || report.Get("data.gaps.#").Int() > 0 {
			t.Errorf("%s: %s", lookback, report.Raw)
		}
	}
}

func TestAMetricAskedForByNameKeepsItsUnit(t *testing.T) {
	underEachBehaviour(t, func(t *testing.T, behaviour demo.Behaviour) {
		f := servertest.Start(t, servertest.Options{Demo: demo.Options{Behaviour: behaviour}})
		p := f.Tenant.Planted()
		for _, asked := range []struct{ device, item, module, property string }{
			{p.Slow.Name, "", "ping", "latency"},
			{p.HighCPU.Name, "", "snmp", "sysUpTime"},
			{p.FullVolume.Device.Name, p.FullVolume.Name, "snmp", "hrStorageUsed"},
		} {
			args := servertest.Args{"deviceId": asked.device, "itemId": cmp.Or(asked.item, asked.device), "moduleType": asked.module, "properties": asked.property, "lookback": "1h", "dataPoints": 1}
			raw := regexp.MustCompile(`\.max":([\d.]+)`).FindStringSubmatch(f.JSON("get_device_item_metrics", args).Raw)
			report, _, _ := analyzed(t, f, servertest.Args{"itemId": asked.item, "property": asked.property, "lookback": "1h", "chart": false}, asked.device)
			if raw == nil || math.Abs(report.Get("data.devices.0.max").Num/gjson.Parse(raw[1]).Num-1) > 0.1 {
				t.Errorf("%v: want a peak of %v: %s", asked, raw, report.Raw)
			}
		}
	})
}

func TestAnalyzeTakesARoleInItsOwnUnit(t *testing.T) {
	t.Parallel()
	tenant := servertest.NewTenant(demo.Options{Devices: 40, Behaviour: demo.Behaviour{OtherPingNames: true, RoundTripMicroseconds: true}})
	f := servertest.Start(t, servertest.Options{Tenant: tenant, Settings: config.Values{"METRIC_ROLES": "Calculated.avgRtt=roundTrip:us"}})
	planted := tenant.Planted()
	for _, c := range []struct {
		device, item, property string
		want                   float64
	}{
		{planted.Slow.Name, "", "latency", 240}, {planted.Slow.Name, "", "roundTrip", 240}, {planted.Slow.Name, "", "Calculated.avgRtt", 240_000},
		{planted.FullVolume.Device.Name, planted.FullVolume.Name, "used", 97},
	} {
		got := f.JSON("analyze_metric", object{"deviceIds": []string{c.device}, "itemId": c.item, "property": c.property}).Get("data.devices.0.mean").Num
		if math.Abs(got/c.want-1) > 0.03 {
			t.Errorf("%s is %v, want %v", c.property, got, c.want)
		}
	}
}
