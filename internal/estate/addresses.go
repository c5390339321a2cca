package estate

import (
	"cmp"
	"context"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/gather"
	"github.com/lumics-mcp/lumics-mcp/internal/base/note"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
)

// MaxSubnetsRead is the most subnets whose addresses one call reads.
const MaxSubnetsRead = 500

// AddressList is as much of a subnet's addresses as was read.
type AddressList struct {
	Subnet record.Record
	List
	Err error
	// Complete means that Records are all of them. If it is false with no Err or Doubt, they were never read.
	Complete bool
}

// AddressLists reads the subnets' addresses in order, as far as MaxSubnetsRead
// and the call's time allow. Whatever is missing joins the call's caveats.
func (c *Company) AddressLists(ctx context.Context, subnets []record.Record) []AddressList {
	options := gather.Options{Most: MaxSubnetsRead, Progress: "Read the addresses of %d of %d subnets"}
	report := gather.Each(ctx, subnets, options, func(ctx context.Context, subnet record.Record) (List, error) {
		return c.ListWithDoubt(ctx, AddressesOf(subnet))
	})
	lists := make([]AddressList, len(subnets))
	var failed, doubted, unread []string
	var firstErr error
	var firstDoubt string
	for i, read := range report {
		list := AddressList{Subnet: read.Item, List: read.Value, Err: read.Err, Complete: read.Covered && read.Value.Doubt == ""}
		lists[i] = list
		switch label := Subnet.Label(subnets[i]); {
		case list.Err != nil:
			failed, firstErr = append(failed, label), cmp.Or(firstErr, list.Err)
		case list.Doubt != "":
			doubted, firstDoubt = append(doubted, label), cmp.Or(firstDoubt, list.Doubt)
		case !list.Complete:
			unread = append(unread, label)
		}
	}
	if failed != nil {
		caveat.Add(ctx, caveat.Unread.Of("addresses", note.AddressesFailed{Subnets: failed, Why: fault.From(firstErr)}).Because(firstErr))
	}
	if doubted != nil {
		caveat.Add(ctx, caveat.Cut.About("addresses", "The addresses of %s may be cut. %s", words.Some(doubted, 5), firstDoubt))
	}
	if unread != nil {
		caveat.Add(ctx, caveat.Unread.Of("addresses", note.AddressesNotReached{Subnets: unread, All: len(subnets), Most: MaxSubnetsRead}))
	}
	return lists
}
