package model

import (
	"cmp"
	"math"
	"slices"
	"sort"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/role"
	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
)

// Figure is one role over one sample. What the route does not give is NaN.
type Figure struct{ Mean, Min, Max float64 }

var (
	Unknown = Figure{math.NaN(), math.NaN(), math.NaN()}
	// Spoiled stands for a roll-up that holds a bad reading, and so may hide anything.
	Spoiled = Figure{math.NaN(), math.NaN(), math.Inf(1)}
)

// Exactly is the figure of one reading.
func Exactly(value float64) Figure { return Figure{value, value, value} }

func (f Figure) Known() bool { return !math.IsNaN(f.Mean) }

func (f Figure) IsSpoiled() bool { return math.IsInf(f.Max, 1) }

// Steady reports whether every reading was the same.
func (f Figure) Steady() bool { return math.Abs(f.Max-f.Mean) < 1e-9 }

func (f Figure) Times(factor float64) Figure {
	return Figure{f.Mean * factor, f.Min * factor, f.Max * factor}
}

// Sample is one poll, which stands for the time until the next is due, or a roll-up of several.
type Sample struct {
	At    time.Time
	Width time.Duration
	// Polls is how many it holds, or 0 if the route does not say.
	Polls int
	// Missed is about how much of a roll-up had no polls. It is measured only where a query asks for gaps.
	Missed time.Duration
	// Figures are in the order of the series' Roles.
	Figures []Figure
	// Word is what a component said of a status that is not sound, or nil.
	Word *Word
	// Absent means that its status says that it is not fitted, which is Sound.
	Absent bool
}

// Word is a status as Lumics gives it, such as {fanState, critical, failed}.
type Word struct{ Metric, Level, Text string }

func (s Sample) Span() when.Window { return when.Window{From: s.At, To: s.At.Add(s.Width)} }

// Single reports whether it is one poll, timed to within a cadence.
func (s Sample) Single(cadence time.Duration) bool { return s.Polls == 1 && s.Width <= cadence }

// sampled is how much of a span had polls in this sample.
func (s Sample) sampled(span when.Window) time.Duration {
	share := float64(s.Span().Within(span).Length()) / float64(s.Width)
	return time.Duration(share * float64(max(s.Width-s.Missed, 0)))
}

// Series is one item's samples, in time order. Some stretches may be finer than others.
type Series struct {
	Item
	Kind  role.Kind
	Roles []role.Role
	// Cadence is the measured time between polls, or 0 if nothing has shown it.
	Cadence time.Duration
	Samples []Sample
	// Read are the spans that were really read, in order. Time in them without a sample is silent, and time outside them unknown.
	Read []when.Window
	// Dropped counts the bad readings that were left out.
	Dropped int
	// Age is how much earlier than was asked its spans lie, if it is of an earlier pass.
	Age time.Duration
}

// AsOf gives the window that stands for one which was asked about.
func (s *Series) AsOf(asked when.Window) when.Window {
	return when.Window{From: asked.From.Add(-s.Age), To: asked.To.Add(-s.Age)}
}

// Of gives a role's figure in one of the series' samples.
func (s *Series) Of(sample Sample, r role.Role) Figure {
	if at := slices.Index(s.Roles, r); at >= 0 {
		return sample.Figures[at]
	}
	return Unknown
}

// Has reports whether any sample has a figure of a role.
func (s *Series) Has(r role.Role) bool {
	return slices.ContainsFunc(s.Samples, func(sample Sample) bool { return s.Of(sample, r).Known() })
}

// In gives the samples that overlap a span.
func (s *Series) In(span when.Window) []Sample {
	from := sort.Search(len(s.Samples), func(i int) bool { return s.Samples[i].Span().To.After(span.From) })
	to := sort.Search(len(s.Samples), func(i int) bool { return !s.Samples[i].At.Before(span.To) })
	return s.Samples[from:max(from, to)]
}

// Over sums a role up over a span. It takes the polls made in the span, and a roll-up for the part that lies in it.
func (s *Series) Over(r role.Role, span when.Window) Figure {
	all, weights := Unknown, 0.0
	for _, sample := range s.In(span) {
		figure, weight := s.Of(sample, r), max(sample.sampled(span).Seconds(), 1)
		if sample.Single(s.Cadence) {
			weight = sample.Width.Seconds()
		}
		switch {
		case !figure.Known() || sample.Single(s.Cadence) && sample.At.Before(span.From):
			continue
		case weights == 0:
			all = figure
		default:
			all = Figure{all.Mean + (figure.Mean-all.Mean)*weight/(weights+weight), min(all.Min, figure.Min), max(all.Max, figure.Max)}
		}
		weights += weight
	}
	return all
}

// Sampled is how much of a span had polls.
func (s *Series) Sampled(span when.Window) (total time.Duration) {
	for _, sample := range s.In(span) {
		total += sample.sampled(span)
	}
	return total
}

// Covers reports whether all of a span was read.
func (s *Series) Covers(span when.Window) bool {
	return slices.ContainsFunc(s.Read, func(read when.Window) bool { return !read.From.After(span.From) && !read.To.Before(span.To) })
}

// MarkRead adds a span to those that were read.
func (s *Series) MarkRead(span when.Window) {
	s.Read = when.Union(append(slices.Clone(s.Read), span))
}

// BeyondSpeed is the share of its speed that no link carries, allowing for the jitter of polls.
const BeyondSpeed = 1.15

// Overfull reports whether a link keeps carrying more than its speed, which must then be wrong. A stray poll or two prove nothing.
func (s *Series) Overfull() bool {
	polls := 0
	for _, sample := range s.Samples {
		if most := BeyondSpeed * s.Speed; s.Speed > 0 && (s.Of(sample, role.TrafficIn).Mean > most || s.Of(sample, role.TrafficOut).Mean > most) {
			polls += cmp.Or(sample.Polls, 3)
		}
	}
	return polls >= 3
}

// InPercent reports whether a link's traffic can be given as a share of its speed.
func (s *Series) InPercent() bool { return s.Speed > 0 && !s.Overfull() }

// Prepend puts before the samples those of an earlier series of the same item, which may have fewer roles.
func (s *Series) Prepend(earlier *Series) {
	start := s.Read[0].From
	older := slices.DeleteFunc(earlier.Samples, func(sample Sample) bool { return !sample.At.Before(start) })
	for i, sample := range older {
		older[i].Width, older[i].Figures = min(sample.Width, start.Sub(sample.At)), make([]Figure, len(s.Roles))
		for at, r := range s.Roles {
			older[i].Figures[at] = earlier.Of(sample, r)
		}
	}
	s.Samples = slices.Concat(older, s.Samples)
	for _, span := range earlier.Read {
		s.MarkRead(span)
	}
}

// Advance moves a series of an earlier pass on to the spans that were asked about. It is for figures, since times become untrue.
func (s *Series) Advance() {
	if s.Age == 0 {
		return
	}
	for i := range s.Samples {
		s.Samples[i].At = s.Samples[i].At.Add(s.Age)
	}
	read := s.Read
	s.Read = nil
	for _, span := range read {
		s.Read = append(s.Read, when.Window{From: span.From.Add(s.Age), To: span.To.Add(s.Age)})
	}
	s.Age = 0
}
