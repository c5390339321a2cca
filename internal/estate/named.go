package estate

import (
	"context"
	"errors"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/query"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
)

// ListNamed reads a whole set with each reference's name beside it. Names that
// cannot be read are only a note, unless the query's answer depends on them.
func (c *Company) ListNamed(ctx context.Context, set Set, q query.Query) ([]record.Record, Names, error) {
	awaitNames := c.Names(ctx, set)
	list, err := c.List(ctx, set)
	if err != nil {
		return nil, Names{}, err
	}
	names := awaitNames()
	for field, unread := range names.Unread {
		if !q.Uses(field) {
			continue
		}
		if _, partly := errors.AsType[PartlyNamed](unread); !partly {
			return nil, names, unread
		}
		caveat.Add(ctx, caveat.Cut.About(field, "%v", unread))
	}
	named := make([]record.Record, len(list.Records))
	for i, r := range list.Records {
		named[i] = names.Add(r)
	}
	return named, names, nil
}
