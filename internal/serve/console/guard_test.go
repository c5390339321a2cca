package console_test

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/lumics-mcp/lumics-mcp/internal/demo"
	"github.com/lumics-mcp/lumics-mcp/internal/testing/consoletest"
)

func ask(t *testing.T, client *http.Client, method, url string, headers map[string]string) (status int, body string, cookies []*http.Cookie) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, url, nil)
	if err != nil {
		t.Fatal(err)
	}
	for name, value := range headers {
		request.Header.Set(name, value)
	}
	request.Host = headers["Host"]
	reply, err := client.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer reply.Body.Close()
	if policy := reply.Header.Get("Content-Security-Policy"); !strings.HasPrefix(policy, "default-src 'none'") || strings.Contains(policy, "unsafe") {
		t.Errorf("%s has the policy %q", url, policy)
	}
	text, _ := io.ReadAll(reply.Body)
	return reply.StatusCode, string(text), reply.Cookies()
}

func TestOnlyOurOwnPagesWithTheCookieGetAnything(t *testing.T) {
	f := consoletest.Start(t, demo.New(demo.Options{}), nil)
	port := f.URL()[strings.LastIndex(f.URL(), ":")+1:]
	cookie := f.Client.Jar
	stranger := &http.Client{}
	for name, c := range map[string]struct {
		jar     http.CookieJar
		method  string
		headers map[string]string
		want    int
	}{
		"no cookie":           {nil, "GET", nil, 401},
		"a wrong cookie":      {nil, "GET", map[string]string{"Cookie": "lumics-console-" + port + "=guess"}, 401},
		"another host":        {cookie, "GET", map[string]string{"Host": "rebound.example:" + port}, 403},
		"another origin":      {cookie, "GET", map[string]string{"Origin": "https://other.example"}, 403},
		"another port":        {cookie, "POST", map[string]string{"Origin": "http://127.0.0.1:1"}, 403},
		"a hidden origin":     {cookie, "POST", map[string]string{"Origin": "null"}, 403},
		"a post of no origin": {cookie, "POST", nil, 403},
		"an embedding":        {cookie, "GET", map[string]string{"Sec-Fetch-Site": "same-site"}, 403},
	} {
		for _, path := range []string{"/", "/settings", "/static/console.css", "/nowhere"} {
			if status, body, _ := ask(t, &http.Client{Jar: c.jar}, c.method, f.URL()+path, c.headers); status != c.want || len(body) > 200 {
				t.Errorf("%s at %s: %d %s", name, path, status, body)
			}
		}
	}

	replaced, link := f.Link(), f.Link()
	for _, refused := range []string{replaced, f.URL() + "/enter"} {
		if status, _, cookies := ask(t, stranger, "GET", refused, nil); status != 401 || len(cookies) > 0 {
			t.Errorf("%s: %d %v", refused, status, cookies)
		}
	}
	if _, _, cookies := ask(t, stranger, "GET", link, nil); len(cookies) != 1 || cookies[0].Name != "lumics-console-"+port || !cookies[0].HttpOnly || cookies[0].SameSite != http.SameSiteStrictMode {
		t.Errorf("the link set %v", cookies)
	}
	for _, refused := range []string{link, f.URL() + "/enter?key="} {
		if status, _, cookies := ask(t, stranger, "GET", refused, nil); status != 401 || len(cookies) > 0 {
			t.Errorf("%s after use: %d %v", refused, status, cookies)
		}
	}
	if page := f.Get("/settings"); !strings.Contains(page, `href="/settings" aria-current="page"`) {
		t.Errorf("with the cookie: %s", page)
	}
	f.Get("/static/console.js")
}
