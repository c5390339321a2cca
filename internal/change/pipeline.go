// Package change is the one way to write to Lumics. A tool states an Intent. The Pipeline has it
// planned (plan, undo), judged (policy), approved, and sent (apply), and words what came of it.
package change

import (
	"cmp"
	"context"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
	"github.com/lumics-mcp/lumics-mcp/internal/change/apply"
	"github.com/lumics-mcp/lumics-mcp/internal/change/journal"
	"github.com/lumics-mcp/lumics-mcp/internal/change/plan"
	"github.com/lumics-mcp/lumics-mcp/internal/change/policy"
	"github.com/lumics-mcp/lumics-mcp/internal/config"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
)

// Intent is a change as it was asked for: one of the requests in plan, or an undo.Change.
type Intent interface {
	plan.Planner
	Keys() plan.Keys
}

// Call is an intent, and the terms on which it may be carried out.
type Call struct {
	Intent Intent
	// Tool is only for the journal.
	Tool     string
	Settings config.Config
	DryRun   bool
	// Approve is asked if the plan needs approval, and its error stops the call. Without it, such a plan is refused.
	Approve func(Question) error
	// AlwaysAsk means that every plan needs approval.
	AlwaysAsk bool
	// Patient, if set, is how long a job is waited for, in place of the call's own deadline.
	Patient context.Context
	// Progress, if set, is told how far a job is.
	Progress func(done, total int)
}

// Pipeline carries out one caller's changes.
type Pipeline struct {
	Estate *estate.Estate
	Writer estate.Writer
	// Folder and BaseURL say which journal is used.
	Folder  config.Folder
	BaseURL string
	// Caller names an OAuth caller.
	Caller string
	// Private hides the changes that others made.
	Private bool
	Jobs    *Jobs
	// Sync, if set, reports whether the OS runs a sync that may start and end maintenance.
	Sync func() (Keeper, bool)
	// WindowStored, if set, is called after a maintenance window is journalled.
	WindowStored func()
}

// Run carries out a call. company must be a fresh reader, or nil for a revocation.
func (p Pipeline) Run(ctx context.Context, company *estate.Company, call Call) (Report, error) {
	executor, err := p.executor(ctx, company)
	if err != nil {
		return Report{}, err
	}
	_ = executor.Journal.Import() // A file that cannot be read is named by what lists or undoes it.
	keys := call.Intent.Keys()
	// The same words mean other times in another zone.
	if zone := estate.ChosenZone(ctx); zone != nil {
		keys.Request = plan.Digest(keys.Request, zone.String())
	}
	endTurn := func() {}
	if !call.DryRun && !keys.Independent {
		// A job ends the turn once it is journalled, and then takes its own.
		if endTurn, err = executor.TakeTurn(ctx); err != nil {
			return Report{}, err
		}
		defer endTurn()
	}
	var report Report
	if id := unfinishedJob(executor.Journal, keys.Request); id != "" {
		report, err = p.resumeJob(ctx, executor, call, id, endTurn)
		report.Many = keys.Undoes != ""
	} else {
		report, err = p.planAndCarryOut(ctx, executor, call, keys, endTurn)
	}
	if endTurn(); keys.Undoes != "" && err == nil && !call.DryRun && (report.Job == nil || report.Job.State == journal.Finished) {
		p.tendAfterUndo(ctx, executor, call.Settings, keys.Undoes)
	}
	return report, err
}

