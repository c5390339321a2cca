package modeltest

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tidwall/gjson"
)

// responses reasons first. Only a request that asks for the reasoning gets its content.
func (s stream) responses(encrypted bool) {
	event := func(name, fields string, args ...any) {
		s.write("event: response.%s\ndata: {\"type\":\"response.%[1]s\",%s}", name, fmt.Sprintf(fields, args...))
	}
	event("created", `"response":{"id":"resp_%d","status":"in_progress","error":null,"output":[]}`, s.number)
	event("output_item.done", `"item":{"id":"rs_%d","type":"reasoning","summary":[],"encrypted_content":%s}`, s.number, map[bool]string{true: quote(signature), false: "null"}[encrypted])
	if s.Text != "" {
		event("output_item.added", `"item":{"id":"msg_%d","type":"message","role":"assistant","status":"in_progress","content":[]}`, s.number)
		for _, piece := range pieces(s.Text) {
			event("output_text.delta", `"item_id":"msg_%d","delta":%s`, s.number, piece)
		}
		event("output_item.done", `"item":{"id":"msg_%d","type":"message","role":"assistant","status":"completed","content":[{"type":"output_text","text":%s,"annotations":[]}]}`, s.number, quote(s.Text))
	}
	s.interleaved(func(call int, piece string) {
		event("function_call_arguments.delta", `"item_id":"fc_%d_%d","delta":%s`, s.number, call, piece)
	})
	for i, call := range s.Calls {
		event("output_item.done", `"item":{"id":"fc_%d_%d","type":"function_call","status":"completed","call_id":"call_%[1]d_%[2]d","name":%q,"arguments":%s}`, s.number, i, call.Name, quote(call.Arguments))
	}
	if s.breaks("event: error\n" + `data: {"type":"error","code":"server_error","message":"Overloaded","param":null}`) {
		return
	}
	status, details := "completed", "null"
	if s.End == TooLong || s.Reason != "" {
		status, details = "incomplete", `{"reason":`+quote(cmp.Or(s.Reason, "max_output_tokens"))+`}`
	}
	event(status, `"response":{"id":"resp_%d","status":%q,"error":null,"incomplete_details":%s,"usage":{"input_tokens":%d,"output_tokens":%d}}`, s.number, status, details, InputTokens, OutputTokens)
}

func faultInResponses(body gjson.Result) string {
	if body.Get("store").Type != gjson.False || body.Get("previous_response_id").Exists() {
		return "the conversation would be stored"
	}
	if slices.ContainsFunc(body.Get("tools").Array(), func(tool gjson.Result) bool { return tool.Get("strict").Type != gjson.False }) {
		return "a tool with optional arguments is strict"
	}
	var waiting []string
	var reasoned bool
	for _, item := range body.Get("input").Array() {
		switch kind := item.Get("type").Str; {
		case kind == "function_call_output":
			if len(waiting) == 0 || waiting[0] != item.Get("call_id").Str {
				return "a result answers no call"
			}
			waiting, reasoned = waiting[1:], false
		case kind == "reasoning":
			if reasoned = item.Get("encrypted_content").Str == signature; !reasoned {
				return "reasoning that is not stored lacks its content"
			}
		case item.Get("id").Exists() && !reasoned:
			return "an item lacks its reasoning"
		case kind == "function_call":
			waiting = append(waiting, item.Get("call_id").Str)
		case len(waiting) > 0:
			return "a call has no result"
		case cmp.Or(item.Get("content").Str, item.Get("content.0.text").Str) == "":
			return "a message is empty"
		}
	}
	if len(waiting) > 0 {
		return "a call has no result"
	}
	return ""
}
