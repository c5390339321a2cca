package chart

import (
	"fmt"
	"strings"
	"time"
)

// plotDetail is the points per line, about one for each pixel of a narrow plot.
const plotDetail = 360

// Plot is a chart laid out for SVG of any size. Places are percentages of the plotting area, from its top left.
type Plot struct {
	Times, Values []Mark
	Lines         []Trace
	Threshold     *float64
}

type Mark struct {
	At   float64
	Text string
}

// Trace is a line as path data. Range encloses the extremes of its readings.
type Trace struct {
	Name, Mean, Range string
	Points            []Placed
}

// Placed is a point with the stretch of the time axis that is nearest to it.
type Placed struct {
	Point
	Left, Width float64
}

// Place is where a time is on the chart's axis, or the nearer end of that.
func (c Chart) Place(at time.Time) float64 {
	return min(max(100*at.Sub(c.From).Seconds()/max(c.To.Sub(c.From).Seconds(), 1), 0), 100)
}

// Plot lays the chart out, with times in a zone and a value axis that takes in zero.
func (c Chart) Plot(zone *time.Location) (plot Plot) {
	low, high := c.extent()
	ticks := valueTicks(min(low, 0), high)
	bottom, top, x := ticks[0].value, ticks[len(ticks)-1].value, c.Place
	y := func(value float64) float64 { return 100 * (top - value) / (top - bottom) }
	for _, tick := range ticks {
		plot.Values = append(plot.Values, Mark{y(tick.value), tick.text})
	}
	for _, tick := range timeTicks(c.From.In(zone), c.To) {
		plot.Times = append(plot.Times, Mark{x(tick.at), tick.text})
	}
	if c.Threshold != nil {
		plot.Threshold = new(y(*c.Threshold))
	}
	for _, line := range c.Lines {
		var mean, spread strings.Builder
		var placed []Placed
		for _, run := range splitAtGaps(thin(line.Points, plotDetail)) {
			// The first point is given twice, so that one alone shows as a dot.
			fmt.Fprintf(&mean, "M%.2f %.2f", x(run[0].At), y(run[0].Mean))
			fmt.Fprintf(&spread, "M%.2f %.2f", x(run[0].At), y(run[0].Min))
			for i, p := range run {
				fmt.Fprintf(&mean, "L%.2f %.2f", x(p.At), y(p.Mean))
				fmt.Fprintf(&spread, "L%.2f %.2f", x(p.At), y(p.Max))
				left, right := (x(run[max(i-1, 0)].At)+x(p.At))/2, (x(run[min(i+1, len(run)-1)].At)+x(p.At))/2
				placed = append(placed, Placed{p, left, right - left})
			}
			for i := len(run) - 1; i > 0; i-- {
				fmt.Fprintf(&spread, "L%.2f %.2f", x(run[i].At), y(run[i].Min))
			}
		}
		plot.Lines = append(plot.Lines, Trace{label(line.Name), mean.String(), spread.String(), placed})
	}
	return plot
}
