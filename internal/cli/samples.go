package cli

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/lumics-mcp/lumics-mcp/internal/base/pace"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/install/setup"
	"github.com/lumics-mcp/lumics-mcp/internal/watch"
)

// scheduledPass ends before the schedule's next run.
const scheduledPass = 12 * time.Minute

// KeepReading has the app go on, until it is closed, with what a call's deadline cuts short. It comes before Env and the servers.
func (a *App) KeepReading() { a.env.Backlog = watch.NewBacklog(a.env.Config, a.env.Estate, a.log) }

func (a *App) readsAhead(pass watch.Pass) bool {
	cfg := a.env.Config
	return a.env.Estate.KeepsSamples() && !cfg.Demo && (cfg.BackgroundMB > 0 || pass.Full)
}

// readAhead fills the store. Only a Full pass fails the sync, since answers do without the store.
func (a *App) readAhead(cmd *cobra.Command, pass watch.Pass, companies []*estate.Company) (outcome setup.Outcome) {
	pass.Overview = a.env.KeepOverview
	bar := newProgressBar(cmd, "Read ahead for", "")
	pass.Progress = func(so watch.Passed) {
		bar.noun = "questions, " + cost(so)
		bar.show(so.Asked, so.Questions)
	}
	passed, err := pass.Run(cmd.Context(), a.env.Config, a.env.Estate, companies)
	bar.draw("")
	trouble := setup.Warning
	if pass.Full {
		trouble = setup.Failed
	}
	switch {
	case cmd.Context().Err() != nil:
		outcome.Add(setup.Failed, "Interrupted while reading samples, after %s. The next sync goes on from there.", cost(passed))
	case errors.Is(err, pace.ErrElsewhere):
		outcome.Add(setup.Plain, "No samples were read ahead, since another process is reading some.")
	case errors.Is(err, pace.ErrSpent):
		outcome.Add(setup.Warning, "Reading samples stopped after %s, since today's %d MB (LUMICS_BACKGROUND_MB) are spent. It goes on after midnight UTC, or with sync --full.", cost(passed), a.env.Config.BackgroundMB)
	case errors.Is(err, pace.ErrTimeUp):
		outcome.Add(setup.Plain, "Samples were read for %s, in %s. The next sync goes on from there.", words.Span(pass.Longest), cost(passed))
	case err != nil:
		outcome.Add(trouble, "Not all samples could be read ahead, in %s: %s", cost(passed), setup.Explain(err))
	case !passed.NotBefore.IsZero():
		outcome.Add(setup.Plain, "Samples are next read ahead after %s, or with sync --full.", record.Stamp(passed.NotBefore))
	case passed.Partial:
		outcome.Add(setup.Warning, "Samples were read ahead in %s, but some could not be read.", cost(passed))
	default:
		outcome.Add(setup.Done, "Samples were read ahead in %s.", cost(passed))
	}
	return outcome
}

func cost(passed watch.Passed) string {
	return fmt.Sprintf("%s and %.1f MB", words.Count(passed.Requests, "request"), float64(passed.Bytes)/watch.MB)
}
