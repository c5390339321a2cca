package health

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/role"
	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
	"github.com/lumics-mcp/lumics-mcp/internal/network/parts"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/metrics"
)

const (
	saturatedPercent = 90
	// mostFaults is the errors, or the discards, a second that a link may have.
	mostFaults = 2
	// wasUpWithin is how far back a link that is down must have been up to count.
	wasUpWithin = 30 * 24 * time.Hour
)

func (k *checker) interfaces(ctx context.Context, v *metrics.Vocabulary) (judges []judge) {
	for _, itemType := range v.TypesWith(role.TrafficIn, role.TrafficOut, role.State) {
		links := k.scope.Links(ctx, v, itemType)
		wanted := links.Wanted(role.TrafficIn, role.TrafficOut, role.Speed, role.ErrorsIn, role.ErrorsOut, role.DiscardsIn, role.DiscardsOut, role.State, role.AdminState)
		judges = append(judges, judge{Interfaces, wanted, func(ctx context.Context, sweep metrics.Sweep, grid *metrics.Grid) ([]Condition, string) {
			found := k.judgeLinks(ctx, links, sweep, grid)
			return found, assumed(links.Wanted(role.TrafficIn, role.TrafficOut, role.ErrorsIn, role.ErrorsOut, role.DiscardsIn, role.DiscardsOut).Metrics...)
		}})
	}
	return judges
}

func (k *checker) judgeLinks(ctx context.Context, links *parts.Links, sweep metrics.Sweep, grid *metrics.Grid) (found []Condition) {
	all := links.In(ctx, grid)
	found = make([]Condition, len(all))
	implausible := map[string]bool{}
	judgeAll := func() {
		found = found[:0]
		for _, link := range all {
			found = append(found, judgeTraffic(links, link))
			if link.Implausible {
				implausible[link.ID] = true
			}
		}
	}
	if links.Counted() && grid.Route != metrics.ByDevice {
		spoiled := k.correctEstimates(ctx, links, grid, all)
		judgeAll()
		closer := sweep
		closer.Devices = k.suspects(found, 2*closerLooks, func(c Condition) bool { return c.Issue != OK || implausible[c.itemID] || spoiled[c.deviceID] })
		closer.LookCloser(ctx, links.ItemType, grid)
		all = links.In(ctx, grid)
		noteEstimates(ctx, links.ItemType, all, spoiled)
	}
	judgeAll()
	k.judgeStates(ctx, links, sweep, grid, all, found)
	nameTroubled(ctx, links, all, found)
	noteLinkLimits(ctx, links, grid, all)
	return found
}

func nameTroubled(ctx context.Context, links *parts.Links, all []parts.Link, found []Condition) {
	var troubled []*parts.Part
	for i := range all {
		if found[i].Issue != OK {
			troubled = append(troubled, &all[i].Part)
		}
	}
	links.Name(ctx, troubled)
	for i := range all {
		found[i].Item, found[i].Alias = all[i].Name, all[i].Alias
	}
}

func judgeTraffic(links *parts.Links, link parts.Link) Condition {
	c := conditionOf(link.Part)
	traffic, direction := links.Traffic(link, 0)
	c.BitsPerSecond, c.Direction, c.Speed = known(traffic.Avg), direction, "unknown"
	if link.Speed > 0 {
		c.Speed = words.Rate(link.Speed)
	}
	if mean, peak := 100*traffic.Avg/link.Speed, 100*traffic.Max/link.Speed; link.Judgeable() {
		c.Utilisation, c.PeakUtilisation, c.weight = known(mean), known(peak), mean
		if mean >= saturatedPercent {
			c.raise(Saturated, mean, "%.0f%% of %s %s", mean, c.Speed, direction)
		} else if peak >= saturatedPercent {
			c.raise(Bursts, peak, "up to %.0f%% of %s, %.0f%% on average", peak, c.Speed, mean)
		}
	} else if traffic.Known() {
		// Below every link that has a percentage, and in the order of their rates.
		c.weight = -1 / (1 + traffic.Avg)
	}
	faults := func(issue Issue, noun string, in, out role.Role) *float64 {
		a, b := links.Figure(link.Row, in, 0), links.Figure(link.Row, out, 0)
		if !a.Known() && !b.Known() {
			return nil
		}
		mean, peak := orZero(a.Avg)+orZero(b.Avg), max(orZero(a.Max), orZero(b.Max))
		if mean > mostFaults {
			c.raise(issue, mean, "%g %s a second", words.Round(mean), noun)
		} else if peak > mostFaults {
			c.raise(issue, mean, "up to %g %s a second", words.Round(peak), noun)
		}
		return &mean
	}
	c.Errors = faults(LinkErrors, "errors", role.ErrorsIn, role.ErrorsOut)
	c.Discards = faults(LinkDiscards, "discards", role.DiscardsIn, role.DiscardsOut)
	return c
}

