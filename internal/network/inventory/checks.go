package inventory

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/naming"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
)

const (
	day = 24 * time.Hour
	// longMaintenance is how long a device in maintenance may go untouched.
	longMaintenance = day
	// staleAfter is the age past which a discovery says little about a device's parts.
	staleAfter = 30 * day
	// A collector is overloaded from overloadRatio times the others' median, and overloadMargin devices above it.
	overloadRatio, overloadMargin = 3, 100
)

// survey is a company's devices, the most important first, and its collectors.
type survey struct {
	all, enabled []*device
	collectors   []record.Record
	// whole means that no device is missing from all.
	whole             bool
	scheduled, silent map[string]bool
	now               time.Time
}

// check gives the findings of one kind, and a note on the devices in scope that it excused.
func (s survey) check(kind problem) (findings []finding, note string) {
	switch kind {
	case duplicateAddress:
		return s.duplicateAddresses(), ""
	case maintenanceLeftOn:
		return s.each(s.maintenance, "In maintenance, but changed within a day: %s.")
	case silent:
		return s.each(s.silence, "")
	case duplicateName:
		return s.duplicateNames(), ""
	case noSNMP:
		return s.each(s.lacking(func(d *device) bool { return d.hasSNMP }, " is not polled by SNMP", func(d *device, having, _ int) bool { return d.model == "" || having > 0 }),
			"Without SNMP, like all of their model: %s.")
	case noBackup:
		return s.each(s.lacking(func(d *device) bool { return d.hasBackup }, " has no config backup", func(_ *device, having, of int) bool { return having > 0 && 2*having >= of }),
			"Without config backup, but no switch, router or firewall, nor of a model that usually has it: %s.")
	case staleDiscovery:
		return s.each(s.discovery(), "No time of discovery to judge: %s.")
	case lopsidedCollector:
		return s.lopsidedCollectors(), ""
	case versionLag:
		return s.laggingVersions()
	default:
		return s.each(func(d *device) verdict {
			if d.hasSite {
				return verdict{}
			}
			return verdict{detail: " has no location", weight: d.priority}
		}, "")
	}
}

// verdict is on one device: a finding if it has a detail, and otherwise fine or excused.
type verdict struct {
	detail  string
	weight  float64
	excused bool
}

// each judges the enabled devices in scope one by one. excuse words the count of those excused.
func (s survey) each(judge func(*device) verdict, excuse string) (findings []finding, note string) {
	excused := 0
	for i, d := range s.enabled {
		if d.outOfScope {
			continue
		}
		if v := judge(d); v.excused {
			excused++
		} else if v.detail != "" {
			findings = append(findings, finding{weight: v.weight, subject: d.label(), detail: v.detail, devices: s.enabled[i : i+1]})
		}
	}
	if excused > 0 {
		note = fmt.Sprintf(excuse, words.Count(excused, "device"))
	}
	return findings, note
}

func (s survey) daysSince(t time.Time) string { return words.Count(int(s.now.Sub(t)/day), "day") }

// maintenance goes by the record's last change, since Lumics does not keep when maintenance began.
func (s survey) maintenance(d *device) verdict {
	switch {
	case !d.inMaintenance || s.scheduled[d.id]:
		return verdict{}
	case d.updated.IsZero():
		return verdict{detail: " is in maintenance, and its record does not say since when"}
	case s.now.Sub(d.updated) < longMaintenance:
		return verdict{excused: true}
	}
	return verdict{detail: " is in maintenance, and its record has not changed for " + s.daysSince(d.updated), weight: s.now.Sub(d.updated).Hours()}
}

// lacking faults network gear without a module, and another device if expected says so, given how many of its model have it.
func (s survey) lacking(has func(*device) bool, detail string, expected func(d *device, having, of int) bool) func(*device) verdict {
	having, of := map[string]int{}, map[string]int{}
	for _, d := range s.enabled {
		if of[d.modelKey()]++; has(d) && d.model != "" {
			having[d.modelKey()]++
		}
	}
	return func(d *device) verdict {
		switch {
		case has(d):
			return verdict{}
		case d.networkGear || expected(d, having[d.modelKey()], of[d.modelKey()]):
			return verdict{detail: detail, weight: d.priority}
		}
		return verdict{excused: true}
	}
}

