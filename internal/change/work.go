package change

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"slices"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/remedy"
	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
	"github.com/lumics-mcp/lumics-mcp/internal/change/journal"
	"github.com/lumics-mcp/lumics-mcp/internal/change/plan"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
)

// startingTakes allows for a start of many requests, of which the journal times only the last.
const startingTakes = 2 * time.Minute

// Work is the time for which a maintenance window paused its devices, as the journal has it.
type Work struct {
	// Window ends now while the maintenance lasts.
	when.Window
	Devices []string
}

// WorkOf takes the id of the change that started a window, or of one that ended it. It settles nothing, and sends Lumics no write.
func (p Pipeline) WorkOf(ctx context.Context, company *estate.Company, id string) (Work, error) {
	executor, err := p.executor(ctx, company)
	if err != nil {
		return Work{}, err
	}
	changes := executor.Journal
	start, err := changes.Read(id)
	if err == nil && start.Maintains {
		if ended := cmp.Or(start.EndsWindow(), start.Undoes); ended != "" {
			start, err = changes.Read(ended)
		}
	}
	switch {
	case errors.Is(err, fs.ErrNotExist) || err == nil && !changes.Sees(start.Author):
		return Work{}, fault.New(fault.NotFound, "The journal has no change %s.", plan.Quote(id)).Advising(remedy.FindChange, "")
	case err != nil:
		return Work{}, fault.New(fault.NotConfigured, "The journal cannot be read (%v).", err)
	case !start.Maintains:
		return Work{}, fault.Invalid("Change %s is no maintenance window. Give the work's devices, with from and to.", start.ID)
	case !start.Has(journal.Applied):
		return Work{}, fault.Invalid("The window of change %s has paused no device, so it does not time any work. Give the devices, with from and to.", start.ID)
	}
	ends, err := plan.EndsOf(changes.Journal, start.ID)
	open, unlisted := changes.Windows()
	successors, unread := changes.Successors()
	if err = cmp.Or(err, unlisted, unread); err != nil {
		return Work{}, fault.New(fault.NotConfigured, "The journal cannot be read (%v).", err)
	}
	work := Work{Window: when.Window{From: when.Later(start.Time, start.LastSent().Add(-startingTakes))}}
	for _, end := range ends {
		work.To = when.Later(work.To, end.LastSent())
	}
	if slices.ContainsFunc(open, func(w journal.Window) bool { return w.ID == start.ID }) {
		work.To = changes.Now()
	} else if work.To.IsZero() {
		return Work{}, fault.Invalid("The devices of change %s left maintenance by hand or with another window, so its end is not known. Give them, with from and to.", start.ID)
	}
	for _, step := range start.Steps {
		work.Devices = append(work.Devices, step.ID)
	}
	work.Devices = successors.All(work.Devices)
	return work, nil
}
