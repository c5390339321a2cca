package ipam

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"

	"github.com/lumics-mcp/lumics-mcp/internal/base/address"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
)

// overlaps pairs each subnet with the nearest in its VRF that repeats its range, or encloses it and has
// addresses of its own. An empty block that only holds subnets is good practice. ledgers are in address order.
func overlaps(ledgers []*ledger) (findings []Finding) {
	open := map[string][]*ledger{}
	for _, inner := range ledgers {
		around := open[inner.vrf]
		for len(around) > 0 && !address.Encloses(around[len(around)-1].prefix, inner.prefix) {
			around = around[:len(around)-1]
		}
		for _, outer := range slices.Backward(around) {
			detail := "Recorded twice in one VRF"
			if outer.prefix != inner.prefix {
				if len(outer.entries) == 0 && (outer.whole || outer.Get("usedCount").Int() == 0) {
					continue
				}
				detail = fmt.Sprintf("Lies inside %s, which has addresses of its own", outer.prefix)
			}
			findings = append(findings, Finding{problem: overlap, subnets: []*ledger{inner, outer}, detail: detail, ids: []string{inner.ID(), outer.ID()}})
			break
		}
		open[inner.vrf] = append(around, inner)
	}
	return findings
}

// inAddressOrder returns all entries that have an address, by address and then by VRF.
func inAddressOrder(ledgers []*ledger) (entries []*entry) {
	for _, l := range ledgers {
		entries = append(entries, l.entries...)
	}
	entries = slices.DeleteFunc(entries, func(e *entry) bool { return !e.addr.IsValid() })
	slices.SortStableFunc(entries, func(a, b *entry) int { return cmp.Or(a.addr.Compare(b.addr), cmp.Compare(a.in.vrf, b.in.vrf)) })
	return entries
}

// duplicateAddresses finds addresses that have several records in one VRF.
func duplicateAddresses(ordered []*entry) (findings []Finding) {
	for len(ordered) > 0 {
		first, n := ordered[0], 1
		for n < len(ordered) && ordered[n].addr == first.addr && ordered[n].in.vrf == first.in.vrf {
			n++
		}
		if n > 1 {
			findings = append(findings, shared(duplicateAddress, fmt.Sprintf("Recorded %d times: ", n), ordered[:n], func(e *entry) string {
				if e.in != first.in {
					return e.name + " in " + e.in.cidr()
				}
				return e.name
			}))
		}
		ordered = ordered[n:]
	}
	return findings
}

// shared is a finding about several entries, each of which is described after the lead.
func shared(kind problem, lead string, entries []*entry, describe func(*entry) string) Finding {
	f := Finding{problem: kind, weight: float64(len(entries)), addr: entries[0].addr}
	var names []string
	for _, e := range entries {
		names, f.ids, f.subnets = append(names, describe(e)), append(f.ids, e.id), append(f.subnets, e.in)
	}
	f.detail = lead + words.Some(names, maxListed)
	return f
}

// missingDevices finds devices whose address has no record in any VRF. It passes
// over one whose record could be in a list that was not read whole.
func missingDevices(devices []host, ledgers []*ledger, ordered []*entry) (findings []Finding) {
	byRange := map[netip.Prefix][]*ledger{}
	for _, l := range ledgers {
		if !l.prefix.IsValid() && !l.whole {
			return nil
		}
		byRange[l.prefix] = append(byRange[l.prefix], l)
	}
	for _, device := range devices {
		addr := device.addr
		if _, recorded := slices.BinarySearchFunc(ordered, addr, func(e *entry, addr netip.Addr) int { return e.addr.Compare(addr) }); recorded || !addr.IsValid() {
			continue
		}
		var homes []*ledger
		for bits := addr.BitLen(); bits >= 0; bits-- {
			homes = append(homes, byRange[netip.PrefixFrom(addr, bits).Masked()]...)
		}
		if slices.ContainsFunc(homes, func(l *ledger) bool { return !l.whole }) {
			continue
		}
		detail := " has no address record"
		if homes == nil {
			detail = " is in no recorded subnet"
		}
		findings = append(findings, Finding{
			problem: missingDevice, subnets: homes, addr: addr, ids: []string{device.id},
			detail: "Device " + device.name + detail,
		})
	}
	return findings
}
