package cli

import (
	"context"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
	"github.com/lumics-mcp/lumics-mcp/internal/config"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/install/clients"
	"github.com/lumics-mcp/lumics-mcp/internal/install/schedule"
	"github.com/lumics-mcp/lumics-mcp/internal/install/setup"
	"github.com/lumics-mcp/lumics-mcp/internal/install/tui"
	"github.com/lumics-mcp/lumics-mcp/internal/tools"
	"github.com/lumics-mcp/lumics-mcp/internal/watch"
)

func newSync(flags *globalFlags) *cobra.Command {
	var keepOn, full, install, uninstall, leaveMaintenance bool
	cmd := &cobra.Command{
		Use:   "sync",
		Short: "Refresh the local copy of Lumics, and start or end the maintenance that is due",
		Long:  "Refresh the local copy of Lumics, which makes searches and audits quick and shows what changed. It goes on from where an interrupted run stopped. At most once an hour it then reads the samples that the usual questions need, within LUMICS_BACKGROUND_RATE and LUMICS_BACKGROUND_MB. It also starts and ends the maintenance that is due, and exits 1 while any is overdue.",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			cfg, err := flags.settings(nil)
			if err != nil {
				return err
			}
			if install {
				outcome, err := scheduleSync(cmd.Context(), cfg)
				return finish(cmd, outcome, err)
			}
			if uninstall {
				run, err := newAskingRun(cmd, flags.given(), leaveMaintenance)
				if err != nil {
					return err
				}
				outcome, err := run.UnscheduleSync(cmd.Context())
				return finish(cmd, outcome, err)
			}
			a, err := Open(cfg, cmd.ErrOrStderr(), time.Now)
			if err != nil {
				return err
			}
			defer a.Close()
			if keepOn {
				a.watch(cmd)
				return nil
			}
			if !full && startedBySchedule(cmd.Context(), cfg, *flags) {
				return finish(cmd, a.syncAndStay(cmd), nil)
			}
			return finish(cmd, a.sync(cmd, watch.Pass{Full: full}), nil)
		},
	}
	every := words.Span(schedule.Every)
	cmd.Flags().BoolVar(&keepOn, "watch", false, "keep running, and sync again every "+every)
	cmd.Flags().BoolVar(&full, "full", false, "read the samples now, without the background limits")
	cmd.Flags().BoolVar(&install, "install", false, "have the OS sync this profile every "+every)
	cmd.Flags().BoolVar(&uninstall, "uninstall", false, "remove what --install made")
	registerLeaveMaintenance(cmd, &leaveMaintenance)
	cmd.MarkFlagsMutuallyExclusive("watch", "full", "install", "uninstall")
	return cmd
}

// watch outlasts failures, since Lumics may come back and a login may renew the credential.
func (a *App) watch(cmd *cobra.Command) {
	a.KeepTending()
	for cmd.Context().Err() == nil {
		outcome := a.sync(cmd, watch.Pass{Longest: scheduledPass})
		if cmd.Context().Err() == nil {
			outcome.Add(setup.Plain, "The next sync is at %s.", record.Stamp(time.Now().Add(schedule.Every)))
		}
		tui.Print(cmd.OutOrStdout(), outcome)
		select {
		case <-time.After(schedule.Every):
		case <-cmd.Context().Done():
		}
	}
}

func (a *App) sync(cmd *cobra.Command, pass watch.Pass) setup.Outcome {
	tended, err := a.env.Changes.Tend(cmd.Context(), a.env.Config)
	outcome, reached := a.refreshCopies(cmd)
	outcome = slices.Concat(tendingOutcome(tended.Done, err), outcome)
	if pass.Full && !a.env.Estate.KeepsSamples() {
		outcome.Add(setup.Warning, "No samples were read ahead, since LUMICS_STORE_MB or LUMICS_HISTORY_DAYS is 0.")
	}
	if reached == nil || !a.readsAhead(pass) {
		return slices.Concat(outcome, a.overdueOutcome())
	}
	return slices.Concat(outcome, a.tendWhile(cmd, false, func() setup.Outcome { return a.readAhead(cmd, pass, reached) }))
}

