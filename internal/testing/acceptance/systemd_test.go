//go:build external && linux

package acceptance

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/lumics-mcp/lumics-mcp/internal/demo"
)

// systemd-analyze reads the units by itself, and reaches no running systemd. It fails if it cannot find the program that they name.
func TestSystemdAcceptsTheUnits(t *testing.T) {
	m, tenant, _ := withCursor(t, demo.Options{})
	m.fakeSystemctl()
	folder := filepath.Join(m.home, "R&D 100%h ${HOME} $$")
	program := filepath.Join(folder, "lumics-mcp")
	if err := os.Mkdir(folder, 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.Link(binary, program); err != nil {
		t.Fatal(err)
	}
	m = m.with("LUMICS_CONFIG_DIR="+filepath.Join(folder, `it's "a\b"`), "XDG_RUNTIME_DIR="+t.TempDir())
	m.run(0, tenant.Token(), program, "login", "--token-stdin", "--store", "file")
	m.run(0, "", program, "sync", "--install")
	if stdout, stderr := m.run(0, "", "systemd-analyze", append([]string{"--user", "--man=no", "verify"}, m.units()...)...); len(m.units()) != 2 || stdout+stderr != "" {
		t.Errorf("%v: %s%s", m.units(), stdout, stderr)
	}
}
