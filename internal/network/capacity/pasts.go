package capacity

import (
	"context"
	"slices"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/note"
	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
	"github.com/lumics-mcp/lumics-mcp/internal/network/stats"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/model"
)

// sampledPasts gives those of the lines that have the last week and enough before it, and notes the rest.
func (s Subject) sampledPasts(ctx context.Context, measures []measure, t tiling, needed time.Duration) (pasts []past, _ error) {
	lines, err := s.readPast(ctx, measures, t)
	tiles, short := t.all(), note.PastTooShort{Needs: needed}
	noteUnjudged(ctx, lines, func(l line) bool { return l.at(tiles[0]).Known() })
	var silent []string
	var withSpeed int
	lines, speedless := bounded(ctx, lines, tiles[0])
	for _, l := range lines {
		if l.Speed > 0 {
			withSpeed++
		}
		if !l.at(tiles[0]).Known() {
			if l.read(tiles[0]) && (l.expected() || l.Has(l.as)) {
				silent = append(silent, l.Device.Name)
			}
		} else if p := t.pastOf(l, tiles); p.enough(needed) {
			pasts = append(pasts, p)
		} else {
			short.Items, short.Devices, short.Longest = short.Items+1, append(short.Devices, l.Device.Name), max(short.Longest, p.reach)
		}
	}
	noteSilent(ctx, silent)
	noteSpeedless(ctx, speedless, withSpeed)
	if short.Devices = sortedOnce(short.Devices); short.Items > 0 {
		caveat.Add(ctx, caveat.Unjudged.Of("past", short))
	}
	return pasts, err
}

// enough wants the tiles of twelve weeks, so that a long gap does not pass for a long past.
func (p past) enough(needed time.Duration) bool { return p.reach >= needed && len(p.Means) >= 4 }

// pastOf leaves out a tile that follows an empty one, since it may hold only a few days, and a summary does not say.
func (t tiling) pastOf(l line, tiles []when.Window) past {
	p := past{Label: l.name()}
	figure := l.at(tiles[0])
	for i, tile := range tiles {
		before, partial := model.Unknown, false
		if i+1 < len(tiles) {
			before = l.at(tiles[i+1])
			partial = i > 0 && figure.Known() && !before.Known() && l.read(tiles[i+1])
		}
		if figure.Known() && !partial {
			p.Add(t.period(tile), figure.Mean)
			p.reach = t.end.Sub(tile.From)
		}
		figure = before
	}
	return p
}

// subnetPasts gives those of the subnets that have been counted for long enough, and notes the rest.
func subnetPasts(ctx context.Context, subnets []subnet, t tiling, needed time.Duration) (pasts []past) {
	// Today's count is of the last week too.
	tiles, short := t.all(), note.CountsTooFew{Needs: int(needed / day)}
	tiles[0].To = t.end.Add(day)
	for _, s := range subnets {
		p := past{Label: s.Label}
		for _, tile := range tiles {
			if span, mean := s.over(tile); span.Length() > 0 {
				p.Add(t.period(span), mean)
				p.reach = t.end.Sub(span.From)
			}
		}
		if p.enough(needed) {
			pasts = append(pasts, p)
		} else {
			short.Names, short.Days = append(short.Names, s.Item), max(short.Days, len(s.days))
		}
	}
	noteShortCounts(ctx, short)
	return pasts
}

// over gives the mean of the days in a tile, and the span from the first of them to the last.
func (s subnet) over(tile when.Window) (span when.Window, mean float64) {
	place := func(at time.Time) int {
		i, _ := slices.BinarySearchFunc(s.days, at, func(d stats.Sample, at time.Time) int { return d.At.Compare(at) })
		return i
	}
	days := s.days[place(tile.From):place(tile.To)]
	if len(days) == 0 {
		return span, 0
	}
	return when.Window{From: days[0].At, To: days[len(days)-1].At.Add(day)}, stats.FiguresOf(days).Mean
}
