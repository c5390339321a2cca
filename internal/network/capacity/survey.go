package capacity

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/role"
	"github.com/lumics-mcp/lumics-mcp/internal/base/task"
	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/network/parts"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/metrics"
)

const (
	day  = 24 * time.Hour
	week = 7 * day
	// singleReads is how many devices a survey reads one by one, over all types of component. Each type gets leastSingleReads.
	singleReads      = 48
	leastSingleReads = 16
	// mostPoints bounds one device's series of all its components.
	mostPoints = 366
)

var unknown = metrics.Figure{Avg: math.NaN(), Max: math.NaN()}

// survey reads every item in scope over a few windows.
type survey struct {
	company *estate.Company
	scope   *parts.Scope
	// windows gives those of a source, the latest first. It is not judged without the first needed of them.
	windows func(source) []when.Window
	needed  int
	// step is how finely a device is read by itself.
	step time.Duration
	// percentOnly leaves out links whose speed is unknown.
	percentOnly bool
}

// surveyed is what came of one source.
type surveyed struct {
	source
	sweep metrics.Sweep
	grid  *metrics.Grid
	lines []line
	// linesOf works the lines out from the grid.
	linesOf func(context.Context, *metrics.Grid) []line
}

// slice gives the grid's slice of a survey's window.
func (s *surveyed) slice(window int) metrics.Slice { return s.grid.Slices[len(s.grid.Slices)-1-window] }

// read leaves out, with a caveat, the sources that cannot be judged. It fails if Lumics gave none of them.
func (s survey) read(ctx context.Context, sources []source) ([]*surveyed, error) {
	tooMany := func(from source) bool {
		return !from.ofDevices() && from.vocabulary.Items[from.itemType] > metrics.MostItems
	}
	types := 0
	for _, from := range sources {
		if !from.ofDevices() {
			types++
		}
	}
	most := max(leastSingleReads, singleReads/max(1, types))
	all, failures := make([]*surveyed, len(sources)), make([]error, len(sources))
	task.Each(len(sources), len(sources), func(i int) {
		from := sources[i]
		switch devices := s.scope.Watched(from.module); {
		case len(devices) == 0:
			caveat.Add(ctx, caveat.Unjudged.About(from.module, "Not judged: no device in scope is being polled by %s.", from.module))
		case tooMany(from) && len(devices) > most:
			caveat.Add(ctx, caveat.Unjudged.About(from.String(), "Not judged: %s, since the company has too many to read at once. They are judged in a scope of up to %d devices.", from, most))
		default:
			all[i], failures[i] = s.readSource(ctx, from, devices, most)
		}
	})
	if resting := s.scope.Resting(); resting > 0 {
		caveat.Add(ctx, caveat.Method.About("scope", "Left out: %s disabled or in maintenance.", words.Count(resting, "device")))
	}
	if all = slices.DeleteFunc(all, func(one *surveyed) bool { return one == nil }); len(all) == 0 {
		return nil, cmp.Or(failures...)
	}
	return all, nil
}

func (s survey) readSource(ctx context.Context, from source, devices []estate.Owned, most int) (*surveyed, error) {
	read := &surveyed{source: from}
	wanted, owners := s.prepare(ctx, read, devices)
	if len(owners) == 0 {
		return nil, nil
	}
	windows := slices.Clone(s.windows(from))
	slices.Reverse(windows)
	earliest := slices.MinFunc(windows, func(a, b when.Window) int { return a.From.Compare(b.From) }).From
	points := int(windows[len(windows)-1].To.Sub(earliest) / s.step)
	read.sweep = metrics.Sweep{
		Module: from.module, Wanted: []metrics.Wanted{wanted}, Windows: windows, Devices: owners, MostDevices: most,
		Points: min(points, mostPoints), EstateWideFirst: points > mostPoints || len(owners) > most || from.family != links && len(owners) > len(windows),
	}
	read.grid = read.sweep.Read(ctx, s.company)[0]
	err := read.grid.Err
	for window := range windows {
		if missed := read.slice(window).Err; window < s.needed {
			err = cmp.Or(err, missed)
		} else if missed != nil && err == nil {
			caveat.Add(ctx, caveat.Unread.About(from.String(), "Missing: %s in some of the windows that show what is usual (%s).", from, fault.From(missed).Code))
		}
	}
	if err != nil {
		caveat.Add(ctx, caveat.Unjudged.About(from.String(), "Not judged: %s, which could not be read (%s).", from, fault.From(err).Code))
		return nil, err
	}
	if covered := read.grid.Covered; covered != nil && len(covered) < len(owners) {
		caveat.Add(ctx, caveat.Unread.About(from.String(), "%s: only %d of %s were read, since each had to be read by itself. Ask about fewer devices.", from, len(covered), words.Count(len(owners), "device")))
	}
	read.lines = read.linesOf(ctx, read.grid)
	return read, nil
}

