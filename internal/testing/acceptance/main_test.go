package acceptance

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/lumics-mcp/lumics-mcp/internal/demo"
	"github.com/lumics-mcp/lumics-mcp/internal/testing/servertest"
)

const repository = "../../.."

// scratch holds what the tests share, and binary is the program, installed there.
var scratch, binary string

func TestMain(m *testing.M) {
	status, err := installAndRun(m)
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
	}
	os.Exit(status)
}

func installAndRun(m *testing.M) (_ int, err error) {
	if scratch, err = os.MkdirTemp("", "lumics-acceptance"); err != nil {
		return 1, err
	}
	defer os.RemoveAll(scratch)
	install := exec.Command("go", "install", "-ldflags=-s -w", "./cmd/lumics-mcp")
	install.Dir = repository
	install.Env = append(os.Environ(), "GOBIN="+filepath.Join(scratch, "bin"), "CGO_ENABLED=0")
	if output, err := install.CombinedOutput(); err != nil {
		return 1, fmt.Errorf("go install: %w\n%s", err, output)
	}
	binary = filepath.Join(scratch, "bin", "lumics-mcp")
	if runtime.GOOS == "windows" {
		binary += ".exe"
	}
	return m.Run(), nil
}

// machine is a scratch home with its own environment. Its base URL is a closed
// loopback port and its bus does not exist, so nothing real can be reached.
type machine struct {
	t    testing.TB
	home string
	env  []string
}

func newMachine(t testing.TB) *machine {
	home := t.TempDir()
	return &machine{t: t, home: home, env: []string{
		"HOME=" + home, "USERPROFILE=" + home, "APPDATA=" + filepath.Join(home, "AppData", "Roaming"), "LOCALAPPDATA=" + filepath.Join(home, "AppData", "Local"),
		"PATH=" + filepath.Join(home, "bin"), "SYSTEMROOT=" + os.Getenv("SYSTEMROOT"),
		"DBUS_SESSION_BUS_ADDRESS=unix:path=" + filepath.Join(home, "no-bus"), "LUMICS_BASE_URL=http://127.0.0.1:1/api/v1",
		// Only the tests of reading ahead wait for it.
		"LUMICS_BACKGROUND_MB=0",
		// A profile that falls back on the hosted address must lead nowhere too.
		"HTTPS_PROXY=http://127.0.0.1:1", "NO_PROXY=localhost,127.0.0.1",
	}}
}

// with returns the same machine with more variables.
func (m *machine) with(variables ...string) *machine {
	return &machine{t: m.t, home: m.home, env: append(m.env[:len(m.env):len(m.env)], variables...)}
}

// signedIn returns the machine with the URL and token of a tenant.
func (m *machine) signedIn(tenant *demo.Tenant) *machine {
	return m.with("LUMICS_BASE_URL="+servertest.Listen(m.t, tenant), "LUMICS_TOKEN="+tenant.Token())
}

func (m *machine) command(program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(m.t.Context(), program, args...)
	cmd.Dir, cmd.Env = m.home, m.env
	return cmd
}

// run runs a program to its end, checks its exit status, and returns stdout and stderr.
func (m *machine) run(status int, stdin, program string, args ...string) (stdout, stderr string) {
	m.t.Helper()
	var out, errOut strings.Builder
	cmd := m.command(program, args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(stdin), &out, &errOut
	if err := cmd.Run(); err != nil {
		if _, exited := errors.AsType[*exec.ExitError](err); !exited {
			m.t.Fatal(err)
		}
	}
	if got := cmd.ProcessState.ExitCode(); got != status {
		m.t.Fatalf("%s %q exited %d, want %d:\n%s\n%s", filepath.Base(program), args, got, status, out.String(), errOut.String())
	}
	return out.String(), errOut.String()
}

// lumics runs the program and returns all that it printed.
func (m *machine) lumics(status int, args ...string) string {
	m.t.Helper()
	stdout, stderr := m.run(status, "", binary, args...)
	return stdout + stderr
}

// connect starts a command as a client would.
func connect(t testing.TB, cmd *exec.Cmd, protocol string) *mcp.ClientSession {
	t.Helper()
	client := mcp.NewClient(&mcp.Implementation{Name: "test", Version: "1"}, nil)
	session, err := client.Connect(t.Context(), &mcp.CommandTransport{Command: cmd}, &mcp.ClientSessionOptions{ProtocolVersion: cmp.Or(protocol, servertest.Modern)})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = session.Close() })
	return session
}

func callText(t testing.TB, session *mcp.ClientSession, tool string, args servertest.Args) string {
	t.Helper()
	result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: "lumics_" + tool, Arguments: args})
	if err != nil {
		t.Fatal(err)
	}
	return result.Content[0].(*mcp.TextContent).Text
}

func readFile(t testing.TB, path ...string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(path...))
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

// eventually waits until something holds. Its deadline only bounds a failure.
func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("it never happened that %s", what)
		}
	}
}
