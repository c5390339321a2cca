package stats

import (
	"math"
	"slices"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/percentile"
	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
)

// medianOfNormal and ninetiethOfNormal are those percentiles of a normal value's distance from its mean, in deviations.
const (
	medianOfNormal    = 0.6745
	ninetiethOfNormal = 1.645
)

// curve is one figure of each sample, in time order.
type curve struct {
	times  []time.Time
	values []float64
}

func curveOf(samples []Sample, figure func(Sample) float64) (c curve) {
	for _, s := range samples {
		c.add(s.At, figure(s))
	}
	return c
}

func (c *curve) add(at time.Time, value float64) {
	c.times, c.values = append(c.times, at), append(c.values, value)
}

func (c curve) end() time.Time { return c.times[len(c.times)-1] }

// covers allows for a window's part hours at each end.
func (c curve) covers(days time.Duration) bool {
	return c.end().Sub(c.times[0]) >= days*day-2*time.Hour
}

// days is the time from the curve's start to a point.
func (c curve) days(i int) float64 { return inDays(c.times[i].Sub(c.times[0])) }

func inDays(length time.Duration) float64 { return length.Hours() / 24 }

func (c curve) during(window when.Window) []float64 {
	from, _ := slices.BinarySearchFunc(c.times, window.From, time.Time.Compare)
	to, _ := slices.BinarySearchFunc(c.times, window.To, time.Time.Compare)
	return c.values[from:max(from, to)]
}

// hoursBack gives the median of each whole hour, counted back from the last point so that the last hour is a full one.
// The middle of an hour's points lies centre before its time.
func (c curve) hoursBack(step time.Duration) (hours curve, centre time.Duration) {
	half := min(step, time.Hour) / 2
	for at := c.end().Add(-(c.end().Sub(c.times[0]) + 3*half - time.Hour).Truncate(time.Hour)); !at.After(c.end()); at = at.Add(time.Hour) {
		if values := c.during(when.Window{From: at.Add(half - time.Hour), To: at.Add(half)}); len(values) > 0 {
			hours.add(at, (percentile.Median(values)+percentile.Of(values, 50.01))/2)
		}
	}
	return hours, time.Hour/2 - half
}

// noise estimates the deviation of single values from the differences between neighbours, which
// cycles and steps hardly touch. It uses a high percentile, since whole-number metrics mostly repeat.
func (c curve) noise() float64 {
	differences := make([]float64, len(c.values)-1)
	for i := range differences {
		differences[i] = math.Abs(c.values[i+1] - c.values[i])
	}
	// One spike makes two large differences, and few samples make an unsure estimate.
	n := float64(len(differences))
	return percentile.Of(differences, min(90, 100*(n-2.5)/n)) / ninetiethOfNormal / math.Sqrt2 * (1 + 12/n)
}

func spread(values []float64) float64 { return slices.Max(values) - slices.Min(values) }
