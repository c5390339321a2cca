package percentile_test

import (
	"testing"

	"github.com/lumics-mcp/lumics-mcp/internal/base/percentile"
)

func TestTheTopFivePercentAreDropped(t *testing.T) {
	var values []int
	for value := 100; value > 0; value-- {
		values = append(values, value)
	}
	for percent, want := range map[float64]int{0: 1, 50: 50, 95: 95, 95.1: 96, 100: 100} {
		if got := percentile.Of(values, percent); got != want {
			t.Errorf("percentile %v is %d, want %d", percent, got, want)
		}
	}
	if got := percentile.Median([]int(nil)); got != 0 || values[0] != 100 {
		t.Errorf("the median of nothing is %d, and the values now begin with %d", got, values[0])
	}
}
