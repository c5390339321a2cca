package source

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/note"
	"github.com/lumics-mcp/lumics-mcp/internal/base/percentile"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/base/remedy"
	"github.com/lumics-mcp/lumics-mcp/internal/base/role"
	"github.com/lumics-mcp/lumics-mcp/internal/base/task"
	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/metrics"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/model"
)

// unclear is the unit of a metric whose values speak for more than one. It is not read.
const unclear role.Unit = "unclear"

const (
	// evidenceDevices is how many devices' links show a tenant's units, over evidenceDays.
	evidenceDevices = 2
	evidenceDays    = 30
	// leastLinks is the fewest links that count as evidence of another unit. Fewer are just odd.
	leastLinks = 4
)

// settleUnits gives the unit of each of a feed's inputs. Those of links are tested once a week, and change only on
// evidence that no ordinary network gives.
func (q *Querier) settleUnits(ctx context.Context, f *Feed) []role.Unit {
	units := make([]role.Unit, len(f.inputs))
	var untested []int
	for i, in := range f.inputs {
		units[i] = in.MeasuredIn()
		if f.Kind == role.Links && in.Name.Unit == "" && !in.Overridden() && in.AsCounter() != in.Meaning {
			untested = append(untested, i)
		}
	}
	if untested != nil {
		month, whole := q.readEvidence(ctx, f)
		learned := map[string]role.Unit{}
		for _, i := range untested {
			if !strings.HasPrefix(f.inputs[i].Property, "Rate.") {
				units[i] = verdict(growing(month, i), 0.2, 0.8, units[i], f.inputs[i].AsCounter().Unit)
			}
			if units[i] == role.OctetsPerSecond {
				units[i] = verdict(beyondSpeed(month), 0.03, 0.15, role.OctetsPerSecond, role.BitsPerSecond)
			}
			if units[i] != unclear && whole {
				learned[f.inputs[i].Property] = units[i]
			}
		}
		metrics.LearnUnits(q.company, f.module, f.itemType, learned)
	}
	for i, in := range f.inputs {
		switch {
		case units[i] == unclear:
			caveat.Add(ctx, caveat.Unjudged.Of(string(f.Kind), note.UnitUnclear{Traffic: in.as == role.TrafficIn || in.as == role.TrafficOut}).Advising(remedy.SetUnit))
		case in.as == role.TrafficIn && !in.Overridden() && (units[i].Counter() || units[i] != role.Of(f.module, f.itemType, in.Property, nil).Unit):
			caveat.Add(ctx, caveat.Method.Of(string(f.Kind), note.UnitInferred{Unit: units[i]}))
		}
	}
	return units
}

// tally counts the links that speak for another unit, of those that could.
type tally struct{ votes, of int }

// verdict keeps the usual unit up to one share of the votes, and takes the other from a second.
func verdict(t tally, upTo, from float64, usual, other role.Unit) role.Unit {
	switch share := float64(t.votes) / float64(t.of); {
	case t.votes < leastLinks || share <= upTo:
		return usual
	case share >= from:
		return other
	}
	return unclear
}

// growing counts the links on which an input hardly ever fell, not even within a day, over three days or more.
func growing(month []*model.Series, input int) (t tally) {
	for _, link := range month {
		rises, falls := 0, 0
		for i := 1; i < len(link.Samples); i++ {
			switch before, now := link.Samples[i-1].Figures[input], link.Samples[i].Figures[input]; {
			case now.Min < before.Max:
				falls++
			case now.Max > before.Max:
				rises++
			}
		}
		if rises+falls >= 2 {
			t.of++
		}
		// A restart makes it fall.
		if rises >= max(2, 4*falls) {
			t.votes++
		}
	}
	return t
}

// beyondSpeed counts the links whose peaks pass their speed as octets and fit it as bits. Only those of the commonest
// speed count, since a wrong speed is mostly an odd one.
func beyondSpeed(month []*model.Series) tally {
	bySpeed := map[float64]tally{}
	for _, link := range month {
		var peaks []float64
		for _, sample := range link.Samples {
			if peak := max(link.Of(sample, role.TrafficIn).Max, link.Of(sample, role.TrafficOut).Max); peak > 0 {
				peaks = append(peaks, 8*peak/link.Speed)
			}
		}
		// One day's peak may be a bad reading.
		if share := percentile.Of(peaks, 90); link.Speed > 0 && share > 0 && share <= 8*model.BeyondSpeed {
			t := bySpeed[link.Speed]
			if t.of++; share > model.BeyondSpeed {
				t.votes++
			}
			bySpeed[link.Speed] = t
		}
	}
	return slices.MaxFunc(append(slices.Collect(maps.Values(bySpeed)), tally{}), func(a, b tally) int { return cmp.Or(a.of-b.of, b.votes-a.votes) })
}

// readEvidence gives a month of the links of the company's devices that have most, in Lumics's own units, whatever
// the scope. whole is false if that is too little to remember a unit by.
func (q *Querier) readEvidence(ctx context.Context, f *Feed) (month []*model.Series, whole bool) {
	l, _ := f.list()
	all, _ := q.company.OwnedDevices(ctx)
	all = slices.DeleteFunc(all, func(d estate.Owned) bool { return !estate.Watched(d.Record, f.module) })
	slices.SortStableFunc(all, func(a, b estate.Owned) int { return l.counts[b.ID()] - l.counts[a.ID()] })
	all = all[:min(len(all), evidenceDevices)]
	end := q.Now().Truncate(time.Hour).Add(time.Hour)
	request := metrics.Request{
		Module: f.module, ItemType: f.itemType, Properties: f.properties(), Interval: "hour", DataPoints: evidenceDays,
		Window: when.Window{From: end.Add(-evidenceDays * day), To: end},
	}
	found := make([]rows, len(all))
	task.Each(len(all), len(all), func(i int) {
		reply, _ := q.queue.send(ctx, turn{use: ofEstate}, func() (record.Record, error) { return metrics.DeviceReply(ctx, all[i], "", request) })
		found[i] = rows{}
		found[i].addSeries(f, reply, request, all[i].ID())
	})
	whole = len(all) > 0
	for i, links := range found {
		days := 0
		for id, row := range links {
			link := &model.Series{Item: model.Item{ID: id, Speed: l.speeds[id]}, Roles: f.Roles, Samples: row.sorted()}
			if at := slices.IndexFunc(l.items[all[i].ID()], func(item model.Item) bool { return item.ID == id }); at >= 0 {
				link.Item = l.items[all[i].ID()][at]
			}
			if at := slices.Index(f.Roles, role.Speed); at >= 0 {
				setSpeed(&link.Item, link.Samples[0].Figures[at].Max*f.inputs[at].MeasuredIn().Scale())
			}
			month, days = append(month, link), max(days, len(link.Samples))
		}
		whole = whole && days >= 7 && l.whole
	}
	return month, whole
}
