package provision

import (
	"context"
	"net/netip"
	"slices"

	"github.com/lumics-mcp/lumics-mcp/internal/base/address"
	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
	"github.com/lumics-mcp/lumics-mcp/internal/change/journal"
	"github.com/lumics-mcp/lumics-mcp/internal/change/plan"
	"github.com/lumics-mcp/lumics-mcp/internal/change/values"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/network/ipam"
)

// move says where a range of the existing site lies in the new one.
type move struct{ from, to netip.Prefix }

// layout has a move for each subnet that is in no other. What is inside one keeps its offset.
type layout struct {
	moves []move
	// block is the range that the site's group states. Its to is zero unless the new site has one to itself.
	block move
}

// movedAddr is zero for an address in no subnet of the site.
func (l layout) movedAddr(addr netip.Addr) netip.Addr {
	for _, m := range l.moves {
		if m.from.Contains(addr) {
			moved, from, to := addr.AsSlice(), m.from.Addr().AsSlice(), m.to.Addr().AsSlice()
			for i := range moved {
				moved[i] ^= from[i] ^ to[i]
			}
			addr, _ = netip.AddrFromSlice(moved)
			return addr
		}
	}
	return netip.Addr{}
}

// moved is zero for a range that has no counterpart.
func (l layout) moved(prefix netip.Prefix) netip.Prefix {
	if slices.ContainsFunc(l.moves, func(m move) bool { return address.Encloses(m.from, prefix) }) {
		return netip.PrefixFrom(l.movedAddr(prefix.Addr()), prefix.Bits())
	} else if prefix == l.block.from {
		return l.block.to
	}
	return netip.Prefix{}
}

// concerns reports whether a range has to do with the existing site.
func (l layout) concerns(prefix netip.Prefix) bool {
	return l.block.from.Overlaps(prefix) || slices.ContainsFunc(l.moves, func(m move) bool { return m.from.Overlaps(prefix) })
}

// layOut puts each subnet in the lowest free block of its size, the largest first so that all fit if they can.
func (p *planner) layOut(ctx context.Context) error {
	space, err := p.freeSpace(ctx)
	if err != nil {
		return err
	}
	var left []string
	var outermost []netip.Prefix
	p.subnets = values.Filter(p.subnets, func(s subnet) bool {
		fits := s.prefix.Addr().BitLen() == space.Within.Addr().BitLen()
		if !fits {
			left = append(left, estate.Subnet.Label(s.Record))
		} else if !slices.ContainsFunc(outermost, s.prefix.Overlaps) {
			outermost = append(outermost, s.prefix)
		}
		return fits
	})
	if p.subnets == nil {
		return fault.Invalid("%s has no subnet that could go in %s. For like, give the group that holds a site's subnets.", p.label(), space.Within)
	} else if left != nil {
		p.Omit("Not copied, being of another address family than %s: %s.", space.Within, words.Some(left, 10))
	}
	slices.SortStableFunc(outermost, func(a, b netip.Prefix) int { return a.Bits() - b.Bits() })
	// A site that has a block to itself gets one too, if one is free.
	if stated, has := ipam.RangeOfGroup(p.groups[0]); has {
		p.layout.block.from = stated
		holdsAll := !slices.ContainsFunc(outermost, func(prefix netip.Prefix) bool { return !address.Encloses(stated, prefix) })
		if block, free := space.First(max(stated.Bits(), space.Within.Bits())); free && holdsAll {
			p.layout.block.to, space = block, ipam.Inside(block)
		}
	}
	for i, from := range outermost {
		to, found := space.First(from.Bits())
		if !found {
			return fault.New(fault.Conflict, "%s has room for %d of the %s of %s, and no /%d for %s, so nothing was sent. Give a larger or emptier range as within.",
				space.Within, i, words.Count(len(outermost), "subnet"), p.label(), from.Bits(), from)
		}
		space.Take(to)
		p.layout.moves = append(p.layout.moves, move{from, to})
	}
	return nil
}

// freeSpace leaves out the blocks that other sites' groups state, and the subnets that running jobs are about to make.
func (p *planner) freeSpace(ctx context.Context) (*ipam.Space, error) {
	space, err := ipam.FreeSpace(ctx, p.Company, p.Within, p.reserved)
	if err != nil {
		return nil, err
	}
	if space.Around != "" {
		p.Warn("%s is part of %s, in which only recorded addresses count as taken.", space.Within, space.Around)
	}
	groups, _ := p.Look.List(ctx, estate.Groups)
	claims := slices.Clone(groups.Records)
	running, _ := p.Journal.Running() // Each step checks its space again at its turn.
	for _, job := range running {
		if entry, err := p.Journal.Read(job.ID); err == nil && job.Request != p.Site.Keys().Request {
			for _, step := range entry.Steps {
				if step.Op == journal.Create {
					claims = append(claims, step.After)
				}
			}
		}
	}
	for _, r := range claims {
		switch claimed, stated := rangeOf(r); {
		case !stated || p.above[r.ID()]:
		case r.ID() == "" || !address.Encloses(claimed, space.Within):
			space.Take(claimed)
		case p.isSite(ctx, r):
			return nil, fault.New(fault.Conflict, "%s is in %s, the range of the site %s, so nothing was sent. Give a range that is free, or a larger one in which to find it.",
				space.Within, claimed, plan.Quote(estate.Group.Label(r)))
		}
	}
	return space, nil
}

// isSite tells a group that holds subnets of its own from a supernet or an empty block, in which there may be room for a site.
func (p *planner) isSite(ctx context.Context, group record.Record) bool {
	subnets, _ := p.Look.List(ctx, estate.Subnets)
	return group.Text("type") != "supernet" && slices.ContainsFunc(subnets.Records, func(s record.Record) bool { return s.Ref("parent") == group.ID() })
}

func rangeOf(r record.Record) (_ netip.Prefix, stated bool) {
	if prefix, isSubnet := estate.Prefix(r); isSubnet {
		return prefix, true
	}
	return ipam.RangeOfGroup(r)
}
