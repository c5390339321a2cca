package source

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/gather"
	"github.com/lumics-mcp/lumics-mcp/internal/base/naming"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/base/remedy"
	"github.com/lumics-mcp/lumics-mcp/internal/base/role"
	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
	"github.com/lumics-mcp/lumics-mcp/internal/config"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/metrics"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/model"
)

// Names cleans a list of metric names with commas between.
func Names(list string) []string { return metrics.PropertyNames(strings.Split(list, ",")) }

// Asked is a metric that someone named, and the feeds that may have it.
type Asked struct {
	Feeds []*Feed
	As    role.Role
	// Unknown is set if discovery has not seen the name, which is then tried as it is. It offers the nearest.
	Unknown *fault.Error
	// ByRole means that a role was named and no metric, so figures are in the role's own unit.
	ByRole bool
}

// roleNamed finds a role that has a figure to draw.
func roleNamed(given string) (_ role.Kind, _ role.Role, found bool) {
	if strings.EqualFold(given, "latency") {
		given = string(role.RoundTrip)
	}
	for kind, roles := range rolesOf {
		for _, r := range slices.Concat(roles[0], roles[1]) {
			if strings.EqualFold(given, string(r)) {
				return kind, r, true
			}
		}
	}
	return "", "", false
}

// Ask is Named for a question about single components, or else single devices.
func (q *Querier) Ask(ctx context.Context, module, given string, ofComponents bool) (asked Asked, err error) {
	for _, d := range q.devices {
		for _, own := range estate.Modules(d.owned.Record) {
			if strings.EqualFold(module, own) {
				module = own
			}
		}
	}
	if kind, r, found := roleNamed(given); found && (module == "" || module == moduleOf(kind)) {
		feeds := slices.DeleteFunc(narrowed(q.Feeds(ctx, kind), "", r), func(f *Feed) bool { return f.OfDevices() == ofComponents || !slices.Contains(f.Roles, r) })
		if len(feeds) > 0 {
			return Asked{Feeds: feeds, As: r, ByRole: true}, nil
		}
	}
	types, only := []string{estate.DeviceItem}, estate.DeviceItem
	if ofComponents {
		only = ""
	}
	if asked.Feeds, asked.As, err = q.Named(ctx, module, only, given); err == nil {
		module, given = asked.Feeds[0].module, asked.Feeds[0].Metric(asked.As)
	} else if asked.Unknown = fault.From(err); asked.Unknown.Remedy.Action != remedy.FindMetric {
		return asked, err
	}
	if asked.Feeds = slices.DeleteFunc(asked.Feeds, func(f *Feed) bool { return f.OfDevices() == ofComponents }); len(asked.Feeds) > 0 {
		return asked, nil
	}
	module, asked.As = cmp.Or(module, metrics.SNMP), role.Role(given)
	sizes := map[string]int{}
	if ofComponents {
		v, err := q.vocabulary(ctx, module)
		if err != nil {
			return asked, err
		}
		types, sizes = slices.DeleteFunc(v.ItemTypes(), func(itemType string) bool { return itemType == estate.DeviceItem }), v.Items
	}
	for _, itemType := range types {
		f := &Feed{Kind: role.Other, module: module, itemType: itemType, size: sizes[itemType]}
		f.add(asked.As, metrics.Metric{Name: metrics.Name{ItemType: itemType, Property: given}})
		asked.Feeds = append(asked.Feeds, q.open(ctx, f))
	}
	return asked, nil
}

// Unit gives Lumics's unit for a role, and what its figures are multiplied by in a series. For a volume's use and size, see AsSent.
func (f *Feed) Unit(r role.Role) (_ role.Unit, scale float64) {
	units, _ := f.units()
	switch at := slices.Index(f.Roles, r); {
	case f.inputs[at].Property == metrics.CPU || f.inputs[at].Property == metrics.Memory:
		return role.Percent, 1
	case r == role.Uptime || r == role.HostUptime:
		return "", 1.0 / ticksPerSecond
	case f.Kind == role.Other && !units[at].Counter():
		return units[at], 1
	default:
		return units[at], units[at].Scale()
	}
}

// AsSent gives a feed and a role whose figures, divided by their scale, are as Lumics sent them. A counter of traffic stays a rate.
func (f *Feed) AsSent(r role.Role) (*Feed, role.Role) {
	unit, _ := f.Unit(r)
	amount := r == role.Size || r == role.Used && unit != role.Percent && unit != role.Fraction
	if !amount && unit != unclear && (!unit.Counter() || r == role.TrafficIn || r == role.TrafficOut) {
		return f, r
	}
	plain := *f
	plain.Kind, plain.Roles, plain.inputs = role.Other, nil, nil
	plain.add(role.Role(f.Metric(r)), f.inputs[slices.Index(f.Roles, r)].Metric)
	plain.units = func() ([]role.Unit, error) { return []role.Unit{""}, nil }
	return &plain, plain.Roles[0]
}

