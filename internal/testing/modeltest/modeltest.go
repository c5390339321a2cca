// Package modeltest is a scripted language model on loopback, in each provider's wire format. It uses no SDK.
package modeltest

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tidwall/gjson"
)

// Key is the one that the server accepts.
const Key = "sk-test-0123456789abcdef"

// Each reply reports this many tokens.
const (
	InputTokens  = 100
	OutputTokens = 20
)

// Dialect is a wire format, named like the provider that speaks it.
type Dialect string

const (
	Anthropic Dialect = "anthropic"
	// OpenAI is the Responses API. It must be told to store nothing, and requires its encrypted reasoning back.
	OpenAI Dialect = "openai"
	// Gemini sends each call whole with no index, and requires the first one's thought_signature back.
	Gemini Dialect = "gemini"
	// Compatible needs no key, gives calls no id, counts no tokens, and requires any reasoning_content back.
	Compatible Dialect = "compatible"
)

var Dialects = []Dialect{Anthropic, OpenAI, Gemini, Compatible}

type Call struct{ Name, Arguments string }

// Turn is one reply.
type Turn struct {
	Text  string
	Calls []Call
	// Reasoning is sent as reasoning_content, in Chat Completions.
	Reasoning string
	// Pause comes before each event.
	Pause time.Duration
	// Status, with Body and Header, is sent in place of a stream.
	Status int
	Body   string
	Header http.Header
	// End is how the stream ends.
	End End
	// Reason, if set, is given as why a stream that ends cleanly has stopped.
	Reason string
	// From makes the turn from the text of the latest tool result.
	From func(result string) Turn
}

type End int

const (
	Finished End = iota
	TooLong
	// Closed ends the response cleanly but early, and Dropped cuts the connection.
	Closed
	Dropped
	ErrorEvent
	// Stalled waits until the client leaves.
	Stalled
	// Mute does so before it has sent even a status.
	Mute
)

type Request struct {
	Header http.Header
	Body   gjson.Result
}

// Results returns the texts of the tool results that a request carries.
func (r Request) Results() (texts []string) {
	for _, output := range r.Body.Get(`input.#(type=="function_call_output")#.output`).Array() {
		texts = append(texts, output.Str)
	}
	for _, message := range r.Body.Get("messages").Array() {
		if message.Get("role").Str == "tool" {
			texts = append(texts, message.Get("content").Str)
		}
		for _, text := range message.Get(`content.#(type=="tool_result")#.content.0.text`).Array() {
			texts = append(texts, text.Str)
		}
	}
	return texts
}

type Server struct {
	// URL is the address to give a provider.
	URL     string
	dialect Dialect
	t       testing.TB

	mu       sync.Mutex
	script   []Turn
	requests []Request
	// reasoning is what was sent with calls, and ollamaContext is set if the server passes for Ollama.
	reasoning     []string
	ollamaContext int
}

// Start serves until the test ends. A request that the provider would refuse fails the test.
func Start(t testing.TB, dialect Dialect, script ...Turn) *Server {
	s := &Server{dialect: dialect, t: t, script: script}
	routes := http.NewServeMux()
	routes.HandleFunc("GET /v1/models", s.authorised(s.models))
	routes.HandleFunc("GET /api/ps", s.loaded)
	routes.HandleFunc("POST /v1/"+cmp.Or(map[Dialect]string{Anthropic: "messages", OpenAI: "responses"}[dialect], "chat/completions"), s.authorised(s.reply))
	server := httptest.NewServer(routes)
	t.Cleanup(server.Close)
	if s.URL = server.URL; dialect != Anthropic {
		s.URL += "/v1"
	}
	return s
}

// Then adds to the script.
func (s *Server) Then(turns ...Turn) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.script = append(s.script, turns...)
}

// AsOllama has a Compatible server pass for an Ollama that runs large-1 with a context of so many tokens.
func (s *Server) AsOllama(context int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.ollamaContext = context
}

func (s *Server) loaded(w http.ResponseWriter, _ *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ollamaContext == 0 {
		s.t.Error("a server that is not Ollama was asked for /api/ps")
	}
	fmt.Fprintf(w, `{"models":[{"name":"other:latest","context_length":2048},{"name":"large-1:latest","context_length":%d}]}`, s.ollamaContext)
}

// Requests returns those for replies so far.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.requests[:len(s.requests):len(s.requests)]
}

