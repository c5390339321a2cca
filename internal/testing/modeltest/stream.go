package modeltest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"time"
)

const (
	signature  = "c2lnbmVk"
	pieceRunes = 7
)

// stream writes one turn as server-sent events.
type stream struct {
	w http.ResponseWriter
	r *http.Request
	Turn
	number int
}

// pieces cuts text into short JSON strings.
func pieces(text string) (quoted []string) {
	for piece := range slices.Chunk([]rune(text), pieceRunes) {
		quoted = append(quoted, quote(string(piece)))
	}
	return quoted
}

func quote(text string) string {
	quoted, _ := json.Marshal(text)
	return string(quoted)
}

// interleaved gives a piece of each call's arguments in turn.
func (s stream) interleaved(send func(call int, piece string)) {
	for at, more := 0, true; more; at++ {
		more = false
		for i, call := range s.Calls {
			if all := pieces(call.Arguments); at < len(all) {
				send(i, all[at])
				more = true
			}
		}
	}
}

func (s stream) write(format string, args ...any) {
	time.Sleep(s.Pause)
	fmt.Fprintf(s.w, format+"\n\n", args...)
	_ = http.NewResponseController(s.w).Flush()
}

// breaks ends the stream early if the turn says so.
func (s stream) breaks(errorEvent string) bool {
	switch s.End {
	case Finished, TooLong:
		return false
	case Dropped:
		panic(http.ErrAbortHandler)
	case ErrorEvent:
		s.write("%s", errorEvent)
	case Stalled:
		<-s.r.Context().Done()
	}
	return true
}

func (s stream) anthropic() {
	event := func(name, fields string, args ...any) {
		s.write("event: %s\ndata: {\"type\":%[1]q%s}", name, fmt.Sprintf(fields, args...))
	}
	event("message_start", `,"message":{"id":"msg_%d","type":"message","role":"assistant","content":[],"stop_reason":null,"usage":{"input_tokens":%d,"cache_read_input_tokens":60,"cache_creation_input_tokens":30,"output_tokens":1}}`, s.number, InputTokens-90)
	event("ping", "")
	event("content_block_start", `,"index":0,"content_block":{"type":"thinking","thinking":"","signature":""}`)
	event("content_block_delta", `,"index":0,"delta":{"type":"thinking_delta","thinking":"Let me see."}`)
	event("content_block_delta", `,"index":0,"delta":{"type":"signature_delta","signature":%q}`, signature)
	event("content_block_stop", `,"index":0`)
	event("content_block_start", `,"index":1,"content_block":{"type":"text","text":""}`)
	for _, piece := range pieces(s.Text) {
		event("content_block_delta", `,"index":1,"delta":{"type":"text_delta","text":%s}`, piece)
	}
	event("content_block_stop", `,"index":1`)
	reason := "end_turn"
	for i, call := range s.Calls {
		reason = "tool_use"
		event("content_block_start", `,"index":%d,"content_block":{"type":"tool_use","id":"toolu_%d_%d","name":%q,"input":{}}`, i+2, s.number, i, call.Name)
	}
	s.interleaved(func(call int, piece string) {
		event("content_block_delta", `,"index":%d,"delta":{"type":"input_json_delta","partial_json":%s}`, call+2, piece)
	})
	if s.breaks("event: error\n" + `data: {"type":"error","error":{"type":"overloaded_error","message":"Overloaded"}}`) {
		return
	}
	for i := range s.Calls {
		event("content_block_stop", `,"index":%d`, i+2)
	}
	if s.End == TooLong {
		reason = "max_tokens"
	}
	event("message_delta", `,"delta":{"stop_reason":%q,"stop_sequence":null},"usage":{"output_tokens":%d}`, cmp.Or(s.Reason, reason), OutputTokens)
	event("message_stop", "")
}

func (s stream) completions(dialect Dialect, ollama bool) {
	fingerprint := map[bool]string{true: "fp_ollama"}[ollama]
	chunk := func(fields string, args ...any) {
		s.write(`data: {"id":"chatcmpl-%d","object":"chat.completion.chunk","created":1,"model":"m","system_fingerprint":%q,%s}`, s.number, fingerprint, fmt.Sprintf(fields, args...))
	}
	delta := func(fields string, args ...any) {
		chunk(`"choices":[{"index":0,"delta":{%s},"finish_reason":null}],"usage":null`, fmt.Sprintf(fields, args...))
	}
	delta(`"role":"assistant","content":""`)
	for _, piece := range pieces(s.Reasoning) {
		delta(`"content":null,"reasoning_content":%s`, piece)
	}
	for _, piece := range pieces(s.Text) {
		delta(`"content":%s`, piece)
	}
	reason := "stop"
	for i, call := range s.Calls {
		if dialect == Gemini {
			signed := map[int]string{0: `,"extra_content":{"google":{"thought_signature":"` + signature + `"}}`}[i]
			delta(`"tool_calls":[{"id":"call_%d_%d","type":"function","function":{"name":%q,"arguments":%s}%s}]`, s.number, i, call.Name, quote(call.Arguments), signed)
		} else {
			delta(`"tool_calls":[{"index":0,"type":"function","function":{"name":%q,"arguments":%s}}]`, call.Name, quote(call.Arguments))
		}
	}
	if s.breaks(`data: {"error":{"message":"Overloaded","type":"server_error"}}`) {
		return
	}
	if s.End == TooLong {
		reason = "length"
	}
	chunk(`"choices":[{"index":0,"delta":{},"finish_reason":%q}]`, cmp.Or(s.Reason, reason))
	if dialect == Gemini {
		const thinking = 5
		chunk(`"choices":[],"usage":{"prompt_tokens":%d,"completion_tokens":%d,"total_tokens":%d}`, InputTokens, OutputTokens-thinking, InputTokens+OutputTokens)
	}
	s.write("data: [DONE]")
}
