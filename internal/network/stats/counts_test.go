package stats

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"
)

// seededCounts is a /24's daily use in percent. Hosts arrive at a pace, some come and go, and a batch may arrive on one day.
func seededCounts(seed uint64, length int, perDay, batch float64) (days []Sample) {
	r := rand.New(rand.NewPCG(seed, 27))
	used, churn, weekend, batchDay := 100.0, float64(r.IntN(3)), float64(10*r.IntN(2)), 1+r.IntN(length-1)
	for d := range length {
		for range 20 {
			if r.Float64() < perDay/20 {
				used++
			}
		}
		if d == batchDay {
			used += batch
		}
		count := used + math.Round(churn*r.NormFloat64())
		if (d+int(seed))%7 < 2 {
			count -= weekend
		}
		days = append(days, Sample{At: time.Unix(int64(d)*86400, 0), Mean: count / 2.54})
	}
	return days
}

func TestCountsThatGrowAreToldFromThoseThatDoNot(t *testing.T) {
	const subnets = 300
	for _, c := range []struct {
		days          int
		perDay, batch float64
		// least and most bound the percentage that is found to rise.
		least, most int
	}{{14, 0, 0, 0, 2}, {14, 0, 40, 0, 8}, {14, 1, 0, 90, 100}, {60, 0, 0, 0, 2}, {60, 0, 40, 0, 2}, {60, 0.3, 0, 75, 100}, {60, 1, 0, 98, 100}, {60, 1, 40, 98, 100}} {
		var rising int
		for seed := range uint64(subnets) {
			if TrendOfCounts(seededCounts(1_000_000+seed, c.days, c.perDay, c.batch), 1/2.54).PerDay > 0 {
				rising++
			}
		}
		share := 100 * rising / subnets
		if t.Logf("%+v: %d%% rise", c, share); share < c.least || share > c.most {
			t.Fail()
		}
	}
}

func TestThePaceOfCounts(t *testing.T) {
	for name, c := range map[string]struct {
		days, every int
		count       func(d int) int
		want        float64
	}{
		"one in three days": {60, 1, func(d int) int { return d / 3 }, 1.0 / 3},
		"counted weekly":    {22, 7, func(d int) int { return 2 * d }, 2},
		"weekly batches":    {60, 1, func(d int) int { return d / 7 * 14 }, 2},
		"stopped":           {60, 1, func(d int) int { return 2 * min(d, 40) }, 0},
		"began":             {60, 1, func(d int) int { return 3 * max(d-40, 0) }, 3},
		"cleaned up":        {60, 1, func(d int) int { return 100 + d - d/50*80 }, 1},
		"too short":         {13, 1, func(d int) int { return d }, math.NaN()},
		"counted twice":     {31, 30, func(d int) int { return d }, math.NaN()},
	} {
		var days []Sample
		for d := 0; d < c.days; d += c.every {
			days = append(days, Sample{At: time.Unix(int64(d)*86400, 0), Mean: float64(c.count(d))})
		}
		if got := TrendOfCounts(days, 1); got.Known == math.IsNaN(c.want) || math.Abs(got.PerDay-c.want) > c.want/20 {
			t.Errorf("%s: got %+v, want %v a day", name, got, c.want)
		}
	}
}
