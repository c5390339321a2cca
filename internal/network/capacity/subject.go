// Package capacity looks at the whole estate over time: what is heading for a threshold, and what moved between two periods.
package capacity

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/remedy"
	"github.com/lumics-mcp/lumics-mcp/internal/base/role"
	"github.com/lumics-mcp/lumics-mcp/internal/base/task"
	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/source"
)

// Subject is what a question is about.
type Subject struct {
	Devices []estate.Owned

	querier *source.Querier
	// byWeeks is as in source.Query.
	byWeeks bool
	// Property is metric names or the words memory, cpu, volumes, links and, in a forecast, subnets, with commas between. Empty means the usual ones.
	Property string
	ItemType string
	Window   when.Window
}

// topic is some roles of a kind.
type topic struct {
	kind  role.Kind
	roles []role.Role
}

var (
	memory  = topic{role.Devices, []role.Role{role.Memory}}
	cpu     = topic{role.Devices, []role.Role{role.CPU}}
	volumes = topic{role.Volumes, []role.Role{role.Used}}
	links   = topic{role.Links, []role.Role{role.TrafficIn, role.TrafficOut}}
	pings   = topic{role.Pings, []role.Role{role.RoundTrip, role.Loss}}
	web     = topic{role.Web, []role.Role{role.ResponseTime}}

	topicWords = map[string]topic{
		"memory": memory, "mem": memory, "ram": memory, "cpu": cpu, "cpus": cpu, "processor": cpu,
		"volumes": volumes, "volume": volumes, "disk": volumes, "disks": volumes, "storage": volumes,
		"links": links, "link": links, "interface": links, "interfaces": links, "traffic": links, "bandwidth": links, "utilisation": links, "utilization": links,
	}
	labels = map[role.Role]string{
		role.Memory: "memory", role.CPU: "cpu", role.Used: "used", role.TrafficIn: "traffic in", role.TrafficOut: "traffic out",
		role.RoundTrip: "latency", role.Loss: "loss", role.ResponseTime: "response time",
	}
)

// measure is one role of a feed, as an answer gives it.
type measure struct {
	feed        *source.Feed
	as          role.Role
	label, unit string
	// factor turns the series' figures into unit.
	factor float64
}

func measureOf(feed *source.Feed, as role.Role) measure {
	m := measure{feed, as, labels[as], percent, 1}
	if as == role.RoundTrip || as == role.ResponseTime {
		m.unit = "ms"
	}
	return m
}

// namedMeasure keeps a metric's own name and unit, unless it is one that fills up.
func namedMeasure(feed *source.Feed, as role.Role) measure {
	m := measureOf(feed, as)
	if m.label != "" && feed.Kind != role.Pings && feed.Kind != role.Web {
		return m
	}
	switch unit, scale := feed.Unit(as); {
	case as == role.RoundTrip:
	case unit == role.Percent || unit == role.Fraction:
		m.factor = unit.Scale() / scale
	case unit.Counter():
		m.unit, m.factor = string(unit)+"/s", 1/scale
	case as == role.Size:
		m.feed, m.as = feed.AsSent(as)
		m.unit = string(unit)
	default:
		m.unit, m.factor = string(unit), 1/scale
	}
	m.label = feed.Metric(as)
	return m
}

// measures settles what the subject's words mean, and gives it a Querier. Those of one item type share a feed.
func (s *Subject) measures(ctx context.Context, company *estate.Company, usual ...topic) ([]measure, error) {
	s.ItemType, s.querier = company.ItemType(ctx, s.ItemType), source.New(ctx, company, s.Devices)
	asked := source.Names(s.Property)
	if asked != nil {
		usual = make([]topic, len(asked))
	}
	found, failures := make([][]measure, len(usual)), make([]error, len(usual))
	task.Each(len(usual), len(usual), func(i int) {
		if asked == nil {
			found[i] = s.about(ctx, usual[i])
		} else if t, known := topicWords[strings.ToLower(asked[i])]; known {
			found[i] = s.about(ctx, t)
		} else {
			found[i], failures[i] = s.named(ctx, asked[i])
		}
	})
	all := slices.Concat(found...)
	if err := cmp.Or(failures...); err != nil || all != nil || s.ItemType == "" {
		return s.share(ctx, all), err
	}
	return nil, fault.Invalid("The itemType %q has no metric for %s. Leave it out, or give one of its metrics as property;",
		words.Clip(s.ItemType, 100), cmp.Or(strings.Join(asked, ", "), "memory, cpu, volumes or links")).Advising(remedy.FindMetric, "")
}

func (s *Subject) about(ctx context.Context, t topic) (all []measure) {
	switch whole := t.kind == role.Devices || t.kind == role.Pings; {
	case s.ItemType == "" || whole == (s.ItemType == estate.DeviceItem):
	case t.kind == role.Devices:
		// Components have a CPU and memory too.
		all, _ = s.named(ctx, labels[t.roles[0]])
		for i := range all {
			all[i].label = labels[t.roles[0]]
		}
		return all
	default:
		return nil
	}
	for _, feed := range s.querier.Feeds(ctx, t.kind) {
		for _, as := range t.roles {
			if feed.Metric(as) != "" && cmp.Or(s.ItemType, feed.ItemType()) == feed.ItemType() {
				all = append(all, measureOf(feed, as))
			}
		}
	}
	return all
}

// named takes a name that devices and components share as the devices'.
func (s *Subject) named(ctx context.Context, name string) (all []measure, _ error) {
	feeds, as, err := s.querier.Named(ctx, "", s.ItemType, name)
	if at := slices.IndexFunc(feeds, (*source.Feed).OfDevices); at >= 0 {
		feeds = feeds[at : at+1]
	}
	for _, feed := range feeds {
		all = append(all, namedMeasure(feed, as))
	}
	return all, err
}

// share gives the measures of each item type one feed, with no more roles than they need, and drops repeats.
func (s *Subject) share(ctx context.Context, all []measure) (shared []measure) {
	for i, m := range all {
		alike := func(other measure) bool {
			return other.feed.Kind == m.feed.Kind && other.feed.ItemType() == m.feed.ItemType()
		}
		switch at := slices.IndexFunc(shared, alike); {
		case slices.ContainsFunc(shared, func(other measure) bool { return alike(other) && other.as == m.as }):
			continue
		case m.feed.Kind == role.Other:
		case at >= 0:
			m.feed = shared[at].feed
		default:
			var roles []role.Role
			for _, other := range all[i:] {
				if alike(other) {
					roles = append(roles, other.as)
				}
			}
			feeds := s.querier.Feeds(ctx, m.feed.Kind)
			m.feed = feeds[slices.IndexFunc(feeds, func(f *source.Feed) bool { return f.ItemType() == m.feed.ItemType() })].Only(roles...)
		}
		shared = append(shared, m)
	}
	return shared
}
