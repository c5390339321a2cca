package stats

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
)

const seeds = 10

func near(a, b time.Time, within time.Duration) bool { return a.Sub(b).Abs() <= within }

// slack is how far the buckets of a window can move a time.
func slack(window when.Window) time.Duration { return max(2*poll, window.Length()/1440) }

// partOf is a span that starts a share of the way through a window.
func partOf(window when.Window, share float64, length time.Duration) when.Window {
	start := window.From.Add(time.Duration(share * float64(window.Length()))).Truncate(poll)
	return when.Window{From: start, To: start.Add(length)}
}

func TestFigures(t *testing.T) {
	window := windowFor(0, 100*poll)
	var samples []Sample
	for i := range 100 {
		value := float64(100 - i)
		samples = append(samples, Sample{At: window.From.Add(time.Duration(i) * poll), Mean: value, Min: value - 1, Max: value + 1})
	}
	got := Analyze(samples, window).Figures
	if got.Min != 0 || got.Max != 101 || got.P95 != 95 || got.Last != 1 || math.Abs(got.Mean-50.5) > 1e-9 || math.Abs(got.Deviation-math.Sqrt(9999.0/12)) > 1e-9 {
		t.Errorf("got %+v", got)
	}
	weighted := Analyze([]Sample{{At: window.From, Mean: 10, Count: 3}, {At: window.To, Mean: 50}}, window)
	if weighted.Mean != 20 {
		t.Errorf("three readings of 10 and one of 50 have the mean %v", weighted.Mean)
	}
}

func TestHealthySeriesRaiseNothing(t *testing.T) {
	t.Parallel()
	for name, s := range healthy {
		for _, length := range append([]time.Duration{6 * time.Hour, 2 * day, 3 * day}, windows...) {
			if name == "idle at night" && length < day {
				// Hours of exact zeros give no reason to expect the morning.
				continue
			}
			for seed := range seeds {
				if r := s.analyzed(seed, windowFor(seed, length)); len(r.Unusual)+len(r.Gaps) > 0 || r.Trend.PerDay != 0 {
					t.Errorf("%s over %v, seed %d: %d gaps, a trend of %v, unusual %+v", name, length, seed, len(r.Gaps), r.Trend.PerDay, r.Unusual)
				}
			}
		}
	}
}

func TestLongTailedNoiseRarelyRaisesAnything(t *testing.T) {
	t.Parallel()
	var skewed shape = func(_ time.Time, r *rand.Rand) float64 { return 5 * math.Exp(0.3*r.NormFloat64()) }
	const seeds = 20
	for _, length := range windows {
		raised := 0
		for seed := range seeds {
			raised += len(skewed.analyzed(seed, windowFor(seed, length)).Unusual)
		}
		if raised > 2*seeds/5 {
			t.Errorf("over %v: %d unusual stretches in %d series", length, raised, seeds)
		}
	}
}

func TestASpikeOrDipIsFound(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"flat", "zero", "noise", "daily", "weekly"} {
		for _, length := range windows {
			for seed := range seeds {
				window := windowFor(seed, length)
				amount := []float64{60, -60}[seed%2]
				lasting := poll
				if length > time.Hour && seed%4 < 2 {
					lasting = 30 * time.Minute
				}
				spike := partOf(window, 0.2+0.06*float64(seed), lasting)
				found := healthy[name].plus(amount, spike).analyzed(seed, window).Unusual
				if len(found) != 1 {
					t.Errorf("%s over %v, seed %d: found %+v, want %v", name, length, seed, found, spike)
					continue
				}
				got := found[0]
				if !near(got.From, spike.From, slack(window)) || !near(got.To, spike.To, slack(window)) || got.Low != (amount < 0) || got.Ongoing || (got.Peak-got.Usual)/amount < 0.4 {
					t.Errorf("%s over %v, seed %d: found %+v, want %v by %v", name, length, seed, got, spike, amount)
				}
			}
		}
	}
}

func TestAStepIsOneOngoingStretchAndNoTrend(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"flat", "zero", "noise", "daily", "weekly"} {
		for _, length := range windows[1:] {
			for seed := range seeds {
				window := windowFor(seed, length)
				step := partOf(window, 0.6+0.038*float64(seed), length)
				r := healthy[name].plus(60, step).analyzed(seed, window)
				if len(r.Unusual) != 1 || !near(r.Unusual[0].From, step.From, slack(window)) || !r.Unusual[0].Ongoing || r.Unusual[0].Low || r.Trend.PerDay != 0 {
					t.Errorf("%s over %v, seed %d: a trend of %v and %+v, want a step at %v", name, length, seed, r.Trend.PerDay, r.Unusual, step.From)
				}
			}
		}
	}
}

func TestANightlyJobIsOrdinaryOnceDaysCanBeCompared(t *testing.T) {
	t.Parallel()
	var job shape = func(at time.Time, r *rand.Rand) float64 {
		if clock(at) >= 2 && clock(at) < 2.5 {
			return 60 + noisy(at, r)
		}
		return noisy(at, r)
	}
	for seed := range seeds {
		for length, want := range map[time.Duration]bool{day: true, 7 * day: false, 30 * day: false} {
			if found := job.analyzed(seed, windowFor(seed, length)).Unusual; len(found) > 0 != want {
				t.Errorf("over %v, seed %d: found %+v, want any: %v", length, seed, found, want)
			}
		}
	}
}

