package cli

import (
	"context"
	"os"
	"runtime"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/lumics-mcp/lumics-mcp/internal/change"
	"github.com/lumics-mcp/lumics-mcp/internal/config"
	"github.com/lumics-mcp/lumics-mcp/internal/install/clients"
	"github.com/lumics-mcp/lumics-mcp/internal/install/schedule"
	"github.com/lumics-mcp/lumics-mcp/internal/install/setup"
	"github.com/lumics-mcp/lumics-mcp/internal/install/tui"
	"github.com/lumics-mcp/lumics-mcp/internal/tools"
	"github.com/lumics-mcp/lumics-mcp/internal/watch"
)

const (
	// lookAgain is how soon a staying sync notices a new window, or that the machine has slept, which stops its timers.
	lookAgain = 5 * time.Second
	// mostTries gives the network about a minute to come back after a machine wakes.
	mostTries = 12
)

// relyOnSchedules lets env's changes count on, and start, the syncs that the OS runs.
func relyOnSchedules(env *tools.Env) {
	machine, err := clients.ThisMachine()
	if err != nil {
		return
	}
	cfg, records := env.Config, env.Estate
	env.Changes.WindowStored = func() { setup.NudgeSchedules(context.Background(), machine, cfg) }
	env.Changes.Sync = func() (change.Keeper, bool) {
		ctx, cancel := context.WithTimeout(context.Background(), cfg.Timeout)
		defer cancel()
		company, err := records.Pin(ctx)
		if err != nil {
			return change.Keeper{}, false
		}
		return setup.ScheduledKeeper(ctx, machine, cfg, company)
	}
}

// startedBySchedule tells a scheduled sync from a person's. Windows gives a task a terminal, so there it goes by the schedule's flags.
func startedBySchedule(ctx context.Context, cfg config.Config, flags globalFlags) bool {
	unattended := !isTerminal(os.Stdin) && !isTerminal(os.Stdout) || runtime.GOOS == "windows" && flags.profile != "" && flags.configDir != ""
	machine, err := clients.ThisMachine()
	return unattended && err == nil && schedule.Installed(ctx, machine, cfg)
}

// syncAndStay is the sync of a schedule.
func (a *App) syncAndStay(cmd *cobra.Command) setup.Outcome {
	return a.tendWhile(cmd, true, func() setup.Outcome {
		outcome, reached := a.refreshCopies(cmd)
		if pass := (watch.Pass{Longest: scheduledPass}); reached != nil && a.readsAhead(pass) {
			return slices.Concat(outcome, a.readAhead(cmd, pass, reached))
		}
		return outcome
	})
}

// tendWhile tends the windows while refresh runs, and with stay until none is due before the schedule's next run.
// A scheduler starts no run while one is going, so that is judged from the moment of leaving.
func (a *App) tendWhile(cmd *cobra.Command, stay bool, refresh func() setup.Outcome) setup.Outcome {
	ctx, out := cmd.Context(), cmd.OutOrStdout()
	var refreshed setup.Outcome
	var done []string
	refreshing := make(chan setup.Outcome, 1)
	go func(result chan<- setup.Outcome) { result <- refresh() }(refreshing)
	for failures := 0; ; {
		tended, err := a.env.Changes.Tend(ctx, a.env.Config)
		if stay {
			tui.Print(out, tendingOutcome(tended.Done, nil))
		} else {
			done = append(done, tended.Done...) // A progress bar may be on the line.
		}
		if failures++; err == nil {
			failures = 0
		}
		wait, staying := lookAgain, err != nil && failures < mostTries
		// A time from the journal has no monotonic reading, so this is by the wall clock.
		if left := time.Until(tended.Next); !tended.Next.IsZero() && left < schedule.LongestGap {
			wait, staying = min(wait, left), true
		}
		if refreshing == nil && (!stay || !staying) || ctx.Err() != nil {
			if refreshing != nil {
				refreshed = <-refreshing
			}
			return slices.Concat(tendingOutcome(done, err), refreshed, a.overdueOutcome())
		}
		select {
		case refreshed = <-refreshing:
			refreshing = nil
		case <-time.After(wait):
		case <-ctx.Done():
		}
	}
}

func tendingOutcome(done []string, err error) (outcome setup.Outcome) {
	for _, sentence := range done {
		outcome.Add(setup.Done, "%s", sentence)
	}
	if err != nil {
		outcome.Add(setup.Failed, "Maintenance that is due was not started or ended: %s", setup.Explain(err))
	}
	return outcome
}

// overdueOutcome fails for each window in the config folder that should have ended, whichever tenant it is of.
func (a *App) overdueOutcome() (outcome setup.Outcome) {
	open, err := change.OpenWindows(a.env.Config.ConfigDir, a.env.Estate.Now)
	if err != nil {
		outcome.Add(setup.Failed, "Not every maintenance window can be read: %s", setup.Explain(err))
	}
	for _, w := range open {
		if w.Overdue {
			outcome.Add(setup.Failed, "%s %s", w, setup.HowToEnd(a.env.Config, w))
		}
	}
	return outcome
}
