package acceptance

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"regexp"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/demo"
	"github.com/lumics-mcp/lumics-mcp/internal/testing/servertest"
)

// awaitOutput starts a program that stops with the test, and waits until it prints a match of pattern.
func awaitOutput(t testing.TB, cmd *exec.Cmd, pattern string) (match string, output *servertest.Buffer) {
	t.Helper()
	output = &servertest.Buffer{}
	cmd.Stdout, cmd.Stderr = output, output
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Wait() })
	return awaitText(t, output, pattern), output
}

func awaitText(t testing.TB, output *servertest.Buffer, pattern string) string {
	t.Helper()
	wanted := regexp.MustCompile(pattern)
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		if match := wanted.FindString(output.String()); match != "" {
			return match
		}
	}
	t.Fatalf("no %s in:\n%s", pattern, output)
	return ""
}

// serveHTTP starts the program on a free port with the shared secret, and returns its /mcp URL.
func (m *machine) serveHTTP(variables ...string) (string, *exec.Cmd) {
	m.t.Helper()
	cmd := m.with("LUMICS_TRANSPORT=http", "LUMICS_HTTP_PORT=0", "LUMICS_HTTP_AUTH_TOKEN="+servertest.Secret).with(variables...).command(binary)
	url, _ := awaitOutput(m.t, cmd, `http://127\.0\.0\.1:\d+/mcp`)
	return url, cmd
}

func TestHTTPRefusesToStartOpen(t *testing.T) {
	t.Parallel()
	m := newMachine(t).with("LUMICS_TRANSPORT=http", "LUMICS_HTTP_PORT=0")
	for variables, phrase := range map[string]string{
		"":                                      "LUMICS_HTTP_AUTH_TOKEN",
		"LUMICS_HTTP_CLIENT_TOKENS=1":           "LUMICS_HTTP_AUTH_TOKEN",
		"LUMICS_HTTP_AUTH_TOKEN=too-short":      "32 characters",
		"LUMICS_HTTP_ALLOWED_ORIGINS=*":         "no *",
		"LUMICS_HTTP_ISSUER=http://idp.example": "https:",
		"LUMICS_HTTP_ISSUER=http://127.0.0.1:1": "go together",
		"LUMICS_HTTP_ISSUER=http://127.0.0.1:1 LUMICS_HTTP_RESOURCE=https://mcp.example/mcp": "LUMICS_HTTP_ISSUER cannot be used",
	} {
		output := m.with(strings.Fields(variables)...).lumics(1, "serve")
		servertest.Contains(t, output, phrase)
		if strings.Contains(output, "too-short") {
			t.Errorf("the secret is in: %s", output)
		}
	}
}

func TestSIGTERMFinishesACallAndExitsCleanly(t *testing.T) {
	t.Parallel()
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no SIGTERM")
	}
	tenant := demo.New(demo.Options{Devices: 5, Latency: 300 * time.Millisecond})
	running := make(chan *exec.Cmd, 1)
	signalling := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost {
			_ = (<-running).Process.Signal(syscall.SIGTERM)
		}
		tenant.ServeHTTP(w, r)
	}))
	defer signalling.Close()
	url, cmd := newMachine(t).serveHTTP("LUMICS_BASE_URL="+signalling.URL+"/api/v1", "LUMICS_TOKEN="+tenant.Token())
	running <- cmd
	f := servertest.Dial{URL: url, Protocol: servertest.Legacy, Quiet: true}.Connect(t)
	servertest.Contains(t, f.Text("create_ipgroup", servertest.Args{"name": "new"}), "created group new")
	if err := cmd.Wait(); err != nil {
		t.Error(err)
	}
}

// BenchmarkTeam prints its figures, a line for each stretch of the run.
func BenchmarkTeam(b *testing.B) {
	tenant := demo.New(demo.Options{Devices: 200})
	url, cmd := newMachine(b).signedIn(tenant).serveHTTP("LUMICS_HTTP_CLIENT_TOKENS=on", "LUMICS_OUTPUT_FORMAT=json")
	team := servertest.NewTeam(b, tenant, url)
	for stretch := 0; b.Loop(); stretch++ {
		started := time.Now()
		took := team.Work(b, 12, fmt.Sprint("Room ", stretch))
		fmt.Printf("%d calls, %.0f a second, median %v, p99 %v, memory %.0f MB, peak %.0f MB\n", len(took), float64(len(took))/time.Since(started).Seconds(),
			took[len(took)/2].Round(time.Millisecond), took[len(took)*99/100].Round(time.Millisecond), memoryMB(b, cmd.Process.Pid, "VmRSS"), memoryMB(b, cmd.Process.Pid, "VmHWM"))
	}
}

func TestHTTPWarnsOfAMissingCredential(t *testing.T) {
	t.Parallel()
	m := newMachine(t).with("LUMICS_TRANSPORT=http", "LUMICS_HTTP_PORT=0", "LUMICS_HTTP_AUTH_TOKEN="+servertest.Secret)
	_, log := awaitOutput(t, m.command(binary), "serving on HTTP")
	servertest.Contains(t, log.String(), "no Lumics credential")
}
