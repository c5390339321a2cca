package change

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
	"github.com/lumics-mcp/lumics-mcp/internal/change/apply"
	"github.com/lumics-mcp/lumics-mcp/internal/change/journal"
	"github.com/lumics-mcp/lumics-mcp/internal/change/plan"
	"github.com/lumics-mcp/lumics-mcp/internal/change/policy"
	"github.com/lumics-mcp/lumics-mcp/internal/change/values"
	"github.com/lumics-mcp/lumics-mcp/internal/config"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
)

// needsStarting reports whether a window that is under way has devices to put in maintenance. Each is put there once, so that a person may take one out.
func needsStarting(windows *plan.Windows, w journal.Window, start journal.Job) bool {
	if !w.UnderWay(windows.Now) || start.Active() || start.Reason == journal.StoppedOnRequest {
		return false
	}
	return start.Unfinished() || start.State == journal.Finished && windows.Returned(w) != nil
}

// tendWindow starts or ends one window, and returns a sentence if it did.
func (p Pipeline) tendWindow(ctx context.Context, company *estate.Company, cfg config.Config, id string) (done string, _ error) {
	executor, err := p.executor(ctx, company)
	if err != nil {
		return "", err
	}
	t := &tending{Executor: executor, cfg: cfg, id: id}
	// Each round sees what the last one's job did, and none tries the same thing twice.
	for {
		job, err := t.next(ctx)
		if job == nil {
			return t.done, err
		}
		select {
		case <-p.Jobs.start(job, cfg):
		case <-ctx.Done():
			return "", ctx.Err()
		}
	}
}

// tending is one try at bringing a window's devices to how they should be.
type tending struct {
	apply.Executor
	cfg config.Config
	id  string
	// ending counts the devices that this try has sent an end for, and done says what it has achieved.
	ending int
	done   string
	// starting means that it has sent a start.
	starting bool
}

// next reads the window in its turn, so that of several processes one acts. It returns the job that is needed, if any.
func (t *tending) next(ctx context.Context) (*apply.Job, error) {
	wait, cancel := context.WithTimeout(ctx, t.cfg.CallTimeout)
	defer cancel()
	endTurn, err := t.TakeTurn(wait)
	if err != nil {
		return nil, err
	}
	defer endTurn()
	windows, err := plan.ReadWindows(t.Journal.Journal)
	if err != nil {
		return nil, err
	}
	w, open := windows.Named(t.id)
	start, err := t.Journal.Job(t.id)
	switch {
	case !open || start.Active():
		return nil, nil
	case err != nil:
		return nil, journal.Refusal(err)
	case !w.Ends.After(windows.Now):
		return t.end(ctx, windows, w, start)
	case !needsStarting(windows, w, start):
		return nil, t.sayStarted()
	case start.Unfinished() && t.starting:
		return nil, fault.New(fault.ServerError, "The maintenance of change %s has begun on only %d of %s. %s", w.ID, start.Done, words.Count(start.Steps, "device"), start.Reason)
	case start.Unfinished():
		t.starting = true
		return t.ResumeJob(w.ID)
	}
	planned, err := plan.Make(ctx, sourceFor(t.Executor, t.cfg, false), plan.TakeIn{Window: w, Devices: windows.Returned(w)})
	if err != nil {
		return nil, err
	}
	return t.BeginJob(planned, "", "", journal.Running)
}

// sayStarted counts the devices that a start has reached, and fails if Lumics refused any.
func (t *tending) sayStarted() error {
	if !t.starting {
		return nil
	}
	entry, err := t.Journal.Read(t.id)
	if err != nil {
		return err
	}
	paused := values.Filter(entry.Steps, func(s *journal.Step) bool { return s.Outcome == journal.Applied || s.Reason == journal.AlreadySo })
	t.done = fmt.Sprintf("Started the maintenance of %s (change %s).", words.Count(len(paused), "device"), t.id)
	if refused := values.Filter(entry.Steps, func(s *journal.Step) bool { return s.Outcome == journal.Refused }); refused != nil {
		return fault.New(fault.Forbidden, "The maintenance of change %s has not begun on %s: %s", t.id, words.Count(len(refused), "device"), refused[0].Reason)
	}
	return nil
}

