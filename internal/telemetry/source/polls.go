package source

import (
	"context"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/model"
)

// Polls reads two spans of a series' item poll by poll into a new series, in one request if that reaches both. It is nil if one failed.
func (q *Querier) Polls(ctx context.Context, f *Feed, of *model.Series, first, last when.Window) *model.Series {
	s := &model.Series{Item: of.Item, Kind: of.Kind, Roles: of.Roles, Cadence: q.cadence(ctx, f.module, of)}
	spans := []when.Window{first, last}
	if both := first.Joined(last); both.Length() <= min(mostPolls*stepOf(s.Cadence)-2*time.Hour, longestReach) {
		spans = []when.Window{both}
	}
	for _, span := range spans {
		if !q.Lens(f, s).readPolls(ctx, turn{ofSuspect, of.Device.Rank}, span) {
			return nil
		}
	}
	return s
}

// Last gives, by item id, series that end with the last poll before a time. A tenant that rolls every reply up gives the last minutes as one sample.
func (q *Querier) Last(ctx context.Context, feeds []*Feed, before time.Time) map[string]*model.Series {
	query := Query{Spans: []when.Window{{From: before.Add(-recent), To: before}}}
	for _, f := range feeds {
		latest := *f
		// One reading of a counter gives no rate.
		latest.latest = !f.counted()
		query.Feeds = append(query.Feeds, &latest)
	}
	found := map[string]*model.Series{}
	for _, all := range q.All(ctx, query) {
		for _, series := range all {
			found[series.ID] = series
		}
	}
	return found
}
