package httpserver_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/config"
	"github.com/lumics-mcp/lumics-mcp/internal/demo"
	"github.com/lumics-mcp/lumics-mcp/internal/serve/httpserver"
	"github.com/lumics-mcp/lumics-mcp/internal/testing/servertest"
)

func TestConfirmationAndProgress(t *testing.T) {
	// The slow call outlasts SlowClient, which must not cut its stream.
	eachWay(t, options{limits: func(l *httpserver.Limits) { l.SlowClient = 2 * time.Second }}, func(t *testing.T, s *site, d dial) {
		actions := make(chan string, 2)
		progress := make(chan string, 100)
		actions <- "decline"
		actions <- "accept"
		d.Client = &mcp.ClientOptions{
			ElicitationHandler: func(context.Context, *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
				return &mcp.ElicitResult{Action: <-actions, Content: map[string]any{"approve": true}}, nil
			},
			ProgressNotificationHandler: func(_ context.Context, r *mcp.ProgressNotificationClientRequest) { progress <- r.Params.Message },
		}
		f := d.Connect(t)
		if got := f.Session.InitializeResult().ProtocolVersion; got != d.Protocol {
			t.Errorf("protocol %s", got)
		}
		s.tenant.Inject(demo.Fault{Path: "/me$", Delay: 2500 * time.Millisecond, Times: 1})
		_, err := f.Session.CallTool(t.Context(), &mcp.CallToolParams{Name: "lumics_get_me", Meta: mcp.Meta{"progressToken": "p"}})
		must(t, err)
		servertest.Contains(t, <-progress, "Waiting for Lumics")

		deletion := args{"deviceId": s.tenant.Records("devices")[0]["id"], "confirm": true}
		f.Fails("delete_device", deletion, fault.Declined)
		f.Text("delete_device", deletion)
		if left := len(s.tenant.Records("devices")); left != 4 {
			t.Errorf("%d devices are left", left)
		}
	})
}

// holding serves a tenant whose /devices waits for release, and reports each such request.
func holding(t *testing.T) (o options, arrived chan struct{}, release func()) {
	o.tenant = servertest.NewTenant(demo.Options{Devices: 5})
	arrived = make(chan struct{}, 100)
	released := make(chan struct{})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "/devices") {
			arrived <- struct{}{}
			<-released
		}
		o.tenant.ServeHTTP(w, r)
	}))
	release = sync.OnceFunc(func() { close(released) })
	t.Cleanup(func() { release(); server.Close() })
	o.settings = config.Values{"BASE_URL": server.URL + "/api/v1"}
	return o, arrived, release
}

func TestStoppingFinishesTheCallsInFlight(t *testing.T) {
	t.Parallel()
	for _, way := range []string{"modern", "legacy", "sse"} {
		o, arrived, release := holding(t)
		s := start(t, o)
		f := s.ways()[way].Connect(t)
		var both sync.WaitGroup
		both.Go(func() { servertest.Contains(t, f.Text("list_devices", nil), `"total":5`) })
		<-arrived
		both.Go(func() { _ = s.stop() })
		for !strings.Contains(s.log.String(), "finishing") {
			time.Sleep(time.Millisecond)
		}
		s.expect(503, "POST /mcp", initialize, nil, "stopping")
		s.expect(503, "GET /healthz", "", nil)
		release()
		both.Wait()
	}
}

func TestNobodyGetsInByDefault(t *testing.T) {
	t.Parallel()
	s := start(t, options{})
	for _, request := range []string{"POST /mcp", "GET /mcp", "DELETE /mcp", "GET /sse", "POST /sse?sessionid=x"} {
		for _, given := range []string{"", "Bearer", "Bearer wrong", "Basic " + servertest.Secret, "Bearer " + servertest.Secret + "x", "Bearer " + s.tenant.Token()} {
			s.expect(401, request, initialize, headers{"Authorization": given}, "Bearer realm")
		}
	}
	for _, query := range []string{"access_token=" + servertest.Secret, "apiKey=x", "t=" + s.tenant.Token()} {
		s.expect(400, "POST /mcp?"+query, initialize, nil, "URL")
	}
	s.expect(400, "POST /mcp", initialize, headers{"X-Lumics-Token": s.tenant.Token()}, "LUMICS_HTTP_CLIENT_TOKENS")
	s.expect(404, "GET /.well-known/oauth-protected-resource", "", nil)
	s.expect(200, "GET /healthz", "", headers{"Authorization": "", "Host": "10.0.0.7"}, "ok")
	s.expect(200, "POST /mcp", initialize, headers{"Authorization": "bearer  " + servertest.Secret}, "lumics-mcp")
	if log := s.log.String(); strings.Contains(log, servertest.Secret) || len(s.tenant.Requests()) > 0 {
		t.Errorf("sent %v, logged %s", s.tenant.Requests(), log)
	}
}

func TestHostsAndOrigins(t *testing.T) {
	t.Parallel()
	s := start(t, options{})
	for host, status := range map[string]int{"localhost:1": 200, "[::1]:3000": 200, "LOCALHOST": 200, "other.example": 403, "localhost.other.example": 403} {
		s.expect(status, "POST /mcp", initialize, headers{"Host": host, "X-Forwarded-Host": "localhost"})
	}
	s.expect(403, "POST /mcp", initialize, headers{"Origin": s.base}, "LUMICS_HTTP_ALLOWED_ORIGINS")
	servertest.Contains(t, s.log.String(), "level=INFO msg=refused", "other.example", "LUMICS_HTTP_ALLOWED_ORIGINS")

	s = start(t, options{settings: config.Values{"HTTP_ALLOWED_HOSTS": "https://MCP.example/mcp, second.example:8443", "HTTP_ALLOWED_ORIGINS": "https://app.example:443/"}})
	for host, status := range map[string]int{"mcp.example": 200, "mcp.example:444": 200, "second.example:8443": 200, "second.example": 403, "localhost": 403} {
		s.expect(status, "POST /mcp", initialize, headers{"Host": host})
	}
	for origin, status := range map[string]int{"https://app.example": 204, "http://app.example": 403, "null": 403} {
		reply := s.expect(status, "OPTIONS /mcp", "", headers{
			"Host": "mcp.example", "Origin": origin, "Authorization": "", "Access-Control-Request-Method": "POST", "Access-Control-Request-Headers": "authorization,mcp-session-id",
		})
		if allowed := reply.Get("Access-Control-Allow-Origin"); (allowed == origin) != (status == 204) {
			t.Errorf("%s is allowed as %q", origin, allowed)
		}
	}
	reply := s.expect(401, "POST /mcp", initialize, headers{"Host": "mcp.example", "Origin": "https://app.example", "Authorization": ""})
	servertest.Contains(t, reply.Get("Access-Control-Expose-Headers"), "Mcp-Session-Id", "Www-Authenticate")
}
