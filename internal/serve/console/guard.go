package console

import (
	"crypto/rand"
	"crypto/subtle"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/lumics-mcp/lumics-mcp/internal/base/table"
)

const (
	contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data: blob:; connect-src 'self'; " +
		"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
	maxRequestBytes = 1 << 20
	// maxUploadBytes leaves room for a form around the largest table.
	maxUploadBytes = table.MaxBytes + maxRequestBytes
	entrancePath   = "/enter"
	askForLink     = "Press Enter in the terminal where lumics-console runs, and open the link that it prints."
	// secretHeader carries the secret to the browser that opens a link, and back with each of its requests.
	secretHeader = "Console-Secret"
)

// guard lets in only a browser that opened a link, and only from our own pages.
type guard struct {
	// secret is never a cookie, which a browser would send to every port of the host.
	secret string
	hosts  []string

	mu sync.Mutex
	// key is that of the unused link, or empty.
	key string
}

func newGuard(port int) *guard {
	suffix := ":" + strconv.Itoa(port)
	if port == 80 {
		suffix = ""
	}
	return &guard{secret: rand.Text(), hosts: []string{"127.0.0.1" + suffix, "localhost" + suffix}}
}

func (g *guard) newLink() (path string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.key = rand.Text()
	return entrancePath + "?key=" + g.key
}

func (g *guard) redeem(key string) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.key == "" || !same(key, g.key) {
		return false
	}
	g.key = ""
	return true
}

func same(given, secret string) bool {
	return subtle.ConstantTimeCompare([]byte(given), []byte(secret)) == 1
}

func (g *guard) hasSecret(r *http.Request) bool { return same(r.Header.Get(secretHeader), g.secret) }

// fromOurPage also holds for an address that was typed. Another port of this host is the same site, and is refused.
func fromOurPage(r *http.Request) bool {
	if site := r.Header.Get("Sec-Fetch-Site"); site != "" && site != "same-origin" && site != "none" {
		return false
	}
	origin := r.Header.Get("Origin")
	return origin == "http://"+r.Host || origin == "" && (r.Method == http.MethodGet || r.Method == http.MethodHead)
}

// before keeps private to those who have the secret. A browser that goes to an address, or loads a script, sends none, and gets public.
func (g *guard) before(public, private http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for name, value := range map[string]string{
			"Content-Security-Policy": contentPolicy, "X-Content-Type-Options": "nosniff", "Referrer-Policy": "same-origin", "Cache-Control": "no-store",
			"Cross-Origin-Opener-Policy": "same-origin", "Cross-Origin-Resource-Policy": "same-origin",
		} {
			w.Header().Set(name, value)
		}
		entering := r.URL.Path == entrancePath && r.Method == http.MethodGet
		switch {
		case !slices.Contains(g.hosts, strings.ToLower(r.Host)):
			http.Error(w, "The console answers only at http://"+g.hosts[0]+".", http.StatusForbidden)
		case !entering && !fromOurPage(r):
			http.Error(w, "The console answers only its own pages. Type its address into the address bar.", http.StatusForbidden)
		case r.Method == http.MethodGet && r.Header.Get(secretHeader) == "":
			public.ServeHTTP(w, r)
		case entering:
			g.enter(w, r)
		case !g.hasSecret(r):
			http.Error(w, "This browser is not signed in to the console. "+askForLink, http.StatusUnauthorized)
		default:
			r.Body = http.MaxBytesReader(w, r.Body, map[bool]int64{true: maxUploadBytes, false: maxRequestBytes}[IsUpload(r)])
			private.ServeHTTP(w, r)
		}
	})
}

func (g *guard) enter(w http.ResponseWriter, r *http.Request) {
	if g.redeem(r.URL.Query().Get("key")) {
		w.Header().Set(secretHeader, g.secret)
	} else if !g.hasSecret(r) {
		http.Error(w, "This link has been used or replaced. "+askForLink, http.StatusUnauthorized)
		return
	}
	w.Header().Set("Console-Location", "/")
}
