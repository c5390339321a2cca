package chart

import (
	"testing"
	"time"
)

func TestPlotPlacesPointsAndLeavesGapsOpen(t *testing.T) {
	from := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	at := func(hours time.Duration, value float64, afterGap bool) Point {
		return Point{from.Add(hours * time.Hour), value, value, value, afterGap}
	}
	plot := Chart{From: from, To: from.Add(4 * time.Hour), Lines: []Line{{Points: []Point{at(0, 20, false), at(1, 50, false), at(4, 95, true)}}, {}}}.Plot()
	// The axis runs from 0 to 100, and y counts down from its top.
	if want := "M0.00 80.00L0.00 80.00L25.00 50.00M100.00 5.00L100.00 5.00"; plot.Lines[0].Mean != want || plot.Lines[1].Mean != "" {
		t.Errorf("got %+v, want %s", plot.Lines, want)
	}
}
