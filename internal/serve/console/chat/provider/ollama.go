package provider

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

const (
	ollamaFingerprint = "fp_ollama"
	// leastContext holds the instructions, the tool list and one tool's result.
	leastContext = 8192
	// bytesPerToken is more than is usual for JSON, so a request that fits is seldom taken not to.
	bytesPerToken = 4
	ollamaWait    = 5 * time.Second
	raiseContext  = "Set Context length to 32k or more in Ollama's settings, or start it with OLLAMA_CONTEXT_LENGTH=32768, and try again."
)

// checkOllamaContext fails if the request outgrows the model's context. Ollama then drops the oldest messages
// without a word, and Chat Completions has no way to ask for more room. A context that is not known passes.
func (e endpoint) checkOllamaContext(ctx context.Context, request Request) error {
	size, needed := e.ollamaContext(ctx, request.Model), int64(request.size()/bytesPerToken)
	switch {
	case size == 0 || size >= max(needed, leastContext):
		return nil
	case size < leastContext:
		return refusal(fmt.Sprintf("Ollama runs this model with a context of %d tokens, which the tools nearly fill, so it would drop your question. %s", size, raiseContext))
	}
	return refusal(fmt.Sprintf("Ollama runs this model with a context of %d tokens, and drops the start of this conversation of about %d. Clear it, or raise Context length in Ollama's settings (OLLAMA_CONTEXT_LENGTH).", size, needed))
}

// ollamaContext is in tokens, or zero. Only a model that is loaded has one. The key is not sent, since it was saved for another path.
func (e endpoint) ollamaContext(ctx context.Context, model string) int64 {
	ctx, cancel := context.WithTimeout(ctx, ollamaWait)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, strings.TrimSuffix(e.address, "/v1")+"/api/ps", nil)
	if err != nil {
		return 0
	}
	response, err := e.RoundTrip(request)
	if err != nil {
		return 0
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(io.LimitReader(response.Body, maxErrorBytes)) // What is missing is not known.
	for _, loaded := range gjson.GetBytes(body, "models").Array() {
		if name := loaded.Get("name").Str; strings.EqualFold(name, model) || strings.EqualFold(name, model+":latest") {
			return loaded.Get("context_length").Int()
		}
	}
	return 0
}

// size counts the bytes that a model reads.
func (r Request) size() int {
	size := len(r.System)
	for _, tool := range r.Tools {
		size += len(tool.Name) + len(tool.Description) + len(tool.Schema)
	}
	for _, message := range r.Messages {
		size += len(message.Text)
		for _, call := range message.Calls {
			size += len(call.Name) + len(call.Arguments)
		}
		for _, result := range message.Results {
			size += len(result.Text)
		}
	}
	return size
}
