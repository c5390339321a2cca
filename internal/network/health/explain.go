package health

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/naming"
	"github.com/lumics-mcp/lumics-mcp/internal/base/role"
	"github.com/lumics-mcp/lumics-mcp/internal/base/task"
	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/network/problems"
	"github.com/lumics-mcp/lumics-mcp/internal/network/rules"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/model"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/source"
)

const (
	// margin is read on each side of a problem.
	margin = time.Hour
	// EarlierFor is how far before a problem others like it are sought, and NamedFor how far back one is sought by a name.
	EarlierFor = 30 * 24 * time.Hour
	NamedFor   = 7 * 24 * time.Hour
	// witnesses is how many devices of other collectors show whether an outage was of one collector alone.
	witnesses = 5
)

// Explanation is one problem with what surrounds it.
type Explanation struct {
	*Assessment
	// Incident is nil if the samples no longer show it.
	Incident *rules.Incident
	Cause    rules.Cause
	// Beside are the other problems of its devices that began about then, and Earlier those like it, the latest first.
	Beside, Earlier []rules.Incident
}

// Explain judges a remembered problem again, among all the devices that may bear on it. q needs no Window.
func Explain(ctx context.Context, company *estate.Company, episodes []*problems.Episode, q Question) (*Explanation, error) {
	all, err := company.OwnedDevices(ctx)
	if err != nil {
		return nil, err
	}
	first, now := episodes[0], company.Now().Truncate(time.Second)
	span, open := problems.SpanOf(episodes)
	if open {
		span.To = now
	}
	q.Window = span.Widened(margin).Within(when.Window{From: span.To.Add(-when.Longest), To: now})
	q.Window.From = q.Window.From.Truncate(time.Minute)
	awaitEarlier := task.Start(func() ([]rules.Incident, error) { return earlier(ctx, company, all, first, span.From, q), nil })
	x := &Explanation{Assessment: Assess(ctx, source.New(ctx, company, around(all, episodes)), q)}
	x.Earlier, _ = awaitEarlier()
	// It may have joined another, now that more is seen.
	id := first.Problem
	if again, _ := q.Ledger.Problem(id); again != nil {
		id = again[0].Problem
	}
	x.Earlier = slices.DeleteFunc(x.Earlier, func(in rules.Incident) bool { return in.Known.ID == id || in.Known.ID == first.Problem })
	at := slices.IndexFunc(x.Incidents, func(in rules.Incident) bool { return in.Known.ID == id })
	if at < 0 {
		for _, in := range x.Spared() {
			if in.Known.ID = id; in.Key() == first.Key {
				x.Incident = &in
			}
		}
		return x, nil
	}
	x.Incident = &x.Incidents[at]
	clocked := map[*model.Device]bool{}
	for _, item := range x.Items {
		clocked[item.Device] = clocked[item.Device] || item.Kind == role.Devices && (item.Has(role.Uptime) || item.Has(role.HostUptime))
	}
	x.Cause = rules.LikelyCause(*x.Incident, x.Incidents, x.Devices, func(d *model.Device) bool { return clocked[d] })
	own := x.Incident.Devices(nil)
	for i, in := range x.Incidents {
		if i != at && in.Problem() && in.From.Sub(x.Incident.From).Abs() <= margin && in.Devices(func(e rules.Episode) bool { return slices.Contains(own, e.Device) }) != nil {
			x.Beside = append(x.Beside, in)
		}
	}
	return x, nil
}

