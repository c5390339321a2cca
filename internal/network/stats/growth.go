package stats

import (
	"math"
	"slices"
)

// growth is one account of how a level moves: a Gaussian process, with each part's deviation as a share of the level.
// Time is in years from now.
type growth struct {
	// pace is the slope now, and bend how far that wanders in a year.
	pace, bend float64
	// shifts is how far the level itself wanders in a year.
	shifts float64
	season float64
	// noise is that of a mean over LevelDays.
	noise float64
	// upset gives the share of a large and recent move that two periods have in common. It is nil if there was none.
	upset func(a, b Period) float64
}

// upsetSize is the deviation of an upset.
const upsetSize = 0.3

// An odd last week may pass or may last, and the past cannot tell which. A move that took longer lasts.
func oddWeek(a, b Period) float64     { return oneIf(a == b && a.Ago >= 0 && a.Ago < 7) }
func weekOldStep(a, b Period) float64 { return oneIf(min(a.Ago, b.Ago) >= 7) }
func monthsMove(a, b Period) float64 {
	return float64(max(0, min(a.Ago, b.Ago, LevelDays))) / LevelDays
}

func oneIf(truth bool) float64 {
	if truth {
		return 1
	}
	return 0
}

// growths are equally likely beforehand. A year cannot tell a season from a change of pace, so none is chosen: all are weighed.
var growths = func() (all []growth) {
	for _, season := range []float64{0, 0.04, 0.15} {
		for _, noise := range []float64{0.004, 0.018, 0.08} {
			for _, shifts := range []float64{0.01, 0.06, 0.3} {
				for _, trend := range [][2]float64{{0.03, 0.01}, {0.3, 0.03}, {0.3, 0.2}} {
					all = append(all, growth{trend[0], trend[1], shifts, season, noise, nil})
				}
			}
			for _, upset := range []func(a, b Period) float64{oddWeek, weekOldStep, monthsMove} {
				all = append(all, growth{0.3, 0.03, 0.06, season, noise, upset})
			}
		}
	}
	return all
}()

// steepGrowths are those of something new that is filling. They only add: compounded for a year, such a pace is absurd.
var steepGrowths = []growth{{2, 0.2, 0.02, 0, 0.004, nil}, {2, 0.2, 0.06, 0.04, 0.018, nil}, {2, 1, 0.06, 0.04, 0.018, nil}, {2, 1, 0.1, 0.1, 0.08, nil}}

// covariance is that of two periods' means, without noise.
func (g growth) covariance(a, b Period) float64 {
	s, t := a.years(), b.years()
	turn := 2 * math.Pi * (s - t)
	sum := 1 + g.pace*g.pace*s*t + g.season*g.season*(math.Cos(turn)+0.1*math.Cos(2*turn))
	if near, far := min(math.Abs(s), math.Abs(t)), max(math.Abs(s), math.Abs(t)); s*t > 0 {
		sum += g.shifts*g.shifts*near + g.bend*g.bend*near*near*(3*far-near)/6
	}
	if g.upset != nil {
		sum += upsetSize * upsetSize * g.upset(a, b)
	}
	return sum
}

// predictor is a growth solved for some periods of which the last is to come. It serves any means of the others.
type predictor struct {
	// rows are those of the Cholesky factor of the periods' covariance.
	rows [][]float64
	// logSpread is the log of the factor's determinant, over the past periods.
	logSpread float64
}

func (g growth) predictor(periods []Period) (p predictor) {
	for i, period := range periods {
		row := make([]float64, i+1)
		for j, earlier := range p.rows {
			row[j] = (g.covariance(period, periods[j]) - dot(row[:j], earlier)) / earlier[j]
		}
		variance := g.covariance(period, period) + g.noise*g.noise*LevelDays/float64(period.Days)
		row[i] = math.Sqrt(variance - dot(row[:i], row))
		if p.rows = append(p.rows, row); i < len(periods)-1 {
			p.logSpread += math.Log(row[i])
		}
	}
	return p
}

// belief is a normal distribution of the level to come, and the log of how likely its account makes the past.
type belief struct{ mean, variance, evidence float64 }

// predict overwrites surprises, which is as long as values.
func (p predictor) predict(values, surprises []float64) belief {
	for i, value := range values {
		surprises[i] = (value - dot(surprises[:i], p.rows[i])) / p.rows[i][i]
	}
	last := p.rows[len(values)]
	return belief{dot(surprises, last), last[len(values)] * last[len(values)], -dot(surprises, surprises)/2 - p.logSpread}
}

// believe weighs what each predictor makes of some values by its evidence.
func believe(predictors []predictor, values []float64) belief {
	beliefs, surprises, best := make([]belief, len(predictors)), slices.Clone(values), math.Inf(-1)
	for i, p := range predictors {
		beliefs[i] = p.predict(values, surprises)
		best = max(best, beliefs[i].evidence)
	}
	var weights, sum, squares float64
	for _, b := range beliefs {
		weight := math.Exp(b.evidence - best)
		weights, sum, squares = weights+weight, sum+weight*b.mean, squares+weight*(b.variance+b.mean*b.mean)
	}
	mean := sum / weights
	return belief{mean, squares/weights - mean*mean, best + math.Log(weights)}
}
