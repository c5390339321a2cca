package source

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/note"
	"github.com/lumics-mcp/lumics-mcp/internal/base/remedy"
	"github.com/lumics-mcp/lumics-mcp/internal/base/role"
	"github.com/lumics-mcp/lumics-mcp/internal/base/task"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/metrics"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/model"
)

// Feed is one item type of one module, with the metrics that fill its roles.
type Feed struct {
	Kind role.Kind
	// Roles are those of its series. One that is not among the constants of role is a metric's own name.
	Roles []role.Role

	module, itemType string
	// inputs are in the order of Roles.
	inputs []input
	// size estimates how many items the company has.
	size int
	// latest is set by Last.
	latest bool
	// vast is explained in vast.go.
	vast bool
	// list waits for the records of its components. It is nil for whole devices.
	list func() (*list, error)
	// units waits for the unit of each input. That of one which cannot be read is unclear.
	units func() ([]role.Unit, error)
	// words holds a model.Word by the stateNumber that it went with.
	words *sync.Map
}

// input is a metric that a feed reads.
type input struct {
	metrics.Metric
	as role.Role
}

// OfDevices reports whether its items are whole devices.
func (f *Feed) OfDevices() bool { return f.itemType == estate.DeviceItem }

// ItemType is Lumics's name for its items.
func (f *Feed) ItemType() string { return f.itemType }

// Metric is Lumics's name for what fills a role, or "".
func (f *Feed) Metric(r role.Role) string {
	if at := slices.Index(f.Roles, r); at >= 0 {
		return f.inputs[at].Property
	}
	return ""
}

func (f *Feed) add(r role.Role, metric metrics.Metric) {
	if metric.Known() {
		f.Roles, f.inputs = append(f.Roles, r), append(f.inputs, input{metric, r})
	}
}

// Only gives the feed with fewer roles, and those that they cannot be read without. Its series take less memory.
func (f *Feed) Only(roles ...role.Role) *Feed {
	fewer := *f
	fewer.Roles, fewer.inputs = nil, nil
	var kept []int
	for i, in := range f.inputs {
		if slices.Contains(roles, in.as) || slices.Contains([]role.Role{role.Speed, role.Size, role.BlockSize, role.Loss}, in.as) {
			fewer.add(in.as, in.Metric)
			kept = append(kept, i)
		}
	}
	fewer.units = func() (units []role.Unit, _ error) {
		all, err := f.units()
		for _, i := range kept {
			units = append(units, all[i])
		}
		return units, err
	}
	return &fewer
}

func (f *Feed) properties() (names []string) {
	for _, in := range f.inputs {
		names = append(names, in.Property)
	}
	return names
}

func moduleOf(kind role.Kind) string {
	return cmp.Or(map[role.Kind]string{role.Pings: metrics.Ping, role.Web: metrics.HTTP}[kind], metrics.SNMP)
}

// rolesOf has first the roles that make an item type one of a kind, and after them the others that it is read for.
var rolesOf = map[role.Kind][2][]role.Role{
	role.Pings:   {{role.Loss, role.RoundTrip}},
	role.Links:   {{role.TrafficIn, role.TrafficOut, role.State}, {role.AdminState, role.Speed, role.ErrorsIn, role.ErrorsOut, role.DiscardsIn, role.DiscardsOut}},
	role.Volumes: {{role.Used}, {role.Size, role.BlockSize}},
	role.Web:     {{role.ResponseTime, role.StatusCode}},
}

// Feeds gives those of a kind. There are none if nothing in scope is of that kind, or, with a caveat, if its metrics are not known.
func (q *Querier) Feeds(ctx context.Context, kind role.Kind) []*Feed {
	feeds, _ := q.feeds.start(kind, func() (feeds []*Feed, _ error) {
		for _, module := range modulesOf(kind, q.devices...) {
			feeds = append(feeds, q.feedsIn(ctx, kind, module)...)
		}
		return feeds, nil
	})()
	return feeds
}

// MayHave reports whether any module that polls a device has items of a kind.
func (q *Querier) MayHave(d *model.Device, kind role.Kind) bool {
	return len(modulesOf(kind, q.byID[d.ID])) > 0
}