// Find gives the component of a device that has an id, a name or an alias, and the one of the feeds that it is in.
func (q *Querier) Find(ctx context.Context, feeds []*Feed, device *model.Device, given string) (*Feed, model.Item, error) {
	type candidate struct {
		model.Item
		feed *Feed
	}
	var all []candidate
	var names, described []string
	var unlisted error
	for _, f := range feeds {
		items, err := q.itemsOn(ctx, f, device)
		unlisted = cmp.Or(unlisted, err)
		for _, item := range items {
			all, names = append(all, candidate{item, f}), append(names, item.Name)
		}
	}
	picked := slices.DeleteFunc(slices.Clone(all), func(c candidate) bool { return !strings.EqualFold(c.ID, given) })
	if len(picked) == 0 {
		picked = naming.Pick(all, given, func(c candidate) string { return c.Name }, naming.SameInterface)
	}
	if len(picked) == 0 {
		picked = naming.Pick(all, given, func(c candidate) string { return c.Alias }, naming.Same)
	}
	switch id := strings.ToLower(given); {
	case len(picked) == 1:
		return picked[0].feed, picked[0].Item, nil
	case len(picked) > 1:
		for _, c := range picked {
			described = append(described, fmt.Sprintf("%s (id %s, %s)", c.Name, c.ID, c.feed.itemType))
		}
		return nil, model.Item{}, fault.New(fault.Ambiguous, "%q matches %s. Give the id of the one that is meant.", given, words.Some(described, 10))
	case config.IsID(given) && len(feeds) > 0:
		// A list may be cut, and a component that was removed keeps its samples.
		return feeds[0], model.Item{ID: id, Name: id, Device: device}, nil
	case unlisted != nil:
		return nil, model.Item{}, unlisted
	}
	return nil, model.Item{}, fault.New(fault.NotFound, "%s has no item called %q that has %s. The nearest are: %s.", device.Name, words.Clip(given, 100),
		whatOf(feeds), cmp.Or(strings.Join(words.Nearest(given, names, 8), ", "), "none")).Advising(remedy.FindComponent, "")
}

// itemsOn gives a device's components of a feed. Where their list is cut or fails, those with a recent sample are read one by one.
func (q *Querier) itemsOn(ctx context.Context, f *Feed, device *model.Device) ([]model.Item, error) {
	l, unlisted := f.list()
	items := slices.Concat(l.items[device.ID], l.others[device.ID])
	if l.whole {
		return items, nil
	}
	request := metrics.Request{
		Module: f.module, ItemType: f.itemType, Properties: f.properties(), LastMetric: new(true), Window: when.Window{From: q.Now().Add(-7 * day), To: q.Now()},
	}
	reply, err := q.queue.send(ctx, turn{ofSuspect, device.Rank}, func() (record.Record, error) {
		return metrics.DeviceReply(ctx, q.byID[device.ID].owned, "", request)
	})
	found := rows{}
	found.addSeries(f, reply, request, device.ID)
	for _, item := range items {
		delete(found, item.ID)
	}
	set := estate.Set{Kind: estate.Component, ComponentType: q.company.ComponentTypeOf(ctx, f.itemType)}
	report := gather.Each(ctx, slices.Sorted(maps.Keys(found)), gather.Options{GiveUpAfter: giveUpAfter}, func(ctx context.Context, id string) (record.Record, error) {
		return q.company.Get(ctx, set, id)
	})
	for _, r := range q.company.NameComponents(ctx, set, report.Values()...) {
		item := itemOf(r)
		item.Device = device
		items = append(items, item)
	}
	if missed := report.Missed(); len(missed) > 0 {
		err = cmp.Or(unlisted, missed[0].Why())
	}
	return items, err
}

func whatOf(feeds []*Feed) string {
	if len(feeds) > 0 && slices.Contains(feeds[0].Roles, role.TrafficIn) {
		return "traffic"
	}
	return "this metric"
}

// Speedless reports whether neither a metric nor a record can give the speed of any of its links in scope.
func (f *Feed) Speedless() bool {
	if f.Kind != role.Links || f.size > mostItems || slices.Contains(f.Roles, role.Speed) {
		return false
	}
	l, _ := f.list()
	for _, items := range l.items {
		if slices.ContainsFunc(items, func(item model.Item) bool { return item.Speed > 0 }) {
			return false
		}
	}
	return l.whole && len(l.items) > 0
}
