package insight

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/query"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/base/remedy"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/network/ipam"
	"github.com/lumics-mcp/lumics-mcp/internal/network/metrics"
	"github.com/lumics-mcp/lumics-mcp/internal/render"
)

const (
	// busyPercent is the average CPU or memory from which a device needs attention.
	busyPercent = 90
	topCount    = 5
	maxPerIssue = 8
	maxGroups   = 12
)

// issues are what can need attention, the most urgent first.
var issues = []string{"silent", "rebooted", "highCpu", "highMemory", "collectorNeedsRestart", "collectorOutdated", "subnetNearlyFull", "disabled", "inMaintenance"}

type overview struct {
	ctx     context.Context
	company *estate.Company
	window  metrics.Window
	// attention has an entry, if an empty one, for each issue that could be checked.
	attention map[string][]record.Record
	facts     []record.Field
	sections  []render.Section
}

func (o *overview) checked(names ...string) {
	for _, name := range names {
		o.attention[name] = []record.Record{}
	}
}

func (o *overview) flag(issue, name, format string, args ...any) {
	o.attention[issue] = append(o.attention[issue], record.Of(set("issue", issue), set("name", name), set("detail", fmt.Sprintf(format, args...))))
}

// Overview says how the network is, with what needs attention first.
func Overview(ctx context.Context, company *estate.Company, window metrics.Window) (render.Report, error) {
	awaitDevices := part(ctx, "the devices", func() ([]estate.Owned, error) { return company.OwnedDevices(ctx) })
	awaitCollectors, awaitSubnets := listPart(ctx, company, estate.Collectors), listPart(ctx, company, estate.Subnets)
	awaitSummary := part(ctx, "CPU, memory, reboots and silent devices", func() (metrics.Summary, error) { return metrics.Summarize(ctx, company, snmp, "", window) })

	o := overview{ctx: ctx, company: company, window: window, attention: map[string][]record.Record{}}
	devices, devicesErr := awaitDevices()
	summary, summaryErr := awaitSummary()
	if summary.Items = ownItems(summary); summaryErr == nil {
		o.load(summary, "highCpu", "topCpu", cpu)
		o.load(summary, "highMemory", "topMemory", memory)
	}
	if summaryErr == nil && devicesErr == nil {
		o.polling(ctx, devices, summary)
	}
	subnets, subnetsErr := awaitSubnets()
	if subnetsErr == nil {
		o.subnets(subnets)
	}
	if devicesErr == nil {
		o.inventory(devices)
	}
	collectors, collectorsErr := awaitCollectors()
	if collectorsErr == nil {
		o.collectors(collectors)
	}
	if devicesErr != nil && summaryErr != nil && subnetsErr != nil && collectorsErr != nil {
		return render.Report{}, devicesErr
	}
	caveat.Add(ctx, caveat.Method.About("overview", "Lumics has no alerts or up/down state; this is worked out from records and SNMP samples."))
	return o.report(), nil
}

// ownItems leaves out a summary's components.
func ownItems(summary metrics.Summary) []record.Record {
	return slices.DeleteFunc(summary.Items, func(item record.Record) bool { return item.Text("device") != "" })
}

func (o *overview) report() render.Report {
	var rows []record.Record
	var counts []record.Field
	total := 0
	for _, issue := range issues {
		if found, checked := o.attention[issue]; checked {
			counts, rows, total = append(counts, set(issue, len(found))), append(rows, found[:min(len(found), maxPerIssue)]...), total+len(found)
		}
	}
	if len(rows) < total {
		caveat.Add(o.ctx, caveat.Method.About("attention", "attention names the first %d of each issue, and counts has the totals.", maxPerIssue))
	}
	return render.Report{
		Summary:  fmt.Sprintf("Overview of %s: %d to look at", o.window, total),
		Facts:    record.Of(append([]record.Field{set("counts", record.Of(counts...))}, o.facts...)...),
		Sections: append([]render.Section{{Name: "attention", Rows: rows}}, o.sections...),
	}
}

func (o *overview) load(summary metrics.Summary, issue, section, property string) {
	if !slices.Contains(summary.Properties(), property) {
		caveat.Add(o.ctx, caveat.Unjudged.About(property, "Missing: %s, since no device has %s in this window.", section, property).Advising(remedy.FindMetric))
		return
	}
	o.checked(issue)
	var top []record.Record
	for _, item := range query.Sorted(summary.Items, property+".avg", true) {
		average, peak := item.Get(property+".avg"), item.Get(property+".max")
		if average.Exists() && len(top) < topCount {
			top = append(top, record.Of(set("name", item.Text("name")), figure("avg", average), figure("max", peak)))
		}
		if average.Num >= busyPercent {
			o.flag(issue, item.Text("name"), "average %g%%", render.Round(average.Num))
		}
	}
	o.sections = append(o.sections, render.Section{Name: section, Rows: top})
}

