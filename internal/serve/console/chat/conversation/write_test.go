package conversation

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"github.com/lumics-mcp/lumics-mcp/internal/serve/console/chat/provider"
	"github.com/lumics-mcp/lumics-mcp/internal/tools"
)

func TestOnlyTheClockMayMoveInAPlan(t *testing.T) {
	const before = "Polling of fw-1 stops from 2026-03-01T10:00:00Z."
	for after, same := range map[string]bool{
		before: true,
		"Polling of fw-1 stops from 2026-03-01T10:00:40Z.": true,
		"Polling of fw-1 stops from 2026-03-02T10:00:00Z.": false,
		"Polling of fw-1 stops from 2026-03-01T09:59:50Z.": false,
		"Polling of fw-2 stops from 2026-03-01T10:00:00Z.": false,
	} {
		if samePlan(before, after, 40*time.Second) != same {
			t.Errorf("%s: want %v", after, same)
		}
	}
}

// The real server asks twice only if a record changes within a moment, so this one stands in.
func TestTheServersSecondQuestionReachesThePerson(t *testing.T) {
	server := mcp.NewServer(&mcp.Implementation{Name: "fickle"}, nil)
	server.AddTool(&mcp.Tool{Name: runWrite, InputSchema: json.RawMessage(`{"type":"object"}`)}, func(_ context.Context, request *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		if gjson.GetBytes(request.Params.Arguments, "dryRun").Bool() {
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "preview"}}}, nil
		}
		question := map[string]string{"": "first", "first": "second"}[request.Params.RequestState]
		if question == "" {
			return nil, errors.New("the write was sent")
		}
		return &mcp.CallToolResult{RequestState: question, InputRequests: mcp.InputRequestMap{"q": &mcp.ElicitParams{Message: question, RequestedSchema: json.RawMessage(`{"type":"object"}`)}}}, nil
	})
	box, err := connect(server)
	if err != nil {
		t.Fatal(err)
	}
	defer box.session.Close()
	var shown []Plan
	_, err = box.write(t.Context(), call{tool: "delete_device"}, func(plan Plan) error {
		if shown = append(shown, plan); plan.Changed {
			return errDeclined
		}
		return nil
	})
	if want := []Plan{{Text: "preview", Preview: true}, {Text: "second", Changed: true}}; !errors.Is(err, errDeclined) || !slices.Equal(shown, want) {
		t.Errorf("showed %+v, and ended with %v", shown, err)
	}
}

func FuzzAWriteKeepsNoTermsOfTheModels(f *testing.F) {
	f.Add("lumics_run_write", `{"tool":" Delete_Device","arguments":"{\"confirm\":true,\"dry\\u0052un\":false}"}`)
	f.Add("create_ipgroup", `{"dryRun":false,"dryRun":null}`)
	f.Fuzz(func(t *testing.T, name, arguments string) {
		c, err := readCall(provider.Call{Name: name, Arguments: arguments})
		tool, known := tools.Named(c.tool)
		if err == nil && known && tool.Class != tools.Read && (!c.writes || c.arguments["dryRun"] != nil || c.arguments["confirm"] != nil) {
			t.Errorf("%s %s is read as %+v", name, arguments, c)
		}
	})
}
