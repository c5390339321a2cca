package cli

import (
	"bufio"
	"context"
	"fmt"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"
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
				settings: outputSettings(asJSON).With(config.Values{"CONFIRM": string(confirm)}), client: askingAt(cmd),
			}.print(cmd, *flags)
		},
	}
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "do not ask")
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "only show what would be done")
	cmd.Flags().StringVar(&companyID, "company-id", "", "the change's company, if it is not the pinned one")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the result as JSON")
	return cmd
}

// askingAt makes a client that puts the server's questions to the person who runs the command.
func askingAt(cmd *cobra.Command) *mcp.ClientOptions {
	answers := bufio.NewReader(cmd.InOrStdin())
	return &mcp.ClientOptions{ElicitationHandler: func(ctx context.Context, request *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
		fmt.Fprintf(cmd.ErrOrStderr(), "%s\n\nGo ahead? [y/N] ", printable(request.Params.Message))
		typed := make(chan string, 1)
		go func() {
			line, _ := answers.ReadString('\n') // The end of the input is no yes.
			typed <- line
		}()
		line := ""
		select {
		case line = <-typed:
		case <-ctx.Done():
		}
		if word := strings.ToLower(strings.TrimSpace(line)); word == "y" || word == "yes" {
			return &mcp.ElicitResult{Action: "accept"}, nil
		}
		if line == "" && cmd.Flags().Lookup("yes") != nil {
			fmt.Fprintln(cmd.ErrOrStderr(), "\nNo answer came. To go ahead without being asked, add --yes.")
		}
		return &mcp.ElicitResult{Action: "decline"}, nil
	}}
}
