package stats

import (
	"math"
	"slices"
	"time"
)

// minSamplesForUnitChange is the fewest samples for which a change of one whole unit counts.
const minSamplesForUnitChange = 6

const (
	// nearShare of the margin is where a run begins and ends, so that noise does not split one.
	nearShare = 0.5
	// minSustained is how long a run must last to count without passing the margin.
	minSustained = 6 * time.Hour
)

// Kind says why a stretch is unusual.
type Kind string

const (
	ordinary Kind = ""
	// Excursion is far from the baseline.
	Excursion Kind = "excursion"
	// Record is less far, but clearly beyond every earlier value.
	Record Kind = "record"
	// Sustained is less far, but for hours.
	Sustained Kind = "sustained"
	// NewLevel and NewRange bracket the moment when the middle, or only an edge, of the values moved for days.
	// Usual and Peak are then where it stood before and after, and Ongoing means that it has not come back.
	NewLevel Kind = "new level"
	NewRange Kind = "new range"
)

// Stretch is a time when a series was unlike itself.
type Stretch struct {
	Span
	Kind Kind
	// Low means below the baseline, and Peak is then the lowest value.
	Low    bool
	Peak   float64
	PeakAt time.Time
	// Usual is the baseline at the peak.
	Usual float64
	// Ongoing means that it lasts to the latest sample.
	Ongoing bool
	// Repeats are the later stretches that this one stands for, in time order.
	Repeats []Span
}

// Size is how far the peak is from the usual value.
func (s Stretch) Size() float64 { return math.Abs(s.Peak - s.Usual) }

// unusualIn judges the buckets' extremes, so that averaging cannot hide a short spike.
func unusualIn(samples []Sample, step time.Duration) []Stretch {
	if len(samples) < LeastToJudge {
		return nil
	}
	stretches := stretchesAbove(curveOf(samples, func(s Sample) float64 { return s.Max }), step, false)
	for _, dip := range stretchesAbove(curveOf(samples, func(s Sample) float64 { return -s.Min }), step, true) {
		dip.Low = true
		dip.Peak = -dip.Peak
		dip.Usual = -dip.Usual
		stretches = append(stretches, dip)
	}
	stretches = withoutRepeats(withoutNoise(stretches))
	for _, shift := range shiftsIn(samples, step) {
		if !slices.ContainsFunc(stretches, shift.isToldBy) {
			stretches = append(stretches, shift)
		}
	}
	slices.SortStableFunc(stretches, func(a, b Stretch) int { return a.Start.Compare(b.Start) })
	return stretches
}

// run is a series of points near or beyond the margin, by their indexes.
type run struct{ first, peak, last, points int }

// runsOf finds the runs of points that stand out. A pause too short to be a gap does not end one.
func runsOf(c curve, step time.Duration, standsOut func(i int) bool) (runs []run) {
	for i, at := range c.times {
		if !standsOut(i) {
			continue
		}
		if len(runs) == 0 || isGap(at.Sub(c.times[runs[len(runs)-1].last]), step) {
			runs = append(runs, run{first: i, peak: i})
		}
		r := &runs[len(runs)-1]
		r.last = i
		r.points++
		if c.values[i] > c.values[r.peak] {
			r.peak = i
		}
	}
	return runs
}

// judged is a curve beside its baseline.
type judged struct {
	curve
	// excess is how far each value is above its ceiling.
	excess        curve
	step          time.Duration
	margin, level float64
	wholeNumbers  bool
}

// stretchesAbove includes the runs that it judges ordinary, since they show how far the noise reaches.
func stretchesAbove(c curve, step time.Duration, dips bool) (stretches []Stretch) {
	base := baselineOf(c, step, dips)
	j := judged{
		curve: c, excess: curve{c.times, make([]float64, len(c.values))}, step: step,
		// The tolerance keeps rounding errors in a noiseless curve from counting.
		margin: base.margin + 1e-9*spread(c.values), level: median(c.values), wholeNumbers: c.inWholeNumbers(),
	}
	for i, value := range c.values {
		j.excess.values[i] = value - base.ceiling[i]
	}
	for _, r := range runsOf(c, step, func(i int) bool { return j.excess.values[i] > nearShare*j.margin }) {
		stretch := Stretch{
			Span: Span{c.times[r.first], c.times[r.last]}, Kind: j.kindOf(r), Ongoing: r.last == len(c.values)-1,
			Peak: c.values[r.peak], PeakAt: c.times[r.peak], Usual: base.ceiling[r.peak],
		}
		if !stretch.Ongoing {
			stretch.End = stretch.End.Add(step)
		}
		if stretch.Kind == ordinary || !c.recursWeekly(stretch, step) {
			stretches = append(stretches, stretch)
		}
	}
	return stretches
}

func (j judged) kindOf(r run) Kind {
	// highest is the greatest excess among the points that matter.
	highest := 0.0
	for i := r.first; i <= r.last; i++ {
		// A nightly job may vary by a share of its own height, however still the hours around it.
		if excess := j.excess.values[i]; excess > max(math.Abs(j.level)/10, (1-likeness)*(j.values[i]-excess-j.level)) {
			highest = max(highest, excess)
		}
	}
	switch {
	case highest == 0:
		return ordinary
	case j.wholeNumbers && j.excess.values[r.peak] <= 1 && r.points < minSamplesForUnitChange:
		// A metric in whole numbers flickers by one through rounding alone.
		return ordinary
	case highest > j.margin:
		return Excursion
	case j.length() < minSpanToOutvoteWeekend || j.days(r.first) < 1:
		// Lesser signs need a baseline that knows the working day, and a past to differ from.
		return ordinary
	case j.isSustained(r):
		return Sustained
	case highest > likeness*j.margin && j.values[r.peak] > slices.Max(j.values[:r.first])+nearShare*j.margin:
		return Record
	}
	return ordinary
}

// isSustained reports whether a run is long, and a departure from the day before it.
func (j judged) isSustained(r run) bool {
	if r.points < minSamplesForUnitChange || time.Duration(r.points)*j.step < minSustained {
		return false
	}
	start := j.times[r.first]
	return median(j.excess.values[r.first:r.last+1])-median(j.excess.during(Span{start.Add(-day), start})) > nearShare*j.margin
}