func (p Pipeline) planAndCarryOut(ctx context.Context, executor apply.Executor, call Call, keys plan.Keys, endTurn func()) (Report, error) {
	if err := checkNotRunning(executor.Journal, keys.Undoes); err != nil {
		return Report{}, err
	}
	planned, unsettled, err := settleAndPlan(ctx, executor, call, keys)
	if err == nil {
		err = policy.Permit(call.Settings, planned)
	}
	if err == nil && planned.Window != nil && len(planned.Steps) > 0 {
		err = p.findKeeper(ctx, executor.Company, call.Settings, &planned)
	}
	if err != nil {
		return Report{}, err
	}
	if planned.Left != nil {
		caveat.Add(ctx, caveat.Unapplied.About(planned.Undoes, "Not undone: %s that changed since.", words.Count(len(planned.Left), "record")))
	}
	if planned.Omits {
		caveat.Add(ctx, caveat.Unapplied.About("plan", "A part of what was asked for is left out, as another note says."))
	}
	room := call.Settings.MaxOutputChars / 2
	switch {
	case call.DryRun && planned.Job && (planned.Undoes == "" || len(planned.Steps) > 0):
		return previewOf(ctx, executor.Company, planned), nil
	case call.DryRun:
		return reporter{apply.Result{Plan: planned}, true, room}.report(ctx, executor.Company)
	case len(planned.Steps) > 0 || planned.Risk != "":
		if err := apply.CheckUnsettled(planned, keys.Request, unsettled); err != nil {
			return Report{}, err
		}
		if err := p.approve(ctx, executor, call, keys, planned); err != nil {
			return Report{}, err
		}
	}
	if err := abandon(executor.Journal, planned.Undoes, "It was undone."); err != nil {
		return Report{}, err
	}
	if planned.Ending != nil {
		if _, err := recordEnding(executor.Journal, planned); err != nil {
			return Report{}, err
		}
	}
	result := apply.Result{Plan: planned}
	switch {
	case planned.Job && len(planned.Steps) > 0:
		report, err := p.beginJob(ctx, executor, call, planned, keys.Request, endTurn)
		report.Many = planned.Undoes != ""
		return report, err
	case planned.Job && planned.Undoes == "":
		noteConsequences(ctx, planned.Consequences)
		caveat.Add(ctx, caveat.State.About("change", "Nothing was sent: all %sis already as asked.", map[bool]string{true: "else "}[planned.Omits]))
		return Report{Summary: "Nothing to change", Job: &JobReport{State: journal.Finished, Unchanged: len(planned.Idle)}}, nil
	case len(planned.Steps) > 0:
		result, err = executor.Apply(ctx, planned, call.Tool, keys.Request)
	case planned.Resumes != "" && planned.Left == nil:
		// The rest of the undo is no longer needed, and this closes its entry.
		_, err = executor.Apply(ctx, planned, call.Tool, keys.Request)
	}
	if err != nil {
		return Report{}, err
	}
	return reporter{result, false, room}.report(ctx, executor.Company)
}

func sourceFor(executor apply.Executor, cfg config.Config, preview bool) plan.Source {
	return plan.Source{Company: executor.Company, Journal: executor.Journal, Preview: preview, MayBatch: cfg.EnableBatchUpdate && !cfg.NoDelete}
}

// settleAndPlan looks only at the earlier changes that bear on this one, so that no write waits for another's checks.
func settleAndPlan(ctx context.Context, executor apply.Executor, call Call, keys plan.Keys) (planned plan.Plan, unsettled []apply.Doubtful, err error) {
	needed := func(earlier *journal.Entry) bool {
		return earlier.Request == keys.Request || keys.Undoes != "" && (earlier.ID == keys.Undoes || earlier.Undoes != "")
	}
	for patience := call.Settings.LateWriteWait; ; patience = 0 {
		unsettled = executor.SettleEarlier(ctx, needed)
		planned, err = plan.Make(ctx, sourceFor(executor, call.Settings, call.DryRun), call.Intent)
		if err != nil || call.DryRun {
			return planned, nil, err
		}
		unsettled = append(unsettled, executor.SettleEarlier(ctx, func(earlier *journal.Entry) bool { return !needed(earlier) && apply.Touches(planned, earlier) })...)
		if waited, err := executor.AwaitLanding(ctx, planned, keys.Request, patience); !waited {
			return planned, unsettled, err
		}
	}
}

func (p Pipeline) executor(ctx context.Context, company *estate.Company) (apply.Executor, error) {
	credential := p.Estate
	if company != nil {
		credential = company.Estate()
	}
	user, err := credential.User(ctx)
	if err != nil {
		return apply.Executor{}, err
	}
	var companyID string
	if company != nil {
		companyID = company.ID()
	} else {
		// A revocation belongs to no company. It is kept where the user will look for it, if there is such a place.
		companyID, _ = p.Estate.Pin(ctx)
	}
	author := journal.Author{UserID: user.ID(), User: cmp.Or(user.Text("email"), user.Text("name")), Caller: p.Caller}
	changes := journal.View{Journal: journal.Of(p.Folder, p.BaseURL, companyID, p.Estate.Now), Company: companyID, Author: author, Private: p.Private}
	return apply.Executor{Company: company, Writer: p.Writer, Journal: changes}, nil
}
