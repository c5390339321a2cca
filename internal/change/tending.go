package change

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/task"
	"github.com/lumics-mcp/lumics-mcp/internal/change/apply"
	"github.com/lumics-mcp/lumics-mcp/internal/change/journal"
	"github.com/lumics-mcp/lumics-mcp/internal/change/plan"
	"github.com/lumics-mcp/lumics-mcp/internal/change/policy"
	"github.com/lumics-mcp/lumics-mcp/internal/config"
)

const (
	// tendEvery is how soon a server learns of a window that another process stored, and how soon it tries again.
	tendEvery = 15 * time.Second
	// firstTending keeps the journal out of start-up.
	firstTending = time.Second
	// overdueAfter allows for the time that ending takes.
	overdueAfter = time.Minute
)

func (j *Jobs) wake() {
	select {
	case j.woken <- struct{}{}:
	default:
	}
}

// KeepTending starts and ends maintenance windows on time, until the jobs are closed. It passes on what goes wrong.
func (p Pipeline) KeepTending(cfg config.Config, failed func(error)) {
	if !policy.MayTend(cfg) || p.Jobs.tending.Swap(true) {
		return
	}
	p.Jobs.running.Go(func() {
		for wait := firstTending; ; {
			select {
			case <-p.Jobs.closing.Done():
				return
			case <-p.Jobs.woken:
			case <-time.After(wait):
			}
			tended, err := task.Start(func() (Tended, error) { return p.Tend(p.Jobs.ctx, cfg) })()
			if wait = tendEvery; err != nil {
				failed(err)
			} else if left := tended.Next.Sub(p.Estate.Now()); left > 0 {
				wait = min(wait, left)
			}
		}
	})
}

// Tended is what came of tending the windows.
type Tended struct {
	// Done has a sentence for each window that was started, ended or missed.
	Done []string
	// Next is when another is due, or zero.
	Next time.Time
}

// Tend brings Lumics to what the open windows ask for, in every company that the settings allow. It reads Lumics only if something is due.
func (p Pipeline) Tend(ctx context.Context, cfg config.Config) (tended Tended, failures error) {
	if !policy.MayTend(cfg) {
		return tended, nil
	}
	for _, companyID := range journal.Companies(p.Folder, p.BaseURL) {
		failures = errors.Join(failures, p.tendCompany(task.WithWidth(ctx, cfg.MaxConcurrency), cfg, companyID, &tended))
	}
	return tended, failures
}

func (p Pipeline) tendCompany(ctx context.Context, cfg config.Config, companyID string, tended *Tended) (failures error) {
	changes := journal.Of(p.Folder, p.BaseURL, companyID, p.Estate.Now)
	windows, err := plan.ReadWindows(changes)
	if err != nil {
		return err
	}
	for _, w := range windows.Open {
		for _, due := range []time.Time{w.Starts, w.Ends} {
			if due.After(windows.Now) && (tended.Next.IsZero() || due.Before(tended.Next)) {
				tended.Next = due
			}
		}
		start, _ := changes.Job(w.ID)
		over := !w.Ends.After(windows.Now)
		if !over && !needsStarting(windows, w, start) {
			continue
		}
		company, err := p.Estate.Company(ctx, companyID)
		if fault.Is(err, fault.NotPermitted) || !policy.MayTend(company.Allowing(cfg)) {
			return failures
		}
		var done string
		if err == nil {
			done, err = p.tendWindow(ctx, company.Fresh(), cfg, w.ID)
		}
		if failures = errors.Join(failures, err); done != "" {
			tended.Done = append(tended.Done, done)
		}
		if over && err != nil {
			p.Jobs.unended.Store(w.ID, true)
		}
	}
	return failures
}

func (j *Jobs) failing(window string) bool {
	_, failed := j.unended.Load(window)
	return failed
}

// tendAfterUndo closes the window that an undo has ended, and has the others take in the devices that it brought back.
func (p Pipeline) tendAfterUndo(ctx context.Context, executor apply.Executor, cfg config.Config, undone string) {
	if executor.Company == nil || !policy.MayTend(cfg) {
		return
	}
	windows, err := plan.ReadWindows(executor.Journal.Journal)
	if err != nil {
		return
	}
	for _, w := range windows.Open {
		if w.ID != undone && (!w.UnderWay(windows.Now) || windows.Returned(w) == nil) {
			continue
		}
		if _, err := p.tendWindow(ctx, executor.Company, cfg, w.ID); err != nil {
			caveat.Add(ctx, caveat.Unapplied.About(w.ID, "A maintenance window is not yet as it should be. %s", fault.From(err).Message))
		}
	}
}

// EndWindows ends some windows now, or calls them off. It fails unless each is then closed.
func (p Pipeline) EndWindows(ctx context.Context, cfg config.Config, ids ...string) (failures error) {
	open, _ := OpenWindows(p.Folder, p.Estate.Now) // One that cannot be read cannot have been named.
	for _, w := range open {
		if !slices.Contains(ids, w.ID) {
			continue
		}
		if !w.At(p.BaseURL) || !policy.MayTend(cfg) {
			return fault.New(fault.NotPermitted, "%s These settings do not allow ending it.", w)
		}
		failures = errors.Join(failures, p.endNow(task.WithWidth(ctx, cfg.MaxConcurrency), cfg, w))
	}
	return failures
}

func (p Pipeline) endNow(ctx context.Context, cfg config.Config, w OpenWindow) error {
	company, err := p.Estate.Company(ctx, w.Company)
	if err != nil {
		return err
	}
	if !policy.MayTend(company.Allowing(cfg)) {
		return fault.New(fault.NotPermitted, "%s The profile %s does not allow ending it.", w, company.Via())
	}
	// Nothing is changed for a credential that could not finish it.
	if _, err := company.Estate().Me(ctx); err != nil && w.Begun {
		return err
	}
	endTurn, err := w.journal.TakeTurn(ctx)
	if err != nil {
		return err
	}
	err = makeDue(w.journal, w.ID)
	if endTurn(); err == nil {
		_, err = p.tendWindow(ctx, company.Fresh(), cfg, w.ID)
	}
	if windows, unread := plan.ReadWindows(w.journal); err != nil || unread != nil {
		return cmp.Or(err, unread)
	} else if _, open := windows.Named(w.ID); open {
		return fault.New(fault.Locked, "Another process is still at work on the maintenance of change %s. Try again in a minute.", w.ID)
	}
	return nil
}
