package verify

import (
	"context"
	"slices"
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

// survey reads a roll-up of each period for every item.
func (p periods) survey(call context.Context, querier *source.Querier) []line {
	if p.after.Length() < leastAfter {
		return nil
	}
	ctx, said := caveat.Collect(call)
	ends := []when.Window{p.before, p.after}
	groups := []struct {
		kinds []role.Kind
		spans []when.Window
	}{
		{[]role.Kind{role.Links}, slices.Concat(ends, p.usual(), []when.Window{p.weekBefore})},
		{[]role.Kind{role.Pings}, slices.Concat(ends, p.usual())},
		{[]role.Kind{role.Web}, slices.Concat(ends, p.usual())},
		{[]role.Kind{role.Volumes, role.Hardware}, ends},
	}
	lines := make([][]line, len(groups))
	task.Each(len(groups), len(groups), func(i int) {
		query := source.Query{Spans: groups[i].spans}
		for _, kind := range groups[i].kinds {
			query.Feeds = append(query.Feeds, querier.Feeds(ctx, kind)...)
		}
		for feed, all := range querier.All(ctx, query) {
			for _, s := range all {
				lines[i] = append(lines[i], line{s, feed})
			}
		}
	})
	for _, c := range said() {
		switch served, widened := c.Note.(note.Served); {
		case !widened:
			caveat.Add(call, c)
		case served.Span.Length() > widestUsual:
			caveat.Add(call, caveat.Unjudged.Of("window", note.Blurred{}))
		case served.Span.To.After(p.after.From) && served.Span.From.Before(p.work.To):
			caveat.Add(call, caveat.Unjudged.Of("window", note.Blurred{Until: p.work.To.Truncate(time.Hour).Add(time.Hour + 2*leastAfter)}))
		}
	}
	return slices.Concat(lines...)
}
