package change

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/record"
)

// Pipeline carries out changes.
type Pipeline struct{ Estate *estate.Estate }

// Run plans an intent against company, which must be a fresh handle, and applies it unless this is a dry run.
func (p Pipeline) Run(ctx context.Context, company *estate.Company, intent Intent, dryRun bool) (Report, error) {
	if intent.Op == Revoke {
		return p.revoke(ctx, dryRun)
	}
	planned, err := plan(ctx, company, intent)
	if err != nil {
		return Report{}, err
	}
	first, active := planned.Steps[0], slices.DeleteFunc(slices.Clone(planned.Steps), Step.idle)
	report := Report{Many: intent.Batch}
	var written []record.Record
	switch {
	case len(active) == 0:
		company.Note("Nothing was sent: the values are already as asked.")
	case dryRun:
		company.Note("Dry run: nothing was sent.")
	default:
		request := first.request(company)
		if intent.Batch {
			var ids []string
			for _, step := range active {
				ids = append(ids, step.ID)
			}
			request = company.Route(first.Set).UpdateBatch(ids, planned.batch)
		}
		if written, err = p.Estate.Write(ctx, company, first.Set, request); fault.Is(err, fault.OutcomeUnknown) || err != nil && fault.From(err).MayHaveApplied {
			return Report{}, fault.From(err).Adding("Do not repeat it yet: first check with lumics_list_%ss whether %s was changed.", strings.TrimSuffix(first.Set.Kind.Route, "s"), first.Name)
		} else if err != nil {
			return Report{}, err
		}
	}
	names := company.Names(ctx, first.Set)()
	var missing []string
	for _, step := range planned.Steps {
		at := slices.IndexFunc(written, func(r record.Record) bool { return r.ID() == step.ID || step.Op == Create })
		switch {
		case at >= 0:
			report.Records = append(report.Records, step.shown(company, names, written[at]))
		case written == nil || step.idle():
			report.Records = append(report.Records, step.shown(company, names, record.Record{}))
		default:
			missing = append(missing, step.Name+" ("+step.ID+")")
		}
	}
	if missing != nil {
		company.Doubt("Lumics's reply lacks %s, which may not have been changed: check with lumics_get_device.", fault.Some(missing, 200))
	}
	if len(report.Records) == 0 && !intent.Batch {
		return Report{}, fault.New(fault.InvalidResponse, "Lumics answered with another record than %s. Read it to see whether it changed.", first.Name)
	}
	report.Summary = headline(planned.Steps, len(active)-len(missing), intent.Batch, dryRun)
	return report, nil
}

func (p Pipeline) revoke(ctx context.Context, dryRun bool) (Report, error) {
	if dryRun {
		return Report{Summary: "Dry run: would revoke every token of this user", Records: []record.Record{record.Of(record.Set("revoked", false))}}, nil
	}
	reply, err := p.Estate.RevokeTokens(ctx)
	if err != nil && fault.From(err).MayHaveApplied {
		return Report{}, fault.From(err).Adding("If lumics_get_me is now refused, the tokens were revoked.")
	} else if err != nil {
		return Report{}, err
	}
	return Report{
		Summary: "Revoked every token of this user, this server's included",
		Records: []record.Record{record.Of(record.Set("revoked", true), record.Field{Name: "message", Value: reply.Get("message")})},
	}, nil
}

func headline(steps []Step, changed int, batch, dryRun bool) string {
	first := steps[0]
	subject := first.Set.Kind.Noun + " " + first.Name
	if batch {
		subject = fmt.Sprintf("%d of %s", changed, fault.Count(len(steps), first.Set.Kind.Noun))
	}
	verb := map[Op]string{Create: "create", Update: "update", Discovery: "update", Delete: "delete"}[first.Op]
	switch {
	case changed == 0 && !batch:
		return "No change to " + subject
	case dryRun:
		return "Dry run: would " + verb + " " + subject
	}
	return verb + "d " + subject
}
