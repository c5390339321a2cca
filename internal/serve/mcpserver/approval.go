package mcpserver

import (
	"context"
	"encoding/json"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/tools"
)

const questionKey = "approval"

// asking puts a question as MCP's request for input.
func asking(question *tools.Question) *mcp.CallToolResult {
	form := &mcp.ElicitParams{Message: question.Text, RequestedSchema: json.RawMessage(`{"type":"object","properties":{}}`)}
	return &mcp.CallToolResult{RequestState: question.Ticket, InputRequests: mcp.InputRequestMap{questionKey: form}}
}

func answerOf(request *mcp.CallToolRequest) tools.Answer {
	switch answer, _ := request.Params.InputResponses[questionKey].(*mcp.ElicitResult); {
	case answer == nil:
		return tools.Unanswered
	case answer.Action == "accept":
		return tools.Approved
	}
	return tools.Declined
}

func canAsk(request *mcp.CallToolRequest) bool {
	capabilities := request.ClientCapabilities()
	if capabilities == nil || capabilities.Elicitation == nil {
		return false
	}
	// A client that names no mode takes forms.
	return capabilities.Elicitation.Form != nil || capabilities.Elicitation.URL == nil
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
