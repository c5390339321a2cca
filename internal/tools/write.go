package tools

import (
	"context"
	"slices"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/files"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/change"
	"github.com/lumics-mcp/lumics-mcp/internal/change/plan"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/output/document"
	"github.com/lumics-mcp/lumics-mcp/internal/tools/argument"
)

// writer is a write handler. It only says what it wants, so no tool can skip the pipeline.
type writer[A any] func(context.Context, *estate.Company, A) (change.Intent, error)

// writeCall is the arguments of a write.
type writeCall[A any] struct {
	own A
	zoneArg
	companyArg
	dryRunArg
	confirmArg
	page struct {
		Offset int `json:"offset" doc:"Pages a dry run"`
	}
}

// writeForm is which shared arguments a write has.
type writeForm int

const (
	unscopedWrite writeForm = iota
	scopedWrite
	pagedWrite
)

func (w *writeCall[A]) targets(class Class, form writeForm) []any {
	targets := slices.Concat([]any{&w.own}, w.beside(w.own), []any{&w.dryRunArg})
	if class.NeedsConfirm() {
		targets = append(targets, &w.confirmArg)
	}
	if form == pagedWrite {
		targets = append(targets, &w.page)
	}
	if form != unscopedWrite {
		targets = append(targets, &w.companyArg)
	}
	return targets
}

// terms refuses a call that lacks a confirm which it needs.
func (w *writeCall[A]) terms(env Env, class Class, name string) (change.Call, error) {
	call := change.Call{
		Tool: Prefix + name, Settings: env.Config, DryRun: w.DryRun || env.Config.DryRun,
		Approve: env.Approve, AlwaysAsk: env.alwaysAsk, Patient: env.patient, Progress: env.progress,
	}
	if class.NeedsConfirm() && !w.Confirm && !call.DryRun {
		return call, fault.Invalid("This needs confirm: true. Show the user what it does (dryRun: true previews it), and confirm once they agree.")
	}
	if w.page.Offset > 0 && !call.DryRun {
		return call, fault.Invalid("offset pages a dry run, and a change is always whole. Leave it out.")
	}
	return call, nil
}

// write declares a tool that changes a company's records.
func write[A any](class Class, name, description string, handle writer[A]) Tool {
	return declareWrite(class, name, description, scopedWrite, handle)
}

// declareWrite gives the handler no company unless the tool is scoped.
func declareWrite[A any](class Class, name, description string, form writeForm, handle writer[A]) Tool {
	return declareWriteWithFiles(class, name, description, form, func(ctx context.Context, _ files.Folder, company *estate.Company, args A) (change.Intent, error) {
		return handle(ctx, company, args)
	})
}

// declareWriteWithFiles is for a write that reads a file.
func declareWriteWithFiles[A any](class Class, name, description string, form writeForm, handle func(context.Context, files.Folder, *estate.Company, A) (change.Intent, error)) Tool {
	run := func(ctx context.Context, env Env, raw []byte) (*document.Document, error) {
		var call writeCall[A]
		err := argument.Decode(raw, call.targets(class, form)...)
		if err != nil {
			return nil, err
		}
		if _, err := call.terms(env, class, name); err != nil {
			return nil, err
		}
		var company *estate.Company
		if form != unscopedWrite {
			if company, err = call.toChange(ctx, &env, call.own); err != nil {
				return nil, err
			}
			company = company.Fresh()
		}
		request, _ := call.terms(env, class, name) // A company can only narrow them.
		return call.within(ctx, func(ctx context.Context) (*document.Document, error) {
			if request.Intent, err = handle(ctx, env.Files, company, call.own); err != nil {
				return nil, err
			}
			report, err := env.Changes.Run(ctx, company, request)
			if fault.Is(err, fault.NotPermitted) && company != nil && company.Via() != "" {
				return nil, fault.From(err).Adding("The settings of this company's own profile, %s, apply too.", company.Via())
			} else if err != nil {
				return nil, err
			}
			if env.Config.DryRun {
				caveat.Add(ctx, caveat.State.About("dry run", "LUMICS_DRY_RUN is on, so this server only previews changes."))
			}
			noteCompany(ctx, env, company)
			return reported(ctx, report, call.page.Offset), nil
		})
	}
	return Tool{Name: name, Description: description, Class: class, arguments: typesOf(new(writeCall[A]).targets(class, form)...), run: run}
}

func reported(ctx context.Context, report change.Report, offset int) *document.Document {
	switch {
	case report.Planned != nil:
		return plannedPage(report, offset)
	case report.Job != nil:
		return jobResult(ctx, report)
	}
	doc := &document.Document{Summary: report.Summary, ChangeID: report.ChangeID}
	if report.Many {
		doc.Tables = []document.Table{{Rows: report.Records, Columns: document.OpenColumns(report.Columns)}}
	} else if report.Records != nil {
		doc.Facts = report.Records[0]
	}
	return doc
}

func gated(gate Gate, tool Tool) Tool {
	tool.Gate = &gate
	return tool
}

// intent makes a write handler of a function that needs to read nothing.
func intent[A any](state func(A) change.Intent) writer[A] {
	return func(_ context.Context, _ *estate.Company, args A) (change.Intent, error) { return state(args), nil }
}

func setLastDiscovery(ctx context.Context, company *estate.Company, args discoveryArgs) (change.Intent, error) {
	date, err := company.Clock(ctx).Read("date", args.Date)
	return plan.SetDiscovery{Device: args.DeviceID, Module: args.Module, Date: date.Start}, err
}

func allocateIPs(ctx context.Context, company *estate.Company, args allocateArgs) (change.Intent, error) {
	set, err := args.addresses(ctx, company)
	return plan.Allocate{Subnet: set.Subnet, Fields: record.From(args.labelFields), Count: args.count(), Contiguous: args.Contiguous}, err
}

func updatingDevices(args batchArgs) change.Intent {
	return plan.UpdateDevices{Targets: args.DeviceIDs, Fields: record.From(args.deviceFields)}
}
