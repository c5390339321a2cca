package source

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/note"
	"github.com/lumics-mcp/lumics-mcp/internal/base/percentile"
	"github.com/lumics-mcp/lumics-mcp/internal/base/role"
	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/model"
)

// leastDrift is how far a gap of a quarter of an hour moves the mean time of some summary's polls, wherever it lies.
const leastDrift = 130 * time.Second

// leadOf is how far the last poll of a sample is after its mean one, if the uptime counter ran steadily.
func leadOf(uptime model.Figure) time.Duration {
	if lead := uptime.Max - uptime.Mean; lead >= 0 && lead < 1e9 {
		return time.Duration(lead * float64(time.Second))
	}
	return 0
}

// byUptime finds gaps in summaries, which count nothing. Uptime is a clock, so its peak tells when the last poll
// was, and its mean the mean time of the polls. A gap moves that mean unless it lies in the middle, so a span is read
// in tiles, and again in two wider windows in whose middles no tile has its own.
func (s *selection) byUptime(ctx context.Context, f *Feed) (rows, []when.Window, error) {
	clock := slices.Index(f.Roles, role.Uptime)
	if clock < 0 {
		return nil, nil, nil
	}
	tiles := tilesOf(s.Spans[0], s.Now())
	windows := withWider(tiles)
	found, read, err := s.summaries(ctx, f, windows)
	if err != nil || len(read) < len(windows) {
		return nil, nil, cmp.Or(err, error(errEmpty))
	}
	cadence := s.cadence(ctx, f.module, &model.Series{})
	drifts := map[*row][]time.Duration{}
	var all []time.Duration
	for _, row := range found {
		uptimes := slices.Repeat([]model.Figure{model.Unknown}, len(windows))
		for _, sample := range row.samples {
			uptimes[slices.IndexFunc(windows, func(w when.Window) bool { return w.From.Equal(sample.At) && w.Length() == sample.Width })] = sample.Figures[clock].Times(1.0 / ticksPerSecond)
		}
		drifts[row] = driftsOf(uptimes, tiles, cadence)
		all = append(all, slices.Max(drifts[row]))
	}
	// Where polls are often missed, every device drifts. In a small estate, the few that had a gap would set the standard.
	tolerance := leastDrift
	if usual := percentile.Of(all, 25); len(all) >= 10 && usual < 5*leastDrift && 5*usual > tolerance {
		tolerance = 5 * usual
		caveat.Add(ctx, caveat.Unjudged.Of(string(f.Kind), note.IrregularPolls{LeastGap: 6 * tolerance}))
	}
	for _, row := range found {
		row.samples = slices.DeleteFunc(row.samples, func(sample model.Sample) bool {
			return !slices.ContainsFunc(tiles, func(tile when.Window) bool { return tile.From.Equal(sample.At) && tile.Length() == sample.Width })
		})
		for i := range row.samples {
			sample := &row.samples[i]
			for at, window := range windows {
				// Doubling gives the least gap that can cause the drift. The quarter of an hour makes even the smallest count.
				if drift := drifts[row][at]; drift > tolerance && window.Overlaps(sample.Span()) {
					sample.Missed = max(sample.Missed, min(leastTail+2*drift, sample.Width))
				}
			}
		}
	}
	return found, []when.Window{tiles[0].Joined(tiles[len(tiles)-1])}, nil
}

// withWider gives tiles, and after them the two wider windows.
func withWider(tiles []when.Window) []when.Window {
	return append(slices.Clone(tiles), tiles[0].Joined(tiles[1]), tiles[1].Joined(tiles[len(tiles)-1]))
}

// driftsOf takes a device's uptime in each of withWider(tiles).
func driftsOf(uptimes []model.Figure, tiles []when.Window, cadence time.Duration) (drifts []time.Duration) {
	for i, window := range withWider(tiles) {
		before := model.Unknown
		if at := slices.IndexFunc(tiles, func(tile when.Window) bool { return tile.To.Equal(window.From) }); at >= 0 {
			before = uptimes[at]
		}
		drifts = append(drifts, driftOf(uptimes[i], before, window, cadence))
	}
	return drifts
}

// driftOf is how far the polls of a window are from filling it evenly. before is the uptime of the tile that ends where it begins.
func driftOf(uptime, before model.Figure, window when.Window, cadence time.Duration) time.Duration {
	if !uptime.Known() {
		return 0
	}
	polled := window.Length()
	var short time.Duration
	// A window that ends now holds one poll more on some devices than on others.
	if elapsed := uptime.Max - before.Max; polled%cadence != 0 && elapsed > 0 && elapsed < 2*polled.Seconds() {
		polled = time.Duration(elapsed * float64(time.Second))
		short = max(window.Length()-polled-cadence, 0) / 2
	} else if polled%cadence != 0 {
		return max((leadOf(uptime)-(polled-cadence)/2).Abs()-cadence/2, 0)
	}
	return max((leadOf(uptime) - (polled-cadence)/2).Abs(), short)
}

// tilesOf cuts a span, with a margin before it, into two equal halves and what is left up to its end. They are whole
// hours, or whole days if long or old, since Lumics may widen a summary to those and not say so.
func tilesOf(span when.Window, now time.Time) []when.Window {
	unit := time.Hour
	if span.Length() > 6*day || now.Sub(span.From) > 13*day {
		unit = day
	}
	end := when.Earlier(roundUp(span.To, unit), now)
	tail := end.Add(-leastTail).Truncate(time.Hour)
	if now.Sub(end) > 12*day {
		tail = tail.Truncate(unit)
	}
	body := tail.Truncate(unit)
	half := max((body.Sub(span.From.Add(-leastTail).Truncate(unit))/unit+1)/2, 1) * unit
	return when.Between([]time.Time{body.Add(-2 * half), body.Add(-half), body, tail, end})
}
