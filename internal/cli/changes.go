package cli

import (
	"github.com/spf13/cobra"

	"github.com/lumics-mcp/lumics-mcp/internal/config"
)

func newChanges(flags *globalFlags) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "changes [name=value ...]",
		Short:   "List the changes made through this program, newest first",
		Long:    "List the current tenant's changes, newest first. It takes the arguments of list_changes.",
		Example: "  lumics-mcp changes limit=10\n  lumics-mcp changes where=id=ID fields=[] --json",
		RunE: func(cmd *cobra.Command, args []string) error {
			arguments, err := parseArguments(args)
			if err != nil {
				return err
			}
			// Someone who has just turned writes off still needs to see what they did.
			settings := outputSettings(asJSON).With(config.Values{"READ_ONLY": "off"})
			return toolCall{tool: "list_changes", arguments: arguments, settings: settings}.print(cmd, *flags)
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the result as JSON")
	return cmd
}

func newUndo(flags *globalFlags) *cobra.Command {
	var asJSON, yes, dryRun bool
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
				settings: outputSettings(asJSON).With(config.Values{"CONFIRM": string(confirm)}), canAsk: true,
			}.print(cmd, *flags)
		},
	}
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "do not ask")
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "only show what would be done")
	cmd.Flags().StringVar(&companyID, "company-id", "", "the change's company, if it is not the pinned one")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the result as JSON")
	return cmd
}
