package ipam

import (
	"flag"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"testing"

	"go4.org/netipx"
	"pgregory.net/rapid"

	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
)

func TestMain(m *testing.M) {
	// A fixed seed makes runs repeatable; -rapid.seed on the command line still wins.
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	m.Run()
}

// universe is 256 addresses, which the brute-force versions treat as the numbers 0 to 255.
type universe struct{ base netip.Addr }

// universes include both ends of each family, where Next and Prev leave the address space.
var universes = rapid.Map(rapid.SampledFrom([]string{"10.4.2.0", "0.0.0.0", "255.255.255.0", "2001:db8::", "::", "ffff:ffff:ffff:ffff:ffff:ffff:ffff:ff00"}),
	func(base string) universe { return universe{netip.MustParseAddr(base)} })

// block is an aligned run of 2^order numbers.
type block struct{ first, order int }

var blocks = rapid.Custom(func(t *rapid.T) block {
	order := rapid.IntRange(0, 8).Draw(t, "order")
	return block{rapid.IntRange(0, 255).Draw(t, "member") >> order << order, order}
})

func (b block) last() int      { return b.first + 1<<b.order - 1 }
func (b block) has(n int) bool { return b.first <= n && n <= b.last() }

func (u universe) addr(n int) netip.Addr {
	bytes := u.base.AsSlice()
	bytes[len(bytes)-1] = byte(n)
	addr, _ := netip.AddrFromSlice(bytes)
	return addr
}

func (u universe) prefix(b block) netip.Prefix {
	return netip.PrefixFrom(u.addr(b.first), u.base.BitLen()-b.order)
}

func drawTaken(t *rapid.T, u universe) (used taken, busy [256]bool) {
	for _, b := range rapid.SliceOfN(blocks, 0, 4).Draw(t, "subnets") {
		used.subnets = append(used.subnets, u.prefix(b))
		for n := b.first; n <= b.last(); n++ {
			busy[n] = true
		}
	}
	for _, n := range rapid.SliceOfN(rapid.IntRange(0, 255), 0, 40).Draw(t, "addresses") {
		used.addresses, busy[n] = append(used.addresses, u.addr(n)), true
	}
	used.addresses = append(used.addresses, netip.MustParseAddr("192.0.2.1"), netip.MustParseAddr("fd00::1"))
	return used, busy
}

func TestFreeAddressesMatchBruteForce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		u := universes.Draw(t, "universe")
		used, busy := drawTaken(t, u)
		for _, subnet := range rapid.SliceOfN(blocks, 8, 8).Draw(t, "asked") {
			count := rapid.IntRange(1, 40).Draw(t, "count")
			var free, run, longest []netip.Addr
			usable := 0
			for n := subnet.first; n <= subnet.last(); n++ {
				if subnet.order > 1 && (n == subnet.first || n == subnet.last() && u.base.Is4()) {
					continue
				}
				usable++
				if busy[n] {
					run = nil
					continue
				}
				free, run = append(free, u.addr(n)), append(run, u.addr(n))
				if len(run) > len(longest) && len(run) <= count {
					longest = run
				}
			}
			span := hosts(u.prefix(subnet))
			if got := size(span).Int64(); got != int64(usable) {
				t.Fatalf("%s has %d usable, want %d", u.prefix(subnet), got, usable)
			}
			for contiguous, want := range map[bool][]netip.Addr{false: free[:min(count, len(free))], true: longest} {
				if got, total := pickAddresses(used.from(span), count, contiguous); !slices.Equal(got, want) || total.Int64() != int64(len(free)) {
					t.Fatalf("%s, contiguous %v: got %v of %s, want %v of %d", u.prefix(subnet), contiguous, got, total, want, len(free))
				}
			}
		}
	})
}

func TestFreeBlocksMatchBruteForce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		u, within, count := universes.Draw(t, "universe"), blocks.Draw(t, "within"), rapid.IntRange(1, 40).Draw(t, "count")
		used, busy := drawTaken(t, u)
		for order := range within.order + 1 {
			var want []netip.Prefix
			for b := (block{within.first, order}); within.has(b.first); b.first += 1 << order {
				if !slices.Contains(busy[b.first:b.last()+1], true) {
					want = append(want, u.prefix(b))
				}
			}
			got, total := pickBlocks(used.from(netipx.RangeOfPrefix(u.prefix(within))), u.base.BitLen()-order, count)
			if !slices.Equal(got, want[:min(count, len(want))]) || total.Int64() != int64(len(want)) {
				t.Fatalf("got %v of %s, want the first %d of %v", got, total, count, want)
			}
		}
	})
}

func TestOverlapsMatchBruteForce(t *testing.T) {
	type subnet struct {
		block
		vrf      int
		occupied bool
	}
	rapid.Check(t, func(t *rapid.T) {
		u := universes.Draw(t, "universe")
		subnets := map[string]subnet{}
		var records []record.Record
		for i, b := range rapid.SliceOfN(blocks, 4, 20).Draw(t, "subnets") {
			id, s := fmt.Sprintf("%024d", i), subnet{b, rapid.IntRange(0, 1).Draw(t, "vrf"), rapid.Bool().Draw(t, "occupied")}
			spelling := rapid.SampledFrom([][]string{{"", " "}, {"red", "RED "}}[s.vrf]).Draw(t, "spelling")
			subnets[id] = s
			records = append(records, record.Of(record.Set("id", id), record.Set("network", u.addr(b.first)), record.Set("cidr", u.prefix(b).Bits()), record.Set("vrf", spelling)))
		}
		ledgers := ledgersOf(records, network{})
		for _, l := range ledgers {
			l.whole = true
			if subnets[l.ID()].occupied {
				l.entries = []*entry{{in: l}}
			}
		}
		// Both map a subnet to the range of the smallest that it conflicts with.
		got, want := map[string]block{}, map[string]block{}
		for id, inner := range subnets {
			for otherID, outer := range subnets {
				repeats := outer.block == inner.block && otherID < id
				surrounds := outer.order > inner.order && outer.has(inner.first) && outer.occupied
				if best, found := want[id]; outer.vrf == inner.vrf && (repeats || surrounds) && (!found || outer.order < best.order) {
					want[id] = outer.block
				}
			}
		}
		findings := overlaps(ledgers)
		for _, f := range findings {
			got[f.ids[0]] = subnets[f.ids[1]].block
		}
		if !maps.Equal(got, want) || len(findings) != len(want) {
			t.Fatalf("got %v in %d findings, want %v", got, len(findings), want)
		}
	})
}

func TestCountsBeyond64Bits(t *testing.T) {
	prefix := netip.MustParsePrefix("2001:db8::/32")
	if _, total := pickAddresses(taken{}.from(hosts(prefix)), 1, true); total.String() != "79228162514264337593543950335" {
		t.Errorf("%s addresses, want 2^96-1", total)
	}
	if _, total := pickBlocks(taken{}.from(netipx.RangeOfPrefix(prefix)), 127, 1); total.String() != "39614081257132168796771975168" {
		t.Errorf("%s blocks, want 2^95", total)
	}
}
