package query

import (
	"context"
	"errors"

	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
)

// Named reads a whole set with each reference's name beside it. Names that
// cannot be read are only a note, unless the query's answer depends on them.
func Named(ctx context.Context, company *estate.Company, set estate.Set, q Query) ([]record.Record, estate.Names, error) {
	awaitNames := company.Names(ctx, set)
	list, err := company.List(ctx, set)
	if err != nil {
		return nil, estate.Names{}, err
	}
	names := awaitNames()
	for field, unread := range names.Unread {
		if !q.Uses(field) {
			continue
		}
		if _, partly := errors.AsType[estate.PartlyNamed](unread); !partly {
			return nil, names, unread
		}
		company.Doubt("%v", unread)
	}
	named := make([]record.Record, len(list.Records))
	for i, r := range list.Records {
		named[i] = names.Add(r)
	}
	return named, names, nil
}
