package estate

import (
	"context"
	"slices"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/gather"
	"github.com/lumics-mcp/lumics-mcp/internal/base/pace"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
)

// List is a whole collection, as far as can be told.
type List struct {
	Records []record.Record
	// Doubt says why records may be missing, or is empty.
	Doubt string
	// Abridged means that the records were too large to hold, and have only mainDeviceFields and what Keeping named. Whole gives the rest.
	Abridged bool
	at       time.Time
}

// List reads a whole set. Any doubt that it is whole joins the call's caveats.
func (c *Company) List(ctx context.Context, set Set) (List, error) {
	list, err := c.ListWithDoubt(ctx, set)
	if list.Doubt != "" {
		caveat.Add(ctx, caveat.Cut.About(set.String(), "%s", list.Doubt))
	}
	return list, err
}

// StartList starts List as one part of a composite answer.
func (c *Company) StartList(ctx context.Context, set Set) (wait func() ([]record.Record, error)) {
	return gather.Part(ctx, "the "+set.String(), func() ([]record.Record, error) {
		list, err := c.List(ctx, set)
		return list.Records, err
	})
}

// ListOrRefuse reads a set for an answer that would be wrong without all of it, and so refuses a doubtful list.
func (c *Company) ListOrRefuse(ctx context.Context, set Set) ([]record.Record, error) {
	list, err := c.ListWithDoubt(ctx, set)
	if err == nil && list.Doubt != "" {
		return nil, fault.New(fault.InvalidResponse, "%s This needs the whole list, so check in Lumics itself.", list.Doubt)
	}
	return list.Records, err
}

// ListWithDoubt is List for a caller that deals with the doubt itself. It adds no caveat.
func (c *Company) ListWithDoubt(ctx context.Context, set Set) (List, error) {
	path := c.Route(set).Path()
	var began time.Time
	fetch := func() (fetched, error) {
		began = c.Now()
		return c.fetchWhole(ctx, set)
	}
	reply, err := c.estate.load(ctx, path, listLife, c.fresh, fetch)
	for err == nil && (reply.rigor < c.rigor || slices.ContainsFunc(c.kept, reply.abridged.lacks)) {
		reply, err = c.estate.load(ctx, path, listLife, true, fetch)
	}
	if err != nil {
		return List{}, err
	}
	if set.Kind == Component {
		reply.records = c.NameComponents(ctx, set, reply.records...)
	}
	list := List{Records: reply.records, Doubt: reply.doubt, Abridged: reply.abridged != nil, at: reply.at}
	if !began.IsZero() && !list.Abridged {
		c.keep(pace.Without(ctx), set, list, began)
	}
	return list, nil
}
