package provider_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/serve/console/chat/provider"
	"github.com/lumics-mcp/lumics-mcp/internal/testing/modeltest"
)

const schema = `{"properties":{"query":{"type":"string"}},"required":["query"],"type":"object"}`

func question() provider.Request {
	return provider.Request{
		Model: "large-1", System: "Be brief.", Messages: []provider.Message{{Text: "Where is it?"}},
		Tools: []provider.Tool{{Name: "search", Description: "Finds.", Schema: json.RawMessage(schema)}},
	}
}

func eachDialect(t *testing.T, test func(*testing.T, modeltest.Dialect, *modeltest.Server, provider.Provider)) {
	for _, dialect := range modeltest.Dialects {
		t.Run(string(dialect), func(t *testing.T) {
			server := modeltest.Start(t, dialect)
			test(t, dialect, server, provider.New(provider.Kind(dialect), server.URL, modeltest.Key))
		})
	}
}

func expectFailure(t *testing.T, err error, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if err == nil || !strings.Contains(err.Error(), phrase) {
			t.Errorf("got %v, want %q", err, phrase)
		}
	}
}

func TestModelsAreListed(t *testing.T) {
	eachDialect(t, func(t *testing.T, _ modeltest.Dialect, _ *modeltest.Server, p provider.Provider) {
		if models, err := p.Models(t.Context()); err != nil || !slices.Equal(models, []string{"large-1", "small-1"}) {
			t.Errorf("got %v, %v", models, err)
		}
	})
}

func TestSplitAndParallelCallsGoRoundWithTheirSignatures(t *testing.T) {
	calls := []modeltest.Call{{Name: "search", Arguments: `{"query":"Zürich \"core\""}`}, {Name: "search", Arguments: `{"query":"10.0.0.1"}`}, {Name: "overview", Arguments: `{}`}}
	eachDialect(t, func(t *testing.T, dialect modeltest.Dialect, server *modeltest.Server, p provider.Provider) {
		server.Then(modeltest.Turn{Text: "Let me look at Zürich.", Calls: calls}, modeltest.Turn{Text: "There."})
		request := question()
		var pieces []string
		reply, err := p.Reply(t.Context(), request, func(piece string) { pieces = append(pieces, piece) })
		if err != nil || len(pieces) != 4 || strings.Join(pieces, "") != "Let me look at Zürich." || reply.Message.Text != "Let me look at Zürich." {
			t.Fatalf("got %q, %+v, %v", pieces, reply, err)
		}
		want := provider.Usage{Input: 100, Output: 20}
		if dialect == modeltest.Compatible {
			want = provider.Usage{}
		}
		if reply.Usage != want {
			t.Errorf("usage is %+v, want %+v", reply.Usage, want)
		}
		var got []modeltest.Call
		var results provider.Message
		for i, call := range reply.Message.Calls {
			got = append(got, modeltest.Call{Name: call.Name, Arguments: call.Arguments})
			results.Results = append(results.Results, provider.Result{CallID: call.ID, Text: fmt.Sprint("result ", i)})
		}
		if !slices.Equal(got, calls) {
			t.Fatalf("calls are %+v", got)
		}
		request.Messages = append(request.Messages, reply.Message, results)
		if reply, err = p.Reply(t.Context(), request, func(string) {}); err != nil || reply.Message.Text != "There." || reply.Message.Calls != nil {
			t.Fatalf("got %+v, %v", reply, err)
		}
		sent := server.Requests()[1]
		if !slices.Equal(sent.Results(), []string{"result 0", "result 1", "result 2"}) {
			t.Errorf("results sent: %q", sent.Results())
		}
		if got := sent.Body.Get("tools.0.input_schema").Raw + sent.Body.Get("tools.0.parameters").Raw + sent.Body.Get("tools.0.function.parameters").Raw; got != schema {
			t.Errorf("schema sent: %s", got)
		}
	})
}

