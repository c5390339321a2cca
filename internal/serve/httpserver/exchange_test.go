package httpserver_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/lumics-mcp/lumics-mcp/internal/demo"
)

func toolCall(id int, tool, arguments string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":"lumics_%s","arguments":%s}}`, id, tool, arguments)
}

// postJSON sends a message as a client that accepts only JSON, and gives the reply, or nothing once ctx ends.
func (s *site) postJSON(ctx context.Context, session, body string) string {
	r, _ := http.NewRequestWithContext(ctx, http.MethodPost, s.base+"/mcp", strings.NewReader(body))
	r.Header = dial{}.Header()
	r.Header.Set("Content-Type", "application/json")
	r.Header.Set("Accept", "application/json")
	r.Header.Set("Mcp-Session-Id", session)
	reply, err := http.DefaultClient.Do(r)
	if err != nil {
		return ""
	}
	defer reply.Body.Close()
	text, _ := io.ReadAll(reply.Body)
	if !gjson.ValidBytes(text) || reply.Header.Get("Content-Type") != "application/json" {
		s.t.Errorf("not JSON: %s", text)
	}
	return string(text)
}

func TestAClientThatAcceptsOnlyJSON(t *testing.T) {
	t.Parallel()
	s := start(t, options{})
	asks := strings.Replace(initialize, `"capabilities":{}`, `"capabilities":{"elicitation":{}}`, 1)
	session := s.expect(200, "POST /mcp", asks, headers{"Accept": "application/json"}).Get("Mcp-Session-Id")
	s.expect(202, "POST /mcp", `{"jsonrpc":"2.0","method":"notifications/initialized"}`, headers{"Accept": "application/json", "Mcp-Session-Id": session})
	device := gjson.Get(gjson.Get(s.postJSON(t.Context(), session, toolCall(2, "list_devices", "{}")), "result.content.0.text").Str, "data.0.id").Raw
	if got := s.postJSON(t.Context(), session, toolCall(3, "delete_device", `{"confirm":true,"deviceId":`+device+`}`)); !strings.Contains(got, "declined: The user could not be asked") {
		t.Errorf("a question that cannot be carried gave %s", got)
	}
	s.expect(400, "POST /mcp", strings.Repeat("[", 1<<20), nil, "nested more than 64")
}

func TestTheErrorCodesOfTheSessionlessRevision(t *testing.T) {
	t.Parallel()
	s := start(t, options{})
	list := func(version string) string {
		return `{"jsonrpc":"2.0","id":1,"method":"tools/list","params":{"_meta":{"io.modelcontextprotocol/protocolVersion":"` + version + `","io.modelcontextprotocol/clientCapabilities":{}}}}`
	}
	s.expect(400, "POST /mcp", list("2026-07-28"), headers{"Mcp-Protocol-Version": "2026-07-28", "Mcp-Method": "prompts/list"}, "-32020")
	s.expect(400, "POST /mcp", list("2099-01-01"), headers{"Mcp-Protocol-Version": "2099-01-01", "Mcp-Method": "tools/list"}, "-32022")
}

func TestACallerThatLeavesFreesItsSlots(t *testing.T) {
	t.Parallel()
	s := start(t, options{})
	session := s.expect(200, "POST /mcp", initialize, nil).Get("Mcp-Session-Id")
	s.postJSON(t.Context(), session, toolCall(2, "list_collectors", "{}"))
	s.tenant.Inject(demo.Fault{Path: "/devices/", Hang: true})
	leaving, leave := context.WithCancel(t.Context())
	for i := range 4 {
		go s.postJSON(leaving, session, toolCall(10+i, "get_device", fmt.Sprintf(`{"deviceId":"%024d"}`, i)))
	}
	// Once every slot is taken, another call gets no answer.
	for id, answered := 20, true; answered; id++ {
		brief, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond)
		answered = s.postJSON(brief, session, toolCall(id, "get_me", "{}")) != ""
		cancel()
	}
	leave()
	// This only bounds a failure: the stuck requests would time out after 30 s.
	patient, cancel := context.WithTimeout(t.Context(), 15*time.Second)
	defer cancel()
	if got := s.postJSON(patient, session, toolCall(3, "get_me", "{}")); !strings.Contains(got, demo.Username) {
		t.Errorf("the next call got %q", got)
	}
}
