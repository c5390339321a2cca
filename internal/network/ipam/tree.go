package ipam

import (
	"context"
	"math"
	"net/netip"
	"slices"
	"strings"

	"github.com/lumics-mcp/lumics-mcp/internal/base/address"
	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/query"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/base/task"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
)

// maxPathNames is how many groups a path names, from its end.
const maxPathNames = 8

// Branch is a group, with the use of all that lies under it.
type Branch struct {
	Position    int      `json:"position"`
	ID          string   `json:"id,omitzero"`
	Path        string   `json:"path"`
	Name        string   `json:"name"`
	Type        string   `json:"type,omitzero"`
	Description string   `json:"description,omitzero"`
	Depth       int      `json:"depth"`
	Subnets     int      `json:"subnets"`
	Used        int64    `json:"used"`
	Size        int64    `json:"size"`
	Percent     *float64 `json:"percent,omitzero"`
	// Uncounted is how many of the subnets add to neither Used nor Size.
	Uncounted int `json:"uncounted"`
}

// TreeSchema describes branches to a query.
var TreeSchema = query.Schema{
	Noun: "group", Order: "position",
	Documented: strings.Fields("position id path name type description depth subnets used size percent uncounted"),
	Defaults:   strings.Fields("id path type subnets used size percent uncounted"),
}

type place struct {
	vrf  string
	addr netip.Addr
}

type node struct {
	Branch
	parent   *node
	children []*node
	// outermost is, by VRF, the last range that added to Size.
	outermost map[string]netip.Prefix
	// seen are the addresses counted from lists.
	seen map[place]bool
}

// Tree gives each group after its parent: all of them, or those from the one with the id top.
func Tree(ctx context.Context, company *estate.Company, top string) ([]Branch, error) {
	waitSubnets := task.Start(func() (estate.List, error) { return company.List(ctx, estate.Subnets) })
	groups, err := company.List(ctx, estate.Groups)
	if err != nil {
		return nil, err
	}
	subnets, err := waitSubnets()
	if err != nil {
		return nil, err
	}
	roots, byID := link(ctx, query.Sorted(groups.Records, "name", false))
	networks := networksOf(subnets.Records)
	lists := map[string][]record.Record{}
	for _, list := range company.AddressLists(ctx, sharingRanges(networks)) {
		if list.Complete {
			lists[list.Subnet.ID()] = list.Records
		}
	}
	loose := &node{Branch: Branch{Name: "(no group)"}}
	var orphans []network
	for _, n := range networks {
		holder := byID[n.Ref("parent")]
		if holder == nil {
			if holder = loose; n.Ref("parent") != "" {
				orphans = append(orphans, n)
			}
		}
		addresses, listed := lists[n.ID()]
		for ; holder != nil; holder = holder.parent {
			holder.add(n, addresses, listed)
		}
	}
	if orphans != nil {
		caveat.Add(ctx, caveat.Method.About("subnets", "Counted under (no group), since their group is not listed: %s.", some(orphans)))
	}
	if loose.Subnets > 0 {
		roots = append(roots, loose)
	}
	if top != "" {
		roots = slices.DeleteFunc([]*node{byID[top]}, func(n *node) bool { return n == nil })
	}
	caveat.Add(ctx, caveat.Method.About("tree", "Figures include subgroups, and count nested ranges once. Uncounted subnets (IPv6, or never scanned) add to neither used nor size."))
	return flatten(nil, roots, nil), nil
}

// link joins groups to their parents. One whose parent is missing, or that would close a loop, becomes a root.
func link(ctx context.Context, groups []record.Record) (roots []*node, byID map[string]*node) {
	byID = map[string]*node{}
	for _, g := range groups {
		byID[g.ID()] = &node{Branch: Branch{ID: g.ID(), Name: words.Clip(estate.Group.Label(g), 60), Type: g.Text("type"), Description: g.Text("description")}}
	}
	var dangling, looped []string
	for _, g := range groups {
		child, parent := byID[g.ID()], byID[g.Ref("parent")]
		ancestor := parent
		for ancestor != nil && ancestor != child {
			ancestor = ancestor.parent
		}
		switch {
		case ancestor == child:
			looped = append(looped, child.Name)
		case parent != nil:
			child.parent, parent.children = parent, append(parent.children, child)
			continue
		case g.Ref("parent") != "":
			dangling = append(dangling, child.Name)
		}
		roots = append(roots, child)
	}
	if dangling != nil {
		caveat.Add(ctx, caveat.Method.About("groups", "Shown at the top level, since their parent is not listed: %s.", words.Some(dangling, 5)))
	}
	if looped != nil {
		caveat.Add(ctx, caveat.Method.About("groups", "Shown at the top level, since their parents lead back to them: %s. Give each another parent.", words.Some(looped, 5)))
	}
	return roots, byID
}

func (n network) counted() bool { return n.prefix.Addr().Is4() && n.Get("addressCount").Int() > 0 }

// sharingRanges returns the subnets in use that overlap another in use, whose counts may be of the same addresses.
func sharingRanges(networks []network) (sharing []record.Record) {
	outermost, taken := map[string]network{}, map[string]bool{}
	for _, n := range networks {
		switch outer := outermost[n.vrf]; {
		case !n.counted() || n.Get("usedCount").Int() == 0:
		case !address.Encloses(outer.prefix, n.prefix):
			outermost[n.vrf] = n
		case taken[outer.ID()]:
			sharing = append(sharing, n.Record)
		default:
			sharing, taken[outer.ID()] = append(sharing, outer.Record, n.Record), true
		}
	}
	return sharing
}

// add counts a subnet, by its addresses if they are listed. Subnets must come in address order.
func (g *node) add(n network, addresses []record.Record, listed bool) {
	g.Subnets++
	if !n.counted() {
		g.Uncounted++
		return
	}
	if g.outermost == nil {
		g.outermost, g.seen = map[string]netip.Prefix{}, map[place]bool{}
	}
	if !address.Encloses(g.outermost[n.vrf], n.prefix) {
		g.outermost[n.vrf] = n.prefix
		g.Size += n.Get("addressCount").Int()
	}
	if !listed {
		g.Used += n.Get("usedCount").Int()
	}
	for _, r := range addresses {
		if addr, _ := estate.Addr(r); n.prefix.Contains(addr) && !g.seen[place{n.vrf, addr}] {
			g.seen[place{n.vrf, addr}] = true
			g.Used++
		}
	}
}

func flatten(branches []Branch, nodes []*node, above []string) []Branch {
	for _, n := range nodes {
		path := append(above, n.Name) //nolint:gocritic // Siblings reuse the place in turn.
		n.Position, n.Depth, n.Path = len(branches), len(above), strings.Join(path[max(0, len(path)-maxPathNames):], " / ")
		if len(path) > maxPathNames {
			n.Path = "... / " + n.Path
		}
		if n.Size > 0 {
			n.Percent = new(math.Floor(1000*float64(n.Used)/float64(n.Size)) / 10)
		}
		branches = flatten(append(branches, n.Branch), n.children, path)
	}
	return branches
}
