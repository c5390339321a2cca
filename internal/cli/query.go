package cli

import (
	"github.com/spf13/cobra"
)

func newQuery(flags *globalFlags) *cobra.Command {
	var output outputFlags
	cmd := &cobra.Command{
		Use:   "query SQL [name=value ...]",
		Short: "Ask anything of devices, interfaces, addresses, samples and problems, in SQL",
		Long: "Run one SQLite SELECT, and print its rows. `lumics-mcp tools query` shows the tables, and the other arguments.\n" +
			"@FILE reads the statement from a file, and @- from standard input.",
		Example: "  lumics-mcp query \"SELECT location, count(*) FROM devices GROUP BY 1\" --demo\n" +
			"  lumics-mcp query \"SELECT device, name, utilisation FROM interfaces ORDER BY 3 DESC LIMIT 5\" lookback=24h --demo\n" +
			"  lumics-mcp query @unnamed.sql --all --format csv > unnamed.csv",
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			args[0] = "sql=" + args[0]
			return toolCall{tool: "query", output: output}.printWith(cmd, *flags, args)
		},
	}
	output.register(cmd)
	return cmd
}
