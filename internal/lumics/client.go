// Package lumics is the REST client: routes, retries and errors. It knows nothing of MCP.
package lumics

import (
	"context"
	"crypto/sha256"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"net/http"
	"net/url"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/pace"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/config"
	"github.com/lumics-mcp/lumics-mcp/internal/lumics/credential"
)

const firstBackoff = 250 * time.Millisecond

// Endpoint is how to reach one Lumics. Its clients share its connections.
type Endpoint struct {
	cfg           config.Config
	userAgent     string
	log           *slog.Logger
	reads, writes http.RoundTripper
	simulated     atomic.Bool
	pauses        pauses
}

// NewEndpoint prepares to reach the Lumics that cfg names. It opens no connection.
func NewEndpoint(cfg config.Config, version string, log *slog.Logger) (*Endpoint, error) {
	reads, writes, err := newTransports(cfg)
	if err != nil {
		return nil, err
	}
	endpoint := &Endpoint{cfg: cfg, userAgent: "lumics-mcp/" + version, log: log, reads: reads, writes: writes}
	endpoint.simulated.Store(cfg.Demo)
	return endpoint, nil
}

// Simulated reports whether the other end is known to be the demo tenant.
func (e *Endpoint) Simulated() bool { return e.simulated.Load() }

// Transport reaches other hosts through the same proxy and with the same trust. It adds no credential.
func (e *Endpoint) Transport() http.RoundTripper { return e.reads }

// Client makes requests with one credential. It is safe for concurrent use.
type Client struct {
	*Endpoint
	credential credential.Source
	slots      chan struct{}
}

// Client returns a client with its own share of concurrent requests.
func (e *Endpoint) Client(source credential.Source) *Client {
	return &Client{Endpoint: e, credential: source, slots: make(chan struct{}, e.cfg.MaxConcurrency)}
}

// Width is how many requests the client has in flight at most.
func (c *Client) Width() int { return cap(c.slots) }

// Do sends a request and returns its JSON reply. A write is sent again only
// when Lumics certainly did not act on it. Errors are *fault.Error.
func (c *Client) Do(ctx context.Context, request Request) (record.Value, error) {
	if err := request.path.check(); err != nil {
		return record.Value{}, err
	}
	request.pacer = pace.Of(ctx)
	for renewed := false; ; renewed = true {
		token, err := c.credential.Token(ctx)
		if err != nil {
			return record.Value{}, fault.From(err)
		}
		reply, failed := c.sendWithRetries(ctx, request, token)
		if failed == nil {
			return reply, nil
		}
		// The message may quote a header, a malformed line or unescaped JSON.
		failed.Message = credential.Redact(failed.Message, token)
		if failed.Status != http.StatusUnauthorized {
			return record.Value{}, failed
		}
		if err := c.credential.Refused(ctx, token); err != nil {
			return record.Value{}, fault.From(err)
		}
		if renewed {
			return record.Value{}, failed
		}
	}
}

func (c *Client) sendWithRetries(ctx context.Context, request Request, token string) (record.Value, *fault.Error) {
	var waited time.Duration
	for attempts := 0; ; {
		reply, failed, attempted := c.attemptInTurn(ctx, request, token)
		if failed == nil {
			return reply, nil
		}
		backoff := firstBackoff << attempts
		if attempted {
			attempts++
		}
		wait := backoff/2 + rand.N(backoff/2)
		if failed.retryAfter > 0 {
			wait = failed.retryAfter + rand.N(firstBackoff/2)
		}
		allowed := c.cfg.MaxRetryWait - waited
		wait = min(wait, allowed)
		deadline, bounded := ctx.Deadline()
		if !failed.retry || attempts > c.cfg.MaxRetries || failed.retryAfter > allowed || (bounded && time.Until(deadline) < wait) {
			return record.Value{}, failed.Error
		}
		c.log.Debug("retrying", "method", request.method, "code", failed.Code, "wait", wait)
		select {
		case <-time.After(wait):
			waited += wait
		case <-ctx.Done():
			return record.Value{}, failed.Error
		}
	}
}

// ListWith reads a list with exactly this query, which may be empty.
func (c Collection) ListWith(query url.Values) Request { return get(c.path, query) }

// AdminGroupCollectors lists collectors through the route for users who manage several companies.
func AdminGroupCollectors(adminGroupID string, limit int) Request {
	return get(path{"admingroups", adminGroupID, "collectors"}, url.Values{"limit": {strconv.Itoa(limit)}})
}

// Unrouted reads a path that the API does not have.
func Unrouted() Request { return get(path{"no-such-route"}, nil) }

// TokenLength is the size in bytes of the token that the client sends.
func (c *Client) TokenLength(ctx context.Context) (int, error) {
	token, err := c.credential.Token(ctx)
	if err != nil {
		return 0, fault.From(err)
	}
	return len(token), nil
}

// TokenDigest tells the client's token from another, and does not give it away.
func (c *Client) TokenDigest(ctx context.Context) (string, error) {
	token, err := c.credential.Token(ctx)
	return fmt.Sprintf("%.16x", sha256.Sum256([]byte(c.cfg.BaseURL+" "+token))), err
}

// TryRenewal gets a new token with the client's own, tries it and forgets it. It gives how long that lasts, or 0 if it does not say.
func (c *Client) TryRenewal(ctx context.Context, lifetime time.Duration) (time.Duration, error) {
	token, err := c.credential.Token(ctx)
	if err != nil {
		return 0, fault.From(err)
	}
	renewed, err := c.Renew(ctx, token, lifetime)
	if err != nil {
		return 0, err
	}
	if _, failed := c.sendWithRetries(ctx, Me(), renewed); failed != nil {
		return 0, fault.New(failed.Code, "Lumics did not take the renewed token (%s).", failed.Code)
	}
	return max(0, time.Until(credential.Expiry(renewed))), nil
}
