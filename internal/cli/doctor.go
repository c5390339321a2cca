package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"runtime"
	"slices"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/task"
	"github.com/lumics-mcp/lumics-mcp/internal/base/version"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/install/apicheck"
	"github.com/lumics-mcp/lumics-mcp/internal/install/clients"
	"github.com/lumics-mcp/lumics-mcp/internal/install/doctor"
	"github.com/lumics-mcp/lumics-mcp/internal/install/schedule"
	"github.com/lumics-mcp/lumics-mcp/internal/install/setup"
	"github.com/lumics-mcp/lumics-mcp/internal/install/tui"
)

func newDoctor(flags *globalFlags) *cobra.Command {
	var asJSON, api bool
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Diagnose an installation",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			var a *App
			cfg, err := flags.settings(nil)
			if err == nil {
				a, err = Open(cfg, io.Discard, time.Now)
			}
			if err != nil && api {
				return err
			} else if err != nil {
				return printChecks(cmd, []doctor.Check{doctor.BadSettings(err)}, asJSON)
			}
			defer a.Close()
			if api {
				return checkAPI(cmd, a, asJSON)
			}
			return printChecks(cmd, a.Diagnose(cmd.Context(), !flags.demo), asJSON)
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the report as JSON")
	cmd.Flags().BoolVar(&api, "api", false, "instead, check by reads alone what we assume about Lumics, in a report that is safe to share")
	return cmd
}

// Diagnose runs doctor's checks. Those of the clients start each one's entry.
func (a *App) Diagnose(ctx context.Context, withClients bool) []doctor.Check {
	cfg := a.env.Config
	checks := append(doctor.Journals(cfg), doctor.Server(ctx, cfg, a.source, a.env.Estate)...)
	machine, err := clients.ThisMachine()
	if !cfg.Demo && !slices.ContainsFunc(checks, failed) {
		checks = append(checks, doctor.Sync(ctx, cfg, a.env.Estate, err == nil && schedule.Installed(ctx, machine, cfg)), doctor.Store(cfg, a.env.Estate))
	}
	if err == nil && withClients {
		cfg.ConfigDir = a.folder
		checks = append(checks, doctor.Clients(ctx, cfg, machine)...)
	}
	return checks
}

func printJSON(out io.Writer, report any) error {
	encoder := json.NewEncoder(out)
	encoder.SetIndent("", "  ")
	return encoder.Encode(report)
}

func failed(c doctor.Check) bool { return c.Status == doctor.Failed }

func printChecks(cmd *cobra.Command, checks []doctor.Check, asJSON bool) error {
	healthy := !slices.ContainsFunc(checks, failed)
	if asJSON {
		if err := printJSON(cmd.OutOrStdout(), map[string]any{"version": version.String(), "ok": healthy, "checks": checks}); err != nil || healthy {
			return err
		}
		return errReported
	}
	var outcome setup.Outcome
	for _, check := range checks {
		text := check.Name + ": " + check.Detail
		if check.Fix != "" {
			text += "\nFix: " + check.Fix
		}
		if check.Status == doctor.Skipped {
			text = "- " + text
		}
		outcome.Add(map[doctor.Status]setup.Mark{doctor.OK: setup.Done, doctor.Warning: setup.Warning, doctor.Failed: setup.Failed}[check.Status], "%s", text)
	}
	tui.Print(cmd.OutOrStdout(), outcome)
	if !healthy {
		return errReported
	}
	return nil
}

// timeForNames is what the list of metric names has at least, and keeps the whole check within two minutes.
const timeForNames = 20 * time.Second

// checkAPI prints nothing of the installation's own, so that all of its output can be shared.
func checkAPI(cmd *cobra.Command, a *App, asJSON bool) error {
	ctx, stop := context.WithTimeout(cmd.Context(), apicheck.Longest+timeForNames)
	defer stop()
	_, err := a.env.Estate.Me(ctx)
	var company *estate.Company
	if err == nil {
		company, err = a.env.Estate.Company(ctx, "")
	}
	if err != nil {
		return fmt.Errorf("Lumics cannot be read (%s): run doctor without --api to see why", fault.From(err).Code)
	}
	out := cmd.OutOrStdout()
	client := a.endpoint.Client(a.source)
	metricNames := func() []apicheck.MetricName {
		return apicheck.MetricNames(task.WithWidth(ctx, a.env.Config.MaxConcurrency), company)
	}
	if asJSON {
		return printJSON(out, map[string]any{"version": version.String(), "findings": apicheck.Run(ctx, client, company.ID(), nil), "metrics": metricNames()})
	}
	fmt.Fprintf(out, "lumics-mcp %s on %s. This takes up to two minutes, and changes nothing. The report holds no secret, address or name of yours.\n\n", version.String(), runtime.GOOS)
	apicheck.Run(ctx, client, company.ID(), func(finding apicheck.Finding) {
		fmt.Fprintf(out, "%-9s  %s\n           %s\n", finding.Verdict, finding.Assumption, finding.Detail)
	})
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "\nMODULE\tITEM TYPE\tMETRIC\tFOUND IN\tROLE\tASSUMED UNIT")
	for _, m := range metricNames() {
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\t%s\n", m.Module, m.ItemType, m.Property, m.Found, m.Role, m.Unit)
	}
	return table.Flush()
}
