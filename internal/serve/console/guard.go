package console

import (
	"crypto/rand"
	"crypto/subtle"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
)

const (
	contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data: blob:; connect-src 'self'; " +
		"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
	maxRequestBytes = 1 << 20
	entrancePath    = "/enter"
	askForLink      = "Press Enter in the terminal where lumics-console runs, and open the link that it prints."
	// entered moves on by itself. After a redirect, a link clicked on another site would arrive without its cookie.
	entered = `<!doctype html><meta name="color-scheme" content="light dark"><meta http-equiv="refresh" content="0; url=/"><title>Lumics console</title><a href="/">Open the console</a>`
)

// guard lets in only a browser that opened a link, and only from our own pages.
type guard struct {
	// cookie is named by the port, since a browser shares cookies between a host's ports.
	cookie http.Cookie
	hosts  []string

	mu sync.Mutex
	// key is that of the unused link, or empty.
	key string
}

func newGuard(port int) *guard {
	number := strconv.Itoa(port)
	suffix := ":" + number
	if port == 80 {
		suffix = ""
	}
	return &guard{
		cookie: http.Cookie{Name: "lumics-console-" + number, Value: rand.Text(), Path: "/", HttpOnly: true, SameSite: http.SameSiteStrictMode},
		hosts:  []string{"127.0.0.1" + suffix, "localhost" + suffix},
	}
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

func (g *guard) hasCookie(r *http.Request) bool {
	return slices.ContainsFunc(r.CookiesNamed(g.cookie.Name), func(c *http.Cookie) bool { return same(c.Value, g.cookie.Value) })
}

// fromOurPage also holds for an address that was typed. Another port of this host is the same site, and is refused.
func fromOurPage(r *http.Request) bool {
	if site := r.Header.Get("Sec-Fetch-Site"); site != "" && site != "same-origin" && site != "none" {
		return false
	}
	origin := r.Header.Get("Origin")
	return origin == "http://"+r.Host || origin == "" && (r.Method == http.MethodGet || r.Method == http.MethodHead)
}

func (g *guard) before(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for name, value := range map[string]string{
			"Content-Security-Policy": contentPolicy, "X-Content-Type-Options": "nosniff", "Referrer-Policy": "same-origin", "Cache-Control": "no-store",
			"Cross-Origin-Opener-Policy": "same-origin", "Cross-Origin-Resource-Policy": "same-origin",
		} {
			w.Header().Set(name, value)
		}
		switch {
		case !slices.Contains(g.hosts, strings.ToLower(r.Host)):
			http.Error(w, "The console answers only at http://"+g.hosts[0]+".", http.StatusForbidden)
		case r.URL.Path == entrancePath && r.Method == http.MethodGet:
			g.enter(w, r)
		case !fromOurPage(r):
			http.Error(w, "The console answers only its own pages. Type its address into the address bar.", http.StatusForbidden)
		case !g.hasCookie(r):
			http.Error(w, "This browser is not signed in to the console. "+askForLink, http.StatusUnauthorized)
		default:
			r.Body = http.MaxBytesReader(w, r.Body, maxRequestBytes)
			next.ServeHTTP(w, r)
		}
	})
}

func (g *guard) enter(w http.ResponseWriter, r *http.Request) {
	if g.redeem(r.URL.Query().Get("key")) {
		http.SetCookie(w, &g.cookie)
	} else if !g.hasCookie(r) {
		http.Error(w, "This link has been used or replaced. "+askForLink, http.StatusUnauthorized)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	_, _ = io.WriteString(w, entered)
}
