package provider

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/anthropics/anthropic-sdk-go"
	"github.com/anthropics/anthropic-sdk-go/option"
	"github.com/anthropics/anthropic-sdk-go/packages/param"
)

// maxReplyTokens includes thinking. Anthropic requires a limit.
const maxReplyTokens = 16000

type anthropicProvider struct {
	endpoint
	messages anthropic.MessageService
	models   anthropic.ModelService
}

func newAnthropic(at endpoint, client *http.Client) *anthropicProvider {
	options := []option.RequestOption{
		option.WithBaseURL(at.address), option.WithAPIKey(at.key), option.WithHTTPClient(client), option.WithMaxRetries(0), option.WithoutOpenTelemetry(),
	}
	return &anthropicProvider{at, anthropic.NewMessageService(options...), anthropic.NewModelService(options...)}
}

func (p *anthropicProvider) Models(ctx context.Context) (ids []string, _ error) {
	pages := p.models.ListAutoPaging(ctx, anthropic.ModelListParams{})
	for pages.Next() {
		ids = append(ids, pages.Current().ID)
	}
	if err := pages.Err(); err != nil {
		return nil, p.failure(ctx, err, false)
	}
	return ids, nil
}

func (p *anthropicProvider) Reply(ctx context.Context, request Request, onText func(string)) (Reply, error) {
	stream := p.messages.NewStreaming(ctx, anthropicParams(request))
	defer stream.Close()
	var message anthropic.Message
	var begun, ended bool
	var err error
	for err == nil && stream.Next() {
		event := stream.Current()
		begun, ended = true, ended || event.Type == "message_stop"
		if err = message.Accumulate(event); event.Delta.Type == "text_delta" {
			onText(event.Delta.Text)
		}
	}
	used := message.Usage
	reply := Reply{Message: Message{FromModel: true}, Usage: Usage{used.InputTokens + used.CacheCreationInputTokens + used.CacheReadInputTokens, used.OutputTokens}}
	if err = errors.Join(err, stream.Err()); err != nil || !ended {
		// The output count comes last, so what there is would be too low.
		return Reply{}, p.failure(ctx, err, begun)
	}
	// Anthropic refuses a blank text block, though it may send one.
	message.Content = slices.DeleteFunc(message.Content, func(block anthropic.ContentBlockUnion) bool {
		return block.Type == "text" && strings.TrimSpace(block.Text) == ""
	})
	for _, block := range message.Content {
		reply.Message.Text += block.Text
		if block.Type == "tool_use" {
			reply.Message.Calls = append(reply.Message.Calls, Call{ID: block.ID, Name: block.Name, Arguments: string(block.Input)})
		}
	}
	if reply.Ending, err = p.ending(string(message.StopReason)); err != nil || reply.Ending != Whole {
		reply.Message.Calls = nil
		return reply, err
	}
	// Signed thinking must come back as it was.
	reply.Message.echo, err = json.Marshal(message.ToParam())
	return reply, err
}

func anthropicParams(request Request) anthropic.MessageNewParams {
	params := anthropic.MessageNewParams{
		Model: request.Model, MaxTokens: maxReplyTokens, System: []anthropic.TextBlockParam{{Text: request.System}},
		// Each round sends all that came before.
		CacheControl: anthropic.NewCacheControlEphemeralParam(),
	}
	for _, tool := range request.Tools {
		params.Tools = append(params.Tools, anthropic.ToolUnionParam{OfTool: &anthropic.ToolParam{
			Name: tool.Name, Description: anthropic.String(tool.Description), InputSchema: param.Override[anthropic.ToolInputSchemaParam](tool.Schema),
		}})
	}
	for _, message := range request.Messages {
		params.Messages = append(params.Messages, anthropicMessage(message))
	}
	return params
}

func anthropicMessage(message Message) anthropic.MessageParam {
	switch {
	case message.echo != nil:
		return param.Override[anthropic.MessageParam](message.echo)
	case message.FromModel:
		return anthropic.NewAssistantMessage(anthropic.NewTextBlock(message.Text))
	case message.Results == nil:
		return anthropic.NewUserMessage(anthropic.NewTextBlock(message.Text))
	}
	var blocks []anthropic.ContentBlockParamUnion
	for _, result := range message.Results {
		blocks = append(blocks, anthropic.NewToolResultBlock(result.CallID, result.Text, result.Failed))
	}
	return anthropic.NewUserMessage(blocks...)
}
