package tools

import (
	"cmp"
	"context"

	"github.com/lumics-mcp/lumics-mcp/internal/base/query"
	"github.com/lumics-mcp/lumics-mcp/internal/change"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/render"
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
			intent(undoing)),
	}
	for i := range tools {
		tools[i].Journal = true
	}
	return tools
}

func listChanges(ctx context.Context, env Env, args listChangesArgs) (render.Result, error) {
	return answer(ctx, env, args.CompanyID, args.query(), func(ctx context.Context, company *estate.Company, q query.Query) (render.Body, error) {
		changes, err := env.Changes.History(ctx, company)
		if err != nil {
			return nil, err
		}
		if q.SortBy == "" && q.GroupBy == "" {
			q.Direction = cmp.Or(q.Direction, "desc")
		}
		page, err := query.Run(change.HistorySchema, changes, q)
		return render.Table{Page: page}, err
	})
}
