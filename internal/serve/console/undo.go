package console

import (
	"context"
	"html/template"
	"net/http"
	"slices"
	"strings"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/change/journal"
	"github.com/lumics-mcp/lumics-mcp/internal/tools"
)

// action is undo, resume or stop, on a change.
type action struct{ Verb, ID string }

func actionOf(r *http.Request) action { return action{r.FormValue("verb"), r.FormValue("id")} }

// call makes the action's call. mode is dryRun or confirm.
func (a action) call(ctx context.Context, profile *Profile, mode string, terms tools.Call) (tools.Reply, error) {
	if a.Verb == "undo" {
		return profile.invoke(ctx, "undo_change", arguments{"changeId": a.ID, mode: true}, terms)
	}
	return profile.invoke(ctx, "control_job", arguments{"changeId": a.ID, "action": a.Verb, mode: true}, terms)
}

// proposal is a plan that waits for a click: a question with its ticket, or else a dry run.
type proposal struct {
	action
	Ticket, Text string
	Preview      result
}

// planAction shows what an undo or a resumption would do, and changes nothing. The pipeline asks nothing before
// it resumes an interrupted job or calls off what has not begun, so those are kept from the call that asks.
func (c *Console) planAction(r *http.Request) (template.HTML, error) {
	ctx, profile, a := r.Context(), c.Current(), actionOf(r)
	e, _, err := profile.entry(ctx, a.ID)
	if err != nil {
		return "", err
	}
	undos, err := profile.entries(ctx, arguments{"where": []string{"undoes=" + e.ID}})
	if err != nil {
		return "", err
	}
	if at := slices.IndexFunc(undos.Rows, entry.unfinished); at >= 0 && a.Verb == "undo" {
		return render("being-undone", undos.Rows[at])
	}
	dry, err := a.call(ctx, profile, "dryRun", tools.Call{})
	if err != nil {
		return "", err
	}
	isDryRunNote := func(c caveat.Caveat) bool { return c.Subject == "dry run" }
	hasSteps := slices.ContainsFunc(dry.Document.Caveats, isDryRunNote)
	switch {
	case profile.Env.Config.DryRun:
		return render("outcome", resultOf(dry.Document))
	case a.Verb != "undo" && (e.Job.State != journal.Stopped || e.Job.Done == e.Job.Steps):
		return render("proposal", proposal{action: a, Text: "Send the rest of this job?", Preview: resultOf(dry.Document)})
	case !hasSteps && (e.Window != nil || e.unfinished()):
		return render("proposal", proposal{action: a, Text: "Call this change off? No record needs restoring, and what has not been sent never will be.", Preview: result{Notes: notes{Doubts: notesOf(dry.Document).Doubts}}})
	case !hasSteps:
		return render("outcome", resultOf(dry.Document))
	}
	reply, err := a.call(ctx, profile, "confirm", tools.Call{})
	if err != nil || reply.Question == nil {
		return a.show(reply, err)
	}
	dry.Document.Caveats = slices.DeleteFunc(dry.Document.Caveats, func(c caveat.Caveat) bool { return isDryRunNote(c) || strings.Contains(reply.Question.Text, c.Text) })
	return render("proposal", proposal{a, reply.Question.Ticket, reply.Question.Text, result{Notes: notesOf(dry.Document)}})
}

// answerAction carries out a click. If the plan is no longer the one that was shown, it shows the new one.
func (c *Console) answerAction(r *http.Request) (template.HTML, error) {
	a, terms := actionOf(r), tools.Call{Ticket: r.FormValue("ticket"), Answer: tools.Declined}
	if r.FormValue("approve") == "yes" {
		terms.Answer = map[bool]tools.Answer{true: tools.Approved, false: tools.Unanswered}[terms.Ticket != ""]
	}
	// Leaving the page must not cut a write short.
	reply, err := a.call(context.WithoutCancel(r.Context()), c.Current(), "confirm", terms)
	if fault.Is(err, fault.Declined) {
		return render("declined", a)
	}
	return a.show(reply, err)
}

func (a action) show(reply tools.Reply, err error) (template.HTML, error) {
	switch {
	case err != nil:
		return "", err
	case reply.Question != nil:
		return render("proposal", proposal{action: a, Ticket: reply.Question.Ticket, Text: reply.Question.Text})
	}
	return render("outcome", resultOf(reply.Document))
}
