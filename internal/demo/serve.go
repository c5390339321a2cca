package demo

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

const maxRequestBody = 1 << 20

// ServeHTTP answers a request below /api/v1.
func (t *Tenant) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set(Header, "true")
	// net/http notices that a client has left only once the body has been read.
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxRequestBody))
	if err != nil {
		send(w, errorPage(http.StatusRequestEntityTooLarge), Fault{})
		return
	}
	path, underBase := strings.CutPrefix(r.URL.EscapedPath(), basePath)
	c := &call{method: r.Method, query: r.URL.Query(), header: r.Header, body: body, user: t.authenticate(r)}
	if t.opts.Record {
		t.log.add(Request{Method: r.Method, Path: path, Query: c.query, Body: body, User: c.user.name})
	}

	fault, pace := t.faults.take(r.Method, path), t.pace.Load()
	wait(r.Context(), pace.latency)
	if !fault.AfterApply {
		wait(r.Context(), fault.Delay)
	}
	rep := unrouted(r.Header)
	if underBase && (fault.AfterApply || !fault.replacesReply()) {
		rep = t.dispatch(c, path)
	}
	if underBase && fault.LandsAfter > 0 {
		time.AfterFunc(fault.LandsAfter, func() { t.dispatch(c, path) })
	}
	if fault.AfterApply {
		wait(r.Context(), fault.Delay)
	}
	if fault.Shorten != nil {
		rep = fault.shortened(rep)
	}
	if fault.Status != 0 || fault.Body != "" {
		rep = fault.reply()
	}
	if fault.Hang || rep.hang {
		<-r.Context().Done()
	}
	if fault.Hang || rep.hang || fault.Drop {
		abort()
	}
	send(pace.throttle(r.Context(), w), rep, fault)
}

// abort makes net/http close the connection without logging.
func abort() { panic(http.ErrAbortHandler) }

// wait aborts the request if the client leaves first.
func wait(ctx context.Context, d time.Duration) {
	if d <= 0 {
		return
	}
	select {
	case <-time.After(d):
	case <-ctx.Done():
		abort()
	}
}

func send(w http.ResponseWriter, rep reply, fault Fault) {
	w.Header().Set("Content-Type", cmp.Or(fault.ContentType, rep.contentType))
	for name, values := range fault.Header {
		w.Header()[http.CanonicalHeaderKey(name)] = slices.Clone(values)
	}
	if !fault.CutBody {
		w.WriteHeader(rep.status)
		rep.writeBody(w)
		return
	}
	var whole bytes.Buffer
	rep.writeBody(&whole)
	w.Header().Set("Content-Length", strconv.Itoa(whole.Len()))
	w.WriteHeader(rep.status)
	// net/http closes a connection whose body falls short of its declared length.
	_, _ = w.Write(whole.Bytes()[:whole.Len()/2])
}

type Request struct {
	Method string
	Path   string // below /api/v1, escaped
	Query  url.Values
	Body   []byte
	User   string // the owner of the bearer token, if it was valid
}

type requestLog struct {
	mu       sync.Mutex
	requests []Request
}

func (l *requestLog) add(r Request) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.requests = append(l.requests, r)
}

// Requests returns the requests so far, oldest first. It needs Options.Record.
func (t *Tenant) Requests() []Request {
	t.log.mu.Lock()
	defer t.log.mu.Unlock()
	return slices.Clone(t.log.requests)
}

func (t *Tenant) ResetRequests() {
	t.log.mu.Lock()
	defer t.log.mu.Unlock()
	t.log.requests = nil
}
