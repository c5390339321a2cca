package capacity

import (
	"context"
	"slices"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/gather"
	"github.com/lumics-mcp/lumics-mcp/internal/base/note"
	"github.com/lumics-mcp/lumics-mcp/internal/base/task"
	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
	"github.com/lumics-mcp/lumics-mcp/internal/network/stats"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/model"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/source"
)

// LongestPast is where the last of the rounds ends.
const LongestPast = 160 * week

// rounds are the tiles of each year, in weeks ago. Each tile costs a summary, so earlier years have one a quarter.
// A round begins with the last tile of the one before, since a route that gives nothing at all is taken to have failed.
var rounds = [][][2]time.Duration{
	{{0, 1}, {1, 4}, {4, 8}, {8, 12}, {12, 16}, {16, 24}, {24, 32}, {32, 40}, {40, 48}, {48, 52}, {52, 56}},
	{{52, 56}, {64, 68}, {76, 80}, {88, 92}, {104, 108}},
	{{104, 108}, {116, 120}, {128, 132}, {140, 144}, {156, 160}},
}

// tiling lays the rounds back from a UTC midnight, for at most a length.
type tiling struct {
	end    time.Time
	length time.Duration
}

func (t tiling) round(n int) (tiles []when.Window) {
	for _, weeks := range rounds[n] {
		if weeks[1]*week <= t.length {
			tiles = append(tiles, when.Window{From: t.end.Add(-weeks[1] * week), To: t.end.Add(-weeks[0] * week)})
		}
	}
	return tiles
}

// all gives each tile once, the latest first.
func (t tiling) all() (tiles []when.Window) {
	for n := range rounds {
		tiles = append(tiles, t.round(n)...)
	}
	return slices.Compact(tiles)
}

func (t tiling) period(span when.Window) stats.Period {
	return stats.Period{Ago: int((t.end.Sub(span.To) + span.Length()/2) / day), Days: int(span.Length() / day)}
}

// readPast reads whole devices apart from components, whose records they need not wait for. It fails if Lumics gave nothing.
func (s Subject) readPast(call context.Context, measures []measure, t tiling) ([]line, error) {
	// Time is kept to work out a hundred thousand levels.
	ctx, stop := task.Share(call, 0.9)
	defer stop()
	s.byWeeks = true
	whole := slices.DeleteFunc(slices.Clone(measures), func(m measure) bool { return !m.feed.OfDevices() })
	parts := slices.DeleteFunc(slices.Clone(measures), func(m measure) bool { return m.feed.OfDevices() })
	if len(whole) == 0 || len(parts) == 0 {
		return s.readYears(ctx, measures, t)
	}
	awaitWhole := gather.Part(ctx, "the devices' past", func() ([]line, error) { return s.readYears(ctx, whole, t) })
	ofParts, err := gather.Part(ctx, "the components' past", func() ([]line, error) { return s.readYears(ctx, parts, t) })()
	ofWhole, failure := awaitWhole()
	if failure == nil {
		err = nil
	}
	return append(ofParts, ofWhole...), err
}

// readYears reads the last year, and then each earlier one of the measures that reach back to it.
func (s Subject) readYears(ctx context.Context, measures []measure, t tiling) ([]line, error) {
	lines, err := s.readTiles(ctx, measures, t.round(0))
	for n := 1; n < len(rounds) && len(t.round(n)) > 1; n++ {
		tiles := t.round(n)
		measures = slices.DeleteFunc(slices.Clone(measures), func(m measure) bool {
			return !slices.ContainsFunc(lines, func(l line) bool { return l.feed == m.feed && l.at(tiles[0]).Known() })
		})
		if len(measures) == 0 {
			break
		}
		quiet, _ := caveat.Collect(ctx)
		earlier, failure := s.readTiles(quiet, measures, tiles)
		if prepend(lines, earlier); failure != nil || caveat.Incomplete(quiet) {
			caveat.Add(ctx, caveat.Unread.Of("past", note.EarlierPastUnread{Before: t.end.Sub(tiles[0].From)}))
			break
		}
	}
	return lines, err
}

func (s Subject) readTiles(ctx context.Context, measures []measure, tiles []when.Window) ([]line, error) {
	lines, widened, err := s.survey(ctx, measures, unlessSpeedless(ctx, tiles))
	if widened != nil {
		caveat.Add(ctx, caveat.Unjudged.Of("past", note.PastWidened{}))
	}
	return lines, err
}

// prepend gives each line's series the samples that an earlier line has of its item.
func prepend(lines, earlier []line) {
	type item struct {
		feed *source.Feed
		id   string
	}
	older := map[item]*model.Series{}
	for _, l := range earlier {
		older[item{l.feed, l.ID}] = l.Series
	}
	for _, l := range lines {
		if key := (item{l.feed, l.ID}); older[key] != nil {
			l.Prepend(older[key])
			delete(older, key)
		}
	}
}
