package tools

import (
	"context"
	"slices"

	"github.com/lumics-mcp/lumics-mcp/internal/base/query"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/render"
	"github.com/lumics-mcp/lumics-mcp/internal/tools/argument"
)

type listArgs struct {
	Where         []string `json:"where" arg:"whole" doc:"All must hold: field=value; also != ~ (contains) > >= < <= 'in CIDR'"`
	Fields        []string `json:"fields" doc:"Dotted paths; [] for all"`
	SortBy        string   `json:"sortBy"`
	SortDirection string   `json:"sortDirection" arg:"enum=asc|desc"`
	GroupBy       string   `json:"groupBy" doc:"Count by this field"`
	Limit         int      `json:"limit" arg:"min=1,max=1000" doc:"Default 100"`
	Offset        int      `json:"offset"`
}

func (a listArgs) query() query.Query {
	return query.Query{Where: a.Where, Fields: a.Fields, SortBy: a.SortBy, Direction: a.SortDirection, GroupBy: a.GroupBy, Limit: a.Limit, Offset: a.Offset}
}

type fieldsArg struct {
	Fields []string `json:"fields" doc:"Default: all"`
}

// list answers a query about a set, or about those of its records that keep accepts.
func list(ctx context.Context, company *estate.Company, set estate.Set, q query.Query, keep func(record.Record) bool) (render.Table, error) {
	records, names, err := company.ListNamed(ctx, set, q)
	if err != nil {
		return render.Table{}, err
	}
	if keep != nil {
		records = slices.DeleteFunc(records, func(r record.Record) bool { return !keep(r) })
	}
	page, err := query.Run(set.Kind.Schema(), records, q)
	return render.Table{Page: page, Unique: names.Unique}, err
}

func listOf(set estate.Set) reader[listArgs] {
	return func(ctx context.Context, company *estate.Company, args listArgs) (render.Body, error) {
		return list(ctx, company, set, args.query(), nil)
	}
}

type childrenArgs struct {
	Parent *string `json:"parent" doc:"Only this group's children; '' for the top level"`
	listArgs
}

// childrenOf filters by parent here, so that one whole list serves every group and its length can be judged.
func childrenOf(set estate.Set) reader[childrenArgs] {
	return func(ctx context.Context, company *estate.Company, args childrenArgs) (_ render.Body, err error) {
		if args.Parent == nil {
			return list(ctx, company, set, args.query(), nil)
		}
		var parent record.Record
		if *args.Parent != "" {
			if parent, err = company.Find(ctx, estate.Groups, *args.Parent); err != nil {
				return nil, err
			}
		}
		return list(ctx, company, set, args.query(), func(r record.Record) bool { return r.Ref("parent") == parent.ID() })
	}
}

func get(ctx context.Context, company *estate.Company, set estate.Set, reference string, fields []string) (render.Body, error) {
	awaitNames := company.Names(ctx, set)
	found, err := company.Get(ctx, set, reference)
	if err != nil {
		return nil, err
	}
	shown, err := query.Project(set.Kind.Schema(), awaitNames().Add(found), fields)
	return render.Object{Summary: set.Kind.Noun + " " + set.Kind.Label(found), Record: shown}, err
}

type parentArg struct {
	Parent argument.Nullable `json:"parent" doc:"Group; '' for the top level"`
}

// onto adds the parent to the other fields. Some clients send null for every
// unused option, so null means the top level only when it stands alone.
func (a parentArg) onto(fields record.Record) record.Record {
	switch {
	case a.Parent.Text != nil:
		return fields.With(record.Set("parent", *a.Parent.Text))
	case a.Parent.Null && len(fields.Fields()) == 0:
		return fields.With(record.Set("parent", nil))
	}
	return fields
}
