package stats

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
)

var levels = map[string]float64{"flat": 40, "noise": 30, "daily": 30}

func TestARecentLeakIsToldAtItsOwnPace(t *testing.T) {
	t.Parallel()
	for name, level := range levels {
		for _, length := range []time.Duration{7 * day, 14 * day, 30 * day} {
			for seed := range 6 {
				window := windowFor(seed, length)
				age := []time.Duration{2 * day, 3 * day, 5 * day}[seed%3]
				r := healthy[name].gaining(15, window.To.Add(-age)).analyzed(seed, window)
				forecast := r.Trend.Forecast(r.Last, level+15*age.Hours()/24+20)
				if forecast.Outlook != Crosses || !near(forecast.At, window.To.Add(32*time.Hour), 3*time.Hour) || math.Abs(r.Trend.PerDay-15) > 1.5 ||
					age < length/2 && !near(r.Trend.Over.From, window.To.Add(-age), 8*time.Hour) {
					t.Errorf("%s over %v, seed %d: %+v, %+v", name, length, seed, r.Trend, forecast)
				}
			}
		}
	}
}

func TestARiseThatStoppedCrossesNothing(t *testing.T) {
	t.Parallel()
	for name, level := range levels {
		for seed := range 8 {
			window := windowFor(seed, 7*day)
			ago := []time.Duration{3 * day, 2 * day, 30 * time.Hour, 4 * day}[seed%4]
			r := healthy[name].gaining(9, window.From).gaining(-9, window.To.Add(-ago)).analyzed(seed, window)
			if forecast := r.Trend.Forecast(r.Last, level+9*(7-ago.Hours()/24)+16); forecast.Outlook != Stopped {
				t.Errorf("%s, stopped %v ago, seed %d: %+v, %+v", name, ago, seed, r.Trend, forecast)
			}
		}
	}
}

func TestALeakStartsAgainFromItsRestart(t *testing.T) {
	t.Parallel()
	for seed := range 6 {
		window := windowFor(seed, 14*day)
		restart := when.Window{From: window.To.Add(-time.Duration(3+9*seed) * time.Hour), To: window.To}
		r := noisy.gaining(4, window.From).plus(-48, restart).analyzed(seed, window)
		// It stands at 30 + 56 - 48, which is 13 days short of 90.
		if forecast := r.Trend.Forecast(r.Last, 90); forecast.Outlook != Crosses || !near(forecast.At, window.To.Add(13*day), 3*day) {
			t.Errorf("seed %d: %+v, %+v", seed, r.Trend, forecast)
		}
	}
}

func TestALeakThatBeginsWithADropIsFound(t *testing.T) {
	t.Parallel()
	for name := range levels {
		for seed := range 8 {
			window := windowFor(seed, 14*day)
			// Within an hour, the drop leaves a mean between the two levels.
			since := when.Window{From: window.To.Add(-time.Duration(5+seed)*day - 25*time.Minute), To: window.To}
			if r := healthy[name].plus(-17, since).gaining(2, since.From).analyzed(seed, window); math.Abs(r.Trend.PerDay-2) > 0.4 {
				t.Errorf("%s, seed %d: %+v", name, seed, r.Trend)
			}
		}
	}
}

// wandering moves each whole day by a random amount.
func (s shape) wandering(deviation float64, seed int) shape {
	return func(at time.Time, r *rand.Rand) float64 {
		return s(at, r) + deviation*rand.New(rand.NewPCG(uint64(seed), uint64(at.Unix()/86400))).NormFloat64()
	}
}

// tally counts the false forecasts for a healthy series, a step and a rise that stopped, and the two-day leaks found.
type tally struct{ healthy, step, stopped, leaks int }

// forecastsOf ends each run at another weekday and hour.
func forecastsOf(base shape, wander float64, length time.Duration, runs int) (counted tally) {
	for seed := range runs {
		window := windowFor(seed, length)
		ago := func(days float64) time.Time { return window.To.Add(-time.Duration(days * float64(day))) }
		s, age := base.wandering(wander, seed), 1+float64(seed%9)/2
		for count, s := range map[*int]shape{
			&counted.healthy: s,
			&counted.step:    s.plus(15, when.Window{From: ago(age - 0.5), To: window.To}),
			&counted.stopped: s.gaining(8, ago(age+4)).gaining(-8, ago(age+0.5)),
		} {
			if trend := TrendOf(s.sampled(seed, window)); trend.Forecast(0, trend.Level+20).Outlook == Crosses {
				*count++
			}
		}
		if math.Abs(TrendOf(s.gaining(8, ago(2)).sampled(seed, window)).PerDay-8) < 2 {
			counted.leaks++
		}
	}
	return counted
}

func TestAWeeklyCycleNeitherHidesALeakNorPassesForOne(t *testing.T) {
	t.Parallel()
	const runs = 14
	if got := forecastsOf(weekly, 0, 14*day, runs); got != (tally{leaks: runs}) {
		t.Errorf("got %+v of %d", got, runs)
	}
	if got := forecastsOf(weekly, 1, 14*day, runs); got.healthy+got.step+got.stopped > 3 || got.leaks < runs-3 {
		t.Errorf("with days that wander, got %+v of %d", got, runs)
	}
}

func BenchmarkForecasts(b *testing.B) {
	for _, length := range []time.Duration{7 * day, 14 * day, 30 * day} {
		b.Logf("%.0f days, of 56: daily %+v, weekly %+v, wandering weekly %+v", inDays(length),
			forecastsOf(daily, 0, length, 56), forecastsOf(weekly, 0, length, 56), forecastsOf(weekly, 1, length, 56))
	}
}

func TestAProjectionsRangeWidensAndHoldsTheTruth(t *testing.T) {
	t.Parallel()
	for seed := range 6 {
		window := windowFor(seed, 14*day)
		trend, width := TrendOf(daily.gaining(1, window.From).sampled(seed, window)), 0.0
		for _, days := range []float64{10, 30, 90} {
			got := trend.At(window.To.Add(time.Duration(days) * day))
			if want := 44 + days; got.Low > want || got.High < want || got.High-got.Low <= width {
				t.Errorf("seed %d, in %v days: %+v, want %v", seed, days, got, want)
			}
			width = got.High - got.Low
		}
	}
}
