package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/lumics-mcp/lumics-mcp/internal/config"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/install/schedule"
	"github.com/lumics-mcp/lumics-mcp/internal/install/tui"
)

func newLogout(global *globalFlags) *cobra.Command {
	var removeCopy, leaveMaintenance bool
	cmd := &cobra.Command{
		Use:   "logout",
		Short: "Forget a profile's credential, without revoking it",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			run, err := newAskingRun(cmd, global.given(), leaveMaintenance)
			if err != nil {
				return err
			}
			if run.Config.Demo {
				fmt.Fprintln(cmd.OutOrStdout(), "The demo has no credential, so nothing was changed.")
				return nil
			}
			saved, err := config.Load(config.Values{"PROFILE": run.Config.Profile, "CONFIG_DIR": string(run.Config.ConfigDir)})
			scheduled := err == nil && schedule.Installed(cmd.Context(), run.Machine, saved)
			outcome, err := run.Logout(cmd.Context())
			if err = finish(cmd, append(outcome, run.OtherProfiles()...), err); err != nil {
				return err
			}
			if scheduled {
				fmt.Fprintf(cmd.OutOrStdout(), "Its scheduled sync will fail until the next login. To remove it: %s --uninstall\n", run.Config.Command("sync"))
			}
			return offerToRemoveCopies(cmd, run.Config, removeCopy)
		},
	}
	cmd.Flags().BoolVar(&removeCopy, "remove-copy", false, "also remove the local copy of Lumics and its history, for every profile")
	registerLeaveMaintenance(cmd, &leaveMaintenance)
	return cmd
}

func offerToRemoveCopies(cmd *cobra.Command, cfg config.Config, agreed bool) error {
	if !estate.HasCopies(cfg.ConfigDir) {
		return nil
	}
	if !agreed && interactive() {
		agreed = tui.Offer(cmd.Context(), "lumics-mcp logout", "Remove the local copy too?",
			"It holds the devices, addresses and history of changes of every profile in this config folder. The history cannot be read from Lumics again.")
	}
	if !agreed {
		fmt.Fprintf(cmd.OutOrStdout(), "The local copy of Lumics is kept. To remove it, for every profile: %s --remove-copy\n", cfg.Command("logout"))
		return nil
	}
	if err := estate.RemoveCopies(cfg.ConfigDir); err != nil {
		return fmt.Errorf("the local copy was not removed (%w): quit the clients that use it, and run this again", err)
	}
	fmt.Fprintln(cmd.OutOrStdout(), "The local copy is removed, with the samples that were kept.")
	return nil
}
