package tools_test

import (
	"maps"
	"math"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/config"
	"github.com/lumics-mcp/lumics-mcp/internal/demo"
	"github.com/lumics-mcp/lumics-mcp/internal/testing/servertest"
)

const metricCPU = "Calculated.cpu"

func metricArgs(more ...servertest.Args) servertest.Args {
	args := servertest.Args{"moduleType": "snmp", "properties": metricCPU}
	for _, m := range more {
		maps.Copy(args, m)
	}
	return args
}

func metricRequests(f *servertest.Fixture) []demo.Request {
	return slices.DeleteFunc(f.Tenant.Requests(), func(r demo.Request) bool { return !strings.Contains(r.Path, "/metrics/") })
}

// metricSent checks the latest metric request, apart from its window, and returns the window's length.
func metricSent(t *testing.T, f *servertest.Fixture, path, query string) time.Duration {
	t.Helper()
	requests := metricRequests(f)
	last := requests[len(requests)-1]
	from, _ := strconv.ParseInt(last.Query.Get("fromMs"), 10, 64)
	to, _ := strconv.ParseInt(last.Query.Get("toMs"), 10, 64)
	rest := maps.Clone(last.Query)
	rest.Del("fromMs")
	rest.Del("toMs")
	if got, _ := url.QueryUnescape(rest.Encode()); last.Path != path || got != query {
		t.Errorf("sent %s?%s, want %s?%s", last.Path, got, path, query)
	}
	return time.Duration(to-from) * time.Millisecond
}

// metricSamples checks that the rows are the tenant's own samples, named and in time order.
func metricSamples(t *testing.T, f *servertest.Fixture, result gjson.Result) []gjson.Result {
	t.Helper()
	rows := result.Get("data").Array()
	if len(rows) == 0 {
		t.Fatalf("no rows: %s", result.Raw)
	}
	for i, row := range rows {
		want, ok := f.Tenant.Value(row.Get("item").Str, metricCPU, row.Get("time").Time())
		if !ok || row.Map()[metricCPU].Num != want || row.Get("name").Str == "" || i > 0 && row.Get("time").Str < rows[i-1].Get("time").Str {
			t.Fatalf("row %d is %s, want %v", i, row.Raw, want)
		}
	}
	return rows
}

func TestMetricDeviceSeries(t *testing.T) {
	f := servertest.Start(t, servertest.Options{})
	device := f.Tenant.Planted().HighCPU
	path := "/metrics/devices/" + device.ID + "/modules/snmp"
	own := servertest.Args{"deviceId": device.Name, "itemType": "device"}

	result := f.JSON("get_device_metrics", metricArgs(own))
	if length := metricSent(t, f, path+"/"+device.ID, "aggregate=true&dataPoints=60&properties=Calculated.cpu"); length != time.Hour {
		t.Errorf("the default window is %v", length)
	}
	servertest.Contains(t, result.Raw, `"Calculated.cpu.avg"`, `"Calculated.cpu.min"`, `"Calculated.cpu.max"`, `"complete":true`)

	result = f.JSON("get_device_metrics", metricArgs(own, servertest.Args{"lastMetric": true}))
	metricSent(t, f, path+"/"+device.ID, "dataPoints=60&lastMetric=true&properties=Calculated.cpu")
	if rows := metricSamples(t, f, result); len(rows) != 1 {
		t.Errorf("lastMetric gave %d rows", len(rows))
	}

	result = f.JSON("get_device_metrics", metricArgs(own, servertest.Args{
		"aggregate": false, "alignTimeRange": false, "dataPoints": 9, "interval": "fiveMin", "isMonitored": true, "limit": 5, "minIntervals": 3,
	}))
	metricSent(t, f, path+"/"+device.ID, "aggregate=false&alignTimeRange=false&dataPoints=9&interval=fiveMin&isMonitored=true&limit=5&minIntervals=3&properties=Calculated.cpu")
	metricSamples(t, f, result)
	servertest.Contains(t, result.Raw, `"complete":false`, "limit=5")

	result = f.JSON("get_device_metrics", metricArgs(own, servertest.Args{"itemType": "snmp_common_cpus", "aggregate": false}))
	metricSent(t, f, path, "aggregate=false&dataPoints=60&itemType=snmp_common_cpu&properties=Calculated.cpu")
	cpu := metricSamples(t, f, result)[0]

	for item, id := range map[string]string{"cpu 0": cpu.Get("item").Str, cpu.Get("item").Str: cpu.Get("item").Str, device.Name: device.ID} {
		metricSamples(t, f, f.JSON("get_device_item_metrics", metricArgs(servertest.Args{"deviceId": device.ID, "itemId": item, "aggregate": false})))
		metricSent(t, f, path+"/"+id, "aggregate=false&dataPoints=60&properties=Calculated.cpu")
	}
	f.Fails("get_device_item_metrics", metricArgs(servertest.Args{"deviceId": device.ID, "itemId": "CPU 9"}), fault.NotFound, "CPU 0")

	servertest.Contains(t, f.Text("get_device_metrics", metricArgs(own, servertest.Args{"properties": "Calculated.cpuu"})),
		`"complete":false`, "wrong metric name", "are Calculated.cpu")
	servertest.Contains(t, f.Text("get_device_metrics", metricArgs(servertest.Args{"deviceId": f.Tenant.Planted().Silent.ID})), `"data":[]`, "not a value of zero")
	f.Fails("get_device_metrics", metricArgs(own, servertest.Args{"itemType": "snmp_common_cpuu"}), fault.BadRequest, "nearest item types")
}

