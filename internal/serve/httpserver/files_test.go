package httpserver_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/config"
	"github.com/lumics-mcp/lumics-mcp/internal/testing/servertest"
)

func TestOverHTTPOnlyTextIsTaken(t *testing.T) {
	t.Parallel()
	const arp = "198.18.0.1 0011.2233.4401"
	folder := t.TempDir()
	must(t, os.WriteFile(filepath.Join(folder, "arp.txt"), []byte(arp), 0o600))
	s := start(t, options{settings: config.Values{"FILES_DIR": folder}})
	client := dial{URL: s.base + "/mcp"}.Connect(t)
	client.Fails("reconcile_ipam", args{"file": "arp.txt"}, fault.NotPermitted, "as text")
	servertest.Contains(t, client.Text("reconcile_ipam", args{"text": arp}), "1 no_subnet")
}
