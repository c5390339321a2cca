package apicheck

import (
	"cmp"
	"fmt"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
)

func failure(err error) reply {
	f := fault.From(err)
	return reply{code: f.Code, status: f.Status, html: f.HTML}
}

func (v Verdict) because(format string, args ...any) Finding {
	return Finding{Verdict: v, Detail: fmt.Sprintf(format, args...)}
}

func holdsIf(held bool) Verdict {
	if held {
		return Holds
	}
	return Differs
}

// couldNotRead is the finding when something that a probe needs could not be read.
func couldNotRead(what string, r reply) Finding {
	return Unsettled.because("%s could not be read: %s", what, r.outcome())
}

// noneBecause is the finding when a read gave nothing to go on: because it failed, or else for the reason given.
func noneBecause(what string, r reply, reason string) Finding {
	if r.failed() {
		return couldNotRead(what, r)
	}
	return Unsettled.because("%s", reason)
}

// isConclusive is whether the reply is about the request, and not the network, the load or the credential.
func (r reply) isConclusive() bool {
	switch r.code {
	case "", fault.BadRequest, fault.NotFound:
		return true
	}
	return r.status == 500
}

// expectStatus judges a reply that should have failed with a status.
func expectStatus(status int, r reply) Finding {
	if !r.isConclusive() {
		return Unsettled.because("%s", r.outcome())
	}
	return holdsIf(r.status == status).because("%s", r.outcome())
}

func elements(array record.Value) []record.Value {
	if !array.IsArray() {
		return nil
	}
	return array.Array()
}

func idOf(r record.Value) string { return cmp.Or(r.Get("id").Str, r.Get("_id").Str) }

func idsOf(records []record.Value) map[string]bool {
	ids := map[string]bool{}
	for _, r := range records {
		ids[idOf(r)] = true
	}
	return ids
}

func count(values []record.Value, matches func(record.Value) bool) (n int) {
	for _, value := range values {
		if matches(value) {
			n++
		}
	}
	return n
}
