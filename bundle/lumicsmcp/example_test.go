package lumicsmcp_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/lumics-mcp/lumics-mcp/bundle/lumicsmcp"
)

func Example() {
	service, err := lumicsmcp.Open(lumicsmcp.Options{Settings: map[string]string{"LUMICS_DEMO": "on", "LUMICS_READ_ONLY": "on"}})
	if err != nil {
		log.Panic(err)
	}
	defer service.Close()

	ctx := context.Background()
	serverEnd, clientEnd := mcp.NewInMemoryTransports()
	if _, err := service.Server().Connect(ctx, serverEnd, nil); err != nil {
		log.Panic(err)
	}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "example", Version: "1"}, nil).Connect(ctx, clientEnd, nil)
	if err != nil {
		log.Panic(err)
	}
	defer session.Close()
	result, err := session.CallTool(ctx, &mcp.CallToolParams{Name: "lumics_list_devices", Arguments: map[string]any{"where": "location=Dallas"}})
	if err != nil {
		log.Panic(err)
	}
	summary, _, _ := strings.Cut(result.Content[0].(*mcp.TextContent).Text, "\n")
	fmt.Println(summary)
	// Output: 24 devices
}
