package conversation

import (
	"cmp"
	"context"
	"encoding/json"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/version"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
	"github.com/lumics-mcp/lumics-mcp/internal/serve/console/chat/provider"
	"github.com/lumics-mcp/lumics-mcp/internal/tools"
)

const (
	runRead  = tools.Prefix + "run_read"
	runWrite = tools.Prefix + "run_write"
)

// toolbox is the MCP client.
type toolbox struct {
	session      *mcp.ClientSession
	instructions string
	listed       []provider.Tool
}

func connect(server *mcp.Server) (*toolbox, error) {
	ctx := context.Background()
	serverEnd, clientEnd := mcp.NewInMemoryTransports()
	if _, err := server.Connect(ctx, serverEnd, nil); err != nil {
		return nil, err
	}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "lumics-console", Version: version.String()}, &mcp.ClientOptions{
		// The server's questions come back as results, which write answers.
		Capabilities:   &mcp.ClientCapabilities{Elicitation: &mcp.ElicitationCapabilities{Form: &mcp.FormElicitationCapabilities{}}},
		MultiRoundTrip: &mcp.MultiRoundTripOptions{Disabled: true},
	}).Connect(ctx, clientEnd, nil)
	if err != nil {
		return nil, err
	}
	box := &toolbox{session: session, instructions: session.InitializeResult().Instructions}
	for tool, err := range session.Tools(ctx, nil) {
		if err != nil {
			return nil, err
		}
		schema, err := json.Marshal(tool.InputSchema)
		if err != nil {
			return nil, err
		}
		box.listed = append(box.listed, provider.Tool{Name: tool.Name, Description: tool.Description, Schema: schema})
	}
	return box, nil
}

// object keeps its values as they were written, and each name once.
type object map[string]json.RawMessage

// call is what the model asked for, out of any runner.
type call struct {
	// tool lacks the prefix.
	tool      string
	arguments object
	writes    bool
	// previews means that a write was asked for as a dry run.
	previews bool
}

// objectOf also reads an object that was sent as JSON text, or not at all.
func objectOf(text string) (object, error) {
	if value := gjson.Parse(text); value.Type == gjson.String && gjson.Valid(text) {
		text = value.Str
	}
	var members object
	if err := json.Unmarshal([]byte(cmp.Or(strings.TrimSpace(text), "null")), &members); err != nil {
		return nil, fault.Invalid("The arguments must be one JSON object of names and values.")
	}
	if members == nil {
		return object{}, nil
	}
	return members, nil
}

func (o object) text(name string) string { return gjson.ParseBytes(o[name]).String() }

// readCall names the tool even with an error.
func readCall(asked provider.Call) (c call, err error) {
	bare := func(name string) string {
		return strings.TrimPrefix(strings.ToLower(strings.TrimSpace(name)), tools.Prefix)
	}
	c.tool = bare(asked.Name)
	if c.arguments, err = objectOf(asked.Arguments); err != nil {
		return c, err
	}
	outer := c.arguments
	if runner := tools.Prefix + c.tool; runner == runRead || runner == runWrite {
		for name := range outer {
			if name != "tool" && name != "arguments" && name != "dryRun" && name != "confirm" {
				return c, fault.Invalid("There is no argument %q. The tool's own go inside arguments.", words.Clip(name, 60))
			}
		}
		c.tool = cmp.Or(bare(outer.text("tool")), c.tool)
		if c.arguments, err = objectOf(string(outer["arguments"])); err != nil {
			return c, err
		}
	}
	if tool, known := tools.Named(c.tool); known && tool.Class != tools.Read {
		outerDry, _ := words.Truth(outer.text("dryRun"))
		innerDry, _ := words.Truth(c.arguments.text("dryRun"))
		c.writes, c.previews = true, outerDry || innerDry
		delete(c.arguments, "dryRun")
		delete(c.arguments, "confirm")
	}
	return c, nil
}

// run sends all that is not known to write through run_read, which the server lets change nothing.
func (b *toolbox) run(ctx context.Context, c call, approve func(Plan) error) (*mcp.CallToolResult, error) {
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case c.previews:
		return b.preview(ctx, c)
	case c.writes:
		return b.write(ctx, c, approve)
	}
	return b.session.CallTool(ctx, &mcp.CallToolParams{Name: runRead, Arguments: runArguments{Tool: c.tool, Arguments: c.arguments}})
}

type runArguments struct {
	Tool      string `json:"tool"`
	Arguments object `json:"arguments"`
	DryRun    bool   `json:"dryRun,omitempty"`
	Confirm   bool   `json:"confirm,omitempty"`
}

func textOf(result *mcp.CallToolResult) string {
	var texts []string
	for _, content := range result.Content {
		if text, is := content.(*mcp.TextContent); is {
			texts = append(texts, text.Text)
		}
	}
	return strings.Join(texts, "\n")
}
