package health

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/gather"
	"github.com/lumics-mcp/lumics-mcp/internal/base/naming"
	"github.com/lumics-mcp/lumics-mcp/internal/base/note"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/network/rules"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/source"
)

const topCount = 5

// Load is a device's use of CPU or memory, in percent.
type Load struct {
	Name     string   `json:"name"`
	Average  float64  `json:"avg"`
	Peak     *float64 `json:"max,omitzero"`
	DeviceID string   `json:"deviceId" table:"unlisted"`
}

// Overview is how the network is. A part that could not be read is nil.
type Overview struct {
	*Assessment
	TopCPU, TopMemory []Load
	*Inventory
}

// ReadOverview fails only if nothing can be read.
func ReadOverview(ctx context.Context, company *estate.Company, scope estate.Scope, q Question) (*Overview, error) {
	inventory, judgeRecords := startInventory(ctx, company, q.Memory)
	devices, devicesErr := gather.Part(ctx, "the devices", func() ([]estate.Owned, error) { return company.DevicesIn(ctx, scope) })()
	if devicesErr != nil && !scope.Whole() {
		return nil, devicesErr
	}
	o := &Overview{Assessment: Assess(ctx, source.New(ctx, company, devices), q), Inventory: inventory}
	o.TopCPU, o.TopMemory = o.busiest(rules.HighCPU), o.busiest(rules.HighMemory)
	if devicesErr == nil {
		o.judgeDevices(devices)
	}
	inScope := o.Devices
	if scope.Whole() {
		inScope = nil
	}
	if !judgeRecords(inScope) && devicesErr != nil {
		return nil, devicesErr
	}
	if company.Now().Sub(q.Window.To) > time.Hour {
		caveat.Add(ctx, caveat.Method.Of("records", note.RecordsAsNow{}))
	}
	return o, nil
}

// Counts gives how many devices, components or records have each issue, with or without those that are set aside.
// A device in an outage counts once, under the outage's issue.
func (o *Overview) Counts(withAside bool) map[rules.Issue]int {
	counts, seen := map[rules.Issue]int{}, map[[2]string]bool{}
	for _, in := range o.Incidents {
		for _, e := range in.Members {
			issue := e.Issue()
			if e.Check.Reach == rules.Outage {
				issue = in.Issue()
			}
			if key := [2]string{string(issue), e.ID}; (!e.Planned || e.Check.Muted) && (withAside || e.Aside() == "") && !seen[key] {
				counts[issue], seen[key] = counts[issue]+1, true
			}
		}
	}
	for _, f := range o.Findings {
		if withAside || f.Aside() == "" {
			counts[f.Issue]++
		}
	}
	return counts
}

// busiest ranks devices by the mean of a rule's role.
func (o *Overview) busiest(rule *rules.Rule) []Load {
	if !o.Judged[rule] {
		return nil
	}
	loads := []Load{}
	for _, item := range o.Items {
		if figure := item.Over(rule.Needs[0], item.AsOf(o.Window)); figure.Known() {
			loads = append(loads, Load{item.Device.Name, figure.Mean, known(figure.Max), item.Device.ID})
		}
	}
	slices.SortFunc(loads, func(a, b Load) int { return cmp.Or(cmp.Compare(b.Average, a.Average), naming.Compare(a.Name, b.Name)) })
	return loads[:min(len(loads), topCount)]
}
