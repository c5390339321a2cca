package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/spf13/cobra"

	"github.com/lumics-mcp/lumics-mcp/internal/config"
	"github.com/lumics-mcp/lumics-mcp/internal/serve/mcpserver"
	"github.com/lumics-mcp/lumics-mcp/internal/tools"
)

func newCall(flags *globalFlags) *cobra.Command {
	var asJSON bool
	var image string
	cmd := &cobra.Command{
		Use:   "call TOOL [name=value ...]",
		Short: "Run one tool and print its result",
		Long:  "Run one tool, as an assistant would, and print its result. Repeat a name to give a list.",
		Example: "  lumics-mcp call list_devices where=location=Dallas where=name~core --demo\n" +
			"  lumics-mcp call get_metric_summary moduleType=snmp sortBy=Calculated.cpu.avg topN=5 --demo",
		Args:              cobra.MinimumNArgs(1),
		ValidArgsFunction: completeCall,
		RunE: func(cmd *cobra.Command, args []string) error {
			tool, err := findTool(args[0])
			if err != nil {
				return err
			}
			arguments, err := parseArguments(args[1:])
			if err != nil {
				return err
			}
			call := toolCall{tool: tool.Name, arguments: arguments, settings: outputSettings(asJSON), image: image}
			if isTerminal(os.Stdin) {
				call.client = askingAt(cmd)
			}
			return call.print(cmd, *flags)
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the result as JSON")
	cmd.Flags().StringVar(&image, "image", "", "save the result's chart in this PNG file")
	return cmd
}

func outputSettings(asJSON bool) config.Values {
	if asJSON {
		return config.Values{"OUTPUT_FORMAT": string(config.JSON)}
	}
	return nil
}

// parseArguments leaves values as text, which the server reads as it does any client's. A repeated name makes a list.
func parseArguments(pairs []string) (map[string]any, error) {
	lists := map[string][]string{}
	for _, pair := range pairs {
		name, value, found := strings.Cut(pair, "=")
		if !found || name == "" {
			return nil, fmt.Errorf("%q is not name=value; quote a value that holds spaces, < or >", pair)
		}
		lists[name] = append(lists[name], value)
	}
	arguments := map[string]any{}
	for name, values := range lists {
		if arguments[name] = values; len(values) == 1 {
			arguments[name] = values[0]
		}
	}
	return arguments, nil
}

// localClient is an MCP client of a server in this process.
type localClient struct {
	app     *App
	session *mcp.ClientSession
}

func connect(ctx context.Context, cfg config.Config, stderr io.Writer, options *mcp.ClientOptions) (localClient, error) {
	a, err := Open(cfg, stderr)
	if err != nil {
		return localClient{}, err
	}
	session, err := mcpserver.Connect(ctx, a.Server(), options, nil)
	return localClient{a, session}, err
}

func (c localClient) close() {
	_ = c.session.Close() // Nothing is in flight.
	c.app.Close()
}

// call returns a result with its text.
func (c localClient) call(ctx context.Context, tool string, arguments map[string]any) (text string, result *mcp.CallToolResult, err error) {
	result, err = c.session.CallTool(ctx, &mcp.CallToolParams{Name: tools.Prefix + tool, Arguments: arguments})
	if err != nil {
		return "", nil, err
	}
	return result.Content[0].(*mcp.TextContent).Text, result, nil
}

// toolCall is a command that runs one tool.
type toolCall struct {
	tool      string
	arguments map[string]any
	// settings win over all others.
	settings config.Values
	client   *mcp.ClientOptions
	// image is the file for a chart, if one is wanted.
	image string
}

func (c toolCall) print(cmd *cobra.Command, flags globalFlags) error {
	cfg, err := flags.settings(c.settings)
	if err != nil {
		return err
	}
	client, err := connect(cmd.Context(), cfg, cmd.ErrOrStderr(), c.client)
	if err != nil {
		return err
	}
	defer client.close()
	text, result, err := client.call(cmd.Context(), c.tool, c.arguments)
	if err != nil {
		return err
	}
	if result.IsError {
		fmt.Fprintln(cmd.ErrOrStderr(), printable(text))
		return errReported
	}
	if _, err = fmt.Fprintln(cmd.OutOrStdout(), printable(text)); err != nil || c.image == "" {
		return err
	}
	if picture, isImage := result.Content[len(result.Content)-1].(*mcp.ImageContent); isImage {
		return os.WriteFile(c.image, picture.Data, 0o644)
	}
	return fmt.Errorf("this result has no chart, so %s was not written; analyze_metric draws one", c.image)
}

// printable keeps a record's text from steering the terminal. The escapes are those of JSON.
func printable(text string) string {
	var safe strings.Builder
	for _, r := range text {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			fmt.Fprintf(&safe, `\u%04x`, r)
		} else {
			safe.WriteRune(r)
		}
	}
	return safe.String()
}
