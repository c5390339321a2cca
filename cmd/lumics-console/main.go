// Command lumics-console shows and operates Lumics in a browser on this machine.
package main

import (
	"os"

	"github.com/lumics-mcp/lumics-mcp/internal/cli"
	"github.com/lumics-mcp/lumics-mcp/internal/cli/consolecli"
)

func main() { os.Exit(cli.Run(consolecli.Command())) }
