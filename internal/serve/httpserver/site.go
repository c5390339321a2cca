package httpserver

import (
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/rs/cors"

	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
)

// checkSite keeps out web pages that are not listed, and those that reach us under a name of their own (DNS rebinding).
func (s *Server) checkSite(next http.Handler) http.Handler {
	hosts := s.cfg.HTTP.AllowedHosts
	if hosts == nil {
		hosts = []string{"localhost", "127.0.0.1", "::1", s.cfg.HTTP.Host}
		if s.issuer != nil {
			hosts = append(hosts, strings.ToLower(s.issuer.resource.Hostname()))
		}
	}
	listed := func(origin string) bool { return slices.Contains(s.cfg.HTTP.AllowedOrigins, strings.ToLower(origin)) }
	next = cors.New(cors.Options{
		AllowOriginFunc: listed, AllowedMethods: []string{http.MethodGet, http.MethodPost, http.MethodDelete},
		AllowedHeaders: []string{"*"}, ExposedHeaders: []string{"Mcp-Session-Id", "WWW-Authenticate", "Retry-After"}, MaxAge: 600,
	}).Handler(next)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		host := &url.URL{Host: strings.ToLower(r.Host)}
		switch origins := r.Header.Values("Origin"); {
		case !slices.Contains(hosts, host.Host) && !slices.Contains(hosts, host.Hostname()):
			s.logAndRefuse(w, refuse(http.StatusForbidden, "This server does not answer to the host %q. Its operator can add that to LUMICS_HTTP_ALLOWED_HOSTS.", words.Clip(r.Host, 100)))
		case len(origins) > 1 || len(origins) == 1 && !listed(origins[0]):
			s.logAndRefuse(w, refuse(http.StatusForbidden, "Pages at %q may not call this server. Its operator can add that to LUMICS_HTTP_ALLOWED_ORIGINS.", words.Clip(origins[0], 100)))
		default:
			next.ServeHTTP(w, r)
		}
	})
}
