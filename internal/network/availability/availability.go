// Package availability says how much of their hours of service devices answered pings, in figures that can be signed.
package availability

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/naming"
	"github.com/lumics-mcp/lumics-mcp/internal/base/note"
	"github.com/lumics-mcp/lumics-mcp/internal/base/role"
	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/network/health"
	"github.com/lumics-mcp/lumics-mcp/internal/network/rules"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/model"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/source"
)

// Terms say which time counts.
type Terms struct {
	// Question has the window, and what is known of planned time and rules.
	health.Question
	// PeriodEnd is that of a calendar period which the window is the beginning of, or zero.
	PeriodEnd time.Time
	Hours     when.Hours
	Zone      *time.Location
	// Grouping is nil for a row a device.
	Grouping estate.Grouping
}

// Outage is an incident in which devices answered no ping in their hours of service.
type Outage struct {
	rules.Incident
	// Cost is the most service that it took from one device.
	Cost time.Duration
}

// Result has the worst group first. It leaves out the devices that were added after the window.
type Result struct {
	Total  Figures
	Groups []Figures
	// Unpinged counts the devices that have no figure, since nothing pings them.
	Unpinged int
}

// Measure counts a device whose pings could not be read as unknown throughout.
func Measure(ctx context.Context, company *estate.Company, devices []estate.Owned, terms Terms) Result {
	querier := source.New(ctx, company, devices)
	terms.Checks = []rules.Check{rules.Named(rules.Unreachable.Issue), rules.Unpinged}
	found := health.Assess(ctx, querier, terms.Question)
	window := terms.Window.Within(found.Window)
	service := terms.Hours.Of(window, terms.Zone)
	period := when.Window{From: window.To, To: when.Later(window.To, terms.PeriodEnd)}
	t := tally{Terms: terms, groups: map[string]*Figures{}, of: map[*model.Device]*Figures{}, ahead: period.In(when.Without(terms.Hours.Of(period, terms.Zone), terms.Planned))}
	pings := map[*model.Device]*health.Item{}
	for _, item := range found.Items {
		pings[item.Device] = item
	}
	for _, d := range found.Devices {
		switch {
		case !d.Created.Before(window.To):
		case !querier.MayHave(d, role.Pings):
			t.Unpinged++
		default:
			t.add(d, found.Uptime(cmp.Or(pings[d], &health.Item{Series: &model.Series{Item: model.Item{Device: d}}}), service...))
		}
	}
	for _, in := range found.Incidents {
		t.addOutage(in, func(d *model.Device) []when.Window { return when.Without(service, found.Planned[d]) })
	}
	if t.Unpinged > 0 {
		caveat.Add(ctx, caveat.Empty.Of(string(role.Pings), note.Unpinged{Devices: t.Unpinged}))
	}
	return t.result()
}

// tally gathers a Result.
type tally struct {
	Terms
	Result
	groups map[string]*Figures
	of     map[*model.Device]*Figures
	ahead  time.Duration
}

func (t *tally) add(d *model.Device, u rules.Uptime) {
	key, name := d.ID, d.Name
	if t.Grouping != nil {
		key = t.Grouping(d.ID)
		name = key
	}
	t.groups[key] = cmp.Or(t.groups[key], &Figures{Name: name})
	t.of[d] = t.groups[key]
	t.of[d].add(u, t.ahead)
	t.Total.add(u, t.ahead)
}

// addOutage counts an incident once for each group that it took service from.
func (t *tally) addOutage(in rules.Incident, counted func(*model.Device) []when.Window) {
	costs, outage := map[*Figures]time.Duration{}, &Outage{Incident: in}
	for _, e := range in.Members {
		if e.Check.Rule != rules.Unreachable || e.Planned || t.of[e.Device] == nil {
			continue
		}
		// What was not read is unknown, and no part of its cost.
		seen := when.Window{From: e.From, To: cmp.Or(e.LastSeen, e.To)}
		if cost := min(seen.In(counted(e.Device)), e.Lasted); cost > 0 {
			costs[t.of[e.Device]], costs[&t.Total] = max(costs[t.of[e.Device]], cost), max(costs[&t.Total], cost)
		}
	}
	outage.Cost = costs[&t.Total]
	for f, cost := range costs {
		f.Outages, f.spells = append(f.Outages, outage), append(f.spells, cost)
	}
}

func (t *tally) result() Result {
	slices.SortStableFunc(t.Total.Outages, func(a, b *Outage) int {
		return cmp.Compare(b.Cost*time.Duration(len(b.Devices(nil))), a.Cost*time.Duration(len(a.Devices(nil))))
	})
	for _, f := range t.groups {
		t.Groups = append(t.Groups, *f)
	}
	// What was known to be down goes first, then what is unknown, and last what had no service due.
	rank := func(figure float64) float64 {
		if math.IsNaN(figure) {
			return 100
		}
		return figure
	}
	slices.SortFunc(t.Groups, func(a, b Figures) int {
		return cmp.Or(cmp.Compare(rank(a.Availability()), rank(b.Availability())), cmp.Compare(rank(a.AtWorst()), rank(b.AtWorst())), naming.Compare(a.Name, b.Name))
	})
	return t.Result
}