func TestGaps(t *testing.T) {
	t.Parallel()
	for _, length := range windows[1:] {
		for seed := range seeds {
			window := windowFor(seed, length)
			want := []when.Window{partOf(window, 0, length/12), partOf(window, 0.3+0.02*float64(seed), length/6), partOf(window, 0.875, length/8)}
			r := daily.without(want[0]).without(want[1]).without(want[2]).analyzed(seed, window)
			if !slices.EqualFunc(r.Gaps, want, func(a, b when.Window) bool {
				return near(a.From, b.From, slack(window)) && near(a.To, b.To, slack(window))
			}) || len(r.Unusual) > 0 {
				t.Errorf("over %v, seed %d: gaps %v and unusual %+v, want only %v", length, seed, r.Gaps, r.Unusual, want)
			}
		}
	}
	window := windowFor(0, day)
	if gaps := daily.without(partOf(window, 0.5, poll)).analyzed(0, window).Gaps; len(gaps) > 0 {
		t.Errorf("one missed poll is the gap %v", gaps)
	}
	if gaps := Analyze(nil, window).Gaps; !slices.Equal(gaps, []when.Window{window}) {
		t.Errorf("no samples give the gaps %v", gaps)
	}
}

func TestALeakIsATrendAndItsCrossingIsForeseen(t *testing.T) {
	t.Parallel()
	for name, level := range map[string]float64{"flat": 40, "noise": 30, "daily": 30} {
		for _, length := range windows[2:] {
			for seed := range seeds {
				window := windowFor(seed, length)
				r := healthy[name].gaining(1, window.From).analyzed(seed, window)
				forecast := r.Trend.Forecast(r.Last, level+length.Hours()/24+20)
				if len(r.Unusual) > 0 || math.Abs(r.Trend.PerDay-1) > 0.1 || forecast.Outlook != Crosses || !near(forecast.At, window.To.Add(20*day), 2*day) {
					t.Errorf("%s over %v, seed %d: %+v, %+v, unusual %+v", name, length, seed, r.Trend, forecast, r.Unusual)
				}
			}
		}
	}
}

func TestALeakIsFoundBeneathAWeeklyCycle(t *testing.T) {
	t.Parallel()
	for seed := range seeds {
		window := windowFor(seed, 30*day)
		if r := weekly.gaining(0.5, window.From).analyzed(seed, window); math.Abs(r.Trend.PerDay-0.5) > 0.05 || len(r.Unusual) > 0 {
			t.Errorf("seed %d: %+v, unusual %+v", seed, r.Trend, r.Unusual)
		}
	}
}

func TestALeakThatBeganPartwayIsToldAtItsOwnRate(t *testing.T) {
	t.Parallel()
	for seed := range seeds {
		window := windowFor(seed, 30*day)
		if trend := noisy.gaining(2, window.To.Add(-12*day)).analyzed(seed, window).Trend; math.Abs(trend.PerDay-2) > 0.2 || math.Abs(trend.Level-54) > 1 {
			t.Errorf("seed %d: %+v", seed, trend)
		}
	}
}

func TestOutlooks(t *testing.T) {
	t.Parallel()
	hour, oneDay, week := windowFor(3, time.Hour), windowFor(3, day), windowFor(3, 7*day)
	for name, c := range map[string]struct {
		shape     shape
		window    when.Window
		threshold float64
		want      Forecast
	}{
		"an hour of a leak":       {flat.gaining(24, hour.From), hour, 90, Forecast{Outlook: TooThin}},
		"one turn of a cycle":     {daily, oneDay, 90, Forecast{Outlook: TooThin}},
		"nine samples":            {flat.gaining(1, week.From).without(when.Window{From: week.From, To: week.To.Add(-9 * poll)}), week, 90, Forecast{Outlook: TooThin}},
		"a level day":             {noisy, oneDay, 90, Forecast{Outlook: TooFlat}},
		"a week of cycles":        {daily, week, 90, Forecast{Outlook: TooFlat}},
		"a straight day":          {flat.gaining(10, oneDay.From), oneDay, 90, Forecast{Outlook: Crosses, At: oneDay.To.Add(4 * day)}},
		"falling":                 {flat.gaining(-1, week.From), week, 90, Forecast{Outlook: MovingAway}},
		"ten windows away":        {flat.gaining(0.5, week.From), week, 90, Forecast{Outlook: TooFar, At: week.To.Add(70 * day)}},
		"above":                   {flat, week, 35, Forecast{Outlook: AlreadyAbove}},
		"free space, running out": {flat.gaining(-1, week.From), week, 10, Forecast{Outlook: AlreadyAbove, At: week.To.Add(23 * day)}},
	} {
		r := c.shape.analyzed(3, c.window)
		if got := r.Trend.Forecast(r.Last, c.threshold); got.Outlook != c.want.Outlook || !near(got.At, c.want.At, 3*time.Hour) {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
}

func TestIrregularSeriesGiveFiniteOrderedResults(t *testing.T) {
	t.Parallel()
	for seed := range 500 {
		r := rand.New(rand.NewPCG(uint64(seed), 2))
		window := windowFor(seed, 0)
		var samples []Sample
		for range 1 + r.IntN(60) {
			value := []float64{0, 1, -5, 1e12, r.Float64()}[r.IntN(1+seed%5)]
			samples = append(samples, Sample{At: window.To, Mean: value, Min: value, Max: value})
			window.To = window.To.Add([]time.Duration{poll, 0, time.Hour, day, 9 * day}[r.IntN(1+seed/5%5)])
		}
		got := Analyze(samples, window)
		sum := got.Mean + got.Deviation + got.Trend.PerDay + got.Trend.Level
		for _, stretch := range got.Unusual {
			sum += stretch.Usual
			if stretch.To.Before(stretch.From) {
				t.Errorf("seed %d: %+v", seed, stretch)
			}
		}
		if math.IsNaN(sum) || math.IsInf(sum, 0) {
			t.Errorf("seed %d: %+v", seed, got)
		}
	}
}
