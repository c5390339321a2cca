// Package buckets turns a series into the evenly spaced samples that stats judges.
package buckets

import (
	"math"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/role"
	"github.com/lumics-mcp/lumics-mcp/internal/network/stats"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/model"
)

// Of gives a series' known figures of a role, times a factor, in buckets of a width.
func Of(series *model.Series, r role.Role, factor float64, width time.Duration) (samples []stats.Sample) {
	for _, sample := range series.Samples {
		figure := series.Of(sample, r).Times(factor)
		if !figure.Known() {
			continue
		}
		at, polls := sample.At.Truncate(width), max(sample.Polls, 1)
		if len(samples) == 0 || !samples[len(samples)-1].At.Equal(at) {
			samples = append(samples, stats.Sample{At: at, Min: figure.Mean, Max: figure.Mean})
		}
		bucket := &samples[len(samples)-1]
		bucket.Count += polls
		bucket.Mean += (figure.Mean - bucket.Mean) * (float64(polls) / float64(bucket.Count))
		for _, value := range []float64{figure.Mean, figure.Min, figure.Max} {
			if !math.IsNaN(value) {
				bucket.Min, bucket.Max = min(bucket.Min, value), max(bucket.Max, value)
			}
		}
	}
	return samples
}
