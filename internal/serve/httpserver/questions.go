package httpserver

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const answerWait = 10 * time.Minute

var (
	errUnanswered   = errors.New("no answer came in time")
	errCrowdedOut   = errors.New("too many newer questions await an answer")
	errSessionEnded = errors.New("the session ended")
	errNoStream     = errors.New("the client does not accept text/event-stream, which carries the question")
	errStopping     = errors.New("the server is stopping")
)

// question is one that an older client was asked in the middle of a call.
type question struct {
	session  *session
	withdraw context.CancelCauseFunc
}

// trackQuestions frees a call's place while it awaits an answer, so that questions which nobody answers lock nobody out.
func (r *registry) trackQuestions(p *person) mcp.Middleware {
	return func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
			s, inSession := ctx.Value(sessionKey{}).(*session)
			if !inSession || method != "elicitation/create" {
				return next(ctx, method, request)
			}
			if waiting, _ := ctx.Value(exchangeKey{}).(exchange); waiting.jsonOnly {
				return nil, errNoStream
			}
			ctx, withdraw := context.WithCancelCause(ctx)
			defer withdraw(nil)
			defer time.AfterFunc(answerWait, func() { withdraw(errUnanswered) }).Stop()
			defer r.await(p, &question{s, withdraw})()
			result, err := next(ctx, method, request)
			if ctx.Err() != nil {
				return nil, context.Cause(ctx)
			}
			return result, err
		}
	}
}

// await counts a call as a question until resume is called.
func (r *registry) await(p *person, q *question) (resume func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.draining {
		q.withdraw(errStopping)
	}
	p.questions = append(p.questions, q)
	for _, old := range p.questions[:max(0, len(p.questions)-r.limits.Questions)] {
		old.withdraw(errCrowdedOut)
	}
	r.questions++
	r.countCall(p, q.session, -1)
	return func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		p.questions = slices.DeleteFunc(p.questions, func(other *question) bool { return other == q })
		r.questions--
		r.countCall(p, q.session, 1)
	}
}

// withdrawQuestions lets a session close, which the SDK will not do while a call waits. The registry's mutex must be held.
func (s *session) withdrawQuestions(why error) {
	for _, q := range s.caller.person.questions {
		if q.session == s {
			q.withdraw(why)
		}
	}
}
