package stats

import (
	"cmp"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"testing"
)

var shapes = []string{"flat", "linear", "compound", "levelling", "bent", "falling", "steep"}

// years is an item's daily means, with the traits that were drawn for it.
type years struct {
	days   []float64
	traits []string
}

// seededYears draws an item whose growth is set over the two years around the day cut.
func seededYears(seed uint64, cut, length int) years {
	r := rand.New(rand.NewPCG(seed, 26))
	between := func(low, high float64) float64 { return low + (high-low)*r.Float64() }
	shape, rate, turn, later := shapes[r.IntN(len(shapes))], between(0.05, 0.7), between(0.3, 1.7), between(0, 2)
	trend := map[string]func(t float64) float64{
		"flat":      func(float64) float64 { return 1 },
		"linear":    func(t float64) float64 { return max(0.2, 1+rate*t) },
		"compound":  func(t float64) float64 { return math.Pow(1+rate, t) },
		"levelling": func(t float64) float64 { return 1 + 2*rate/(1+math.Exp(3*(turn-t))) },
		"bent":      func(t float64) float64 { return max(0.2, 1+rate*min(t, turn)+later*rate*max(0, t-turn)) },
		"steep":     func(t float64) float64 { return 0.1 + 3*rate*max(0, t-(turn-0.3)/2) },
		"falling":   func(t float64) float64 { return math.Pow(1-rate/2, t) },
	}[shape]
	base, phase, peaked := between(5, 40), r.Float64(), between(0, 0.4)
	season, seasonTrait := between(0.02, 0.25), "seasonal"
	if r.IntN(4) == 0 {
		season, seasonTrait = 0, "no season"
	}
	noise, memory, weekend, weekday := between(0.01, 0.15), between(0, 0.8), between(0, 0.5), r.IntN(7)
	y := years{traits: []string{"all", shape, seasonTrait, "no shift to come"}}
	shift, wobble := 1.0, 0.0
	for d := range length {
		if r.Float64() < 0.4/365 {
			if shift *= math.Pow(between(1.05, 1.3), float64(2*r.IntN(2)-1)); d >= cut {
				y.traits[3] = "a shift to come"
			}
		}
		wobble = memory*wobble + math.Sqrt(1-memory*memory)*noise*r.NormFloat64()
		t := 1 + float64(d-cut)/365
		angle := 2 * math.Pi * (t + phase)
		value := base * trend(t) * shift * (1 + season*(math.Sin(angle)+peaked*math.Cos(2*angle))) * (1 + wobble)
		if (d+weekday)%7 < 2 {
			value *= 1 - weekend
		}
		y.days = append(y.days, value)
	}
	return y
}

func (y years) mean(from, to int) (mean float64) {
	for _, value := range y.days[from:to] {
		mean += value / float64(to-from)
	}
	return mean
}

// before gives the periods that a forecast reads, as far as they are whole.
func (y years) before(cut int) (past Past) {
	weeks := [][2]int{{0, 1}, {1, 4}, {4, 8}, {8, 12}, {12, 16}, {16, 24}, {24, 32}, {32, 40}, {40, 48}}
	for _, n := range []int{12, 13, 16, 19, 22, 26, 29, 32, 35, 39} {
		weeks = append(weeks, [2]int{4 * n, 4*n + 4})
	}
	for _, w := range weeks {
		if from, to := 7*w[0], 7*w[1]; to <= cut {
			past.Add(Period{(from + to) / 2, to - from}, y.mean(cut-to, cut-from))
		}
	}
	return past
}

// outcomes has each case's width and error, as shares of the true level.
type outcomes struct {
	held           int
	widths, errors []float64
}

func (s *outcomes) coverage() float64 { return 100 * float64(s.held) / float64(len(s.widths)) }

func middlePercent(shares []float64) float64 {
	return 100 * slices.Sorted(slices.Values(shares))[len(shares)/2]
}

// backtest scores the projection of some seeded items, by trait. HORIZON_SEED chooses other items.
func backtest(t *testing.T, items, pastDays, aheadDays int) map[string]*outcomes {
	t.Helper()
	first, err := strconv.ParseUint(cmp.Or(os.Getenv("HORIZON_SEED"), "1000000"), 10, 64)
	if err != nil {
		t.Fatal(err)
	}
	horizon, scores := Horizon{Days: aheadDays}, map[string]*outcomes{}
	for i := range uint64(items) {
		then := pastDays + aheadDays
		y := seededYears(first+i, pastDays, then+14)
		p, truth := horizon.Project(y.before(pastDays)), y.mean(then-14, then+14)
		for _, trait := range y.traits {
			s := cmp.Or(scores[trait], &outcomes{})
			if scores[trait] = s; p.Low <= truth && truth <= p.High {
				s.held++
			}
			s.widths, s.errors = append(s.widths, (p.High-p.Low)/truth), append(s.errors, math.Abs(p.Level-truth)/truth)
		}
	}
	return scores
}

