package tools

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/note"
	"github.com/lumics-mcp/lumics-mcp/internal/base/remedy"
	"github.com/lumics-mcp/lumics-mcp/internal/base/task"
	"github.com/lumics-mcp/lumics-mcp/internal/change"
	"github.com/lumics-mcp/lumics-mcp/internal/change/plan"
	"github.com/lumics-mcp/lumics-mcp/internal/config"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/output/document"
	"github.com/lumics-mcp/lumics-mcp/internal/tools/argument"
)

const (
	// stepsPerPage is how much of a plan each page after the sample shows.
	stepsPerPage = 100
	// mostExceptions is how many a result names.
	mostExceptions = 25
)

var bulkGate = Gate{"ENABLE_BATCH_UPDATE", func(cfg config.Config) bool { return cfg.EnableBatchUpdate }}

type kindArg struct {
	Kind string `json:"kind" arg:"required,enum=device|collector|ipsubnet|ipaddress|ipgroup"`
}

type updateManyArgs struct {
	kindArg
	IDs     []string `json:"ids" doc:"Ids or names"`
	Where   []string `json:"where" arg:"whole"`
	Set     []string `json:"set" arg:"whole" doc:"field=value"`
	Find    string   `json:"find" doc:"In names"`
	Replace string   `json:"replace"`
	likeArg
}

type decommissionArgs struct {
	scopeArgs
	KeepAddresses bool `json:"keepAddresses"`
}

type controlArgs struct {
	ChangeID string `json:"changeId" arg:"required"`
	Action   string `json:"action" arg:"required,enum=stop|resume"`
}

// jobWrite declares a bulk change, whose plan a dry run pages.
func jobWrite[A any](name, description string, handle writer[A]) Tool {
	return gated(bulkGate, declareWrite(Admin, name, description, pagedWrite, handle))
}

// byKind marks a tool that exists while the toolset of any kind is on. Policy refuses the other kinds.
func byKind(tool Tool) Tool {
	tool.AnyOf = []config.Toolset{config.Devices, config.Collectors, config.IPAM}
	return tool
}

func jobTools() []Tool {
	return slices.Concat(
		[]Tool{byKind(addingAgain(jobWrite("update_many", "Change or rename every record that matches, as one job with one undo.", updateMany))), importTool()},
		in(config.IPAM, []Tool{provisionTool()}),
		in(config.Devices, []Tool{
			jobWrite("decommission_devices", "Delete devices and the IPAM records of their addresses, as one job. Their metric history is lost for good.",
				intent(func(args decommissionArgs) change.Intent {
					return plan.Decommission{Scope: args.scope(), KeepAddresses: args.KeepAddresses}
				})),
			addingAgain(declareWrite(Admin, "schedule_maintenance", "Put devices in maintenance now or later, which stops polling, and end it by itself.", pagedWrite, scheduleMaintenance)),
		}),
		[]Tool{gated(bulkGate, Tool{
			Name: "control_job", Description: "Stop a running job, or resume one that stopped or was interrupted.", Class: Admin,
			arguments: typesOf(new(writeCall[controlArgs]).targets(Admin, scopedWrite)...), run: controlJob,
		})},
	)
}

func updateMany(_ context.Context, _ *estate.Company, args updateManyArgs) (change.Intent, error) {
	kind := kindNamed(args.Kind)
	if args.Find == "" && args.Replace != "" {
		return nil, fault.Invalid("replace needs find, the text in each name that it takes the place of.")
	}
	fields, err := plan.ParseSet(kind, args.Set)
	return plan.UpdateMany{Selection: plan.Selection{Kind: kind, IDs: args.IDs, Where: args.Where}, Fields: fields, Find: args.Find, Replace: args.Replace, Like: args.Like}, err
}

func (a controlArgs) change() string { return a.ChangeID }

func controlJob(ctx context.Context, env Env, raw []byte) (*document.Document, error) {
	var call writeCall[controlArgs]
	if err := argument.Decode(raw, call.targets(Admin, scopedWrite)...); err != nil {
		return nil, err
	}
	stop := call.own.Action == "stop"
	// Stopping sends nothing, and must not wait for anyone.
	call.Confirm = call.Confirm || stop
	company, err := call.toChange(ctx, &env, call.own)
	if err != nil {
		return nil, err
	}
	terms, err := call.terms(env, Admin, "control_job")
	if err != nil {
		return nil, err
	}
	report, err := env.Changes.Control(ctx, company.Fresh(), call.own.ChangeID, stop, terms)
	return reported(ctx, report, 0), err
}

func plannedPage(report change.Report, offset int) *document.Document {
	size := stepsPerPage
	if offset == 0 {
		size = change.StepsInSample
	}
	return pageArgs{Offset: offset}.page(report.Summary, "step", size, document.TableOf("", report.Planned))
}

func jobResult(ctx context.Context, report change.Report) *document.Document {
	job, doc := *report.Job, &document.Document{Summary: report.Summary, ChangeID: report.ChangeID}
	if len(job.Exceptions) > task.Most(ctx, mostExceptions) {
		caveat.Add(ctx, caveat.Cut.Of(report.ChangeID, note.ExceptionsCut{Most: mostExceptions}).Advising(remedy.ListSteps))
		job.Exceptions = job.Exceptions[:mostExceptions]
	}
	if report.Many {
		var others []string
		for i, count := range []int{job.Unchanged, job.Waiting, job.Skipped + job.Failed} {
			if count > 0 {
				others = append(others, fmt.Sprint(count, []string{" already as asked", " waiting", " skipped or failed"}[i]))
			}
		}
		if others != nil {
			caveat.Add(ctx, caveat.Method.About(report.ChangeID, "%d applied, %s. Only a step that was skipped or failed is listed.", job.Applied, strings.Join(others, ", ")))
		}
		doc.Tables = always("", job.Exceptions)
	} else {
		doc.Facts, doc.Tables = document.FactsOf(job), ifRead("exceptions", job.Exceptions)
	}
	return doc
}
