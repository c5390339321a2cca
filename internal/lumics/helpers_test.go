package lumics

import (
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/config"
	"github.com/lumics-mcp/lumics-mcp/internal/demo"
	"github.com/lumics-mcp/lumics-mcp/internal/lumics/credential"
)

const (
	opaqueToken = "opaque-secret-token"
	missingID   = "000000000000000000000000"
)

var (
	devices     = Records(demo.CompanyID, "devices")
	groups      = Records(demo.CompanyID, "ipgroups")
	createGroup = groups.Create(record.Of(record.Set("company", demo.CompanyID), record.Set("name", "Lab")))
)

// settings allow two retries, with next to no wait between them.
func settings(baseURL string) config.Config {
	return config.Config{BaseURL: baseURL, Timeout: time.Minute, MaxRetries: 2, MaxRetryWait: time.Millisecond, MaxConcurrency: 4}
}

func newClient(t *testing.T, cfg config.Config, token string) *Client {
	t.Helper()
	endpoint, err := NewEndpoint(cfg, "1.2.3", slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	return endpoint.Client(credential.Fixed{Value: token, Remedy: "Set another."})
}

func onDemo(t *testing.T, faults ...demo.Fault) (*Client, *demo.Tenant) {
	t.Helper()
	tenant := demo.New(demo.Options{Devices: 3, Record: true})
	for _, injected := range faults {
		tenant.Inject(injected)
	}
	return newClient(t, settings(startServer(t, tenant.ServeHTTP).URL+"/api/v1"), tenant.Token()), tenant
}

func onHandler(t *testing.T, handler http.HandlerFunc) *Client {
	t.Helper()
	return newClient(t, settings(startServer(t, handler).URL), opaqueToken)
}

func startServer(t *testing.T, handler http.HandlerFunc) *httptest.Server {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server
}

// rawReply answers with exactly these bytes, and closes the connection.
func rawReply(text string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		conn, _, err := http.NewResponseController(w).Hijack()
		if err != nil {
			panic(err)
		}
		defer conn.Close()
		_, _ = io.WriteString(conn, text)
	}
}

// wantFault checks err's code and words. An empty code stands for success.
func wantFault(t *testing.T, err error, code fault.Code, says string) {
	t.Helper()
	if code == "" && err == nil {
		return
	}
	if !fault.Is(err, code) || !strings.Contains(err.Error(), says) {
		t.Fatalf("got the error %v, want the code %q with %q", err, code, says)
	}
}

func wantRequests(t *testing.T, tenant *demo.Tenant, want int) {
	t.Helper()
	if got := len(tenant.Requests()); got != want {
		t.Errorf("Lumics got %d requests, want %d", got, want)
	}
}
