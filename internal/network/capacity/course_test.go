package capacity

import (
	"math"
	"testing"
)

func TestAMondayRegainsItsWeekendAndALeakDoesMore(t *testing.T) {
	// Daily means, the latest first.
	for name, c := range map[string]struct {
		days    []float64
		regains bool
	}{
		"a noisy Monday":           {[]float64{38.95, 35.81, 34.74, 36.79, 37.15, 37.46, 37.89, 37.15, 36.41, 35.33}, true},
		"a leak since the weekend": {[]float64{43, 38, 35, 37, 37, 37, 37, 37, 36, 35}, false},
		"a leak from a flat level": {[]float64{41, 39, 37, 37, 37, 37, 37, 37, 37, 37}, false},
		"a leak after a restart":   {[]float64{30, 25, 20, 70, 65, 60, 55, 50, 45, 40}, false},
		"a day without samples":    {[]float64{38, 36, 35, 37, math.NaN(), 37, 37, 37, 36, 35}, false},
		"no week before":           {[]float64{38, 36, 35, 37, 37, 37, 37}, false},
	} {
		if got := regainsWeeklyDip(c.days); got != c.regains {
			t.Errorf("%s: %t", name, got)
		}
	}
}