// refreshCopies takes the companies in turn, first the one that has waited longest. It gives those whose sync ran to its end.
func (a *App) refreshCopies(cmd *cobra.Command) (outcome setup.Outcome, reached []*estate.Company) {
	ctx, doubts := caveat.Collect(cmd.Context())
	if a.env.Config.HistoryDays == 0 {
		outcome.Add(setup.Warning, "LUMICS_HISTORY_DAYS is 0, so no local copy is kept.")
		return outcome, nil
	}
	companies, err := a.env.Estate.Companies(ctx)
	if err != nil {
		outcome.Add(setup.Failed, "The sync failed: %s", setup.Explain(err))
		return outcome, nil
	}
	last := map[*estate.Company]time.Time{}
	if len(companies) > 1 {
		for _, doubt := range doubts() {
			outcome.Add(setup.Warning, "%s", doubt.Text)
		}
		for _, company := range companies {
			last[company], _ = company.LastSync(ctx) // Its sync says what is wrong.
		}
	}
	slices.SortStableFunc(companies, func(x, y *estate.Company) int { return last[x].Compare(last[y]) })
	for _, company := range companies {
		own, whole := a.refreshCopy(cmd, company, len(companies) > 1)
		if outcome = append(outcome, own...); whole {
			reached = append(reached, company)
		} else if ctx.Err() != nil {
			return outcome, nil
		}
	}
	return outcome, reached
}

// refreshCopy also reports whether the sync ran to its end. One among others is named, and is given up at once if it is down.
func (a *App) refreshCopy(cmd *cobra.Command, company *estate.Company, amongOthers bool) (outcome setup.Outcome, reached bool) {
	ctx, started := cmd.Context(), time.Now()
	bar := newProgressBar(cmd, "Looked at", "lists")
	var synced estate.Synced
	var err error
	if amongOthers {
		name := words.Visible(company.Label(ctx))
		bar.noun, err = "lists of "+name, tools.Reach(ctx, a.env.Config, company)
		defer func() {
			for i := range outcome {
				outcome[i].Text = name + ": " + outcome[i].Text
			}
		}()
	}
	if err == nil {
		bar.draw("Reading the subnets...")
		progress := bar.show
		if amongOthers && !bar.redraws {
			progress = nil
		}
		synced, err = company.Sync(ctx, progress)
		bar.draw("")
	}
	if synced.Rebuilt {
		outcome.Add(setup.Warning, "The local copy was damaged. It was set aside and rebuilt, so what changed since its last look is not known.")
	}
	if synced.Salvaged {
		outcome.Add(setup.Warning, "The history of changes was damaged. What could be read of it was saved, but some changes may be lost.")
	}
	if synced.Shortened {
		outcome.Add(setup.Plain, "The history now keeps changes for %s, as LUMICS_HISTORY_DAYS says. Older ones are erased.", words.Count(a.env.Config.HistoryDays, "day"))
	}
	switch {
	case ctx.Err() != nil:
		outcome.Add(setup.Failed, "Interrupted. What was read is kept, and the next sync goes on from there.")
		return outcome, false
	case err != nil:
		outcome.Add(setup.Failed, "The sync failed: %s", setup.Explain(err))
		return outcome, false
	}
	if synced.Resumed > 0 {
		outcome.Add(setup.Plain, "An interrupted sync had already read %s.", words.Count(synced.Resumed, "list"))
	}
	mark := setup.Done
	if len(synced.Doubts) > 0 {
		mark = setup.Plain
		outcome.Add(setup.Failed, "%s may be cut, so nothing in it counts as removed. %s", words.Count(len(synced.Doubts), "list"), synced.Doubts[0])
	}
	if len(synced.Failures) > 0 {
		mark = setup.Plain
		outcome.Add(setup.Failed, "%s could not be read, so the copy is only partly up to date. The first failure: %s", words.Count(len(synced.Failures), "list"), setup.Explain(synced.Failures[0]))
	}
	outcome.Add(mark, "The local copy has %s, %s and %s. This sync found %s, in %s.", words.Count(synced.Devices, "device"), words.Count(synced.Subnets, "subnet"),
		words.Count(synced.Addresses, "address"), words.Count(synced.Changes, "change"), time.Since(started).Round(time.Second))
	if a.env.Config.Demo {
		outcome.Add(setup.Plain, "Demo data, from a simulated tenant. Its copy is not kept.")
	}
	return outcome, true
}

func scheduleSync(ctx context.Context, cfg config.Config) (setup.Outcome, error) {
	machine, err := clients.ThisMachine()
	if err != nil {
		return nil, err
	}
	program, err := stableProgram(machine)
	if err != nil {
		return nil, err
	}
	return setup.ScheduleSync(ctx, machine, cfg, program)
}

// stableProgram is the path by which others can start this program, even after an upgrade.
func stableProgram(machine clients.Machine) (string, error) {
	executable, err := os.Executable()
	if err != nil {
		return "", err
	}
	return clients.StableCommand(machine, executable)
}
