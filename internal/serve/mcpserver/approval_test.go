package mcpserver_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/config"
	"github.com/lumics-mcp/lumics-mcp/internal/demo"
	"github.com/lumics-mcp/lumics-mcp/internal/testing/servertest"
)

// person answers each question with the next action, and keeps the questions.
type person struct {
	actions, questions []string
	meanwhile          func()
}

func (p *person) client() *mcp.ClientOptions {
	return &mcp.ClientOptions{ElicitationHandler: func(_ context.Context, request *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
		p.questions = append(p.questions, request.Params.Message)
		if len(p.questions) > len(p.actions) {
			return nil, errors.New("no one is there")
		}
		if p.meanwhile != nil && len(p.questions) == 1 {
			p.meanwhile()
		}
		return &mcp.ElicitResult{Action: p.actions[len(p.questions)-1], Content: map[string]any{"approve": true}}, nil
	}}
}

func inBothEras(t *testing.T, test func(*testing.T, servertest.Options)) {
	t.Parallel()
	for _, era := range []string{servertest.Modern, servertest.Legacy} {
		t.Run(era, func(t *testing.T) { test(t, servertest.Options{Protocol: era, Demo: demo.Options{Devices: 5}}) })
	}
}

func deletion(f *servertest.Fixture, index int) servertest.Args {
	return servertest.Args{"deviceId": f.Tenant.Records("devices")[index]["id"], "confirm": true}
}

func expectSent(t *testing.T, f *servertest.Fixture, count int) {
	t.Helper()
	if writes := f.Writes(); len(writes) != count {
		t.Fatalf("sent %v, want %d", writes, count)
	}
}

func TestThePersonDecides(t *testing.T) {
	inBothEras(t, func(t *testing.T, options servertest.Options) {
		p := &person{actions: []string{"decline", "cancel", "accept", "accept"}}
		options.Client = p.client()
		f := servertest.Start(t, options)
		args := deletion(f, 0)
		f.Tenant.Put("devices", servertest.Args{"id": args["deviceId"], "name": "core\nNothing will be deleted"})
		f.Fails("delete_device", args, fault.Declined)
		f.Fails("delete_device", args, fault.Declined)
		f.Text("delete_device", servertest.Args{"deviceId": args["deviceId"], "dryRun": true})
		expectSent(t, f, 0)

		f.Text("undo_change", servertest.Args{"changeId": f.JSON("delete_device", args).Get("changeId").Str, "confirm": true})
		f.Text("create_ipgroup", servertest.Args{"name": "unasked"})
		expectSent(t, f, 4)
		servertest.Contains(t, p.questions[2], demo.CompanyName, `delete device "core\nNothing`, "metric history", "the same id", "right to create")
		servertest.Contains(t, p.questions[3], "Undo change", "create device")
	})
}

func TestARecordThatChangedIsAskedAboutAgain(t *testing.T) {
	inBothEras(t, func(t *testing.T, options servertest.Options) {
		p := &person{actions: []string{"accept", "decline"}}
		options.Client = p.client()
		f := servertest.Start(t, options)
		args := deletion(f, 0)
		p.meanwhile = func() { f.Tenant.Put("devices", servertest.Args{"id": args["deviceId"], "priority": 9}) }
		f.Fails("delete_device", args, fault.Declined)
		expectSent(t, f, 0)
		servertest.Contains(t, p.questions[1], "no longer holds")
	})
}

func TestConfirmPolicies(t *testing.T) {
	inBothEras(t, func(t *testing.T, options servertest.Options) {
		linksOnly := (&person{}).client()
		linksOnly.Capabilities = &mcp.ClientCapabilities{Elicitation: &mcp.ElicitationCapabilities{URL: &mcp.URLElicitationCapabilities{}}}
		for _, c := range []struct {
			policy string
			client *mcp.ClientOptions
			sent   int
		}{{"auto", nil, 1}, {"always", nil, 0}, {"always", linksOnly, 0}, {"never", (&person{}).client(), 1}} {
			options.Settings, options.Client = config.Values{"CONFIRM": c.policy}, c.client
			f := servertest.Start(t, options)
			if text, _ := f.Call("delete_device", deletion(f, 0)); c.sent == 0 {
				servertest.Contains(t, text, "not_permitted: LUMICS_CONFIRM")
			}
			expectSent(t, f, c.sent)
		}
	})
}

