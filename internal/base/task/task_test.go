package task

import (
	"slices"
	"testing"
)

func TestAPanicReachesTheWaiter(t *testing.T) {
	defer func() {
		if cause := recover(); cause != "bug" {
			t.Errorf("recovered %v", cause)
		}
	}()
	Each(3, 2, func(int) { panic("bug") })
}

func TestEachVisitsEveryIndexOnce(t *testing.T) {
	visits := make([]int, 50)
	Each(len(visits), 4, func(i int) { visits[i]++ })
	if slices.Min(visits) != 1 || slices.Max(visits) != 1 {
		t.Errorf("visits: %v", visits)
	}
}
