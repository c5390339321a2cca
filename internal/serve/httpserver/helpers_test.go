package httpserver_test

import (
	"context"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/lumics-mcp/lumics-mcp/internal/cli"
	"github.com/lumics-mcp/lumics-mcp/internal/config"
	"github.com/lumics-mcp/lumics-mcp/internal/demo"
	"github.com/lumics-mcp/lumics-mcp/internal/serve/httpserver"
	"github.com/lumics-mcp/lumics-mcp/internal/testing/servertest"
)

const (
	initialize = `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"t","version":"1"}}}`
	ping       = `{"jsonrpc":"2.0","id":2,"method":"ping"}`
)

type (
	dial    = servertest.Dial
	args    = servertest.Args
	headers = map[string]string
)

type site struct {
	t      *testing.T
	base   string
	tenant *demo.Tenant
	log    *servertest.Buffer
	// stop returns once the server has.
	stop func() error
}

type options struct {
	settings config.Values
	limits   func(*httpserver.Limits)
	tenant   *demo.Tenant
}

func start(t *testing.T, o options) *site {
	t.Helper()
	s := &site{t: t, tenant: o.tenant, log: &servertest.Buffer{}}
	if s.tenant == nil {
		s.tenant = servertest.NewTenant(demo.Options{Devices: 5, Record: true})
	}
	cfg, err := config.Parse(config.Values{
		"BASE_URL": servertest.Listen(t, s.tenant), "TOKEN": s.tenant.Token(), "CONFIG_DIR": t.TempDir(),
		"OUTPUT_FORMAT": "json", "LOG_LEVEL": "debug", "HTTP_AUTH_TOKEN": servertest.Secret,
	}.With(o.settings))
	must(t, err)
	app, err := cli.Open(cfg, s.log, s.tenant.Now)
	must(t, err)
	t.Cleanup(app.Close)
	limits := httpserver.DefaultLimits
	if o.limits != nil {
		o.limits(&limits)
	}
	server, err := app.HTTPServer(t.Context(), limits)
	must(t, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	ctx, cancel := context.WithCancel(context.Background())
	served := make(chan error, 1)
	go func() { served <- server.Serve(ctx, listener) }()
	s.base = "http://" + listener.Addr().String()
	s.stop = sync.OnceValue(func() error { cancel(); return <-served })
	t.Cleanup(func() { must(t, s.stop()) })
	return s
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// ways are the three in which a client can speak.
func (s *site) ways() map[string]dial {
	return map[string]dial{
		"modern": {URL: s.base + "/mcp", Protocol: servertest.Modern},
		"legacy": {URL: s.base + "/mcp", Protocol: servertest.Legacy},
		"sse":    {URL: s.base + "/sse", Protocol: "2024-11-05"},
	}
}

func eachWay(t *testing.T, o options, test func(*testing.T, *site, dial)) {
	t.Parallel()
	for _, way := range []string{"modern", "legacy", "sse"} {
		t.Run(way, func(t *testing.T) {
			t.Parallel()
			s := start(t, o)
			test(t, s, s.ways()[way])
		})
	}
}

// expect sends a request with the shared secret, unless extra replaces it, and checks the status and that the reply holds each phrase.
func (s *site) expect(status int, request, body string, extra headers, phrases ...string) http.Header {
	s.t.Helper()
	method, path, _ := strings.Cut(request, " ")
	r, err := http.NewRequestWithContext(s.t.Context(), method, s.base+path, strings.NewReader(body))
	must(s.t, err)
	r.Header = dial{}.Header()
	r.Header.Set("Content-Type", "application/json")
	r.Header.Set("Accept", "application/json, text/event-stream")
	for name, value := range extra {
		r.Header.Set(name, value)
	}
	r.Host = extra["Host"]
	r.Close = true
	reply, err := http.DefaultClient.Do(r)
	must(s.t, err)
	defer reply.Body.Close()
	text, _ := io.ReadAll(reply.Body)
	if reply.StatusCode != status {
		s.t.Errorf("%s %.200v: %d, want %d: %s", request, extra, reply.StatusCode, status, text)
	}
	servertest.Contains(s.t, string(text)+reply.Header.Get("WWW-Authenticate"), phrases...)
	return reply.Header
}

// raw sends bytes, and returns all that comes back until the server closes the connection.
func (s *site) raw(text string) string {
	s.t.Helper()
	conn, err := net.Dial("tcp", strings.TrimPrefix(s.base, "http://"))
	must(s.t, err)
	defer conn.Close()
	_, err = io.WriteString(conn, text)
	must(s.t, err)
	reply, _ := io.ReadAll(conn)
	return string(reply)
}
