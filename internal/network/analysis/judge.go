package analysis

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/note"
	"github.com/lumics-mcp/lumics-mcp/internal/base/role"
	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
	"github.com/lumics-mcp/lumics-mcp/internal/network/buckets"
	"github.com/lumics-mcp/lumics-mcp/internal/network/stats"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/model"
)

const (
	day = 24 * time.Hour
	// percentileWidth is that of the means of which a percentile is taken, as carriers bill.
	percentileWidth = 5 * time.Minute
	// leastPoints is the fewest that a window is judged in, and byTheDay the window from which those are days.
	leastPoints = 40
	byTheDay    = leastPoints * day
	// lately is the end of a long window, in which a new pace is sought by the hour.
	lately = 30 * day
	// leastEarlier is long enough to outvote a fault of a few days.
	leastEarlier = 7 * day
)

// resolutionOf gives the width in which a window is read, and that of the points in which it is judged.
func resolutionOf(window when.Window) (read, step time.Duration) {
	switch length := window.Length(); {
	case length > 2*366*day:
		return day, day
	case length >= byTheDay:
		return time.Hour, day
	case length >= leastPoints*time.Hour:
		return percentileWidth, time.Hour
	case length >= leastPoints*percentileWidth:
		return percentileWidth, percentileWidth
	}
	return time.Minute, time.Minute
}

// widest is the width of the coarsest roll-up that ends after a time.
func (d *Device) widest(after time.Time) (width time.Duration) {
	for _, sample := range d.series.In(when.Window{From: after, To: d.window.To}) {
		if !sample.Single(d.series.Cadence) {
			width = max(width, sample.Width)
		}
	}
	return width
}

// fine reports whether a percentile may be taken.
func (d *Device) fine() bool { return d.widest(d.window.From) <= percentileWidth }

func (d *Device) p95(as role.Role, factor float64) *float64 {
	if !d.fine() {
		return nil
	}
	read, _ := resolutionOf(d.window)
	return new(stats.FiguresOf(buckets.Of(d.series, as, factor, min(read, percentileWidth))).P95)
}

func (d *Device) lostPings() bool {
	return d.as == role.RoundTrip && d.series.Over(role.Loss, d.window).Max >= model.NoReply
}

// lacksMetric reports whether the item was polled and never had the metric, which is no gap in its polling.
func (d *Device) lacksMetric() bool {
	return len(d.series.Samples) > 0 && len(d.Samples) == 0 && d.series.Dropped == 0 && !d.lostPings()
}

func (d *Device) judge() {
	_, step := resolutionOf(d.window)
	step = max(step, d.widest(d.window.From))
	if d.Samples = buckets.Of(d.series, d.as, d.factor, step); d.lacksMetric() {
		return
	}
	d.Result = stats.Analyze(d.Samples, d.window)
	// A point stands at its start, and its mean is of its middle.
	d.Trend.Over.To = d.Trend.Over.To.Add(step / 2)
	if from := d.window.To.Add(-lately); step > time.Hour && d.widest(from) <= time.Hour {
		d.sharpenEnd(slices.DeleteFunc(buckets.Of(d.series, d.as, d.factor, time.Hour), func(s stats.Sample) bool { return s.At.Before(from) }))
	}
}

// sharpenEnd takes the pace of the last hours where it is another, since points of a day hide a new one.
func (d *Device) sharpenEnd(hours []stats.Sample) {
	if len(hours) == 0 {
		return
	}
	d.Last = hours[len(hours)-1].Mean
	trend, whole := stats.TrendOf(hours), d.Trend.PerDay
	trend.Over.To = trend.Over.To.Add(time.Hour / 2)
	if trend.Earlier == nil && trend.PerDay != 0 && math.Abs(trend.PerDay-whole) > math.Abs(whole)/2 {
		trend.Earlier = &whole
	}
	if trend.Known && trend.Earlier != nil {
		d.Trend = trend
	}
}

// settleOpening looks before the window when its first part stands apart, since the rest may be a step that fills most of it.
func (d *Device) settleOpening(ctx context.Context, read func(when.Window, time.Duration) (*model.Series, error)) {
	if !slices.ContainsFunc(d.Unusual, func(s stats.Stretch) bool {
		return !s.Ongoing && s.From.Sub(d.Samples[0].At) < s.Length() && s.Length() > d.window.Length()/50
	}) {
		return
	}
	_, step := resolutionOf(d.window)
	step = max(step, time.Hour)
	end := d.Samples[0].At.Truncate(step)
	if earlier, err := read(when.Window{From: end.Add(-max(leastEarlier, d.window.Length())), To: end}, step); err == nil && earlier.Has(d.as) {
		d.Unusual = stats.UnusualIn(d.Samples, buckets.Of(earlier, d.as, d.factor, step))
	} else {
		caveat.Add(ctx, caveat.Method.Of(d.Name, note.LevelUnconfirmed{Device: d.Name}))
	}
}
