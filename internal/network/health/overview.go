// Package health judges how the network and its devices are doing.
package health

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/gather"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/base/remedy"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/network/metrics"
)

const (
	// busyPercent is the average CPU or memory from which a device needs attention.
	busyPercent = 90
	topCount    = 5
)

type Issue string

const (
	Silent                Issue = "silent"
	Rebooted              Issue = "rebooted"
	HighCPU               Issue = "highCpu"
	HighMemory            Issue = "highMemory"
	CollectorNeedsRestart Issue = "collectorNeedsRestart"
	CollectorOutdated     Issue = "collectorOutdated"
	SubnetNearlyFull      Issue = "subnetNearlyFull"
	Disabled              Issue = "disabled"
	InMaintenance         Issue = "inMaintenance"
)

// Issues has the most urgent first.
var Issues = []Issue{Silent, Rebooted, HighCPU, HighMemory, CollectorNeedsRestart, CollectorOutdated, SubnetNearlyFull, Disabled, InMaintenance}

type Finding struct {
	Issue  Issue  `json:"issue"`
	Name   string `json:"name"`
	Detail string `json:"detail"`
}

// Load is a device's use of CPU or memory, in percent.
type Load struct {
	Name    string   `json:"name"`
	Average float64  `json:"avg"`
	Peak    *float64 `json:"max,omitzero"`
}

// Overview is how the network is. A part that could not be read is nil.
type Overview struct {
	// Attention has an entry, if an empty one, for each issue that could be checked.
	Attention         map[Issue][]Finding
	TopCPU, TopMemory []Load
	Inventory
}

func (o *Overview) checked(issues ...Issue) {
	for _, issue := range issues {
		o.Attention[issue] = []Finding{}
	}
}

func (o *Overview) flag(issue Issue, name, format string, args ...any) {
	o.Attention[issue] = append(o.Attention[issue], Finding{issue, name, fmt.Sprintf(format, args...)})
}

// ReadOverview fails only if nothing can be read.
func ReadOverview(ctx context.Context, company *estate.Company, window metrics.Window) (*Overview, error) {
	awaitDevices := gather.Part(ctx, "the devices", func() ([]estate.Owned, error) { return company.OwnedDevices(ctx) })
	awaitCollectors, awaitSubnets := company.StartList(ctx, estate.Collectors), company.StartList(ctx, estate.Subnets)
	awaitSummary := gather.Part(ctx, "CPU, memory, reboots and silent devices", func() (metrics.Summary, error) { return metrics.Summarize(ctx, company, metrics.SNMP, "", window) })

	o := &Overview{Attention: map[Issue][]Finding{}}
	devices, devicesErr := awaitDevices()
	summary, summaryErr := awaitSummary()
	summary.Items = slices.DeleteFunc(summary.Items, func(item metrics.Item) bool { return item.Device != "" })
	if summaryErr == nil {
		o.TopCPU = o.judgeLoad(ctx, summary, HighCPU, "topCpu", metrics.CPU)
		o.TopMemory = o.judgeLoad(ctx, summary, HighMemory, "topMemory", metrics.Memory)
	}
	if summaryErr == nil && devicesErr == nil {
		o.judgeSilence(ctx, window, devices, summary)
		o.judgeReboots(ctx, window, devices, summary)
	}
	subnets, subnetsErr := awaitSubnets()
	if subnetsErr == nil {
		o.judgeSubnets(subnets)
	}
	if devicesErr == nil {
		o.judgeDevices(devices)
	}
	collectors, collectorsErr := awaitCollectors()
	if collectorsErr == nil {
		o.judgeCollectors(collectors)
	}
	if devicesErr != nil && summaryErr != nil && subnetsErr != nil && collectorsErr != nil {
		return nil, devicesErr
	}
	caveat.Add(ctx, caveat.Method.About("overview", "Lumics has no alerts or up/down state; this is worked out from records and SNMP samples."))
	return o, nil
}

// judgeLoad flags the busy devices, and returns the busiest.
func (o *Overview) judgeLoad(ctx context.Context, summary metrics.Summary, issue Issue, part, property string) []Load {
	if !slices.Contains(summary.Properties(), property) {
		caveat.Add(ctx, caveat.Unjudged.About(property, "Missing: %s, since no device has %s in this window.", part, property).Advising(remedy.FindMetric))
		return nil
	}
	o.checked(issue)
	loads := []Load{}
	for _, item := range summary.Items {
		if average, known := item.Number(property + ".avg"); known {
			loads = append(loads, Load{item.Name, average, optional(item.Number(property + ".max"))})
		}
	}
	slices.SortFunc(loads, func(a, b Load) int { return cmp.Or(cmp.Compare(b.Average, a.Average), cmp.Compare(a.Name, b.Name)) })
	for _, load := range loads {
		if load.Average >= busyPercent {
			o.flag(issue, load.Name, "average %g%%", words.Round(load.Average))
		}
	}
	return loads[:min(len(loads), topCount)]
}

func optional(value float64, known bool) *float64 {
	if !known {
		return nil
	}
	return &value
}

func (o *Overview) judgeSilence(ctx context.Context, window metrics.Window, devices []estate.Owned, summary metrics.Summary) {
	heard := map[string]bool{}
	for _, item := range summary.Items {
		heard[item.ID] = len(item.Values) > 0
	}
	longEnough := window.Length() > pollSlack
	if longEnough {
		o.checked(Silent)
	} else {
		caveat.Add(ctx, caveat.Unjudged.About("silent devices", "Missing: silent devices, since the window is shorter than a few polls. Use a lookback of 15m or more."))
	}
	withoutSNMP := 0
	for _, device := range devices {
		created, _ := device.Time("createdAt")
		switch {
		case estate.Disabled(device.Record) || device.Get("maintenanceMode").Bool() || created.After(window.To.Add(-pollSlack)):
		case !estate.Polls(device.Record, metrics.SNMP):
			withoutSNMP++
		case longEnough && !heard[device.ID()]:
			o.flag(Silent, device.Text("name"), "polled at %s, but no SNMP samples in the window", device.Text("ipAddress"))
		}
	}
	if withoutSNMP > 0 {
		caveat.Add(ctx, caveat.Method.About("devices without SNMP", "%s without SNMP cannot be judged.", words.Count(withoutSNMP, "device")))
	}
}

func (o *Overview) judgeReboots(ctx context.Context, window metrics.Window, devices []estate.Owned, summary metrics.Summary) {
	if !slices.Contains(summary.Properties(), metrics.Uptime) {
		caveat.Add(ctx, caveat.Unjudged.About("reboots", "Missing: reboots, since no device has %s in this window.", metrics.Uptime))
		return
	}
	o.checked(Rebooted)
	byID := map[string]estate.Owned{}
	for _, device := range devices {
		byID[device.ID()] = device
	}
	for _, found := range findReboots(ctx, window, summary.Items, byID) {
		if found.at.IsZero() {
			o.flag(Rebooted, found.device.Text("name"), "within the window")
		} else {
			o.flag(Rebooted, found.device.Text("name"), "about %s", record.Stamp(found.at.Round(time.Minute)))
		}
	}
}
