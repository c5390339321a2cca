// This program is built in a module of its own, and prints what the library's guards let through.
package main

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/lumics-mcp/lumics-mcp/bundle/lumicsmcp"
)

var secret = strings.Repeat("s", 32)

type bearer struct{}

func (bearer) RoundTrip(r *http.Request) (*http.Response, error) {
	r.Header.Set("Authorization", "Bearer "+secret)
	return http.DefaultTransport.RoundTrip(r)
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func main() {
	ctx := context.Background()
	_, err := lumicsmcp.Open(lumicsmcp.Options{Settings: map[string]string{"LUMICS_READONLY": "on", "LUMICS_DEMO": "on"}})
	fmt.Println(err)
	open := must(lumicsmcp.Open(lumicsmcp.Options{Settings: map[string]string{"LUMICS_DEMO": "on"}}))
	defer open.Close()
	_, err = open.Handler(ctx)
	fmt.Println(err)

	service := must(lumicsmcp.Open(lumicsmcp.Options{Settings: map[string]string{"LUMICS_DEMO": "on", "LUMICS_NO_DELETE": "on", "LUMICS_HTTP_AUTH_TOKEN": secret}}))
	defer service.Close()
	server := httptest.NewServer(must(service.Handler(ctx)))
	defer server.Close()
	fmt.Println("without the secret:", must(http.Post(server.URL+"/mcp", "application/json", strings.NewReader("{}"))).StatusCode)
	transport := &mcp.StreamableClientTransport{Endpoint: server.URL + "/mcp", HTTPClient: &http.Client{Transport: bearer{}}}
	session := must(mcp.NewClient(&mcp.Implementation{Name: "outside", Version: "1"}, nil).Connect(ctx, transport, nil))
	defer session.Close()
	for tool, arguments := range map[string]map[string]any{
		"get_device": {"deviceId": "dal-fw-01"}, "delete_device": {"deviceId": "dal-fw-01", "confirm": true}, "reconcile_ipam": {"file": "arp.txt"},
	} {
		fmt.Println(must(session.CallTool(ctx, &mcp.CallToolParams{Name: "lumics_" + tool, Arguments: arguments})).Content[0].(*mcp.TextContent).Text)
	}
}
