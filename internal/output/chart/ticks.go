package chart

import (
	"math"
	"strconv"
	"time"
)

const day = 24 * time.Hour

type valueTick struct {
	value float64
	text  string
}

// valueTicks gives at least two round values that enclose low and high.
func valueTicks(low, high float64) []valueTick {
	// Beyond this the arithmetic below would overflow.
	const largest = 1e300
	low, high = min(max(low, -largest), largest), min(max(high, -largest), largest)
	if size := max(math.Abs(low), math.Abs(high)); high-low <= max(size*1e-9, 1/largest) {
		pad := max(size/10, 1)
		high += pad
		if low != 0 {
			low -= pad
		}
	}
	rough := (high - low) / 7
	power := math.Pow(10, math.Floor(math.Log10(rough)))
	step := 10 * power
	for _, factor := range []float64{5, 2, 1} {
		if factor*power >= rough {
			step = factor * power
		}
	}
	unit, suffix := 1.0, ""
	size := max(math.Abs(low), math.Abs(high))
	for _, larger := range []string{"k", "M", "G", "T", "P"} {
		if size >= max(unit*1000, 10_000) {
			unit *= 1000
			suffix = larger
		}
	}
	decimals := max(0, int(math.Ceil(-math.Log10(step/unit)-1e-9)))
	var ticks []valueTick
	for n := int64(math.Floor(low / step)); n <= int64(math.Floor(high/step))+1; n++ {
		value := float64(n) * step
		text := strconv.FormatFloat(value/unit, 'f', decimals, 64) + suffix
		if n == 0 {
			text = "0"
		} else if len(text) > 12 {
			text = strconv.FormatFloat(value, 'g', 6, 64)
		}
		ticks = append(ticks, valueTick{value, text})
	}
	return ticks
}

type timeTick struct {
	at   time.Time
	text string
}

// timeTicks gives up to about ten round times in a window, in the zone of its start. Midnight shows as its date.
func timeTicks(from, to time.Time) (ticks []timeTick) {
	var step time.Duration
	for _, step = range []time.Duration{
		time.Second, 10 * time.Second, time.Minute, 2 * time.Minute, 5 * time.Minute, 10 * time.Minute, 15 * time.Minute, 30 * time.Minute,
		time.Hour, 2 * time.Hour, 3 * time.Hour, 6 * time.Hour, 12 * time.Hour, day, 2 * day, 4 * day, 7 * day, 14 * day, 28 * day, 56 * day,
	} {
		if to.Sub(from) <= 10*step {
			break
		}
	}
	// Steps are taken on the clock's face, so that they stay round when the clock changes.
	_, offset := from.Zone()
	for face := from.UTC().Add(time.Duration(offset) * time.Second).Truncate(step); ; face = face.Add(step) {
		at := time.Date(face.Year(), face.Month(), face.Day(), face.Hour(), face.Minute(), face.Second(), 0, from.Location())
		if at.After(to) {
			return ticks
		}
		layout := "15:04"
		if step < time.Minute {
			layout = time.TimeOnly
		} else if face.Equal(face.Truncate(day)) {
			layout = "Jan 2"
		}
		if !at.Before(from) && at.Hour() == face.Hour() {
			ticks = append(ticks, timeTick{at, at.Format(layout)})
		}
	}
}
