package health

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/naming"
	"github.com/lumics-mcp/lumics-mcp/internal/base/query"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/network/ipam"
	"github.com/lumics-mcp/lumics-mcp/internal/network/problems"
	"github.com/lumics-mcp/lumics-mcp/internal/network/rules"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/model"
)

// The issues that records show.
const (
	MaintenanceOverdue    rules.Issue = "maintenanceOverdue"
	CollectorNeedsRestart             = problems.CollectorNeedsRestart
	CollectorOutdated                 = problems.CollectorOutdated
	SubnetNearlyFull                  = problems.SubnetNearlyFull
	Disabled              rules.Issue = "disabled"
	InMaintenance         rules.Issue = "inMaintenance"
)

// RecordIssues are those that an overview counts, the most urgent first.
var RecordIssues = []rules.Issue{CollectorNeedsRestart, CollectorOutdated, SubnetNearlyFull, Disabled, InMaintenance}

// SubnetLimit is in percent.
var SubnetLimit = rules.Limit{Level: 100 * ipam.NearlyFull}

// Inventory is what the records alone show. A part that could not be read is nil.
type Inventory struct {
	Records             []record.Record
	Subnets, Collectors *int
	FullestSubnets      []SubnetUse
	Findings            []Finding
	// Checked holds the issues that could be looked for.
	Checked map[rules.Issue]bool

	Memory
	now time.Time
	// judged holds the ids of the collectors in scope.
	judged map[string]bool
}

// Finding is something about a record.
type Finding struct {
	Issue    rules.Issue
	ID, Name string
	// Since is zero where it is not known, and Until while it lasts. Either is when it was found, if it may have been Within earlier.
	Since, Until time.Time
	Within       time.Duration
	// Version and Newest are those of a collector that is behind, and Use that of a subnet.
	Version, Newest string
	Use             SubnetUse
	Limit           rules.Limit
	Known           rules.Known
}

// Aside says why a person has set it aside, if one has.
func (f Finding) Aside() rules.Aside {
	switch {
	case f.Limit.Muted:
		return rules.Muted
	case f.Use.Percent < f.Limit.Level && f.Until.IsZero():
		return rules.UnderOwnLimit
	}
	return f.Known.Aside()
}

// Problem reports whether nobody meant it.
func (f Finding) Problem() bool { return f.Issue != Disabled && f.Issue != InMaintenance }

type SubnetUse struct {
	Subnet      string  `json:"subnet"`
	Description string  `json:"description"`
	Used        int64   `json:"used"`
	Size        int64   `json:"size"`
	Percent     float64 `json:"percent"`
	ID          string  `json:"subnetId" table:"unlisted"`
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
			in.judged[collector.ID()] = true
			for _, f := range JudgeCollector(collector, all[0].Text("version")) {
				f.Limit = in.Rules.OfRecord(f.Issue, rules.Limit{}, f.Name, collector.Text("description"), in.now)
				in.Findings = append(in.Findings, f)
			}
		}
	}
}

// JudgeCollector sets a collector against the newest version that any has.
func JudgeCollector(collector record.Record, newest string) (found []Finding) {
	if since, dated := collector.Time("needsRestart"); dated || collector.Get("needsRestart").Bool() {
		found = append(found, Finding{Issue: CollectorNeedsRestart, ID: collector.ID(), Name: collector.Text("name"), Since: since})
	}
	if version := collector.Text("version"); version != "" && newest != "" && !naming.SameVersion(version, newest) {
		found = append(found, Finding{Issue: CollectorOutdated, ID: collector.ID(), Name: collector.Text("name"), Version: version, Newest: newest})
	}
	return found
}

func (in *Inventory) judgeSubnets(subnets []record.Record) {
	in.Checked[SubnetNearlyFull], in.Subnets = true, new(len(subnets))
	uses := []SubnetUse{}
	for _, subnet := range query.Sorted(subnets, "network", false) {
		// A point-to-point link is full by design, and a subnet that was never scanned has no counts.
		if used, size := subnet.Get("usedCount").Int(), subnet.Get("addressCount").Int(); size > 4 {
			uses = append(uses, SubnetUse{estate.Subnet.Label(subnet), subnet.Text("description"), used, size, 100 * float64(used) / float64(size), subnet.ID()})
		}
	}
	slices.SortStableFunc(uses, func(a, b SubnetUse) int { return cmp.Compare(b.Percent, a.Percent) })
	for _, use := range uses {
		if limit := in.Rules.OfRecord(SubnetNearlyFull, SubnetLimit, use.Subnet, use.Description, in.now); use.Percent >= min(limit.Level, SubnetLimit.Level) {
			in.Findings = append(in.Findings, Finding{Issue: SubnetNearlyFull, ID: use.ID, Name: use.Subnet, Use: use, Limit: limit})
		}
	}
	in.FullestSubnets = uses[:min(len(uses), topCount)]
}

// startInventory starts to read the collectors and subnets. judge takes the devices in scope, or nil for all, and reports whether it could read either list.
func startInventory(ctx context.Context, company *estate.Company, memory Memory) (in *Inventory, judge func(scope []*model.Device) bool) {
	awaitCollectors, awaitSubnets := company.StartList(ctx, estate.Collectors), company.StartList(ctx, estate.Subnets)
	in = &Inventory{Checked: map[rules.Issue]bool{}, Memory: memory, now: company.Now(), judged: map[string]bool{}}
	return in, func(scope []*model.Device) bool {
		collectors, collectorsErr := awaitCollectors()
		if collectorsErr == nil {
			in.judgeCollectors(collectors, func(id string) bool {
				return scope == nil || slices.ContainsFunc(scope, func(d *model.Device) bool { return d.Collector == id })
			})
		}
		subnets, subnetsErr := awaitSubnets()
		if subnetsErr == nil && scope == nil {
			in.judgeSubnets(subnets)
		}
		in.remember(ctx, company.ID(), scope == nil)
		return collectorsErr == nil || subnetsErr == nil
	}
}