func (o *overview) polling(ctx context.Context, devices []estate.Owned, summary metrics.Summary) {
	byID, heard := map[string]estate.Owned{}, map[string]bool{}
	for _, item := range summary.Items {
		heard[item.ID()] = slices.ContainsFunc(summary.Columns, func(column string) bool { return item.Get(column).Exists() })
	}
	judgeSilence, withoutSNMP := o.window.Length() > pollSlack, 0
	if judgeSilence {
		o.checked("silent")
	} else {
		caveat.Add(o.ctx, caveat.Unjudged.About("silent devices", "Missing: silent devices, since the window is shorter than a few polls. Use a lookback of 15m or more."))
	}
	for _, device := range devices {
		byID[device.ID()] = device
		created, _ := device.Time("createdAt")
		switch {
		case isOff(device.Get("enabled")) || device.Get("maintenanceMode").Bool() || created.After(o.window.To.Add(-pollSlack)):
		case !polls(device.Record, snmp):
			withoutSNMP++
		case judgeSilence && !heard[device.ID()]:
			o.flag("silent", device.Text("name"), "polled at %s, but no SNMP samples in the window", device.Text("ipAddress"))
		}
	}
	if withoutSNMP > 0 {
		caveat.Add(o.ctx, caveat.Method.About("devices without SNMP", "%s without SNMP cannot be judged.", words.Count(withoutSNMP, "device")))
	}
	if !slices.Contains(summary.Properties(), uptime) {
		caveat.Add(o.ctx, caveat.Unjudged.About("reboots", "Missing: reboots, since no device has %s in this window.", uptime))
		return
	}
	o.checked("rebooted")
	for _, found := range findReboots(ctx, o.company, o.window, summary.Items, byID) {
		if found.at.IsZero() {
			o.flag("rebooted", found.device.Text("name"), "within the window")
		} else {
			o.flag("rebooted", found.device.Text("name"), "about %s", record.Stamp(found.at.Round(time.Minute)))
		}
	}
}

func (o *overview) inventory(devices []estate.Owned) {
	o.checked("disabled", "inMaintenance")
	records := make([]record.Record, len(devices))
	for i, device := range devices {
		if records[i] = device.Record; isOff(device.Get("enabled")) {
			o.flag("disabled", device.Text("name"), "not polled")
		}
		if device.Get("maintenanceMode").Bool() {
			o.flag("inMaintenance", device.Text("name"), "%s", device.Text("maintenanceType"))
		}
	}
	o.facts = append(o.facts, set("devices", len(devices)))
	for _, by := range [][2]string{{"byType", "deviceType"}, {"bySite", "location"}} {
		groups := query.Count(records, by[1])
		if len(groups) > maxGroups {
			rest := len(devices)
			for _, group := range groups[:maxGroups-1] {
				rest -= int(group.Get("count").Int())
			}
			groups = append(groups[:maxGroups-1], record.Of(set(by[1], fmt.Sprintf("(%d others)", len(groups)-maxGroups+1)), set("count", rest)))
		}
		o.sections = append(o.sections, render.Section{Name: by[0], Rows: groups})
	}
}

func (o *overview) collectors(collectors []record.Record) {
	o.checked("collectorNeedsRestart", "collectorOutdated")
	o.facts = append(o.facts, set("collectors", len(collectors)))
	byVersion := query.Sorted(collectors, "version", true)
	for _, collector := range byVersion {
		if since, dated := collector.Time("needsRestart"); dated {
			o.flag("collectorNeedsRestart", collector.Text("name"), "since %s", record.Stamp(since))
		} else if collector.Get("needsRestart").Bool() {
			o.flag("collectorNeedsRestart", collector.Text("name"), "")
		}
		if version, newest := collector.Text("version"), byVersion[0].Text("version"); version != "" && version != newest {
			o.flag("collectorOutdated", collector.Text("name"), "version %s; the newest here is %s", version, newest)
		}
	}
}

func (o *overview) subnets(subnets []record.Record) {
	o.checked("subnetNearlyFull")
	o.facts = append(o.facts, set("subnets", len(subnets)))
	share := func(subnet record.Record) float64 {
		return subnet.Get("usedCount").Num / subnet.Get("addressCount").Num
	}
	// A point-to-point link is full by design.
	counted := slices.DeleteFunc(query.Sorted(subnets, "network", false), func(subnet record.Record) bool { return subnet.Get("addressCount").Num <= 4 })
	slices.SortStableFunc(counted, func(a, b record.Record) int { return cmp.Compare(share(b), share(a)) })
	var fullest []record.Record
	for _, subnet := range counted {
		label, used, size := estate.Subnet.Label(subnet), subnet.Get("usedCount").Int(), subnet.Get("addressCount").Int()
		if len(fullest) < topCount {
			fullest = append(fullest, record.Of(set("subnet", label), set("description", subnet.Text("description")), set("used", used), set("size", size), set("percent", render.Round(100*share(subnet)))))
		}
		if share(subnet) >= ipam.NearlyFull {
			o.flag("subnetNearlyFull", label, "%d of %d used", used, size)
		}
	}
	o.sections = append(o.sections, render.Section{Name: "fullestSubnets", Rows: fullest})
}
