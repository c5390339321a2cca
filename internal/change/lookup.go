package change

import (
	"context"
	"strings"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
)

// singleReads is how many of a set's records are read one by one before its whole list is cheaper.
const singleReads = 3

// lookup reads records as they are now, and each list at most once. It is for one goroutine.
type lookup struct {
	company *estate.Company
	lists   map[string]*listing
	singles map[string]int
}

type listing struct {
	estate.List
	err        error
	byID       map[string]record.Record
	byIdentity map[string][]record.Record
}

func newLookup(company *estate.Company) *lookup {
	return &lookup{company.Fresh(), map[string]*listing{}, map[string]int{}}
}

func (l *lookup) list(ctx context.Context, set estate.Set) (*listing, error) {
	if known := l.lists[l.company.Route(set).Path()]; known != nil {
		return known, known.err
	}
	list, err := l.company.ListWithDoubt(ctx, set)
	if set.Kind == estate.Address && (list.Doubt != "" || err != nil) {
		// The subnet's own count may clear a doubt, and one that is gone has no addresses.
		if subnet, failed := l.record(ctx, estate.Subnets, set.Subnet.ID()); failed == nil && subnet.IsZero() {
			list, err = estate.List{}, nil
		} else if failed == nil && err == nil {
			list, err = l.company.ListWithDoubt(ctx, estate.AddressesOf(subnet))
		}
	}
	return l.remember(set, list, err), err
}

func (l *lookup) remember(set estate.Set, list estate.List, err error) *listing {
	known := &listing{list, err, map[string]record.Record{}, map[string][]record.Record{}}
	for _, r := range list.Records {
		key := identity(set.Kind, r)
		known.byID[r.ID()], known.byIdentity[key] = r, append(known.byIdentity[key], r)
	}
	l.lists[l.company.Route(set).Path()] = known
	return known
}

// record returns the zero record if there is none with that id.
func (l *lookup) record(ctx context.Context, set estate.Set, id string) (record.Record, error) {
	path := l.company.Route(set).Path()
	if l.singles[path]++; l.singles[path] > singleReads || l.lists[path] != nil {
		list, err := l.list(ctx, set)
		if found, listed := list.byID[id]; err != nil || listed || list.Doubt == "" {
			return found, err
		}
	}
	found, err := l.company.Get(ctx, set, id)
	if fault.Is(err, fault.NotFound) {
		return record.Record{}, nil
	}
	return found, err
}

// twins returns the other records that r duplicates.
func (l *lookup) twins(ctx context.Context, set estate.Set, r record.Record) (twins []record.Record, err error) {
	if set.Kind == estate.Component {
		return nil, nil
	}
	list, err := l.list(ctx, set)
	for _, other := range list.byIdentity[identity(set.Kind, r)] {
		if other.ID() != r.ID() {
			twins = append(twins, other)
		}
	}
	return twins, err
}

// identity is the same for two records of a set that stand for the same thing.
func identity(kind *estate.Kind, r record.Record) string {
	addr, _ := estate.Addr(r)
	switch kind {
	case estate.Device:
		return fold(r.Text("name")) + "\n" + addr.String()
	case estate.Address:
		return addr.String()
	case estate.Subnet:
		return kind.Label(r) + "\n" + fold(r.Text("vrf"))
	case estate.Group:
		return fold(r.Text("name")) + "\n" + r.Ref("parent")
	}
	return fold(r.Text("name"))
}

func fold(text string) string { return strings.ToLower(strings.TrimSpace(text)) }

func idsOf(records []record.Record) (ids []string) {
	for _, r := range records {
		ids = append(ids, r.ID())
	}
	return ids
}