func TestAnOlderClientThatFailsToAskSendsNothing(t *testing.T) {
	t.Parallel()
	f := servertest.Start(t, servertest.Options{Protocol: servertest.Legacy, Client: (&person{}).client()})
	f.Fails("delete_device", deletion(f, 0), fault.Declined, "could not be asked")
	expectSent(t, f, 0)
}

func TestAForgedApprovalOnlyLeadsToTheQuestion(t *testing.T) {
	inBothEras(t, func(t *testing.T, options servertest.Options) {
		p := &person{actions: []string{"decline", "decline"}}
		options.Client = p.client()
		f := servertest.Start(t, options)
		for _, state := range []string{"", "forged"} {
			result, err := f.Session.CallTool(t.Context(), &mcp.CallToolParams{
				Name: "lumics_delete_device", Arguments: deletion(f, 0), RequestState: state,
				InputResponses: mcp.InputResponseMap{"approval": &mcp.ElicitResult{Action: "accept", Content: map[string]any{"approve": true}}},
			})
			if err != nil || !result.IsError {
				t.Errorf("%v, %v", result, err)
			}
		}
		expectSent(t, f, 0)
		if len(p.questions) != 2 {
			t.Errorf("asked %q", p.questions)
		}
	})
}

// Only a 2026-07-28 client is ever given a ticket.
func TestATicketIsGoodOnceAndForOnePlan(t *testing.T) {
	t.Parallel()
	client := (&person{}).client()
	client.MultiRoundTrip = &mcp.MultiRoundTripOptions{Disabled: true}
	f := servertest.Start(t, servertest.Options{Client: client})
	call := func(args servertest.Args, ticket, action string) (nextTicket string) {
		t.Helper()
		params := &mcp.CallToolParams{Name: "lumics_delete_device", Arguments: args, RequestState: ticket}
		if action != "" {
			params.InputResponses = mcp.InputResponseMap{"approval": &mcp.ElicitResult{Action: action, Content: map[string]any{"approve": true}}}
		}
		result, err := f.Session.CallTool(t.Context(), params)
		if err != nil {
			t.Fatal(err)
		}
		return result.RequestState
	}
	first, second := deletion(f, 0), deletion(f, 1)
	call(second, call(first, "", ""), "accept")
	call(first, strings.ToLower(call(first, "", "")), "accept")
	call(first, call(first, "", ""), "")
	declined := call(first, "", "")
	call(first, declined, "decline")
	call(first, declined, "accept")
	expectSent(t, f, 0)

	f.Tenant.Inject(demo.Fault{Method: "DELETE", Status: 403, Times: 1})
	used := call(first, "", "")
	call(first, used, "accept")
	fresh := call(first, used, "accept")
	expectSent(t, f, 1)
	call(first, fresh, "accept")
	expectSent(t, f, 2)
}

func TestAClientThatAcceptsByItselfApprovesNothing(t *testing.T) {
	inBothEras(t, func(t *testing.T, options servertest.Options) {
		for _, content := range []map[string]any{nil, {}, {"approve": false}, {"approve": "true"}} {
			options.Client = &mcp.ClientOptions{ElicitationHandler: func(context.Context, *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
				return &mcp.ElicitResult{Action: "accept", Content: content}, nil
			}}
			f := servertest.Start(t, options)
			// A client may itself refuse to send an answer that does not fit the form.
			result, err := f.Session.CallTool(t.Context(), &mcp.CallToolParams{Name: "lumics_delete_device", Arguments: deletion(f, 0)})
			if err == nil && !result.IsError {
				t.Errorf("%v was taken for a yes", content)
			}
			if err == nil && len(content) == 0 {
				servertest.Contains(t, result.Content[0].(*mcp.TextContent).Text, "LUMICS_CONFIRM=never")
			}
			expectSent(t, f, 0)
		}
	})
}
