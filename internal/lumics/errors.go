package lumics

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/base/remedy"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
)

// failure is one attempt's error, and whether another attempt is safe and worthwhile.
type failure struct {
	*fault.Error
	retry      bool
	retryAfter time.Duration
}

// Unusable reports a 2xx reply that is not what the route promises.
func (r Request) Unusable(format string, args ...any) *fault.Error {
	err := fault.New(fault.InvalidResponse, "Lumics answered %s with %s.", r, fmt.Sprintf(format, args...))
	err.MayHaveApplied = r.writes()
	if err.MayHaveApplied {
		return err
	}
	return err.Adding("That is not an empty result: try again.")
}

// PastLimit reports a 2xx reply that this server will not read, however often it is asked for.
func (r Request) PastLimit(format string, args ...any) *fault.Error {
	err := fault.New(fault.InvalidResponse, "Lumics answered %s with %s, which is past the limit of what this server reads.", r, fmt.Sprintf(format, args...))
	err.MayHaveApplied = r.writes()
	if err.MayHaveApplied {
		return err
	}
	return err.Adding("That is not an empty result, and the same request will fail again. Read single records by id, ask for a shorter window, or look in Lumics itself.")
}

func (r Request) tooDeep() *fault.Error {
	return r.PastLimit("JSON nested more than %d deep", record.MaxDepth)
}

func (r Request) notRecords(body string) *fault.Error {
	return r.Unusable("something other than a list of records%s", explanation(body))
}

func unknownOutcome(request Request, cause string) *failure {
	err := fault.New(fault.OutcomeUnknown, "%s was sent, but %s, so it may or may not have been applied.", request, cause)
	err.MayHaveApplied = true
	return &failure{Error: err}
}

// brokenExchange explains a request that got no whole reply. Without a
// connection, nothing can have been sent.
func (c *Client) brokenExchange(call context.Context, request Request, err error, connected bool) *failure {
	timedOut := errors.Is(err, context.DeadlineExceeded)
	if request.writes() && connected {
		if timedOut || call.Err() != nil {
			return unknownOutcome(request, "no reply came in time")
		}
		return unknownOutcome(request, "the connection broke before the reply")
	}
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		return &failure{Error: fault.New(fault.NetworkError, "The certificate of %s is not trusted (%v). Behind a proxy that inspects TLS, set %s to its authority's PEM file.", c.cfg.BaseURL, err, c.cfg.Name("CA_FILE"))}
	}
	switch {
	case call.Err() != nil:
		return &failure{Error: fault.From(call.Err())}
	case timedOut:
		return &failure{Error: fault.New(fault.Timeout, "Lumics did not answer %s within %s. That is not an empty result: try again, or ask for less.", request, c.cfg.Timeout).Advising(remedy.RaiseLimit, "TIMEOUT_MS")}
	case connected:
		return &failure{retry: true, Error: fault.New(fault.NetworkError, "The connection to Lumics broke during %s (%v). Try again.", request, err)}
	}
	return &failure{retry: true, Error: fault.New(fault.NetworkError, "Cannot reach %s (%v), so nothing was sent. Check the network, %s and %s.", c.cfg.BaseURL, err, c.cfg.Name("BASE_URL"), c.cfg.Name("PROXY"))}
}

// refusedExchange explains a reply that is not 2xx.
func refusedExchange(request Request, response *http.Response, body string) *failure {
	status := response.StatusCode
	gateway := status == http.StatusBadGateway || status == http.StatusServiceUnavailable || status == http.StatusGatewayTimeout
	if gateway && request.writes() {
		return unknownOutcome(request, fmt.Sprintf("a gateway answered %d", status))
	}
	failed := &failure{retry: gateway || status == http.StatusTooManyRequests, retryAfter: retryAfter(response.Header.Get("Retry-After"))}
	code, advice := codeAndAdvice(status)
	if status/100 == 3 {
		if target, err := url.Parse(response.Header.Get("Location")); err == nil && target.Host != "" {
			advice = "It points to " + target.Host + ". " + advice
		}
	}
	if failed.retry && failed.retryAfter > 0 {
		advice = fmt.Sprintf("Try again in %s.", failed.retryAfter.Round(time.Second))
	}
	failed.Error = fault.New(code, "Lumics answered %s with %d%s. %s", request, status, explanation(body), advice)
	failed.Status, failed.Explained = status, !record.TooDeep(body) && gjson.Valid(body) && gjson.Get(body, "error").Exists()
	failed.HTML, failed.MayHaveApplied = isHTML(body), request.writes() && status/100 != 4
	return failed
}

func codeAndAdvice(status int) (fault.Code, string) {
	switch status {
	case http.StatusUnauthorized:
		return fault.Unauthorized, "Sign in again."
	case http.StatusForbidden:
		return fault.Forbidden, "This user's Lumics role does not allow it in this company: ask a Lumics administrator."
	case http.StatusNotFound:
		return fault.NotFound, "Check the id by listing the records; if every call fails so, check that the Lumics address ends in /api/v1."
	case http.StatusConflict:
		return fault.Conflict, "Such a record already exists: look it up, and update it instead."
	case http.StatusLocked:
		return fault.Locked, "The record or account is locked: try later, or ask a Lumics administrator."
	case http.StatusTooManyRequests:
		return fault.RateLimited, "Wait a minute."
	}
	switch status / 100 {
	case 4:
		return fault.BadRequest, "Correct the arguments before trying again."
	case 5:
		return fault.ServerError, "That is a failure in Lumics, not an empty result: try again later."
	}
	return fault.InvalidResponse, "Redirects are not followed: give the API's own address in the settings."
}

func isHTML(body string) bool { return strings.HasPrefix(strings.TrimSpace(body), "<") }

// explanation quotes what an error body says, so that it reads as Lumics's words.
func explanation(body string) string {
	text := strings.TrimSpace(body)
	if isHTML(text) {
		return " (an HTML error page)"
	}
	if !record.TooDeep(text) && gjson.Valid(text) {
		text = cmp.Or(gjson.Get(text, "error.message").Str, gjson.Get(text, "error").String(), gjson.Get(text, "message").String(), text)
	}
	if text == "" {
		return ""
	}
	return fmt.Sprintf(" (%q)", words.Clip(text, 300))
}

func retryAfter(header string) time.Duration {
	if seconds, err := strconv.ParseFloat(strings.TrimSpace(header), 64); err == nil && seconds > 0 {
		return time.Duration(min(seconds, 86400) * float64(time.Second))
	}
	if at, err := http.ParseTime(header); err == nil {
		return max(0, time.Until(at))
	}
	return 0
}
