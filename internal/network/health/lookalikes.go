package health

import (
	"context"
	"slices"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/role"
	"github.com/lumics-mcp/lumics-mcp/internal/base/task"
	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
	"github.com/lumics-mcp/lumics-mcp/internal/network/rules"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/source"
)

// readOfAGroup is how many devices that look alike are read for them all.
const readOfAGroup = 3

// settle looks closer at suspects, the most important first. Of devices of one place whose roll-ups lack the same
// polls and pings, it reads a few, and if those agree infers the rest.
func (a *assessor) settle(ctx context.Context, feed *source.Feed, suspects []*Item) {
	groups := a.lookalikes(feed, suspects)
	task.Each(len(groups), len(groups), func(i int) {
		read := func(items []*Item) {
			task.Each(len(items), len(items), func(i int) { a.lookCloser(ctx, feed, items[i]) })
		}
		group := groups[i]
		if len(group) <= readOfAGroup+1 {
			read(group)
			return
		}
		few := []*Item{group[0], group[len(group)/2], group[len(group)-1]}
		rest := slices.DeleteFunc(slices.Clone(group), func(item *Item) bool { return slices.Contains(few, item) })
		if read(few); agree(few) {
			rest = slices.DeleteFunc(rest, func(item *Item) bool {
				item.like = few[0].Series
				if a.evaluate(item); item.unsettled || hasOwnTrouble(item) || a.lacksMore(item, few) {
					item.like = nil
				}
				return item.like != nil
			})
		}
		read(rest)
	})
}

// hasOwnTrouble reports whether a device whose shared episodes are inferred has another, away from those, that is not yet timed.
func hasOwnTrouble(item *Item) bool {
	return slices.ContainsFunc(item.Episodes, func(own rules.Episode) bool {
		return !own.Inferred && (own.Earlier || own.Precision > 0) && !slices.ContainsFunc(item.Episodes, func(e rules.Episode) bool {
			return e.Inferred && own.Length() == 0 && e.Widened(2*e.Cadence).Overlaps(own.Window)
		})
	})
}

// lacksMore reports whether, away from its inferred episodes, a device has a doubtful roll-up that lacks more than one of those read did.
func (a *assessor) lacksMore(item *Item, read []*Item) bool {
	for _, check := range a.Checks {
		if check.Reach < rules.Shared || !check.Applies(item.Series) {
			continue
		}
		for _, doubt := range check.Judge(item.Series, a.Window).Doubts {
			if !doubt.Overlaps(a.Window) || slices.ContainsFunc(item.Episodes, func(e rules.Episode) bool { return e.Inferred && e.Widened(e.Cadence).Overlaps(doubt) }) {
				continue
			}
			unpolled, lost := lackOf(item, doubt)
			if slices.ContainsFunc(read, func(other *Item) bool {
				otherUnpolled, otherLost := lackOf(other, doubt)
				return unpolled > otherUnpolled+item.Cadence*9/10 || lost > otherLost+item.Cadence/10
			}) {
				return true
			}
		}
	}
	return false
}

// lackOf is how much of a span had no polls, and how much of it the lost pings come to.
func lackOf(item *Item, span when.Window) (unpolled, lost time.Duration) {
	if loss := item.Over(role.Loss, span); loss.Known() {
		lost = time.Duration(max(loss.Mean, 0) / 100 * float64(item.Sampled(span)))
	}
	return span.Length() - item.Sampled(span), lost
}

// agree reports whether devices that were read had the same shared episodes.
func agree(items []*Item) bool {
	shared := func(item *Item) []rules.Episode {
		return slices.DeleteFunc(slices.Clone(item.Episodes), func(e rules.Episode) bool { return e.Check.Reach < rules.Shared })
	}
	return !slices.ContainsFunc(items, func(item *Item) bool {
		return item.unsettled || !slices.EqualFunc(shared(item), shared(items[0]), func(x, y rules.Episode) bool {
			slack := x.Cadence + time.Minute
			return x.Check.Rule == y.Check.Rule && x.Open == y.Open && x.From.Sub(y.From).Abs() <= slack && x.To.Sub(y.To).Abs() <= slack
		})
	})
}

// lookalikes puts each suspect into one group, in their order.
func (a *assessor) lookalikes(feed *source.Feed, suspects []*Item) (groups [][]*Item) {
	var spans []when.Window
	if feed.OfDevices() {
		spans = rollUpsOf(suspects)
	}
	type place struct{ site, collector string }
	byPlace, shortfalls := map[place][]int{}, map[*Item][]time.Duration{}
	for _, item := range suspects {
		lacking := len(item.Samples) == 0
		for _, span := range spans {
			unpolled, lost := lackOf(item, span)
			shortfalls[item], lacking = append(shortfalls[item], unpolled, lost), lacking || unpolled+lost > item.Cadence
		}
		here := place{site: item.Device.Site}
		if here.site == "" {
			here.collector = item.Device.Collector
		}
		at := slices.IndexFunc(byPlace[here], func(i int) bool {
			return slices.EqualFunc(shortfalls[groups[i][0]], shortfalls[item], func(x, y time.Duration) bool { return (x - y).Abs() <= item.Cadence+time.Minute })
		})
		switch {
		case !feed.OfDevices() || !lacking || item.Device.Resting():
			groups = append(groups, []*Item{item})
		case at < 0:
			byPlace[here], groups = append(byPlace[here], len(groups)), append(groups, []*Item{item})
		default:
			groups[byPlace[here][at]] = append(groups[byPlace[here][at]], item)
		}
	}
	return groups
}

// rollUpsOf gives the spans of some items' roll-ups, and those that were read and that none of them has, as in an outage of them all.
func rollUpsOf(items []*Item) []when.Window {
	var cuts []time.Time
	for _, item := range items {
		for _, sample := range item.Samples {
			if !sample.Single(item.Cadence) {
				cuts = append(cuts, sample.At, sample.Span().To, item.Read[0].From, item.Read[len(item.Read)-1].To)
			}
		}
	}
	return when.Between(cuts)
}
