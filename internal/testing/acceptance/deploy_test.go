//go:build external

package acceptance

import (
	"crypto/tls"
	"crypto/x509"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/lumics-mcp/lumics-mcp/internal/testing/servertest"
)

func freePort(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	return port
}

func inBundle(t *testing.T, name string) string {
	path, err := filepath.Abs(filepath.Join(repository, "bundle", name))
	if err != nil {
		t.Fatal(err)
	}
	return path
}

func TestConformance(t *testing.T) {
	program := filepath.Join(npm(t, "@modelcontextprotocol/conformance@0.1.16"), ".bin", "conformance")
	m := newMachine(t).withPrograms()
	// The suite cannot send a bearer token, so a proxy adds that, and leaves Host and Origin as they are.
	proxy := httptest.NewUnstartedServer(nil)
	origin := "http://" + proxy.Listener.Addr().String()
	endpoint, _ := m.serveHTTP("LUMICS_DEMO=on", "LUMICS_HTTP_ALLOWED_ORIGINS="+origin)
	target, _ := url.Parse(strings.TrimSuffix(endpoint, "/mcp"))
	proxy.Config.Handler = &httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		r.SetURL(target)
		r.Out.Host = r.In.Host
		r.Out.Header.Set("Authorization", "Bearer "+servertest.Secret)
	}}
	proxy.Start()
	defer proxy.Close()
	for scenario := range strings.FieldsSeq("server-initialize ping tools-list resources-list prompts-list completion-complete server-sse-multiple-streams dns-rebinding-protection") {
		report, _ := m.run(0, "", program, "server", "--url", origin+"/mcp", "--scenario", scenario)
		servertest.Contains(t, report, " 0 failed")
	}
}

func TestInspectorThroughCaddy(t *testing.T) {
	program := inspector(t)
	port := freePort(t)
	m := newMachine(t).withPrograms()
	endpoint, server := m.serveHTTP("LUMICS_DEMO=on", "LUMICS_HTTP_ALLOWED_HOSTS=localhost")
	upstream, _ := url.Parse(endpoint)
	// These keep Caddy on loopback and out of this machine's trust store. For localhost it uses an authority of its own.
	const contained = "default_bind 127.0.0.1\nskip_install_trust\nauto_https disable_redirects"
	caddy := m.with("MCP_DOMAIN=localhost:"+port, "MCP_UPSTREAM="+upstream.Host, "CADDY_OPTIONS="+contained, "XDG_DATA_HOME="+m.home)
	_, log := awaitOutput(t, caddy.command("caddy", "run", "--config", inBundle(t, "Caddyfile")), "certificate obtained successfully")
	root := filepath.Join(m.home, "caddy", "pki", "authorities", "local", "root.crt")

	public := "https://localhost:" + port
	for _, way := range []string{"/mcp --transport http --protocol-era modern", "/mcp --transport http --protocol-era legacy", "/sse --transport sse"} {
		called, _ := m.with("NODE_EXTRA_CA_CERTS="+root).run(0, "", program, slices.Concat(strings.Fields("--cli "+public+way), []string{"--header", "Authorization: Bearer " + servertest.Secret},
			strings.Fields("--method tools/call --tool-name lumics_get_device --tool-arg deviceId=dal-core-sw-01"))...)
		servertest.Contains(t, called, "device dal-core-sw-01")
	}

	_ = server.Process.Kill()
	_ = server.Wait()
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM([]byte(readFile(t, root)))
	request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, public+"/mcp?token=lumics-secret", nil)
	request.Header = servertest.Dial{LumicsToken: "lumics-secret"}.Header()
	reply, err := (&http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}).RoundTrip(request)
	if err != nil {
		t.Fatal(err)
	}
	defer reply.Body.Close()
	awaitText(t, log, `"status":502`)
	if strings.Contains(log.String(), "secret") {
		t.Errorf("a token is in Caddy's log:\n%s", log)
	}
}

func TestComposeFile(t *testing.T) {
	m := newMachine(t).withPrograms()
	write := func(name, content string) {
		if err := os.WriteFile(filepath.Join(m.home, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	write("compose.yaml", readFile(t, inBundle(t, "compose.yaml")))
	write(".env", "LUMICS_HTTP_AUTH_TOKEN="+servertest.Secret+"\n")
	if _, complaint := m.run(1, "", "docker-compose", "config"); !strings.Contains(complaint, "MCP_DOMAIN") {
		t.Error(complaint)
	}
	write(".env", "MCP_DOMAIN=mcp.example.com\nLUMICS_HTTP_AUTH_TOKEN="+servertest.Secret+"\n")
	resolved, _ := m.run(0, "", "docker-compose", "config", "--format", "json")
	services := gjson.Get(resolved, "services")
	servertest.Contains(t, services.Get("lumics.environment|@ugly").Raw, `"LUMICS_HTTP_ALLOWED_HOSTS":"mcp.example.com"`, `"LUMICS_READ_ONLY":"on"`, servertest.Secret)
	if services.Get("lumics.ports").Exists() || strings.Contains(services.Get("caddy").Raw, servertest.Secret) {
		t.Errorf("more is exposed than is needed: %s", resolved)
	}
}
