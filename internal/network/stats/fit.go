package stats

import (
	"math"
	"slices"
)

const (
	// penalty is how many variances of the noise a term must explain, which is 4.5 standard errors.
	penalty  = 20
	maxTerms = 12
)

// term is a change at a point of a curve: a step in its level, or a bend in its slope.
// A bend at the first point is a slope throughout.
type term struct {
	at   int
	bend bool
}

func (t term) cost() float64 {
	if t.at == 0 {
		// It is not the best of many places.
		return penalty / 2
	}
	return penalty
}

// regression fits a curve by least squares, as a cycle plus a few terms.
type regression struct {
	values, days []float64
	// phase is each point's place in the cycle, and counts the number of points at each.
	phase  []int
	counts []float64
	// norms is each possible term's sum of squares, once the cycle is taken out.
	norms []float64
	// leastVariance is a floor under that of the noise.
	leastVariance float64
}

// newRegression takes an hourly curve, and the length of its cycle in hours.
func newRegression(hours curve, period int) *regression {
	n := len(hours.values)
	r := &regression{values: hours.values, counts: make([]float64, period), norms: make([]float64, 2*n)}
	for i, at := range hours.times {
		r.days = append(r.days, hours.days(i))
		r.phase = append(r.phase, int(hours.end().Sub(at).Hours())%period)
		r.counts[r.phase[i]]++
	}
	var points, sum, squares float64
	for i := n - 1; i >= 0; i-- {
		t := r.days[i]
		points, sum, squares = points+1, sum+t, squares+t*t
		r.norms[2*i], r.norms[2*i+1] = points, squares-2*t*sum+points*t*t
	}
	for phase, count := range r.counts {
		if count == 0 {
			continue
		}
		unit := make([]float64, n)
		for i := range unit {
			if r.phase[i] == phase {
				unit[i] = 1 / math.Sqrt(count)
			}
		}
		r.discount(r.norms, unit)
	}
	// Without a floor, a noiseless curve would have terms for its rounding errors.
	r.leastVariance = math.Pow(spread(r.values)/500+math.Abs(r.values[0])*1e-9+1e-12, 2)
	return r
}

// products gives a vector's dot product with every possible term: the step at point i is at 2i, and the bend next.
func (r *regression) products(vector []float64) []float64 {
	products := make([]float64, 2*len(vector))
	var sum, moment float64
	for i, value := range slices.Backward(vector) {
		sum, moment = sum+value, moment+value*r.days[i]
		products[2*i], products[2*i+1] = sum, moment-sum*r.days[i]
	}
	return products
}

// discount takes from the terms' norms what they share with a unit vector.
func (r *regression) discount(norms, unit []float64) {
	for i, product := range r.products(unit) {
		norms[i] -= product * product
	}
}

// cycleOf gives the mean at each phase, and what is left without those.
func (r *regression) cycleOf(values []float64) (means, rest []float64) {
	means, rest = make([]float64, len(r.counts)), slices.Clone(values)
	for i, value := range values {
		means[r.phase[i]] += value / r.counts[r.phase[i]]
	}
	for i := range rest {
		rest[i] -= means[r.phase[i]]
	}
	return means, rest
}

type fit struct {
	terms []term
	// line is the sum of the terms at each point, and slopes that of the bends, per day.
	line, slopes, residuals []float64
	// norms is each possible term's sum of squares, once this fit is taken out.
	norms []float64
	// leverage is the variance of the last slope, for noise of variance 1.
	leverage float64
	freedom  float64
}

