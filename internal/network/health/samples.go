package health

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/naming"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/base/remedy"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
	"github.com/lumics-mcp/lumics-mcp/internal/network/events"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/metrics"
)

const (
	// overviewParts and overviewRequests keep an overview to a few rounds of requests.
	overviewParts    = 2
	overviewRequests = 24
)

// latestFirst gives each device's events of one sort, with the devices whose last one ended latest first.
func latestFirst(all []events.Event, keep func(events.Event) bool) (byDevice [][]events.Event) {
	index := map[string]int{}
	for _, e := range all {
		if !keep(e) {
			continue
		}
		if _, seen := index[e.Device.ID()]; !seen {
			index[e.Device.ID()], byDevice = len(byDevice), append(byDevice, nil)
		}
		byDevice[index[e.Device.ID()]] = append(byDevice[index[e.Device.ID()]], e)
	}
	slices.SortStableFunc(byDevice, func(a, b []events.Event) int { return b[len(b)-1].End.Compare(a[len(a)-1].End) })
	return byDevice
}

func minute(at time.Time) string { return record.Stamp(at.Round(time.Minute)) }

// timeOf words the last of a device's events.
func timeOf(all []events.Event) (text string) {
	switch e := all[len(all)-1]; {
	case e.Kind == events.Reboot:
		text = "about " + minute(e.Start)
	case e.Rough() && e.Kind == events.Spike:
		text = fmt.Sprintf("at some time from %s to %s", minute(e.Start), minute(e.End))
	case e.Ongoing:
		text = "since " + minute(e.Start)
	default:
		text = fmt.Sprintf("for %s from %s", words.Span(e.Length()), minute(e.Start))
	}
	if e := all[len(all)-1]; e.Rough() && e.Kind != events.Spike {
		text += ", give or take " + words.Span(e.Precision)
	}
	if len(all) > 1 {
		text += fmt.Sprintf(" (the last of %d)", len(all))
	}
	return text
}

func (o *Overview) judgePolling(ctx context.Context, screen *events.Screen, found []events.Event) {
	if screen.Has(metrics.Uptime) {
		o.checked(Rebooted)
		for _, reboots := range latestFirst(found, func(e events.Event) bool { return e.Kind == events.Reboot }) {
			o.flag(Rebooted, reboots[0].Device.Text("name"), "%s", timeOf(reboots))
		}
	} else {
		caveat.Add(ctx, caveat.Unjudged.About("reboots", "Missing: reboots, since no device has %s in this window.", metrics.Uptime))
	}
	if screen.Window.Length() < events.LeastGap {
		caveat.Add(ctx, caveat.Unjudged.About("silent devices", "Missing: silent devices, since the window is shorter than a few polls. Use a lookback of 15m or more."))
		return
	}
	o.checked(Silent, PollingGap)
	unplanned := func(e events.Event) bool {
		return e.Kind == events.Gap && (!e.Ongoing || !e.Device.Get("maintenanceMode").Bool())
	}
	for _, gaps := range latestFirst(found, unplanned) {
		switch last := gaps[len(gaps)-1]; {
		case last.Ongoing && last.Earlier:
			o.flag(Silent, last.Device.Text("name"), "polled at %s, but no SNMP samples in the window", last.Device.Text("ipAddress"))
		case last.Ongoing:
			o.flag(Silent, last.Device.Text("name"), "no SNMP samples %s", timeOf(gaps))
		default:
			o.flag(PollingGap, last.Device.Text("name"), "no SNMP samples %s", timeOf(gaps))
		}
	}
}

// judgeLoad flags the devices that were busy on average, then those that were for a while, and returns the busiest.
func (o *Overview) judgeLoad(ctx context.Context, screen *events.Screen, found []events.Event, issue Issue, part, property string) []Load {
	if !screen.Has(property) {
		caveat.Add(ctx, caveat.Unjudged.About(property, "Missing: %s, since no device has %s in this window.", part, property).Advising(remedy.FindMetric))
		return nil
	}
	o.checked(issue)
	loads := []Load{}
	for id, row := range screen.Rows {
		if figure := screen.Series(row, property)[events.Exact]; figure.Known() {
			loads = append(loads, Load{row.Name, figure.Avg, optional(figure.Max, !math.IsNaN(figure.Max)), id})
		}
	}
	slices.SortFunc(loads, func(a, b Load) int { return cmp.Or(cmp.Compare(b.Average, a.Average), naming.Compare(a.Name, b.Name)) })
	flagged := map[string]bool{}
	for _, load := range loads {
		if load.Average >= events.BusyPercent {
			flagged[load.id] = true
			o.flag(issue, load.Name, "average %g%%", words.Round(load.Average))
		}
	}
	for _, spikes := range latestFirst(found, func(e events.Event) bool { return e.Kind == events.Spike && e.Metric == property }) {
		last := spikes[len(spikes)-1]
		flagged[last.Device.ID()] = true
		o.flag(issue, last.Device.Text("name"), "up to %g%% %s", words.Round(last.Peak), timeOf(spikes))
	}
	for _, load := range loads {
		if found == nil && !flagged[load.id] && load.Peak != nil && *load.Peak >= events.BusyPercent {
			o.flag(issue, load.Name, "up to %g%%", words.Round(*load.Peak))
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
