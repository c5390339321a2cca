package ipam

import (
	"cmp"
	"context"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/lumics-mcp/lumics-mcp/internal/base/task"
)

const (
	// NearlyFull is the fraction of a subnet's usable addresses from which it is running out.
	NearlyFull = 0.9
	// StaleScan is the age past which a scan says little about the present.
	StaleScan = 30 * day
	// LongDead is how long an address must have been down to be worth reclaiming.
	LongDead = 90 * day
)

// Thresholds states them for a reader.
func Thresholds() string {
	return fmt.Sprintf("Thresholds: nearly full from %.0f%%, a scan stale after %s, an address dead after %s down.", NearlyFull*100, age(StaleScan), age(LongDead))
}

// problem is a kind of finding. The lower is the worse.
type problem int

const (
	duplicateAddress problem = iota
	overlap
	invalidSubnet
	outsideSubnet
	duplicateMAC
	nearlyFull
	missingDevice
	staleScan
	neverScanned
	deadAddress
)

var problems = [...]struct{ name, severity string }{
	duplicateAddress: {"duplicate_address", "high"},
	overlap:          {"overlap", "high"},
	invalidSubnet:    {"invalid_subnet", "high"},
	outsideSubnet:    {"outside_subnet", "medium"},
	duplicateMAC:     {"duplicate_mac", "medium"},
	nearlyFull:       {"nearly_full", "medium"},
	missingDevice:    {"missing_device", "medium"},
	staleScan:        {"stale_scan", "low"},
	neverScanned:     {"never_scanned", "low"},
	deadAddress:      {"dead_address", "low"},
}

// Kinds names the kinds of finding, worst first.
func Kinds() (names []string) {
	for _, p := range problems {
		names = append(names, p.name)
	}
	return names
}

type Finding struct {
	problem problem
	// weight orders findings of a kind, the greatest first.
	weight float64
	// subnets are those concerned, the one to show first.
	subnets []*ledger
	addr    netip.Addr
	detail  string
	// ids are those of the records to correct.
	ids []string
}

// maxListed is the most records that one finding names.
const maxListed = 5

func (f Finding) subnet() network {
	if len(f.subnets) == 0 {
		return network{}
	}
	return f.subnets[0].network
}

type Row struct {
	Severity string     `json:"severity"`
	Kind     string     `json:"kind"`
	Subnet   string     `json:"subnet,omitzero"`
	VRF      string     `json:"vrf,omitzero"`
	Address  netip.Addr `json:"ipAddress,omitzero"`
	Detail   string     `json:"detail"`
	IDs      []string   `json:"ids"`
}

func (f Finding) Row(ctx context.Context) Row {
	row := Row{Severity: problems[f.problem].severity, Kind: problems[f.problem].name, Address: f.addr, Detail: f.detail, IDs: f.ids[:min(len(f.ids), task.Most(ctx, maxListed))]}
	if subnet := f.subnet(); !subnet.IsZero() {
		row.Subnet = subnet.cidr()
		if subnet.vrf != "" {
			row.VRF = subnet.Text("vrf")
		}
	}
	return row
}

func worstFirst(a, b Finding) int {
	return cmp.Or(cmp.Compare(a.problem, b.problem), cmp.Compare(b.weight, a.weight),
		a.subnet().prefix.Addr().Compare(b.subnet().prefix.Addr()), a.addr.Compare(b.addr), slices.Compare(a.ids, b.ids))
}

// Tally counts findings by kind, worst first, as in "1 overlap, 3 dead_address".
func Tally(findings []Finding) string {
	var counts [len(problems)]int
	for _, f := range findings {
		counts[f.problem]++
	}
	var parts []string
	for kind, count := range counts {
		if count > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", count, problems[kind].name))
		}
	}
	return strings.Join(parts, ", ")
}
