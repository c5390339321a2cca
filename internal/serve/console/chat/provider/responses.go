package provider

import (
	"context"
	"encoding/json"
	"net/http"
	"regexp"
	"strings"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/packages/param"
	"github.com/openai/openai-go/v3/responses"
)

var aboutEncryption = regexp.MustCompile(`(?i)encrypted content is not supported`)

// responsesProvider speaks OpenAI's Responses API, the only one in which its reasoning models take tools.
// Nothing is stored there, so reasoning comes encrypted and is sent back with the history.
type responsesProvider struct {
	openAIEndpoint
	responses responses.ResponseService
}

func newResponses(at endpoint, client *http.Client) *responsesProvider {
	base, options := newOpenAIEndpoint(at, client)
	return &responsesProvider{base, responses.NewResponseService(options...)}
}

func (p *responsesProvider) Reply(ctx context.Context, request Request, onText func(string)) (Reply, error) {
	params, err := responsesParams(request)
	if err != nil {
		return Reply{}, err
	}
	reply, err := p.ask(ctx, params, onText)
	// A model that does not reason may refuse to be asked for its reasoning, and the list does not say which do.
	if err != nil && aboutEncryption.MatchString(err.Error()) {
		params.Include = nil
		return p.ask(ctx, params, onText)
	}
	return reply, err
}

func (p *responsesProvider) ask(ctx context.Context, params responses.ResponseNewParams, onText func(string)) (Reply, error) {
	stream := p.responses.NewStreaming(ctx, params)
	defer stream.Close()
	var text strings.Builder
	var items []responses.ResponseOutputItemUnion
	var begun bool
	for stream.Next() {
		event := stream.Current()
		switch begun = true; event.Type {
		case "response.output_item.added":
			if event.Item.Type == "message" && text.Len() > 0 {
				text.WriteString("\n\n")
				onText("\n\n")
			}
		case "response.output_text.delta", "response.refusal.delta":
			text.WriteString(event.Delta)
			onText(event.Delta)
		case "response.output_item.done":
			items = append(items, event.Item)
		case "response.completed", "response.incomplete", "response.failed":
			used, reason := event.Response.Usage, event.Response.IncompleteDetails.Reason
			if reason == "" {
				reason = string(event.Response.Status)
			}
			reply := Reply{Message: Message{FromModel: true, Text: text.String()}, Usage: Usage{used.InputTokens, used.OutputTokens}}
			var err error
			if reply.Ending, err = p.ending(reason); err == nil && reply.Ending == Whole {
				reply.Message.Calls, reply.Message.output = callsIn(items), outputOf(params.Model, items)
			}
			return reply, err
		}
	}
	return Reply{}, p.failure(ctx, stream.Err(), begun)
}

func callsIn(items []responses.ResponseOutputItemUnion) (calls []Call) {
	for _, item := range items {
		if item.Type == "function_call" {
			call := item.AsFunctionCall()
			calls = append(calls, Call{ID: call.CallID, Name: call.Name, Arguments: call.Arguments})
		}
	}
	return calls
}

// output is a reply's items as they came. Only the model that wrote them can read their reasoning.
type output struct {
	model string
	items []json.RawMessage
}

// outputOf is empty if some reasoning came without its content: OpenAI would look for that among what it has stored.
func outputOf(model string, items []responses.ResponseOutputItemUnion) output {
	kept := output{model: model}
	for _, item := range items {
		if item.Type == "reasoning" && item.EncryptedContent == "" {
			return output{}
		}
		kept.items = append(kept.items, json.RawMessage(item.RawJSON()))
	}
	return kept
}

func responsesParams(request Request) (responses.ResponseNewParams, error) {
	params := responses.ResponseNewParams{
		Model: request.Model, Instructions: openai.String(request.System), Store: openai.Bool(false),
		Include: []responses.ResponseIncludable{responses.ResponseIncludableReasoningEncryptedContent},
	}
	for _, tool := range request.Tools {
		// Strict is the default here, and would make every optional argument required.
		function := responses.FunctionToolParam{Name: tool.Name, Description: openai.String(tool.Description), Strict: openai.Bool(false)}
		if err := json.Unmarshal(tool.Schema, &function.Parameters); err != nil {
			return params, err
		}
		params.Tools = append(params.Tools, responses.ToolUnionParam{OfFunction: &function})
	}
	for _, message := range request.Messages {
		params.Input.OfInputItemList = append(params.Input.OfInputItemList, inputItems(message, request.Model)...)
	}
	return params, nil
}

func inputItems(message Message, model string) (items []responses.ResponseInputItemUnionParam) {
	if message.output.items != nil && message.output.model == model {
		for _, item := range message.output.items {
			items = append(items, param.Override[responses.ResponseInputItemUnionParam](item))
		}
		return items
	}
	role := responses.EasyInputMessageRoleUser
	if message.FromModel {
		role = responses.EasyInputMessageRoleAssistant
	}
	if message.Text != "" {
		items = append(items, responses.ResponseInputItemParamOfMessage(message.Text, role))
	}
	for _, call := range message.Calls {
		items = append(items, responses.ResponseInputItemParamOfFunctionCall(call.Arguments, call.ID, call.Name))
	}
	for _, result := range message.Results {
		item := responses.ResponseInputItemParamOfFunctionCallOutput(result.Text)
		item.OfFunctionCallOutput.CallID = openai.String(result.CallID)
		items = append(items, item)
	}
	return items
}
