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
	plot := Chart{From: from, To: from.Add(4 * time.Hour), Lines: []Line{{Points: []Point{at(0, 20, false), at(1, 50, false), at(4, 95, true)}}, {}}}.Plot(time.UTC)
	// The axis runs from 0 to 100, and y counts down from its top.
	if want := "M0.00 80.00L0.00 80.00L25.00 50.00M100.00 5.00L100.00 5.00"; plot.Lines[0].Mean != want || plot.Lines[1].Mean != "" {
		t.Errorf("got %+v, want %s", plot.Lines, want)
	}
}

func TestTicksStayAtMidnightWhenTheClockChanges(t *testing.T) {
	zone, err := time.LoadLocation("America/Chicago")
	if err != nil {
		t.Fatal(err)
	}
	from := time.Date(2026, 10, 29, 12, 0, 0, 0, zone)
	ticks := timeTicks(from, from.Add(7*day))
	if len(ticks) != 7 || ticks[0].text != "Oct 30" || ticks[6].at.UTC().Format("Jan 2 15:04") != "Nov 5 06:00" {
		t.Errorf("got %v", ticks)
	}
}
