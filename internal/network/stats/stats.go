// Package stats describes a series: its figures, gaps, unusual stretches and trend. It does no I/O.
package stats

import (
	"math"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/percentile"
	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
)

const (
	day = 24 * time.Hour
	// LeastToJudge is the fewest samples in which unusual stretches or a trend are sought.
	LeastToJudge = 10
)

// Sample is one reading, or a bucket of them that starts at At.
type Sample struct {
	At             time.Time
	Mean, Min, Max float64
	// Count is how many readings it stands for. Zero means one.
	Count int
}

// Figures sum up a series. P95 and Deviation are those of the samples' means.
type Figures struct{ Min, Mean, P95, Max, Deviation, Last float64 }

type Result struct {
	Figures
	Gaps    []when.Window
	Unusual []Stretch
	Trend   Trend
}

// Analyze describes samples in time order, taken over a window that ends no later than now.
// Without samples, the whole window is a gap.
func Analyze(samples []Sample, window when.Window) Result {
	if len(samples) == 0 {
		return Result{Gaps: []when.Window{window}}
	}
	return Result{
		Figures: FiguresOf(samples), Gaps: gapsIn(samples, window, usualStep(samples)),
		Unusual: UnusualIn(samples, nil), Trend: TrendOf(samples),
	}
}

func FiguresOf(samples []Sample) Figures {
	f := Figures{Min: math.Inf(1), Max: math.Inf(-1), Last: samples[len(samples)-1].Mean}
	means := make([]float64, len(samples))
	var readings, squares float64
	for i, s := range samples {
		weight := float64(max(1, s.Count))
		offset := s.Mean - f.Mean
		readings += weight
		f.Mean += offset * (weight / readings)
		squares += weight * offset * (s.Mean - f.Mean)
		f.Min = min(f.Min, s.Min)
		f.Max = max(f.Max, s.Max)
		means[i] = s.Mean
	}
	f.P95 = percentile.Of(means, 95)
	f.Deviation = math.Sqrt(max(0, squares) / readings)
	return f
}

// usualStep is the polling interval or the bucket's width, whichever is longer. It is zero for a single sample.
func usualStep(samples []Sample) time.Duration {
	var steps []time.Duration
	for i := 1; i < len(samples); i++ {
		if step := samples[i].At.Sub(samples[i-1].At); step > 0 {
			steps = append(steps, step)
		}
	}
	return percentile.Median(steps)
}

// isGap allows a double step, which arises by itself where buckets are a little finer than the polling.
func isGap(between, step time.Duration) bool { return between > step*5/2 }

func gapsIn(samples []Sample, window when.Window, step time.Duration) (gaps []when.Window) {
	if step == 0 {
		// Nothing is polled less often than daily.
		step = day
	}
	if first := samples[0].At; isGap(first.Sub(window.From), step) {
		gaps = append(gaps, when.Window{From: window.From, To: first})
	}
	for i := 1; i < len(samples); i++ {
		if before, after := samples[i-1].At, samples[i].At; isGap(after.Sub(before), step) {
			gaps = append(gaps, when.Window{From: before.Add(step), To: after})
		}
	}
	// The newest reading may still be on its way, so the end is allowed one step more.
	if due := samples[len(samples)-1].At.Add(step); isGap(window.To.Sub(due), step) {
		gaps = append(gaps, when.Window{From: due, To: window.To})
	}
	return gaps
}
