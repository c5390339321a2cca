package tools

import (
	"context"
	"reflect"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/change"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/render"
	"github.com/lumics-mcp/lumics-mcp/internal/tools/argument"
)

// A handler gets a company handle that can only read, and a write handler only
// says what it wants. So no tool can forget the pin or skip the pipeline.
type (
	reader[A any] func(context.Context, *estate.Company, A) (render.Body, error)
	writer[A any] func(context.Context, *estate.Company, A) (change.Intent, error)
)

type (
	none       struct{}
	companyArg struct {
		CompanyID string `json:"companyId" doc:"Normally omit"`
	}
	dryRunArg struct {
		DryRun bool `json:"dryRun" doc:"Preview only"`
	}
	confirmArg struct {
		Confirm bool `json:"confirm" doc:"Must be true, once the user has agreed"`
	}
)

func typesOf(targets ...any) (types []reflect.Type) {
	for _, target := range targets {
		types = append(types, reflect.TypeOf(target).Elem())
	}
	return types
}

// unscoped declares a Read tool that belongs to no company.
func unscoped[A any](name, description string, handle func(context.Context, Env, A) (render.Result, error)) Tool {
	run := func(ctx context.Context, env Env, raw []byte) (render.Result, error) {
		var args A
		if err := argument.Decode(raw, &args); err != nil {
			return render.Result{}, err
		}
		return handle(ctx, env, args)
	}
	return Tool{Name: name, Description: description, Class: Read, arguments: typesOf(new(A)), run: run}
}

// readPinned declares a Read tool that takes no companyId.
func readPinned[A any](name, description string, handle reader[A]) Tool {
	return unscoped(name, description, func(ctx context.Context, env Env, args A) (render.Result, error) {
		return answer(ctx, env, "", args, handle)
	})
}

// read declares a Read tool.
func read[A any](name, description string, handle reader[A]) Tool {
	run := func(ctx context.Context, env Env, raw []byte) (render.Result, error) {
		var args A
		var scope companyArg
		if err := argument.Decode(raw, &args, &scope); err != nil {
			return render.Result{}, err
		}
		return answer(ctx, env, scope.CompanyID, args, handle)
	}
	return Tool{Name: name, Description: description, Class: Read, arguments: typesOf(new(A), new(companyArg)), run: run}
}

func answer[A any](ctx context.Context, env Env, companyID string, args A, handle reader[A]) (render.Result, error) {
	company, err := env.Estate.Company(ctx, companyID)
	if err != nil {
		return render.Result{}, err
	}
	body, err := handle(ctx, company, args)
	return withCaveats(body, company), err
}

func withCaveats(body render.Body, company *estate.Company) render.Result {
	notes, complete := company.Collected()
	return render.Result{Body: body, Notes: notes, Incomplete: !complete}
}

// writeCall is the arguments of a write.
type writeCall[A any] struct {
	own A
	companyArg
	dryRunArg
	confirmArg
}

func (w *writeCall[A]) targets(class Class, scoped bool) []any {
	targets := []any{&w.own, &w.dryRunArg}
	if class.NeedsConfirm() {
		targets = append(targets, &w.confirmArg)
	}
	if scoped {
		targets = append(targets, &w.companyArg)
	}
	return targets
}

// write declares a tool that changes a company's records.
func write[A any](class Class, name, description string, handle writer[A]) Tool {
	return declareWrite(class, name, description, true, handle)
}

func declareWrite[A any](class Class, name, description string, scoped bool, handle writer[A]) Tool {
	run := func(ctx context.Context, env Env, raw []byte) (render.Result, error) {
		var call writeCall[A]
		err := argument.Decode(raw, call.targets(class, scoped)...)
		if err != nil {
			return render.Result{}, err
		}
		dryRun := call.DryRun || env.Config.DryRun
		if class.NeedsConfirm() && !call.Confirm && !dryRun {
			return render.Result{}, fault.Invalid("This needs confirm: true. Show the user what it does (dryRun: true previews it), and confirm once they agree.")
		}
		company := &estate.Company{Caveats: &estate.Caveats{}}
		if scoped {
			if company, err = env.Estate.Company(ctx, call.CompanyID); err != nil {
				return render.Result{}, err
			}
		}
		company = company.Fresh()
		intent, err := handle(ctx, company, call.own)
		if err != nil {
			return render.Result{}, err
		}
		request := change.Call{Intent: intent, Tool: Prefix + name, DryRun: dryRun, Permit: permitUndo(env.Config)}
		if class.NeedsConfirm() {
			request.Approve = env.Approve
		}
		report, err := env.Changes.Run(ctx, company, request)
		if err != nil {
			return render.Result{}, err
		}
		if env.Config.DryRun {
			company.Note("LUMICS_DRY_RUN is on, so this server only previews changes.")
		}
		result := withCaveats(reported(report), company)
		result.ChangeID = report.ChangeID
		return result, nil
	}
	return Tool{Name: name, Description: description, Class: class, arguments: typesOf(new(writeCall[A]).targets(class, scoped)...), run: run}
}

func reported(report change.Report) render.Body {
	if report.Many {
		return render.Rows{Summary: report.Summary, Rows: report.Records, Columns: report.Columns}
	}
	return render.Object{Summary: report.Summary, Record: report.Records[0]}
}

func gated(gate Gate, tool Tool) Tool {
	tool.Gate = &gate
	return tool
}
