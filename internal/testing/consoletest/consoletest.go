// Package consoletest runs the real console for tests. With the external tag, Fixture.Browser opens it in Chromium.
package consoletest

import (
	"context"
	"io"
	"mime/multipart"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/lumics-mcp/lumics-mcp/internal/cli/consolecli"
	"github.com/lumics-mcp/lumics-mcp/internal/config"
	"github.com/lumics-mcp/lumics-mcp/internal/demo"
	"github.com/lumics-mcp/lumics-mcp/internal/serve/console"
	"github.com/lumics-mcp/lumics-mcp/internal/testing/servertest"
)

type Fixture struct {
	*console.Console
	Tenant *demo.Tenant
	// Client has been let in, and sends the secret as our pages do.
	Client *http.Client
	// Settings are those that the console starts with.
	Settings config.Values
	before   atomic.Pointer[func(*http.Request)]
	stop     func()
	t        testing.TB
}

// Start serves a console on a tenant and its clock until the test ends, with a scratch home folder. settings win over the fixture's own.
func Start(t testing.TB, tenant *demo.Tenant, settings config.Values) *Fixture {
	t.Helper()
	home := t.TempDir()
	for _, name := range []string{"HOME", "USERPROFILE", "APPDATA", "LOCALAPPDATA", "XDG_CONFIG_HOME"} {
		t.Setenv(name, home)
	}
	f := &Fixture{Tenant: tenant, t: t, stop: func() {}}
	f.Settings = config.Values{
		"BASE_URL": servertest.ListenWith(t, tenant, f.beforeRequest), "TOKEN": tenant.Token(), "CONFIG_DIR": t.TempDir(), "MAX_RETRY_WAIT_MS": "20", "LATE_WRITE_WAIT_MS": "20",
	}.With(settings)
	t.Cleanup(f.Stop)
	f.Restart()
	return f
}

// Stop ends the console, if it runs.
func (f *Fixture) Stop() { f.stop() }

// Restart serves a new console with the fixture's Settings, on another port.
func (f *Fixture) Restart() {
	f.t.Helper()
	f.Stop()
	c, err := consolecli.Open(f.Settings, 0, io.Discard, f.Tenant.Now)
	if err != nil {
		f.t.Fatal(err)
	}
	connections := &http.Transport{}
	f.Console, f.Client = c, &http.Client{Transport: &session{connections, "none"}}
	ctx, stop := context.WithCancel(context.Background())
	served := make(chan error)
	go func() { served <- c.Serve(ctx) }()
	f.stop = sync.OnceFunc(func() {
		connections.CloseIdleConnections()
		stop()
		if err := <-served; err != nil {
			f.t.Error(err)
		}
		c.Close()
	})
	f.Get(strings.TrimPrefix(c.Link(), c.URL()))
}

// session does what static/session.js does.
type session struct {
	next   http.RoundTripper
	secret string
}

func (s *session) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	request.Header.Set("Console-Secret", s.secret)
	reply, err := s.next.RoundTrip(request)
	if err == nil && reply.Header.Get("Console-Secret") != "" {
		s.secret = reply.Header.Get("Console-Secret")
	}
	return reply, err
}

// Get returns a page that must be served.
func (f *Fixture) Get(path string) string {
	f.t.Helper()
	return f.send(http.MethodGet, path, "", "")
}

// Post sends a form as our pages do, and returns the reply.
func (f *Fixture) Post(path string, form url.Values) string {
	f.t.Helper()
	return f.send(http.MethodPost, path, "application/x-www-form-urlencoded", form.Encode())
}

// Upload is Post with a file in the field upload.
func (f *Fixture) Upload(path string, form url.Values, content string) string {
	f.t.Helper()
	var body strings.Builder
	parts := multipart.NewWriter(&body)
	for name := range form {
		_ = parts.WriteField(name, form.Get(name)) // A Builder takes all.
	}
	file, _ := parts.CreateFormFile("upload", "sheet.csv")
	_, _ = io.WriteString(file, content)
	_ = parts.Close()
	return f.send(http.MethodPost, path, parts.FormDataContentType(), body.String())
}

func (f *Fixture) send(method, path, contentType, sent string) string {
	f.t.Helper()
	request, err := http.NewRequestWithContext(f.t.Context(), method, f.URL()+path, strings.NewReader(sent))
	if err != nil {
		f.t.Fatal(err)
	}
	request.Header.Set("Origin", f.URL())
	request.Header.Set("Content-Type", contentType)
	reply, err := f.Client.Do(request)
	if err != nil {
		f.t.Fatal(err)
	}
	defer reply.Body.Close()
	body, err := io.ReadAll(reply.Body)
	if err != nil || reply.StatusCode != http.StatusOK {
		f.t.Fatalf("%s %s: %s, %v: %s", method, path, reply.Status, err, body)
	}
	return string(body)
}
