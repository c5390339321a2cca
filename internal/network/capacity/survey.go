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
	"github.com/lumics-mcp/lumics-mcp/internal/base/role"
	"github.com/lumics-mcp/lumics-mcp/internal/base/task"
	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/model"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/source"
)

const (
	day     = 24 * time.Hour
	week    = 7 * day
	percent = "%"
)

// Label names one metric of a device, a component or a subnet.
type Label struct {
	// Device is empty for a subnet.
	Device string `json:"device,omitzero"`
	Item   string `json:"item,omitzero"`
	Alias  string `json:"alias,omitzero"`
	Site   string `json:"site,omitzero"`
	// Metric is memory, cpu, used, traffic in, traffic out, latency, loss, response time, addresses, or the tenant's own name.
	Metric string `json:"metric"`
	// Unit is empty where it is not known.
	Unit string `json:"unit,omitzero"`
}

func (i Label) compare(other Label) int {
	return cmp.Or(naming.Compare(i.Device, other.Device), naming.Compare(i.Item, other.Item), cmp.Compare(i.Metric, other.Metric))
}

// line is one measure of one item. A link's is in percent if its speed is known, and otherwise in bits a second.
type line struct {
	*model.Series
	measure
}

func lineOf(series *model.Series, m measure) line {
	switch {
	case m.as != role.TrafficIn && m.as != role.TrafficOut:
	case series.InPercent():
		m.factor = 100 / series.Speed
	default:
		m.unit = "bit/s"
	}
	return line{series, m}
}

func (l line) name() Label {
	return Label{Device: l.Device.Name, Item: l.Name, Alias: l.Alias, Site: l.Device.Site, Metric: l.label, Unit: l.unit}
}

// at is unknown for a window that was not all read.
func (l line) at(window when.Window) model.Figure {
	if !l.read(window) {
		return model.Unknown
	}
	return l.Over(l.as, window).Times(l.factor)
}

func (l line) read(window when.Window) bool {
	if l.Covers(window) {
		return true
	}
	left := window.Length()
	for _, span := range l.Read {
		left -= span.Within(window).Length()
	}
	return left <= window.Length()/20
}

// survey reads every monitored item of some measures over the windows that each one's feed needs. It gives the spans
// to which Lumics widened any, and fails if Lumics gave nothing.
func (s Subject) survey(call context.Context, measures []measure, windows func(*source.Feed) []when.Window) (lines []line, widened []when.Window, _ error) {
	ctx, said := caveat.Collect(call)
	// Feeds with the same spans go in one query, since a device's own route gives them together.
	var queries []source.Query
	for _, m := range measures {
		spans := tilesOf(windows(m.feed))
		if spans == nil {
			continue
		} else if at := slices.IndexFunc(queries, func(q source.Query) bool { return slices.Equal(q.Spans, spans) }); at < 0 {
			queries = append(queries, source.Query{Feeds: []*source.Feed{m.feed}, Spans: spans, OrEarlier: !s.byWeeks, ByWeeks: s.byWeeks})
		} else if !slices.Contains(queries[at].Feeds, m.feed) {
			queries[at].Feeds = append(queries[at].Feeds, m.feed)
		}
	}
	replies := make([]map[*source.Feed][]*model.Series, len(queries))
	task.Each(len(queries), len(queries), func(i int) { replies[i] = s.querier.All(ctx, queries[i]) })
	dropped, counted := 0, map[*source.Feed]bool{}
	for _, m := range measures {
		for _, reply := range replies {
			for _, series := range reply[m.feed] {
				if series.Advance(); !counted[m.feed] {
					dropped += series.Dropped
				}
				if !series.Unmonitored {
					lines = append(lines, lineOf(series, m))
				}
			}
		}
		counted[m.feed] = true
	}
	for _, c := range said() {
		if served, is := c.Note.(note.Served); is {
			widened = append(widened, served.Span)
		} else if unread, is := c.Note.(note.Unread); is && lines == nil && unread.Cause != "" {
			return nil, nil, fault.New(unread.Cause, "Lumics gave no samples of %s.", unread.Kind)
		} else {
			caveat.Add(call, c)
		}
	}
	if dropped > 0 {
		caveat.Add(call, caveat.Method.Of("readings", note.BadReadings{Count: dropped}))
	}
	if measures == nil {
		caveat.Add(call, caveat.Unjudged.Of("scope", note.NoFigures{}))
	}
	return lines, widened, nil
}

// tilesOf cuts windows where they overlap.
func tilesOf(windows []when.Window) []when.Window {
	var cuts []time.Time
	for _, window := range windows {
		cuts = append(cuts, window.From, window.To)
	}
	return slices.DeleteFunc(when.Between(cuts), func(tile when.Window) bool { return !slices.ContainsFunc(windows, tile.Overlaps) })
}

// noteUnjudged names the metrics of which no line has what judged asks.
func noteUnjudged(ctx context.Context, lines []line, judged func(line) bool) {
	some := map[string]bool{}
	for _, l := range lines {
		some[l.label] = some[l.label] || judged(l)
	}
	for label, has := range some {
		if !has {
			caveat.Add(ctx, caveat.Unjudged.Of(label, note.NoFigures{Metric: label}))
		}
	}
}

// beyondLastWeek is how much of a change between two windows did not also happen, at the same level, a week before.
func (l line) beyondLastWeek(present, past when.Window) float64 {
	now, before, nowWeekAgo, beforeWeekAgo := l.at(present), l.at(past), l.at(weekBefore(present)), l.at(weekBefore(past))
	change := math.Abs(now.Mean - before.Mean)
	if !nowWeekAgo.Known() || !beforeWeekAgo.Known() {
		return change
	}
	apart := max(math.Abs(now.Mean-nowWeekAgo.Mean), math.Abs(before.Mean-beforeWeekAgo.Mean))
	// Older figures may be of wider windows, which blurs a cycle, so one that moved the same way need only come near.
	if then := nowWeekAgo.Mean - beforeWeekAgo.Mean; then*(now.Mean-before.Mean) > 0 {
		apart -= min(change, math.Abs(then)) / 2
	}
	return min(change, max(apart, 0))
}

func earlier(window when.Window, by time.Duration) when.Window {
	return when.Window{From: window.From.Add(-by), To: window.To.Add(-by)}
}

// weekBefore only says what is usual. So it moves whole days back to where an hour begins, which lets them be kept.
func weekBefore(window when.Window) when.Window {
	if window.Length()%day != 0 {
		return earlier(window, week)
	}
	return earlier(window, week+window.To.Sub(window.To.Truncate(time.Hour)))
}

func sortedOnce(names []string) []string { return slices.Compact(slices.Sorted(slices.Values(names))) }

func tenths(value float64) float64 { return math.Round(value*10) / 10 }
