package mcpserver_test

import (
	"bufio"
	"context"
	"encoding/json"
	"io"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"github.com/lumics-mcp/lumics-mcp/internal/cli"
	"github.com/lumics-mcp/lumics-mcp/internal/config"
	"github.com/lumics-mcp/lumics-mcp/internal/serve/mcpserver"
	"github.com/lumics-mcp/lumics-mcp/internal/testing/servertest"
)

const initialize = `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"test","version":"1"}}}`

func demoServer(t *testing.T, log io.Writer) *mcp.Server {
	t.Helper()
	cfg, err := config.Parse(config.Values{"DEMO": "1", "CONFIG_DIR": t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	app, err := cli.Open(cfg, log, servertest.ClockFrom(servertest.UsualStart()))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(app.Close)
	return app.Server()
}

func TestOnlyTheEndOfInputEndsTheServer(t *testing.T) {
	t.Parallel()
	log := &servertest.Buffer{}
	s := demoServer(t, log)
	s.AddTool(&mcp.Tool{Name: "broken", InputSchema: json.RawMessage(`{"type":"object"}`)},
		func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) { panic("on purpose") })
	stdin, requests := io.Pipe()
	output, stdout := io.Pipe()
	ended := make(chan error, 1)
	go func() {
		ended <- mcpserver.ServeStdio(t.Context(), s, stdin, stdout)
		_, _ = stdin.Close(), stdout.Close()
	}()
	replies := bufio.NewReader(output)
	padded := func(size int) string {
		const start, end = `{"jsonrpc":"2.0","id":7,"method":"ping","params":{"pad":"`, `"}}`
		return start + strings.Repeat("x", size-len(start)-len(end)) + end
	}
	for _, c := range []struct{ line, path, want string }{
		{"\ufeff" + initialize + "\r", "result.serverInfo.name", mcpserver.Name},
		{`{"jsonrpc":"2.0","method":"notifications/initialized"}` + "\n\nnot JSON", "[id,error.code]", "[null,-32700]"},
		{`{"jsonrpc":"2.0","id":2,"method":`, "error.code", "-32700"},
		{`[{"jsonrpc":"2.0","id":3,"method":"ping"}]`, "[id,error.code]", "[null,-32600]"},
		{`{"id":"a","method":"ping"}`, "[id,error.code]", `["a",-32600]`},
		{strings.Repeat("[", 4<<20), "error.message", "The message is nested more than 64 deep."},
		{`{"id":9,"params":` + strings.Repeat(`{"a":`, 20_000), "[id,error.code]", "[9,-32600]"},
		{`null`, "error.code", "-32600"},
		{padded(mcpserver.MaxMessageBytes + 1), "[id,error.code]", "[7,-32600]"},
		{padded(mcpserver.MaxMessageBytes), "[id,result]", "[7,{}]"},
		{`{"jsonrpc":"2.0","id":4,"method":"tools/call","params":{"name":"broken"}}`, "result.isError", "true"},
		{`{"jsonrpc":"2.0","id":5,"method":"tools/call","params":{"name":"absent"}}`, "error.code", "-32602"},
		{`{"jsonrpc":"2.0","id":6,"method":"tools/call","params":{"name":"lumics_get_me","arguments":null}}`, "[id,result.isError,result.content.0.type]", `[6,"text"]`},
	} {
		go func() { _, _ = io.WriteString(requests, c.line+"\n") }()
		reply, err := replies.ReadString('\n')
		if err != nil {
			t.Fatalf("%.80s ended the server: %v", c.line, <-ended)
		}
		if got := gjson.Get(reply, c.path).String(); !gjson.Valid(reply) || got != c.want {
			t.Errorf("%.80s: %s is not %s in %.300s", c.line, c.path, c.want, reply)
		}
	}
	servertest.Contains(t, log.String(), "on purpose")
	_ = requests.Close()
	if err := <-ended; err != nil {
		t.Error(err)
	}
}

func TestInputThatEndsDuringACallIsNoError(t *testing.T) {
	t.Parallel()
	for _, input := range []string{"", initialize, initialize + "\n" + `{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"lumics_list_devices"}}`} {
		if err := mcpserver.ServeStdio(t.Context(), demoServer(t, io.Discard), strings.NewReader(input), io.Discard); err != nil {
			t.Errorf("%q: %v", input, err)
		}
	}
}
