package tools

import (
	"context"

	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/change"
	"github.com/lumics-mcp/lumics-mcp/internal/change/plan"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/network/ipam"
	"github.com/lumics-mcp/lumics-mcp/internal/output/document"
)

type groupArg struct {
	GroupID string `json:"ipGroupId" arg:"required" doc:"Id or name"`
}

type getGroupArgs struct {
	groupArg
	fieldsArg
}

type groupFields struct {
	Description *string `json:"description,omitempty"`
	Type        *string `json:"type,omitempty" arg:"enum=group|supernet"`
	parentArg
}

type createGroupArgs struct {
	requiredName
	groupFields
}

type updateGroupArgs struct {
	groupArg
	optionalName
	groupFields
}

type listGroupsArgs struct {
	childrenArgs
	Tree bool `json:"tree" doc:"The hierarchy, with address use added up"`
}

func listGroups(ctx context.Context, company *estate.Company, args listGroupsArgs) (*document.Document, error) {
	if !args.Tree {
		return childrenOf(estate.Groups)(ctx, company, args.childrenArgs)
	}
	var top string
	if args.Parent != nil && *args.Parent != "" {
		group, err := company.Find(ctx, estate.Groups, *args.Parent)
		if err != nil {
			return nil, err
		}
		top = group.ID()
	}
	branches, err := ipam.Tree(ctx, company, top)
	if err != nil {
		return nil, err
	}
	args.clock = company.Clock(ctx)
	return args.run(ipam.TreeSchema, document.TableOf("", branches).Rows)
}

func groupTools() []Tool {
	return []Tool{
		read("list_ipgroups", "List IPAM groups, the folders that hold subnets and other groups.", listGroups),
		read("get_ipgroup", "Get one IPAM group's record.",
			func(ctx context.Context, company *estate.Company, args getGroupArgs) (*document.Document, error) {
				return get(ctx, company, estate.Groups, args.GroupID, args.Fields)
			}),
		write(Create, "create_ipgroup", "Create an IPAM group.",
			intent(func(args createGroupArgs) change.Intent {
				return plan.Create{Set: estate.Groups, Fields: args.onto(record.From(args).Without("parent"))}
			})),
		write(Update, "update_ipgroup", "Rename, describe or move an IPAM group.",
			intent(func(args updateGroupArgs) change.Intent {
				return plan.Update{Set: estate.Groups, Target: args.GroupID, Fields: args.onto(record.From(args).Without("ipGroupId", "parent"))}
			})),
		write(Destructive, "delete_ipgroup", "Delete an IPAM group; what it holds may go with it.",
			intent(func(args groupArg) change.Intent { return plan.Delete{Set: estate.Groups, Target: args.GroupID} })),
	}
}
