package stats

import (
	"encoding/binary"
	"math"
	"slices"
	"sync"
)

const (
	// Confidence is the percentage of cases that a Horizon's range is meant to hold.
	Confidence = 90
	// LevelDays is the length of the mean that a Horizon gives. Whole weeks cancel the daily and weekly cycles.
	LevelDays = 28

	// No past shows that a pace will hold or that a level will not shift. So the level then is unsure by a
	// further paceDoubt of its move, and by shiftDoubt of itself for a year ahead. Both grow on a past of under a year.
	paceDoubt  = 0.2
	shiftDoubt = 0.06
	// mostCompounded is the greatest ratio between the means of a past that may have grown by a constant factor.
	mostCompounded = 10
)

// Period is some days, of which the middle lies so many days Ago.
type Period struct{ Ago, Days int }

func (p Period) years() float64 { return -float64(p.Ago) / 365.25 }

// Past is an item's means over periods that do not overlap, the latest first.
type Past struct {
	Periods []Period
	Means   []float64
}

func (p *Past) Add(period Period, mean float64) {
	p.Periods, p.Means = append(p.Periods, period), append(p.Means, mean)
}

// Horizon projects pasts to a day that is months ahead, through seasons and changes of pace. It is safe for concurrent use.
type Horizon struct {
	Days int
	// solved holds the predictors for each set of periods, since most items have the same.
	solved sync.Map
}

// Project gives the mean of the LevelDays around the horizon, and a range that holds it in Confidence percent of cases.
// The past must not be empty. Nothing falls below zero that never was below it.
func (h *Horizon) Project(past Past) Projection {
	var size float64
	for _, mean := range past.Means {
		size += math.Abs(mean) / float64(len(past.Means))
	}
	if size == 0 {
		return Projection{}
	}
	predictors, least, oldest := h.predictors(past.Periods), slices.Min(past.Means), past.Periods[len(past.Periods)-1]
	shares, logs, stretch := make([]float64, len(past.Means)), make([]float64, len(past.Means)), 0.0
	for i, mean := range past.Means {
		shares[i], logs[i] = mean/size-1, math.Log(mean/size)
		stretch += logs[i]
	}
	added := believe(predictors, shares)
	p := h.rangeOf(added, shares[0], oldest).through(func(share float64) float64 { return size * (1 + share) })
	if least > slices.Max(past.Means)/mostCompounded {
		// Growth may add or compound. Each counts by its evidence, which stretch puts on one scale.
		compounded := believe(predictors[:len(growths)], logs)
		other := h.rangeOf(compounded, logs[0], oldest).through(func(log float64) float64 { return size * math.Exp(log) })
		p = p.towards(other, 1/(1+math.Exp(added.evidence-compounded.evidence+stretch)))
	}
	if least >= 0 {
		p = p.through(func(level float64) float64 { return max(level, 0) })
	}
	return p
}

// predictors has those of growths, and then those of steepGrowths.
func (h *Horizon) predictors(periods []Period) []predictor {
	var key []byte
	for _, period := range periods {
		key = binary.AppendVarint(binary.AppendVarint(key, int64(period.Ago)), int64(period.Days))
	}
	if known, found := h.solved.Load(string(key)); found {
		return known.([]predictor)
	}
	periods = append(slices.Clip(periods), Period{-h.Days, LevelDays})
	var predictors []predictor
	for _, g := range slices.Concat(growths, steepGrowths) {
		predictors = append(predictors, g.predictor(periods))
	}
	h.solved.Store(string(key), predictors)
	return predictors
}

func (h *Horizon) rangeOf(b belief, latest float64, oldest Period) Projection {
	move := paceDoubt * (b.mean - latest)
	unseen := (move*move + shiftDoubt*shiftDoubt*Period{Ago: -h.Days}.years()) * max(1, 365/float64(oldest.Ago+oldest.Days))
	margin := ninetiethOfNormal * math.Sqrt(b.variance+unseen)
	return Projection{b.mean, b.mean - margin, b.mean + margin}
}

func (p Projection) through(convert func(float64) float64) Projection {
	return Projection{convert(p.Level), convert(p.Low), convert(p.High)}
}

func (p Projection) towards(other Projection, share float64) Projection {
	return Projection{p.Level + share*(other.Level-p.Level), p.Low + share*(other.Low-p.Low), p.High + share*(other.High-p.High)}
}
