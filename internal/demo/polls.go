package demo

import (
	"cmp"
	"math"
	"slices"
	"time"
)

const (
	hourMs = int64(time.Hour / time.Millisecond)
	dayMs  = 24 * hourMs
	weekMs = 7 * dayMs
	// history is how long before New the samples begin.
	history = 400 * day
	// forever is later than any poll, and small enough to do sums with.
	forever = int64(1) << 50
)

// schedule is when a device is polled: poll n is at offset + n*every epoch milliseconds.
type schedule struct{ offset, every int64 }

func (t *Tenant) scheduleOf(deviceID string) schedule {
	every := t.opts.Behaviour.PollEvery.Milliseconds()
	if t.opts.Behaviour.PolledTogether {
		return schedule{0, every}
	}
	return schedule{1000 * int64(pick(hash(t.opts.Seed, deviceID), int(every/1000))), every}
}

func (s schedule) timeOf(poll int64) int64 { return s.offset + poll*s.every }

// next returns the first poll at or after a time.
func (s schedule) next(ms int64) int64 { return max(0, ms-s.offset+s.every-1) / s.every }

func (s schedule) between(from, to int64) run { return run{s.next(from), s.next(to)} }

func (s schedule) during(span Span) run {
	if span.To.IsZero() {
		return run{s.next(span.From.UnixMilli()), forever}
	}
	return s.between(span.From.UnixMilli(), span.To.UnixMilli())
}

// run is the polls numbered [from, to).
type run struct{ from, to int64 }

func only(poll int64) run { return run{poll, poll + 1} }

func (r run) count() int64 { return max(0, r.to-r.from) }

func (r run) has(poll int64) bool { return poll >= r.from && poll < r.to }

func (r run) within(other run) run { return run{max(r.from, other.from), min(r.to, other.to)} }

// split passes the whole run to yield in ascending pieces, each with whether
// it is in one of the marked runs, which must be sorted by their start.
func (r run) split(marked []run, yield func(piece run, isMarked bool)) {
	for _, m := range marked {
		m = m.within(r)
		if m.count() == 0 {
			continue
		}
		if m.from > r.from {
			yield(run{r.from, m.from}, false)
		}
		yield(m, true)
		r.from = m.to
	}
	if r.count() > 0 {
		yield(r, false)
	}
}

func sortRuns(runs []run) {
	slices.SortFunc(runs, func(a, b run) int { return cmp.Compare(a.from, b.from) })
}

// figures sums up some polls. The zero value is no polls.
type figures struct {
	count         int64
	sum, min, max float64
	// moment is the sum of the running totals, which gives the mean of a counter.
	moment float64
}

func level(value float64, count int64) figures {
	n := float64(count)
	return figures{count, value * n, value, value, value * n * (n + 1) / 2}
}

// then adds the polls that follow.
func (f figures) then(next figures) figures {
	if f.count == 0 {
		return next
	}
	if next.count == 0 {
		return f
	}
	return figures{
		f.count + next.count, f.sum + next.sum, min(f.min, next.min), max(f.max, next.max),
		f.moment + f.sum*float64(next.count) + next.moment,
	}
}

// scaled turns each value v into base + gain*v, where gain is not negative.
func (f figures) scaled(base, gain float64) figures {
	flat := level(base, f.count)
	return figures{f.count, flat.sum + gain*f.sum, round2(base + gain*f.min), round2(base + gain*f.max), flat.moment + gain*f.moment}
}

func (f figures) avg() float64 {
	return min(max(math.Round(f.sum/float64(f.count)*1e4)/1e4, f.min), f.max)
}

func (f figures) named(name string) float64 {
	switch name {
	case "min":
		return f.min
	case "max":
		return f.max
	default:
		return f.avg()
	}
}

func round2(v float64) float64 { return math.Round(v*100) / 100 }

// timeline is when an item has samples, and when its device started.
type timeline struct {
	schedule
	life        run
	gaps        []run   // sorted
	boots       []int64 // ascending epoch milliseconds
	agentStarts []int64 // the boots, and the restarts of the SNMP agent among them
	stories     []Story // the item's own
}

func (t *Tenant) timelineOf(it item, now int64) timeline {
	id := it.device.id
	line := timeline{schedule: t.scheduleOf(id), stories: t.stories[it.id]}
	line.life = line.between(max(t.before(history), it.device.createdAt.UnixMilli()), now+1)
	silence := func(spans []Span) {
		for _, span := range spans {
			line.gaps = append(line.gaps, line.during(span))
		}
	}
	silence(it.company.pauses[id])
	stories := t.stories[id]
	if it.part != nil && len(line.stories) > 0 {
		stories = slices.Concat(stories, line.stories)
	}
	// Unless a story says otherwise, a device last started 190 to 390 days before New.
	line.boots = []int64{t.before(history + 50*day), t.before(190*day) - int64(pick(hash(t.opts.Seed+1, id), 200*86400))*1000}
	for _, story := range stories {
		if !story.Backfilled.IsZero() && !t.Now().Before(story.Backfilled) {
			story.Gaps = nil
		}
		if story.Module == "" || story.Module == it.source.module {
			silence(story.Gaps)
			if story.Empty {
				line.life = run{}
			}
		}
		if !story.Booted.IsZero() {
			line.boots = []int64{min(t.before(history+50*day), story.Booted.UnixMilli()), story.Booted.UnixMilli()}
		}
		for _, at := range story.Reboots {
			line.boots = append(line.boots, at.UnixMilli())
		}
		for _, at := range story.AgentRestarts {
			line.agentStarts = append(line.agentStarts, at.UnixMilli())
		}
	}
	sortRuns(line.gaps)
	slices.Sort(line.boots)
	if line.agentStarts == nil {
		line.agentStarts = line.boots
	} else {
		line.agentStarts = append(line.agentStarts, line.boots...)
		slices.Sort(line.agentStarts)
	}
	return line
}

// sampled returns the ascending runs of polls that took place in [from, to).
func (line *timeline) sampled(from, to int64) []run {
	var runs []run
	line.between(from, to).within(line.life).split(line.gaps, func(piece run, missed bool) {
		if !missed {
			runs = append(runs, piece)
		}
	})
	return runs
}

// startOf returns the last of the ascending starts before a poll, and the polls until the next.
func (line *timeline) startOf(poll int64, starts []int64) (int64, run) {
	i, _ := slices.BinarySearch(starts, line.timeOf(poll)+1)
	start := starts[max(0, i-1)]
	if i == len(starts) {
		return start, run{line.next(start), forever}
	}
	return start, line.between(start, starts[i])
}

// before returns the epoch milliseconds of a time before New.
func (t *Tenant) before(d time.Duration) int64 { return t.start.Add(-d).UnixMilli() }
