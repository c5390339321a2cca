package inventory

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/lumics-mcp/lumics-mcp/internal/base/naming"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
)

// problem is a kind of finding. The lower is the worse.
type problem int

const (
	duplicateAddress problem = iota
	maintenanceLeftOn
	silent
	duplicateName
	noSNMP
	noBackup
	staleDiscovery
	lopsidedCollector
	versionLag
	noSite
)

var problems = [...]struct{ name, severity string }{
	duplicateAddress:  {"duplicate_address", "high"},
	maintenanceLeftOn: {"maintenance_left_on", "high"},
	silent:            {"silent", "high"},
	duplicateName:     {"duplicate_name", "medium"},
	noSNMP:            {"no_snmp", "medium"},
	noBackup:          {"no_backup", "medium"},
	staleDiscovery:    {"stale_discovery", "medium"},
	lopsidedCollector: {"lopsided_collector", "low"},
	versionLag:        {"version_lag", "low"},
	noSite:            {"no_site", "low"},
}

// Kinds names the kinds of finding, worst first.
func Kinds() (names []string) {
	for _, p := range problems {
		names = append(names, p.name)
	}
	return names
}

// maxListed is the most records that a row names, and the most rows of a kind that was not asked for by name.
const maxListed = 5

type finding struct {
	problem problem
	// weight orders findings of a kind, the greatest first.
	weight float64
	// subject is a few words for what it is about, and detail the rest of the sentence.
	subject, detail string
	devices         []*device
	// collector is the id of the one that it is about, if it is about one.
	collector string
}

type Row struct {
	Severity string   `json:"severity"`
	Kind     string   `json:"kind"`
	Devices  int      `json:"devices"`
	Detail   string   `json:"detail"`
	IDs      []string `json:"ids"`
}

// named are the devices whose ids its row gives.
func (f finding) named(most int) []*device {
	if f.collector != "" {
		return nil
	}
	return f.devices[:min(len(f.devices), most)]
}

func (f finding) row(mostIDs int) Row {
	row := Row{Severity: problems[f.problem].severity, Kind: problems[f.problem].name, Devices: len(f.devices), Detail: f.subject + f.detail, IDs: []string{}}
	if f.collector != "" {
		row.IDs = []string{f.collector}
	}
	for _, d := range f.named(mostIDs) {
		row.IDs = append(row.IDs, d.id)
	}
	return row
}

// worstFirst orders the findings of one kind.
func worstFirst(a, b finding) int {
	if order := cmp.Or(cmp.Compare(b.weight, a.weight), naming.Compare(a.subject, b.subject)); order != 0 {
		return order
	}
	return slices.Compare(a.row(maxListed).IDs, b.row(maxListed).IDs)
}

// some describes the first few of a list, and counts the rest.
func some[T any](items []T, describe func(T) string) string {
	labels := make([]string, len(items))
	for i, item := range items[:min(len(items), maxListed)] {
		labels[i] = describe(item)
	}
	return words.Some(labels, maxListed)
}

// fold makes one finding of many of a kind, which names the worst. Its devices start with one of each.
func fold(findings []finding) finding {
	folded := finding{collector: findings[0].collector, subject: fmt.Sprintf("%d findings: ", len(findings))}
	folded.detail = some(findings, func(f finding) string { return f.subject })
	var rest []*device
	for _, f := range findings {
		first := min(1, len(f.devices))
		folded.devices, rest = append(folded.devices, f.devices[:first]...), append(rest, f.devices[first:]...)
	}
	folded.devices = append(folded.devices, rest...)
	return folded
}
