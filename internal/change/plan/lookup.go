package plan

import (
	"context"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
)

// singleReads is how many of a set's records are read one by one before its whole list is cheaper.
const singleReads = 3

// Lookup reads records as they are now, and each list at most once. It is for one goroutine.
type Lookup struct {
	company *estate.Company
	lists   map[string]*Listing
	singles map[string]int
}

// Listing is a set as it was read.
type Listing struct {
	estate.List
	err        error
	ByID       map[string]record.Record
	byIdentity map[string][]record.Record
}

// NewLookup has read nothing yet.
func NewLookup(company *estate.Company) *Lookup {
	return &Lookup{company, map[string]*Listing{}, map[string]int{}}
}

// List never returns nil, even with an error.
func (l *Lookup) List(ctx context.Context, set estate.Set) (*Listing, error) {
	if known := l.lists[l.company.Route(set).Path()]; known != nil {
		return known, known.err
	}
	list, err := l.company.Fresh().ListWithDoubt(ctx, set)
	if set.Kind == estate.Address && (list.Doubt != "" || err != nil) {
		// The subnet's own count may clear a doubt, and one that is gone has no addresses.
		if subnet, failed := l.Record(ctx, estate.Subnets, set.Subnet.ID()); failed == nil && subnet.IsZero() {
			list, err = estate.List{}, nil
		} else if failed == nil && err == nil {
			list, err = l.company.Fresh().ListWithDoubt(ctx, estate.AddressesOf(subnet))
		}
	}
	return l.remember(set, list, err), err
}

func (l *Lookup) remember(set estate.Set, list estate.List, err error) *Listing {
	known := &Listing{list, err, map[string]record.Record{}, map[string][]record.Record{}}
	for _, r := range list.Records {
		key := RulesOf(set.Kind).Identify(r)
		known.ByID[r.ID()], known.byIdentity[key] = r, append(known.byIdentity[key], r)
	}
	l.lists[l.company.Route(set).Path()] = known
	return known
}

// Record returns the zero record if there is none with that id.
func (l *Lookup) Record(ctx context.Context, set estate.Set, id string) (record.Record, error) {
	path := l.company.Route(set).Path()
	l.singles[path]++
	if l.singles[path] > singleReads || l.lists[path] != nil {
		list, err := l.List(ctx, set)
		if found, listed := list.ByID[id]; err != nil || listed || list.Doubt == "" {
			return found, err
		}
	}
	found, err := l.company.Fresh().Get(ctx, set, id)
	if fault.Is(err, fault.NotFound) {
		return record.Record{}, nil
	}
	return found, err
}

// Twins returns the other records that r duplicates.
func (l *Lookup) Twins(ctx context.Context, set estate.Set, r record.Record) (twins []record.Record, err error) {
	if RulesOf(set.Kind).identity == nil {
		return nil, nil
	}
	list, err := l.List(ctx, set)
	for _, other := range list.byIdentity[RulesOf(set.Kind).Identify(r)] {
		if other.ID() != r.ID() {
			twins = append(twins, other)
		}
	}
	return twins, err
}

// IDsOf is nil for no records.
func IDsOf(records []record.Record) (ids []string) {
	for _, r := range records {
		ids = append(ids, r.ID())
	}
	return ids
}