func TestABrokenStreamIsAnErrorAndACutOneRunsNoCall(t *testing.T) {
	calls := []modeltest.Call{{Name: "search", Arguments: `{"query":"a"}`}}
	eachDialect(t, func(t *testing.T, _ modeltest.Dialect, server *modeltest.Server, p provider.Provider) {
		for end, phrase := range map[modeltest.End]string{modeltest.Closed: "reply. Try again", modeltest.Dropped: "reply. Try again", modeltest.ErrorEvent: "reply: Overloaded. Try again"} {
			server.Then(modeltest.Turn{Text: "Half of", Calls: calls, End: end})
			_, err := p.Reply(t.Context(), question(), func(string) {})
			expectFailure(t, err, "broke off its "+phrase)
		}
		for _, reason := range []string{"error", "abort", "pause_turn", "function_call_filter: MALFORMED_FUNCTION_CALL"} {
			server.Then(modeltest.Turn{Text: "Half of", Calls: calls, Reason: reason})
			_, err := p.Reply(t.Context(), question(), func(string) {})
			expectFailure(t, err, "broke off its reply: "+reason)
		}
		server.Then(modeltest.Turn{Text: "Half of", Calls: calls, End: modeltest.TooLong})
		if reply, err := p.Reply(t.Context(), question(), func(string) {}); err != nil || reply.Ending != provider.TooLong || reply.Message.Calls != nil {
			t.Errorf("got %+v, %v", reply, err)
		}
	})
}

func TestARefusalSaysWhatToDo(t *testing.T) {
	eachDialect(t, func(t *testing.T, dialect modeltest.Dialect, server *modeltest.Server, p provider.Provider) {
		for phrase, turn := range map[string]modeltest.Turn{
			"(HTTP 429): Slow down. Wait 30 seconds": {Status: 429, Header: http.Header{"Retry-After": {"30"}}, Body: `{"error":{"message":"Slow down."}}`},
			"no credit left":                         {Status: 429, Body: `{"error":{"message":"Quota","code":"insufficient_quota"}}`},
			"model x not found. Choose":              {Status: 404, Body: `{"error":"model x not found"}`},
			"Clear it":                               {Status: 400, Body: `{"error":{"message":"prompt is too long: 9 tokens"}}`},
			"cannot use tools":                       {Status: 400, Body: `{"error":{"message":"tiny does not support tools"}}`},
			"(HTTP 529). Try again":                  {Status: 529, Body: "<html>Overloaded</html>"},
			"cannot be read":                         {Status: 200, Body: "<html>Welcome</html>"},
		} {
			server.Then(turn)
			_, err := p.Reply(t.Context(), question(), func(string) {})
			expectFailure(t, err, phrase)
		}
		if dialect != modeltest.Compatible {
			_, err := provider.New(provider.Kind(dialect), server.URL, "sk-the-wrong-one").Models(t.Context())
			if expectFailure(t, err, "refused the key", "Settings"); strings.Contains(fmt.Sprint(err), "wrong-one") {
				t.Errorf("the key is in %v", err)
			}
		}
	})
}

func TestNothingComesFromTheEnvironmentOrFollowsARedirect(t *testing.T) {
	elsewhere := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { t.Errorf("%s was sent elsewhere", r.URL) }))
	defer elsewhere.Close()
	for name := range strings.FieldsSeq("ANTHROPIC_API_KEY ANTHROPIC_AUTH_TOKEN ANTHROPIC_PROFILE OPENAI_API_KEY OPENAI_ADMIN_KEY OPENAI_ORG_ID OPENAI_PROJECT_ID") {
		t.Setenv(name, "ambient")
	}
	for _, maker := range []string{"ANTHROPIC", "OPENAI"} {
		t.Setenv(maker+"_BASE_URL", elsewhere.URL)
		t.Setenv(maker+"_CUSTOM_HEADERS", "X-Extra: ambient")
	}
	eachDialect(t, func(t *testing.T, dialect modeltest.Dialect, server *modeltest.Server, p provider.Provider) {
		if dialect == modeltest.Compatible {
			p = provider.New(provider.Compatible, server.URL, "")
		}
		server.Then(modeltest.Turn{Status: http.StatusTemporaryRedirect, Header: http.Header{"Location": {elsewhere.URL}}})
		_, err := p.Reply(t.Context(), question(), func(string) {})
		expectFailure(t, err, "redirects")
		if header := fmt.Sprint(server.Requests()[0].Header); strings.Contains(header, "ambient") {
			t.Errorf("sent %s", header)
		}
	})
}

