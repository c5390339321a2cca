package estate

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/gather"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
)

// usualCeilings are lengths at which a server may cut a list without saying so.
var usualCeilings = []int{100, 500, 1000, 5000, 10_000}

// usedCountLag is how far a subnet's usedCount may be from its addresses.
const usedCountLag = 5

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
	route := c.Route(set)
	var began time.Time
	fetch := func() (fetched, error) {
		began = time.Now()
		return c.estate.fetchWhole(ctx, set.Kind, route, c.kept...)
	}
	reply, err := c.estate.load(ctx, route.Path(), listLife, c.fresh, fetch)
	for err == nil && slices.ContainsFunc(c.kept, reply.abridged.lacks) {
		reply, err = c.estate.load(ctx, route.Path(), listLife, true, fetch)
	}
	if err != nil {
		return List{}, err
	}
	if set.Kind == Component {
		reply.records = c.NameComponents(ctx, set, reply.records...)
	}
	list := List{Records: reply.records, Doubt: c.doubt(ctx, set, reply.extent), Abridged: reply.abridged != nil, at: reply.at}
	if !began.IsZero() && !list.Abridged {
		c.keep(ctx, set, list, began)
	}
	return list, nil
}

func (c *Company) doubt(ctx context.Context, set Set, read extent) string {
	length := read.length
	if used := set.Subnet.Get("usedCount"); used.Raw != "" && used.Raw != "null" {
		count := int(used.Int())
		if count > length+usedCountLag {
			return fmt.Sprintf("Lumics gave %d %s but counts %d in use, so some may be missing.", length, set, count)
		}
		// usedCount may leave out reserved addresses, so it says little about a list that is mostly those.
		listed := read.inUse
		allUsedListed := 2*listed > length && max(count-listed, listed-count) <= usedCountLag
		if count <= length && (length-count <= usedCountLag || allUsedListed) {
			return ""
		}
	}
	switch {
	case length == 0 && set.Kind != Address && c.unseen(ctx):
		return fmt.Sprintf("Company %s is not this user's own, and Lumics may answer with empty lists for a company that a user cannot see. Check the company id.", c.id)
	case length > 0 && length == read.limit:
		return fmt.Sprintf("Lumics gave exactly %d %s, the most that it would take as a limit, so the list may be cut and more may exist.", length, set)
	case slices.Contains(usualCeilings, length) && c.estate.longestList.Load() <= int64(length):
		return fmt.Sprintf("Lumics gave exactly %d %s, a usual ceiling, so the list may be cut and more may exist.", length, set)
	}
	return ""
}

// unseen reports whether nothing shows that the user can see this company.
func (c *Company) unseen(ctx context.Context) bool {
	user, err := c.estate.User(ctx)
	if err != nil || strings.EqualFold(user.Ref("company"), c.id) {
		return false
	}
	route := c.Route(Collectors)
	collectors, err := c.estate.load(ctx, route.Path(), listLife, false, func() (fetched, error) { return c.estate.fetchWhole(ctx, Collector, route) })
	return err != nil || len(collectors.records) == 0
}
