package cli

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/lumics-mcp/lumics-mcp/internal/base/version"
	"github.com/lumics-mcp/lumics-mcp/internal/config"
)

func newVersion(flags *globalFlags) *cobra.Command {
	var check bool
	cmd := &cobra.Command{
		Use: "version", Short: "Print the version", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if fmt.Fprintln(cmd.OutOrStdout(), "lumics-mcp", version.String()); !check {
				return nil
			}
			cfg, err := flags.settings(nil)
			if err != nil {
				return err
			}
			a, err := Open(cfg, cmd.ErrOrStderr(), time.Now)
			if err != nil {
				return err
			}
			defer a.Close()
			update, err := version.Check(cmd.Context(), a.endpoint.Transport(), cfg.Surface == config.Extension)
			if err == nil {
				fmt.Fprintln(cmd.OutOrStdout(), update)
			}
			return err
		},
	}
	cmd.Flags().BoolVar(&check, "check", false, "also ask whether a newer release exists")
	return cmd
}
