package health

import (
	"context"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/gather"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/base/role"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/network/events"
	"github.com/lumics-mcp/lumics-mcp/internal/network/parts"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/metrics"
)

const (
	slowMs = 150
	// outageRequests bounds the series read to time the outages of one check.
	outageRequests = 2 * closerLooks
)

func (k *checker) reachability(_ context.Context, v *metrics.Vocabulary) []judge {
	pings := parts.KindOf(v, estate.DeviceItem)
	wanted := pings.Wanted(role.Loss, role.RoundTrip)
	if wanted.Metrics == nil {
		return nil
	}
	return []judge{{Reachability, wanted, func(ctx context.Context, sweep metrics.Sweep, grid *metrics.Grid) ([]Condition, string) {
		return k.judgePings(ctx, pings, sweep, grid), assumed(wanted.Metrics...) + " Availability leaves out time with no samples."
	}}}
}

func (k *checker) judgePings(ctx context.Context, pings parts.Kind, sweep metrics.Sweep, grid *metrics.Grid) (found []Condition) {
	pings.Grid = grid
	var silent []string
	outages := map[string]bool{}
	for _, device := range sweep.Devices {
		row := grid.Row(device.ID())
		loss, trip := pings.Figure(row, role.Loss, 0), pings.Figure(row, role.RoundTrip, 0)
		if !loss.Known() && !trip.Known() {
			if grid.Covered == nil || grid.Covered[device.ID()] {
				silent = append(silent, device.Text("name"))
			}
			continue
		}
		c := conditionOf(parts.OfDevice(device))
		c.Loss, c.RoundTripMs, c.weight = known(loss.Avg), known(trip.Avg), orZero(trip.Avg)
		switch {
		case loss.Avg >= events.TotalLoss:
			c.Availability, c.RoundTripMs = new(0.0), nil
			c.raise(Unreachable, k.Window.Length().Seconds(), "no reply in the whole window")
		case loss.Max >= events.TotalLoss:
			// A poll with no reply may count as a round trip of 0, which spoils the average.
			c.Availability, c.RoundTripMs, c.weight, outages[device.ID()] = new(100-loss.Avg), nil, loss.Avg, true
		case loss.Known():
			c.Availability = new(100.0)
			judgeLoss(&c, loss)
		}
		if trip.Avg > slowMs {
			c.raise(Slow, trip.Avg, "%.0f ms", trip.Avg)
		} else if trip.Max > slowMs {
			c.raise(Slow, trip.Avg, "up to %.0f ms", trip.Max)
		}
		found = append(found, c)
	}
	k.timeOutages(ctx, pings.Roles[role.Loss], found, outages)
	if silent != nil {
		code := caveat.Method
		if found == nil {
			code = caveat.Unjudged
		}
		caveat.Add(ctx, code.About("ping", "No ping samples in this window, and so not judged: %s.", words.Some(silent, 5)))
	}
	for what, needed := range map[string]role.Role{"loss and availability": role.Loss, "round trips": role.RoundTrip} {
		if metric := pings.Roles[needed]; !metric.Known() || found != nil && !grid.Has(metric.Property) {
			caveat.Add(ctx, caveat.Unjudged.About("ping", "Not judged: %s, for lack of a metric.", what))
		}
	}
	return found
}

func judgeLoss(c *Condition, loss metrics.Figure) {
	if loss.Avg > events.LossPercent {
		c.raise(PacketLoss, loss.Avg, "%.0f%% loss", loss.Avg)
	} else if loss.Max > events.LossPercent {
		c.raise(PacketLoss, loss.Avg, "up to %.0f%% loss", loss.Max)
	}
}

// timeOutages reads the devices that lost every ping of some poll, the worst first, to tell for how long and whether they are back.
func (k *checker) timeOutages(ctx context.Context, loss metrics.Metric, found []Condition, outages map[string]bool) {
	budget := events.NewBudget(outageRequests)
	timed := map[string][]events.Event{}
	for _, result := range gather.Each(ctx, k.suspects(found, closerLooks, func(c Condition) bool { return outages[c.deviceID] }), gather.Options{}, func(ctx context.Context, device estate.Owned) ([]events.Event, error) {
		return events.OutagesOf(ctx, device, loss, k.Window, budget)
	}) {
		timed[result.Item.ID()] = result.Value
	}
	untimed := 0
	for i := range found {
		c, spells := &found[i], timed[found[i].deviceID]
		if !outages[c.deviceID] {
			continue
		}
		if spells == nil {
			untimed++
			c.raise(WasUnreachable, *c.Loss, "no reply at some time, %g%% loss in all", words.Round(*c.Loss))
			continue
		}
		var down time.Duration
		for _, spell := range spells {
			down += spell.Length()
		}
		device, _ := k.scope.Device(c.deviceID)
		*c.Availability = max(*c.Availability, 100*(1-down.Seconds()/k.lifeInWindow(device.Record).Seconds()))
		switch last := spells[len(spells)-1]; {
		case last.Ongoing:
			c.raise(Unreachable, last.Length().Seconds(), "no reply %s", timeOf(spells))
		case down >= events.LeastGap-time.Minute:
			c.raise(WasUnreachable, *c.Loss, "no reply %s", timeOf(spells))
		default:
			c.raise(PacketLoss, *c.Loss, "no reply %s", timeOf(spells))
		}
	}
	if untimed > 0 {
		caveat.Add(ctx, caveat.Unjudged.About("ping", "Not judged: whether %s with wasUnreachable answer again. Their availability is a lower bound.", words.Count(untimed, "device")))
	}
}

func (k *checker) lifeInWindow(device record.Record) time.Duration {
	if created, _ := device.Time("createdAt"); created.After(k.Window.From) && created.Before(k.Window.To) {
		return k.Window.To.Sub(created)
	}
	return k.Window.Length()
}
