package ipam

import (
	"fmt"
	"math"
	"net"
	"net/netip"
	"strings"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
)

// findings are those that one subnet shows by itself.
func (l *ledger) findings(now time.Time) (findings []Finding) {
	about := func(kind problem, id string, addr netip.Addr, weight float64, format string, args ...any) {
		findings = append(findings, Finding{problem: kind, weight: weight, subnets: []*ledger{l}, addr: addr, detail: fmt.Sprintf(format, args...), ids: []string{id}})
	}
	own := func(kind problem, weight float64, format string, args ...any) {
		about(kind, l.ID(), netip.Addr{}, weight, format, args...)
	}
	if !l.prefix.IsValid() {
		own(invalidSubnet, 0, "Its network and size do not make a range")
		return findings
	}
	// A point-to-point link is full by design.
	if used, usable := l.fill(); usable > 2 && used/usable >= NearlyFull {
		own(nearlyFull, used/usable, "%.0f of %.0f addresses taken (%.0f%%)", used, usable, math.Floor(100*used/usable))
	}
	switch at, scanned := l.Time("lastScan"); {
	case l.Get("excludeFromScheduledScan").Bool():
	case scanned && now.Sub(at) > StaleScan:
		own(staleScan, -float64(at.Unix()), "Last scanned %s ago", age(now.Sub(at)))
	case !scanned && l.prefix.Addr().Is4():
		own(neverScanned, 0, "Never scanned, though not excluded from scans")
	}
	for _, e := range l.entries {
		if !e.addr.IsValid() {
			about(outsideSubnet, e.id, e.addr, 0, "%s has %q, which is not an address", e.name, e.odd.written)
		} else if !l.prefix.Contains(e.addr) {
			about(outsideSubnet, e.id, e.addr, 0, "%s is recorded in a subnet that does not contain it", e.name)
		}
		if e.odd != nil && !e.odd.deadSince.IsZero() {
			since := e.odd.deadSince
			about(deadAddress, e.id, e.addr, -float64(since.Unix()), "%s has been down since %s (%s)", e.name, since.UTC().Format(time.DateOnly), age(now.Sub(since)))
		}
	}
	return append(findings, l.duplicateMACs()...)
}

// fill counts the usable addresses, and those taken. Lumics's own count stands in for a list that is not whole.
func (l *ledger) fill() (used, usable float64) {
	span := hosts(l.prefix)
	for i, e := range l.entries {
		if span.Contains(e.addr) && (i == 0 || e.addr != l.entries[i-1].addr) {
			used++
		}
	}
	if !l.whole {
		used = max(used, l.Get("usedCount").Float())
	}
	usable, _ = size(span).Float64()
	return used, usable
}

// downtime is when a used address went down, and for how long scans have seen it so.
func downtime(r record.Record, now time.Time) (since time.Time, down time.Duration) {
	if r.Text("scanHistory.lastStatus") != "down" || r.Text("state") == "reserved" {
		return since, 0
	}
	var status string
	for _, change := range r.Get("scanHistory.statusChanges").Array() {
		if at, err := time.Parse(time.RFC3339, change.Get("time").Str); err == nil && at.After(since) {
			since, status = at, change.Get("newStatus").Str
		}
	}
	if status != "down" {
		return since, 0
	}
	if scanned, ok := r.Time("scanHistory.lastScan"); ok {
		now = scanned
	}
	return since, now.Sub(since)
}

// duplicateMACs looks within the subnet only, since a router rightly shows one MAC in many.
func (l *ledger) duplicateMACs() (findings []Finding) {
	holders := map[string][]*entry{}
	for _, e := range l.entries {
		if strings.Trim(e.mac, "\x00") != "" {
			holders[e.mac] = append(holders[e.mac], e)
		}
	}
	for mac, entries := range holders {
		if entries[0].addr != entries[len(entries)-1].addr {
			findings = append(findings, shared(duplicateMAC, net.HardwareAddr(mac).String()+" is on ", entries, func(e *entry) string { return fmt.Sprintf("%s (%s)", e.addr, e.name) }))
		}
	}
	return findings
}
