package estate

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/gather"
	"github.com/lumics-mcp/lumics-mcp/internal/base/note"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/base/task"
	"github.com/lumics-mcp/lumics-mcp/internal/estate/history"
)

const (
	// liveDevices is the largest estate whose devices, subnets and groups cost little enough to read live.
	liveDevices = 5000
	// liveSubnets is how many subnets' addresses do.
	liveSubnets = 4
	// refreshAfter is the age from which using the copy starts to refresh it. After a miss, that is keepEvery.
	refreshAfter = 15 * time.Minute
)

// Recall reads for one answer: from the local copy where Lumics would be slow, and otherwise live. It is safe for concurrent use.
type Recall struct {
	company *Company
	store   history.Store
	// lists is nil if there is no copy.
	lists map[string]history.List

	mu sync.Mutex
	// used holds the keys of the lists that came from the copy, and oldest the earliest of their looks.
	used   map[string]bool
	oldest time.Time
	// lacking means that something had to be read live, or was not read, for want of it in the copy.
	lacking bool
	// confirmed means that the first results were read again.
	confirmed bool
}

// Recall fails if Lumics no longer accepts the token, or cannot say so, since the copy must then not be shown.
func (c *Company) Recall(ctx context.Context) (*Recall, error) {
	r := &Recall{company: c, used: map[string]bool{}}
	store, err := c.store(ctx)
	if errors.Is(err, ErrNoCopy) {
		return r, nil
	}
	if err == nil && store.Exists() {
		err = c.estate.checkToken(ctx)
	}
	if err != nil {
		return nil, err
	}
	r.store = store
	if r.lists, err = store.Lists(); err != nil {
		r.lists = map[string]history.List{}
	}
	c.estate.keeper.tell(ctx, store, err)
	return r, nil
}

// checkToken asks Lumics who is signed in, unless this very call has.
func (e *Estate) checkToken(ctx context.Context) error {
	if e.userSince(ctx, task.Began(ctx)) {
		return nil
	}
	_, err := e.Me(ctx)
	return err
}

func (r *Recall) holds(set Set) bool {
	list, known := r.lists[set.key()]
	return known && !list.Outdated
}

func (r *Recall) use(ctx context.Context, set Set) {
	r.mu.Lock()
	defer r.mu.Unlock()
	list := r.lists[set.key()]
	if r.used[set.key()] = true; r.oldest.IsZero() || list.Looked.Before(r.oldest) {
		r.oldest = list.Looked
	}
	if list.Doubt != "" {
		caveat.Add(ctx, caveat.Cut.About(set.Kind.Noun, "%s", list.Doubt))
	}
}

func (r *Recall) lack() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.lacking = true
}

// OnlyCopy reports whether Lumics is to be spared every request that the answer can do without.
func (r *Recall) OnlyCopy() bool { return r.company.fromCopy }

// Copied reports whether a set's records came from the copy.
func (r *Recall) Copied(set Set) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.used[set.key()]
}

// Each visits the whole records of a set other than addresses, and visit must not ask Lumics anything.
// It may skip the records that hold none of some texts: see history.Store.Containing.
// Any doubt that the set is whole joins the call's caveats, and is returned.
func (r *Recall) Each(ctx context.Context, set Set, containing []string, visit func(record.Record)) (doubt string, _ error) {
	if r.holds(set) && (r.company.fromCopy || r.lists[Devices.key()].Size > liveDevices) {
		visited := false
		err := r.store.Containing(set.Kind.Route, containing, func(_ string, found record.Record) {
			visited = true
			visit(found)
		})
		if r.company.estate.keeper.tell(ctx, r.store, err); err == nil || visited {
			r.use(ctx, set)
			return r.lists[set.key()].Doubt, err
		}
	}
	count := 0
	doubt, err := r.company.eachWhole(ctx, set, r.lists[set.key()].Size, func(found record.Record) {
		count++
		visit(found)
	})
	if count > liveDevices {
		r.lack()
	}
	return doubt, err
}

// EachComponent visits the components of a type, which the copy never holds. Any doubt that they are whole joins the call's caveats.
func (r *Recall) EachComponent(ctx context.Context, set Set, visit func(record.Record)) error {
	_, err := r.company.eachWhole(ctx, set, r.lists[Devices.key()].Size, visit)
	return err
}

