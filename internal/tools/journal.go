package tools

import (
	"cmp"
	"context"

	"github.com/lumics-mcp/lumics-mcp/internal/change"
	"github.com/lumics-mcp/lumics-mcp/internal/change/undo"
	"github.com/lumics-mcp/lumics-mcp/internal/output/document"
)

type listChangesArgs struct {
	listArgs
	companyArg
}

type undoArgs struct {
	ChangeID string `json:"changeId" arg:"required"`
}

func journalTools() []Tool {
	tools := []Tool{
		unscoped("list_changes", "List the changes made through this server, newest first, with each outcome. fields [] adds before and after.", listChanges),
		write(Destructive, "undo_change", "Undo a change: restore its fields, delete what it created or re-create what it deleted.",
			intent(func(args undoArgs) change.Intent { return undo.Change{ID: args.ChangeID} })),
	}
	for i := range tools {
		tools[i].Journal = true
	}
	return tools
}

func listChanges(ctx context.Context, env Env, args listChangesArgs) (*document.Document, error) {
	company, err := env.Estate.Company(ctx, args.CompanyID)
	if err != nil {
		return nil, err
	}
	changes, err := env.Changes.History(ctx, company)
	if err != nil {
		return nil, err
	}
	if args.SortBy == "" && args.GroupBy == "" {
		args.SortDirection = cmp.Or(args.SortDirection, "desc")
	}
	args.clock = company.Clock(ctx)
	return args.run(change.HistorySchema, changes)
}
