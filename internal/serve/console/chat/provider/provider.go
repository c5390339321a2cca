// Package provider speaks to language models through their makers' SDKs, in one vocabulary.
// It builds the SDKs' services and not their clients, which would take keys and addresses from the environment.
package provider

import (
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"time"
)

// Kind names a provider. It is stored.
type Kind string

const (
	Anthropic  Kind = "anthropic"
	OpenAI     Kind = "openai"
	Gemini     Kind = "gemini"
	Compatible Kind = "compatible"
)

// Maker is what is known of a Kind.
type Maker struct {
	Kind  Kind
	Title string
	// Address is the usual one. A maker without one needs no key.
	Address string
}

var Makers = []Maker{
	{Anthropic, "Anthropic", "https://api.anthropic.com"},
	{OpenAI, "OpenAI", "https://api.openai.com/v1"},
	{Gemini, "Gemini", "https://generativelanguage.googleapis.com/v1beta/openai"},
	{Compatible, "OpenAI-compatible server", ""},
}

func MakerOf(kind Kind) (Maker, bool) {
	if at := slices.IndexFunc(Makers, func(m Maker) bool { return m.Kind == kind }); at >= 0 {
		return Makers[at], true
	}
	return Maker{}, false
}

func (m Maker) NeedsKey() bool { return m.Address != "" }

// Provider is one address with its key. Its errors say what to do, and hold no key.
type Provider interface {
	// Models lists the ids of the models that may chat.
	Models(ctx context.Context) ([]string, error)
	// Reply asks once, and passes on the text as it comes. A failure is not retried.
	Reply(ctx context.Context, request Request, onText func(string)) (Reply, error)
}

// MaxSilence is how long a provider that New makes may send nothing. It leaves a model time to load, or to think.
var MaxSilence = 5 * time.Minute

// New sends nothing.
func New(kind Kind, address, key string) Provider {
	maker, _ := MakerOf(kind)
	at := endpoint{maker, address, key, MaxSilence}
	client := &http.Client{Transport: at}
	switch kind {
	case Anthropic:
		return newAnthropic(at, client)
	case OpenAI:
		return newResponses(at, client)
	default:
		return newCompletions(at, client)
	}
}

type Request struct {
	Model, System string
	Tools         []Tool
	Messages      []Message
}

type Tool struct {
	Name, Description string
	Schema            json.RawMessage
}

// Message is the person's text, the results of the calls before it, or the model's text and calls.
type Message struct {
	FromModel bool
	Text      string
	Calls     []Call
	Results   []Result
	// These are what a provider wants back with a message of its own, so a history suits only the provider that made it.
	echo      json.RawMessage
	reasoning *string
	output    output
}

type Call struct {
	ID, Name string
	// Arguments is as the model wrote it, and may not be JSON.
	Arguments string
	// echo holds Gemini's thought_signature, without which it refuses the next request.
	echo json.RawMessage
}

type Result struct {
	CallID, Text string
	Failed       bool
}

// Ending is why a reply ended.
type Ending int

const (
	Whole Ending = iota
	// TooLong and Refused replies have no calls, since the last may be cut.
	TooLong
	Refused
)

// endings has the reasons for stopping that providers give, in lower case. Any other means that the reply was broken off.
var endings = map[string]Ending{
	"stop": Whole, "tool_calls": Whole, "function_call": Whole, "end_turn": Whole, "tool_use": Whole, "stop_sequence": Whole, "eos": Whole, "eos_token": Whole, "completed": Whole,
	"length": TooLong, "max_tokens": TooLong, "max_output_tokens": TooLong, "model_length": TooLong, "model_context_window_exceeded": TooLong,
	"content_filter": Refused, "refusal": Refused,
}

type Reply struct {
	Message Message
	Ending  Ending
	Usage   Usage
}

// Usage is the provider's count of tokens, or zero if it gave none. Input includes cached ones.
type Usage struct{ Input, Output int64 }
