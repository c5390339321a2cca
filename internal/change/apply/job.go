package apply

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
	"github.com/lumics-mcp/lumics-mcp/internal/change/journal"
	"github.com/lumics-mcp/lumics-mcp/internal/change/plan"
	"github.com/lumics-mcp/lumics-mcp/internal/change/values"
)

const (
	// failureRun is how many requests in a row fail before a job stops.
	failureRun = 12
	// passes bounds how often a job goes back to the steps that did not arrive.
	passes = 8
	// batchSize keeps the address of a batch request short.
	batchSize = 100
)

// checksPerTurn is how long a turn lasts, as a multiple of its longest check. A list is thus read again as often as it
// can be at a fixed share of the job's time, however long the list is.
const checksPerTurn = 4

// Job is a journalled plan that this process alone may send, until Run returns.
type Job struct {
	*run
	// closing ends when the job is to end after the requests in flight.
	closing context.Context
	// patience is how long a step whose reply was lost gets to show before it is sent again.
	patience       time.Duration
	done, failures int
	stopped        string
}

// BeginJob journals all of a plan, and sends nothing. A window is stored with it.
func (e Executor) BeginJob(p plan.Plan, tool, request string, state journal.JobState) (*Job, error) {
	p = detached(p)
	claim, unsaved, err := e.claim(p, tool, request)
	if err != nil {
		return nil, err
	}
	claim.Job, claim.Bulk = true, p.Bulk
	j := e.jobOf(claim)
	j.unsaved = unsaved
	if err = j.save(); err == nil {
		err = e.Journal.SetJob(claim.ID, journal.Job{State: state, Done: j.done, Steps: j.total()})
	}
	if window := p.Window; err == nil && window != nil {
		window.ID, window.Author = claim.ID, claim.Author
		err = e.Journal.SetWindow(*window)
	}
	if err != nil {
		claim.Release(true)
		return nil, journal.Refusal(err)
	}
	return j, nil
}

// ResumeJob takes up a job, and gives its refused steps another try. It returns nil if someone else has it.
func (e Executor) ResumeJob(id string) (*Job, error) {
	claim := e.Journal.ClaimSoon(id)
	if claim == nil {
		return nil, nil
	}
	j := e.jobOf(claim)
	for _, step := range j.Steps {
		if step.Outcome == journal.Refused && !step.Superseded {
			if j.requeue(step); updatesModules(step) {
				j.modules = ignored // Whoever resumes it has been told.
			}
		}
	}
	if err := e.Journal.SetJob(id, journal.Job{State: journal.Running, Done: j.done, Steps: j.total()}); err != nil {
		claim.Release(false)
		return nil, journal.Refusal(err)
	}
	return j, nil
}

func (e Executor) jobOf(claim *journal.Claim) *Job {
	p := plan.Plan{Steps: slices.Clone(claim.Steps), Targets: map[string]record.Record{}, Batch: claim.Batch}
	j := &Job{run: e.newRun(p, claim, nil)}
	j.learn(j.Steps)
	j.done = j.total() - len(j.waiting())
	return j
}

func (j *Job) ID() string { return j.Entry.ID }

// Release gives up a job that is not to run now.
func (j *Job) Release() { j.claim.Release(true) }

func (j *Job) total() int {
	return len(values.Filter(j.Steps, func(s *journal.Step) bool { return !s.Superseded }))
}

func (j *Job) waiting() []*journal.Step { return unsent(j.Steps) }

func (j *Job) going() bool { return j.stopped == "" && j.closing.Err() == nil }

// Run sends what is left, and records how it ended. Once closing has ended, as it does with ctx, it ends after the requests in flight.
func (j *Job) Run(ctx, closing context.Context, patience time.Duration) {
	defer func() { j.claim.Release(j.unsaved == nil && j.Entry.InDoubt() == 0) }()
	j.closing, j.patience = closing, patience
	for pass, sought := 0, false; j.going() && pass < passes; pass++ {
		j.settleDoubts(ctx)
		if j.waiting() == nil && !sought {
			sought = true
			j.yieldToTwins(ctx)
		}
		queue := j.waiting()
		if queue == nil {
			break
		}
		for j.done = j.total() - len(queue); len(queue) > 0 && j.going(); {
			j.inTurn(func() { queue = j.sendSome(ctx, queue) })
		}
	}
	end := journal.Job{State: journal.Finished, Steps: j.total(), Reason: j.stopped}
	end.Done = end.Steps - len(j.waiting())
	switch err := j.save(); {
	case err != nil:
		end.State, end.Reason = journal.Stopped, journal.Refusal(err).Error()
	case j.stopped != "" && (end.Done < end.Steps || j.failures >= failureRun):
		end.State = journal.Stopped
	case j.stopped == "" && !j.going() && (end.Done < end.Steps || j.Entry.InDoubt() > 0):
		end.State = journal.Interrupted
	case end.Done < end.Steps:
		end.State, end.Reason = journal.Stopped, "Some steps did not arrive, however often they were sent."
	default:
		end.Reason = ""
	}
	_ = j.Journal.SetJob(j.ID(), end) // Otherwise it reads as interrupted, and resuming it ends it.
}

