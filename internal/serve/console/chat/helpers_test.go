package chat_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"html"
	"io"
	"mime/multipart"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/zalando/go-keyring"

	"github.com/lumics-mcp/lumics-mcp/internal/config"
	"github.com/lumics-mcp/lumics-mcp/internal/demo"
	"github.com/lumics-mcp/lumics-mcp/internal/testing/consoletest"
	"github.com/lumics-mcp/lumics-mcp/internal/testing/modeltest"
	"github.com/lumics-mcp/lumics-mcp/internal/testing/servertest"
)

type (
	turn = modeltest.Turn
	form = url.Values
)

const (
	firewall = "fra-fw-01"
	move     = `{"tool":"update_device","arguments":{"deviceId":"fra-fw-01","location":"Berlin"}}`
)

var (
	done     = turn{Text: "Done."}
	changeID = regexp.MustCompile(`changeId: ([\w-]+)`)
	ticket   = regexp.MustCompile(`data-ticket="(\w+)"`)
	terms    = regexp.MustCompile(`name="agreed" value="([^"]+)"`)
	named    = regexp.MustCompile(`data-provider="([^"]+)"`)
	// undo reverses the change in the latest result.
	undo = turn{From: func(result string) turn {
		return calling("run_write", `{"tool":"undo_change","arguments":{"changeId":"`+changeID.FindStringSubmatch(result)[1]+`"}}`)
	}}
)

// calling takes pairs of a tool and its arguments.
func calling(pairs ...string) (t turn) {
	for i := 0; i < len(pairs); i += 2 {
		t.Calls = append(t.Calls, modeltest.Call{Name: "lumics_" + pairs[i], Arguments: pairs[i+1]})
	}
	return t
}

// fixture is a console with a scripted model, and the state that its page would have.
type fixture struct {
	*consoletest.Fixture
	model *modeltest.Server
	t     *testing.T
	state struct {
		Conversation, Tokens, Draft string
		Revision                    int
		Busy, Waiting, Unfinished   bool
		Entries                     []struct {
			ID   int
			HTML string
		}
	}
	entries []string
	// provider is the one that the page names.
	provider string
}

// withoutProvider uses no real keyring.
func withoutProvider(t *testing.T, dialect modeltest.Dialect, settings config.Values) *fixture {
	keyring.MockInitWithError(errors.New("absent"))
	f := &fixture{model: modeltest.Start(t, dialect), t: t}
	f.Fixture = consoletest.Start(t, servertest.NewTenant(demo.Options{Record: true}), settings)
	f.poll()
	return f
}

func start(t *testing.T, dialect modeltest.Dialect, settings config.Values) *fixture {
	f := withoutProvider(t, dialect, settings)
	f.save(form{"kind": {string(dialect)}, "address": {f.model.URL}, "key": {modeltest.Key}})
	return f
}

// save adds a provider, agrees to what that loses, and opens the chat again.
func (f *fixture) save(fields form) (reply string) {
	f.t.Helper()
	reply = f.Post("/chat/providers", fields)
	if asked := terms.FindStringSubmatch(reply); asked != nil {
		fields.Set("agreed", html.UnescapeString(asked[1]))
		reply += f.Post("/chat/providers", fields)
	}
	if found := named.FindStringSubmatch(f.Get("/chat")); found != nil {
		f.provider = url.QueryEscape(found[1])
	}
	return reply
}

func (f *fixture) poll() {
	f.t.Helper()
	before := f.state.Conversation
	if err := json.Unmarshal([]byte(f.Get(fmt.Sprintf("/chat/state?conversation=%s&revision=%d&provider=%s", before, f.state.Revision, f.provider))), &f.state); err != nil {
		f.t.Fatal(err)
	}
	if f.state.Conversation != before {
		f.entries = nil
	}
	for _, entry := range f.state.Entries {
		if entry.ID == len(f.entries) {
			f.entries = append(f.entries, "")
		}
		f.entries[entry.ID] = html.UnescapeString(entry.HTML)
	}
}

func (f *fixture) shown() string { return strings.Join(f.entries, "\n") }

// try posts an action, and returns why it was refused, if it was.
func (f *fixture) try(action string, fields form) string {
	f.t.Helper()
	return f.send(action, "application/x-www-form-urlencoded", fields.Encode()+"&provider="+f.provider+"&model=large-1&conversation="+f.state.Conversation)
}

// tryWithFile is try, for a question with an attachment.
func (f *fixture) tryWithFile(question, name, content string) string {
	f.t.Helper()
	var body strings.Builder
	parts := multipart.NewWriter(&body)
	provider, _ := url.QueryUnescape(f.provider)
	for field, value := range map[string]string{"question": question, "provider": provider, "model": "large-1", "conversation": f.state.Conversation} {
		_ = parts.WriteField(field, value)
	}
	file, _ := parts.CreateFormFile("file", name)
	_, _ = io.WriteString(file, content)
	_ = parts.Close()
	return f.send("ask", parts.FormDataContentType(), body.String())
}

func (f *fixture) send(action, contentType, body string) (refused string) {
	f.t.Helper()
	request, _ := http.NewRequestWithContext(f.t.Context(), http.MethodPost, f.URL()+"/chat/"+action, strings.NewReader(body))
	request.Header = http.Header{"Origin": {f.URL()}, "Content-Type": {contentType}}
	reply, err := f.Client.Do(request)
	if err != nil {
		f.t.Fatal(err)
	}
	defer reply.Body.Close()
	refusal, _ := io.ReadAll(reply.Body)
	return string(refusal)
}

// do posts an action, and follows the chat until it is idle or shows a new plan.
func (f *fixture) do(action string, fields form) {
	f.t.Helper()
	before := f.ticket()
	if refusal := f.try(action, fields); refusal != "" {
		f.t.Fatalf("%s: %s", action, refusal)
	}
	for f.poll(); f.state.Busy && (!f.state.Waiting || f.ticket() == before); {
		f.poll()
	}
}

func (f *fixture) ask(script ...turn) {
	f.t.Helper()
	f.model.Then(script...)
	f.do("ask", form{"question": {"Would you?"}})
}

func (f *fixture) ticket() string {
	if found := ticket.FindStringSubmatch(f.shown()); found != nil {
		return found[1]
	}
	return ""
}

func (f *fixture) decide(answer string) {
	f.t.Helper()
	f.do("decide", form{"ticket": {f.ticket()}, "approve": {answer}})
}

// results are those that the model was last sent.
func (f *fixture) results() string {
	requests := f.model.Requests()
	return strings.Join(requests[len(requests)-1].Results(), "\n")
}

func (f *fixture) expect(waiting bool, writes int) {
	f.t.Helper()
	if sent := f.writes(); sent != writes || f.state.Waiting != waiting {
		f.t.Fatalf("%d writes and waiting is %v, want %d and %v: %s", sent, f.state.Waiting, writes, waiting, f.shown())
	}
}

func (f *fixture) writes() (sent int) {
	for _, request := range f.Tenant.Requests() {
		if request.Method != http.MethodGet {
			sent++
		}
	}
	return sent
}

func (f *fixture) firewall() map[string]any {
	for _, device := range f.Tenant.Records("devices") {
		if device["name"] == firewall {
			return device
		}
	}
	return nil
}
