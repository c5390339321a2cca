package usage

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/naming"
	"github.com/lumics-mcp/lumics-mcp/internal/base/note"
	"github.com/lumics-mcp/lumics-mcp/internal/base/remedy"
	"github.com/lumics-mcp/lumics-mcp/internal/base/role"
	"github.com/lumics-mcp/lumics-mcp/internal/base/task"
	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/model"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/source"
)

// unscreened is how many links are read without first being screened.
const unscreened = 100

// Question asks about some devices' links.
type Question struct {
	Devices []estate.Owned
	// Item keeps the links whose name or alias it matches, and Only, unless nil, those with these ids.
	Item   string
	Only   map[string]bool
	Window when.Window
	// Percent is the percentile, and Order the figure by which the highest is first.
	Percent float64
	Order   Order
	// Group, unless nil, names the links that are added up.
	Group func(*model.Item) string
	// First is how many rows are wanted.
	First int
}

// Order is a figure of a row, given its percentiles by direction, the bytes that it moved and its speed.
type Order func(rates [3]float64, bytes, speed float64) float64

// Orders are by name. The usual one is the busier direction's percentile, which is what most carriers bill.
var Orders = map[string]Order{
	"billed":      func(r [3]float64, _, _ float64) float64 { return max(r[In], r[Out]) },
	"in":          func(r [3]float64, _, _ float64) float64 { return r[In] },
	"out":         func(r [3]float64, _, _ float64) float64 { return r[Out] },
	"sum":         func(r [3]float64, _, _ float64) float64 { return r[Sum] },
	"bytes":       func(_ [3]float64, bytes, _ float64) float64 { return bytes },
	"utilisation": func(r [3]float64, _, speed float64) float64 { return max(r[In], r[Out]) / cmp.Or(speed, math.Inf(1)) },
}

// Row is one link, or a group of them.
type Row struct {
	// Name is a group's.
	Name  string
	Links []*model.Item
	// Speed is that of all of them, or 0 if any one's is unknown or wrong.
	Speed float64
	Usage

	feeds []*source.Feed
	// most is the highest that its figure can be, by the screen.
	most float64
}

func (q Question) figure(r *Row) float64 {
	return q.Order([3]float64{r.Percentiles[In].High, r.Percentiles[Out].High, r.Percentiles[Sum].High}, r.BytesIn+r.BytesOut, r.Speed)
}

// Rank gives the first rows in their order, and how many there are. It reads a link's five-minute means only if its row may be among them.
func Rank(call context.Context, company *estate.Company, q Question) (first []*Row, total int) {
	querier := source.New(call, company, q.Devices)
	rows := q.rows(call, querier)
	total = len(rows)
	ctx, stop := task.BeforeDeadline(call)
	defer stop()
	var mu sync.Mutex
	var read, wanted int
	task.Each(len(rows), task.Width(ctx), func(i int) {
		mu.Lock()
		beaten := len(first) >= q.First && q.figure(first[q.First-1]) >= rows[i].most
		mu.Unlock()
		if beaten {
			return
		}
		count := q.measure(ctx, querier, rows[i])
		mu.Lock()
		defer mu.Unlock()
		if read, wanted = read+count, wanted+len(rows[i].Links); count == len(rows[i].Links) {
			at, _ := slices.BinarySearchFunc(first, rows[i], func(a, b *Row) int {
				return cmp.Or(cmp.Compare(q.figure(b), q.figure(a)), naming.Compare(a.Name, b.Name), naming.Compare(a.Links[0].Label(), b.Links[0].Label()))
			})
			first = slices.Insert(first, at, rows[i])
		}
	})
	if read < wanted {
		caveat.Add(call, caveat.Unread.Of(string(role.Links), note.LinksUnread{Read: read, Of: wanted}))
	}
	return first[:min(len(first), q.First)], total
}

// measure reads a row's links, and returns how many it could.
func (q Question) measure(ctx context.Context, querier *source.Querier, r *Row) (read int) {
	if ctx.Err() != nil {
		return 0
	}
	m, known := newMeter(q.Window), true
	var mu sync.Mutex
	r.Speed = 0
	task.Each(len(r.Links), task.Width(ctx), func(i int) {
		// A counter's first rate needs the poll before.
		s, err := querier.Series(ctx, r.feeds[i], *r.Links[i], when.Window{From: m.window.From.Add(-3 * interval), To: m.window.To}, interval)
		if err != nil {
			return
		}
		unit, _ := r.feeds[i].Unit(role.TrafficIn)
		mu.Lock()
		defer mu.Unlock()
		m.add(s, unit.Counter())
		read, known, r.Speed = read+1, known && s.InPercent(), r.Speed+s.Speed
	})
	if r.Usage = m.usage(q.Percent); !known {
		r.Speed = 0
	}
	return read
}

