package verify

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/note"
	"github.com/lumics-mcp/lumics-mcp/internal/base/role"
	"github.com/lumics-mcp/lumics-mcp/internal/base/task"
	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/model"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/source"
)

// widestUsual is the longest roll-up that still tells of a time of day.
const widestUsual = 4 * time.Hour

// line is a series with its feed.
type line struct {
	*model.Series
	feed *source.Feed
}

// survey gathers each item's samples of the periods. It reads them one by one, since a device's own route
// also gives some time before a span, which may be that of another.
type survey struct {
	periods
	querier *source.Querier

	mu    sync.Mutex
	lines map[*source.Feed]map[string]line
	// read has the spans that were read of a device's items, of which some may show in only one.
	read map[ownedFeed][]when.Window
}

type ownedFeed struct {
	feed   *source.Feed
	device *model.Device
}

func newSurvey(p periods, querier *source.Querier) *survey {
	return &survey{periods: p, querier: querier, lines: map[*source.Feed]map[string]line{}, read: map[ownedFeed][]when.Window{}}
}

// screen reads enough of every item to tell those that are as they were. More periods only widen what is usual.
func (s *survey) screen(ctx context.Context) (all []line) {
	if s.after.Length() < leastAfter {
		return nil
	}
	ends := []when.Window{s.after, s.before}
	// Components share each device's reply.
	reads := []struct {
		kinds []role.Kind
		spans []when.Window
	}{
		{[]role.Kind{role.Links, role.Volumes, role.Hardware}, ends},
		{[]role.Kind{role.Links}, []when.Window{s.weekAgo}},
		{[]role.Kind{role.Pings}, ends},
		{[]role.Kind{role.Web}, ends},
	}
	task.Each(len(reads), len(reads), func(i int) {
		var query source.Query
		for _, kind := range reads[i].kinds {
			query.Feeds = append(query.Feeds, s.querier.Feeds(ctx, kind)...)
		}
		s.add(ctx, query, reads[i].spans)
	})
	for _, lines := range s.lines {
		for _, l := range lines {
			l.Read, all = when.Union(s.read[ownedFeed{l.feed, l.Device}]), append(all, l)
		}
	}
	return all
}

// widen gives some lines the periods that the screen left out.
func (s *survey) widen(ctx context.Context, lines []line) {
	var queries []source.Query
	for _, l := range lines {
		at := slices.IndexFunc(queries, func(q source.Query) bool { return q.Feeds[0] == l.feed })
		if at < 0 {
			at, queries = len(queries), append(queries, source.Query{Feeds: []*source.Feed{l.feed}, Only: map[string]bool{}, Items: map[string]bool{}})
		}
		queries[at].Only[l.Device.ID], queries[at].Items[l.ID] = true, true
	}
	task.Each(len(queries), len(queries), func(i int) {
		spans := s.usual()
		if queries[i].Feeds[0].Kind == role.Links {
			spans = append(spans[:len(spans)-1], s.weekBefore)
		}
		s.add(ctx, queries[i], spans)
	})
}

func (s *survey) add(call context.Context, query source.Query, spans []when.Window) {
	ctx, said := caveat.Collect(call)
	task.Each(len(spans), len(spans), func(i int) {
		own := query
		own.Spans = spans[i : i+1]
		s.querier.Select(ctx, own, func(_ context.Context, feed *source.Feed, all []*model.Series) { s.take(feed, all, spans[i]) })
	})
	for _, c := range said() {
		switch served, widened := c.Note.(note.Served); {
		case !widened:
			caveat.Add(call, c)
		case served.Span.Length() > widestUsual:
			caveat.Add(call, caveat.Unjudged.Of("window", note.Blurred{}))
		case slices.Contains(spans, s.after) && served.Span.To.After(s.after.From) && served.Span.From.Before(s.work.To):
			caveat.Add(call, caveat.Unjudged.Of("window", note.Blurred{Until: s.work.To.Truncate(time.Hour).Add(time.Hour + 2*leastAfter)}))
		}
	}
}

func (s *survey) take(feed *source.Feed, all []*model.Series, span when.Window) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.lines[feed] == nil {
		s.lines[feed] = map[string]line{}
	}
	for _, series := range all {
		if key := (ownedFeed{feed, series.Device}); !slices.Contains(s.read[key], span) {
			s.read[key] = append(s.read[key], span)
		}
		l, seen := s.lines[feed][series.ID]
		if !seen {
			l = line{&model.Series{Item: series.Item, Kind: series.Kind, Roles: series.Roles}, feed}
			s.lines[feed][series.ID] = l
		}
		l.Cadence, l.Samples = max(l.Cadence, series.Cadence), append(l.Samples, within(series, span)...)
		slices.SortFunc(l.Samples, func(a, b model.Sample) int { return a.At.Compare(b.At) })
	}
}

// within gives the polls that were made in a span, and the roll-ups that are mostly of it.
func within(s *model.Series, span when.Window) []model.Sample {
	return slices.DeleteFunc(slices.Clone(s.In(span)), func(sample model.Sample) bool {
		if sample.Single(s.Cadence) {
			return sample.At.Before(span.From)
		}
		return 2*sample.Span().Within(span).Length() < min(sample.Width, span.Length())
	})
}
