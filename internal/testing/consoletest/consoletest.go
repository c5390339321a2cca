// Package consoletest runs the real console for tests. With the external tag, Fixture.Browser opens it in Chromium.
package consoletest

import (
	"context"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strings"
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
	// Client has the cookie.
	Client *http.Client
	t      testing.TB
}

// Start serves a console on a tenant until the test ends, with a scratch home folder. settings win over the fixture's own.
func Start(t testing.TB, tenant *demo.Tenant, settings config.Values) *Fixture {
	t.Helper()
	home := t.TempDir()
	for _, name := range []string{"HOME", "USERPROFILE", "APPDATA", "LOCALAPPDATA", "XDG_CONFIG_HOME"} {
		t.Setenv(name, home)
	}
	c, err := consolecli.Open(config.Values{
		"BASE_URL": servertest.Listen(t, tenant), "TOKEN": tenant.Token(), "CONFIG_DIR": t.TempDir(), "MAX_RETRY_WAIT_MS": "20", "LATE_WRITE_WAIT_MS": "20",
	}.With(settings), 0, io.Discard)
	if err != nil {
		t.Fatal(err)
	}
	jar, _ := cookiejar.New(nil)
	f := &Fixture{Console: c, Tenant: tenant, Client: &http.Client{Jar: jar}, t: t}
	ctx, stop := context.WithCancel(context.Background())
	served := make(chan error)
	go func() { served <- c.Serve(ctx) }()
	t.Cleanup(func() {
		f.Client.CloseIdleConnections()
		stop()
		if err := <-served; err != nil {
			t.Error(err)
		}
		c.Close()
	})
	f.Get(strings.TrimPrefix(c.Link(), c.URL()))
	return f
}

// Get returns a page that must be served.
func (f *Fixture) Get(path string) string {
	f.t.Helper()
	return f.send(http.MethodGet, path, nil)
}

// Post sends a form as our pages do, and returns the reply after any redirect.
func (f *Fixture) Post(path string, form url.Values) string {
	f.t.Helper()
	return f.send(http.MethodPost, path, form)
}

func (f *Fixture) send(method, path string, form url.Values) string {
	f.t.Helper()
	request, err := http.NewRequestWithContext(f.t.Context(), method, f.URL()+path, strings.NewReader(form.Encode()))
	if err != nil {
		f.t.Fatal(err)
	}
	request.Header.Set("Origin", f.URL())
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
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
