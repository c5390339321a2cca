package provider

import (
	"context"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
)

// notForChat is a guess by name, since the list does not say what a model does.
var notForChat = regexp.MustCompile(`embed|whisper|tts|dall-e|moderation|transcribe|realtime|imagen|gpt-image|^veo-|^sora`)

// openAIEndpoint is what Responses and Chat Completions share.
type openAIEndpoint struct {
	endpoint
	models openai.ModelService
}

// newOpenAIEndpoint also gives the options for its other services.
func newOpenAIEndpoint(at endpoint, client *http.Client) (openAIEndpoint, []option.RequestOption) {
	options := []option.RequestOption{option.WithBaseURL(at.address), option.WithHTTPClient(client), option.WithMaxRetries(0)}
	if at.key != "" {
		options = append(options, option.WithAPIKey(at.key))
	}
	return openAIEndpoint{at, openai.NewModelService(options...)}, options
}

func (p *openAIEndpoint) Models(ctx context.Context) (ids []string, _ error) {
	page, err := p.models.List(ctx)
	if err != nil {
		return nil, p.failure(ctx, err, false)
	}
	for _, model := range page.Data {
		if p.maker.Kind == Gemini {
			model.ID = strings.TrimPrefix(model.ID, "models/")
		}
		if !notForChat.MatchString(model.ID) {
			ids = append(ids, model.ID)
		}
	}
	slices.Sort(ids)
	return ids, nil
}
