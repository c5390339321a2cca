// Package cli is the commands, and the only place where the parts are wired together.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/lumics-mcp/lumics-mcp/internal/base/version"
	"github.com/lumics-mcp/lumics-mcp/internal/config"
	"github.com/lumics-mcp/lumics-mcp/internal/lumics/credential"
)

// gcPercent trades a little time for memory: the heap is mostly cached JSON, which the collector need not scan.
const gcPercent = 50

// errReported ends a command that has already said what went wrong.
var errReported = errors.New("already reported")

// verdict ends a command that did its work with an exit status that tells of the answer.
type verdict int

const (
	foundProblem    verdict = 3
	foundIncomplete verdict = 4
)

func (v verdict) Error() string { return fmt.Sprint("exit status ", int(v)) }

// Main runs lumics-mcp and returns its exit status.
func Main() int { return Run(newRoot()) }

// Run runs a program until it ends or is interrupted, and returns its exit status.
func Run(root *cobra.Command) int {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(gcPercent)
	}
	// On Windows, Cobra would refuse to start under some desktop hosts.
	cobra.MousetrapHelpText = ""
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop)
	GatherFolders(ctx, os.Stderr)
	err := root.ExecuteContext(ctx)
	if status, told := errors.AsType[verdict](err); told || err == nil {
		return int(status)
	}
	if !errors.Is(err, errReported) {
		fmt.Fprintln(os.Stderr, root.Name()+":", credential.Redact(err.Error()))
	}
	return 1
}

func newRoot() *cobra.Command {
	var flags globalFlags
	root := &cobra.Command{
		Use:   "lumics-mcp",
		Short: "Let an AI assistant read and operate Lumics",
		Long: "lumics-mcp lets an AI assistant read and operate the Lumics network monitoring platform.\n" +
			"To connect your assistant: lumics-mcp setup\nTo see it work without an account: lumics-mcp demo",
		Version:       version.String(),
		SilenceUsage:  true,
		SilenceErrors: true,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if transport := flags.given().Get("TRANSPORT"); isTerminal(os.Stdin) && !strings.EqualFold(transport, string(config.StreamableHTTP)) {
				return cmd.Help()
			}
			return serve(cmd, flags)
		},
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see %s --help", err, cmd.CommandPath())
	})
	root.SetVersionTemplate("lumics-mcp {{.Version}}\n")
	flags.register(root)
	root.AddCommand(
		&cobra.Command{
			Use: "serve", Short: "Serve MCP on standard input and output, or on HTTP with LUMICS_TRANSPORT=http", Args: cobra.NoArgs,
			RunE: func(cmd *cobra.Command, _ []string) error { return serve(cmd, flags) },
		},
		newSetup(&flags), newLogin(&flags), newLogout(&flags), newUninstall(&flags), newDoctor(&flags), newSync(&flags), newCall(&flags), newQuery(&flags), newCompanies(&flags), newTools(&flags), newChanges(&flags), newUndo(&flags), newApprove(&flags), newDemo(),
		newVersion(&flags),
	)
	return root
}

func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }
