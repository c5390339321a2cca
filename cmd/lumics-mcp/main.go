// Command lumics-mcp lets an AI assistant read and operate Lumics over MCP.
package main

import (
	"os"

	"github.com/lumics-mcp/lumics-mcp/internal/cli"
)

func main() { os.Exit(cli.Main()) }
