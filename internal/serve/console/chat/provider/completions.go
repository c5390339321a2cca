package provider

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"net/http"
	"slices"
	"strings"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/shared"
	"github.com/tidwall/gjson"
)

const (
	// echoField is where Gemini's OpenAI endpoint puts a thought_signature.
	echoField      = "extra_content"
	reasoningField = "reasoning_content"
)

// completionsProvider speaks Chat Completions, as Gemini and compatible servers do.
type completionsProvider struct {
	openAIEndpoint
	completions openai.ChatCompletionService
}

func newCompletions(at endpoint, client *http.Client) *completionsProvider {
	base, options := newOpenAIEndpoint(at, client)
	return &completionsProvider{base, openai.NewChatCompletionService(options...)}
}

func (p *completionsProvider) Reply(ctx context.Context, request Request, onText func(string)) (Reply, error) {
	params, err := completionsParams(request)
	if err != nil {
		return Reply{}, err
	}
	stream := p.completions.NewStreaming(ctx, params)
	defer stream.Close()
	reply := Reply{Message: Message{FromModel: true}}
	var text, reasoning strings.Builder
	var calls callParts
	var begun bool
	var finish string
	for stream.Next() {
		chunk := stream.Current()
		if !begun && gjson.Get(chunk.RawJSON(), "system_fingerprint").Str == ollamaFingerprint {
			if err := p.checkOllamaContext(ctx, request); err != nil {
				return Reply{}, err
			}
		}
		begun = true
		if used := chunk.Usage; used.PromptTokens > 0 {
			// Gemini counts thinking only in the total.
			reply.Usage = Usage{used.PromptTokens, max(used.CompletionTokens, used.TotalTokens-used.PromptTokens)}
		}
		for _, choice := range chunk.Choices {
			if piece := choice.Delta.Content + choice.Delta.Refusal; piece != "" {
				text.WriteString(piece)
				onText(piece)
			}
			for _, part := range choice.Delta.ToolCalls {
				calls.add(part)
			}
			if piece := gjson.Get(choice.Delta.RawJSON(), reasoningField); piece.Type == gjson.String {
				reasoning.WriteString(piece.Str)
				reply.Message.reasoning = new(reasoning.String())
			}
			reply.Message.echo = echoIn(choice.Delta.RawJSON(), reply.Message.echo)
			// A stop that follows does not mend a reply that was cut or broken off.
			if ending, broken := p.ending(finish); finish == "" || broken == nil && ending == Whole {
				finish = cmp.Or(choice.FinishReason, finish)
			}
		}
	}
	if err := stream.Err(); err != nil || finish == "" {
		return Reply{}, p.failure(ctx, err, begun)
	}
	reply.Message.Text = text.String()
	if reply.Ending, err = p.ending(finish); err != nil {
		return Reply{Usage: reply.Usage}, err
	} else if reply.Ending == Whole {
		reply.Message.Calls = calls.whole()
	}
	return reply, nil
}

func echoIn(object string, otherwise json.RawMessage) json.RawMessage {
	if echo := gjson.Get(object, echoField); echo.IsObject() {
		return json.RawMessage(echo.Raw)
	}
	return otherwise
}

// callParts joins the pieces of calls. The SDK's accumulator goes by index alone, and so would
// merge the calls of servers that give them all index 0 or none; it also drops the echo.
type callParts struct {
	calls []*Call
	open  map[int64]*Call
}

func (c *callParts) add(part openai.ChatCompletionChunkChoiceDeltaToolCall) {
	call := c.open[part.Index]
	if call == nil || part.ID != "" && call.ID != "" && part.ID != call.ID || part.ID == "" && part.Function.Name != "" && json.Valid([]byte(call.Arguments)) {
		if c.open == nil {
			c.open = map[int64]*Call{}
		}
		call = new(Call)
		c.calls, c.open[part.Index] = append(c.calls, call), call
	}
	call.ID, call.Name = cmp.Or(call.ID, part.ID), cmp.Or(call.Name, part.Function.Name)
	call.Arguments += part.Function.Arguments
	call.echo = echoIn(part.RawJSON(), call.echo)
}

func (c *callParts) whole() (calls []Call) {
	for _, call := range c.calls {
		call.ID = cmp.Or(call.ID, "call_"+rand.Text())
		calls = append(calls, *call)
	}
	return calls
}

func completionsParams(request Request) (openai.ChatCompletionNewParams, error) {
	params := openai.ChatCompletionNewParams{
		Model: request.Model, Messages: []openai.ChatCompletionMessageParamUnion{openai.SystemMessage(request.System)},
		StreamOptions: openai.ChatCompletionStreamOptionsParam{IncludeUsage: openai.Bool(true)},
	}
	for _, tool := range request.Tools {
		function := shared.FunctionDefinitionParam{Name: tool.Name, Description: openai.String(tool.Description)}
		if err := json.Unmarshal(tool.Schema, &function.Parameters); err != nil {
			return params, err
		}
		params.Tools = append(params.Tools, openai.ChatCompletionFunctionTool(function))
	}
	// A server that sends reasoning may want the field in every message of the model's, and one that does not may refuse it.
	reasons := slices.ContainsFunc(request.Messages, func(m Message) bool { return m.reasoning != nil })
	for _, message := range request.Messages {
		if reasons && message.reasoning == nil {
			message.reasoning = new("")
		}
		switch {
		case message.FromModel:
			params.Messages = append(params.Messages, openai.ChatCompletionMessageParamUnion{OfAssistant: assistantMessage(message)})
		case message.Results == nil:
			params.Messages = append(params.Messages, openai.UserMessage(message.Text))
		}
		for _, result := range message.Results {
			params.Messages = append(params.Messages, openai.ToolMessage(result.Text, result.CallID))
		}
	}
	return params, nil
}

func assistantMessage(message Message) *openai.ChatCompletionAssistantMessageParam {
	var assistant openai.ChatCompletionAssistantMessageParam
	if message.Text != "" {
		assistant.Content.OfString = openai.String(message.Text)
	}
	extra := map[string]any{}
	if message.echo != nil {
		extra[echoField] = message.echo
	}
	if message.reasoning != nil {
		extra[reasoningField] = *message.reasoning
	}
	assistant.SetExtraFields(extra)
	for _, call := range message.Calls {
		function := openai.ChatCompletionMessageFunctionToolCallParam{ID: call.ID}
		function.Function.Name, function.Function.Arguments = call.Name, call.Arguments
		// Some servers parse the history's arguments, and would refuse every later request.
		if !json.Valid([]byte(call.Arguments)) {
			function.Function.Arguments = "{}"
		}
		if call.echo != nil {
			function.SetExtraFields(map[string]any{echoField: call.echo})
		}
		assistant.ToolCalls = append(assistant.ToolCalls, openai.ChatCompletionMessageToolCallUnionParam{OfFunction: &function})
	}
	return &assistant
}
