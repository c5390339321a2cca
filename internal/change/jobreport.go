package change

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/note"
	"github.com/lumics-mcp/lumics-mcp/internal/base/remedy"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
	"github.com/lumics-mcp/lumics-mcp/internal/change/journal"
	"github.com/lumics-mcp/lumics-mcp/internal/change/plan"
	"github.com/lumics-mcp/lumics-mcp/internal/change/values"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
)

// JobReport is a job's counts, and the steps that did not go as planned.
type JobReport struct {
	State     journal.JobState `json:"state"`
	Steps     int              `json:"steps"`
	Applied   int              `json:"applied"`
	Unchanged int              `json:"unchanged,omitzero"`
	Skipped   int              `json:"skipped,omitzero"`
	Failed    int              `json:"failed,omitzero"`
	Waiting   int              `json:"waiting,omitzero"`
	Starts    time.Time        `json:"starts,omitzero"`
	Ends      time.Time        `json:"ends,omitzero"`

	Exceptions []Exception
}

type Exception struct {
	Op      journal.Op      `json:"op"`
	Kind    string          `json:"kind"`
	ID      string          `json:"id,omitzero"`
	Name    string          `json:"name"`
	Outcome journal.Outcome `json:"outcome"`
	Reason  string          `json:"reason"`
}

// StepsInSample is how many lines of a job's plan a preview starts with.
const StepsInSample = 15

// PlannedStep is a line of a job's plan: a step, or after them all a warning.
type PlannedStep struct {
	Op     string `json:"op"`
	Kind   string `json:"kind,omitzero"`
	Name   string `json:"name,omitzero"`
	Detail string `json:"detail,omitzero"`
}

func noteConsequences(ctx context.Context, consequences []string) {
	for _, consequence := range plan.FirstWarnings(consequences) {
		caveat.Add(ctx, caveat.Consequence.About("change", "%s", consequence))
	}
}

func linesOf(p plan.Plan, names plan.Namer) []PlannedStep {
	lines := []PlannedStep{}
	for _, step := range p.Steps {
		lines = append(lines, PlannedStep{string(step.Op), plan.NounOf(step), step.Name, plan.Detail(step, names(step))})
	}
	return lines
}

// previewOf gives all of a job's plan, for a caller to page.
func previewOf(ctx context.Context, company *estate.Company, p plan.Plan) Report {
	report := Report{Summary: "in the plan", Planned: linesOf(p, plan.NewNamer(ctx, company))}
	if shown := plan.FirstWarnings(p.Consequences); !slices.Equal(shown, p.Consequences) {
		for _, warning := range p.Consequences {
			report.Planned = append(report.Planned, PlannedStep{Op: "warning", Detail: warning})
		}
	}
	caveat.Add(ctx, caveat.State.About("dry run", "Dry run: nothing was sent. It would %s.", plan.Counts(p)))
	if len(report.Planned) > StepsInSample {
		caveat.Add(ctx, caveat.Method.About("plan", "Plan %s: this mark differs if any step does.", plan.Digest(report.Planned)[:8]))
	}
	noteConsequences(ctx, p.Consequences)
	return report
}

