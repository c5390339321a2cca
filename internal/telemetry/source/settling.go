package source

import (
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/model"
)

const (
	// lateBy is how long a poll may take to reach Lumics.
	lateBy = 15 * time.Minute
	// gapsSettle is how long a collector that was cut off may take to send what it held. A roll-up may hide such a gap, so it waits as long.
	gapsSettle = 6 * time.Hour
	// shortLife is that of single series, and of roll-ups that were recent when read. What came later still is seen after it.
	shortLife = 2 * day
	// longLife lets last week's question be asked again. Most spans move with the clock, and are never asked for twice.
	longLife = 8 * day
)

// lifeOf is how long what was read about a span is kept.
func lifeOf(span when.Window, readAt time.Time, empty bool) time.Duration {
	switch {
	case empty:
		// Lumics also gives nothing when it fails.
		return time.Hour
	case readAt.Sub(span.To) < shortLife:
		return shortLife
	}
	return longLife
}

// settledUntil gives the step up to which a series reply will not change.
func (r reading) settledUntil(span when.Window, step time.Duration, readAt time.Time) time.Time {
	recent := when.Window{From: when.Later(span.From, readAt.Add(-gapsSettle)), To: when.Earlier(span.To, readAt.Add(-lateBy))}
	until, polled := recent.To, false
	for _, found := range r.rows {
		for _, row := range found {
			for _, sample := range row.sorted() {
				if sample.Width > step {
					// Lumics chose wider buckets than were asked for, which cannot be cut.
					return span.From
				}
			}
			until, polled = when.Earlier(until, firstGap(row.samples, recent, max(step, cadenceByTimes(row.samples)))), true
		}
	}
	if !polled || step > finestRollUp {
		until = when.Earlier(until, recent.From)
	}
	return until.Truncate(step)
}

// firstGap is the last poll before one that is missing in a span, or else the span's end. A roll-up may lack any.
func firstGap(samples []model.Sample, span when.Window, cadence time.Duration) time.Time {
	last, due := span.From, span.From.Add(cadence)
	for _, sample := range samples {
		if sample.At.Before(span.From) {
			continue
		}
		if sample.At.After(due) || sample.Width > 0 {
			return last
		}
		last, due = sample.At, sample.At.Add(cadence*3/2)
	}
	if span.To.Sub(last) > cadence {
		return last
	}
	return span.To
}
