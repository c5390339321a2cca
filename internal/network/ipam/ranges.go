package ipam

import (
	"math/big"
	"net/netip"

	"go4.org/netipx"
)

// hosts is the part of a subnet that hosts may use. It lacks the network
// address, which in IPv6 is the routers' anycast address, and IPv4's broadcast.
// A subnet of one or two addresses has neither (RFC 3021, RFC 6164).
func hosts(prefix netip.Prefix) netipx.IPRange {
	all := netipx.RangeOfPrefix(prefix)
	switch {
	case isLink(prefix):
		return all
	case prefix.Addr().Is4():
		return netipx.IPRangeFrom(all.From().Next(), all.To().Prev())
	}
	return netipx.IPRangeFrom(all.From().Next(), all.To())
}

// Reserved says what an address of a subnet is for, if hosts may not use it.
func Reserved(prefix netip.Prefix, addr netip.Addr) string {
	switch {
	case !prefix.Contains(addr) || hosts(prefix).Contains(addr):
		return ""
	case addr == prefix.Addr():
		return "network"
	}
	return "broadcast"
}

func isLink(prefix netip.Prefix) bool { return prefix.Addr().BitLen()-prefix.Bits() <= 1 }

func size(span netipx.IPRange) *big.Int {
	n := new(big.Int).SetBytes(span.To().AsSlice())
	n.Sub(n, new(big.Int).SetBytes(span.From().AsSlice()))
	return n.Add(n, big.NewInt(1))
}

// taken is what is in use.
type taken struct {
	subnets   []netip.Prefix
	addresses []netip.Addr
}

// from returns what is left of a span.
func (t taken) from(span netipx.IPRange) *netipx.IPSet {
	var left netipx.IPSetBuilder
	left.AddRange(span)
	for _, prefix := range t.subnets {
		left.RemovePrefix(prefix)
	}
	for _, addr := range t.addresses {
		if span.Contains(addr) {
			left.Remove(addr)
		}
	}
	set, _ := left.IPSet() // The error only lists invalid inputs, which take up no room.
	return set
}

// pickAddresses returns the lowest count addresses of free, and how many it holds.
// If they must be contiguous and no run is long enough, it returns the longest.
func pickAddresses(free *netipx.IPSet, count int, contiguous bool) (picked []netip.Addr, total *big.Int) {
	total = new(big.Int)
	for _, span := range free.Ranges() {
		total.Add(total, size(span))
		if len(picked) >= count {
			continue
		}
		var run []netip.Addr
		for addr := span.From(); len(run) < count && span.Contains(addr); addr = addr.Next() {
			run = append(run, addr)
		}
		if !contiguous {
			picked = append(picked, run[:min(len(run), count-len(picked))]...)
		} else if len(run) > len(picked) {
			picked = run
		}
	}
	return picked, total
}

// pickBlocks returns the lowest count aligned blocks of a length in free, and how many it holds.
func pickBlocks(free *netipx.IPSet, bits, count int) (picked []netip.Prefix, total *big.Int) {
	total = new(big.Int)
	for _, gap := range free.Prefixes() {
		if gap.Bits() > bits {
			continue
		}
		total.Add(total, new(big.Int).Lsh(big.NewInt(1), uint(bits-gap.Bits())))
		for addr := gap.Addr(); len(picked) < count && gap.Contains(addr); {
			block := netip.PrefixFrom(addr, bits)
			picked, addr = append(picked, block), netipx.PrefixLastIP(block).Next()
		}
	}
	return picked, total
}
