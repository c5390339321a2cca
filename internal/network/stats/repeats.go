package stats

import (
	"slices"
	"time"
)

const oneWeek = 7 * day

const (
	// likeness is the share of a stretch's size that another must reach to be like it.
	likeness = 0.75
	// likeLength is how many times longer a stretch may be than another that is like it.
	likeLength = 3
	// precedents is how many like stretches make the next one a repeat.
	precedents = 2
)

// isWithin reports whether another stretch went the same way, at least about as far and for about as long.
func (s Stretch) isWithin(other Stretch) bool {
	return s.Low == other.Low && other.Size() >= likeness*s.Size() && likeLength*other.Length() >= s.Length()
}

// withoutNoise drops the ordinary stretches, and those within one of them: the tail of the noise.
func withoutNoise(stretches []Stretch) (kept []Stretch) {
	for _, s := range stretches {
		if s.Kind != ordinary && !slices.ContainsFunc(stretches, func(other Stretch) bool { return other.Kind == ordinary && s.isWithin(other) }) {
			kept = append(kept, s)
		}
	}
	return kept
}

func count(stretches []Stretch, matches func(Stretch) bool) (n int) {
	for _, s := range stretches {
		if matches(s) {
			n++
		}
	}
	return n
}

// withoutRepeats folds each stretch that shows nothing new into the smallest earlier one that it is within.
// Those of one direction must be in time order. What is still going on is never folded.
func withoutRepeats(stretches []Stretch) (kept []Stretch) {
	for i, s := range stretches {
		var nearest *Stretch
		for j := range kept {
			if s.isWithin(kept[j]) && (nearest == nil || kept[j].Size() < nearest.Size()) {
				nearest = &kept[j]
			}
		}
		if s.Ongoing || count(stretches[:i], s.isWithin) < precedents || nearest == nil {
			kept = append(kept, s)
			continue
		}
		nearest.Repeats = append(nearest.Repeats, s.Span)
	}
	return kept
}

// recursWeekly reports whether most other weeks, and at least two, rose about as far at the times
// of a stretch's start, peak and end. An hour's leeway allows for a change of the clocks.
func (c curve) recursWeekly(s Stretch, step time.Duration) bool {
	if s.Length() > 3*day {
		return false
	}
	around := func(at time.Time) []float64 {
		return c.during(Span{at.Add(-time.Hour - step), at.Add(time.Hour + step)})
	}
	weeks, alike := 0, 0
	for offset := -s.Start.Sub(c.times[0]).Truncate(oneWeek); !s.Start.Add(offset).After(c.end()); offset += oneWeek {
		if offset == 0 || len(around(s.PeakAt.Add(offset))) == 0 {
			continue
		}
		weeks++
		if !slices.ContainsFunc([]time.Time{s.Start, s.PeakAt, s.End}, func(at time.Time) bool {
			here, there := around(at), around(at.Add(offset))
			return len(here) > 0 && len(there) > 0 && slices.Max(here)-slices.Max(there) > (1-likeness)*s.Size()
		}) {
			alike++
		}
	}
	return alike >= 2 && 2*alike > weeks
}
