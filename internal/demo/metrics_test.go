package demo

import (
	"fmt"
	"math"
	"slices"
	"testing"
	"time"
)

const companySNMP = "/metrics" + home + "/modules/snmp"

func snmpOf(id string) string { return "/metrics/devices/" + id + "/modules/snmp" }

func deviceCPU(id string) string {
	return snmpOf(id) + "?itemType=device&dataPoints=7&properties=Calculated.cpu"
}

func since(d time.Duration) string { return fmt.Sprint("&fromMs=", testNow.Add(-d).UnixMilli()) }

func timeOf(r object) time.Time { return time.UnixMilli(int64(r["timeMs"].(float64))) }

func TestStandardRowsAreTheTrueCurve(t *testing.T) {
	f := behaving(t, Behaviour{})
	id := f.Planted().CPUSpike.ID
	body := f.get(deviceCPU(id) + since(day))
	rows := objects(body["data"])
	equal(t, "reply", []any{body["type"], len(rows), body["to"]}, []any{"standard", 288, "2026-07-15T12:02:00.000Z"})
	equal(t, "ordered", slices.IsSortedFunc(rows, func(a, b object) int { return timeOf(a).Compare(timeOf(b)) }), false)
	for _, r := range rows {
		want, _ := f.Value(id, CPU, timeOf(r))
		equal(t, "cpu", dig(r, "stats.Calculated.cpu"), want)
	}
	last := objects(f.get(snmpOf(id) + "?dataPoints=1&properties=Calculated.cpu&lastMetric=true&aggregate=true")["data"])
	polled := f.Polls(id, CPU, testNow.Add(time.Millisecond-5*time.Minute), testNow.Add(time.Millisecond))[0].At
	equal(t, "the device and its components, with the metric or not", len(having(last, "timeMs", float64(polled.UnixMilli()))), 1+2+52+1+2+2)
}

func TestAggregatedRows(t *testing.T) {
	f := behaving(t, Behaviour{})
	p := f.Planted()
	body := f.get(deviceCPU(p.HighCPU.ID) + "&aggregate=true")
	equal(t, "reply", []any{body["type"], len(objects(body["data"])), body["timeInterval"]}, []any{"minMaxAvg", 7, 3600000.0 / 7})
	equal(t, "hours with data", len(objects(f.get(deviceCPU(p.Gap.ID) + "&aggregate=true&width=24" + since(day))["data"])), 20)

	ports := snmpOf(p.HighCPU.ID) + "?dataPoints=1&aggregate=true&itemType=snmp_common_interface&properties=Calculated.ifInOctets"
	port := objects(f.get(ports)["data"])[0]
	equal(t, "row", []any{port["type"], port["parentName"], port["count"]}, []any{"snmp_common_interface", "fra-fw-01", 12.0})
	one := objects(f.get(snmpOf(p.HighCPU.ID) + "/" + text(port, "item") + "?dataPoints=1&lastMetric=true&properties=status")["data"])
	up := object{"status": "ok", "text": "up"}
	equal(t, "status", []any{len(one), one[0]["stats"]}, []any{1, object{"status": object{"ifAdminStatus": up, "ifOperStatus": up}}})
}

func TestWrongNames(t *testing.T) {
	f := behaving(t, Behaviour{})
	path := snmpOf(f.Planted().HighCPU.ID)
	for property, want := range map[string]any{"Calculated.nope": object{}, "Rate.nope": object{"Rate": object{}}, "cpu": nil} {
		rows := objects(f.get(path + "?itemType=device&dataPoints=1&properties=" + property)["data"])
		equal(t, property, []any{len(rows), rows[0]["stats"]}, []any{12, want})
	}
	for query, want := range map[string]string{
		"?itemType=snmp_common_cpus": "Unknown component snmp_common_cpus",
		"?itemType=snmp_common_cpu":  "must supply required parameter properties",
		"?properties=Calculated.cpu": "must supply dataPoints or width",
	} {
		equal(t, query, f.expect(400, "GET", path+query, nil).object()["error"], want)
	}
}

