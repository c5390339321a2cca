package tools

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/base/task"
	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
	"github.com/lumics-mcp/lumics-mcp/internal/change"
	"github.com/lumics-mcp/lumics-mcp/internal/change/journal"
	"github.com/lumics-mcp/lumics-mcp/internal/change/undo"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/output/document"
)

type undoArgs struct {
	ChangeID string `json:"changeId" arg:"required"`
}

func (a undoArgs) change() string { return a.ChangeID }

func journalTools() []Tool {
	tools := []Tool{
		alsoForAll(readWithEnv("list_changes", "List the changes made through this server, newest first, with each outcome. fields [] adds before and after.", listChanges), listChangesOfAll),
		declareWrite(Destructive, "undo_change", "Undo a change: restore its fields, delete what it created or re-create what it deleted.", pagedWrite,
			intent(func(args undoArgs) change.Intent { return undo.Change{ID: args.ChangeID} })),
	}
	for i := range tools {
		tools[i].Journal = true
	}
	return tools
}

func listChanges(ctx context.Context, env Env, company *estate.Company, args listArgs) (*document.Document, error) {
	if args.SortBy == "" && len(args.GroupBy) == 0 {
		args.SortDirection = cmp.Or(args.SortDirection, "desc")
	}
	showsSteps := args.Fields != nil && (len(args.Fields) == 0 || slices.ContainsFunc(args.Fields, mentionsSteps))
	wanted := change.Selection{Limit: -1, Steps: showsSteps || slices.ContainsFunc(slices.Concat([]string{args.SortBy}, args.GroupBy, args.Where), mentionsSteps)}
	plain := len(args.Where) == 0 && args.SortBy == "" && len(args.GroupBy) == 0
	if plain {
		wanted.Offset, wanted.Limit, wanted.OldestFirst = args.Offset, task.Most(ctx, cmp.Or(args.Limit, defaultLimit)), args.SortDirection == "asc"
	}
	args.clock = company.Clock(ctx)
	narrow(&wanted, args.Where, args.clock)
	changes, total, err := env.Changes.History(ctx, company, wanted)
	if err != nil {
		return nil, err
	}
	doc, err := args.run(change.HistorySchema, changes)
	if err == nil && plain {
		doc.Tables[0].Page.Of = total
	}
	return doc, err
}

// plainCondition is one that the journal can select by. Any other spelling is only slower.
var plainCondition = regexp.MustCompile(`^(?:(id|open|outcome|tool)=([a-z0-9_-]+)|time>=?(.+))$`)

// narrow has the journal read only the changes that some conditions may keep.
func narrow(wanted *change.Selection, where []string, clock when.Clock) {
	for _, condition := range where {
		switch parts := plainCondition.FindStringSubmatch(condition); {
		case parts == nil:
		case parts[1] == "id":
			wanted.ID = parts[2]
		case parts[1] == "open":
			wanted.Sieve.Open = parts[2] == "true"
		case parts[1] == "outcome":
			wanted.Sieve.Outcome = journal.Outcome(parts[2])
		case parts[1] == "tool":
			wanted.Sieve.Tool = parts[2]
		default:
			if moment, err := clock.Read("time", parts[3]); err == nil {
				// Times are listed to the second.
				wanted.Sieve.Since = moment.Start.Add(-time.Second)
			}
		}
	}
}

func mentionsSteps(text string) bool { return strings.Contains(strings.ToLower(text), "steps") }

func listChangesOfAll(ctx context.Context, env Env, args listArgs) (*document.Document, error) {
	wanted := change.Selection{Limit: -1, Steps: args.Fields != nil && len(args.Fields) == 0 || slices.ContainsFunc(slices.Concat(args.Fields, args.Where), mentionsSteps)}
	parts, err := eachCompany(ctx, env, func(ctx context.Context, p *part[[]record.Record]) ([]record.Record, error) {
		changes, _, err := env.Changes.History(ctx, p.company, wanted)
		return changes, err
	})
	if err != nil {
		return nil, err
	}
	var all []record.Record
	for _, p := range parts {
		for _, listed := range p.value {
			all = append(all, listed.With(record.Set("company", p.name)))
		}
	}
	schema := change.HistorySchema
	if schema.Defaults = append([]string{"company"}, schema.Defaults...); args.SortBy == "" && len(args.GroupBy) == 0 {
		args.SortDirection = cmp.Or(args.SortDirection, "desc")
	}
	args.clock = when.Clock{Now: env.Estate.Now(), Zone: func() (*time.Location, error) { return cmp.Or(estate.ChosenZone(ctx), time.UTC), nil }}
	doc, err := args.run(schema, all)
	return within(amongCompanies(parts), doc, err)
}
