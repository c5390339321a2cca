package events

import (
	"context"
	"slices"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/gather"
	"github.com/lumics-mcp/lumics-mcp/internal/base/task"
	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/network/parts"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/metrics"
)

const (
	// mostRequests leaves a few of a hundred for retries.
	mostRequests = 96
	// longestPart lets a suspect's slices be read poll by poll in one request.
	longestPart = 60 * time.Hour
	// affordableDevices is how many may be read one by one for links, and again for ping, where no estate-wide route works.
	affordableDevices = 24
)

// Query asks what happened to some devices.
type Query struct {
	Devices []estate.Owned
	// Whole means that they are all of the company's, so that changes to other records count too.
	Whole  bool
	Window when.Window
	// Kinds is nil for all.
	Kinds   []Kind
	Changes []Change
	// Found, unless nil, has the reboots, gaps and spikes from a screen that was already read.
	Found []Event
}

func (q Query) wants(kinds ...Kind) bool {
	return q.Kinds == nil || slices.ContainsFunc(kinds, func(kind Kind) bool { return slices.Contains(q.Kinds, kind) })
}

// confirmer reads the suspects that a screen found.
type confirmer func(context.Context, *Budget) []Event

// Timeline screens for each kind, and spends the requests that are left on the suspects. It fails only if no screen could be read.
func (q Query) Timeline(call context.Context, company *estate.Company) ([]Incident, error) {
	ctx, sent := task.CountRequests(call)
	q.Window.To = earlier(q.Window.To, later(company.Now(), q.Window.From.Add(time.Second)))
	scope := parts.NewScope(company, q.Devices)
	screening, stop := task.Share(ctx, 0.65)
	defer stop()
	var screens []func() (confirmer, error)
	if q.Found != nil {
		screens = append(screens, func() (confirmer, error) { return func(context.Context, *Budget) []Event { return q.Found }, nil })
	} else if q.wants(Reboot, Gap, Spike) {
		screens = append(screens, gather.Part(ctx, "reboots, gaps and spikes", func() (confirmer, error) { return q.screenDevices(screening, company) }))
	}
	if q.wants(Link) {
		screens = append(screens, gather.Part(ctx, "links going down", func() (confirmer, error) { return q.screenLinks(screening, company, scope) }))
	}
	if q.wants(Loss) {
		screens = append(screens, gather.Part(ctx, "packet loss", func() (confirmer, error) { return q.screenLoss(screening, company, scope) }))
	}
	var confirmers []confirmer
	var failure error
	for _, await := range screens {
		if confirm, err := await(); err != nil {
			failure = err
		} else {
			confirmers = append(confirmers, confirm)
		}
	}
	if confirmers == nil && failure != nil {
		return nil, failure
	}
	// Finding the company and its devices came before the count.
	budget, found := NewBudget(mostRequests-3-sent()), make([][]Event, len(confirmers))
	task.Each(len(confirmers), len(confirmers), func(i int) { found[i] = confirmers[i](ctx, budget) })
	all := slices.DeleteFunc(slices.Concat(found...), func(e Event) bool { return !q.wants(e.Kind) })
	markMaintenance(all, q.Changes)
	incidents := Group(all)
	if q.wants(Changed) {
		incidents = append(incidents, q.changesInScope(scope)...)
	}
	slices.SortStableFunc(incidents, mostTellingFirst)
	return incidents, nil
}

// Polled keeps the devices that should have SNMP samples, or would but for maintenance, and says how many have no SNMP.
func Polled(ctx context.Context, devices []estate.Owned) (polled []estate.Owned) {
	withoutSNMP := 0
	for _, device := range devices {
		switch {
		case estate.Disabled(device.Record):
		case estate.Polls(device.Record, metrics.SNMP):
			polled = append(polled, device)
		case !device.Get("maintenanceMode").Bool():
			withoutSNMP++
		}
	}
	if withoutSNMP > 0 {
		caveat.Add(ctx, caveat.Method.About("devices without SNMP", "%s without SNMP can be judged only by ping.", words.Count(withoutSNMP, "device")))
	}
	return polled
}

// FineParts is into how many parts a screen cuts a window to time its events to a poll or two.
func FineParts(window when.Window) int {
	return min(max(4, int((window.Length()+longestPart-1)/longestPart)), 12)
}

func (q Query) screenDevices(ctx context.Context, company *estate.Company) (confirmer, error) {
	screen, err := ReadScreen(ctx, company, q.Window, FineParts(q.Window))
	return func(ctx context.Context, budget *Budget) []Event {
		caveat.Add(ctx, caveat.Method.About("screen", "Summaries screened every device, and only suspects were read. That misses gaps under 15 minutes, and spikes within a device's usual peaks."))
		return screen.Find(ctx, Search{Devices: Polled(ctx, q.Devices), Jumps: true, SkipSpikes: !q.wants(Spike), Budget: budget})
	}, err
}

// sweep reads one type over the window. Devices are read one by one only if they are few, or this kind alone was asked for.
func (q Query) sweep(ctx context.Context, company *estate.Company, module string, wanted metrics.Wanted, devices []estate.Owned) *metrics.Grid {
	sweep := metrics.Sweep{Module: module, Wanted: []metrics.Wanted{wanted}, Windows: []when.Window{q.Window}, Devices: devices, MostDevices: affordableDevices}
	if len(q.Kinds) == 1 {
		sweep.MostDevices = 2*affordableDevices + 8
	}
	sweep.EstateWideOnly = len(devices) > sweep.MostDevices
	grid := sweep.Read(ctx, company)[0]
	if grid.Err == nil && grid.Covered != nil && len(grid.Covered) < len(devices) {
		caveat.Add(ctx, caveat.Unread.About(module, "Missing: %s of %d of %s, which could not be read.", wanted.ItemType, len(devices)-len(grid.Covered), words.Count(len(devices), "device")))
	}
	return grid
}
