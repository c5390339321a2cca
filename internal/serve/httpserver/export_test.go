package httpserver_test

import (
	"bytes"
	"os"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/lumics-mcp/lumics-mcp/internal/config"
	"github.com/lumics-mcp/lumics-mcp/internal/demo"
	"github.com/lumics-mcp/lumics-mcp/internal/testing/servertest"
)

func TestOverHTTPAnExportIsOnlyItsCallersResource(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	s := start(t, options{settings: config.Values{"FILES_DIR": folder, "HTTP_CLIENT_TOKENS": "1"}})
	maker := dial{URL: s.base + "/mcp", LumicsToken: s.tenant.Token()}
	result := maker.Connect(t).JSON("export_data", args{"tool": "list_devices"})
	servertest.HasPaths(t, result, servertest.Paths{"data.path": servertest.Absent, "data.rows": "5"})
	link := &mcp.ReadResourceParams{URI: result.Get("data.resource").Str}
	read, err := maker.Connect(t).Session.ReadResource(t.Context(), link)
	if left, _ := os.ReadDir(folder); err != nil || !bytes.HasPrefix(read.Contents[0].Blob, []byte("PK")) || len(left) > 0 {
		t.Errorf("its caller got %v, and the folder has %v", err, left)
	}
	other := dial{URL: maker.URL, LumicsToken: s.join("other", demo.RoleAdmin)}
	if _, err := other.Connect(t).Session.ReadResource(t.Context(), link); err == nil {
		t.Error("another caller read it")
	}
}
