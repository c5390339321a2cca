package capacity

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/naming"
	"github.com/lumics-mcp/lumics-mcp/internal/base/percentile"
	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/network/parts"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/metrics"
)

const (
	// leastPoints is the smallest move of a percentage that counts.
	leastPoints = 3
	// leastShare is the same for other units, as a share of the item's level plus that of the usual item.
	leastShare = 0.15
	// leastNoises is how many times its own noise a mean must move.
	leastNoises = 3
	// usualPoll is taken for the time between samples.
	usualPoll = 5 * time.Minute
	// closerLooks is how many devices are read by themselves to check rates worked out from counters.
	closerLooks = 12
	mostAgainst = 366 * day
)

// The windows that every comparison has.
const (
	present = iota
	past
)

// Mover is an item whose mean changed by more than is usual for it.
type Mover struct {
	Label
	Before float64 `json:"before"`
	Mean   float64 `json:"mean"`
	Change float64 `json:"change"`
	// Score is the size of the change against the item's own variability.
	Score float64 `json:"score"`
}

// Reporter is a device or a component that began or ceased to report.
type Reporter struct {
	Change string `json:"change"`
	Device string `json:"device"`
	Item   string `json:"item,omitzero"`
	Site   string `json:"site,omitzero"`
}

const (
	began  = "began"
	ceased = "ceased"
)

// Comparison has the highest score first, and what ceased before what began.
type Comparison struct {
	Earlier   when.Window
	Movers    []Mover
	Reporters []Reporter
}

// periods are the windows of one source's comparison, with the places of those that it may lack.
type periods struct {
	windows []when.Window
	// weekAgo is the first of the two periods a week before, history the first of two periods before the past, and tail the present's last hour.
	weekAgo, history, tail int
}

// absent is the place of a window that is not read.
const absent = math.MaxInt32

func periodsOf(from source, now when.Window, against time.Duration) periods {
	p := periods{windows: []when.Window{now, earlier(now, against)}, weekAgo: absent, history: absent, tail: absent}
	add := func(windows ...when.Window) int {
		p.windows = append(p.windows, windows...)
		return len(p.windows) - len(windows)
	}
	if against%week != 0 && now.Length() < week {
		p.weekAgo = add(earlier(now, week), earlier(now, week+against))
	}
	// Links are too many to read more of than is needed.
	if from.family != links && against <= mostAgainst/3 {
		p.history = add(earlier(now, 2*against), earlier(now, 3*against))
	}
	if from.ofDevices() && now.Length() >= 2*time.Hour {
		p.tail = add(when.Window{From: now.To.Add(-time.Hour), To: now.To})
	}
	return p
}

// Compare sets the subject's window against the one that is some time earlier. Zero means the one just before.
func Compare(ctx context.Context, company *estate.Company, subject Subject, against time.Duration) (Comparison, error) {
	length := subject.Window.Length()
	switch against = cmp.Or(against, length); {
	case against < length:
		return Comparison{}, fault.Invalid("against (%s) is less than the window (%s), so the periods would overlap. Raise it, or leave it out.", words.Span(against), words.Span(length))
	case against > mostAgainst:
		return Comparison{}, fault.Invalid("against is over 366 days. Give less.")
	}
	scope := parts.NewScope(company, subject.Devices)
	sources, err := subject.sources(ctx, company, scope)
	if err != nil {
		return Comparison{}, err
	}
	windows := func(from source) []when.Window { return periodsOf(from, subject.Window, against).windows }
	all, err := survey{company: company, scope: scope, windows: windows, needed: 2, step: min(max(length/12, time.Minute), day/2)}.read(ctx, sources)
	result := Comparison{Earlier: earlier(subject.Window, against)}
	if len(all) == 0 {
		return result, err
	}
	for _, read := range all {
		p := periodsOf(read.source, subject.Window, against)
		p.notePrecision(ctx, read)
		p.checkCounters(ctx, read, scope)
		for _, moved := range p.movers(read) {
			result.Movers = append(result.Movers, moved.Mover)
		}
	}
	result.Reporters = reporters(all, subject.Window, against)
	noteJudged(ctx, all, func(l line) bool { return l.at(present).Known() && l.at(past).Known() })
	caveat.Add(ctx, caveat.Method.About("movers", "Means are compared, so a short spike may not show. score is the change over the item's own variability. "+
		"Not listed: moves of under %d points, those within an item's noise, and those that also happened a week before.", leastPoints))
	slices.SortFunc(result.Movers, func(a, b Mover) int { return cmp.Or(cmp.Compare(b.Score, a.Score), a.compare(b.Label)) })
	for i := range result.Movers {
		result.Movers[i].Score = tenths(result.Movers[i].Score)
	}
	return result, nil
}

// notePrecision says where the figures are not of quite the periods that were asked for.
func (p periods) notePrecision(ctx context.Context, read *surveyed) {
	now, before := read.slice(present), read.slice(past)
	metrics.NoteServed(ctx, now.Window, now.Served, now.ReadAt)
	metrics.NoteServed(ctx, before.Window, before.Served, now.ReadAt)
	if before.Served.To.Sub(now.Served.From) > now.Length()/2 {
		caveat.Add(ctx, caveat.Unjudged.About("window", "The periods that Lumics gave overlap, which hides changes. Use a longer window, or whole hours."))
	}
	if read.grid.Route == metrics.ByDevice && read.sweep.Points == mostPoints {
		caveat.Add(ctx, caveat.Unjudged.About(read.String(), "The figures of %s are rough, since each device was read by itself and the periods are short for how far apart they lie. Use a longer window.", read))
	}
}

