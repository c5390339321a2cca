// Package apicheck tries what is assumed of the Lumics API against one tenant, by reads alone.
//
// Users send its findings to strangers, so a finding holds only counts,
// statuses, error codes and fixed words, and never text from Lumics.
package apicheck

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/lumics"
)

// MaxRequests is the most requests that Run makes, apart from the client's retries and sign-ins.
const MaxRequests = 45

// Verdict is what a probe showed of an assumption.
type Verdict string

// The verdicts.
const (
	Holds     Verdict = "holds"
	Differs   Verdict = "differs"
	Learned   Verdict = "learned" // an unknown, now settled
	Unsettled Verdict = "unsettled"
)

// Finding is the outcome of one probe.
type Finding struct {
	Assumption string  `json:"assumption"`
	Verdict    Verdict `json:"verdict"`
	Detail     string  `json:"detail"`
}

type deadlines struct{ usual, summarize time.Duration }

// errSlow tells the deadline of summarize from any other.
var errSlow = errors.New("summarize did not answer")

// Run tries every assumption in turn, each for at most 30 seconds. It passes
// each finding to found, which may be nil, as soon as it is known.
func Run(ctx context.Context, client *lumics.Client, companyID string, found func(Finding)) []Finding {
	return run(ctx, client, companyID, found, deadlines{usual: 30 * time.Second, summarize: 10 * time.Second})
}

func run(ctx context.Context, client *lumics.Client, companyID string, found func(Finding), allowed deadlines) []Finding {
	c := &checker{client: client, company: companyID, allowed: allowed, now: time.Now(), replies: map[string]reply{}}
	findings := make([]Finding, 0, len(probes))
	for _, p := range probes {
		probeCtx, cancel := context.WithTimeout(ctx, allowed.usual)
		finding := p.try(c, probeCtx)
		cancel()
		finding.Assumption = p.assumption
		findings = append(findings, finding)
		if found != nil {
			found(finding)
		}
	}
	return findings
}

// checker is what the probes of one run share.
type checker struct {
	client  *lumics.Client
	company string
	allowed deadlines
	now     time.Time
	replies map[string]reply // by target, so that probes share them
}

// reply is a body or a failure. It keeps no message, since those quote Lumics.
type reply struct {
	body   record.Value
	code   fault.Code // empty on success
	status int
	html   bool
}

func (r reply) failed() bool { return r.code != "" }

func (r reply) rows() []record.Value { return elements(r.body.Get("data")) }

// outcome names the status and code.
func (r reply) outcome() string {
	switch {
	case !r.failed():
		return "served"
	case r.status == 0:
		return string(r.code)
	}
	return fmt.Sprintf("%d %s", r.status, r.code)
}

// get sends a request unless it was sent before.
func (c *checker) get(ctx context.Context, request lumics.Request) reply {
	if known, ok := c.replies[request.Target()]; ok {
		return known
	}
	if ctx.Err() != nil {
		return failure(ctx.Err()) // Not kept: a later probe has time of its own.
	}
	body, err := c.client.Do(ctx, request)
	r := reply{body: body}
	if err != nil {
		r = failure(err)
	}
	c.replies[request.Target()] = r
	return r
}

// list is get for a reply that must be an array.
func (c *checker) list(ctx context.Context, request lumics.Request) ([]record.Value, reply) {
	r := c.get(ctx, request)
	if !r.failed() && !r.body.IsArray() {
		r = reply{code: fault.InvalidResponse}
	}
	return elements(r.body), r
}