// jobReport reads how a job stands, wherever it runs.
func jobReport(ctx context.Context, changes journal.View, id string) (Report, error) {
	job, err := changes.Job(id)
	entry, unread := changes.Read(id)
	if err != nil || unread != nil {
		return Report{}, fault.New(fault.NotConfigured, "Change %s was begun, but the journal cannot be read (%v).", id, cmp.Or(err, unread))
	}
	r := &JobReport{State: job.State}
	takenBack := takenBackIn(entry.Steps)
	for _, step := range entry.Steps {
		exception := Exception{step.Op, step.RecordKind().Noun, step.ID, step.Name, step.Outcome, step.Reason}
		switch {
		case takenBack[step.ID] && (step.Op != journal.Create || step.Superseded):
			continue
		case takenBack[step.ID]:
			r.Unchanged++
		case step.Op == journal.Create && step.Outcome == journal.Applied && (step.TwinOf != "" || step.Reason != ""):
			exception.Reason = cmp.Or(step.Reason, "it was also made as "+step.TwinOf) + ". An import elsewhere takes its copy back when it ends, so delete one only if both still exist"
			r.Exceptions, r.Failed = append(r.Exceptions, exception), r.Failed+1
		case step.Outcome == journal.Applied:
			r.Applied++
		case step.Superseded:
			continue
		case step.Reason == journal.AlreadySo:
			r.Unchanged++
		case step.Outcome == journal.Skipped:
			r.Exceptions, r.Skipped = append(r.Exceptions, exception), r.Skipped+1
		case step.Outcome == journal.NotSent || step.InDoubt() && step.Reason != journal.Overtaken && job.Unfinished():
			r.Waiting++
		default:
			r.Exceptions, r.Failed = append(r.Exceptions, exception), r.Failed+1
		}
		r.Steps++
	}
	switch job.State {
	case journal.Running, journal.Stopping:
		caveat.Add(ctx, caveat.Unapplied.Of(id, note.JobGoesOn{State: string(job.State)}).Advising(remedy.WatchJob))
	case journal.Stopped, journal.Interrupted:
		caveat.Add(ctx, caveat.Unapplied.About(id, "It is %s with %s left. %s", job.State, words.Count(r.Waiting, "step"), job.Reason).Advising(remedy.ResumeJob))
	}
	if r.Exceptions != nil {
		caveat.Add(ctx, caveat.Unapplied.About(id, "%s not as planned.", words.Count(len(r.Exceptions), "step")+map[bool]string{true: " is", false: " are"}[len(r.Exceptions) == 1]))
	}
	if len(takenBack) > 0 {
		caveat.Add(ctx, caveat.Consequence.About(id, "Of %s that came to be made twice at once, our later copy was deleted.", words.Count(len(takenBack), "record")))
	}
	if created, completing := completions(values.Filter(entry.Steps, func(s *journal.Step) bool { return !takenBack[s.ID] })); completing > 0 {
		caveat.Add(ctx, caveat.Method.About(id, "It created %s. Lumics takes some of their fields only afterwards, which is %s more than in the plan.", words.Count(created, "record"), words.Count(completing, "step")))
	}
	addWindow(ctx, changes, id, r)
	if entry.Maintains && entry.Undoes != "" && r.Applied > 0 {
		caveat.Add(ctx, caveat.Consequence.About(entry.Undoes, "Polling resumes.").Advising(remedy.VerifyWork))
	}
	summary := fmt.Sprintf("job %s: %d of %s applied", job.State, r.Applied, words.Count(r.Steps, "step"))
	if r.Unchanged > 0 {
		summary += fmt.Sprintf(", and %d already as asked", r.Unchanged)
	}
	if entry.Undoes != "" && job.State == journal.Finished && r.Exceptions == nil {
		summary = fmt.Sprintf("undid change %s in %s", entry.Undoes, words.Count(r.Applied, "step"))
	}
	return Report{Summary: summary, ChangeID: id, Job: r}, nil
}

// takenBackIn gives the ids of the records that steps both created and deleted.
func takenBackIn(steps []*journal.Step) map[string]bool {
	made, takenBack := map[string]bool{}, map[string]bool{}
	for _, step := range steps {
		if made[step.ID] = made[step.ID] || step.Op == journal.Create; made[step.ID] && step.Op == journal.Delete && step.Outcome == journal.Applied {
			takenBack[step.ID] = true
		}
	}
	return takenBack
}

// completions counts the records that steps created, and the updates of those.
func completions(steps []*journal.Step) (created, completing int) {
	made := map[string]bool{}
	for _, step := range steps {
		switch {
		case step.Op == journal.Create && step.Outcome == journal.Applied:
			made[step.ID] = true
		case step.Op == journal.Update && made[step.ID] && !step.Superseded:
			completing++
		}
	}
	return len(made), completing
}