func orZero(value float64) float64 {
	if math.IsNaN(value) {
		return 0
	}
	return value
}

// judgeStates flags the links that are down, or were, unless they are shut or have not been up lately.
func (k *checker) judgeStates(ctx context.Context, links *parts.Links, sweep metrics.Sweep, grid *metrics.Grid, all []parts.Link, found []Condition) {
	always, sometimes := map[string]bool{}, map[string]bool{}
	for _, link := range all {
		if state := links.Figure(link.Row, role.State, 0); state.Max > 1 && !links.Shut(link, 0) && !link.Unmonitored {
			always[link.ID], sometimes[link.ID] = state.Steady(), !state.Steady()
		}
	}
	state := links.Roles[role.State].Property
	changing := k.suspects(found, closerLooks, func(c Condition) bool { return sometimes[c.itemID] })
	latest, _ := metrics.Latest(ctx, changing, sweep.Module, []string{state}, k.Window.To, 0)

	sweep.Wanted, sweep.Devices = []metrics.Wanted{links.Wanted(role.TrafficIn, role.TrafficOut)}, k.suspects(found, math.MaxInt, func(c Condition) bool { return always[c.itemID] })
	if !metrics.IsStatus(state) {
		sweep.Wanted = []metrics.Wanted{links.Wanted(role.State)}
	}
	sweep.Windows, sweep.ByDevice = []when.Window{{From: k.Window.From.Add(-wasUpWithin), To: k.Window.To}}, grid.Route == metrics.ByDevice
	past := sweep.Read(ctx, k.company)[0]
	unsettled, unused := 0, 0
	for i, link := range all {
		now, read := latest[link.ID].Number(state)
		before := past.Rows[link.ID]
		switch {
		case sometimes[link.ID] && read && now > 1:
			found[i].raise(LinkDown, link.Speed, "went down in this window, and is not shut")
		case sometimes[link.ID]:
			figure := links.Figure(link.Row, role.State, 0)
			share := 100 * (figure.Avg - 1) / (figure.Max - 1)
			found[i].raise(LinkWasDown, share, "down for about %.2g%% of the window%s", share, map[bool]string{true: ", and up at its end"}[read])
		case always[link.ID] && before == nil:
			unsettled++
		case always[link.ID] && slices.ContainsFunc(past.Properties, func(property string) bool {
			figure := past.Series(before, property)[0]
			return property == state && !figure.Steady() || property != state && figure.Avg > 0
		}):
			found[i].raise(LinkDown, link.Speed, "down, and not shut")
		case always[link.ID]:
			unused++
			found[i].Detail = cmp.Or(found[i].Detail, "down for over 30 days")
		}
	}
	if unused > 0 && !k.Brief {
		caveat.Add(ctx, caveat.Method.About("unused links", "Taken as unused: %s down for over 30 days and not shut.", words.Count(unused, "link")))
	}
	if unsettled > 0 {
		caveat.Add(ctx, caveat.Unjudged.About("down links", "Not judged: whether %s that are down and not shut were ever in use.", words.Count(unsettled, "link")))
	}
}

func noteLinkLimits(ctx context.Context, links *parts.Links, grid *metrics.Grid, all []parts.Link) {
	has := func(roles ...role.Role) bool {
		return slices.ContainsFunc(roles, func(r role.Role) bool { return links.Roles[r].Known() && grid.Has(links.Roles[r].Property) })
	}
	var missing []string
	for _, need := range []struct {
		what  string
		found bool
	}{
		{"traffic in", has(role.TrafficIn)}, {"traffic out", has(role.TrafficOut)}, {"errors", has(role.ErrorsIn, role.ErrorsOut)},
		{"discards", has(role.DiscardsIn, role.DiscardsOut)}, {"whether links are down", has(role.State)},
	} {
		if !need.found {
			missing = append(missing, need.what)
		}
	}
	if missing != nil && all != nil {
		caveat.Add(ctx, caveat.Unjudged.About(links.ItemType, "Not judged on %s, for lack of a metric: %s.", links.ItemType, words.Some(missing, len(missing))))
	}
	if has(role.State) && !has(role.AdminState) {
		caveat.Add(ctx, caveat.Method.About(links.ItemType, "No metric says which ports are shut, so one that was shut lately may count as down."))
	}
	links.NoteSpeeds(ctx, all)
}
