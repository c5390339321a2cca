package acceptance

import (
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/lumics-mcp/lumics-mcp/internal/demo"
	"github.com/lumics-mcp/lumics-mcp/internal/testing/servertest"
)

// memoryMB reads a process's resident memory now (VmRSS) or at its peak (VmHWM).
func memoryMB(t testing.TB, pid int, measure string) float64 {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	if err != nil {
		t.Skip("memory is measured on Linux only")
	}
	kilobytes, _ := strconv.ParseFloat(string(regexp.MustCompile(measure + `:\s*(\d+)`).FindSubmatch(status)[1]), 64)
	return kilobytes * 1024 / 1e6
}

func BenchmarkStartToToolList(b *testing.B) {
	m := newMachine(b).with("LUMICS_TOKEN=unused-token")
	var idle float64
	for b.Loop() {
		cmd := m.command(binary)
		session := connect(b, cmd, servertest.Legacy)
		if _, err := session.ListTools(b.Context(), nil); err != nil {
			b.Fatal(err)
		}
		b.StopTimer()
		idle = max(idle, memoryMB(b, cmd.Process.Pid, "VmRSS"))
		_ = session.Close()
		b.StartTimer()
	}
	b.ReportMetric(idle, "idle-MB")
}

func BenchmarkSizes(b *testing.B) {
	m := newMachine(b).signedIn(demo.New(demo.Options{Devices: 2000}))
	for name, variables := range map[string][]string{
		"tools-B":           nil,
		"read-only-tools-B": {"LUMICS_READ_ONLY=1"},
		"lean-tools-B":      {"LUMICS_TOOL_LIST=lean", "LUMICS_ENABLE_BATCH_UPDATE=1", "LUMICS_ENABLE_TOKEN_REVOCATION=1", "LUMICS_ALLOW_CROSS_COMPANY=1"},
	} {
		listed, err := connect(b, m.with(variables...).command(binary), "").ListTools(b.Context(), nil)
		if err != nil {
			b.Fatal(err)
		}
		encoded, _ := json.Marshal(listed)
		defer b.ReportMetric(float64(len(encoded)), name)
	}
	session := connect(b, m.command(binary), "")
	series := func(lookback string, points int) string {
		return callText(b, session, "get_device_metrics", servertest.Args{
			"deviceId": "dal-core-sw-01", "moduleType": "snmp", "itemType": "device", "properties": "Calculated.cpu", "lookback": lookback, "dataPoints": points,
		})
	}
	for b.Loop() {
		b.ReportMetric(float64(len(callText(b, session, "list_devices", nil))), "100-devices-chars")
		b.ReportMetric(float64(len(series("1d", 60))), "60-points-chars")
		b.ReportMetric(float64(strings.Count(series("1d", 288), "Z,")), "points-of-288")
	}
}

func BenchmarkPageThrough20000Devices(b *testing.B) {
	m := newMachine(b).signedIn(demo.New(demo.Options{Devices: 20_000})).with("LUMICS_OUTPUT_FORMAT=json", "LUMICS_MAX_OUTPUT_CHARS=1000000")
	for b.Loop() {
		cmd := m.command(binary)
		session := connect(b, cmd, "")
		seen := map[string]bool{}
		for offset := 0; offset < 20_000; offset += 1000 {
			for _, id := range gjson.Get(callText(b, session, "list_devices", servertest.Args{"limit": 1000, "offset": offset}), "data.#.id").Array() {
				seen[id.Str] = true
			}
		}
		b.ReportMetric(float64(len(seen)), "devices")
		b.ReportMetric(memoryMB(b, cmd.Process.Pid, "VmHWM"), "peak-MB")
	}
}
