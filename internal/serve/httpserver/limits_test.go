package httpserver_test

import (
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/demo"
	"github.com/lumics-mcp/lumics-mcp/internal/serve/httpserver"
	"github.com/lumics-mcp/lumics-mcp/internal/testing/servertest"
)

func TestSizesAndSlowClients(t *testing.T) {
	t.Parallel()
	s := start(t, options{limits: func(l *httpserver.Limits) {
		l.SlowClient = time.Second
		l.BodyBytes = 2048
	}})
	const head = "POST /mcp HTTP/1.1\r\nHost: localhost\r\n"
	const signed = head + "Authorization: Bearer " + servertest.Secret + "\r\n"
	for request, want := range map[string]string{
		head + "Content-Length: 100\r\n\r\n":                                                       "401",
		signed + "Content-Length: 999999\r\n\r\n":                                                  "413",
		signed + "Transfer-Encoding: chunked\r\n\r\n1000\r\n" + strings.Repeat(" ", 4096) + "\r\n": "413",
		signed + "Content-Length: 100\r\n\r\n{":                                                    "408",
		head + "X-Long: " + strings.Repeat("x", 33<<10) + "\r\n\r\n":                               "431",
	} {
		if reply := s.raw(request); !strings.HasPrefix(reply, "HTTP/1.1 "+want) {
			t.Errorf("%.150q: want %s, got %q", request, want, reply)
		}
	}
	if reply := s.raw(head); strings.Contains(reply, "200") {
		t.Errorf("unfinished headers got %q", reply)
	}
	s.expect(400, "POST /mcp", "{not json", nil)
}

func TestSessionLimits(t *testing.T) {
	t.Parallel()
	open := func(s *site, token string) headers {
		return headers{"X-Lumics-Token": token, "Mcp-Session-Id": s.expect(200, "POST /mcp", initialize, headers{"X-Lumics-Token": token}).Get("Mcp-Session-Id")}
	}
	ends := func(s *site, session headers) {
		// Any request would count as use, so this waits for the limit instead.
		time.Sleep(time.Second)
		s.expect(404, "POST /mcp", ping, session)
	}
	s := start(t, options{settings: ownTokens, limits: func(l *httpserver.Limits) { l.Sessions = httpserver.Share{Each: 2, All: 3} }})
	ann, bob := s.join("ann", demo.RoleAdmin), s.join("bob", demo.RoleAdmin)
	s.expect(400, "POST /mcp", "{", headers{"X-Lumics-Token": ann})
	first := open(s, ann)
	open(s, s.join("ann", demo.RoleAdmin))
	s.expect(429, "POST /mcp", initialize, headers{"X-Lumics-Token": ann}, "2 open MCP sessions")
	s.expect(429, "GET /sse", "", headers{"X-Lumics-Token": ann})
	open(s, bob)
	s.expect(503, "POST /mcp", initialize, headers{"X-Lumics-Token": bob}, "3 open MCP sessions")
	s.expect(204, "DELETE /mcp", "", first)
	ends(s, first)
	open(s, bob)

	s = start(t, options{limits: func(l *httpserver.Limits) {
		l.Sessions.Each = 1
		l.Spare = 0
	}})
	first = open(s, "")
	s.expect(200, "POST /mcp", ping, open(s, ""))
	ends(s, first)

	s = start(t, options{limits: func(l *httpserver.Limits) { l.Idle = 60 * time.Millisecond }})
	ends(s, open(s, ""))
	s.expect(200, "GET /sse", "", nil, "event: endpoint")
}

func TestABusyCallerStarvesNoOther(t *testing.T) {
	t.Parallel()
	for _, way := range []string{"modern", "legacy", "sse"} {
		o, arrived, release := holding(t)
		o.settings = o.settings.With(ownTokens).With(map[string]string{"MAX_CONCURRENCY": "1"})
		o.limits = func(l *httpserver.Limits) { l.Calls.Each = 1 }
		s := start(t, o)
		as := func(name string) *servertest.Fixture {
			d := s.ways()[way]
			d.LumicsToken = s.join(name, demo.RoleAdmin)
			return d.Connect(t)
		}
		busy := as("ann")
		var held sync.WaitGroup
		held.Go(func() { busy.Text("list_devices", nil) })
		<-arrived
		as("ann").Fails("get_me", nil, fault.RateLimited, "1 calls at once")
		as("bob").Text("get_me", nil)
		release()
		held.Wait()
		busy.Text("get_me", nil)
	}
}

func TestRateAndTokenLimits(t *testing.T) {
	t.Parallel()
	s := start(t, options{settings: ownTokens, limits: func(l *httpserver.Limits) {
		l.PerSecond = 0
		l.Burst = 2
		l.Identities.Each = 2
	}})
	as := func(name string) headers { return headers{"X-Lumics-Token": s.join(name, demo.RoleAdmin)} }
	ann := as("ann")
	s.expect(200, "POST /mcp", initialize, ann)
	s.expect(200, "POST /mcp", initialize, as("ann"))
	s.expect(429, "POST /mcp", initialize, as("ann"), "2 tokens in use")
	if s.expect(429, "POST /mcp", initialize, ann, "a second").Get("Retry-After") == "" {
		t.Error("no Retry-After")
	}
	s.expect(200, "POST /mcp", initialize, as("bob"))
	s.expect(429, "POST /mcp", "["+ping+","+ping+","+ping+"]", as("cy"), "a second")
}
