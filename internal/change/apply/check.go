package apply

import (
	"context"
	"slices"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/base/task"
	"github.com/lumics-mcp/lumics-mcp/internal/change/journal"
	"github.com/lumics-mcp/lumics-mcp/internal/change/plan"
	"github.com/lumics-mcp/lumics-mcp/internal/change/values"
)

const (
	// justPlanned is how long a plan's own reads stand for a job's first requests.
	justPlanned = 100 * time.Millisecond
	// twinsEvery is how old a list may be in which a job looks for the records that it would duplicate.
	twinsEvery = 20 * time.Second
	// mostSingleReads is the largest wave whose records are read one by one, and not from their list.
	mostSingleReads = 32
)

// check reads a wave's records again, skips the steps whose record is no longer as planned, and returns the rest.
// A step whose record cannot be read is left waiting.
func (j *Job) check(ctx context.Context, wave []*journal.Step) (sound []*journal.Step) {
	if j.look == nil || time.Since(j.looked) > twinsEvery {
		j.look, j.looked = plan.NewLookup(j.Company), time.Now()
	}
	now, errs := make([]record.Record, len(wave)), make([]error, len(wave))
	switch {
	case wave[0].Op == journal.Create:
	case time.Since(j.planned) < justPlanned && j.done == 0:
		for i, step := range wave {
			now[i] = j.Targets[step.ID]
		}
	case len(wave) > mostSingleReads:
		look := plan.NewLookup(j.Company)
		for i, step := range wave {
			if _, errs[i] = look.List(ctx, step.Set()); errs[i] == nil {
				now[i], errs[i] = look.Record(ctx, step.Set(), step.ID)
			}
		}
	default:
		task.Each(len(wave), task.Width(ctx), func(i int) { now[i], errs[i] = plan.NewLookup(j.Company).Record(ctx, wave[i].Set(), wave[i].ID) })
	}
	for i, step := range wave {
		reason, err := "", errs[i]
		if step.Op == journal.Create {
			reason, err = j.duplicated(ctx, step)
		} else if err == nil {
			reason = j.changedSince(step, now[i])
		}
		switch {
		case err != nil:
			j.Replies[step], j.look = Reply{Err: fault.From(err)}, plan.NewLookup(j.Company)
		case step.Tried && (step.Op == journal.Delete && now[i].IsZero() || reason == journal.AlreadySo):
			// Our own earlier try has landed, so undo must know of it.
			if markApplied(step, now[i]); step.Op == journal.Delete {
				observeContents(ctx, plan.NewLookup(j.Company), step)
			}
			step.Reason = ""
			j.learn([]*journal.Step{step})
		case reason == waitsForAnother:
		case reason != "":
			step.Outcome, step.Reason = journal.Skipped, reason
		default:
			j.Targets[step.ID], sound = now[i], append(sound, step)
		}
	}
	return sound
}

// waitsForAnother leaves a step for a later pass.
const waitsForAnother = "waiting"

func (j *Job) duplicated(ctx context.Context, step *journal.Step) (reason string, _ error) {
	if j.awaitsRestore(step) {
		return waitsForAnother, nil
	}
	twins, err := j.look.Twins(ctx, step.Set(), step.After)
	if slices.ContainsFunc(twins, func(twin record.Record) bool { return !slices.Contains(step.Twins, twin.ID()) && !j.made[twin.ID()] }) {
		return "it has been created since the plan", nil
	}
	return "", err
}

// awaitsRestore reports whether a step refers to a deleted record that this job has yet to bring back.
func (j *Job) awaitsRestore(step *journal.Step) bool {
	if j.coming == nil {
		j.coming = map[string]*journal.Step{}
		for _, other := range j.Steps {
			if other.Replaces != "" && !other.Superseded {
				j.coming[other.Replaces] = other
			}
		}
	}
	ids := []string{step.Subnet.ID()}
	for _, reference := range step.RecordKind().References {
		ids = append(ids, step.After.Ref(reference.Field))
	}
	return slices.ContainsFunc(ids, func(id string) bool { return j.coming[id] != nil && undecided(j.coming[id]) })
}

func undecided(step *journal.Step) bool { return step.Outcome == journal.NotSent || step.InDoubt() }

func (j *Job) changedSince(step *journal.Step, now record.Record) (reason string) {
	switch {
	case step.Needs != "" && !j.applied[step.Needs]:
		if slices.ContainsFunc(j.Steps, func(other *journal.Step) bool { return other.ID == step.Needs && undecided(other) }) {
			return waitsForAnother
		}
		return "its device was not deleted"
	case j.awaitsRestore(step):
		return waitsForAnother
	case now.IsZero():
		return "it no longer exists"
	case step.Op == journal.Update && values.Has(now, step.After):
		return journal.AlreadySo
	case step.Op == journal.Update && !values.Has(now, step.Before), step.Seen != "" && step.Seen != plan.Fingerprint(now) && !j.applied[step.ID]:
		return "someone has changed it since the plan"
	}
	return ""
}
