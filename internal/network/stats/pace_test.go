package stats

import (
	"math"
	"testing"
	"time"
)

var levels = map[string]float64{"flat": 40, "noise": 30, "daily": 30}

func TestARecentLeakIsToldAtItsOwnPace(t *testing.T) {
	t.Parallel()
	for name, level := range levels {
		for _, length := range []time.Duration{7 * day, 14 * day, 30 * day} {
			for seed := range 6 {
				window := windowFor(seed, length)
				age := []time.Duration{2 * day, 3 * day, 5 * day}[seed%3]
				r := healthy[name].gaining(15, window.End.Add(-age)).analyzed(seed, window)
				forecast := r.Forecast(level + 15*age.Hours()/24 + 20)
				if forecast.Outlook != Crosses || !near(forecast.At, window.End.Add(32*time.Hour), 3*time.Hour) || math.Abs(r.Trend.PerDay-15) > 1.5 ||
					age < length/2 && !near(r.Trend.Over.Start, window.End.Add(-age), 8*time.Hour) {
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
			r := healthy[name].gaining(9, window.Start).gaining(-9, window.End.Add(-ago)).analyzed(seed, window)
			if forecast := r.Forecast(level + 9*(7-ago.Hours()/24) + 16); forecast.Outlook != Stopped {
				t.Errorf("%s, stopped %v ago, seed %d: %+v, %+v", name, ago, seed, r.Trend, forecast)
			}
		}
	}
}

func TestALeakStartsAgainFromItsRestart(t *testing.T) {
	t.Parallel()
	for seed := range 6 {
		window := windowFor(seed, 14*day)
		restart := Span{window.End.Add(-time.Duration(3+9*seed) * time.Hour), window.End}
		r := noisy.gaining(4, window.Start).plus(-48, restart).analyzed(seed, window)
		// It stands at 30 + 56 - 48, which is 13 days short of 90.
		if forecast := r.Forecast(90); forecast.Outlook != Crosses || !near(forecast.At, window.End.Add(13*day), 3*day) {
			t.Errorf("seed %d: %+v, %+v", seed, r.Trend, forecast)
		}
	}
}