func TestSeriesBehaviours(t *testing.T) {
	const query = "?itemType=device&dataPoints=1&aggregate=true&properties=Calculated.cpu"
	f := behaving(t, Behaviour{})
	modules := "/metrics/devices/" + f.Planted().HighCPU.ID + "/modules/"
	f.expect(200, "GET", modules+"deviceConfigs"+query, nil)
	f.expect(400, "GET", modules+"snapshots"+query, nil)
	for _, breaks := range []string{"lastMetric=true", "isMonitored=true", "minIntervals=5", "limit=5", "interval=minute", "interval=fiveMin"} {
		f.expect(500, "GET", companySNMP+query+"&"+breaks, nil)
	}
	total := 0.0
	for _, r := range objects(f.get(companySNMP + query)["data"]) {
		total += dig(r, "stats.Calculated.cpu.max").(float64)
	}
	f.client.Timeout = 50 * time.Millisecond
	if _, err := f.try("GET", companySNMP+"/summarize"+query, nil); err == nil {
		t.Error("summarize answered")
	}

	f = behaving(t, Behaviour{ModuleByValue: true, OmitWindowEcho: true, SummarizeAnswers: true, CompanyMetricsDown: true})
	f.expect(400, "GET", modules+"deviceConfigs"+query, nil)
	equal(t, "echo", f.get(modules + "snapshots" + query)["fromMs"], nil)
	f.expect(500, "GET", companySNMP+query, nil)
	summed := func(sum string) float64 {
		return dig(objects(f.get(companySNMP + "/summarize" + query + sum)["data"])[0], "stats.Calculated.cpu.sum").(float64)
	}
	between(t, "sum of the maxima", summed("&sum=max"), total-1e-6, total+1e-6)
	between(t, "average of 37 devices", summed("")-summed("&sum=avg")/37, -1e-6, 1e-6)
}

func TestSummaries(t *testing.T) {
	f := behaving(t, Behaviour{})
	const path = home + "/metrics/summaries/"
	body := f.get(path + "snmp")
	list := objects(dig(body, "data.devices"))
	equal(t, "count", []any{len(list), body["count"], dig(body, "data.company._id")}, []any{37, 37.0, CompanyID})
	equal(t, "silent", len(having(list, "_id", f.Planted().Silent.ID)), 0)
	for _, d := range list {
		equal(t, text(d, "name")+" is busy", dig(d, "stats.Calculated.cpu.avg").(float64) > 60, d["name"] == "fra-fw-01")
	}
	equal(t, "with properties", f.get(path + "snmp?properties=Calculated.cpu")["count"], 0.0)
	equal(t, "endpoints", len(objects(dig(f.get(path+"http"), "data.http_endpoints"))), 5)
	for module, html := range map[string]bool{"ping": true, "syslog": true, "deviceConfigs": false} {
		equal(t, module+" is HTML", f.expect(500, "GET", path+module, nil).isHTML(), html)
	}
}

func TestPlantedCurves(t *testing.T) {
	now := testNow
	tenant := New(Options{Now: func() time.Time { return now }})
	p := tenant.Planted()
	_, ok := tenant.Value(p.HighCPU.ID, CPU, now.Add(time.Hour))
	equal(t, "a sample in the future", ok, false)
	now = now.Add(30 * day)

	const none, minute = -1, 6000
	for _, tc := range []struct {
		device    Ref
		property  string
		ago       time.Duration
		low, high float64
	}{
		{p.HighCPU, CPU, 2 * day, 90, 100}, {p.HighCPU, CPU, 4 * day, 1, 60},
		{p.CPUSpike, CPU, 225 * time.Minute, 90, 100}, {p.CPUSpike, CPU, 3 * time.Hour, 1, 60},
		{p.MemoryLeak, Memory, 21 * day, 54, 56}, {p.MemoryLeak, Memory, -14 * day, 89.5, 90.5},
		{p.Gap, CPU, 7 * time.Hour, none, none}, {p.Gap, CPU, 4 * time.Hour, 1, 60},
		{p.Silent, CPU, 3 * day, none, none}, {p.Silent, CPU, 5 * day, 1, 60},
		{p.Rebooted, Uptime, 0, 25 * minute, 30 * minute}, {p.Rebooted, Uptime, time.Hour, 3e9, 4e9},
		{p.UptimeWrapped, Uptime, 0, 25 * minute, 30 * minute},
		{p.UptimeWrapped, Uptime, time.Hour, math.MaxUint32 - 35*minute, math.MaxUint32},
		{p.Maintenance, Uptime, 0, none, none}, {p.Maintenance, Uptime, 7 * time.Hour, 189 * 1440 * minute, 390 * 1440 * minute},
	} {
		got, ok := tenant.Value(tc.device.ID, tc.property, testNow.Add(-tc.ago))
		if !ok {
			got = none
		}
		between(t, fmt.Sprint(tc.device.Name, " ", tc.property, " ", tc.ago, " ago"), got, tc.low, tc.high)
	}
}