func TestMetricRefusalsComeBeforeAnyRequest(t *testing.T) {
	f := servertest.Start(t, servertest.Options{})
	device := servertest.Args{"deviceId": f.Tenant.Planted().HighCPU.ID}
	for phrase, args := range map[string]servertest.Args{
		"can mean several": {"from": "2026-07-01T09:00:00 CST"}, "1782864000000": {"from": 1782864000}, "one of them": {"from": "2020-01-01", "lookback": "1h"},
		"Swap": {"from": "2020-01-02", "to": "2020-01-01"}, "366 days": {"lookback": "367d"}, "24 hours ahead": {"to": "2999-01-01"}, "15m": {"lookback": "soon"},
	} {
		f.Fails("get_device_metrics", metricArgs(device, args), fault.InvalidInput, phrase)
		f.Fails("get_metric_summary", metricArgs(args), fault.InvalidInput, phrase)
	}
	f.Fails("get_device_metrics", metricArgs(device, servertest.Args{"moduleType": "snnp"}), fault.InvalidInput, "snmp")
	for _, id := range []any{f.Tenant.OtherRecords("devices")[0]["id"], strings.Repeat("a", 24)} {
		f.Fails("get_device_metrics", metricArgs(servertest.Args{"deviceId": id}), fault.NotPermitted)
		f.Fails("get_device_item_metrics", metricArgs(servertest.Args{"deviceId": id, "itemId": id}), fault.NotPermitted)
	}
	if sent := metricRequests(f); len(sent) > 0 {
		t.Errorf("sent %v", sent)
	}
}

func TestMetricModuleByKeyOrValue(t *testing.T) {
	for byValue, want := range map[bool]string{false: "/deviceConfigs", true: "/snapshots"} {
		f := servertest.Start(t, servertest.Options{Demo: demo.Options{Behaviour: demo.Behaviour{ModuleByValue: byValue}}})
		device := f.JSON("list_devices", servertest.Args{"where": []string{"modules.deviceConfigs.enabled=true", "enabled=true"}}).Get("data.0.id").Str
		for _, module := range []string{"deviceConfigs", "snapshots"} {
			f.Tenant.ResetRequests()
			text := f.Text("get_device_metrics", servertest.Args{"deviceId": device, "moduleType": module, "properties": "status"})
			if !slices.ContainsFunc(metricRequests(f), func(r demo.Request) bool { return strings.HasSuffix(r.Path, want) }) || strings.Contains(text, "not a value of zero") {
				t.Errorf("%s did not reach %s: %s", module, want, text)
			}
		}
	}
}

func TestMetricFailureIsNeverNoData(t *testing.T) {
	for code, injected := range map[fault.Code]demo.Fault{fault.ServerError: {Status: 500}, fault.Timeout: {Hang: true}, fault.InvalidResponse: {Body: "{}"}} {
		t.Run(string(code), func(t *testing.T) {
			t.Parallel()
			f := servertest.Start(t, servertest.Options{Settings: config.Values{"TIMEOUT_MS": "1000", "MAX_RETRIES": "0"}})
			injected.Path = "^/metrics/devices/"
			f.Tenant.Inject(injected)
			device := servertest.Args{"deviceId": f.Tenant.Planted().HighCPU.ID}
			f.Fails("get_device_metrics", metricArgs(device), code)
			f.Fails("get_device_item_metrics", metricArgs(device, servertest.Args{"itemId": "CPU 0"}), code)
		})
	}
}

// One spelling of a module may answer with no rows merely because Lumics means the other.
func TestMetricFailureOfEitherModuleNameIsNeverNoData(t *testing.T) {
	f := servertest.Start(t, servertest.Options{})
	device := f.JSON("list_devices", servertest.Args{"where": "modules.deviceConfigs.enabled=true"}).Get("data.0.id").Str
	f.Tenant.Inject(demo.Fault{Path: "/modules/deviceConfigs", Status: 500})
	f.Tenant.Inject(demo.Fault{Path: "/modules/snapshots", Body: `{"data":[]}`})
	for _, module := range []string{"deviceConfigs", "snapshots"} {
		f.Fails("get_device_metrics", servertest.Args{"deviceId": device, "moduleType": module, "properties": "status"}, fault.ServerError)
	}
}

