package demo

import (
	"math"
	"sync"
)

// shape is how a healthy metric moves: around a level between low and high
// that depends on the item, by fractions of that level.
type shape struct {
	low, high             float64
	daily, weekend, noise float64
	// blips is the share of polls that read the level, for a metric that is otherwise zero.
	blips float64
}

func steady(level float64) shape { return shape{low: level, high: level} }

func (s shape) moves() bool { return s.daily+s.weekend+s.noise+s.blips > 0 }

// steps is how many of a rhythm's steps make up the level.
func (s shape) steps() float64 { return min(s.low*50, 10000) }

const (
	// rhythmWeeks is how long noise takes to repeat, so that no week equals the one before.
	rhythmWeeks    = 8
	rhythmVariants = 4
)

// rhythm is a shape's departure from its level at each poll, in whole steps,
// indexed so that any run of polls is summed up without visiting them.
type rhythm struct {
	length        int64
	sums, moments []int64 // prefix sums of the steps, and of those sums
	tree          []extremes
}

type extremes struct{ low, high int16 }

func (e extremes) with(other extremes) extremes {
	return extremes{min(e.low, other.low), max(e.high, other.high)}
}

type rhythmKey struct {
	shape   shape
	variant int
	everyMs int64
}

// rhythms holds a *rhythm for each rhythmKey used so far, by any tenant.
var rhythms sync.Map

func rhythmOf(key rhythmKey) *rhythm {
	known, ok := rhythms.Load(key)
	if !ok {
		known, _ = rhythms.LoadOrStore(key, newRhythm(key))
	}
	return known.(*rhythm)
}

func newRhythm(key rhythmKey) *rhythm {
	s, n := key.shape, rhythmWeeks*weekMs/key.everyMs
	r := &rhythm{length: n, sums: make([]int64, n+1), moments: make([]int64, n+1), tree: make([]extremes, 2*n)}
	seed := mix(math.Float64bits(s.low+s.high+s.noise) + uint64(key.variant))
	wander := 0.0
	for i := range n {
		days := float64(i*key.everyMs) / float64(dayMs)
		// The epoch was a Thursday, so a weekend is centred on day 3.
		fromWeekend := math.Mod(days, 7) - 3
		weekend := math.Exp(-math.Pow(fromWeekend, 4))
		draw := seed + 3*uint64(i)
		wander = 0.98*wander + 0.04*(2*unit(draw)-1)
		jitter := unit(draw+1) + unit(draw+2) - 1
		cycle := (1 - s.daily*math.Cos(2*math.Pi*days)) * (1 - s.weekend*weekend)
		step := int16(math.Round(s.steps() * (cycle*(1+s.noise*(jitter+wander)) - 1)))
		if unit(draw) < s.blips {
			step = 1
		}
		r.sums[i+1] = r.sums[i] + int64(step)
		r.moments[i+1] = r.moments[i] + r.sums[i+1]
		r.tree[n+i] = extremes{step, step}
	}
	for i := n - 1; i > 0; i-- {
		r.tree[i] = r.tree[2*i].with(r.tree[2*i+1])
	}
	return r
}

// over sums up the steps of a run of polls, going round as often as it takes.
func (r *rhythm) over(polls run) figures {
	var all figures
	for polls.from < polls.to {
		from := polls.from % r.length
		to := min(r.length, from+polls.count())
		all = all.then(r.within(from, to))
		polls.from += to - from
	}
	return all
}

func (r *rhythm) within(from, to int64) figures {
	e := r.tree[r.length+from]
	for left, right := from+r.length, to+r.length; left < right; left, right = (left+1)/2, right/2 {
		e = e.with(r.tree[left]).with(r.tree[right-1])
	}
	return figures{
		count: to - from, min: float64(e.low), max: float64(e.high), sum: float64(r.sums[to] - r.sums[from]),
		moment: float64(r.moments[to] - r.moments[from] - (to-from)*r.sums[from]),
	}
}
