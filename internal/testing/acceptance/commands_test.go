package acceptance

import (
	"bufio"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lumics-mcp/lumics-mcp/internal/demo"
	"github.com/lumics-mcp/lumics-mcp/internal/testing/servertest"
)

func TestCommands(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	if err := os.WriteFile(filepath.Join(m.home, ".env"), []byte("LUMICS_READ_ONLY=nonsense\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		args   string
		status int
		want   string
	}{
		{"demo", 0, "fra-fw-01"},
		{"version", 0, "lumics-mcp "},
		{"completion bash", 0, "bash completion"},
		{"tools", 0, "lumics_list_devices"},
		{"tools lumics_update_device", 0, "From 0 to 10"},
		{"tools revoke_tokens", 0, "LUMICS_ENABLE_TOKEN_REVOCATION"},
		{"call list_devices where=location=Dallas where=name~core-sw-01 --demo --json", 0, `"total":1,`},
		{"call list_device --demo", 1, "the nearest are list_devices"},
		{"call list_devices Dallas --demo", 1, "is not name=value"},
		{"call get_device deviceId=ups-01 --demo", 1, "ambiguous: "},
		{"call list_devices", 1, "not_configured: "},
		{"call get_server_info", 0, `"credential":"none"`},
		{"demo api --listen 0.0.0.0:0", 1, "loopback"},
		{"demo api --devices 0", 1, "--devices must be"},
		{"demo api --latency -1s", 1, "--latency must be"},
		{"demo api --mb-per-second -1", 1, "--mb-per-second must be"},
		{"serv", 1, "Did you mean"},
		{"serve --demo", 0, "serving on stdio"},
	} {
		servertest.Contains(t, m.lumics(c.status, strings.Fields(c.args)...), c.want)
	}
}

func TestABadSettingStopsTheStart(t *testing.T) {
	t.Parallel()
	stdout, stderr := newMachine(t).with("LUMICS_TIMEOUT_MS=30s").run(1, "", binary)
	servertest.Contains(t, stderr, "LUMICS_TIMEOUT_MS", "from 1000 to 300000")
	if stdout != "" {
		t.Errorf("stdout has %q", stdout)
	}
}

func TestRecordsCannotSteerTheTerminal(t *testing.T) {
	t.Parallel()
	tenant := demo.New(demo.Options{Devices: 1})
	tenant.Put("devices", map[string]any{"name": "x\x1b[2Jy"})
	servertest.Contains(t, newMachine(t).signedIn(tenant).lumics(0, "call", "list_devices"), `x\u001b[2Jy`)
}

func TestDemoAPIPrintsWorkingSettings(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	api := m.command(binary, "demo", "api", "--devices", "43")
	stdout, _ := api.StdoutPipe()
	if err := api.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = api.Wait() })
	for lines := bufio.NewScanner(stdout); lines.Scan() && !strings.HasPrefix(lines.Text(), "LUMICS_USERNAME"); {
		if strings.HasPrefix(lines.Text(), "LUMICS_") {
			m = m.with(lines.Text())
		}
	}
	for _, protocol := range []string{servertest.Modern, servertest.Legacy, "2024-11-05"} {
		session := connect(t, m.command(binary), protocol)
		servertest.Contains(t, callText(t, session, "list_devices", nil), "43 devices", "Demo data")
	}
}
