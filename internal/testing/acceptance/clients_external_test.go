//go:build external

package acceptance

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"testing"

	"github.com/lumics-mcp/lumics-mcp/internal/install/clients"
)

var demoEntryArgs = []string{"serve", "--demo"}

// addDemoEntry gives a client these settings, and then an entry for the demo.
func (m *machine) addDemoEntry(id, settings string) {
	m.t.Helper()
	client, _ := clients.Named(id)
	here := clients.Machine{OS: runtime.GOOS, Home: m.home, Getenv: func(string) string { return "" }, LookPath: exec.LookPath}
	if err := os.MkdirAll(filepath.Dir(client.Path(here)), 0o700); err != nil {
		m.t.Fatal(err)
	}
	if err := os.WriteFile(client.Path(here), []byte(settings), 0o600); err != nil {
		m.t.Fatal(err)
	}
	edit, err := client.PlanAdd(here, clients.Entry{Name: "lumics", Command: binary, Args: demoEntryArgs})
	if err == nil {
		_, err = edit.Apply(m.t.Context())
	}
	if err != nil {
		m.t.Fatal(err)
	}
}

func TestCodexReadsOurEntry(t *testing.T) {
	codex := filepath.Join(npm(t, "@openai/codex@0.177.3"), ".bin", "codex")
	m := newMachine(t).withPrograms()
	m.addDemoEntry("codex", "# Mine.\ncheck_for_update_on_startup = false\n\n[analytics]\nenabled = false\n")

	stdout, _ := m.run(0, "", codex, "mcp", "list", "--json")
	var servers []struct {
		Name      string
		Enabled   bool
		Transport struct {
			Command string
			Args    []string
		}
	}
	if err := json.Unmarshal([]byte(stdout), &servers); err != nil || len(servers) != 1 {
		t.Fatalf("%v:\n%s", err, stdout)
	}
	if s := servers[0]; s.Name != "lumics" || !s.Enabled || s.Transport.Command != binary || !slices.Equal(s.Transport.Args, demoEntryArgs) {
		t.Errorf("Codex read:\n%s", stdout)
	}
}

func TestGeminiConnectsThroughOurEntry(t *testing.T) {
	gemini := filepath.Join(npm(t, "@google/gemini-cli@0.72.0"), ".bin", "gemini")
	m := newMachine(t).withPrograms().with("NO_COLOR=1")
	m.addDemoEntry("gemini", `{
  // Mine.
  "general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false},
  "privacy": {"usageStatisticsEnabled": false},
  "telemetry": {"enabled": false}
}
`)
	// Gemini starts servers only in a trusted folder.
	trusted, _ := json.Marshal(map[string]string{m.home: "TRUST_FOLDER"})
	if err := os.WriteFile(filepath.Join(m.home, ".gemini", "trustedFolders.json"), trusted, 0o600); err != nil {
		t.Fatal(err)
	}

	stdout, stderr := m.run(0, "", gemini, "mcp", "list")
	if !regexp.MustCompile(`lumics: .*serve --demo.* Connected`).MatchString(stdout + stderr) {
		t.Errorf("Gemini printed:\n%s%s", stdout, stderr)
	}
}
