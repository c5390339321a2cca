//go:build external

package acceptance

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

var installed sync.Map

// npm installs packages once per run, and returns their node_modules.
func npm(t *testing.T, packages ...string) string {
	t.Helper()
	dir := filepath.Join(scratch, "npm", strings.NewReplacer("/", "-", "@", "").Replace(packages[0]))
	install, _ := installed.LoadOrStore(dir, sync.OnceValues(func() ([]byte, error) {
		return exec.Command("npm", append([]string{"install", "--no-audit", "--no-fund", "--prefix", dir}, packages...)...).CombinedOutput()
	}))
	if output, err := install.(func() ([]byte, error))(); err != nil {
		t.Fatalf("npm install %s: %v\n%s", packages, err, output)
	}
	return filepath.Join(dir, "node_modules")
}

// withPrograms lets the machine find Node and the other installed programs.
func (m *machine) withPrograms() *machine { return m.with("PATH=" + os.Getenv("PATH")) }

func inspector(t *testing.T) string {
	return filepath.Join(npm(t, "@modelcontextprotocol/inspector@2.12.0"), ".bin", "mcp-inspector")
}
