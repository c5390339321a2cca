package acceptance

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/lumics-mcp/lumics-mcp/internal/testing/servertest"
)

func TestOnlyTheTerminalReadsOutsideTheFolder(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	folder := filepath.Join(m.home, "Lumics")
	m = m.with("LUMICS_FILES_DIR=" + folder)
	if err := os.WriteFile(filepath.Join(m.home, "arp.txt"), []byte("198.18.0.1 0011.2233.4401"), 0o600); err != nil {
		t.Fatal(err)
	}
	servertest.Contains(t, m.lumics(0, "call", "reconcile_ipam", "file=arp.txt", "--demo"), "no_subnet,198.18.0.1,00:11:22:33:44:01")
	session := connect(t, m.command(binary, "serve", "--demo"), servertest.Modern)
	servertest.Contains(t, callText(t, session, "reconcile_ipam", servertest.Args{"file": filepath.Join(m.home, "arp.txt")}), "not_permitted", folder)
}