// inTurn does some work while no other change on this machine takes its turn, and journals what came of it before any can.
func (j *Job) inTurn(work func()) {
	for j.going() {
		end, err := j.Journal.TakeTurn(j.closing)
		if err == nil {
			defer end()
			work()
			err = j.save()
		}
		switch {
		case errors.Is(err, context.DeadlineExceeded):
			j.advance()
			continue
		case err != nil && j.closing.Err() == nil:
			j.stopped = journal.Refusal(err).Error()
		}
		return
	}
}

// sendSome is one turn's work. It sends the leading steps whose reasons still hold, and returns the rest of the queue.
func (j *Job) sendSome(ctx context.Context, queue []*journal.Step) []*journal.Step {
	if !Sleep(j.closing, j.stillLanding(queue, "", j.ID(), j.patience)) {
		return queue
	}
	turn, began := j.newTurn(), time.Now()
	for lasts := time.Duration(0); ; {
		known, wave, checking := len(j.Steps), j.nextWave(ctx, queue), time.Now()
		j.rebind(wave)
		sound := j.check(ctx, turn, wave)
		lasts = max(lasts, checksPerTurn*time.Since(checking))
		j.unsaved = append(j.unsaved, wave...)
		if err := j.send(ctx, ctx, sound); err != nil {
			j.stopped = err.Error()
			return queue
		}
		j.countFailures(wave)
		j.stopIfModulesFailed(slices.Concat(wave, j.Steps[known:]))
		j.done += len(wave)
		j.advance()
		// New records are completed before more are made, so that a job that ends early leaves few half made.
		queue = slices.Insert(queue[len(wave):], 0, unsent(j.Steps[known:])...)
		// A list that could not be read is tried again in a new turn.
		if len(queue) == 0 || !j.going() || j.failures > 0 || time.Since(began) > lasts {
			return queue
		}
	}
}

// advance records progress, and learns whether someone has asked the job to stop.
func (j *Job) advance() {
	if stop, _ := j.Journal.Advance(j.ID(), j.done, max(j.done, len(j.Steps))); stop {
		j.stopped = journal.StoppedOnRequest
	}
}

func (j *Job) countFailures(wave []*journal.Step) {
	for i, step := range wave {
		err := j.Replies[step].Err
		delete(j.Replies, step)
		switch {
		case step.Outcome == journal.Applied || step.Outcome == journal.Skipped:
			j.failures = 0
		case err != nil && step.Reason != journal.Overtaken:
			step.Reason = words.Clip(fault.From(err).Error(), 200)
			if fault.Is(err, fault.RateLimited) {
				step.Outcome = journal.NotSent
			}
			if i == 0 || !j.sharesRequest(wave[i-1], step) {
				j.failures++
			}
			if j.failures >= failureRun {
				j.stopped = fmt.Sprintf("%d requests in a row failed, the last with %s", j.failures, step.Reason)
			}
		}
	}
}

// requeue makes a step wait again. A create that may yet land leaves a copy, by which its twin would be known.
func (j *Job) requeue(step *journal.Step) {
	if step.Op == journal.Create && step.InDoubt() {
		tried := *step
		tried.Superseded = true
		j.Steps = append(j.Steps, &tried)
	} else if step.InDoubt() {
		step.Tried = true
	}
	step.Outcome, j.unsaved = journal.NotSent, append(j.unsaved, step)
}

// settleDoubts reads what came of the steps whose reply was lost, and requeues those that were not applied.
func (j *Job) settleDoubts(ctx context.Context) {
	doubtful := values.Filter(j.Steps, (*journal.Step).InDoubt)
	awaited := slices.ContainsFunc(doubtful, func(s *journal.Step) bool { return !s.Superseded })
	if doubtful == nil || awaited && !Sleep(j.closing, min(j.patience, j.patience-j.Journal.Now().Sub(j.Entry.LastSent()))) {
		return
	}
	j.inTurn(func() {
		look, known := plan.NewLookup(j.Company), evidenceOf(j.Journal.Journal, j.Entry)
		for _, step := range doubtful {
			asked := step.After
			found, _ := settle(ctx, look, step, known)
			j.unsaved = append(j.unsaved, step)
			j.learn([]*journal.Step{step})
			switch {
			case step.Outcome == journal.Applied && step.TwinOf == "":
				j.Replies[step] = Reply{Record: found, Asked: asked}
				j.completeCreated([]*journal.Step{step})
			case step.Outcome == journal.NotApplied && !step.Superseded && step.Reason != journal.Overtaken:
				j.requeue(step)
			}
		}
	})
}
