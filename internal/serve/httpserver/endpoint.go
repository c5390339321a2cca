package httpserver

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"os"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/config"
	"github.com/lumics-mcp/lumics-mcp/internal/tools"
)

// firstSessionless is the revision from which the protocol has no sessions. Revisions are dates, so they sort.
const firstSessionless = "2026-07-28"

func (s *Server) serveMCP(w http.ResponseWriter, r *http.Request) {
	out := deadlineWriter{w, s.limits.SlowClient}
	defer out.extend()
	if refused := s.dispatch(out, r); refused != nil {
		s.logAndRefuse(out, refused)
	}
}

// logAndRefuse logs the reason for a refusal, which a web assistant may never show. Anyone can cause one, so a flood goes to the debug level.
func (s *Server) logAndRefuse(w http.ResponseWriter, refused *refusal) {
	log := s.log.Debug
	if s.refusalsLogged.Allow() {
		log = s.log.Info
	}
	log("refused", "status", refused.status, "why", refused.message)
	refused.send(w)
}

func (s *Server) dispatch(w http.ResponseWriter, r *http.Request) *refusal {
	identity, refused := s.authenticate(r)
	if refused != nil {
		return refused
	}
	if r.ContentLength > s.limits.BodyBytes {
		return s.tooLarge()
	}
	c, refused := s.callers.enter(r.Context(), identity)
	if refused != nil {
		return refused
	}
	defer s.callers.leave(c)
	body, refused := s.readBody(w, r)
	if refused != nil {
		return refused
	}
	if record.TooDeep(body) {
		return refuse(http.StatusBadRequest, "The request is nested more than %d deep.", record.MaxDepth)
	}
	parsed := gjson.ParseBytes(body)
	r = r.WithContext(context.WithValue(r.Context(), batchKey{}, parsed.IsArray()))
	// A batch is an array; Array takes a single message as a list of one.
	messages := parsed.Array()
	if refused := s.callers.chargeRate(c, len(messages)-1); refused != nil {
		return refused
	}
	for _, message := range messages {
		if refused := s.refuseEarly(message, identity); refused != nil {
			return refused
		}
	}
	r.Body = io.NopCloser(bytes.NewReader(body))

	// One handler cannot serve both eras: a stateless one cannot ask older clients anything, and a stateful one refuses the new.
	switch {
	case isSSE(r) && r.Method == http.MethodGet:
		return s.openSession(w, r, c, c.sse)
	case isSSE(r):
		c.sse.ServeHTTP(w, r)
	case r.Header.Get("Mcp-Protocol-Version") >= firstSessionless:
		c.stateless.ServeHTTP(w, r)
	case r.Method == http.MethodPost && r.Header.Get("Mcp-Session-Id") == "":
		return s.openSession(w, r, c, c.stateful)
	case r.Method == http.MethodDelete:
		s.callers.abandon(c, func(open *session) bool { return open.mcp.ID() == r.Header.Get("Mcp-Session-Id") })
		fallthrough
	default:
		c.stateful.ServeHTTP(w, r)
	}
	return nil
}

func isSSE(r *http.Request) bool { return strings.HasPrefix(r.URL.Path, "/sse") }

func (s *Server) tooLarge() *refusal {
	return refuse(http.StatusRequestEntityTooLarge, "The request is over the limit of %d kB.", s.limits.BodyBytes>>10)
}

func (s *Server) readBody(w http.ResponseWriter, r *http.Request) ([]byte, *refusal) {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, s.limits.BodyBytes))
	if _, over := errors.AsType[*http.MaxBytesError](err); over {
		return nil, s.tooLarge()
	}
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return nil, refuse(http.StatusRequestTimeout, "The request did not arrive within %s.", s.limits.SlowClient)
	} else if err != nil {
		return nil, refuse(http.StatusBadRequest, "The request's body broke off.")
	}
	return body, nil
}

// refuseEarly gives the refusals that clients must see as an HTTP status. It is not what enforces scopes: a caller's server lacks the tools that they may not use.
func (s *Server) refuseEarly(message gjson.Result, identity Identity) *refusal {
	// Notifications still pass, since one may cancel a call in flight.
	if message.Get("id").Exists() && message.Get("method").Exists() && s.callers.isDraining() {
		return stopping
	}
	if !identity.MayWrite && message.Get("method").Str == "tools/call" {
		if tool, known := tools.Named(message.Get("params.name").Str); known && tool.HiddenBy(s.cfg) == "" && tool.NeedsWrites() {
			return s.issuer.missingScope(config.WriteScope)
		}
	}
	return nil
}

func (s *Server) openSession(w http.ResponseWriter, r *http.Request, c *caller, handler http.Handler) *refusal {
	ctx, hangUp := context.WithCancel(r.Context())
	defer hangUp()
	opened, refused := s.callers.openSession(c, hangUp)
	if refused != nil {
		return refused
	}
	defer s.callers.awaitEnd(opened)
	if isSSE(r) {
		opened.stream = ctx
		context.AfterFunc(ctx, func() { s.callers.abandon(c, func(open *session) bool { return open == opened }) })
	}
	handler.ServeHTTP(w, r.WithContext(context.WithValue(ctx, sessionKey{}, opened)))
	return nil
}
