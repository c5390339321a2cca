package cli

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
	"github.com/lumics-mcp/lumics-mcp/internal/tools"
)

func newTools(flags *globalFlags) *cobra.Command {
	return &cobra.Command{
		Use:       "tools [TOOL]",
		Short:     "List the tools, or show one's arguments",
		Args:      cobra.MaximumNArgs(1),
		ValidArgs: toolNames(),
		RunE: func(cmd *cobra.Command, args []string) error {
			cfg, err := flags.settings(nil)
			if err != nil {
				return err
			}
			table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
			if len(args) == 0 {
				for _, tool := range tools.Listed(cfg) {
					fmt.Fprintf(table, "%s%s\t%s\t%s\n", tools.Prefix, tool.Name, tool.Class, tool.Title())
				}
				return table.Flush()
			}
			tool, err := findTool(args[0])
			if err != nil {
				return err
			}
			describeTool(table, tool, tool.HiddenBy(cfg))
			return table.Flush()
		},
	}
}

func describeTool(out io.Writer, tool tools.Tool, hiddenBy string) {
	fmt.Fprintf(out, "%s%s (%s)\n%s\n", tools.Prefix, tool.Name, tool.Class, tool.Description)
	if hiddenBy != "" {
		fmt.Fprintf(out, "It is turned off by %s.\n", hiddenBy)
	}
	fmt.Fprintln(out)
	for _, parameter := range tool.Parameters() {
		fmt.Fprintf(out, "  %s\t%s\t%s\n", parameter.Name, parameter.Type(), parameter.Help())
	}
}

func toolNames() (names []string) {
	for _, tool := range tools.All() {
		names = append(names, tool.Name)
	}
	return names
}

func findTool(name string) (tools.Tool, error) {
	tool, found := tools.Named(name)
	if !found {
		nearest := words.Nearest(strings.TrimPrefix(name, tools.Prefix), toolNames(), 3)
		return tool, fmt.Errorf("there is no tool %q; the nearest are %s, and lumics-mcp tools lists them all", name, strings.Join(nearest, ", "))
	}
	return tool, nil
}
