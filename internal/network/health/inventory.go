package health

import (
	"cmp"
	"slices"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/naming"
	"github.com/lumics-mcp/lumics-mcp/internal/base/query"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/network/ipam"
	"github.com/lumics-mcp/lumics-mcp/internal/network/rules"
)

// The issues that records show.
const (
	MaintenanceOverdue    rules.Issue = "maintenanceOverdue"
	CollectorNeedsRestart rules.Issue = "collectorNeedsRestart"
	CollectorOutdated     rules.Issue = "collectorOutdated"
	SubnetNearlyFull      rules.Issue = "subnetNearlyFull"
	Disabled              rules.Issue = "disabled"
	InMaintenance         rules.Issue = "inMaintenance"
)

// RecordIssues are those that an overview counts, the most urgent first.
var RecordIssues = []rules.Issue{CollectorNeedsRestart, CollectorOutdated, SubnetNearlyFull, Disabled, InMaintenance}

// Inventory is what the records alone show. A part that could not be read is nil.
type Inventory struct {
	Records             []record.Record
	Subnets, Collectors *int
	FullestSubnets      []SubnetUse
	Findings            []Finding
	// Checked holds the issues that could be looked for.
	Checked map[rules.Issue]bool
}

// Finding is something about a record.
type Finding struct {
	Issue rules.Issue
	Name  string
	// Since is zero where the record does not say.
	Since time.Time
	// Version and Newest are those of a collector that is behind, and Use that of a subnet.
	Version, Newest string
	Use             SubnetUse
}

// Problem reports whether nobody meant it.
func (f Finding) Problem() bool { return f.Issue != Disabled && f.Issue != InMaintenance }

type SubnetUse struct {
	Subnet      string  `json:"subnet"`
	Description string  `json:"description"`
	Used        int64   `json:"used"`
	Size        int64   `json:"size"`
	Percent     float64 `json:"percent"`
}

func (in *Inventory) judgeDevices(devices []estate.Owned) {
	in.Checked[Disabled], in.Checked[InMaintenance], in.Records = true, true, make([]record.Record, len(devices))
	for i, device := range devices {
		if in.Records[i] = device.Record; estate.Disabled(device.Record) {
			in.Findings = append(in.Findings, Finding{Issue: Disabled, Name: device.Text("name")})
		}
		if device.Get("maintenanceMode").Bool() {
			in.Findings = append(in.Findings, Finding{Issue: InMaintenance, Name: device.Text("name")})
		}
	}
}

func (in *Inventory) judgeCollectors(all []record.Record, inScope func(id string) bool) {
	in.Checked[CollectorNeedsRestart], in.Checked[CollectorOutdated], in.Collectors = true, true, new(0)
	all = query.Sorted(all, "version", true)
	for _, collector := range all {
		if inScope(collector.ID()) {
			*in.Collectors++
			in.Findings = append(in.Findings, JudgeCollector(collector, all[0].Text("version"))...)
		}
	}
}

// JudgeCollector sets a collector against the newest version that any has.
func JudgeCollector(collector record.Record, newest string) (found []Finding) {
	if since, dated := collector.Time("needsRestart"); dated || collector.Get("needsRestart").Bool() {
		found = append(found, Finding{Issue: CollectorNeedsRestart, Name: collector.Text("name"), Since: since})
	}
	if version := collector.Text("version"); version != "" && newest != "" && !naming.SameVersion(version, newest) {
		found = append(found, Finding{Issue: CollectorOutdated, Name: collector.Text("name"), Version: version, Newest: newest})
	}
	return found
}

func (in *Inventory) judgeSubnets(subnets []record.Record) {
	in.Checked[SubnetNearlyFull], in.Subnets = true, new(len(subnets))
	uses := []SubnetUse{}
	for _, subnet := range query.Sorted(subnets, "network", false) {
		// A point-to-point link is full by design, and a subnet that was never scanned has no counts.
		if used, size := subnet.Get("usedCount").Int(), subnet.Get("addressCount").Int(); size > 4 {
			uses = append(uses, SubnetUse{estate.Subnet.Label(subnet), subnet.Text("description"), used, size, 100 * float64(used) / float64(size)})
		}
	}
	slices.SortStableFunc(uses, func(a, b SubnetUse) int { return cmp.Compare(b.Percent, a.Percent) })
	for _, use := range uses {
		if use.Percent >= 100*ipam.NearlyFull {
			in.Findings = append(in.Findings, Finding{Issue: SubnetNearlyFull, Name: use.Subnet, Use: use})
		}
	}
	in.FullestSubnets = uses[:min(len(uses), topCount)]
}
