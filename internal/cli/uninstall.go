package cli

import (
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lumics-mcp/lumics-mcp/internal/install/setup"
	"github.com/lumics-mcp/lumics-mcp/internal/install/tui"
)

type uninstallFlags struct {
	yes, dryRun, removeData, keepData, leaveMaintenance, accessible bool
}

func newUninstall(global *globalFlags) *cobra.Command {
	var flags uninstallFlags
	cmd := &cobra.Command{
		Use:   "uninstall",
		Short: "Remove every profile's client entries, schedules and credentials",
		Long: "Show, and then remove, every profile's client entries, scheduled syncs and credentials. It ends open maintenance first, " +
			"and asks about the journal, the local copy and your rules and notes. It ends by saying how to remove the program itself.",
		Example: "  lumics-mcp uninstall\n  lumics-mcp uninstall --dry-run\n  lumics-mcp uninstall --yes --remove-data",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			outcome, err := flags.run(cmd, *global)
			return finish(cmd, outcome, err)
		},
	}
	cmd.Flags().BoolVarP(&flags.yes, "yes", "y", false, "ask nothing, and keep all that is recorded unless --remove-data is given")
	cmd.Flags().BoolVar(&flags.dryRun, "dry-run", false, "show what would be removed, and remove nothing")
	cmd.Flags().BoolVar(&flags.removeData, "remove-data", false, "also remove the journal of changes, the local copy with its history, and your rules and notes")
	cmd.Flags().BoolVar(&flags.keepData, "keep-data", false, "keep those, without asking")
	cmd.Flags().BoolVar(&flags.accessible, "accessible", false, "ask line by line, for a screen reader (or set ACCESSIBLE=1)")
	registerLeaveMaintenance(cmd, &flags.leaveMaintenance)
	cmd.MarkFlagsMutuallyExclusive("remove-data", "keep-data")
	return cmd
}

func (f uninstallFlags) run(cmd *cobra.Command, global globalFlags) (outcome setup.Outcome, _ error) {
	ctx, asks := cmd.Context(), !f.yes && !f.dryRun
	switch {
	case global.profile != "" || global.demo:
		return nil, errors.New("uninstall removes every profile, so it takes no --profile or --demo. For one, run lumics-mcp setup --remove and lumics-mcp logout")
	case asks && !interactive():
		return nil, errors.New("there is no terminal to ask in. Give --yes, or --dry-run to see what would be removed")
	}
	run, err := newRun(global.given())
	if err != nil {
		return nil, err
	}
	run.LeaveMaintenance = f.leaveMaintenance
	removal := run.PlanUninstall(ctx)
	if err := removal.Obstacle(); err != nil {
		return nil, err
	}
	if asks {
		if f.removeData, err = tui.ConfirmUninstall(ctx, removal, f.removeData, !f.removeData && !f.keepData, f.accessible); err != nil {
			return nil, err
		}
	} else {
		outcome.Add(setup.Plain, "%s\n", removal.Describe())
	}
	if f.dryRun {
		return append(outcome, removal.Preview(f.removeData)...), nil
	}
	applied, err := removal.Apply(ctx, f.removeData)
	if outcome = append(outcome, applied...); err == nil {
		program, _ := os.Executable() // Without it, the advice is only less exact.
		outcome.Add(setup.Plain, "\nNext:\n  Restart your clients, so that no server is left running.\n  To remove the program: %s\n"+
			"  If you also have the Claude Desktop extension, its form holds a token:\n    Claude Desktop > Settings > Extensions > Lumics network monitoring > Uninstall", howToRemove(program))
	}
	return outcome, err
}

// howToRemove tells the kind of install from where the program lies.
func howToRemove(program string) string {
	if target, err := filepath.EvalSymlinks(program); err == nil {
		program = target
	}
	switch path := strings.ToLower(filepath.ToSlash(program)); {
	case strings.Contains(path, "/caskroom/"), strings.Contains(path, "/cellar/"):
		return "brew uninstall lumics-mcp"
	case strings.Contains(path, "/apps/lumics-mcp/"):
		return "scoop uninstall lumics-mcp"
	case strings.HasPrefix(path, "/usr/bin/"):
		return "sudo apt remove lumics-mcp, or sudo dnf remove lumics-mcp"
	}
	return "delete " + program + ", and any lumics-console beside it"
}
