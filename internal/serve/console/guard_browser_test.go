//go:build external

package console_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/lumics-mcp/lumics-mcp/internal/demo"
	"github.com/lumics-mcp/lumics-mcp/internal/testing/consoletest"
	"github.com/lumics-mcp/lumics-mcp/internal/testing/servertest"
)

func TestAnotherServerOnLoopbackGetsNothingThatOpensTheConsole(t *testing.T) {
	f := consoletest.Start(t, servertest.NewTenant(demo.Options{}), nil)
	visits := make(chan http.Header, 100)
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		visits <- r.Header
		fmt.Fprint(w, "<h1>Another server</h1>")
	}))
	t.Cleanup(other.Close)
	b := f.Browser()
	b.Open("/settings")
	b.Eval(`location.assign("` + other.URL + `/settings")`)
	b.Shows("h1", "Another server")
	if header := <-visits; header.Get("Cookie")+header.Get("Referer")+header.Get("Authorization")+header.Get("Console-Secret") != "" {
		t.Errorf("it was sent %v", header)
	}
	if held := b.Eval(`document.cookie + name + localStorage.length + sessionStorage.length`); held != "00" {
		t.Errorf("its page can read %s", held)
	}

	b.Eval("history.back()")
	b.Shows("h1", "Settings")
	b.Eval("location.reload(window.stale = true)")
	b.Until(`!window.stale && document.title == "Settings · Lumics console"`)
	tab := b.NewTab()
	tab.Open("/device?id=fra-fw-01")
	tab.Shows("h1", "fra-fw-01")

	used := f.Link()
	for range 2 {
		tab.Do(chromedp.Navigate(used))
		tab.Shows("h1", "Problems")
	}
	tab.Eval("localStorage.clear()")
	tab.Open("/settings")
	tab.Shows("[role=alert]", "This browser is not signed in")
	tab.Look("not-signed-in")
	tab.Do(chromedp.Navigate(used))
	tab.Shows("[role=alert]", "This link has been used")
	tab.Do(chromedp.Navigate(strings.Replace(f.Link(), "127.0.0.1", "localhost", 1)))
	tab.Shows("h1", "Problems")
}