// modulesOf gives those that poll anything of a kind on some devices. Any module that has no kind of its own may have hardware.
func modulesOf(kind role.Kind, devices ...*device) []string {
	found := map[string]bool{}
	for _, d := range devices {
		if kind != role.Hardware && d.has(moduleOf(kind)) {
			return []string{moduleOf(kind)}
		}
		for _, module := range estate.Modules(d.owned.Record) {
			if kind == role.Hardware && !found[module] && d.has(module) && !slices.Contains([]string{metrics.Ping, metrics.HTTP, "syslog", "deviceConfigs"}, module) {
				found[module] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(found))
}

func (q *Querier) feedsIn(ctx context.Context, kind role.Kind, module string) (feeds []*Feed) {
	if kind == role.Devices {
		// These names hold on every tenant seen, so they wait for no discovery.
		f := &Feed{Kind: kind, module: module, itemType: estate.DeviceItem}
		for _, own := range ownMetrics {
			f.add(own.as, own.Metric)
		}
		return []*Feed{q.open(ctx, f)}
	}
	v, err := q.vocabulary(ctx, module)
	if err != nil {
		caveat.Add(ctx, caveat.Unjudged.Of(module, note.MetricNamesUnread{Module: module, Cause: causeOf(err)}))
		return nil
	}
	types := v.TypesWith(rolesOf[kind][0]...)
	if kind == role.Hardware || kind == role.Web {
		types = v.ItemTypes()
	}
	for _, itemType := range types {
		f := &Feed{Kind: kind, module: module, itemType: itemType, size: v.Items[itemType]}
		for _, r := range slices.Concat(rolesOf[kind][0], rolesOf[kind][1]) {
			f.add(r, v.Roles(itemType)[r])
		}
		if kind == role.Hardware && !f.OfDevices() || kind == role.Web {
			f.addStatuses(v.Metrics(itemType))
		}
		if f.inputs != nil {
			feeds = append(feeds, f)
		}
	}
	// A device's own web metrics repeat those of its checks.
	if ofParts := slices.DeleteFunc(slices.Clone(feeds), (*Feed).OfDevices); len(ofParts) > 0 && kind != role.Pings {
		feeds = ofParts
	}
	if feeds == nil && q.shouldHave(kind, v) {
		caveat.Add(ctx, caveat.Unjudged.Of(string(kind), note.NoMetric{Kind: kind}).Advising(remedy.NameMetrics))
	}
	for _, f := range feeds {
		q.open(ctx, f)
	}
	return feeds
}

var ownMetrics = []input{
	{deviceMetric(metrics.CPU), role.CPU}, {deviceMetric(metrics.Memory), role.Memory},
	{deviceMetric(metrics.Uptime), role.Uptime},
	{deviceMetric("TimeTicks.hrSystemUptime"), role.HostUptime}, {deviceMetric("Integer.hrSystemUptime"), role.HostUptime},
}

func deviceMetric(property string) metrics.Metric {
	return metrics.Metric{Name: metrics.Name{ItemType: estate.DeviceItem, Property: property}}
}

// shouldHave reports whether the lack of any metric of a kind is a shortfall, and not just devices without such parts.
func (q *Querier) shouldHave(kind role.Kind, v *metrics.Vocabulary) bool {
	switch kind {
	case role.Hardware:
		return false
	case role.Volumes:
		return slices.ContainsFunc(v.ItemTypes(), role.IsVolume)
	case role.Links:
		return len(q.devices) > 1
	}
	return true
}

// open starts to read what a feed's samples cannot be understood without, so that it is at hand once they are.
func (q *Querier) open(ctx context.Context, f *Feed) *Feed {
	f.vast = f.size > mostItems && len(q.polledBy(f.module)) > mostDevices
	if f.vast && (f.size > mostListed || hurried(ctx) && q.store().Chunks(listKey(f)) == nil) {
		f.vast = false
		// No route will read its samples.
		f.list = func() (*list, error) { return &list{passedOver: true}, nil }
		f.words, f.units = new(sync.Map), func() ([]role.Unit, error) { return make([]role.Unit, len(f.inputs)), nil }
		return f
	}
	if !f.OfDevices() {
		f.list = q.lists.start(f.itemType, func() (*list, error) { return q.readList(ctx, f) })
	}
	f.words, f.units = new(sync.Map), task.Start(func() ([]role.Unit, error) { return q.settleUnits(ctx, f), nil })
	return f
}

// vocabulary gives a module's names. Of a few devices, it has all that each of them reports.
func (q *Querier) vocabulary(ctx context.Context, module string) (*metrics.Vocabulary, error) {
	return q.vocabularies.start(module, func() (*metrics.Vocabulary, error) {
		var devices []estate.Owned
		for _, d := range q.polledBy(module) {
			devices = append(devices, d.owned)
		}
		v, err := metrics.Discover(ctx, q.company, module, devices)
		if err == nil && v.Unsampled > 0 && module == metrics.SNMP && len(devices) > fewDevices {
			caveat.Add(ctx, caveat.Unjudged.Of(module, note.ModelsUnread{Devices: v.Unsampled}))
		}
		return v, err
	})()
}
