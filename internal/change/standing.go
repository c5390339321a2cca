package change

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/change/journal"
	"github.com/lumics-mcp/lumics-mcp/internal/change/plan"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
)

// State is how a change or a step stands now: one of these, an unfinished job's state, or else its outcome.
type State string

const (
	Undoing      State = "undoing"
	Undone       State = "undone"
	PartlyUndone State = "partly_undone"
	// NotUndone is a step that an undo left as it is.
	NotUndone State = "not_undone"
	// Unchanged is a step that had nothing left to do.
	Unchanged State = "unchanged"
)

// standingUndos gives the undos of a change that were not undone in turn, newest first.
func standingUndos(changes journal.Journal, id string) ([]journal.Heading, error) {
	undos, err := changes.Undos(id)
	if undos == nil {
		return nil, err
	}
	undone, failed := changes.UndoneBy(idsOf(undos)...)
	return slices.DeleteFunc(undos, func(undo journal.Heading) bool { return undone[undo.ID] != "" }), cmp.Or(err, failed)
}

func idsOf(headings []journal.Heading) (ids []string) {
	for _, heading := range headings {
		ids = append(ids, heading.ID)
	}
	return ids
}

// stateOf weighs a change's own progress and outcome against its undos.
func stateOf(changes journal.Journal, row Listed, undos []journal.Heading) State {
	switch {
	case row.Job.Active():
		return State(row.Job.State)
	case len(undos) > 0 && jobOf(changes, undos[0]).Active():
		return Undoing
	case row.UndoneBy != "":
		return Undone
	case slices.ContainsFunc(undos, func(undo journal.Heading) bool {
		return undo.Result == journal.Partial || undo.Result == journal.Applied
	}):
		return PartlyUndone
	case row.Job.Unfinished():
		return State(row.Job.State)
	}
	return State(row.Outcome)
}

// StandingStep is a step, and how it stands now.
type StandingStep struct {
	Step   *journal.Step
	State  State
	Reason string
}

// Amiss reports whether it is not as was asked, and will not become so by waiting.
func (s StandingStep) Amiss() bool {
	return s.State == NotUndone || !s.Step.Superseded && slices.Contains([]journal.Outcome{journal.Refused, journal.Skipped, journal.NotApplied, journal.Unknown}, journal.Outcome(s.State))
}

// StandingSteps gives all the steps of a change that History has listed.
func (p Pipeline) StandingSteps(company *estate.Company, listed Listed) (steps []StandingStep, _ error) {
	changes := journal.Of(p.Folder, p.BaseURL, company.ID(), p.Estate.Now)
	entry, err := changes.Read(listed.ID)
	if err != nil {
		return nil, err
	}
	reversals, err := reversalsOf(changes, listed.ID)
	for _, step := range entry.Steps {
		line := StandingStep{step, State(step.Outcome), step.Reason}
		switch reversal := reversals[step.ID]; {
		case step.Reason == journal.AlreadySo:
			line.State, line.Reason = Unchanged, ""
		case step.Outcome != journal.Applied:
		case listed.State == Undone || reversal != nil && (reversal.Outcome == journal.Applied || reversal.Reason == journal.AlreadySo):
			line.State = Undone
		case reversal != nil && (reversal.Outcome == journal.Skipped || reversal.Outcome == journal.Refused):
			line.State, line.Reason = NotUndone, reversal.Reason
		}
		steps = append(steps, line)
	}
	return steps, err
}

// reversalsOf gives the latest step by which an undo has tried to reverse a change, for each of its records.
func reversalsOf(changes journal.Journal, id string) (map[string]*journal.Step, error) {
	undos, err := standingUndos(changes, id)
	reversals := map[string]*journal.Step{}
	for _, heading := range slices.Backward(undos) {
		undo, err := changes.Read(heading.ID)
		if err != nil {
			return nil, err
		}
		for _, step := range undo.Steps {
			if !step.Superseded {
				reversals[cmp.Or(step.Replaces, step.ID)] = step
			}
		}
	}
	return reversals, err
}

// Stop stops a job of any company, in whichever process runs it, and waits until it has. It asks Lumics nothing, so no outage is in its way.
func (p Pipeline) Stop(ctx context.Context, id string) (job journal.Job, err error) {
	for _, company := range journal.Companies(p.Folder, p.BaseURL) {
		changes := journal.Of(p.Folder, p.BaseURL, company, p.Estate.Now)
		if job, err = changes.Job(id); err != nil {
			continue
		}
		for err = changes.AskToStop(id); err == nil && job.Active(); job, err = changes.Job(id) {
			select {
			case <-ctx.Done():
				return job, ctx.Err()
			case <-time.After(watchEvery):
			}
		}
		return job, err
	}
	return job, fault.New(fault.NotFound, "The journal has no job %s that can be read.", plan.Quote(id))
}
