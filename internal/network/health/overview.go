// Package health judges how the network and its devices are doing.
package health

import (
	"context"
	"fmt"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/gather"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/network/events"
	"github.com/lumics-mcp/lumics-mcp/internal/network/metrics"
)

const topCount = 5

type Issue string

const (
	Silent                Issue = "silent"
	Rebooted              Issue = "rebooted"
	PollingGap            Issue = "pollingGap"
	HighCPU               Issue = "highCpu"
	HighMemory            Issue = "highMemory"
	CollectorNeedsRestart Issue = "collectorNeedsRestart"
	CollectorOutdated     Issue = "collectorOutdated"
	SubnetNearlyFull      Issue = "subnetNearlyFull"
	Disabled              Issue = "disabled"
	InMaintenance         Issue = "inMaintenance"
)

// Issues has the most urgent first.
var Issues = []Issue{Silent, Rebooted, HighCPU, HighMemory, PollingGap, CollectorNeedsRestart, CollectorOutdated, SubnetNearlyFull, Disabled, InMaintenance}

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
	id      string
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
	awaitScreen := gather.Part(ctx, "CPU, memory, reboots and silent devices", func() (*events.Screen, error) { return events.ReadScreen(ctx, company, window, overviewParts) })

	o := &Overview{Attention: map[Issue][]Finding{}}
	devices, devicesErr := awaitDevices()
	screen, screenErr := awaitScreen()
	var found []events.Event
	if screenErr == nil && devicesErr == nil {
		found = findEvents(ctx, screen, devices)
		o.judgePolling(ctx, screen, found)
	}
	if screenErr == nil {
		metrics.NoteServed(ctx, window, screen.Slices[events.Exact].Served)
		o.TopCPU = o.judgeLoad(ctx, screen, found, HighCPU, "topCpu", metrics.CPU)
		o.TopMemory = o.judgeLoad(ctx, screen, found, HighMemory, "topMemory", metrics.Memory)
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
	if devicesErr != nil && screenErr != nil && subnetsErr != nil && collectorsErr != nil {
		return nil, devicesErr
	}
	caveat.Add(ctx, caveat.Method.About("overview", "Lumics has no alerts or up/down state; this is worked out from records and SNMP samples."))
	return o, nil
}
