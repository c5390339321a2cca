package change

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/naming"
	"github.com/lumics-mcp/lumics-mcp/internal/base/remedy"
	"github.com/lumics-mcp/lumics-mcp/internal/base/task"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
	"github.com/lumics-mcp/lumics-mcp/internal/change/apply"
	"github.com/lumics-mcp/lumics-mcp/internal/change/journal"
	"github.com/lumics-mcp/lumics-mcp/internal/change/plan"
	"github.com/lumics-mcp/lumics-mcp/internal/change/policy"
	"github.com/lumics-mcp/lumics-mcp/internal/change/undo"
	"github.com/lumics-mcp/lumics-mcp/internal/change/values"
	"github.com/lumics-mcp/lumics-mcp/internal/config"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
)

const (
	// resumableFor is how long the same request takes up an unfinished job, and does not plan a new one.
	resumableFor = 7 * 24 * time.Hour
	// closingTime is how long a job's requests in flight may take once the process is to end.
	closingTime = 5 * time.Second
	watchEvery  = 200 * time.Millisecond
	// waitShare is the part of a call's remaining time that it waits for its job.
	waitShare = 0.85
)

// Jobs runs the jobs of one process, which outlast their calls.
type Jobs struct {
	// closing ends first, and ctx when the requests in flight have had their time.
	ctx, closing  context.Context
	cancel, close context.CancelFunc
	running       task.Crew
	// tending means that this process starts and ends maintenance windows, and woken tells it of a new one.
	tending atomic.Bool
	woken   chan struct{}
	// unended holds the ids of the windows that this process has tried and failed to end.
	unended sync.Map
}

func NewJobs() *Jobs {
	j := &Jobs{woken: make(chan struct{}, 1)}
	j.ctx, j.cancel = context.WithCancel(context.Background())
	j.closing, j.close = context.WithCancel(j.ctx)
	return j
}

// Close interrupts the jobs after their requests in flight, so that they can be resumed.
func (j *Jobs) Close() {
	j.close()
	defer time.AfterFunc(closingTime, j.cancel).Stop()
	j.running.Close()
	j.cancel()
}

// start returns a channel that is closed when the job has ended.
func (j *Jobs) start(job *apply.Job, cfg config.Config) <-chan struct{} {
	ended := make(chan struct{})
	run := func() {
		defer close(ended)
		// A job that panics reads as interrupted, and takes no other down.
		defer func() { _ = recover() }()
		job.Run(task.WithWidth(j.ctx, cfg.MaxConcurrency), j.closing, cfg.LateWriteWait)
	}
	if !j.running.Go(run) {
		run() // It finds that the process is closing, and records that it was interrupted.
	}
	return ended
}

// await returns when a job has ended, or its call must. ended is nil for a job that runs elsewhere.
func await(ctx context.Context, call Call, changes journal.View, id string, ended <-chan struct{}) {
	wait, cancel := task.Share(ctx, waitShare)
	defer cancel()
	if call.Patient != nil {
		wait = call.Patient
	}
	for {
		job, err := changes.Job(id)
		if call.Progress != nil && job.Steps > 0 {
			call.Progress(min(job.Done, job.Steps), job.Steps)
		}
		if task.SetStatus(ctx, "Sent %d of %d changes", job.Done, job.Steps); ended == nil && (err != nil || !job.Active()) {
			return
		}
		select {
		case <-ended:
			return
		case <-wait.Done():
			return
		case <-time.After(watchEvery):
		}
	}
}

// beginJob journals an approved plan, calls begun, and runs it for as long as the call can wait.
func (p Pipeline) beginJob(ctx context.Context, executor apply.Executor, call Call, planned plan.Plan, request string, begun func()) (Report, error) {
	state := journal.Running
	if planned.Window != nil && planned.Window.Starts.After(p.Estate.Now()) {
		state = journal.Scheduled
	}
	job, err := executor.BeginJob(planned, call.Tool, request, state)
	if begun(); err != nil {
		return Report{}, err
	}
	if state == journal.Scheduled {
		job.Release()
	} else {
		await(ctx, call, executor.Journal, job.ID(), p.Jobs.start(job, call.Settings))
	}
	if p.Jobs.wake(); planned.Window != nil && p.WindowStored != nil {
		p.WindowStored()
	}
	noteConsequences(ctx, planned.Consequences)
	report, err := jobReport(ctx, executor.Journal, job.ID())
	if report.Job != nil {
		report.Job.Unchanged += len(planned.Idle)
	}
	return report, err
}

// unfinishedJob finds the job that a request began and that has something left to send.
func unfinishedJob(changes journal.View, request string) string {
	repeats, _ := changes.Repeats(request, resumableFor) // A journal that cannot be read is reported by what writes it.
	for _, earlier := range repeats {
		if job, err := changes.Job(earlier.ID); earlier.Job && err == nil && job.Unfinished() && changes.Sees(earlier.Author) {
			return earlier.ID
		}
	}
	return ""
}

