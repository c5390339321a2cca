package source

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/remedy"
	"github.com/lumics-mcp/lumics-mcp/internal/base/role"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/metrics"
)

// Named gives the feeds that have a metric which someone named in any spelling, and the role under which they have it.
// A metric that fills a role of a kind comes in that kind's feed. module and itemType may be empty for any.
func (q *Querier) Named(ctx context.Context, module, itemType, given string) (feeds []*Feed, as role.Role, _ error) {
	modules := []string{module}
	if module == "" {
		modules = []string{metrics.SNMP}
		for _, d := range q.devices {
			for _, other := range estate.Modules(d.owned.Record) {
				if !slices.Contains(modules, other) && other != "deviceConfigs" {
					modules = append(modules, other)
				}
			}
		}
	}
	for _, own := range ownMetrics {
		if modules[0] == metrics.SNMP && (itemType == "" || itemType == estate.DeviceItem) && metrics.Means(given, own.Property) {
			return narrowed(q.Feeds(ctx, role.Devices), "", own.as), own.as, nil
		}
	}
	v, found, err := metrics.FindMetric(ctx, q.company, modules, itemType, given)
	if err != nil {
		return nil, "", err
	}
	name := found[0].Property
	if metrics.IsStatus(name) || strings.HasPrefix(name, "OctetString.") {
		return nil, "", fault.Invalid("%s is not a number, so it has no statistics.", name).Advising(remedy.ReadSeries, "")
	}
	for kind, roles := range rolesOf {
		if r := found[0].Role; moduleOf(kind) == v.Module && slices.Contains(slices.Concat(roles[0], roles[1]), r) {
			if feeds = slices.DeleteFunc(narrowed(q.Feeds(ctx, kind), itemType, r), func(f *Feed) bool { return f.Metric(r) != name }); len(feeds) > 0 {
				return feeds, r, nil
			}
		}
	}
	for _, metric := range found {
		f := &Feed{Kind: role.Other, module: v.Module, itemType: metric.ItemType, size: v.Items[metric.ItemType]}
		f.add(role.Role(name), metric)
		feeds = append(feeds, q.open(ctx, f))
	}
	return feeds, role.Role(name), nil
}

func narrowed(all []*Feed, itemType string, r role.Role) (feeds []*Feed) {
	for _, f := range all {
		if itemType == "" || f.itemType == itemType {
			feeds = append(feeds, f.Only(r))
		}
	}
	return feeds
}

// OwnFigures gives a feed of every number that devices report of themselves by SNMP, other than uptimes.
func (q *Querier) OwnFigures(ctx context.Context, like *Querier) *Feed {
	f := &Feed{Kind: role.Devices, module: metrics.SNMP, itemType: estate.DeviceItem}
	f.add(role.CPU, deviceMetric(metrics.CPU))
	f.add(role.Memory, deviceMetric(metrics.Memory))
	if v, err := like.vocabulary(ctx, metrics.SNMP); err == nil {
		for _, metric := range v.Metrics(estate.DeviceItem) {
			group, _, _ := strings.Cut(metric.Property, ".")
			if !slices.Contains(f.properties(), metric.Property) && !slices.Contains([]string{"TimeTicks", "OctetString", "status"}, group) {
				f.add(role.Role(metric.Property), metric)
			}
		}
	}
	return q.open(ctx, f)
}

// ComponentCounts gives how many SNMP components of each item type the one device in scope has samples of.
func (q *Querier) ComponentCounts(ctx context.Context) map[string]int {
	v, err := q.vocabulary(ctx, metrics.SNMP)
	if err != nil {
		return nil
	}
	counts := maps.Clone(v.Own[q.devices[0].ID])
	delete(counts, estate.DeviceItem)
	return counts
}