// checkCounters reads the movers' own series, since a rate worked out from a counter's mean and peak is wrong after a restart.
func (p periods) checkCounters(ctx context.Context, read *surveyed, scope *parts.Scope) {
	if read.grid.Route == metrics.ByDevice || !slices.ContainsFunc(read.metrics, func(m metrics.Metric) bool { return m.MeasuredIn().Counter() }) {
		return
	}
	movers := p.movers(read)
	slices.SortFunc(movers, func(a, b moved) int { return cmp.Compare(b.Score, a.Score) })
	closer, chosen := read.sweep, map[string]bool{}
	closer.Devices, closer.MostDevices = nil, closerLooks
	for _, m := range movers {
		if device, _ := scope.Device(m.deviceID); !chosen[m.deviceID] {
			chosen[m.deviceID], closer.Devices = true, append(closer.Devices, device)
		}
	}
	closer.LookCloser(ctx, read.itemType, read.grid)
	read.lines = read.linesOf(ctx, read.grid)
	if slices.ContainsFunc(p.movers(read), func(m moved) bool { return !read.grid.Row(m.itemID).Exact }) {
		caveat.Add(ctx, caveat.Unjudged.About(read.String(), "Some figures of %s were worked out from counters and not checked, so a restart may pass for a move.", read))
	}
}

type moved struct {
	Mover
	deviceID, itemID string
}

func (p periods) movers(read *surveyed) (all []moved) {
	levels := map[string][]float64{}
	for _, l := range read.lines {
		if level := math.Abs(l.at(past).Avg); level > 0 && l.Unit != percent {
			levels[l.Metric] = append(levels[l.Metric], level)
		}
	}
	usual := map[string]float64{}
	for metric, values := range levels {
		usual[metric] = percentile.Median(values)
	}
	for _, l := range read.lines {
		if mover, has := p.mover(l, usual[l.Metric]); has {
			all = append(all, moved{mover, l.deviceID, l.itemID})
		}
	}
	return all
}

// mover judges one line, given the level of the usual item with its metric.
func (p periods) mover(l line, usualLevel float64) (_ Mover, moved bool) {
	now, before := l.at(present), l.at(past)
	if !now.Known() || !before.Known() {
		return Mover{}, false
	}
	least := float64(leastPoints)
	if l.Unit != percent {
		least = leastShare * (max(math.Abs(now.Avg), math.Abs(before.Avg)) + usualLevel)
	}
	// A peak is about three deviations above a mean, and a longer period's mean is steadier.
	// The calmer period counts, since the move itself makes the other one wide.
	length := p.windows[present].Length()
	noise := min(spreadOf(now), spreadOf(before)) / (3 * min(max(math.Pow(length.Hours(), 0.3), 1), 3))
	ofStraySamples := 2 * max(spreadOf(now), spreadOf(before)) / math.Sqrt(max(float64(length/usualPoll), 4))
	change := now.Avg - before.Avg
	if news := beyondLastWeek(now, before, l.at(p.weekAgo), l.at(p.weekAgo+1)); news <= max(least, leastNoises*noise) || math.Abs(change) < ofStraySamples {
		return Mover{}, false
	}
	// How far three earlier periods are from a straight line, as the deviation of one.
	if wobble := math.Abs(before.Avg-2*l.at(p.history).Avg+l.at(p.history+1).Avg) / math.Sqrt(6); wobble > noise {
		noise = wobble
	}
	return Mover{Label: l.Label, Before: before.Avg, Mean: now.Avg, Change: change, Score: math.Abs(change) / (noise + least)}, true
}

// spreadOf is zero where the peak is unknown.
func spreadOf(figure metrics.Figure) float64 {
	if spread := figure.Max - figure.Avg; spread > 0 {
		return spread
	}
	return 0
}

// reporters leaves out the components of a device that is listed itself.
func reporters(all []*surveyed, now when.Window, against time.Duration) (found []Reporter) {
	listed := map[string]bool{}
	for _, ofDevices := range []bool{true, false} {
		for _, read := range all {
			if read.ofDevices() != ofDevices {
				continue
			}
			// A device's own series is too coarse to show its last hour.
			end := periodsOf(read.source, now, against).tail
			if end == absent || read.grid.Route == metrics.ByDevice || read.slice(end).Err != nil {
				end = present
			}
			for _, l := range read.lines {
				var change string
				switch {
				case listed[l.deviceID] || listed[l.itemID]:
					continue
				case l.heardIn(past) && !l.heardIn(end):
					change = ceased
				case !l.heardIn(past) && l.heardIn(present):
					change = began
				default:
					continue
				}
				listed[l.itemID], found = true, append(found, Reporter{change, l.Device, l.Item, l.Site})
			}
		}
	}
	slices.SortFunc(found, func(a, b Reporter) int {
		return cmp.Or(cmp.Compare(b.Change, a.Change), naming.Compare(a.Device, b.Device), naming.Compare(a.Item, b.Item))
	})
	return found
}
