package stats

import (
	"math/rand/v2"
	"testing"
	"time"
)

func (s shape) polled(window Span) (samples []Sample) {
	r := rand.New(rand.NewPCG(1, 1))
	for at := window.Start; at.Before(window.End); at = at.Add(poll) {
		value := s(at, r)
		samples = append(samples, Sample{At: at, Mean: value, Min: value, Max: value})
	}
	return samples
}

func TestWhatCameBeforeTellsAStepFromAnOddOpening(t *testing.T) {
	t.Parallel()
	for _, length := range []time.Duration{day, 4 * day} {
		window := windowFor(3, length)
		at := func(share float64) time.Time { return window.Start.Add(time.Duration(share * float64(length))) }
		for name, c := range map[string]struct {
			amount float64
			during Span
		}{
			"step up": {60, Span{at(0.25), at(1)}}, "step down": {-25, Span{at(0.25), at(1)}}, "step and back": {60, Span{at(0.15), at(0.85)}},
			"opening dip": {-25, Span{at(0), at(0.2)}}, "opening spike": {60, Span{at(0), at(0.2)}},
		} {
			series := noisy.plus(c.amount, c.during)
			samples := series.polled(window)
			result := Analyze(samples, window)
			opening, found := result.OpeningOf(samples)
			if !found {
				t.Fatalf("%s in %s: no opening in %+v", name, length, result.Unusual)
			}
			got := opening.Settle(result.Unusual, series.polled(Span{window.Start.Add(-oneWeek), window.Start}))
			if len(got) != 1 || got[0].Low != (c.amount < 0) || !near(got[0].Start, c.during.Start, 2*poll) || !near(got[0].End, c.during.End, 2*poll) {
				t.Errorf("%s in %s: got %+v, want %v", name, length, got, c.during)
			}
		}
	}
}
