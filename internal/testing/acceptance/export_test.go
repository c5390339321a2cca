package acceptance

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/lumics-mcp/lumics-mcp/internal/demo"
	"github.com/lumics-mcp/lumics-mcp/internal/testing/servertest"
)

func TestCallPrintsEveryRowInEachFormat(t *testing.T) {
	t.Parallel()
	m := newMachine(t).signedIn(demo.New(demo.Options{Devices: 600}))
	for _, flags := range []string{"--all", "--all --json", "--all --format csv", "--all --format table"} {
		stdout, _ := m.run(0, "", binary, strings.Fields("call list_devices fields=name,ipAddress "+flags)...)
		if rows := strings.Count(stdout, "10."); rows < 600 || strings.Contains(stdout, "nextOffset") || strings.Contains(flags, "json") && len(gjson.Get(stdout, "data").Array()) != 600 {
			t.Errorf("%s gave %d rows: %.300s", flags, rows, stdout)
		}
	}
	stdout, stderr := m.run(0, "", binary, "call", "list_devices", "--format", "csv")
	if strings.Count(stdout, "\n") != 101 {
		t.Errorf("a page as CSV: %.300s", stdout)
	}
	servertest.Contains(t, stderr, "1-100 of 600 devices", "--all")
	servertest.Contains(t, m.lumics(0, "call", "list_devices"), "1-100 of 600 devices; nextOffset: 100")
}

func TestCallReadsValuesAndFailsInJSON(t *testing.T) {
	t.Parallel()
	m := newMachine(t).signedIn(demo.New(demo.Options{}))
	if err := os.WriteFile(filepath.Join(m.home, "where.txt"), []byte("\ufefflocation=Dallas\r\nname~core-sw-01\r\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		args, stdin string
		status      int
		path, want  string
	}{
		{"list_devices where=@where.txt", "", 0, "data.#.name", `["dal-core-sw-01"]`},
		{"get_device deviceId=@-", "fra-fw-01\n", 0, "data.name", "fra-fw-01"},
		{"create_ipgroup name=@@home", "", 0, "data.name", "@home"},
		{"list_devices where=@-", "\n", 1, "error.message", "it is empty"},
		{"create_ipgroup name=@noc", "", 0, "data.name", "@noc"},
		{"create_ipgroup name=@nmae.txt", "", 1, "error.message", "write @@"},
		{"get_device deviceId=@- fields=@-", "x", 1, "error.message", "only one"},
		{"get_device deviceId=nothing", "", 1, "error.code", "not_found"},
		{"get_devise", "", 1, "error.code", "invalid_input"},
	} {
		stdout, _ := m.run(c.status, c.stdin, binary, strings.Fields("call --json "+c.args)...)
		servertest.Contains(t, gjson.Get(stdout, c.path).String(), c.want)
	}
	servertest.Contains(t, m.lumics(0, "__complete", "call", "exp"), "export_data\t")
	servertest.Contains(t, m.lumics(0, "__complete", "call", "check_health", "a"), "area=\t")
	servertest.Contains(t, m.lumics(0, "__complete", "call", "check_health", "area="), "area=storage\n")
}

func BenchmarkExportOf200000Rows(b *testing.B) {
	m := newMachine(b).signedIn(demo.New(demo.Options{Devices: 200_000})).with("LUMICS_OUTPUT_FORMAT=json", "LUMICS_FILES_DIR="+b.TempDir(), "LUMICS_CALL_TIMEOUT_MS=300000")
	for _, format := range []string{"xlsx", "csv", "json"} {
		b.Run(format, func(b *testing.B) {
			for b.Loop() {
				cmd := m.command(binary)
				session := connect(b, cmd, "")
				result := gjson.Parse(callText(b, session, "export_data", servertest.Args{"tool": "list_devices", "format": format}))
				if result.Get("data.rows").Int() != 200_000 || !result.Get("complete").Bool() {
					b.Error(result.Raw)
				}
				b.ReportMetric(result.Get("data.bytes").Num/1e6, "file-MB")
				b.ReportMetric(memoryMB(b, cmd.Process.Pid, "VmHWM"), "peak-MB")
				_ = session.Close()
			}
		})
	}
}

func BenchmarkReport(b *testing.B) {
	for _, options := range []demo.Options{{Devices: 120, Latency: liveLatency}, {Devices: 2000, Latency: liveLatency}, {Devices: 20_000}} {
		b.Run(fmt.Sprint(options.Devices), func(b *testing.B) {
			options.Record = true
			tenant := demo.New(options)
			for b.Loop() {
				cmd := newMachine(b).signedIn(tenant).with("LUMICS_OUTPUT_FORMAT=json", "LUMICS_FILES_DIR="+b.TempDir()).command(binary)
				session := connect(b, cmd, "")
				result := gjson.Parse(callText(b, session, "create_report", nil))
				if result.Get("data.devices").Int() != int64(options.Devices) {
					b.Error(result.Raw)
				}
				fmt.Println(result.Raw)
				b.ReportMetric(float64(len(tenant.Requests())), "requests")
				b.ReportMetric(memoryMB(b, cmd.Process.Pid, "VmHWM"), "peak-MB")
				_ = session.Close()
			}
		})
	}
}
