package chart

import (
	"math"
	"strings"
	"time"
	"unicode"
)

type Chart struct {
	Title, Metric string
	From, To      time.Time
	Threshold     *float64
	Lines         []Line
}

// Line is one device's points, in time order.
type Line struct {
	Name   string
	Points []Point
}

// Point is a value, with the extremes of the readings behind it.
type Point struct {
	At             time.Time
	Mean, Min, Max float64
	// AfterGap means that no line joins it to the point before.
	AfterGap bool
}

// thin merges points until about size remain, keeping every extreme. It keeps
// every gap too, unless there are so many that twice size would be passed.
func thin(points []Point, size int) []Point {
	if len(points) <= size {
		return points
	}
	groupSize := (len(points) + size - 1) / size
	var thinned []Point
	inGroup := groupSize
	gapsLeft := size
	for _, p := range points {
		if inGroup < groupSize && p.AfterGap && gapsLeft > 0 {
			inGroup = groupSize
			gapsLeft--
		}
		if inGroup == groupSize {
			thinned = append(thinned, p)
			inGroup = 1
			continue
		}
		inGroup++
		merged := &thinned[len(thinned)-1]
		merged.At = merged.At.Add(p.At.Sub(merged.At) / time.Duration(inGroup))
		merged.Mean += (p.Mean - merged.Mean) / float64(inGroup)
		merged.Min = min(merged.Min, p.Min)
		merged.Max = max(merged.Max, p.Max)
		merged.AfterGap = merged.AfterGap || p.AfterGap
	}
	return thinned
}

// splitAtGaps splits points at their gaps.
func splitAtGaps(points []Point) (parts [][]Point) {
	start := 0
	for i := 1; i <= len(points); i++ {
		if i == len(points) || points[i].AfterGap {
			parts = append(parts, points[start:i])
			start = i
		}
	}
	return parts
}

// extent is the range of the values and the threshold.
func (c Chart) extent() (low, high float64) {
	low, high = math.Inf(1), math.Inf(-1)
	if c.Threshold != nil {
		low, high = *c.Threshold, *c.Threshold
	}
	for _, line := range c.Lines {
		for _, p := range line.Points {
			low, high = min(low, p.Min), max(high, p.Max)
		}
	}
	if low > high {
		return 0, 1
	}
	return low, high
}

// label makes text one short line without control characters.
func label(text string) string {
	const longest = 120
	runes := []rune(strings.Join(strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || !unicode.IsGraphic(r) }), " "))
	if len(runes) > longest {
		return string(runes[:longest-1]) + "…"
	}
	return string(runes)
}
