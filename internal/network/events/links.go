package events

import (
	"cmp"
	"context"
	"slices"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/gather"
	"github.com/lumics-mcp/lumics-mcp/internal/base/naming"
	"github.com/lumics-mcp/lumics-mcp/internal/base/remedy"
	"github.com/lumics-mcp/lumics-mcp/internal/base/role"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/network/parts"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/metrics"
)

const (
	// mostTimed bounds the links, and the devices with loss, whose series are read.
	mostTimed = 16
	// leastFlaps is how often a link goes down before that is one event.
	leastFlaps = 3
	// notUp lies between IF-MIB's up and every other state.
	notUp = 1.5
)

type changedLink struct {
	parts.Link
	state string
}

// screenLinks finds the links whose state was not the same throughout, and that nobody shut.
func (q Query) screenLinks(ctx context.Context, company *estate.Company, scope *parts.Scope) (confirmer, error) {
	devices := scope.Watched(metrics.SNMP)
	if len(devices) == 0 {
		return func(context.Context, *Budget) []Event { return nil }, nil
	}
	v, err := metrics.Discover(ctx, company, metrics.SNMP, devices)
	if err != nil {
		return nil, err
	}
	types := v.TypesWith(role.State)
	if len(types) == 0 {
		return nil, fault.New(fault.NotFound, "No metric for a link's state was found.").Advising(remedy.NameMetrics, "")
	}
	var changed []changedLink
	for _, itemType := range types {
		links := scope.Links(ctx, v, itemType)
		grid := q.sweep(ctx, company, metrics.SNMP, links.Wanted(role.State, role.AdminState, role.Speed), devices)
		if grid.Err != nil {
			return nil, grid.Err
		}
		var found []*parts.Link
		var unnamed []*parts.Part
		for _, link := range links.In(ctx, grid) {
			if state := links.Figure(link.Row, role.State, 0); state.Max > 1 && !state.Steady() && !links.Shut(link, 0) && !link.Unmonitored {
				found, unnamed = append(found, &link), append(unnamed, &link.Part)
			}
		}
		links.Name(ctx, unnamed)
		for _, link := range found {
			changed = append(changed, changedLink{*link, links.Roles[role.State].Property})
		}
	}
	slices.SortFunc(changed, func(a, b changedLink) int {
		return cmp.Or(cmp.Compare(b.Speed, a.Speed), naming.Compare(a.DeviceName, b.DeviceName), naming.Compare(a.Name, b.Name))
	})
	return func(ctx context.Context, budget *Budget) []Event { return q.timeLinks(ctx, scope, changed, budget) }, nil
}

func (q Query) timeLinks(ctx context.Context, scope *parts.Scope, changed []changedLink, budget *Budget) []Event {
	budget.reserve(min(len(changed), mostTimed), 0)
	report := gather.Each(ctx, changed, gather.Options{Most: mostTimed}, func(ctx context.Context, link changedLink) ([]Event, error) {
		device, _ := scope.Device(link.Device)
		_, downs, err := source{device, metrics.SNMP, link.ID, []string{link.state}, budget}.follow(ctx, q.Window, func(t trace) []Event { return t.runs(Link, link.state, notUp) })
		if len(downs) >= leastFlaps {
			downs = []Event{joinRepeats(downs)}
		}
		for i := range downs {
			downs[i].Device, downs[i].Item, downs[i].Alias = device.Record, link.Name, link.Alias
		}
		return downs, err
	})
	var untimed []string
	for _, missed := range report.Missed() {
		untimed = append(untimed, missed.Item.DeviceName+" "+missed.Item.Name)
	}
	if untimed != nil {
		caveat.Add(ctx, caveat.Unread.About("links", "Not timed: %s that also went down or came up, such as %s. A narrower scope times more.", words.Count(len(untimed), "link"), words.Some(untimed, 3)))
	}
	return slices.Concat(report.Values()...)
}

// joinRepeats makes one event of several of one item.
func joinRepeats(all []Event) Event {
	joined, last := all[0], all[len(all)-1]
	joined.End, joined.Ongoing, joined.Repeats, joined.Precision = last.End, last.Ongoing, len(all), max(joined.Precision, last.Precision)
	for _, e := range all {
		joined.Peak = max(joined.Peak, e.Peak)
	}
	return joined
}