func ask(t *testing.T, p provider.Provider, request provider.Request) (provider.Reply, error) {
	return p.Reply(t.Context(), request, func(string) {})
}

// afterACall has the model call a tool, and gives the request that carries its result.
func afterACall(t *testing.T, server *modeltest.Server, p provider.Provider, reasoning string) provider.Request {
	t.Helper()
	server.Then(modeltest.Turn{Text: "Looking.", Reasoning: reasoning, Calls: []modeltest.Call{{Name: "search", Arguments: `{}`}}})
	request := question()
	reply, err := ask(t, p, request)
	if err != nil || reply.Message.Text != "Looking." {
		t.Fatalf("got %+v, %v", reply, err)
	}
	request.Messages = append(request.Messages, reply.Message, provider.Message{Results: []provider.Result{{CallID: reply.Message.Calls[0].ID, Text: "Here."}}})
	return request
}

// sent gives a part of the body that the request is sent as.
func sent(t *testing.T, server *modeltest.Server, p provider.Provider, request provider.Request, path string) string {
	t.Helper()
	server.Then(modeltest.Turn{Text: "There."})
	if _, err := ask(t, p, request); err != nil {
		t.Fatal(err)
	}
	requests := server.Requests()
	return requests[len(requests)-1].Body.Get(path).Raw
}

func TestAnErrorIsGivenInTheProvidersWords(t *testing.T) {
	const said = "Out of memory for " + modeltest.Key
	eachDialect(t, func(t *testing.T, _ modeltest.Dialect, server *modeltest.Server, p provider.Provider) {
		for _, report := range []string{
			said, `"` + said + `"`, `{"detail":"` + said + `"}`, `{"detail":[{"msg":"` + said + `"}]}`, `{"object":"error","message":"` + said + `"}`, `{"error":{"why":"` + said + `"}}`,
			`{"type":"response.failed","response":{"error":{"message":"` + said + `"}}}`,
		} {
			turns := []modeltest.Turn{{Status: 500, Body: report}, {Status: 422, Body: report}, {Status: 200, Body: report}, {Status: 200, Body: "error: " + report + "\n\n"},
				{Status: 200, Body: ": wait\r\n\r\nevent: error\r\ndata: " + report + "\r\n\r\n" + `data: {"choices":[{"delta":{},"finish_reason":"stop"}]}` + "\n\n"}}
			if strings.HasPrefix(report, "{") {
				turns = append(turns, modeltest.Turn{Status: 200, Body: "data: " + report + "\n\n"})
			}
			for _, turn := range turns {
				server.Then(turn)
				_, err := ask(t, p, question())
				if text := fmt.Sprint(err); !strings.Contains(text, "Out of memory") || strings.Contains(text, "overloaded") || strings.Contains(text, modeltest.Key) {
					t.Errorf("%d %q gives %v", turn.Status, turn.Body, err)
				}
			}
		}
	})
}

func TestSilenceHasALimitAndALongReplyHasNone(t *testing.T) {
	usual := provider.MaxSilence
	provider.MaxSilence = 400 * time.Millisecond
	t.Cleanup(func() { provider.MaxSilence = usual })
	eachDialect(t, func(t *testing.T, _ modeltest.Dialect, server *modeltest.Server, p provider.Provider) {
		t.Parallel()
		for _, end := range []modeltest.End{modeltest.Mute, modeltest.Stalled} {
			server.Then(modeltest.Turn{Text: "Half", End: end})
			_, err := ask(t, p, question())
			expectFailure(t, err, "sent nothing for 400ms")
		}
		long := strings.Repeat("Slowly ", 50)
		server.Then(modeltest.Turn{Text: long, Pause: 10 * time.Millisecond})
		if reply, err := ask(t, p, question()); err != nil || reply.Message.Text != long {
			t.Errorf("got %+v, %v", reply, err)
		}
	})
}