func TestMetricCompanySeries(t *testing.T) {
	f := servertest.Start(t, servertest.Options{Demo: demo.Options{Devices: 12, Behaviour: demo.Behaviour{SummarizeAnswers: true}}})
	path := "/metrics/companies/" + demo.CompanyID + "/modules/snmp"
	end := f.Now().Truncate(time.Hour).Add(-time.Hour)
	slot := servertest.Args{"itemType": "device", "from": end.Add(-5 * time.Minute).UnixMilli(), "to": end.UnixMilli()}
	rows := metricSamples(t, f, f.JSON("get_company_metrics", metricArgs(slot, servertest.Args{"aggregate": false, "lastMetric": false})))
	metricSent(t, f, path, "aggregate=false&dataPoints=60&itemType=device&properties=Calculated.cpu")
	var total float64
	for _, row := range rows {
		total += row.Map()[metricCPU].Num
	}
	for sum, want := range map[string]float64{"max": total, "": total / float64(len(rows))} {
		result := f.JSON("summarize_company_metrics", metricArgs(slot, servertest.Args{"sum": sum, "dataPoints": 1}))
		metricSent(t, f, path+"/summarize", strings.TrimSuffix("aggregate=true&dataPoints=1&itemType=device&properties=Calculated.cpu&sum="+sum, "&sum="))
		if got := result.Get("data.0").Map()[metricCPU+map[string]string{"max": ".sum", "": ".avg"}[sum]].Num; math.Abs(got-want) > 0.01 || strings.Contains(result.Raw, "average") != (sum == "") {
			t.Errorf("sum=%s: want %v, got %s", sum, want, result.Raw)
		}
	}
}

func TestMetricSummary(t *testing.T) {
	f := servertest.Start(t, servertest.Options{})
	end := f.Now().Truncate(time.Hour)
	slot := servertest.Args{"from": end.Add(-5 * time.Minute).UnixMilli(), "to": end.UnixMilli()}
	top := f.JSON("get_metric_summary", metricArgs(slot, servertest.Args{"sortBy": "stats.Calculated.cpu.avg", "topN": 1}))
	metricSent(t, f, "/companies/"+demo.CompanyID+"/metrics/summaries/snmp", "")
	if top.Get("data.#").Int() != 1 || top.Get("data.0.id").Str != f.Tenant.Planted().HighCPU.ID {
		t.Errorf("the busiest is %s", top.Raw)
	}

	want := map[string]float64{}
	for _, device := range f.Tenant.Records("devices") {
		if value, ok := f.Tenant.Value(device["id"].(string), metricCPU, end.Add(-time.Millisecond)); ok && device["location"] == "Dallas" {
			want[device["id"].(string)] = value
		}
	}
	previous := math.Inf(1)
	total := len(want)
	for next := gjson.Parse("0"); next.Exists(); {
		page := f.JSON("get_metric_summary", metricArgs(slot, servertest.Args{"where": []string{"location=dallas", "Calculated.cpu>0"}, "topN": 4, "offset": next.Int()}))
		for _, row := range page.Get("data").Array() {
			got := row.Map()[metricCPU+".avg"].Num
			if math.Abs(got-want[row.Get("id").Str]) > 0.01 || got > previous || int(page.Get("total").Int()) != total {
				t.Fatalf("wrong or misplaced %s in %s", row.Raw, page.Raw)
			}
			previous = got
			delete(want, row.Get("id").Str)
		}
		next = page.Get("nextOffset")
	}
	if len(want) > 0 || total <= 4 {
		t.Errorf("missed %v of %d", want, total)
	}

	f.Fails("get_metric_summary", metricArgs(servertest.Args{"properties": "Calculated.cpuu"}), fault.InvalidInput, "are: Calculated.cpu")
	f.Fails("get_metric_summary", metricArgs(servertest.Args{"where": "locaton=Dallas"}), fault.InvalidInput, "location")
	f.Fails("get_metric_summary", servertest.Args{"moduleType": "ping"}, fault.ServerError, "lumics_get_device_metrics")
}

func TestMetricCompactSizes(t *testing.T) {
	f := servertest.Start(t, servertest.Options{Demo: demo.Options{Devices: 2000}, Settings: config.Values{"OUTPUT_FORMAT": "compact"}})
	if text := f.Text("list_devices", nil); len(text) > 11000 || !strings.HasPrefix(text, "1-100 of 2") {
		t.Errorf("100 devices take %d characters: %.300s", len(text), text)
	}
	end := f.Now().Truncate(time.Hour).Add(-time.Second)
	for points, most := range map[int]int{60: 3600, 288: 25000} {
		text := f.Text("get_device_metrics", metricArgs(servertest.Args{
			"deviceId": f.Tenant.Planted().HighCPU.ID, "itemType": "device", "dataPoints": points, "lookback": strconv.Itoa(5*points) + "m", "to": end.UnixMilli(),
		}))
		if len(text) > most || !strings.HasPrefix(text, strconv.Itoa(points)+" points") || strings.Contains(text, "complete: false") {
			t.Errorf("%d points take %d characters: %.400s", points, len(text), text)
		}
	}
}
