package report

import (
	"math"
	"slices"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/network/capacity"
)

const (
	day = 24 * time.Hour
	// leastWidth keeps a small bar visible.
	leastWidth = 1
	mostLabels = 8
	// lastLabel is the furthest percent across at which a printed page does not cut a label.
	lastLabel = 96
)

// bar is a chart in a table's row. Its figures are in percent of its length.
type bar struct {
	// Pale lies behind Value, and Mark is a line across both.
	Value, Pale, Mark float64
	Tone              tone
}

func width(percent float64) float64 {
	if !(percent > 0) {
		return 0
	}
	return math.Round(10*min(max(percent, leastWidth), 100)) / 10
}

// gauge shows a use against the level that counts as full.
func gauge(percent, pale float64) *bar {
	b := &bar{Value: width(percent), Pale: width(pale), Mark: capacity.UsualThreshold}
	if percent >= capacity.UsualThreshold {
		b.Tone = bad
	}
	return b
}

// columnChart counts things over time.
type columnChart struct {
	Title   string
	Columns []chartColumn
}

// chartColumn has its places across in percent, and those down in pixels.
type chartColumn struct {
	X, Middle, Width float64
	Y, Height        int
	Count            int
	Label            string
}

// overTime counts times by the hour, day or week.
func (c *composer) overTime(what string, times []time.Time) *columnChart {
	const base, tallest = 66, 50
	from := c.Window.From.In(c.Zone)
	start := time.Date(from.Year(), from.Month(), from.Day(), 0, 0, 0, 0, c.Zone)
	unit, format, next := "day", "Mon 2 Jan", func(at time.Time) time.Time { return at.AddDate(0, 0, 1) }
	switch length := c.Window.Length(); {
	case length <= 2*day:
		start = time.Date(from.Year(), from.Month(), from.Day(), from.Hour(), 0, 0, 0, c.Zone)
		unit, format, next = "hour", "15:04", func(at time.Time) time.Time { return at.Add(time.Hour) }
	case length > 45*day:
		unit, format, next = "week", "2 Jan", func(at time.Time) time.Time { return at.AddDate(0, 0, 7) }
	}
	starts := []time.Time{start}
	for at := next(start); at.Before(c.Window.To); at = next(at) {
		starts = append(starts, at)
	}
	counts := make([]int, len(starts))
	for _, at := range times {
		i, exact := slices.BinarySearchFunc(starts, at, time.Time.Compare)
		if !exact {
			i = max(i-1, 0)
		}
		counts[i]++
	}
	chart := &columnChart{Title: what + " by the " + unit + " they began"}
	slot, most, every := 100/float64(len(starts)), max(slices.Max(counts), 1), (len(starts)+mostLabels-1)/mostLabels
	hundredths := func(value float64) float64 { return math.Round(100*value) / 100 }
	for i, count := range counts {
		left, height := slot*float64(i), (tallest*count+most-1)/most
		col := chartColumn{X: hundredths(left + slot/5), Middle: hundredths(left + slot/2), Width: hundredths(slot * 3 / 5), Y: base - height, Height: height, Count: count}
		if i%every == every/2 && col.Middle <= lastLabel {
			col.Label = starts[i].Format(format)
		}
		chart.Columns = append(chart.Columns, col)
	}
	return chart
}