// solve fits some terms by Gram-Schmidt.
func (r *regression) solve(terms []term) fit {
	n := len(r.values)
	f := fit{terms: terms, line: make([]float64, n), slopes: make([]float64, n), norms: slices.Clone(r.norms), freedom: float64(n - len(terms))}
	for _, count := range r.counts {
		f.freedom -= min(count, 1)
	}
	_, f.residuals = r.cycleOf(r.values)
	// A column is three vectors end to end: a term without its cycle, the term itself, and its slopes.
	var basis [][]float64
	for _, t := range terms {
		column := make([]float64, 3*n)
		for i := t.at; i < n; i++ {
			if column[n+i] = 1; t.bend {
				column[n+i], column[2*n+i] = r.days[i]-r.days[t.at], 1
			}
		}
		_, rest := r.cycleOf(column[n : 2*n])
		copy(column, rest)
		for _, earlier := range basis {
			addScaled(column, earlier, -dot(column[:n], earlier))
		}
		norm := math.Sqrt(dot(column[:n], column))
		if norm < 1e-6 {
			continue
		}
		addScaled(column, column, 1/norm-1)
		basis = append(basis, column)
		weight := dot(f.residuals, column)
		addScaled(f.residuals, column, -weight)
		addScaled(f.line, column[n:], weight)
		addScaled(f.slopes, column[2*n:], weight)
		f.leverage += column[3*n-1] * column[3*n-1]
		r.discount(f.norms, column[:n])
	}
	return f
}

func (r *regression) variance(f fit) float64 {
	return max(r.leastVariance, dot(f.residuals, f.residuals)/max(1, f.freedom))
}

// extended gives a fit's terms with the one that explains most, if that is worth its cost. Without steps, it must be a bend.
func (r *regression) extended(f fit, steps bool) []term {
	terms, best, squares := f.terms, 0.0, dot(f.residuals, f.residuals)
	for i, product := range r.products(f.residuals) {
		// A term that the fit already holds has no norm but for rounding.
		if f.norms[i] < 1e-6*max(1, r.norms[i]) || f.freedom < 4 || !steps && i%2 == 0 {
			continue
		}
		t, gain := term{i / 2, i%2 == 1}, product*product/f.norms[i]
		if worth := gain - t.cost()*max(r.leastVariance, (squares-gain)/(f.freedom-1)); worth > best {
			terms, best = append(slices.Clip(f.terms), t), worth
		}
	}
	return terms
}

// best searches from no terms, and from each start. A greedy search alone may take a ramp for a staircase.
func (r *regression) best(most int, starts ...[]term) fit {
	// More terms than days would stand in for the cycle.
	most = min(most, int(math.Ceil(r.days[len(r.days)-1])))
	best := r.stepwise(nil, most, true)
	for _, start := range starts {
		if f := r.stepwise(start, most, true); r.score(f) < r.score(best) {
			best = f
		}
	}
	return best
}

// stepwise adds terms one by one. Before each it chooses them all afresh, which may move or drop some.
func (r *regression) stepwise(terms []term, most int, steps bool) fit {
	for size := len(terms); ; size++ {
		for tries, unmoved := 0, 0; tries < 2*maxTerms && unmoved < len(terms); tries++ {
			oldest := terms[0]
			terms = r.extended(r.solve(terms[1:]), steps)
			if unmoved++; !slices.Contains(terms, oldest) {
				unmoved = 0
			}
		}
		f := r.solve(terms)
		if terms = r.extended(f, steps); size >= most || len(terms) == len(f.terms) {
			return f
		}
	}
}

// score is lower for the better of two fits to one curve.
func (r *regression) score(f fit) float64 {
	return float64(len(r.values))*math.Log(r.variance(f)) + penalty*float64(len(f.terms))
}

// slopeError is two standard errors of the last slope, allowing for residuals that resemble their neighbours.
func (r *regression) slopeError(f fit) float64 {
	squares := dot(f.residuals, f.residuals)
	correlation := dot(f.residuals[1:], f.residuals) / (squares + 1e-12)
	return 2 * math.Sqrt(f.leverage*max(r.variance(f), squares/f.freedom*(1+correlation)/(1-correlation)))
}

func dot(a, b []float64) (sum float64) {
	for i, value := range a {
		sum += value * b[i]
	}
	return sum
}

func addScaled(to, from []float64, factor float64) {
	for i := range to {
		to[i] += factor * from[i]
	}
}
