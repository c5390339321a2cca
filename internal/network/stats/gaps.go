package stats

import "time"

// usualStep is the polling interval or the bucket's width, whichever is longer. It is zero for a single sample.
func usualStep(samples []Sample) time.Duration {
	var steps []float64
	for i := 1; i < len(samples); i++ {
		if step := samples[i].At.Sub(samples[i-1].At); step > 0 {
			steps = append(steps, float64(step))
		}
	}
	return time.Duration(median(steps))
}

// isGap allows a double step, which arises by itself where buckets are a little finer than the polling.
func isGap(between, step time.Duration) bool { return between > step*5/2 }

func gapsIn(samples []Sample, window Span, step time.Duration) (gaps []Span) {
	if step == 0 {
		// Nothing is polled less often than daily.
		step = day
	}
	if first := samples[0].At; isGap(first.Sub(window.Start), step) {
		gaps = append(gaps, Span{window.Start, first})
	}
	for i := 1; i < len(samples); i++ {
		if before, after := samples[i-1].At, samples[i].At; isGap(after.Sub(before), step) {
			gaps = append(gaps, Span{before.Add(step), after})
		}
	}
	// The newest reading may still be on its way, so the end is allowed one step more.
	if due := samples[len(samples)-1].At.Add(step); isGap(window.End.Sub(due), step) {
		gaps = append(gaps, Span{due, window.End})
	}
	return gaps
}
