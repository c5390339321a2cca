package stats

import (
	"math/rand/v2"
	"testing"
	"time"
)

func TestTheThirdLikeSpikeIsARepeatUnlessLargerLongerOrOngoing(t *testing.T) {
	t.Parallel()
	window := windowFor(1, 7*day)
	at := func(share float64) Span { return partOf(window, share, 20*time.Minute) }
	twice := noisy.plus(40, at(0.1)).plus(40, at(0.3))
	found := twice.plus(38, at(0.5)).plus(30, at(0.7)).analyzed(1, window).Unusual
	if len(found) != 2 || len(found[0].Repeats)+len(found[1].Repeats) != 2 {
		t.Errorf("four like spikes give %+v, want two with two repeats", found)
	}
	for name, third := range map[string]shape{
		"larger":  twice.plus(80, at(0.5)),
		"longer":  twice.plus(40, partOf(window, 0.5, 3*time.Hour)),
		"a dip":   twice.plus(-30, at(0.5)),
		"ongoing": twice.plus(40, Span{window.End.Add(-15 * time.Minute), window.End}),
	} {
		if found := third.analyzed(1, window).Unusual; len(found) != 3 {
			t.Errorf("%s: found %+v, want three", name, found)
		}
	}
}

func TestAWeeklyJobIsOrdinaryUntilItOverruns(t *testing.T) {
	t.Parallel()
	for seed := range 3 {
		window := windowFor(seed, 30*day)
		job := noisy
		for week := range 4 {
			start := window.Start.Add(2*day + time.Duration(week)*oneWeek)
			job = job.plus(50, Span{start, start.Add(2 * time.Hour)})
		}
		if found := job.analyzed(seed, window).Unusual; len(found) > 0 {
			t.Errorf("seed %d: found %+v", seed, found)
		}
		due := window.Start.Add(2*day + 2*oneWeek + 2*time.Hour)
		overrun := Span{due, due.Add(5 * time.Hour)}
		if found := job.plus(50, overrun).analyzed(seed, window).Unusual; len(found) != 1 || !near(found[0].End, overrun.End, slack(window)) {
			t.Errorf("seed %d: found %+v, want the overrun %v", seed, found, overrun)
		}
	}
}

func TestLesserSignsAreFoundAndNamed(t *testing.T) {
	t.Parallel()
	window := windowFor(2, 14*day)
	rest := Span{partOf(window, 0.5, 0).Start, window.End}
	// swinging is 50, give or take 10 and later another amount, from one poll to the next.
	swinging := func(later float64) shape {
		return func(at time.Time, r *rand.Rand) float64 {
			if at.Before(rest.Start) {
				return 50 + 10*(2*r.Float64()-1)
			}
			return 50 + later*(2*r.Float64()-1)
		}
	}
	var blip shape = func(at time.Time, r *rand.Rand) float64 {
		if at.Equal(rest.Start) {
			return 79
		}
		return swinging(10)(at, r)
	}
	for name, c := range map[string]struct {
		shape shape
		kind  Kind
		low   bool
	}{
		"half a day a little high": {swinging(10).plus(20, partOf(window, 0.5, 12*time.Hour)), Sustained, false},
		"a small step":             {swinging(10).plus(8, rest), NewLevel, false},
		"a small step down":        {swinging(10).plus(-8, rest), NewLevel, true},
		"a value never seen":       {blip, Record, false},
	} {
		found := c.shape.analyzed(2, window).Unusual
		if len(found) != 1 || found[0].Kind != c.kind || found[0].Low != c.low || !near(found[0].Start, rest.Start, 3*time.Hour) {
			t.Errorf("%s: found %+v, want %s at %v", name, found, c.kind, rest.Start)
		}
	}
	for _, later := range []float64{2, 18} {
		found := swinging(later).analyzed(2, window).Unusual
		if len(found) != 1 || found[0].Kind != NewRange || !found[0].Ongoing || !near(found[0].Start, rest.Start, 3*time.Hour) {
			t.Errorf("a swing of 10, then %v: found %+v, want a new range at %v", later, found, rest.Start)
		}
	}
}
