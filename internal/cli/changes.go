package cli

import (
	"github.com/spf13/cobra"

	"github.com/lumics-mcp/lumics-mcp/internal/config"
)

func newChanges(flags *globalFlags) *cobra.Command {
	var output outputFlags
	cmd := &cobra.Command{
		Use:     "changes [name=value ...]",
		Short:   "List the changes made through this program, newest first",
		Long:    "List the current tenant's changes, newest first. It takes the arguments of list_changes.",
		Example: "  lumics-mcp changes limit=10\n  lumics-mcp changes where=id=ID fields=[] --json",
		ValidArgsFunction: func(cmd *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
			return completeCall(cmd, []string{"list_changes"}, typed)
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			// Someone who has just turned writes off still needs to see what they did.
			return toolCall{tool: "list_changes", output: output, settings: config.Values{"READ_ONLY": "off"}}.printWith(cmd, *flags, args)
		},
	}
	output.register(cmd)
	return cmd
}

func newUndo(flags *globalFlags) *cobra.Command {
	var output outputFlags
	var yes, dryRun bool
	var companyID string
	cmd := &cobra.Command{
		Use:   "undo ID",
		Short: "Undo a change, after showing what that takes",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			confirm := config.ConfirmAlways
			if yes {
				confirm = config.ConfirmNever
			}
			return toolCall{
				tool: "undo_change", arguments: map[string]any{"changeId": args[0], "companyId": companyID, "confirm": true, "dryRun": dryRun},
				settings: config.Values{"CONFIRM": string(confirm)}, output: output, canAsk: true,
			}.print(cmd, *flags)
		},
	}
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "do not ask")
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "only show what would be done")
	cmd.Flags().StringVar(&companyID, "company-id", "", "the change's company; it is found by itself")
	cmd.Flags().BoolVar(&output.json, "json", false, "print the result, or the error, as JSON")
	return cmd
}