// prepare sets how a source's lines are made, and gives what to ask of which devices.
func (s survey) prepare(ctx context.Context, read *surveyed, devices []estate.Owned) (metrics.Wanted, []estate.Owned) {
	from := read.source
	wanted := metrics.Wanted{ItemType: from.itemType, Metrics: from.metrics}
	switch {
	case from.ofDevices():
		read.linesOf = func(_ context.Context, grid *metrics.Grid) []line {
			return from.plainLines(deviceParts(devices, grid), grid)
		}
		return wanted, devices
	case from.family == volumes:
		disks := s.scope.Volumes(ctx, from.vocabulary, from.itemType)
		read.linesOf = func(ctx context.Context, grid *metrics.Grid) []line { return from.volumeLines(ctx, disks, grid) }
		return disks.Wanted(role.Used, role.Size, role.BlockSize), disks.Owners(devices)
	case from.family == links:
		ports := s.scope.Links(ctx, from.vocabulary, from.itemType)
		if s.percentOnly && ports.Speedless() {
			caveat.Add(ctx, caveat.Unjudged.About(links, "Not judged: links, since Lumics gives no speed for them."))
			return wanted, nil
		}
		read.linesOf = func(ctx context.Context, grid *metrics.Grid) []line {
			all := ports.In(ctx, grid)
			caveat.Add(ctx, caveat.Method.About(links, "Traffic is assumed to be in %s.", ports.Roles[from.metrics[0].Role].MeasuredIn().Phrase()))
			if s.percentOnly {
				all = withSpeeds(ctx, ports, all)
			}
			return from.linkLines(ports, all, grid)
		}
		return ports.Wanted(role.TrafficIn, role.TrafficOut, role.Speed), ports.Owners(devices)
	}
	components := s.scope.Components(ctx, from.vocabulary, from.itemType)
	read.linesOf = func(ctx context.Context, grid *metrics.Grid) []line {
		return from.plainLines(components.In(ctx, grid), grid)
	}
	wanted.Items = components.Wanted().Items
	return wanted, components.Owners(devices)
}

// withSpeeds keeps the links whose traffic can be given in percent. A few without a speed, such as tunnels, are no shortfall.
func withSpeeds(ctx context.Context, ports *parts.Links, all []parts.Link) []parts.Link {
	total := len(all)
	all = slices.DeleteFunc(all, func(link parts.Link) bool { return link.Speed == 0 })
	code := caveat.Empty
	if len(all) < total-len(all) {
		code = caveat.Unjudged
	}
	if len(all) < total {
		caveat.Add(ctx, code.About(links, "No forecast for %s with no known speed.", words.Count(total-len(all), "link")))
	}
	ports.NoteSpeeds(ctx, all)
	return slices.DeleteFunc(all, func(link parts.Link) bool { return link.Implausible })
}

// noteJudged says how many items of each source had what judged asks of them.
func noteJudged(ctx context.Context, all []*surveyed, judged func(line) bool) {
	var counts []string
	for _, read := range all {
		items := map[string]bool{}
		for _, l := range read.lines {
			if judged(l) {
				items[l.itemID] = true
			}
		}
		switch {
		case len(items) == 0:
			caveat.Add(ctx, caveat.Unjudged.About(read.String(), "Not judged: %s, since nothing in scope has figures for enough of the window.", read))
		case read.family != "":
			counts = append(counts, words.Count(len(items), strings.TrimSuffix(read.family, "s")))
		case read.ofDevices():
			counts = append(counts, fmt.Sprintf("%s on %s", read, words.Count(len(items), "device")))
		default:
			counts = append(counts, fmt.Sprintf("%s on %d of %s", read, len(items), read.itemType))
		}
	}
	if counts != nil {
		caveat.Add(ctx, caveat.Method.About("judged", "Judged: %s.", strings.Join(counts, "; ")))
	}
}

// beyondLastWeek is how much of a change between two windows did not also happen, at the same level, a week before.
func beyondLastWeek(now, before, nowWeekAgo, beforeWeekAgo metrics.Figure) float64 {
	change := math.Abs(now.Avg - before.Avg)
	if !nowWeekAgo.Known() || !beforeWeekAgo.Known() {
		return change
	}
	apart := max(math.Abs(now.Avg-nowWeekAgo.Avg), math.Abs(before.Avg-beforeWeekAgo.Avg))
	// Older figures may be of wider windows, which blurs a cycle, so one that moved the same way need only come near.
	if then := nowWeekAgo.Avg - beforeWeekAgo.Avg; then*(now.Avg-before.Avg) > 0 {
		apart -= min(change, math.Abs(then)) / 2
	}
	return min(change, max(apart, 0))
}

func earlier(window when.Window, by time.Duration) when.Window {
	return when.Window{From: window.From.Add(-by), To: window.To.Add(-by)}
}
