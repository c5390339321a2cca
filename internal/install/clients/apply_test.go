package clients

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

func needsUnixFiles(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs symlinks and permission bits")
	}
}

func mode(t *testing.T, path string) fs.FileMode {
	t.Helper()
	info, err := os.Lstat(path)
	check(t, err)
	return info.Mode()
}

func TestLinksAndPermissionsSurvive(t *testing.T) {
	needsUnixFiles(t)
	for _, dangling := range []bool{false, true} {
		c := named("cursor")
		m := scratch(t, "linux")
		target := m.home("dotfiles", "mcp.json")
		want := fs.FileMode(0o600)
		if !dangling {
			want = 0o664
			write(t, target, "{}")
			check(t, os.Chmod(target, want))
		}
		check(t, os.Mkdir(filepath.Dir(c.Path(m)), 0o700))
		check(t, os.Symlink("../dotfiles/mcp.json", c.Path(m)))
		if backup := apply(t, planAdd(t, c, m)); !dangling {
			equal(t, mode(t, backup), 0o600)
			equal(t, filepath.Dir(backup), filepath.Dir(c.Path(m)))
		}
		equal(t, mode(t, c.Path(m)).Type(), fs.ModeSymlink)
		equal(t, mode(t, target), want)
		hasOnlyOurs(t, c, m)
	}
}

func TestAReadOnlyFileIsRefused(t *testing.T) {
	c, m := holding(t, "cursor", "{}")
	check(t, os.Chmod(c.Path(m), 0o400))
	_, err := planAdd(t, c, m).Apply(t.Context())
	failsWith(t, err, "is read-only")
	equal(t, read(t, c.Path(m)), "{}")
}

func TestAChangeSincePlanningIsKept(t *testing.T) {
	c, m := holding(t, "cursor", "{}")
	edit := planAdd(t, c, m)
	write(t, c.Path(m), `{"since": 1}`)
	apply(t, edit)
	hasOnlyOurs(t, c, m)
	equal(t, strings.Contains(read(t, c.Path(m)), "since"), true)
	equal(t, apply(t, edit), "")
}

func TestClaudeCodeEditsItsOwnFile(t *testing.T) {
	const byClaude = `{"mcpServers":{"lumics":{"type":"stdio","command":"/bin/lumics-mcp","args":["serve"],"env":{}}}}`
	both := []string{"mcp remove --scope user lumics", "mcp add --scope user --transport stdio lumics -- /bin/lumics-mcp serve"}
	for _, row := range []struct {
		name, extra string
		works       bool
		calls       []string
	}{
		{"it works", "", true, both},
		{"it fails after removing", "", false, both},
		{"it would lose a key", `, "timeout": 5`, false, nil},
	} {
		t.Run(row.name, func(t *testing.T) {
			c, m := holding(t, claudeCode, `{"mcpServers": {"lumics": {"command": "/old/lumics-mcp"`+row.extra+`}}}`)
			var calls []string
			m.LookPath = func(name string) (string, error) { return name, nil }
			m.Run = func(_ context.Context, _ string, args ...string) ([]byte, error) {
				calls = append(calls, strings.Join(args, " "))
				switch {
				case args[1] == "remove":
					write(t, c.Path(m), "{}")
				case row.works:
					write(t, c.Path(m), byClaude)
				default:
					return nil, errors.New("failed")
				}
				return nil, nil
			}
			apply(t, planAdd(t, c, m))
			equal(t, calls, row.calls)
			equal(t, read(t, c.Path(m)) == byClaude, row.works)
			hasOnlyOurs(t, c, m)
		})
	}
}
