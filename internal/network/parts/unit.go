package parts

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/remedy"
	"github.com/lumics-mcp/lumics-mcp/internal/base/role"
	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/metrics"
)

const (
	// worthDoubting is the share of its speed from which a link's traffic would lead to a finding, if the unit were right.
	worthDoubting = 0.5
	// leastBeyond is how many links must seem to carry more than their speed before the unit is doubted, and not their speeds.
	leastBeyond = 3
	// leastToTrust is how many links must keep to their speed before the unit is not tested again.
	leastToTrust = 100
	unitDevices  = 4
	unitWindow   = 30 * 24 * time.Hour
)

// settleUnit tests that traffic is in octets, before any link is called busy. No link carries
// more than its speed, so if a month's peaks do as octets and do not as bits, they are bits.
func (l *Links) settleUnit(ctx context.Context, all []Link) {
	wanted := l.Wanted(role.TrafficIn, role.TrafficOut)
	if wanted.Metrics == nil || wanted.Metrics[0].Overridden() || wanted.Metrics[0].Name.Unit != "" || wanted.Metrics[0].MeasuredIn() != role.OctetsPerSecond {
		return
	}
	peaks := map[string]float64{}
	all = slices.DeleteFunc(slices.Clone(all), func(link Link) bool { return link.Speed == 0 })
	for _, link := range all {
		_, peaks[link.ID] = l.highestShare(link)
	}
	slices.SortFunc(all, func(a, b Link) int { return cmp.Compare(peaks[b.ID], peaks[a.ID]) })
	if len(all) == 0 || peaks[all[0].ID] < worthDoubting {
		return
	}
	if !fitOnlyAsBits(peaks) {
		l.addMonth(ctx, wanted, all, peaks)
	}
	unit := role.OctetsPerSecond
	if fitOnlyAsBits(peaks) {
		unit = role.BitsPerSecond
		caveat.Add(ctx, caveat.Method.About(l.ItemType, "Read as octets, links would carry more than their speed, so traffic is read as bits a second.").Advising(remedy.SetUnit))
	}
	for _, metric := range wanted.Metrics {
		metric.Name.Unit, metric.Meaning.Unit = unit, unit
		l.Roles[metric.Role] = metric
	}
	if ctx.Err() == nil && (unit == role.BitsPerSecond || len(all) >= leastToTrust && l.Grid.Route != metrics.ByDevice) {
		metrics.LearnUnit(l.scope.company, l.Module, unit, wanted.Metrics...)
	}
}

// addMonth raises each link's peak to that of the last month, as far as that can be read.
func (l *Links) addMonth(ctx context.Context, wanted metrics.Wanted, busiestFirst []Link, peaks map[string]float64) {
	now := l.scope.company.Now().Truncate(time.Second)
	sweep := metrics.Sweep{
		Module: l.Module, Wanted: []metrics.Wanted{wanted}, Windows: []when.Window{{From: now.Add(-unitWindow), To: now}},
		MostDevices: unitDevices, ByDevice: l.Grid.Route == metrics.ByDevice,
	}
	chosen := map[string]bool{}
	for _, link := range busiestFirst {
		if device, _ := l.scope.Device(link.Device); !chosen[link.Device] {
			chosen[link.Device], sweep.Devices = true, append(sweep.Devices, device)
		}
	}
	month := Links{&Components{Kind: l.Kind}}
	month.Grid = sweep.Read(ctx, l.scope.company)[0]
	for _, link := range busiestFirst {
		if link.Row = month.Grid.Rows[link.ID]; link.Row != nil {
			_, peak := month.highestShare(link)
			peaks[link.ID] = max(peaks[link.ID], peak)
		}
	}
}

// fitOnlyAsBits takes each link's peak as a share of its speed. A few wrong speeds must not pass for a wrong unit.
func fitOnlyAsBits(peaks map[string]float64) bool {
	var active, beyond, fullAsBits, beyondAsBits int
	for _, peak := range peaks {
		switch {
		case peak > 8*beyondSpeed:
			beyondAsBits++
		case peak > 8*0.9 && peak < 8*1.02:
			fullAsBits++
		}
		if peak > beyondSpeed {
			beyond++
		}
		if peak > 0 {
			active++
		}
	}
	return beyondAsBits <= beyond/10 && (beyond >= max(leastBeyond, active/100) || fullAsBits > 0 && beyond >= leastBeyond)
}
