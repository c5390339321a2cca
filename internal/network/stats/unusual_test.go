package stats

import (
	"testing"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
)

func TestTheThirdLikeSpikeIsARepeatUnlessLargerLongerOrOngoing(t *testing.T) {
	t.Parallel()
	window := windowFor(1, 7*day)
	at := func(share float64) when.Window { return partOf(window, share, 20*time.Minute) }
	twice := noisy.plus(40, at(0.1)).plus(40, at(0.3))
	found := twice.plus(38, at(0.5)).plus(30, at(0.7)).analyzed(1, window).Unusual
	if len(found) != 2 || len(found[0].Repeats)+len(found[1].Repeats) != 2 {
		t.Errorf("four like spikes give %+v, want two with two repeats", found)
	}
	for name, third := range map[string]shape{
		"larger":  twice.plus(80, at(0.5)),
		"longer":  twice.plus(40, partOf(window, 0.5, 3*time.Hour)),
		"a dip":   twice.plus(-30, at(0.5)),
		"ongoing": twice.plus(40, when.Window{From: window.To.Add(-15 * time.Minute), To: window.To}),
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
			start := window.From.Add(2*day + time.Duration(week)*7*day)
			job = job.plus(50, when.Window{From: start, To: start.Add(2 * time.Hour)})
		}
		if found := job.analyzed(seed, window).Unusual; len(found) > 0 {
			t.Errorf("seed %d: found %+v", seed, found)
		}
		due := window.From.Add(2*day + 2*7*day + 2*time.Hour)
		overrun := when.Window{From: due, To: due.Add(5 * time.Hour)}
		if found := job.plus(50, overrun).analyzed(seed, window).Unusual; len(found) != 1 || !near(found[0].To, overrun.To, slack(window)) {
			t.Errorf("seed %d: found %+v, want the overrun %v", seed, found, overrun)
		}
	}
}

func TestAWholeNumberThatStaysOneHigherIsUnusual(t *testing.T) {
	t.Parallel()
	window := windowFor(1, day)
	for length, want := range map[time.Duration]int{2 * poll: 0, time.Hour: 1} {
		if found := zero.plus(1, partOf(window, 0.5, length)).analyzed(1, window).Unusual; len(found) != want {
			t.Errorf("for %v: found %+v, want %d", length, found, want)
		}
	}
}

func TestWhatCameBeforeTellsAStepFromAnOddOpening(t *testing.T) {
	t.Parallel()
	for _, length := range []time.Duration{day, 4 * day} {
		window := windowFor(3, length)
		part := func(from, share float64) when.Window {
			return partOf(window, from, time.Duration(share*float64(length)))
		}
		for name, c := range map[string]struct {
			amount float64
			during when.Window
		}{
			"step up": {60, part(0.25, 0.75)}, "step down": {-25, part(0.25, 0.75)}, "step and back": {60, part(0.15, 0.7)},
			"opening dip": {-25, part(0, 0.2)}, "opening spike": {60, part(0, 0.2)},
		} {
			series := noisy.plus(c.amount, c.during)
			got := UnusualIn(series.sampled(1, window), series.sampled(2, when.Window{From: window.From.Add(-7 * day), To: window.From}))
			if len(got) != 1 || got[0].Low != (c.amount < 0) || !near(got[0].From, c.during.From, 2*poll) || !near(got[0].To, c.during.To, 2*poll) {
				t.Errorf("%s in %s: got %+v, want %v", name, length, got, c.during)
			}
		}
	}
}