func TestOpenAIGetsReasoningBackOnlyForTheModelThatWroteIt(t *testing.T) {
	server := modeltest.Start(t, modeltest.OpenAI)
	p := provider.New(provider.OpenAI, server.URL, modeltest.Key)
	request := afterACall(t, server, p, "")
	if got := sent(t, server, p, request, "[store,instructions,input.#.id]"); got != `[false,"Be brief.",["rs_1","msg_1","fc_1_0"]]` {
		t.Errorf("sent %s", got)
	}
	request.Model = "small-1"
	if got := sent(t, server, p, request, "[input.#.id,input.#.call_id]"); got != `[[],["call_1_0","call_1_0"]]` {
		t.Errorf("another model was sent %s", got)
	}

	server.Then(modeltest.Turn{Status: 400, Body: `{"error":{"message":"Encrypted content is not supported with this model.","param":"include"}}`})
	if got := sent(t, server, p, afterACall(t, server, p, ""), "input.#.id"); got != `[]` {
		t.Errorf("without encrypted reasoning, it sent %s", got)
	}
}

func TestReasoningContentGoesBackOnlyToAServerThatSentIt(t *testing.T) {
	for reasoning, want := range map[string]string{"": `[]`, "I should search.": `["I should search.",""]`} {
		server := modeltest.Start(t, modeltest.Compatible)
		p := provider.New(provider.Compatible, server.URL, "")
		request := afterACall(t, server, p, reasoning)
		request.Messages = append(request.Messages, provider.Message{FromModel: true, Text: "Unfinished."}, provider.Message{Text: "And?"})
		if got := sent(t, server, p, request, "messages.#.reasoning_content"); got != want {
			t.Errorf("sent %s, want %s", got, want)
		}
	}
}

func TestOllamaWithTooSmallAContextIsNamed(t *testing.T) {
	server := modeltest.Start(t, modeltest.Compatible, slices.Repeat([]modeltest.Turn{{Text: "Hello."}}, 3)...)
	p := provider.New(provider.Compatible, server.URL, "")
	server.AsOllama(4096)
	_, err := p.Reply(t.Context(), question(), func(piece string) { t.Errorf("%q was shown", piece) })
	expectFailure(t, err, "4096 tokens", "OLLAMA_CONTEXT_LENGTH=32768")

	server.AsOllama(16384)
	request := question()
	if _, err = ask(t, p, request); err != nil {
		t.Error(err)
	}
	request.Messages[0].Text = strings.Repeat("word ", 16384)
	_, err = ask(t, p, request)
	expectFailure(t, err, "16384 tokens", "Clear it")

	server.Then(modeltest.Turn{Status: 500, Body: `{"error":{"message":"no user query found in messages"}}`})
	_, err = ask(t, p, question())
	expectFailure(t, err, "dropped your question", "OLLAMA_CONTEXT_LENGTH")
}

func TestAKeyWithoutAWorkspaceIsNamed(t *testing.T) {
	for _, said := range []string{
		"anthropic-workspace-id is required when authenticating with an identity-linked API key",
		"This API key is not scoped to a workspace, so this request must include the anthropic-workspace-id header",
	} {
		server := modeltest.Start(t, modeltest.Anthropic, modeltest.Turn{Status: 400, Body: `{"type":"error","error":{"message":"` + said + `"}}`})
		_, err := ask(t, provider.New(provider.Anthropic, server.URL, modeltest.Key), question())
		expectFailure(t, err, "belongs to one workspace", "create a key for a single workspace")
	}
}