// resumeJob shows the rest of a job, and goes on with it once that is approved as a start would be. One that is running is only watched.
// call has no Intent if the job was named by its id.
func (p Pipeline) resumeJob(ctx context.Context, executor apply.Executor, call Call, id string, begun func()) (Report, error) {
	changes := executor.Journal
	executor.SettleEarlier(ctx, func(earlier *journal.Entry) bool { return earlier.ID == id })
	state, err := changes.Job(id)
	entry, unread := changes.Read(id)
	if err = errors.Join(err, unread); err != nil {
		return Report{}, journal.Refusal(err)
	}
	rest := plan.RestOf(entry)
	rest.Fresh = undo.Fresh(changes, entry.Undoes)
	if err := policy.Permit(call.Settings, rest); err != nil {
		return Report{}, err
	}
	halted := state.State == journal.Stopped || state.State == journal.Interrupted
	if halted {
		rest.Consequences = slices.Insert(rest.Consequences, 0, fmt.Sprintf(
			"This goes on with change %s, which was %s, by the plan that it had then. A step whose reasons no longer hold is skipped.", id, state.State))
	} else {
		rest.Consequences = []string{fmt.Sprintf("Change %s is already %s with this request, and no second one is begun.", id, state.State)}
	}
	if halted && call.Intent != nil {
		noteUnplanned(ctx, executor, call, entry)
	}
	if call.DryRun {
		return previewOf(ctx, executor.Company, rest), nil
	}
	var ended <-chan struct{}
	if halted {
		if rest.Steps != nil {
			if err := p.approve(ctx, executor, call, plan.Keys{Request: id}, rest); err != nil {
				return Report{}, err
			}
		}
		job, err := executor.ResumeJob(id)
		if err != nil {
			return Report{}, err
		}
		if job != nil {
			ended = p.Jobs.start(job, call.Settings)
		}
	}
	begun()
	noteConsequences(ctx, rest.Consequences)
	await(ctx, call, changes, id, ended)
	return jobReport(ctx, changes, id)
}

// noteUnplanned names the records that a request would change by now, and that its job's plan lacks.
func noteUnplanned(ctx context.Context, executor apply.Executor, call Call, entry *journal.Entry) {
	key := func(step *journal.Step) string {
		if step.Op == journal.Create {
			return step.Kind + step.Name
		}
		return step.ID
	}
	planned := map[string]bool{}
	for _, step := range entry.Steps {
		planned[key(step)], planned[step.ID] = true, true
	}
	quiet, _ := caveat.Collect(ctx)
	// A request that can no longer be planned, as when all its records are gone, asks for nothing more.
	now, _ := plan.Make(quiet, sourceFor(executor, call.Settings, true), call.Intent)
	if others := values.Filter(now.Steps, func(s *journal.Step) bool { return !planned[key(s)] }); others != nil {
		names := make([]string, len(others))
		for i, step := range others {
			names[i] = plan.Quote(step.Name)
		}
		caveat.Add(ctx, caveat.Unapplied.About(entry.ID, "Not in that plan, though the request would now %s too: %s. The same request does that, once this job has finished.", plan.Counts(plan.Plan{Steps: others}), words.Some(names, 10)))
	}
}

// Control stops or resumes a job. company must be a fresh reader.
func (p Pipeline) Control(ctx context.Context, company *estate.Company, id string, stop bool, call Call) (Report, error) {
	executor, err := p.executor(ctx, company)
	if err != nil {
		return Report{}, err
	}
	changes := executor.Journal
	id = naming.Fold(id)
	heading, err := changes.Heading(id)
	if errors.Is(err, fs.ErrNotExist) || err == nil && !changes.Sees(heading.Author) {
		return Report{}, fault.New(fault.NotFound, "The journal has no change %s for this company.", plan.Quote(id)).Advising(remedy.FindChange, "")
	}
	endTurn := func() {}
	if !stop && !call.DryRun {
		if endTurn, err = executor.TakeTurn(ctx); err != nil {
			return Report{}, err
		}
		defer endTurn()
	}
	job, err := changes.Job(id)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return Report{}, fault.Invalid("Change %s is no job: it ended with its call.", id)
	case err != nil:
		return Report{}, journal.Refusal(err)
	case job.State == journal.Scheduled:
		return Report{}, fault.Invalid("Change %s is maintenance that starts by itself. Undo it to call it off.", id)
	case !stop && job.State == journal.Abandoned:
		return Report{}, fault.New(fault.Conflict, "The rest of change %s will not be sent. %s", id, job.Reason)
	case !stop && job.Unfinished():
		return p.resumeJob(ctx, executor, call, id, endTurn)
	case stop && !call.DryRun && job.Active():
		if err := changes.AskToStop(id); err != nil {
			return Report{}, journal.Refusal(err)
		}
		await(ctx, call, changes, id, nil)
		// That steps are left is what was asked for.
		quiet, _ := caveat.Collect(ctx)
		if report, err := jobReport(quiet, changes, id); err == nil && report.Job.State == journal.Stopped {
			caveat.Add(ctx, caveat.State.About(id, "It is stopped with %s left.", words.Count(report.Job.Waiting, "step")).Advising(remedy.ResumeJob))
			return report, nil
		}
	}
	return jobReport(ctx, changes, id)
}

// checkNotRunning refuses to undo a job that is running.
func checkNotRunning(changes journal.View, id string) error {
	if job, err := changes.Job(id); err == nil && job.Active() {
		return fault.New(fault.Locked, "Change %s is still running, so nothing was sent.", id).Advising(remedy.StopJob, id)
	}
	return nil
}

// abandon keeps a job that is not running from ever going on. It needs the turn.
func abandon(changes journal.View, id, reason string) error {
	job, err := changes.Job(id)
	if err != nil || !job.Unfinished() || job.Active() {
		return nil //nolint:nilerr // It is no job, or what reads the change reports the journal.
	}
	job.State, job.Reason = journal.Abandoned, reason
	if err := changes.SetJob(id, job); err != nil {
		return journal.Refusal(err)
	}
	return nil
}