func (t *tending) end(ctx context.Context, windows *plan.Windows, w journal.Window, start journal.Job) (*apply.Job, error) {
	if start.State == journal.Scheduled {
		t.done = fmt.Sprintf("The maintenance of change %s passed before it could begin.", w.ID)
	}
	began, err := t.Journal.Read(w.ID)
	ends, failed := plan.EndsOf(t.Journal.Journal, w.ID)
	if err = cmp.Or(err, failed, abandon(t.Journal, w.ID, "Its window had passed.")); err != nil {
		return nil, journal.Refusal(err)
	}
	if slices.ContainsFunc(ends, func(end journal.Heading) bool { return checkNotRunning(t.Journal, end.ID) != nil }) {
		return nil, nil
	}
	// A start whose reply was lost could land after the device is seen out of maintenance.
	if patience := t.cfg.LateWriteWait; began.InDoubt() > 0 && !apply.Sleep(ctx, min(patience, patience-t.Journal.Now().Sub(began.LastSent()))) {
		return nil, ctx.Err()
	}
	t.SettleEarlier(ctx, func(earlier *journal.Entry) bool {
		return earlier.ID == w.ID || earlier.Undoes == w.ID || earlier.Request == journal.EndRequest(w.ID)
	})
	planned, err := plan.Make(ctx, sourceFor(t.Executor, t.cfg, false), plan.End{Windows: windows, Window: w})
	if err = cmp.Or(err, policy.Permit(t.cfg, planned)); err != nil {
		return nil, err
	}
	closed, err := recordEnding(t.Journal, planned)
	switch {
	case err != nil:
		return nil, err
	case closed && t.ending > 0:
		t.done = fmt.Sprintf("Ended the maintenance of %s (change %s). `%s` checks the work.", words.Count(t.ending, "device"), w.ID, t.cfg.Command("call verify_change changeId="+w.ID))
		return nil, nil
	case closed:
		return nil, nil
	case len(planned.Steps) == 0:
		return nil, fault.New(fault.NotFound, "The maintenance of change %s stays open, since %s cannot see %s of it (%s). A server of %s can end it. If they are gone, undo that change.",
			w.ID, t.Journal.Author.User, words.Count(len(planned.Ending.Unseen), "device"), words.Some(planned.Ending.Unseen, 5), w.User)
	case t.ending > 0:
		return nil, fault.New(fault.ServerError, "The maintenance of change %s could not be ended on %s (%s). The journal says why.", w.ID, words.Count(len(planned.Steps), "device"), plan.NamesOf(planned.Steps[:min(5, len(planned.Steps))]))
	}
	// Every try goes in one entry, so that an outage of Lumics does not fill the journal.
	if len(ends) > 0 && ends[0].Undoes == "" {
		planned.Resumes = ends[0].ID
	}
	t.ending = len(planned.Steps)
	return t.BeginJob(planned, began.Tool, journal.EndRequest(w.ID), journal.Running)
}

// makeDue has a window end now, unless it has. It needs the turn.
func makeDue(changes journal.Journal, id string) error {
	windows, err := plan.ReadWindows(changes)
	if err != nil {
		return err
	}
	if w, open := windows.Named(id); open && w.Ends.After(windows.Now) {
		w.Ends = windows.Now
		return changes.SetWindow(w)
	}
	return nil
}

// recordEnding stores what the plan of a window's end found, and closes the window if no device is left to it. It needs the turn.
func recordEnding(changes journal.View, planned plan.Plan) (closed bool, _ error) {
	ending := planned.Ending
	err := makeDue(changes.Journal, ending.Window)
	windows, unread := plan.ReadWindows(changes.Journal)
	if err = cmp.Or(err, unread); err != nil {
		return false, err
	}
	w, _ := windows.Named(ending.Window)
	// An heir takes its devices before this window lets them go, so that a kill in between loses none.
	for id, devices := range ending.HandedOn {
		heir, _ := windows.Named(id)
		heir.Inherited, w.Released = append(heir.Inherited, devices...), append(w.Released, devices...)
		if err := changes.SetWindow(heir); err != nil {
			return false, journal.Refusal(err)
		}
	}
	if w.Released = append(w.Released, ending.Out...); ending.Unconfirmed {
		w.Released = append(w.Released, ending.Unseen...)
	}
	if len(planned.Steps) > 0 || ending.Unseen != nil && !ending.Unconfirmed {
		return false, changes.SetWindow(w)
	}
	ends, err := plan.EndsOf(changes.Journal, w.ID)
	for _, end := range ends {
		err = cmp.Or(err, abandon(changes, end.ID, "Its window is closed."))
	}
	return true, cmp.Or(err, changes.CloseWindow(w.ID))
}
