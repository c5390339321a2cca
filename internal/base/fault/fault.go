// Package fault is the vocabulary of failures that a tool can report.
package fault

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/lumics-mcp/lumics-mcp/internal/base/remedy"
)

// Code is the stable first word of a failed result.
type Code string

// The codes are part of the public interface.
const (
	InvalidInput    Code = "invalid_input"
	NotPermitted    Code = "not_permitted"
	NotConfigured   Code = "not_configured"
	Ambiguous       Code = "ambiguous"
	Unauthorized    Code = "unauthorized"
	Forbidden       Code = "forbidden"
	NotFound        Code = "not_found"
	Conflict        Code = "conflict"
	Locked          Code = "locked"
	RateLimited     Code = "rate_limited"
	BadRequest      Code = "bad_request"
	ServerError     Code = "server_error"
	Timeout         Code = "timeout"
	NetworkError    Code = "network_error"
	InvalidResponse Code = "invalid_response"
	OutcomeUnknown  Code = "outcome_unknown"
	NotApplied      Code = "not_applied"
	Declined        Code = "declined"
)

// Error is a failure whose message says what happened and what to do next.
type Error struct {
	Code    Code
	Message string
	// Remedy follows the message, when the next step is another tool.
	Remedy remedy.Remedy
	// Status is the HTTP status that Lumics answered with, if it did.
	Status int
	// Explained means that the reply had Lumics's own form of error, and so came from no gateway.
	Explained bool
	// HTML means that the reply was a web page.
	HTML bool
	// MayHaveApplied marks a failed write that Lumics may still have carried out.
	MayHaveApplied bool
}

func (e *Error) Error() string { return string(e.Code) + ": " + e.Message }

func New(code Code, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

func Invalid(format string, args ...any) *Error { return New(InvalidInput, format, args...) }

// Adding returns a copy of e whose message ends with one more sentence.
func (e *Error) Adding(format string, args ...any) *Error {
	longer := *e
	longer.Message += " " + fmt.Sprintf(format, args...)
	return &longer
}

// Advising returns a copy of e with a remedy. subject is empty for an action that needs none.
func (e *Error) Advising(action remedy.Action, subject string) *Error {
	advised := *e
	advised.Remedy = remedy.Remedy{Action: action, Subject: subject}
	return &advised
}

// From gives any non-nil error a code.
func From(err error) *Error {
	if known, ok := errors.AsType[*Error](err); ok {
		return known
	}
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return New(Timeout, "Lumics did not answer within the time allowed for this call. Ask for less.").Advising(remedy.RaiseLimit, "CALL_TIMEOUT_MS")
	case errors.Is(err, context.Canceled):
		return New(Timeout, "The call was cancelled before Lumics answered.")
	}
	return New(ServerError, "lumics-mcp failed: %v.", err)
}

func Is(err error, codes ...Code) bool {
	return err != nil && slices.Contains(codes, From(err).Code)
}