// discovery takes a missing time for "never" only if Lumics gives one for some other device.
func (s survey) discovery() func(*device) verdict {
	recorded := slices.ContainsFunc(s.all, func(d *device) bool { return !d.discovered.IsZero() })
	return func(d *device) verdict {
		switch {
		case !d.hasSNMP || d.inMaintenance:
		case !d.discovered.IsZero():
			if age := s.now.Sub(d.discovered); age > staleAfter {
				return verdict{detail: " was last discovered " + s.daysSince(d.discovered) + " ago", weight: age.Hours()}
			}
		case !recorded || d.created.IsZero():
			return verdict{excused: true}
		case s.now.Sub(d.created) > staleAfter:
			return verdict{detail: " was added " + s.daysSince(d.created) + " ago, and has no discovery on record", weight: s.now.Sub(d.created).Hours()}
		}
		return verdict{}
	}
}

func inScope(d *device) bool { return !d.outOfScope }

func (s survey) duplicateAddresses() (findings []finding) {
	for addr, twins := range groupBy(s.enabled, func(d *device) netip.Addr { return d.addr }) {
		if len(twins) < 2 || !slices.ContainsFunc(twins, inScope) {
			continue
		}
		f := finding{weight: float64(len(twins)), subject: addr.String(), detail: " is the address of " + some(twins, (*device).label), devices: twins}
		if len(groupBy(twins, func(d *device) string { return d.collector })) == len(twins) {
			f.weight, f.detail = 0, f.detail+". Each has another collector, so these may be separate networks"
		}
		findings = append(findings, f)
	}
	return findings
}

// duplicateNames includes disabled devices, which make a name just as ambiguous.
func (s survey) duplicateNames() (findings []finding) {
	folded := func(d *device) string { return strings.TrimSuffix(naming.Fold(d.name), ".") }
	taken := make(map[string]bool, len(s.all))
	for _, d := range s.all {
		taken[folded(d)] = true
	}
	for name, twins := range groupBy(s.all, func(d *device) string {
		if host, _, dotted := strings.Cut(folded(d), "."); dotted && taken[host] && naming.SameHost(host, d.name) {
			return host
		}
		return folded(d)
	}) {
		if len(twins) < 2 || !slices.ContainsFunc(twins, inScope) {
			continue
		}
		findings = append(findings, finding{weight: float64(len(twins)), subject: words.Clip(name, 40), devices: twins, detail: " names the devices at " + some(twins, func(d *device) string {
			at := "no address"
			if d.addr.IsValid() {
				at = d.addr.String()
			}
			if d.disabled {
				at += " (disabled)"
			}
			return at
		})})
	}
	return findings
}

// lopsidedCollectors needs every device, since a collector's may be the ones missing.
func (s survey) lopsidedCollectors() (findings []finding) {
	polled := groupBy(s.enabled, func(d *device) string { return d.collector })
	if !s.whole || len(polled) == 0 {
		return nil
	}
	var loads []int
	for _, devices := range polled {
		loads = append(loads, len(devices))
	}
	slices.Sort(loads)
	scoped := slices.ContainsFunc(s.all, func(d *device) bool { return d.outOfScope })
	for _, collector := range s.collectors {
		devices := polled[collector.ID()]
		f := finding{weight: float64(len(devices)), subject: words.Clip(estate.Collector.Label(collector), 40), devices: devices, collector: collector.ID()}
		// Leaving out a load above the median moves the median to here.
		median := loads[max(0, len(loads)-2)/2]
		switch {
		case scoped && !slices.ContainsFunc(devices, inScope):
			continue
		case len(devices) == 0:
			f.detail = " polls no device"
		case len(devices) >= overloadRatio*median && len(devices) >= median+overloadMargin:
			f.detail = fmt.Sprintf(" polls %d devices, and the median of the others is %d", len(devices), median)
		default:
			continue
		}
		findings = append(findings, f)
	}
	return findings
}
