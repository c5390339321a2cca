package lumics

import (
	"encoding/pem"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/config"
)

// startTLSServer also returns the server's certificate as PEM.
func startTLSServer(t *testing.T, handler http.HandlerFunc) (*httptest.Server, string) {
	server := httptest.NewUnstartedServer(handler)
	server.EnableHTTP2 = true
	server.Config.ErrorLog = slog.NewLogLogger(slog.DiscardHandler, slog.LevelError)
	server.StartTLS()
	t.Cleanup(server.Close)
	return server, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
}

func tempFile(t *testing.T, content string) string {
	t.Helper()
	name := filepath.Join(t.TempDir(), "ca.pem")
	if err := os.WriteFile(name, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return name
}

func emptyObject(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "{}") }

func wantReadAndWrite(t *testing.T, cfg config.Config, code fault.Code, says string) {
	t.Helper()
	client := newClient(t, cfg, opaqueToken)
	for _, request := range []Request{Me(), createGroup} {
		_, err := client.Do(t.Context(), request)
		wantFault(t, err, code, says)
	}
}

func TestCAFile(t *testing.T) {
	server, caPEM := startTLSServer(t, emptyObject)
	cfg := settings(server.URL)
	wantReadAndWrite(t, cfg, fault.NetworkError, "LUMICS_CA_FILE")
	for name, form := range map[string]encoding.Encoding{
		"UTF-8":          unicode.UTF8,
		"UTF-8 with BOM": unicode.UTF8BOM,
		"UTF-16LE":       unicode.UTF16(unicode.LittleEndian, unicode.UseBOM),
		"UTF-16BE":       unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
	} {
		t.Run(name, func(t *testing.T) {
			content, err := form.NewEncoder().String(strings.ReplaceAll(caPEM, "\n", "\r\n"))
			if err != nil {
				t.Fatal(err)
			}
			cfg.CAFile = tempFile(t, content)
			wantReadAndWrite(t, cfg, "", "")
		})
	}
	for file, says := range map[string]string{
		filepath.Join(t.TempDir(), "missing"):         "cannot be read",
		tempFile(t, ""):                               "no PEM certificate",
		tempFile(t, string(server.Certificate().Raw)): "no PEM certificate",
	} {
		cfg.CAFile = file
		if _, err := NewEndpoint(cfg, "", nil); err == nil || !strings.HasPrefix(err.Error(), "LUMICS_CA_FILE") || !strings.Contains(err.Error(), says) {
			t.Errorf("got %v, want %q", err, says)
		}
	}
}

func TestProxy(t *testing.T) {
	server, caPEM := startTLSServer(t, emptyObject)
	var tunnels atomic.Int32
	proxy := startServer(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodConnect || r.Header.Get("Authorization") != "" {
			t.Errorf("the proxy saw %s with %v", r.Method, r.Header)
		}
		if r.Header.Get("Proxy-Authorization") != "Basic bWU6cmlnaHQ=" { // me:right
			w.WriteHeader(http.StatusProxyAuthRequired)
			return
		}
		tunnels.Add(1)
		far, err := net.Dial("tcp", server.Listener.Addr().String())
		if err != nil {
			panic(err)
		}
		defer far.Close()
		near, _, err := http.NewResponseController(w).Hijack()
		if err != nil {
			panic(err)
		}
		defer near.Close()
		fmt.Fprint(near, "HTTP/1.1 200 OK\r\n\r\n")
		go func() { _, _ = io.Copy(far, near) }()
		_, _ = io.Copy(near, far)
	})
	cfg := settings(server.URL)
	cfg.CAFile = tempFile(t, caPEM)
	for password, code := range map[string]fault.Code{"right": "", "wrong": fault.NetworkError} {
		cfg.Proxy = &url.URL{Scheme: "http", Host: proxy.Listener.Addr().String(), User: url.UserPassword("me", password)}
		wantReadAndWrite(t, cfg, code, "nothing was sent")
	}
	if got := tunnels.Load(); got != 2 {
		t.Errorf("the proxy made %d tunnels, want 2", got)
	}
}

// Go reads the proxy variables once in a process, so this test runs in its own.
// It only asks which proxy would be used, and opens no connection.
func TestProxyFromTheEnvironment(t *testing.T) {
	const proxy = "http://proxy.invalid:8080"
	if os.Getenv("HTTPS_PROXY") != proxy {
		child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
		child.Env = append(os.Environ(), "HTTPS_PROXY="+proxy, "NO_PROXY=direct.invalid")
		if output, err := child.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, output)
		}
		return
	}
	reads, writes, err := newTransports(config.Config{})
	if err != nil {
		t.Fatal(err)
	}
	for host, want := range map[string]string{"lumics.invalid": proxy, "direct.invalid": "<nil>"} {
		for _, transport := range []*http.Transport{reads, writes} {
			got, err := transport.Proxy(&http.Request{URL: &url.URL{Scheme: "https", Host: host}})
			if err != nil || fmt.Sprint(got) != want {
				t.Errorf("%s goes through %v (%v), want %s", host, got, err, want)
			}
		}
	}
}
