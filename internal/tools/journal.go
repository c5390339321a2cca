package tools

import (
	"cmp"
	"context"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/query"
	"github.com/lumics-mcp/lumics-mcp/internal/change"
	"github.com/lumics-mcp/lumics-mcp/internal/config"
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
			intent(func(args undoArgs) change.Intent {
				return change.Intent{Op: change.Undo, Targets: []string{args.ChangeID}}
			})),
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
		page, err := query.Run(change.Kind, changes, q)
		return render.Table{Page: page}, err
	})
}

// permitUndo keeps an undo from doing what the settings forbid a tool to do.
func permitUndo(cfg config.Config) func(string) error {
	return func(name string) error {
		tool, _ := Named(name)
		if setting := tool.HiddenBy(cfg); setting != "" {
			return fault.New(fault.NotPermitted, "This undo would do the work of %s%s, which %s turns off. Only the operator can change that, in this server's settings.", Prefix, name, setting)
		}
		return nil
	}
}