func (s *Server) authorised(next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		key := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
		if s.dialect == Anthropic {
			key = r.Header.Get("X-Api-Key")
		}
		w.Header().Set("Content-Type", "application/json")
		switch {
		case s.dialect == Anthropic && r.Header.Get("Anthropic-Version") == "":
			s.t.Error("no anthropic-version")
		case key == Key || s.dialect == Compatible:
			next(w, r)
		case s.dialect == Gemini:
			http.Error(w, `[{"error":{"code":400,"message":"API key not valid.","status":"INVALID_ARGUMENT"}}]`, http.StatusBadRequest)
		default:
			http.Error(w, fmt.Sprintf(`{"type":"error","error":{"type":"authentication_error","message":"Incorrect API key provided: %s"}}`, key), http.StatusUnauthorized)
		}
	}
}

// models lists large-1 and small-1, each dialect with its own awkwardness.
func (s *Server) models(w http.ResponseWriter, r *http.Request) {
	switch {
	case s.dialect == Anthropic && r.FormValue("after_id") == "":
		fmt.Fprint(w, `{"data":[{"type":"model","id":"large-1"}],"has_more":true,"first_id":"large-1","last_id":"large-1"}`)
	case s.dialect == Anthropic:
		fmt.Fprint(w, `{"data":[{"type":"model","id":"small-1"}],"has_more":false,"first_id":"small-1","last_id":"small-1"}`)
	default:
		prefix := map[Dialect]string{Gemini: "models/"}[s.dialect]
		fmt.Fprintf(w, `{"object":"list","data":[{"id":"%ssmall-1","object":"model"},{"id":"%[1]stext-embedding-1","object":"model"},{"id":"%[1]slarge-1","object":"model"}]}`, prefix)
	}
}

func (s *Server) reply(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	request := Request{r.Header, gjson.ParseBytes(body)}
	s.mu.Lock()
	if fault := s.faultIn(request.Body); fault != "" {
		s.t.Errorf("%s would refuse this request, as %s: %s", s.dialect, fault, request.Body.Get("[messages,input]").Raw)
	}
	s.requests = append(s.requests, request)
	turn, number := Turn{Status: http.StatusInternalServerError, Body: `{"error":{"message":"the script has ended"}}`}, len(s.requests)
	if len(s.script) > 0 {
		turn, s.script = s.script[0], s.script[1:]
	}
	if turn.Reasoning != "" && turn.Calls != nil {
		s.reasoning = append(s.reasoning, turn.Reasoning)
	}
	ollama := s.ollamaContext > 0
	s.mu.Unlock()
	if turn.End == Mute {
		<-r.Context().Done()
		return
	}
	if results := request.Results(); turn.From != nil && results != nil {
		turn = turn.From(results[len(results)-1])
	}
	if turn.Status != 0 {
		maps.Copy(w.Header(), turn.Header)
		w.WriteHeader(turn.Status)
		fmt.Fprint(w, turn.Body)
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	out := stream{w, r, turn, number}
	switch s.dialect {
	case Anthropic:
		out.anthropic()
	case OpenAI:
		out.responses(request.Body.Get(`include.#(=="reasoning.encrypted_content")`).Exists())
	default:
		out.completions(s.dialect, ollama)
	}
}

// faultIn applies the rules that a history must keep: every call is answered at once, and signatures come back. It needs the lock.
func (s *Server) faultIn(body gjson.Result) string {
	if !body.Get("stream").Bool() || body.Get("model").Str == "" || s.dialect == Anthropic && body.Get("max_tokens").Int() == 0 {
		return "it lacks stream, model or max_tokens"
	}
	if s.dialect == OpenAI {
		return faultInResponses(body)
	}
	var waiting []gjson.Result
	for _, message := range body.Get("messages").Array() {
		answers := message.Get(`content.#(type=="tool_result")#.tool_use_id`).Array()
		if message.Get("role").Str == "tool" {
			answers = []gjson.Result{message.Get("tool_call_id")}
		}
		for _, id := range answers {
			if len(waiting) == 0 || id.Str == "" || waiting[0].Str != id.Str {
				return "a result answers no call"
			}
			waiting = waiting[1:]
		}
		if len(answers) > 0 {
			continue
		}
		if len(waiting) > 0 {
			return "a call has no result"
		}
		waiting = append(message.Get(`content.#(type=="tool_use")#.id`).Array(), message.Get("tool_calls.#.id").Array()...)
		signed := cmp.Or(message.Get("content.0.signature").Str, message.Get("tool_calls.0.extra_content.google.thought_signature").Str)
		switch {
		case len(waiting) > 0 && (s.dialect == Anthropic || s.dialect == Gemini) && signed != signature:
			return "the signature is missing"
		case len(waiting) > 0 && s.reasoning != nil && !slices.Contains(s.reasoning, message.Get("reasoning_content").Str):
			return "reasoning_content is missing"
		case len(waiting) == 0 && cmp.Or(message.Get("content").Str, message.Get(`content.#(type=="text").text`).Str) == "":
			return "a message is empty"
		}
	}
	if len(waiting) > 0 {
		return "a call has no result"
	}
	return ""
}
