package acceptance

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lumics-mcp/lumics-mcp/internal/testing/servertest"
)

func TestTheLibraryWorksFromAnotherModule(t *testing.T) {
	t.Parallel()
	const module = "github.com/lumics-mcp/lumics-mcp"
	m := newMachine(t)
	root, err := filepath.Abs(repository)
	if err != nil {
		t.Fatal(err)
	}
	// It requires what this module does, so that building it downloads nothing.
	requirements := strings.Replace(readFile(t, root, "go.mod"), "module "+module, "module example.com/outside", 1)
	for name, content := range map[string]string{
		"go.mod": fmt.Sprintf("%s\nrequire %s v0.0.0\nreplace %[2]s => %q\n", requirements, module, root),
		"go.sum": readFile(t, root, "go.sum"), "main.go": readFile(t, "testdata", "outside", "main.go"),
	} {
		if err := os.WriteFile(filepath.Join(m.home, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	build := exec.Command("go", "build", "-ldflags=-s -w", "-o", "outside.exe", ".")
	build.Dir, build.Env = m.home, append(os.Environ(), "CGO_ENABLED=0")
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	printed, _ := m.run(0, "", filepath.Join(m.home, "outside.exe"))
	servertest.Contains(t, printed, `no setting "LUMICS_READONLY"`, "needs a way to check callers", "without the secret: 401", "device dal-fw-01", "turned off by LUMICS_NO_DELETE", "reads no files")
}

func TestAnUnpublishedBuildAsksNobodyForUpdates(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	servertest.Contains(t, m.lumics(0, "version", "--check"), "lumics-mcp ", "no release address")
	servertest.Contains(t, m.lumics(0, "call", "get_server_info", "checkUpdates=true", "--demo"), "no release address")
}
