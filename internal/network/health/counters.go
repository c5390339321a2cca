package health

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/remedy"
	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
	"github.com/lumics-mcp/lumics-mcp/internal/network/parts"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/metrics"
)

const (
	ticksPerSecond = 100
	// restartedPace is a pace that no timing of polls explains.
	restartedPace = 1.25
)

// correctEstimates mends the rates that were estimated from counters' means and peaks. Uptime is a counter
// whose rate is known, so its pace shows how far off a device's estimates are, as when it missed polls.
// After a restart they mean nothing, and are dropped. It returns the devices of which that is so.
func (k *checker) correctEstimates(ctx context.Context, links *parts.Links, grid *metrics.Grid, all []parts.Link) (spoiled map[string]bool) {
	uptimes := metrics.NewGrid([]string{metrics.Uptime}, []when.Window{k.Window}, k.company.Now())
	if uptimes.ReadSummaries(ctx, k.company, metrics.SNMP, "") != nil || !uptimes.Has(metrics.Uptime) {
		caveat.Add(ctx, caveat.Unjudged.About(links.ItemType, "Not judged: whether restarts or missed polls spoiled the rates that were estimated from counters."))
		return nil
	}
	span := uptimes.Slices[0].HalfSpan()
	samePolls := (span - grid.Slices[0].HalfSpan()).Abs() < time.Minute
	spoiled = map[string]bool{}
	for _, link := range all {
		uptime := uptimes.Series(uptimes.Row(link.Device), metrics.Uptime)[0]
		switch pace := (uptime.Max - uptime.Avg) / ticksPerSecond / span.Seconds(); {
		case pace > restartedPace || pace == 0 || !samePolls && pace < 1/restartedPace:
			spoiled[link.Device] = true
			grid.ScaleRates(link.Row, math.NaN())
		case samePolls && uptime.Known():
			grid.ScaleRates(link.Row, 1/pace)
		}
	}
	return spoiled
}

// noteEstimates says what the estimates that were not read again leave open.
func noteEstimates(ctx context.Context, itemType string, all []parts.Link, spoiled map[string]bool) {
	var unread []string
	for _, link := range all {
		if spoiled[link.Device] && !link.Row.Exact {
			unread = append(unread, link.DeviceName)
		}
	}
	slices.Sort(unread)
	if unread = slices.Compact(unread); unread != nil {
		caveat.Add(ctx, caveat.Unjudged.About(itemType, "Not judged: the traffic of %s, whose counters restarted or have too few samples.", words.Some(unread, 3)).Advising(remedy.NarrowScope))
	}
	caveat.Add(ctx, caveat.Method.About(itemType, "Rates are estimated from counters, which hides bursts."))
}