// EachAddress visits the addresses of some subnets, never concurrently, and may skip those that hold none of some texts.
// It returns how much of each subnet was read, with no records. Whatever is missing joins the call's caveats.
func (r *Recall) EachAddress(ctx context.Context, subnets []record.Record, containing []string, visit func(subnet, address record.Record)) []AddressList {
	lists, copied := make([]AddressList, len(subnets)), map[string]record.Record{}
	for i, subnet := range subnets {
		if set := AddressesOf(subnet); r.holds(set) && (r.company.fromCopy || len(subnets) > liveSubnets) {
			doubt := r.lists[set.key()].Doubt
			lists[i], copied[set.key()] = AddressList{Subnet: subnet, List: List{Doubt: doubt}, Complete: doubt == ""}, subnet
		}
	}
	if visited := false; len(copied) > 0 {
		err := r.store.Containing(Address.Route, containing, func(key string, found record.Record) {
			if subnet, wanted := copied[key]; wanted {
				visited = true
				visit(subnet, found)
			}
		})
		if r.company.estate.keeper.tell(ctx, r.store, err); err != nil && !visited {
			clear(copied)
		} else if err != nil {
			caveat.Add(ctx, caveat.Unread.Of("addresses", note.CopyLacksAddresses{}))
			for i := range lists {
				lists[i].Complete = false
			}
		}
	}
	var unread []record.Record
	var places []int
	for i, subnet := range subnets {
		if _, held := copied[AddressesOf(subnet).key()]; held {
			r.use(ctx, AddressesOf(subnet))
		} else {
			unread, places = append(unread, subnet), append(places, i)
		}
	}
	for i, live := range r.company.AddressLists(ctx, unread) {
		for _, found := range live.Records {
			visit(live.Subnet, found)
		}
		if live.Records = nil; !live.Complete && live.Err == nil && live.Doubt == "" {
			r.lack()
		}
		lists[places[i]] = live
	}
	return lists
}

// AddressLists is EachAddress that holds what keep makes of each record, unless that is zero.
func (r *Recall) AddressLists(ctx context.Context, subnets []record.Record, containing []string, keep func(record.Record) record.Record) []AddressList {
	kept := map[record.Record][]record.Record{}
	lists := r.EachAddress(ctx, subnets, containing, func(subnet, address record.Record) {
		if address = keep(address); !address.IsZero() {
			kept[subnet] = append(kept[subnet], address)
		}
	})
	for i := range lists {
		lists[i].Records = kept[lists[i].Subnet]
	}
	return lists
}

// Held is a record with the set that it is in.
type Held struct {
	Set Set
	record.Record
}

// Confirm reads again, in one round of requests, the first records that came from the copy. It gives
// those by id as they are now, zero for one that is gone, and leaves out any that it could not read.
func (r *Recall) Confirm(ctx context.Context, top []Held) map[string]record.Record {
	if r.company.fromCopy {
		return nil
	}
	top = slices.DeleteFunc(slices.Clone(top), func(held Held) bool { return !r.Copied(held.Set) })
	now := map[string]record.Record{}
	r.mu.Lock()
	r.confirmed = true
	r.mu.Unlock()
	for _, result := range gather.Each(ctx, top, gather.Options{Most: task.Width(ctx)}, func(ctx context.Context, held Held) (record.Record, error) {
		return r.company.Get(ctx, held.Set, held.ID())
	}) {
		if result.Covered || fault.Is(result.Err, fault.NotFound) {
			now[result.Item.ID()] = result.Value
		} else if result.Err != nil {
			caveat.Add(ctx, caveat.Unread.Of("confirmation", note.Unconfirmed{Why: fault.From(result.Err).Code}))
		}
	}
	return now
}

// Claim is what an answer says that the copy alone cannot show, since anything may have been added after its look.
type Claim int

const (
	// Found is the very record that was sought.
	Found Claim = iota
	// NoMore is that there are only these.
	NoMore
	// None is that there is nothing.
	None
)

// Note says how old the copy is, if it was used, and has it refreshed in the background if it is old or lacked something.
func (r *Recall) Note(ctx context.Context, claim Claim) {
	r.mu.Lock()
	defer r.mu.Unlock()
	age, limit := r.Now().Sub(r.oldest), refreshAfter
	code := caveat.Method
	if claim != Found {
		code = caveat.Unjudged
	}
	if claim == None && !r.company.fromCopy {
		limit = keepEvery
	}
	stale := !r.oldest.IsZero() && age > limit
	if r.lists != nil && (stale || r.lacking) {
		r.company.fill(r.store, r.Now().Add(-limit))
	}
	if r.oldest.IsZero() {
		return
	}
	caveat.Add(ctx, code.Of("local copy", note.FromCopy{Looked: r.oldest, Age: age.Truncate(time.Second), NoMore: claim == NoMore, None: claim == None, Confirmed: r.confirmed, Refreshing: stale}))
}

// Only is the claim of an answer that has so many results.
func Only(results int) Claim {
	if results == 0 {
		return None
	}
	return NoMore
}
