package rules

import (
	"maps"
	"slices"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/percentile"
	"github.com/lumics-mcp/lumics-mcp/internal/base/role"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/model"
)

// CPUJump is a processor that goes far above its usual peaks for a while, and stays under the limit of HighCPU.
var CPUJump = &Rule{
	Issue: "cpuJump", Kind: role.Devices, Event: "spike", Measure: "CPU far above its usual peaks", Unit: "%", Standing: Curiosity,
	Needs: []role.Role{role.CPU}, Optional: true,
	Eval: func(s *model.Series, limit Limit, now time.Time) Finding {
		// Each hour counts once, with the peak of the sample that it lies in.
		peaks := map[time.Time]float64{}
		for _, sample := range s.Samples {
			for hour := sample.At.Truncate(time.Hour); hour.Before(sample.Span().To) && s.Of(sample, role.CPU).Known(); hour = hour.Add(time.Hour) {
				peaks[hour] = max(peaks[hour], s.Of(sample, role.CPU).Max)
			}
		}
		level, high := percentile.Of(slices.Collect(maps.Values(peaks)), 67)+limit.Rise, limit.Level
		if len(peaks) < 4 || level >= high {
			return Finding{}
		}
		found := atOrAbove(role.CPU)(s, Limit{Level: level}, now)
		found.Episodes = slices.DeleteFunc(found.Episodes, func(e Episode) bool {
			// A load that rose and stayed is the new usual, however long the window.
			var around []float64
			for _, sample := range s.In(e.Widened(12 * time.Hour)) {
				if figure := s.Of(sample, role.CPU); figure.Known() && !sample.Span().Overlaps(e.Window) {
					around = append(around, figure.Mean)
				}
			}
			return e.Peak >= high || e.Peak < percentile.Median(around)+limit.Rise
		})
		return found
	},
}
