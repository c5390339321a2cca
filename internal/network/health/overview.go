// Package health judges how the network and its devices are doing.
package health

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/gather"
	"github.com/lumics-mcp/lumics-mcp/internal/base/task"
	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/network/events"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/metrics"
)

const (
	topCount = 5
	// overviewDevices bounds the devices read one by one, where no estate-wide route works.
	overviewDevices = 30
	// siteDevices is the largest scope that is read whole all the same.
	siteDevices = 60
)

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
	MaintenanceOverdue    Issue = "maintenanceOverdue"
	InMaintenance         Issue = "inMaintenance"
)

// Issues has the most urgent first.
var Issues = []Issue{
	Silent, Unreachable, NotOK, LinkDown, Rebooted, Saturated, HighCPU, HighMemory, VolumeFull, PollingGap,
	WasUnreachable, PacketLoss, LinkWasDown, LinkErrors, LinkDiscards, Slow, WasNotOK, Bursts,
	CollectorNeedsRestart, CollectorOutdated, SubnetNearlyFull, Disabled, InMaintenance,
}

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
	Verdict Verdict
	// Events are the devices' reboots, gaps and spikes.
	Events []events.Event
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
func ReadOverview(ctx context.Context, company *estate.Company, scope estate.Scope, window when.Window) (*Overview, error) {
	return readOverview(ctx, company, scope, window, overviewParts, overviewRequests)
}

// ReadFineOverview spends more requests, so that its Events can stand in a timeline.
func ReadFineOverview(ctx context.Context, company *estate.Company, scope estate.Scope, window when.Window) (*Overview, error) {
	return readOverview(ctx, company, scope, window, events.FineParts(window), 2*overviewRequests)
}

func readOverview(ctx context.Context, company *estate.Company, scope estate.Scope, window when.Window, parts, requests int) (*Overview, error) {
	awaitDevices := gather.Part(ctx, "the devices", func() ([]estate.Owned, error) { return company.DevicesIn(ctx, scope) })
	awaitCollectors, awaitSubnets := company.StartList(ctx, estate.Collectors), company.StartList(ctx, estate.Subnets)
	awaitScreen := gather.Part(ctx, "CPU, memory, reboots and silent devices", func() (*events.Screen, error) { return events.ReadScreen(ctx, company, window, parts) })

	o := &Overview{Attention: map[Issue][]Finding{}}
	devices, devicesErr := awaitDevices()
	if devicesErr != nil && !scope.Whole() {
		return nil, devicesErr
	}
	awaitVerdict := task.Start(func() (verdict Verdict, _ error) {
		if devicesErr == nil {
			check := Check{Areas: Areas, Devices: devices, Window: window, Brief: true}
			if len(devices) > siteDevices {
				check.MostDevices = overviewDevices
			}
			verdict = check.Run(ctx, company)
		}
		return verdict, nil
	})
	screen, screenErr := awaitScreen()
	if screenErr == nil && !scope.Whole() {
		screen.Keep(devices)
	}
	var found []events.Event
	if screenErr == nil && devicesErr == nil {
		found = screen.Find(ctx, events.Search{Devices: events.Polled(ctx, devices), Budget: events.NewBudget(requests)})
		o.Events = append([]events.Event{}, found...)
		o.judgePolling(ctx, screen, found)
	}
	if screenErr == nil {
		metrics.NoteServed(ctx, window, screen.Slices[events.Exact].Served, company.Now())
		o.TopCPU = o.judgeLoad(ctx, screen, found, HighCPU, "topCpu", metrics.CPU)
		o.TopMemory = o.judgeLoad(ctx, screen, found, HighMemory, "topMemory", metrics.Memory)
	}
	o.Verdict, _ = awaitVerdict()
	o.addVerdict(o.Verdict)
	subnets, subnetsErr := awaitSubnets()
	if subnetsErr == nil && scope.Whole() {
		o.judgeSubnets(ctx, subnets)
	}
	if devicesErr == nil {
		o.judgeDevices(devices)
	}
	collectors, collectorsErr := awaitCollectors()
	if collectorsErr == nil {
		o.judgeCollectors(collectors, func(id string) bool {
			return scope.Whole() || slices.ContainsFunc(devices, func(device estate.Owned) bool { return device.Ref("collector") == id })
		})
	}
	if devicesErr != nil && screenErr != nil && subnetsErr != nil && collectorsErr != nil {
		return nil, devicesErr
	}
	if company.Now().Sub(window.To) > time.Hour {
		caveat.Add(ctx, caveat.Method.About("records", "Collectors, subnets, maintenance and disabled devices are as they are now, since Lumics keeps no history of them."))
	}
	caveat.Add(ctx, caveat.Method.About("overview", "Lumics has no alerts; this is worked out from records and samples, whose units are assumed."))
	return o, nil
}

func (o *Overview) addVerdict(verdict Verdict) {
	for _, area := range verdict.Judged {
		o.checked(area.Issues()...)
	}
	for _, c := range verdict.Troubled() {
		detail := c.Detail
		if c.Alias != "" {
			detail += " (" + c.Alias + ")"
		}
		o.flag(c.Issue, strings.TrimSpace(c.Device+" "+c.Item), "%s", detail)
	}
}
