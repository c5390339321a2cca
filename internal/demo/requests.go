package demo

import (
	"net/url"
	"slices"
	"sync"
)

// Request is a request as it arrived.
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

// ResetRequests forgets the requests so far.
func (t *Tenant) ResetRequests() {
	t.log.mu.Lock()
	defer t.log.mu.Unlock()
	t.log.requests = nil
}
