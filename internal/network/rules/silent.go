package rules

import (
	"cmp"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/model"
)

// Silent is a device from which no sample comes. It begins when the first missing poll was due.
var Silent = &Rule{
	Issue: "silent", Cleared: "pollingGap", Event: "gap", Standing: Failure, Measure: "silent", Reach: Outage, Eval: gaps,
}

func gaps(s *model.Series, limit Limit, now time.Time) (found Finding) {
	read := when.Window{From: when.Later(s.Read[0].From, s.Device.Created), To: when.Earlier(s.Read[len(s.Read)-1].To, now)}
	// A roll-up's count of polls is right to one, and a gap may lie across two.
	suspicious := max(limit.For-s.Cadence-jitter, s.Cadence)
	var last model.Sample
	due := read.From
	add := func(next model.Sample) {
		gap := when.Window{From: due, To: cmp.Or(next.At, read.To)}
		if last.Missed+max(gap.Length(), 0)+next.Missed >= suspicious {
			for _, sample := range []model.Sample{last, next} {
				if sample.Missed > 0 {
					found.Doubts = append(found.Doubts, sample.Span())
				}
			}
		}
		// The wait for a new device's first poll is no gap, unless it goes on.
		fresh := last.At.IsZero() && s.Device.Created.Equal(read.From)
		if gap.Length() < s.Cadence*3/2 || gap.Length() < limit.For/3 || fresh && !next.At.IsZero() || !s.Covers(gap) {
			return
		}
		e := Episode{Window: gap, Open: next.At.IsZero(), Lasted: gap.Length(), before: last.At}
		if fresh {
			e.before = read.From
		}
		for _, sample := range []model.Sample{last, next} {
			if !sample.At.IsZero() && !sample.Single(s.Cadence) {
				e.edges, e.Precision = append(e.edges, sample.Span()), max(e.Precision, sample.Width)
			}
		}
		if e.Open {
			// The latest poll may still be on its way, so none is allowed for.
			e.To, e.Lasted = now, e.Lasted-s.Cadence/5
		}
		found.Episodes = append(found.Episodes, e)
	}
	for _, sample := range s.In(read) {
		add(sample)
		last, due = sample, sample.Span().To
	}
	add(model.Sample{})
	return found
}
