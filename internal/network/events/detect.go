package events

import (
	"slices"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/metrics"
)

const (
	tick = 10 * time.Millisecond
	// wrap is when SNMP's 32-bit uptime starts again from zero, about 497 days.
	wrap = tick << 32
	// jitter is how far a poll may stray from its time.
	jitter = time.Minute
)

func ticks(value float64) time.Duration { return time.Duration(value) * tick }

// gaps finds where samples are missing, between buckets and within them.
func (t trace) gaps() (found []Event) {
	due, width := t.From, time.Duration(0)
	missing := func(until time.Time, next time.Duration) bool {
		return until.Sub(due) >= LeastGap-jitter && until.Sub(due) > min(max(width, next), time.Hour)-jitter
	}
	for i, s := range t.samples {
		// The first poll may come a whole interval into the window.
		if i == 0 && s.Count <= 1 {
			due = due.Add(min(s.width, poll) - jitter)
		}
		if missing(s.At, s.width) {
			gap := Event{Kind: Gap, Start: due, End: s.At, Precision: max(width, s.width), Earlier: i == 0}
			found = append(found, gap)
		}
		if t.lacksPolls(s) {
			found = append(found, Event{Kind: Gap, Start: s.At, End: s.end(), Precision: s.width})
		}
		due, width = s.end(), s.width
	}
	if missing(t.To, 0) {
		found = append(found, Event{Kind: Gap, Start: due, End: t.To, Precision: max(width, poll), Earlier: t.samples == nil, Ongoing: true})
	}
	return joinTouching(found)
}

// lacksPolls reports whether a bucket stands for clearly fewer polls than its like.
func (t trace) lacksPolls(s sample) bool {
	if s.width <= LeastGap || s.Count == 0 {
		return false
	}
	var counts []int
	for i := 0; i < len(t.samples); i += 1 + len(t.samples)/32 {
		if t.samples[i].width == s.width {
			counts = append(counts, t.samples[i].Count)
		}
	}
	if counts == nil {
		return false
	}
	slices.Sort(counts)
	interval := s.width / time.Duration(max(1, counts[len(counts)/2]))
	inside := clip(when.Window{From: s.At, To: s.end()}, t.Window).Length()
	// A gap may lie across two buckets, with the larger part in one.
	return inside-time.Duration(s.Count)*interval >= LeastGap*2/3
}

func joinTouching(found []Event) (joined []Event) {
	for _, e := range found {
		if last := len(joined) - 1; last >= 0 && !e.Start.After(joined[last].End) {
			joined[last].End, joined[last].Ongoing, joined[last].Precision = e.End, e.Ongoing, max(e.Precision, joined[last].Precision)
		} else {
			joined = append(joined, e)
		}
	}
	return joined
}

// origin is when a sample's uptime counter stood at zero: between the two times.
type origin struct {
	from, to time.Time
	seenAt   time.Time
}

// origins leaves out readings of zero, since no agent answers in the tick in which it starts.
func (t trace) origins() (origins []origin) {
	for _, s := range t.samples {
		least, known := s.Figure(metrics.Uptime, "min")
		if known && least > 0 {
			width := s.width
			if _, single := s.Number(metrics.Uptime); single {
				width = 0
			}
			origins = append(origins, origin{s.At.Add(-ticks(least)), s.At.Add(width - ticks(least)), s.At})
		}
	}
	return origins
}

// restarts finds where the uptime counter began again, by a reboot or by wrapping.
// A low reading that the next ones do not follow is a bad reading.
func (t trace) restarts() (reboots []Event, wraps []time.Time) {
	origins := t.origins()
	previous := origin{to: t.From.Add(-2 * jitter), seenAt: t.From}
	for i, o := range origins {
		next := origins[i+1 : min(i+4, len(origins))]
		if slices.ContainsFunc(next, func(n origin) bool { return n.to.Before(o.from.Add(-2 * jitter)) }) && !o.to.Before(previous.seenAt) {
			continue
		}
		if o.from.After(previous.to.Add(2*jitter)) && !o.to.Before(previous.seenAt) {
			from, to := o.from, o.to
			if len(next) > 0 && !next[0].from.After(to) {
				from, to = later(from, next[0].from), earlier(to, next[0].to)
			}
			if i > 0 && from.Sub(previous.to)-2*jitter <= wrap && wrap <= to.Sub(previous.from)+2*jitter {
				wraps = append(wraps, from)
			} else {
				reboots = append(reboots, Event{Kind: Reboot, Start: from, End: from, Precision: max(jitter, to.Sub(from))})
			}
		}
		previous = o
	}
	return reboots, wraps
}

// runs finds the stretches in which a figure of a metric is at a level or above. A dip of one poll does not split one.
func (t trace) runs(kind Kind, property string, level float64) (found []Event) {
	for i, s := range t.samples {
		value, known := metrics.Reading{Point: s.Point}.Number(property)
		if !known || value < level {
			continue
		}
		last := len(found) - 1
		if last < 0 || s.At.Sub(found[last].End) > poll+jitter {
			found = append(found, Event{Kind: kind, Metric: property, Start: s.At, Precision: s.width, Peak: value, Earlier: i == 0})
			last++
		}
		run := &found[last]
		run.End, run.Peak, run.Ongoing = earlier(s.end(), t.To), max(run.Peak, value), i == len(t.samples)-1 && t.To.Sub(s.end()) < LeastGap
		if next := i + 1; next < len(t.samples) {
			if after, _ := (metrics.Reading{Point: t.samples[next].Point}).Number(property); after < level {
				run.Precision = max(run.Precision, s.width)
			}
		}
	}
	return found
}

func (t trace) typical(property string) float64 {
	var values []float64
	for _, s := range t.samples {
		if value, known := s.Figure(property, "avg"); known {
			values = append(values, value)
		}
	}
	return median(values)
}
