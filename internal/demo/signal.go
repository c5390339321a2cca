package demo

import (
	"math"
	"slices"
)

// signal is one metric of one item. It is not safe for concurrent use.
type signal struct {
	metric *metric
	line   *timeline
	seed   uint64

	// An undisturbed poll n reads base + gain * the rhythm's step n+shift.
	base, gain float64
	rhythm     *rhythm // nil if it does not move
	shift      int64

	effects   []effect
	disturbed []run // where the effects are, sorted
	factor    float64
	counter   bool
	counted   run // the polls that total covers, so that ascending reads do not start over
	total     float64

	misread  []run // sorted
	readings map[int64]float64
}

// effect changes the value of some polls.
type effect struct {
	run
	apply func(poll int64, value float64) float64
}

func (t *Tenant) signalOf(it item, line *timeline, m *metric) signal {
	s := signal{metric: m, line: line, seed: mix(it.seed ^ m.salt), factor: 1}
	form := m.shape
	typical := form.low + (form.high-form.low)*unit(s.seed)
	if m.fit != nil {
		typical = m.fit(it.part, typical)
	}
	s.base = round2(typical)
	if form.moves() && typical > 0 {
		s.rhythm = m.rhythm(pick(s.seed+1, rhythmVariants), line.every)
		s.gain = round2(typical / form.steps())
		s.shift = (int64(pick(s.seed+2, rhythmWeeks))*weekMs + it.phase + int64(pick(s.seed+3, int(2*hourMs)))) / line.every
	}
	if form.blips > 0 {
		s.base, s.gain = 0, s.base
	}
	if m.factor != nil {
		s.factor = m.factor(it.part)
	}
	switch b := &t.opts.Behaviour; {
	case b.PercentAsFraction && m.percent && m.factor == nil:
		s.factor = 0.01
	case b.RoundTripMicroseconds && m.scripted() == RoundTrip:
		s.factor = 1000
	}
	if m.octets {
		s.counter = t.opts.Behaviour.Octets == OctetCounter
		if t.opts.Behaviour.Octets == BitsPerSecond {
			s.factor = 8
		}
	}
	for _, story := range line.stories {
		s.follow(story)
	}
	sortRuns(s.disturbed)
	sortRuns(s.misread)
	return s
}

// follow adds what a story says of this metric.
func (s *signal) follow(story Story) {
	line, name, seed := s.line, s.metric.scripted(), s.seed
	add := func(span Span, apply func(poll int64, value float64) float64) {
		s.effects = append(s.effects, effect{line.during(span), apply})
		s.disturbed = append(s.disturbed, line.during(span))
	}
	hold := func(span Span, value float64) { add(span, func(int64, float64) float64 { return value }) }
	noise := func(poll int64) float64 { return 2*unit(seed+uint64(poll)) - 1 }
	days := func(span Span, poll int64) float64 {
		ms := line.timeOf(poll)
		if !span.To.IsZero() {
			ms = min(ms, span.To.UnixMilli())
		}
		return float64(ms-span.From.UnixMilli()) / float64(dayMs)
	}
	for _, r := range story.Ramps {
		if r.Metric == name {
			add(Span{From: r.From}, func(poll int64, _ float64) float64 {
				return r.Start + r.PerDay*days(Span{r.From, r.To}, poll) + r.Noise*noise(poll)
			})
		}
	}
	for _, shift := range story.Shifts {
		if shift.Metric == name {
			span := Span{shift.From, shift.To}
			add(span, func(poll int64, value float64) float64 { return value + shift.By + shift.PerDay*days(span, poll) })
		}
	}
	for _, spike := range story.Spikes {
		if spike.Metric == name {
			add(Span{spike.From, spike.To}, func(poll int64, _ float64) float64 { return spike.Value + spike.Noise*noise(poll) })
		}
	}
	if down := s.metric.whenDown; down != nil {
		for _, span := range story.Down {
			hold(span, *down)
		}
		for _, halt := range story.Halts {
			if s.metric.isState {
				hold(halt.Span, halt.State)
			} else {
				hold(halt.Span, *down)
			}
		}
	}
	for _, span := range story.Shut {
		if name == AdminStatus {
			hold(span, LinkDown)
		} else if s.metric.whenDown != nil {
			hold(span, *s.metric.whenDown)
		}
	}
	for _, bad := range story.BadReadings {
		if bad.Metric == name {
			if s.readings == nil {
				s.readings = map[int64]float64{}
			}
			poll := line.next(bad.At.UnixMilli())
			s.readings[poll] = bad.Value
			s.misread = append(s.misread, only(poll))
		}
	}
}

