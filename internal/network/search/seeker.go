package search

import (
	"cmp"
	"context"
	"net/netip"
	"slices"
	"sync"

	"github.com/lumics-mcp/lumics-mcp/internal/base/naming"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
)

// seeker is one search. It holds only the best hits, however many there are.
type seeker struct {
	term
	recall *estate.Recall
	// most is how many hits are wanted.
	most int
	// subnets may be read once their list is.
	subnets []record.Record
	// owners are the devices that have the hits' addresses.
	owners map[netip.Addr][]record.Record
	// deviceNames are those of the hits' interfaces, by id.
	deviceNames map[string]string

	mu     sync.Mutex
	hits   []match
	byKind map[*estate.Kind]int
}

func bestFirst(a, b match) int {
	if order := cmp.Or(cmp.Compare(a.rank, b.rank), slices.Index(kindOrder, a.kind)-slices.Index(kindOrder, b.kind)); order != 0 {
		return order
	}
	if a.kind == estate.Subnet {
		if order := cmp.Compare(b.record.Get("cidr").Int(), a.record.Get("cidr").Int()); order != 0 {
			return order
		}
	}
	if a.addr != b.addr && a.kind == estate.Address {
		return a.addr.Compare(b.addr)
	}
	if a.label != b.label {
		return naming.Compare(a.label, b.label)
	}
	return cmp.Compare(a.record.ID(), b.record.ID())
}

func (s *seeker) consider(kind *estate.Kind, r, subnet record.Record) {
	rank := s.rank(kind, r)
	if rank == noMatch {
		return
	}
	addr, _ := estate.Addr(r)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.byKind[kind]++
	if s.hits = append(s.hits, match{rank, kind, r, subnet, kind.Label(r), addr}); len(s.hits) > 3*s.most {
		s.keepBest()
	}
}

// keepBest puts the hits in order. Spares take the place of those that turn out to be gone.
func (s *seeker) keepBest() {
	slices.SortFunc(s.hits, bestFirst)
	s.hits = s.hits[:min(len(s.hits), 2*s.most)]
}

func (s *seeker) seekIn(ctx context.Context, set estate.Set) (doubt string, _ error) {
	var needles []string
	if set.Kind == estate.Device {
		needles = s.needles()
	}
	return s.recall.Each(ctx, set, needles, func(r record.Record) {
		if set.Kind == estate.Subnet {
			s.subnets = append(s.subnets, r)
		}
		s.consider(set.Kind, r, record.Record{})
	})
}

func (s *seeker) seekAddresses(ctx context.Context) {
	s.recall.EachAddress(ctx, s.subnetsToRead(ctx, s.subnets), s.needles(), func(subnet, address record.Record) {
		s.consider(estate.Address, address, subnet)
	})
}

// confirm ranks the best hits from the local copy again, as Lumics has them now.
func (s *seeker) confirm(ctx context.Context) {
	s.keepBest()
	defer s.keepBest()
	var top []estate.Held
	for _, hit := range s.hits {
		top = append(top, estate.Held{Set: estate.Set{Kind: hit.kind, Subnet: hit.subnet}, Record: hit.record})
	}
	now, before := s.recall.Confirm(ctx, top), s.hits
	s.hits = nil
	for _, hit := range before {
		s.byKind[hit.kind]--
		if live, read := now[hit.record.ID()]; !read {
			s.consider(hit.kind, hit.record, hit.subnet)
		} else if !live.IsZero() {
			s.consider(hit.kind, live, hit.subnet)
		}
	}
}

func (s *seeker) findOwners(ctx context.Context) {
	var needles []string
	for _, hit := range s.hits[:min(len(s.hits), s.most)] {
		if hit.kind == estate.Address && hit.addr.IsValid() {
			needles, s.owners[hit.addr] = append(needles, hit.addr.String()+"\n"), nil
		} else if id := hit.record.Ref("device"); hit.kind == estate.Component {
			needles, s.deviceNames[id] = append(needles, id+"\n"), ""
		}
	}
	if needles == nil {
		return
	}
	if len(needles) > MaxHits {
		// Reading every device is quicker than seeking so many.
		needles = nil
	}
	// The devices were read a moment ago, so any failure has been told.
	_, _ = s.recall.Each(ctx, estate.Devices, needles, func(device record.Record) {
		addr, _ := estate.Addr(device)
		if owners, wanted := s.owners[addr]; wanted {
			s.owners[addr] = append(owners, device)
		}
		if _, wanted := s.deviceNames[device.ID()]; wanted {
			s.deviceNames[device.ID()] = device.Text("name")
		}
	})
}
