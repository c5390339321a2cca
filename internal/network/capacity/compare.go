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
	"github.com/lumics-mcp/lumics-mcp/internal/base/note"
	"github.com/lumics-mcp/lumics-mcp/internal/base/percentile"
	"github.com/lumics-mcp/lumics-mcp/internal/base/role"
	"github.com/lumics-mcp/lumics-mcp/internal/base/task"
	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/model"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/source"
)

const (
	// leastPoints is the smallest move of a percentage that counts, and leastLoss that of packet loss.
	leastPoints = 3
	leastLoss   = 1
	// leastShare is the same for other units, as a share of the item's level plus that of the usual item.
	leastShare = 0.15
	// leastNoises is how many times its own noise a mean must move.
	leastNoises = 3
	// usualPoll is taken for the time between samples.
	usualPoll   = 5 * time.Minute
	mostAgainst = 366 * day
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

// periods are the two that are compared.
type periods struct {
	present, past when.Window
	against       time.Duration
}

// weekly reports whether the same two periods a week before say what is usual.
func (p periods) weekly() bool { return p.against%week != 0 && p.present.Length() < week }

// needed are the windows without which a move cannot be told from what is usual.
func (p periods) needed() []when.Window {
	if p.weekly() {
		return []when.Window{p.present, p.past, weekBefore(p.present), weekBefore(p.past)}
	}
	return []when.Window{p.present, p.past}
}

func (p periods) windows(feed *source.Feed) []when.Window {
	windows := p.needed()
	// These only refine the score. Links are too many to read for that, and pings and web checks have no summary.
	if !slices.Contains([]role.Kind{role.Links, role.Pings, role.Web}, feed.Kind) && p.against <= mostAgainst/3 {
		windows = append(windows, earlier(p.past, p.against), earlier(p.past, 2*p.against))
	}
	return windows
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
	measures, err := subject.measures(ctx, company, memory, cpu, volumes, links, pings, web)
	if err != nil {
		return Comparison{}, err
	}
	p := periods{subject.Window, earlier(subject.Window, against), against}
	awaitQuiet := task.Start(func() (map[string]bool, error) { return subject.quietAtEnd(ctx, measures), nil })
	lines, widened, err := subject.survey(ctx, measures, p.windows)
	quiet, _ := awaitQuiet()
	p.noteWidened(ctx, widened)
	noteUnjudged(ctx, lines, func(l line) bool { return l.at(p.present).Known() && l.at(p.past).Known() })
	return Comparison{Earlier: p.past, Movers: p.movers(lines), Reporters: p.reporters(lines, quiet)}, err
}

// quietAtEnd gives the ids of the devices that have no sample in the window's last hour.
func (s Subject) quietAtEnd(ctx context.Context, measures []measure) map[string]bool {
	quiet, end := map[string]bool{}, when.Window{From: s.Window.To.Add(-time.Hour), To: s.Window.To}
	if at := slices.IndexFunc(measures, func(m measure) bool { return m.feed.OfDevices() }); at >= 0 && s.Window.Length() >= 2*time.Hour {
		feed := measures[at].feed
		for _, series := range s.querier.All(ctx, source.Query{Feeds: []*source.Feed{feed}, Spans: []when.Window{end}, Quiet: true})[feed] {
			quiet[series.ID] = len(series.In(end)) == 0
		}
	}
	return quiet
}

// noteWidened says where the figures are not of quite the periods that were asked for.
func (p periods) noteWidened(ctx context.Context, widened []when.Window) {
	slices.SortFunc(widened, func(a, b when.Window) int { return cmp.Compare(a.Length(), b.Length()) })
	served := []when.Window{p.present, p.past}
	for i, asked := range served {
		if at := slices.IndexFunc(widened, func(w when.Window) bool { return w.Within(asked).Length() >= asked.Length()*19/20 }); at >= 0 {
			served[i] = widened[at]
			caveat.Add(ctx, caveat.Method.Of("window", note.Served{Span: served[i]}))
		}
	}
	if served[1].To.Sub(served[0].From) > p.present.Length()/2 {
		caveat.Add(ctx, caveat.Unjudged.Of("window", note.PeriodsOverlap{}))
	}
}

func (p periods) movers(lines []line) (all []Mover) {
	levels, usual := map[string][]float64{}, map[string]float64{}
	for _, l := range lines {
		if level := math.Abs(l.at(p.past).Mean); level > 0 && l.unit != percent {
			levels[l.label] = append(levels[l.label], level)
		}
	}
	for label, values := range levels {
		usual[label] = percentile.Median(values)
	}
	for _, l := range lines {
		if mover, moved := p.mover(l, usual[l.label]); moved {
			all = append(all, mover)
		}
	}
	slices.SortFunc(all, func(a, b Mover) int { return cmp.Or(cmp.Compare(b.Score, a.Score), a.compare(b.Label)) })
	for i := range all {
		all[i].Score = tenths(all[i].Score)
	}
	return all
}

// mover judges one line, given the level of the usual item with its metric.
func (p periods) mover(l line, usualLevel float64) (_ Mover, moved bool) {
	now, before := l.at(p.present), l.at(p.past)
	if !now.Known() || !before.Known() {
		return Mover{}, false
	}
	least := float64(leastPoints)
	if l.as == role.Loss {
		least = leastLoss
	} else if l.unit != percent {
		least = leastShare * (max(math.Abs(now.Mean), math.Abs(before.Mean)) + usualLevel)
	}
	// A peak is about three deviations above a mean, and a longer period's mean is steadier.
	// The calmer period counts, since the move itself makes the other one wide.
	length := p.present.Length()
	noise := min(spreadOf(now), spreadOf(before)) / (3 * min(max(math.Pow(length.Hours(), 0.3), 1), 3))
	ofStraySamples := 2 * max(spreadOf(now), spreadOf(before)) / math.Sqrt(max(float64(length/usualPoll), 4))
	change := now.Mean - before.Mean
	news := math.Abs(change)
	if p.weekly() {
		news = l.beyondLastWeek(p.present, p.past)
	}
	if news-l.doubt(p.present)-l.doubt(p.past) <= max(least, leastNoises*noise) || math.Abs(change) < ofStraySamples {
		return Mover{}, false
	}
	// How far three earlier periods are from a straight line, as the deviation of one.
	if wobble := math.Abs(before.Mean-2*l.at(earlier(p.past, p.against)).Mean+l.at(earlier(p.past, 2*p.against)).Mean) / math.Sqrt(6); wobble > noise {
		noise = wobble
	}
	return Mover{Label: l.name(), Before: before.Mean, Mean: now.Mean, Change: change, Score: math.Abs(change) / (noise + least)}, true
}

// doubt is how far a window's mean may be off for the time that has no figure, which may be the day's busiest.
func (l line) doubt(window when.Window) float64 {
	unknown, low, high := window.Length(), math.Inf(1), math.Inf(-1)
	for _, sample := range l.In(window) {
		if mean := l.Of(sample, l.as).Mean; !math.IsNaN(mean) {
			unknown, low, high = unknown-sample.Span().Within(window).Length(), min(low, mean), max(high, mean)
		}
	}
	return float64(unknown) / float64(window.Length()) * (high - low) * l.factor
}

// spreadOf is zero where the peak is unknown.
func spreadOf(figure model.Figure) float64 {
	if spread := figure.Max - figure.Mean; spread > 0 {
		return spread
	}
	return 0
}

// reporters leaves out the components of a device that is listed itself, and what ceased because someone paused it.
func (p periods) reporters(lines []line, quiet map[string]bool) (found []Reporter) {
	listed := map[string]bool{}
	for _, ofDevices := range []bool{true, false} {
		for _, l := range lines {
			if l.feed.OfDevices() != ofDevices || listed[l.Device.ID] || listed[l.ID] || !l.read(p.present) || !l.read(p.past) {
				continue
			}
			change := began
			if now, before := len(l.In(p.present)) > 0, len(l.In(p.past)) > 0; before && (!now || quiet[l.ID]) && !l.Device.Resting() {
				change = ceased
			} else if before || !now {
				continue
			}
			listed[l.ID], found = true, append(found, Reporter{change, l.Device.Name, l.Name, l.Device.Site})
		}
	}
	slices.SortFunc(found, func(a, b Reporter) int {
		return cmp.Or(cmp.Compare(b.Change, a.Change), naming.Compare(a.Device, b.Device), naming.Compare(a.Item, b.Item))
	})
	return found
}