// trafficFeeds gives the links' feeds that have traffic both ways, with only some other roles.
func trafficFeeds(ctx context.Context, querier *source.Querier, others ...role.Role) (feeds []*source.Feed) {
	for _, f := range querier.Feeds(ctx, role.Links) {
		if f.Metric(role.TrafficIn) != "" && f.Metric(role.TrafficOut) != "" {
			feeds = append(feeds, f.Only(append(others, role.TrafficIn, role.TrafficOut)...))
		} else {
			caveat.Add(ctx, caveat.Unjudged.Of(string(role.Links), note.NoMetric{Kind: role.Links, Roles: []role.Role{role.TrafficIn, role.TrafficOut}}).Advising(remedy.NameMetrics))
		}
	}
	return feeds
}

// rows gives those that the question is about, unread, with first the one whose figure may be highest.
func (q Question) rows(ctx context.Context, querier *source.Querier) (rows []*Row) {
	matches, feeds := naming.ItemMatcher(q.Item), trafficFeeds(ctx, querier)
	groups, links := map[string]*Row{}, 0
	for _, f := range feeds {
		for _, item := range querier.ItemsOf(ctx, f) {
			if !matches(item.Name, item.Alias) || q.Only != nil && !q.Only[item.ID] {
				continue
			}
			key, name := item.ID, ""
			if q.Group != nil {
				key = q.Group(&item)
				name = key
			}
			if groups[key] == nil {
				groups[key] = &Row{Name: name, most: math.Inf(1)}
				rows = append(rows, groups[key])
			}
			groups[key].Links, groups[key].feeds, links = append(groups[key].Links, &item), append(groups[key].feeds, f), links+1
		}
	}
	if links > unscreened && len(rows) > q.First {
		q.screen(ctx, querier, feeds, rows)
		slices.SortStableFunc(rows, func(a, b *Row) int { return cmp.Compare(b.most, a.most) })
	}
	return rows
}

// screen bounds each row's figure by one summary of the window. A percentile is at most the peak, and at most the
// mean over the share that is dropped.
func (q Question) screen(ctx context.Context, querier *source.Querier, feeds []*source.Feed, rows []*Row) {
	summaries := map[string]*model.Series{}
	for _, all := range querier.All(ctx, source.Query{Feeds: feeds, Spans: []when.Window{q.Window}, Quiet: true}) {
		for _, s := range all {
			summaries[s.ID] = s
		}
	}
	for _, r := range rows {
		var both [2]model.Figure
		speed := 0.0
		for _, link := range r.Links {
			s := summaries[link.ID]
			for direction, as := range []role.Role{In: role.TrafficIn, Out: role.TrafficOut} {
				switch {
				case s == nil:
					both[direction] = plus(both[direction], model.Exactly(math.Inf(1)))
				case s.Has(as):
					both[direction] = plus(both[direction], s.Over(as, q.Window))
				}
			}
			if s != nil {
				speed += s.Speed
			}
		}
		most := func(f model.Figure) float64 { return min(f.Max, f.Mean*100/max(100-q.Percent, 1e-9)) }
		all := plus(both[In], both[Out])
		if figure := q.Order([3]float64{most(both[In]), most(both[Out]), most(all)}, all.Mean*q.Window.Length().Seconds()/8, speed); !math.IsNaN(figure) {
			r.most = figure
		}
	}
}

// Note says how some rows' percentiles were taken, and where they are less than exact.
func Note(ctx context.Context, rows []*Row, q Question) {
	var bounded int
	var slowest time.Duration
	for _, r := range rows {
		if slowest = max(slowest, r.Slowest); slices.ContainsFunc(r.Percentiles[:], func(b Bounds) bool { return b.Low < b.High }) {
			bounded++
		}
	}
	caveat.Add(ctx, caveat.Method.Of(string(role.Links), note.UsageMethod{Percentile: q.Percent, Groups: q.Group != nil}))
	if bounded > 0 {
		caveat.Add(ctx, caveat.Unjudged.Of(string(role.Links), note.NoFiveMinutes{Rows: bounded}))
	}
	if slowest > 0 {
		caveat.Add(ctx, caveat.Method.Of(string(role.Links), note.SlowPolls{Cadence: slowest}))
	}
}
