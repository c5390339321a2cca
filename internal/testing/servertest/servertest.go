// Package servertest runs the real server against a demo tenant, for tests.
package servertest

import (
	"cmp"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
	"github.com/lumics-mcp/lumics-mcp/internal/cli"
	"github.com/lumics-mcp/lumics-mcp/internal/config"
	"github.com/lumics-mcp/lumics-mcp/internal/demo"
	"github.com/lumics-mcp/lumics-mcp/internal/tools"
)

// The protocol revisions that tests speak: one without sessions, and one with.
const (
	Modern = "2026-07-28"
	Legacy = "2025-11-25"
)

type Args = map[string]any

// Options configures a Fixture. The zero value gives JSON results on the default demo tenant.
type Options struct {
	Demo demo.Options
	// Start is when the clock begins, if not at UsualStart.
	Start time.Time
	// Tenant is used instead of a new one, and brings its clock.
	Tenant *demo.Tenant
	// Now is the server's clock, if that is not the tenant's.
	Now func() time.Time
	// Settings win over the fixture's own. An empty value unsets one.
	Settings config.Values
	Client   *mcp.ClientOptions
	Protocol string
	// Tending has the server start and end maintenance windows.
	Tending bool
	// Reading has the server go on with what a deadline cuts short.
	Reading bool
	// Before is called with each request to the tenant, before it is served.
	Before func(*http.Request)
}

// Fixture is a client, a server and a tenant.
type Fixture struct {
	Tenant  *demo.Tenant
	Session *mcp.ClientSession
	Log     *Buffer
	// Quit ends the server as a client's exit does, which interrupts its jobs.
	Quit func()
	t    testing.TB
}

// Start starts a fixture that stops with the test.
func Start(t testing.TB, options Options) *Fixture {
	t.Helper()
	f := &Fixture{Tenant: options.Tenant, Log: &Buffer{}, t: t}
	if f.Tenant == nil {
		options.Demo.Record = true
		if !options.Start.IsZero() {
			options.Demo.Now = ClockFrom(options.Start)
		}
		f.Tenant = NewTenant(options.Demo)
	}
	cfg, err := config.Parse(config.Values{
		"BASE_URL": ListenWith(t, f.Tenant, options.Before), "TOKEN": f.Tenant.Token(), "CONFIG_DIR": t.TempDir(), "FILES_DIR": t.TempDir(),
		"OUTPUT_FORMAT": "json", "LOG_LEVEL": "debug", "MAX_RETRY_WAIT_MS": "20", "LATE_WRITE_WAIT_MS": "20", "CONFIRM": "auto",
	}.With(options.Settings))
	if err != nil {
		t.Fatal(err)
	}
	if options.Now == nil {
		options.Now = f.Tenant.Now
	}
	app, err := cli.Open(cfg, f.Log, options.Now)
	if err != nil {
		t.Fatal(err)
	}
	f.Quit = app.Env().Changes.Jobs.Close
	t.Cleanup(app.Close)
	if options.Tending {
		app.KeepTending()
	}
	if options.Reading {
		app.KeepReading()
	}
	serverEnd, clientEnd := mcp.NewInMemoryTransports()
	if _, err := app.Server().Connect(t.Context(), serverEnd, nil); err != nil {
		t.Fatal(err)
	}
	f.Session, err = mcp.NewClient(&mcp.Implementation{Name: "servertest", Version: "1"}, options.Client).Connect(t.Context(), clientEnd, &mcp.ClientSessionOptions{ProtocolVersion: cmp.Or(options.Protocol, Modern)})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = f.Session.Close() })
	return f
}

// Listen serves a tenant until the test ends, and returns its base URL.
func Listen(t testing.TB, tenant *demo.Tenant) string {
	t.Helper()
	listening, err := tenant.Listen("")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listening.Close() })
	return listening.URL
}

// ListenWith is Listen, and calls before, unless that is nil, with each request before it is served.
func ListenWith(t testing.TB, tenant *demo.Tenant, before func(*http.Request)) string {
	t.Helper()
	if before == nil {
		return Listen(t, tenant)
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		before(r)
		tenant.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	return server.URL + "/api/v1"
}

// Call calls a tool, named without its prefix, and returns the result and its text.
func (f *Fixture) Call(tool string, args Args) (string, *mcp.CallToolResult) {
	f.t.Helper()
	result, err := f.Session.CallTool(f.t.Context(), &mcp.CallToolParams{Name: tools.Prefix + tool, Arguments: args})
	if err != nil {
		f.t.Fatalf("%s %v: %v", tool, args, err)
	}
	return result.Content[0].(*mcp.TextContent).Text, result
}

// Text returns the text of a call that must succeed.
func (f *Fixture) Text(tool string, args Args) string {
	f.t.Helper()
	text, result := f.Call(tool, args)
	if result.IsError {
		f.t.Fatalf("%s %v failed: %s", tool, args, text)
	}
	return text
}

// JSON returns the JSON result of a call that must succeed.
func (f *Fixture) JSON(tool string, args Args) gjson.Result {
	f.t.Helper()
	text := f.Text(tool, args)
	if !gjson.Valid(text) {
		f.t.Fatalf("%s %v is not JSON: %s", tool, args, text)
	}
	return gjson.Parse(text)
}

// Fails checks that a call fails with a code and a message that holds each of the phrases, and returns the text.
func (f *Fixture) Fails(tool string, args Args, code fault.Code, phrases ...string) string {
	f.t.Helper()
	text, result := f.Call(tool, args)
	if !result.IsError || !strings.HasPrefix(text, string(code)+": ") {
		f.t.Fatalf("%s %v: want %s, got %s", tool, args, code, words.Clip(text, 600))
	}
	Contains(f.t, text, phrases...)
	return text
}

// Writes returns the requests so far that were not reads.
func (f *Fixture) Writes() (writes []demo.Request) {
	for _, request := range f.Tenant.Requests() {
		if request.Method != "GET" {
			writes = append(writes, request)
		}
	}
	return writes
}

func Contains(t testing.TB, text string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			t.Errorf("missing %q in: %s", phrase, words.Clip(text, 3000))
		}
	}
}

// Buffer is a log that may be read while it is written.
type Buffer struct {
	mu   sync.Mutex
	text strings.Builder
}

func (b *Buffer) Write(line []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(line)
}

func (b *Buffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.String()
}