// around gives a problem's devices. For an outage or one that spread, it adds those of their sites and collectors, and a few witnesses.
func around(all []estate.Owned, episodes []*problems.Episode) (chosen []estate.Owned) {
	own, places, wide := map[string]bool{}, map[string]bool{}, false
	for _, e := range episodes {
		own[e.Device], wide = true, wide || rules.Named(e.Rule).Reach == rules.Outage || e.Device != episodes[0].Device
	}
	site, collector := func(d estate.Owned) string { return naming.Fold(d.Text("location")) }, func(d estate.Owned) string { return d.Ref("collector") }
	for _, d := range all {
		if wide && own[d.ID()] {
			places[site(d)], places[collector(d)] = site(d) != "", true
		}
	}
	witnessed := map[string]bool{}
	for _, d := range estate.ByImportance(all) {
		switch {
		case own[d.ID()] || places[site(d)] || places[collector(d)]:
		case wide && len(witnessed) < witnesses && !witnessed[collector(d)] && estate.Watched(d.Record, "snmp"):
			witnessed[collector(d)] = true
		default:
			continue
		}
		chosen = append(chosen, d)
	}
	// An assessment of the whole company has them in this order, which decides the device that stands for an incident.
	slices.SortFunc(chosen, func(a, b estate.Owned) int { return naming.Compare(a.Text("name"), b.Text("name")) })
	return chosen
}

// earlier gives the problems of one item and rule that were over by some time. Any outage is like another.
func earlier(ctx context.Context, company *estate.Company, all []estate.Owned, like *problems.Episode, before time.Time, q Question) []rules.Incident {
	check := rules.Named(like.Rule)
	alike := func(c rules.Check) bool {
		return c.Rule == check.Rule || c.Reach == rules.Outage && check.Reach == rules.Outage
	}
	q.Window, q.Item = when.Window{From: before.Add(-EarlierFor).Truncate(time.Hour), To: before}, like.Name
	q.Checks = slices.DeleteFunc(slices.Clone(rules.All), func(c rules.Check) bool { return !alike(c) })
	device := slices.DeleteFunc(slices.Clone(all), func(d estate.Owned) bool { return d.ID() != like.Device })
	found := slices.DeleteFunc(Assess(ctx, source.New(ctx, company, device), q).Incidents, func(in rules.Incident) bool {
		return !in.Problem() || in.Open || in.ID != like.Item
	})
	slices.SortFunc(found, func(a, b rules.Incident) int { return b.From.Compare(a.From) })
	return found
}

// Named gives the problems that a device or a site had lately: first its latest outage of several devices, and then the worst.
func Named(ctx context.Context, company *estate.Company, name string, q Question) ([]rules.Incident, error) {
	devices, err := company.OwnedDevices(ctx)
	if devices = slices.DeleteFunc(devices, func(d estate.Owned) bool { return !naming.Same(d.Text("location"), name) }); err == nil && len(devices) == 0 {
		devices, err = company.DevicesIn(ctx, estate.Scope{Devices: []string{name}})
	}
	if err != nil {
		return nil, err
	}
	now := company.Now().Truncate(time.Second)
	q.Window = when.Window{From: now.Add(-NamedFor), To: now}
	found := Assess(ctx, source.New(ctx, company, devices), q).Problems()
	began := func(in rules.Incident) time.Time {
		if in.Check.Reach == rules.Outage && len(in.Devices(nil)) > 1 {
			return in.From
		}
		return time.Time{}
	}
	slices.SortStableFunc(found, func(a, b rules.Incident) int { return began(b).Compare(began(a)) })
	return found, nil
}

// SeriesOf gives the samples of an episode's item, or nil if they were not read.
func (a *Assessment) SeriesOf(e rules.Episode) *model.Series {
	if at := slices.IndexFunc(a.Items, func(item *Item) bool { return item.ID == e.ID && e.Check.Applies(item.Series) }); at >= 0 {
		return a.Items[at].Series
	}
	return nil
}

// FindingOf judges the records again, and gives the finding that a remembered episode is of.
func FindingOf(ctx context.Context, company *estate.Company, id string, memory Memory) (Finding, error) {
	in, judge := startInventory(ctx, company, memory)
	judge(nil)
	if at := slices.IndexFunc(in.Findings, func(f Finding) bool { return f.Known.ID == id }); at >= 0 {
		return in.Findings[at], nil
	}
	episodes, err := memory.Ledger.Problem(id)
	if episodes == nil || episodes[0].Open {
		return Finding{}, cmp.Or(err, error(fault.New(fault.ServerError, "Its record could not be read. Try again.")))
	}
	return clearedFinding(episodes[0]), nil
}
