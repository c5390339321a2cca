package ipam

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"

	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
)

// overlaps pairs each subnet with the nearest in its VRF that repeats its range, or encloses it and has
// addresses of its own. An empty block that only holds subnets is good practice. ledgers are in address order.
func overlaps(ledgers []*ledger) (findings []Finding) {
	open := map[string][]*ledger{}
	for _, inner := range ledgers {
		around := open[inner.vrf]
		for len(around) > 0 && !encloses(around[len(around)-1].prefix, inner.prefix) {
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

// duplicateAddresses finds addresses that have several records in one VRF.
func duplicateAddresses(ledgers []*ledger) (findings []Finding) {
	type place struct {
		vrf  string
		addr netip.Addr
	}
	holders := map[place][]entry{}
	for _, l := range ledgers {
		for _, e := range l.entries {
			if at := (place{l.vrf, e.addr}); e.addr.IsValid() {
				holders[at] = append(holders[at], e)
			}
		}
	}
	for _, entries := range holders {
		if len(entries) > 1 {
			findings = append(findings, shared(duplicateAddress, fmt.Sprintf("Recorded %d times: ", len(entries)), entries, func(e entry) string {
				if e.in != entries[0].in {
					return e.name() + " in " + e.in.cidr()
				}
				return e.name()
			}))
		}
	}
	return findings
}

// shared is a finding about several entries, each of which is described after the lead.
func shared(kind problem, lead string, entries []entry, describe func(entry) string) Finding {
	f := Finding{problem: kind, weight: float64(len(entries)), addr: entries[0].addr}
	var names []string
	for _, e := range entries {
		names, f.ids, f.subnets = append(names, describe(e)), append(f.ids, e.ID()), append(f.subnets, e.in)
	}
	f.detail = lead + words.Some(names, maxListed)
	return f
}

func (e entry) name() string {
	return words.Clip(cmp.Or(e.Text("name"), e.Text("dnsName"), "unnamed"), 60)
}

// missingDevices finds devices whose address has no record in any VRF. It passes
// over one whose record could be in a list that was not read whole.
func missingDevices(devices []record.Record, ledgers []*ledger) (findings []Finding) {
	recorded, byRange := map[netip.Addr]bool{}, map[netip.Prefix][]*ledger{}
	for _, l := range ledgers {
		if !l.prefix.IsValid() && !l.whole {
			return nil
		}
		byRange[l.prefix] = append(byRange[l.prefix], l)
		for _, e := range l.entries {
			recorded[e.addr] = true
		}
	}
	for _, device := range devices {
		addr, ok := estate.Addr(device)
		if !ok || recorded[addr] {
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
			problem: missingDevice, subnets: homes, addr: addr, ids: []string{device.ID()},
			detail: "Device " + words.Clip(estate.Device.Label(device), 60) + detail,
		})
	}
	return findings
}
