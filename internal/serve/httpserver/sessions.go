package httpserver

import (
	"context"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// sessionKey finds a session in the context of its opening request, whose values the SDK passes to all its messages.
type sessionKey struct{}

// session is an older client's MCP session.
type session struct {
	caller *caller
	// mcp is set by its first message.
	mcp *mcp.ServerSession
	// hangUp ends the opening request, which on /sse is the session's stream.
	hangUp func()
	// stream ends with that stream, and is nil on /mcp.
	stream   context.Context
	calls    int
	lastUsed time.Time
}

func (r *registry) openSession(c *caller, hangUp func()) (*session, *refusal) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.draining {
		return nil, stopping
	}
	// Many clients never close a session.
	if c.person.sessions >= r.limits.Sessions.Each {
		r.closeIdle(r.limits.Spare, c.person)
	} else if r.all.sessions >= r.limits.Sessions.All {
		r.closeIdle(r.limits.Spare, nil)
	}
	if refused := r.limits.Sessions.check("open MCP sessions", c.person.sessions, r.all.sessions); refused != nil {
		return nil, refused
	}
	opened := &session{caller: c, hangUp: hangUp, lastUsed: time.Now()}
	r.sessions[opened] = true
	c.holds++
	c.person.sessions++
	r.all.sessions++
	return opened, nil
}

// awaitEnd is called when the opening request ends, and frees the session's place once it has ended too.
func (r *registry) awaitEnd(s *session) {
	r.mu.Lock()
	defer r.mu.Unlock()
	started := s.mcp
	if started == nil {
		r.close(s)
		return
	}
	go func() {
		_ = started.Wait() // However it ended, its place is free.
		r.mu.Lock()
		defer r.mu.Unlock()
		r.close(s)
	}()
}

// abandon withdraws the questions of those of a caller's sessions that the client is ending.
func (r *registry) abandon(c *caller, ending func(*session) bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, q := range c.person.questions {
		if q.session.caller == c && ending(q.session) {
			q.withdraw(errSessionEnded)
		}
	}
}

func (r *registry) close(s *session) {
	if !r.sessions[s] {
		return
	}
	delete(r.sessions, s)
	s.caller.holds--
	s.caller.person.sessions--
	r.all.sessions--
	s.withdrawQuestions(errSessionEnded)
	s.hangUp()
	if started := s.mcp; started != nil {
		// This waits for replies that are being written.
		go started.Close()
	}
}

// closeIdle closes the owner's longest idle session, if it has been idle at least that long. A nil owner means anyone.
func (r *registry) closeIdle(idle time.Duration, owner *person) {
	var oldest *session
	for s := range r.sessions {
		if s.idleFor(idle) && (owner == nil || s.caller.person == owner) && (oldest == nil || s.lastUsed.Before(oldest.lastUsed)) {
			oldest = s
		}
	}
	r.close(oldest)
}

func (s *session) idleFor(idle time.Duration) bool {
	return s.calls == 0 && time.Since(s.lastUsed) >= idle
}

func (r *registry) sweep() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for s := range r.sessions {
		if s.idleFor(r.limits.Idle) {
			r.close(s)
		}
	}
	r.forgetIdle(r.limits.Idle)
}
