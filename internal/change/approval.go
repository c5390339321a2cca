package change

import (
	"cmp"
	"context"
	"fmt"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/change/apply"
	"github.com/lumics-mcp/lumics-mcp/internal/change/journal"
	"github.com/lumics-mcp/lumics-mcp/internal/change/plan"
	"github.com/lumics-mcp/lumics-mcp/internal/change/policy"
	"github.com/lumics-mcp/lumics-mcp/internal/change/values"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
)

// Question is a plan as a person is asked to approve it.
type Question struct {
	Text string
	// Digest changes with the plan, its author, and any field of its targets.
	Digest string
	// NeedsPerson is a sentence that says why the assistant's word is not enough, or is empty.
	NeedsPerson string
	Plan        Shown
}

// Shown is all of a plan, for a page to lay out.
type Shown struct {
	// Counts words what it does: "delete 24 devices and delete 23 addresses". Destroys is the part of that which deletes or revokes, or is empty.
	Counts, Destroys string
	Steps            []PlannedStep
	Warnings         []string
}

func (p Pipeline) approve(ctx context.Context, executor apply.Executor, call Call, keys plan.Keys, planned plan.Plan) error {
	switch {
	case !policy.NeedsApproval(planned) && !call.AlwaysAsk:
		return nil
	case call.Approve == nil:
		return fault.New(fault.NotPermitted, "This change needs approval, and nobody can be asked, so nothing was sent.")
	}
	return call.Approve(p.question(ctx, executor.Company, executor.Journal, keys, planned))
}

func (p Pipeline) question(ctx context.Context, company *estate.Company, changes journal.View, keys plan.Keys, planned plan.Plan) Question {
	action, place := "Make this change", "company "+changes.Company
	if planned.Undoes != "" {
		action = "Undo change " + planned.Undoes
	}
	if company != nil {
		place = cmp.Or(company.Name(ctx), place)
	}
	names := plan.NewNamer(ctx, company)
	question := Question{
		Text:        fmt.Sprintf("%s in Lumics (%s, as %s)?\n\n%s", action, place, changes.Author.User, plan.Describe(planned, names)),
		NeedsPerson: policy.NeedsPerson(planned),
		Plan:        Shown{Counts: plan.Counts(planned), Steps: linesOf(planned, names), Warnings: planned.Consequences},
	}
	if destroying := values.Filter(planned.Steps, policy.Destroys); destroying != nil {
		question.Plan.Destroys = plan.Counts(plan.Plan{Steps: destroying})
	}
	if planned.Job {
		// Scans touch some of a job's many records at any time, and its steps carry what matters of each.
		question.Digest = plan.Digest(changes.Company, changes.Author, keys.Request, plan.Outline(planned))
	} else {
		question.Digest = plan.Digest(changes.Company, changes.Author, keys.Request, planned)
	}
	return question
}
