package estate

import (
	"context"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/note"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/estate/history"
)

// recentFor is how long a look may help to call an address free. It lets a schedule miss a few runs.
const recentFor = time.Hour

// HasAddresses reports whether the copy has a recent look at any subnet's addresses.
func (r *Recall) HasAddresses() bool {
	for key, list := range r.lists {
		if strings.HasPrefix(key, history.AddressKey("")) && r.Now().Sub(list.Looked) <= recentFor {
			return true
		}
	}
	return false
}

// recent reports whether the copy has a whole and recent look at a set, which nothing shows to have grown since.
func (r *Recall) recent(set Set) bool {
	list := r.lists[set.key()]
	count, _ := usedCount(set.Subnet)
	return r.holds(set) && !list.First.IsZero() && list.Doubt == "" && r.Now().Sub(list.Looked) <= recentFor && count <= list.Size
}

// ListOrRefuse reads a set live, for an answer that no change rests on. One reply will do if
// the copy has a recent list to hold it against. Otherwise it takes the evidence of Fresh.
func (r *Recall) ListOrRefuse(ctx context.Context, set Set) ([]record.Record, error) {
	return r.Reader(set).ListOrRefuse(ctx, set)
}

// Reader gives the reader that ListOrRefuse uses for a set.
func (r *Recall) Reader(set Set) *Company {
	// A count that lags, or leaves out reserved addresses, could not show that a reply lacks the newest.
	count, counted := usedCount(set.Subnet)
	exact := set.Kind != Address || counted && count == r.lists[set.key()].Size
	if r.recent(set) && exact && !r.company.estate.wary() {
		return r.company.Live()
	}
	return r.company.Fresh()
}

// RuleOut drops the subnets that the copy recently saw to have no address in a range, and says so.
// The rest must be read live, and seen has what the copy holds in the range, by subnet id, for when that fails.
// The subnets' records should be fresh, since a risen usedCount keeps one in.
func (r *Recall) RuleOut(ctx context.Context, subnets []record.Record, within netip.Prefix) (rest []record.Record, seen map[string][]netip.Addr) {
	recent := func(subnet record.Record) bool { return r.recent(AddressesOf(subnet)) }
	if len(subnets) <= liveSubnets || !slices.ContainsFunc(subnets, recent) {
		return subnets, nil
	}
	holding, seen := map[string][]netip.Addr{}, map[string][]netip.Addr{}
	err := r.store.Containing(Address.Route, []string{sharedText(within)}, func(key string, found record.Record) {
		if addr, known := Addr(found); known && within.Contains(addr) {
			holding[key] = append(holding[key], addr)
		}
	})
	if r.company.estate.keeper.tell(ctx, r.store, err); err != nil {
		return subnets, nil
	}
	var suspects []record.Record
	said := note.OthersFromCopy{Looked: r.Now()}
	for _, subnet := range subnets {
		switch key := AddressesOf(subnet).key(); {
		case holding[key] != nil:
			suspects, seen[subnet.ID()] = append(suspects, subnet), holding[key]
		case !recent(subnet):
			rest = append(rest, subnet)
		default:
			if said.Subnets++; r.lists[key].Looked.Before(said.Looked) {
				said.Looked = r.lists[key].Looked
			}
		}
	}
	if said.Subnets > 0 {
		r.noteRuledOut(ctx, said)
	}
	// The suspects go first, in case not all can be read.
	return slices.Concat(suspects, rest), seen
}

func (r *Recall) noteRuledOut(ctx context.Context, said note.OthersFromCopy) {
	said.Age = r.Now().Sub(said.Looked).Truncate(time.Second)
	code := caveat.Unjudged
	// A list this young would have come from the cache, and counted as live.
	if said.Age < listLife {
		code = caveat.Method
	}
	if said.Age > refreshAfter {
		r.company.fill(r.store, r.Now().Add(-refreshAfter))
	}
	caveat.Add(ctx, code.Of("local copy", said))
}

// sharedText is a text that every address of a range has in its usual form.
func sharedText(within netip.Prefix) (text string) {
	if !within.Addr().Is4() {
		return ":"
	}
	for _, octet := range within.Addr().AsSlice()[:min(within.Bits()/8, 3)] {
		text += fmt.Sprint(octet, ".")
	}
	return text
}
