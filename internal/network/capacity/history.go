package capacity

import (
	"context"
	"math"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/percentile"
	"github.com/lumics-mcp/lumics-mcp/internal/network/stats"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/metrics"
)

// history is what a suspect's series shows.
type history struct {
	// heard means that there are samples, and last is the median of the last three.
	heard bool
	last  float64
	stats.Trend
}

func (f *forecaster) readHistory(ctx context.Context, s suspect) (history, error) {
	device, _ := f.scope.Device(s.deviceID)
	// Left to itself, Lumics may give a long window by the day, which hides a new pace.
	request := metrics.Request{Module: s.module, Properties: []string{s.metric.Property}, Window: f.window, Interval: "hour", DataPoints: int(f.window.Length().Hours()) + 2}
	track, err := metrics.ItemTrack(ctx, device, s.itemID, request)
	if err != nil {
		return history{}, err
	}
	// A bucket stands at its start, and its mean is of its middle. A counter's rate is already of the time between two.
	toMiddle := track.Step(0) / 2
	if s.metric.MeasuredIn().Counter() {
		track, toMiddle = track.Rates(s.metric.Property), 0
	}
	var samples []stats.Sample
	for _, point := range track.Points {
		if mean, known := point.Figure(s.metric.Property, "avg"); known && !math.IsNaN(mean) {
			mean *= s.factor
			samples = append(samples, stats.Sample{At: point.At.Add(toMiddle), Mean: mean, Min: mean, Max: mean, Count: point.Count})
		}
	}
	var latest []float64
	for _, sample := range samples[max(0, len(samples)-3):] {
		latest = append(latest, sample.Mean)
	}
	return history{len(samples) > 0, percentile.Median(latest), stats.TrendOf(samples)}, nil
}

func (h history) crossing(label Label, threshold float64, end time.Time) (_ Crossing, foreseen bool) {
	ahead := h.Forecast(h.last, threshold)
	if ahead.Outlook != stats.Crosses {
		return Crossing{}, false
	}
	crossing := Crossing{
		Label: label, Now: h.At(end).Level, PerDay: h.PerDay, InDays: tenths(ahead.At.Sub(end).Hours() / 24),
		CrossesOn: dateOf(ahead.At), Earliest: dateOf(ahead.Earliest),
	}
	if !ahead.Latest.IsZero() {
		crossing.Latest = dateOf(ahead.Latest)
	}
	if h.Earlier != nil {
		crossing.Since = dateOf(h.Over.From)
	}
	return crossing, true
}

func (h history) over(label Label, threshold float64, end time.Time) Over {
	over := Over{Label: label, Now: h.last}
	if h.last < threshold {
		over.Now = h.At(end).Level
	}
	if h.Known {
		over.PerDay = &h.PerDay
	}
	return over
}
