package metrics

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/gather"
	"github.com/lumics-mcp/lumics-mcp/internal/base/task"
	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
)

const (
	// MostItems is the most items of one type that are asked for in one reply, which takes about 500 bytes for each.
	MostItems = 150_000
	// fewDevices cost no more to read one by one than the estate does at once.
	fewDevices = 4
	// devicePoints is how finely a device's series is read, so that a counter gives a rate.
	devicePoints = 12
)

// Route is how a Grid was read.
type Route string

const (
	BySummaries Route = "summaries"
	ByCompany   Route = "the company-wide route"
	ByDevice    Route = "each device's own series"
)

var errNoRoute = fault.New(fault.ServerError, "No route gave samples for so many devices at once. The window may have none. Ask for it alone, on about 50 devices or fewer.")

// Wanted is some metrics of one item type.
type Wanted struct {
	ItemType string
	Metrics  []Metric
	// Items estimates how many the company has.
	Items int
}

// Sweep reads items by the cheapest route that works: summaries, then the company route, then device by device.
type Sweep struct {
	Module string
	// Wanted is either devices' own metrics or components'.
	Wanted []Wanted
	// Windows lie close together, since a device's series is read over them all at once.
	Windows []when.Window
	// Devices are in scope, the most important first. An estate-wide route also gives the items of others.
	Devices []estate.Owned
	// MostDevices bounds the devices read one by one. Zero leaves it to the deadline.
	MostDevices int
	// ByDevice skips the estate-wide routes, for a caller that has seen them fail.
	ByDevice bool
	// EstateWideOnly fails a grid that no estate-wide route gives.
	EstateWideOnly bool
	// EstateWideFirst tries those routes however few the devices are.
	EstateWideFirst bool
	// Points is how finely a device's series is read. Zero gives a few for each window.
	Points int
}

func (w Wanted) grid(windows []when.Window, now time.Time) *Grid {
	var properties []string
	counters := map[string]bool{}
	for _, metric := range w.Metrics {
		if metric.Known() && !slices.Contains(properties, metric.Property) {
			properties, counters[metric.Property] = append(properties, metric.Property), metric.MeasuredIn().Counter()
		}
	}
	g := NewGrid(properties, windows, now)
	g.counters = counters
	return g
}

// Read gives a grid for each of Wanted. One that could not be read at all has an Err.
func (s Sweep) Read(ctx context.Context, company *estate.Company) []*Grid {
	grids := make([]*Grid, len(s.Wanted))
	task.Each(len(grids), len(grids), func(i int) { grids[i] = s.estateWide(ctx, company, s.Wanted[i]) })
	unread := map[string]*Grid{}
	for i, wanted := range s.Wanted {
		if grids[i] == nil {
			grids[i] = wanted.grid(s.Windows, company.Now())
			grids[i].Route, unread[wanted.ItemType] = ByDevice, grids[i]
		}
	}
	for _, g := range unread {
		if s.EstateWideOnly {
			g.Err = errNoRoute
		}
	}
	if len(unread) > 0 && !s.EstateWideOnly {
		s.readDevices(ctx, unread)
	}
	return grids
}

func (s Sweep) estateWide(call context.Context, company *estate.Company, wanted Wanted) *Grid {
	if s.ByDevice || !s.EstateWideFirst && len(s.Devices) <= fewDevices*len(s.Windows) || wanted.Items > MostItems {
		return nil
	}
	// Some time is kept for reading device by device.
	ctx, stop := task.Share(call, 0.7)
	defer stop()
	g := wanted.grid(s.Windows, company.Now())
	hasAll := func() bool {
		return !slices.ContainsFunc(g.Properties, func(property string) bool { return !g.Has(property) })
	}
	var partial *Grid
	if !slices.Contains(withoutSummary, s.Module) && !slices.ContainsFunc(g.Properties, IsStatus) {
		itemType := wanted.ItemType
		if itemType == estate.DeviceItem {
			itemType = ""
		}
		if err := g.ReadSummaries(ctx, company, s.Module, itemType); err == nil && hasAll() {
			return g
		} else if err == nil && slices.ContainsFunc(g.Properties, g.Has) {
			partial = g
		}
	}
	g = wanted.grid(s.Windows, company.Now())
	if err := g.readCompany(ctx, company, s.Module, wanted.ItemType); err == nil && slices.ContainsFunc(g.Properties, g.Has) {
		return g
	}
	return partial
}

// readCompany sends only the options that the route survives.
func (g *Grid) readCompany(ctx context.Context, company *estate.Company, module, itemType string) error {
	g.Route = ByCompany
	return g.eachSlice(ctx, func(ctx context.Context, i int) (func(), error) {
		request := Request{Module: module, ItemType: itemType, Properties: g.Properties, Window: g.Slices[i].Window, DataPoints: 1}
		reply, err := company.Series(ctx, estate.SeriesRoute{Module: module}, request.query())
		return func() { g.addRollUps(i, reply) }, err
	})
}

// LookCloser reads some devices' own series into a grid, in place of what an estate-wide route gave.
func (s Sweep) LookCloser(ctx context.Context, itemType string, g *Grid) {
	covered, err := g.Covered, g.Err
	s.readDevices(ctx, map[string]*Grid{itemType: g})
	g.Covered, g.Err = covered, err
}

func (s Sweep) readDevices(ctx context.Context, grids map[string]*Grid) {
	request := Request{Module: s.Module, Window: s.Windows[0]}
	for _, window := range s.Windows {
		request.Window.From = slices.MinFunc([]time.Time{request.Window.From, window.From}, time.Time.Compare)
		request.Window.To = slices.MaxFunc([]time.Time{request.Window.To, window.To}, time.Time.Compare)
	}
	request.DataPoints = max(1, min(max(devicePoints, 4*len(s.Windows), s.Points), int(request.Window.Length()/usualPoll)))
	for _, itemType := range slices.Sorted(maps.Keys(grids)) {
		request.Properties = append(request.Properties, grids[itemType].Properties...)
		if len(grids) == 1 {
			request.ItemType = itemType
		}
	}
	slices.Sort(request.Properties)
	request.Properties = slices.Compact(request.Properties)
	var mu sync.Mutex
	options := gather.Options{Most: cmp.Or(s.MostDevices, maxFanOut), GiveUpAfter: giveUpAfter, Progress: "Read %d of %d devices"}
	report := gather.Each(ctx, s.Devices, options, func(ctx context.Context, device estate.Owned) (string, error) {
		reply, err := DeviceReply(ctx, device, "", request)
		var read Series
		if err = cmp.Or(err, read.add(reply, request.Properties)); err != nil {
			return "", err
		}
		mu.Lock()
		defer mu.Unlock()
		for _, track := range read.Tracks {
			if g := grids[cmp.Or(request.ItemType, track.Type)]; g != nil {
				g.setTrack(device.ID(), track, request.Window.Length()/time.Duration(request.DataPoints))
			}
		}
		return device.ID(), nil
	})
	covered := map[string]bool{}
	for _, id := range report.Values() {
		covered[id] = true
	}
	for _, g := range grids {
		if g.Covered = covered; len(covered) == 0 && len(report) > 0 {
			g.Err = fault.From(report.Missed()[0].Why())
		}
	}
}