func TestAYearsRangeHoldsTheNextYearsLevelAsOftenAsItClaims(t *testing.T) {
	for trait, s := range backtest(t, 3000, 365, 360) {
		t.Logf("%-16s %4d items: holds %.1f%%, median width %.0f%%, median error %.0f%%", trait, len(s.widths), s.coverage(), middlePercent(s.widths), middlePercent(s.errors))
		if s.coverage() < 70 || trait == "all" && (math.Abs(s.coverage()-Confidence) > 3 || middlePercent(s.widths) > 70) {
			t.Errorf("the range is wrong for %s", trait)
		}
	}
}

func TestTheRangeFollowsThePastAndTheHorizon(t *testing.T) {
	for _, days := range [][2]int{{84, 360}, {182, 360}, {760, 360}, {84, 90}, {365, 30}, {365, 180}, {365, 730}} {
		s := backtest(t, 2000, days[0], days[1])["all"]
		t.Logf("%d days, %d ahead: holds %.1f%%, median width %.0f%%, median error %.0f%%", days[0], days[1], s.coverage(), middlePercent(s.widths), middlePercent(s.errors))
		if s.coverage() < Confidence-6 || s.coverage() > Confidence+8 {
			t.Errorf("the range is wrong for %v", days)
		}
	}
}

func TestPlainPastsAreProjectedPlainly(t *testing.T) {
	for name, level := range map[string]func(years float64) float64{
		"idle":     func(float64) float64 { return 0 },
		"flat":     func(float64) float64 { return 40 },
		"linear":   func(t float64) float64 { return 20 + 20*t },
		"compound": func(t float64) float64 { return 20 * math.Pow(1.5, t) },
		"seasonal": func(t float64) float64 { return 30 + 10*t + 6*math.Sin(2*math.Pi*t) },
		"negative": func(t float64) float64 { return -10 - 2*t },
		"emptied":  func(t float64) float64 { return max(0, 60-50*t) },
		"new":      func(t float64) float64 { return 1 + 45*t },
		"huge":     func(t float64) float64 { return 1e12 * (1 + t/2) },
	} {
		var y years
		for d := range 365 {
			y.days = append(y.days, level((float64(d)+0.5)/365))
		}
		p, want := (&Horizon{Days: 365}).Project(y.before(365)), level(2)
		if !(math.Abs(p.Level-want) <= 0.05*math.Abs(want) && p.Low <= want && want <= p.High) {
			t.Errorf("%s: got %+v, want %v", name, p, want)
		}
	}
}

func TestARecentMoveMayLast(t *testing.T) {
	for _, c := range []struct {
		daysAgo   int
		to        float64
		mayRevert bool
	}{{7, 97, true}, {7, 20, true}, {14, 97, false}, {24, 97, false}, {60, 97, false}} {
		y := years{days: slices.Concat(slices.Repeat([]float64{55}, 365-c.daysAgo), slices.Repeat([]float64{c.to}, c.daysAgo))}
		p := (&Horizon{Days: 360}).Project(y.before(365))
		if p.Low > c.to || p.High < c.to || c.mayRevert && (p.Low > 55 || p.High < 55) || !c.mayRevert && p.Level < 0.9*c.to {
			t.Errorf("%+v gives %+v", c, p)
		}
	}
}

// The rival knows the answers: it is the one band around the last four weeks' mean that holds as many of them.
func TestTheRangeIsNarrowerThanABandChosenWithHindsight(t *testing.T) {
	const items = 1000
	horizon := Horizon{Days: 360}
	var ratios, widths []float64
	for i := range uint64(items) {
		y := seededYears(2_000_000+i, 365, 739)
		p, truth := horizon.Project(y.before(365)), y.mean(711, 739)
		ratios, widths = append(ratios, truth/y.mean(337, 365)), append(widths, (p.High-p.Low)/truth)
	}
	slices.Sort(ratios)
	band := math.Inf(1)
	for low := range items - items*Confidence/100 {
		band = min(band, ratios[low+items*Confidence/100]-ratios[low])
	}
	ours, rival := middlePercent(widths), 100*band/ratios[items/2]
	if t.Logf("median width %.0f%%, against %.0f%%", ours, rival); ours > 0.8*rival {
		t.Fail()
	}
}
