package mcpserver

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/change"
	"github.com/lumics-mcp/lumics-mcp/internal/config"
	"github.com/lumics-mcp/lumics-mcp/internal/lumics/credential"
	"github.com/lumics-mcp/lumics-mcp/internal/tools"
)

const (
	approvalLife = 5 * time.Minute
	// maxQuestions is how many of one caller's may await an answer. The oldest is forgotten.
	maxQuestions = 64
	questionKey  = "approval"
	askingAgain  = "The earlier answer no longer holds: the record has changed, or the answer was too old or not for this plan.\n\n"
)

// approvals holds the questions that await an answer. A client gets only a random
// ticket, which is good once and for one subject, so there is nothing to forge or replay.
type approvals struct {
	mu    sync.Mutex
	asked []asked
}

type asked struct {
	ticket, subject string
	at              time.Time
}

func (a *approvals) issue(subject string) (ticket string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	ticket = rand.Text()
	a.asked = append(a.asked[max(0, len(a.asked)-maxQuestions+1):], asked{ticket, subject, time.Now()})
	return ticket
}

// redeem uses a ticket up, and reports whether it was good for the subject.
func (a *approvals) redeem(ticket, subject string) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	at := slices.IndexFunc(a.asked, func(question asked) bool { return question.ticket == ticket })
	if at < 0 {
		return false
	}
	question := a.asked[at]
	a.asked = slices.Delete(a.asked, at, at+1)
	return question.subject == subject && time.Since(question.at) < approvalLife
}

// inputNeeded ends a call with a question. The call is made again with the answer, so the wait holds no lock and counts against no deadline.
type inputNeeded struct{ result *mcp.CallToolResult }

func (*inputNeeded) Error() string { return "the person must be asked" }

func answerOf(request *mcp.CallToolRequest) *mcp.ElicitResult {
	answer, _ := request.Params.InputResponses[questionKey].(*mcp.ElicitResult)
	return answer
}

func refusesPlan(request *mcp.CallToolRequest) bool {
	answer := answerOf(request)
	return answer != nil && answer.Action != "accept"
}

func canAsk(request *mcp.CallToolRequest) bool {
	capabilities := request.ClientCapabilities()
	if capabilities == nil || capabilities.Elicitation == nil {
		return false
	}
	// A client that names no mode takes forms.
	return capabilities.Elicitation.Form != nil || capabilities.Elicitation.URL == nil
}

func (s service) approver(request *mcp.CallToolRequest) func(change.Question) error {
	return func(question change.Question) error {
		policy, answered := s.env.Config.Confirm, answerOf(request) != nil
		// A call that returns with a ticket was asked about, whatever its client now claims.
		askable := canAsk(request) || request.Params.RequestState != ""
		switch {
		case policy == config.ConfirmNever || policy == config.ConfirmAuto && !askable:
			return nil
		case !askable:
			return fault.New(fault.NotPermitted, "LUMICS_CONFIRM is always, but this client cannot ask the user (MCP elicitation), so nothing was sent. Use a client that can, or `lumics-mcp call` in a terminal.")
		}
		subject := fmt.Sprintf("%x", sha256.Sum256([]byte(request.Params.Name+question.Digest)))
		if s.approvals.redeem(request.Params.RequestState, subject) && answered {
			return nil
		}
		message := credential.Redact(question.Text, s.env.Config.Token)
		if answered {
			message = askingAgain + message
		}
		return &inputNeeded{&mcp.CallToolResult{
			RequestState:  s.approvals.issue(subject),
			InputRequests: mcp.InputRequestMap{questionKey: &mcp.ElicitParams{Message: message, RequestedSchema: json.RawMessage(`{"type":"object","properties":{}}`)}},
		}}
	}
}

// explainingUnasked reports a question that an older client failed to put. Our own handlers return no errors.
func (s service) explainingUnasked(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
		result, err := next(ctx, method, request)
		if call, isCall := request.(*mcp.CallToolRequest); isCall && call.Params != nil && err != nil {
			if tool, _ := tools.Named(call.Params.Name); tool.Class.NeedsConfirm() && call.Params.Name == tools.Prefix+tool.Name {
				return s.failure(fault.New(fault.Declined, "The user could not be asked (%v), so nothing was sent.", err)), nil
			}
		}
		return result, err
	}
}
