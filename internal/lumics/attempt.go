package lumics

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptrace"
	"strings"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/tidwall/gjson"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/lumics/credential"
)

const (
	// MaxReplyBytes is the largest reply that is held whole.
	MaxReplyBytes = 128 << 20
	maxErrorBytes = 64 << 10
	notWholeJSON  = "text that is not whole JSON"
	demoHeader    = "X-Lumics-Demo"
)

var errTooLarge = errors.New("reply too large")

// attemptInTurn waits for a slot, and makes no attempt during a pause. A pause begins before the slot is free, so no waiting request slips out.
func (c *Client) attemptInTurn(call context.Context, request Request, token string) (_ record.Value, _ *failure, attempted bool) {
	if request.pacer != nil {
		return c.attemptPaced(call, request, token)
	}
	select {
	case c.slots <- struct{}{}:
		defer func() { <-c.slots }()
	case <-call.Done():
		return record.Value{}, &failure{Error: fault.From(call.Err())}, false
	}
	return c.attemptUnlessPaused(call, request, token)
}

func (c *Client) attemptUnlessPaused(call context.Context, request Request, token string) (_ record.Value, _ *failure, attempted bool) {
	if held := c.pauses.holdBack(request, token); held != nil {
		return record.Value{}, held, false
	}
	reply, failed := c.attempt(call, request, token)
	if failed != nil && failed.retryAfter > 0 && failed.retry {
		c.pauses.begin(token, failed.retryAfter)
	}
	return reply, failed, true
}

// attempt sends a request once. It calls the transport directly, so no redirect is followed.
func (c *Client) attempt(call context.Context, request Request, token string) (record.Value, *failure) {
	ctx, cancel := context.WithCancelCause(call)
	defer cancel(nil)
	started, limit := time.Now(), time.AfterFunc(c.cfg.Timeout, func() { cancel(context.DeadlineExceeded) })
	defer limit.Stop()
	var connected atomic.Bool
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }})

	outgoing, err := c.newHTTPRequest(ctx, request, token)
	if err != nil {
		return record.Value{}, &failure{Error: fault.From(err)}
	}
	transport := c.reads
	if request.writes() {
		transport = c.writes
	}
	response, err := transport.RoundTrip(outgoing)
	if err != nil {
		return record.Value{}, c.brokenExchange(call, request, cmp.Or(context.Cause(ctx), err), connected.Load())
	}
	defer response.Body.Close()
	if request.downloaded != nil {
		response.Body = countedBody{response.Body, request.downloaded}
	}
	if response.Header.Get(demoHeader) != "" {
		c.simulated.Store(true)
	}
	if response.StatusCode/100 != 2 {
		body, _ := io.ReadAll(io.LimitReader(response.Body, maxErrorBytes)) // The status stands without its explanation.
		return record.Value{}, refusedExchange(request, response, credential.Redact(string(body), token))
	}
	var body string
	switch {
	case request.sink != nil:
		paced := &pacedBody{body: response.Body, limit: limit, allowed: c.cfg.Timeout, left: c.cfg.Timeout - time.Since(started)}
		var failed *failure
		if failed, err = readList(request, paced, token); err == nil {
			return record.Value{}, failed
		}
	case response.ContentLength > MaxReplyBytes:
		err = errTooLarge
	default:
		body, err = readBody(response.Body)
	}
	if errors.Is(err, errTooLarge) {
		return record.Value{}, &failure{Error: request.PastLimit("more than %d MiB", MaxReplyBytes>>20)}
	}
	if err != nil {
		return record.Value{}, c.brokenExchange(call, request, cmp.Or(context.Cause(ctx), err), true)
	}
	if !request.verbatim {
		body = credential.Redact(body, token)
	}
	return parseReply(request, body)
}

func (c *Client) newHTTPRequest(ctx context.Context, request Request, token string) (*http.Request, error) {
	var body io.Reader
	if !request.body.IsZero() {
		body = strings.NewReader(request.body.String())
	}
	outgoing, err := http.NewRequestWithContext(ctx, request.method, c.cfg.BaseURL+request.Target(), body)
	if err != nil {
		return nil, err
	}
	if body != nil {
		outgoing.Header.Set("Content-Type", "application/json")
	}
	if token != "" {
		outgoing.Header.Set("Authorization", "Bearer "+token)
	}
	outgoing.Header.Set("Accept", "application/json")
	outgoing.Header.Set("User-Agent", c.userAgent)
	return outgoing, nil
}

func readBody(reply io.Reader) (string, error) {
	body, err := io.ReadAll(io.LimitReader(reply, MaxReplyBytes+1))
	if len(body) > MaxReplyBytes {
		return "", errTooLarge
	}
	// Nothing else holds the bytes, and a copy would be tens of megabytes.
	return unsafe.String(unsafe.SliceData(body), len(body)), err
}

func parseReply(request Request, body string) (record.Value, *failure) {
	body = strings.TrimSpace(body)
	switch {
	case body == "":
		return record.Value{}, &failure{Error: request.Unusable("an empty body")}
	case body[0] == '<':
		return record.Value{}, &failure{Error: request.Unusable("an HTML page, as a sign-in portal, a proxy or a wrong Lumics address does")}
	case record.TooDeep(body):
		return record.Value{}, &failure{Error: request.tooDeep()}
	case !gjson.Valid(body):
		// JSON that starts well and stops short was cut off on a connection with no declared length.
		cutOff := body[0] == '[' || body[0] == '{'
		if cutOff && request.writes() {
			return record.Value{}, unknownOutcome(request, "the reply was cut off")
		}
		return record.Value{}, &failure{Error: request.Unusable(notWholeJSON), retry: cutOff}
	}
	return gjson.Parse(body), nil
}
