package usage

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/role"
	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/model"
)

// Whatever the five-minute means were, the percentile of them lies within the bounds that their hourly roll-ups give.
func TestBoundsHoldThePercentileOfWhatWasRolledUp(t *testing.T) {
	start := time.Date(2026, 7, 1, 0, 0, 0, 0, time.UTC)
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 26))
		hours, rolled, percent := 48, 1+random.IntN(48), float64(50+random.IntN(50))
		s := &model.Series{Item: model.Item{Device: &model.Device{}}, Roles: []role.Role{role.TrafficIn, role.TrafficOut}}
		var means []float64
		for hour := range hours {
			var polls []float64
			for range 12 {
				polls = append(polls, math.Pow(random.Float64(), float64(1+seed%8))*1e9)
			}
			at, sum := start.Add(time.Duration(hour)*time.Hour), 0.0
			for i, poll := range polls {
				if sum += poll; hour >= rolled {
					s.Samples = append(s.Samples, model.Sample{At: at.Add(time.Duration(i) * interval), Width: interval, Polls: 5, Figures: []model.Figure{model.Exactly(poll), model.Exactly(0)}})
				}
			}
			if figure := (model.Figure{Mean: sum / 12, Min: slices.Min(polls), Max: slices.Max(polls)}); hour < rolled {
				if seed%5 == 0 {
					figure.Min, figure.Max = math.NaN(), math.NaN()
				}
				s.Samples = append(s.Samples, model.Sample{At: at, Width: time.Hour, Polls: 60, Figures: []model.Figure{figure, model.Exactly(0)}})
			}
			means = append(means, polls...)
		}
		m := newMeter(when.Window{From: start, To: start.Add(48 * time.Hour)})
		m.add(s, false)
		slices.Sort(means)
		truth, got := means[len(means)-1-len(means)*(100-int(percent))/100], m.usage(percent)
		if b := got.Percentiles[In]; truth < b.Low-1 || truth > b.High+1 || got.Coverage != 100 {
			t.Errorf("seed %d: %v is outside %v, with a coverage of %v", seed, truth, b, got.Coverage)
		}
	}
}
