// Package apply sends a plan, journalled first, and finds out what came of the steps whose reply was lost.
package apply

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/base/task"
	"github.com/lumics-mcp/lumics-mcp/internal/change/journal"
	"github.com/lumics-mcp/lumics-mcp/internal/change/plan"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
)

// Executor sends one author's plans.
type Executor struct {
	// Company must be a fresh reader. It is nil for a revocation.
	Company *estate.Company
	Writer  estate.Writer
	Journal journal.View
}

type Result struct {
	// Plan is a copy whose steps have their outcomes, followed by those that sending made necessary.
	plan.Plan
	// Entry is nil if nothing was sent.
	Entry   *journal.Entry
	Replies map[*journal.Step]Reply
}

// Reply is what is known of a step that was sent.
type Reply struct {
	// Record is the step's record as Lumics then showed it, if it did.
	Record record.Record
	// Err is why the request failed, and ReadErr why that could not be settled.
	Err, ReadErr error
	// Asked is the step's After, before it was corrected to what Lumics stored.
	Asked record.Record
}

// run is a plan that is being sent.
type run struct {
	Executor
	Result
	claim *journal.Claim
	// successors holds the records that it has brought back.
	successors journal.Successors
	// written holds the records that have an applied step, and deleted those of them that it deleted.
	written, deleted map[string]bool
	// coming holds the creates that other steps may refer to, by a deleted record's id or by their stand-in.
	coming map[string]*journal.Step
	// modules is what the run has seen of whether Lumics takes a device's modules.
	modules verdict
	// journalled is how many of the plan's steps are in the entry, and unsaved are those of the entry that have changed.
	journalled int
	unsaved    []*journal.Step
}

func (e Executor) newRun(p plan.Plan, claim *journal.Claim, unsaved []*journal.Step) *run {
	return &run{
		Executor: e, Result: Result{p, claim.Entry, map[*journal.Step]Reply{}}, claim: claim, journalled: len(p.Steps), unsaved: unsaved,
		successors: journal.Successors{}, written: map[string]bool{}, deleted: map[string]bool{},
	}
}

// learn takes note of the steps that were applied.
func (r *run) learn(steps []*journal.Step) {
	r.successors.Learn(steps)
	for _, step := range steps {
		if step.Outcome == journal.Applied {
			r.written[step.ID], r.deleted[step.ID] = true, r.deleted[step.ID] || step.Op == journal.Delete
		}
	}
}

// Apply journals and sends a plan, which it leaves as it was. tool and request say in the journal how it was asked for.
// It fails only if nothing was sent; otherwise each step has its outcome.
func (e Executor) Apply(ctx context.Context, p plan.Plan, tool, request string) (Result, error) {
	p = detached(p)
	claim, unsaved, err := e.claim(p, tool, request)
	if err != nil {
		return Result{}, err
	}
	settled := false
	defer func() { claim.Release(settled) }()
	r := e.newRun(p, claim, unsaved)
	if err := r.perform(ctx, r.Steps); err != nil {
		return Result{}, err
	}
	// These give new records the fields that a create does not take. A failure shows in their outcomes.
	_ = r.perform(ctx, unsent(r.Steps[len(p.Steps):]))
	if r.Allocation != nil {
		r.secureAllocation(ctx)
	}
	// Nobody reads the result of a cancelled call.
	r.Entry.Unreported = errors.Is(ctx.Err(), context.Canceled) && r.Entry.Has(journal.Applied)
	if err := r.save(); err != nil {
		caveat.Add(ctx, caveat.State.About("journal", "The journal could not record the outcome (%v). It will be read back from Lumics at the next look.", err))
	} else {
		settled = r.Entry.InDoubt() == 0
	}
	return r.Result, nil
}

// detached is a copy of a plan that sending may change.
func detached(p plan.Plan) plan.Plan {
	p.Steps, p.Targets = slices.Clone(p.Steps), maps.Clone(p.Targets)
	for i, step := range p.Steps {
		p.Steps[i] = new(*step)
	}
	return p
}

// claim begins a plan's entry, or takes up the one that it resumes. unsaved are the stored steps which that changed.
func (e Executor) claim(p plan.Plan, tool, request string) (_ *journal.Claim, unsaved []*journal.Step, _ error) {
	steps := slices.Concat(p.Steps, p.Left)
	if p.Resumes != "" {
		claim := e.Journal.ClaimSoon(p.Resumes)
		if claim == nil {
			return nil, nil, fault.New(fault.Locked, "Another call is working on change %s, so nothing was sent. Try again when it has ended.", p.Resumes)
		}
		claim.Unseen = p.Unseen
		return claim, claim.Resume(steps), nil
	}
	claim, err := e.Journal.Begin(&journal.Entry{
		Company: e.Journal.Company, Author: e.Journal.Author, Tool: tool, Request: request, Undoes: p.Undoes, Unseen: p.Unseen,
		Batch: p.Batch, Maintains: p.Maintains(), Window: p.Window.Planned(), Steps: steps,
	})
	if err != nil {
		return nil, nil, journal.Refusal(err)
	}
	return claim, nil, nil
}

func (r *run) save() error {
	r.Entry.Steps, r.journalled = append(r.Entry.Steps, r.Steps[r.journalled:]...), len(r.Steps)
	r.Entry.Sent = r.Journal.Now().UTC()
	err := r.claim.Save(r.unsaved...)
	if err == nil {
		r.unsaved = nil
	}
	return err
}

// TakeTurn waits for the company's other changes on this machine, for a part of the call's time.
func (e Executor) TakeTurn(ctx context.Context) (end func(), err error) {
	wait, cancel := task.Share(ctx, 0.75)
	defer cancel()
	switch end, err = e.Journal.TakeTurn(wait); {
	case errors.Is(err, context.DeadlineExceeded), errors.Is(err, context.Canceled):
		return nil, fault.New(fault.Locked, "Another change is still under way on this machine, so nothing was sent. Try again.")
	case err != nil:
		return nil, journal.Refusal(err)
	}
	return end, nil
}
