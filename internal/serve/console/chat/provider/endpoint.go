package provider

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
	"github.com/lumics-mcp/lumics-mcp/internal/lumics/credential"
)

const (
	maxErrorBytes = 64 << 10
	maxQuoteBytes = 300

	noCredit, addCredit = "says that the account has no credit left", "Add credit with the provider, or choose another in Settings."
	tooLong, shorten    = "finds the conversation too long for this model", "Clear it and ask again, or choose a model with a larger context."
)

var (
	aboutLength    = regexp.MustCompile(`(?i)context.(length|window|size)|prompt is too long|too many tokens|exceeds the maximum number of tokens`)
	aboutCredit    = regexp.MustCompile(`(?i)insufficient_quota|credit balance|billing_error`)
	aboutKey       = regexp.MustCompile(`(?i)api.key`)
	aboutTools     = regexp.MustCompile(`(?i)not support (tools|function)`)
	aboutWorkspace = regexp.MustCompile(`(?i)anthropic-workspace-id`)
	// aboutQuestion is what a model's template says once Ollama has cut the conversation.
	aboutQuestion = regexp.MustCompile(`(?i)no user query found`)
)

// endpoint carries an SDK's requests and words their failures, which providers write in more shapes than the SDKs read.
type endpoint struct {
	maker        Maker
	address, key string
	maxSilence   time.Duration
}

// refusal is a failure that is already worded.
type refusal string

func (r refusal) Error() string { return string(r) }

// RoundTrip fails on a redirect too, so that the key follows none.
func (e endpoint) RoundTrip(request *http.Request) (*http.Response, error) {
	ctx, release := context.WithCancelCause(request.Context())
	silence := time.AfterFunc(e.maxSilence, func() {
		release(e.refusal("sent nothing for "+spanOf(e.maxSilence), "", "Try again, or choose a faster model."))
	})
	response, err := http.DefaultTransport.RoundTrip(request.WithContext(ctx))
	if silence.Stop(); err != nil {
		defer release(nil)
		if silent, is := errors.AsType[refusal](context.Cause(ctx)); is {
			return nil, silent
		}
		return nil, e.refusal("cannot be reached at "+e.address, err.Error(), "Check the address in Settings, the network and, if it runs on your machine, that it is started.")
	}
	response.Body = &watchedBody{response.Body, ctx, release, silence, e.maxSilence}
	if response.StatusCode < http.StatusMultipleChoices {
		// Only a reply is posted for, and each is streamed.
		if request.Method == http.MethodPost {
			response.Body = e.checked(response.Body)
		}
		return response, nil
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(io.LimitReader(response.Body, maxErrorBytes)) // The status says enough without it.
	what, advice := explain(response, string(body))
	return nil, e.refusal(fmt.Sprintf("%s (HTTP %d)", what, response.StatusCode), messageIn(string(body)), advice)
}

func spanOf(span time.Duration) string {
	if span < time.Minute {
		return span.String()
	}
	return words.Count(int(span.Minutes()), "minute")
}

func explain(response *http.Response, body string) (what, advice string) {
	what, advice = explainWords(body)
	switch status := response.StatusCode; {
	case status < http.StatusBadRequest:
		return "redirects to another address", "A key goes only to the address that it was saved for: give the final address in Settings."
	case status == http.StatusTooManyRequests && !aboutCredit.MatchString(body):
		wait := "a minute"
		if seconds, err := strconv.Atoi(response.Header.Get("Retry-After")); err == nil && seconds > 0 {
			wait = words.Count(seconds, "second")
		}
		return "is limiting requests", "Wait " + wait + ", and try again."
	case what != "":
		return what, advice
	case status == http.StatusPaymentRequired:
		return noCredit, addCredit
	case status == http.StatusUnauthorized || status == http.StatusBadRequest && aboutKey.MatchString(body):
		return "refused the key", "Save a valid one in Settings."
	case status == http.StatusForbidden:
		return "does not allow this", "Check what the key may use, or choose another model."
	case status == http.StatusNotFound:
		return "does not know this model or address", "Choose another model, or check the address in Settings."
	case status == http.StatusRequestEntityTooLarge:
		return tooLong, shorten
	case status >= http.StatusInternalServerError && messageIn(body) != "":
		return "reported an error", "Try again, or choose another model."
	case status >= http.StatusInternalServerError:
		return "is overloaded or failing", "Try again in a moment."
	}
	return "refused the request", "Choose another model, or clear the conversation."
}

// explainWords knows the errors that their words tell, whatever the status. It is empty for any other.
func explainWords(body string) (what, advice string) {
	switch {
	case aboutCredit.MatchString(body):
		return noCredit, addCredit
	case aboutWorkspace.MatchString(body):
		return "needs a key that belongs to one workspace", "Chat sends no workspace id. In the Claude Console, create a key for a single workspace, and save that in Settings."
	case aboutQuestion.MatchString(body):
		return "dropped your question, since the model's context is too small", raiseContext
	case aboutLength.MatchString(body):
		return tooLong, shorten
	case aboutTools.MatchString(body):
		return "says that this model cannot use tools", "Choose another model."
	}
	return "", ""
}

// brokenOff words an error that came after a status of success.
func (e endpoint) brokenOff(report string) refusal {
	what, advice := explainWords(report)
	return e.refusal(cmp.Or(what, "broke off its reply"), messageIn(report), cmp.Or(advice, "Try again."))
}

// messageIn finds the provider's own words, which are the whole body unless its shape is known. A web page has none.
func messageIn(body string) string {
	if gjson.Valid(body) {
		for _, value := range gjson.GetMany(body, "error.message", "0.error.message", "response.error.message", "error", "message", "detail", "detail.message", "detail.0.msg", "@this") {
			if value.Str != "" {
				body = value.Str
				break
			}
		}
	} else if strings.HasPrefix(strings.TrimSpace(body), "<") || !utf8.ValidString(body) {
		return ""
	}
	return strings.Join(strings.Fields(body), " ")
}

func (e endpoint) refusal(what, quote, advice string) refusal {
	text := e.maker.Title + " " + what
	if !e.maker.NeedsKey() {
		text = "The " + text
	}
	if quote != "" {
		text += ": " + strings.TrimRight(words.Clip(credential.Redact(quote, e.key), maxQuoteBytes), ". \n")
	}
	return refusal(words.Visible(text + ". " + advice))
}

// ending reads why a reply stopped. Gemini adds detail after a colon.
func (e endpoint) ending(reason string) (Ending, error) {
	name, _, _ := strings.Cut(strings.ToLower(reason), ":")
	ending, known := endings[name]
	if !known {
		return ending, e.refusal("broke off its reply", reason, "Try again.")
	}
	return ending, nil
}

// failure words an SDK's error, or with a nil one, a stream that ended early.
func (e endpoint) failure(ctx context.Context, err error, begun bool) error {
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return e.refusal("did not answer in time at "+e.address, "", "Try again, or check the address in Settings.")
	} else if ctx.Err() != nil {
		return ctx.Err()
	}
	if worded, is := errors.AsType[refusal](err); is {
		return worded
	}
	if _, is := errors.AsType[*url.Error](err); is || !begun {
		return e.refusal("gave an answer that cannot be read at "+e.address, "", "Check the address in Settings: "+cmp.Or(e.maker.Address, "one that ends in /v1")+" is usual.")
	}
	return e.refusal("broke off its reply", "", "Try again.")
}