func (s *signal) at(poll int64) float64 { return s.over(only(poll)).max }

// over sums up the polls as Lumics stored them.
func (s *signal) over(runs ...run) figures {
	var all figures
	for _, polls := range runs {
		polls.split(s.misread, func(piece run, misread bool) {
			switch {
			case misread:
				all = all.then(level(s.readings[piece.from], 1))
			case s.metric.name == Uptime:
				all = all.then(s.uptime(piece, s.line.agentStarts))
			case s.metric.short == hostUptime:
				all = all.then(s.uptime(piece, s.line.boots))
			case s.metric.signed:
				all = all.then(s.signed(piece))
			case s.counter:
				all = all.then(s.count(piece))
			default:
				all = all.then(s.gauge(piece).scaled(0, s.factor))
			}
		})
	}
	return all
}

// gauge visits only the polls that a story disturbs.
func (s *signal) gauge(polls run) figures {
	var all figures
	polls.split(s.disturbed, func(piece run, disturbed bool) {
		if !disturbed {
			all = all.then(s.natural(piece))
			return
		}
		effects := slices.DeleteFunc(slices.Clone(s.effects), func(e effect) bool { return e.within(piece).count() == 0 })
		for poll := piece.from; poll < piece.to; poll++ {
			value := s.natural(only(poll)).max
			for _, e := range effects {
				if e.has(poll) {
					value = e.apply(poll, value)
				}
			}
			if s.metric.percent {
				value = min(value, 100)
			}
			all = all.then(level(round2(max(value, 0)), 1))
		}
	})
	return all
}

func (s *signal) natural(polls run) figures {
	if s.rhythm == nil {
		return level(s.base, polls.count())
	}
	return s.rhythm.over(run{polls.from + s.shift, polls.to + s.shift}).scaled(s.base, s.gain)
}

// signed reads a gauge as 32 bits with a sign, halving the polls until each part is on one side of the wrap.
func (s *signal) signed(polls run) figures {
	all := s.gauge(polls).scaled(0, s.factor)
	switch {
	case all.max <= math.MaxInt32:
		return all
	case all.min > math.MaxInt32:
		return all.scaled(-(1 << 32), 1)
	}
	middle := polls.from + polls.count()/2
	return s.signed(run{polls.from, middle}).then(s.signed(run{middle, polls.to}))
}

// uptime counts hundredths of a second since the last of the starts, in 32 bits.
func (s *signal) uptime(polls run, starts []int64) figures {
	const wrap = 1 << 32
	var all figures
	for step := s.line.every / 10; polls.count() > 0; {
		boot, up := s.line.startOf(polls.from, starts)
		first := (s.line.timeOf(polls.from) - boot) / 10 % wrap
		n := min(polls.within(up).count(), (wrap-first+step-1)/step)
		last := first + (n-1)*step
		all = all.then(figures{count: n, sum: float64(first+last) * float64(n) / 2, min: float64(first), max: float64(last)})
		polls.from += n
	}
	return all
}

// count adds up a rate since the last boot.
func (s *signal) count(polls run) figures {
	var all figures
	for seconds := float64(s.line.every) / 1000; polls.count() > 0; {
		_, up := s.line.startOf(polls.from, s.line.boots)
		if s.counted.from != up.from || s.counted.to > polls.from {
			s.counted, s.total = run{up.from, up.from}, 0
		}
		piece := polls.within(up)
		before := s.total + s.gauge(run{s.counted.to, piece.from}).sum
		rates := s.gauge(piece)
		s.counted.to, s.total = piece.to, before+rates.sum
		all = all.then(figures{
			count: rates.count, sum: seconds * (before*float64(rates.count) + rates.moment),
			min: math.Round(seconds * (before + s.gauge(only(piece.from)).sum)), max: math.Round(seconds * s.total),
		})
		polls.from = piece.to
	}
	return all
}
