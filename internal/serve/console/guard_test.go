package console_test

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/lumics-mcp/lumics-mcp/internal/demo"
	"github.com/lumics-mcp/lumics-mcp/internal/testing/consoletest"
	"github.com/lumics-mcp/lumics-mcp/internal/testing/servertest"
)

func ask(t *testing.T, client *http.Client, method, url string, headers map[string]string) (status int, body, secret string) {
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
	if cookies := reply.Cookies(); len(cookies) > 0 {
		t.Errorf("%s sets %v", url, cookies)
	}
	return reply.StatusCode, string(text), reply.Header.Get("Console-Secret")
}

func TestOnlyOurOwnPagesWithTheSecretGetAnything(t *testing.T) {
	f := consoletest.Start(t, servertest.NewTenant(demo.Options{}), nil)
	port := f.URL()[strings.LastIndex(f.URL(), ":")+1:]
	stranger, guess := &http.Client{}, map[string]string{"Console-Secret": "guess"}
	for name, c := range map[string]struct {
		client  *http.Client
		method  string
		headers map[string]string
		want    int
	}{
		"a post without it":   {stranger, "POST", map[string]string{"Origin": f.URL()}, 401},
		"a wrong secret":      {stranger, "GET", guess, 401},
		"another host":        {f.Client, "GET", map[string]string{"Host": "rebound.example:" + port}, 403},
		"another origin":      {f.Client, "GET", map[string]string{"Origin": "https://other.example"}, 403},
		"another port":        {f.Client, "POST", map[string]string{"Origin": "http://127.0.0.1:1"}, 403},
		"a hidden origin":     {f.Client, "POST", map[string]string{"Origin": "null"}, 403},
		"a post of no origin": {f.Client, "POST", nil, 403},
		"an embedding":        {f.Client, "GET", map[string]string{"Sec-Fetch-Site": "same-site"}, 403},
	} {
		for _, path := range []string{"/", "/settings", "/static/console.css", "/nowhere"} {
			if status, body, _ := ask(t, c.client, c.method, f.URL()+path, c.headers); status != c.want || len(body) > 200 {
				t.Errorf("%s at %s: %d %s", name, path, status, body)
			}
		}
	}

	replaced, link := f.Link(), f.Link()
	_, empty, _ := ask(t, stranger, "GET", f.URL(), nil)
	lacks(t, empty, "Environment", "<main")
	for _, address := range []string{f.URL() + "/settings", f.URL() + "/part/overview", f.URL() + "/chat/state", link} {
		if _, body, secret := ask(t, stranger, "GET", address, nil); body != empty || secret != "" {
			t.Errorf("%s without the secret: %q %s", address, secret, body)
		}
	}
	if _, _, secret := ask(t, stranger, "GET", link, guess); secret == "" {
		t.Error("the link gave no secret")
	}
	for _, refused := range []string{replaced, link, f.URL() + "/enter", f.URL() + "/enter?key="} {
		if status, _, secret := ask(t, stranger, "GET", refused, guess); status != 401 || secret != "" {
			t.Errorf("%s: %d %q", refused, status, secret)
		}
	}
	shows(t, f.Get("/settings"), `href="/settings" aria-current="page"`)
}
