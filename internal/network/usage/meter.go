// Package usage says what links carried over a period, as a carrier would bill it, and which ports carried nothing.
package usage

import (
	"math"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/percentile"
	"github.com/lumics-mcp/lumics-mcp/internal/base/role"
	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/model"
)

// interval is that of the means of which a percentile is taken.
const interval = 5 * time.Minute

// The directions of traffic. Sum is in and out together in each interval.
const (
	In = iota
	Out
	Sum
)

// Bounds hold a figure. They are equal if it is exact, and High is infinite if nothing bounds it.
type Bounds struct{ Low, High float64 }

func (b Bounds) Exact() bool { return b.Low == b.High }

// Usage is of one link, or of several that are added up.
type Usage struct {
	// Percentiles are in bits a second, by direction. They are NaN without samples.
	Percentiles       [3]Bounds
	BytesIn, BytesOut float64
	// Coverage is the percentage of the intervals that were sampled, since each link's device was added.
	Coverage float64
	// Slowest is the longest time between polls, if that is over an interval.
	Slowest time.Duration
}

// slot is one interval of some links.
type slot struct {
	// in and out are summed over the links. Where a roll-up is wider than the slot, they are the roll-up's.
	in, out model.Figure
	// block is the span of the widest such roll-up, and share how much of it had polls.
	block when.Window
	share float64
}

// meter adds links up, interval by interval.
type meter struct {
	window       when.Window
	slots        []slot
	sampled, due float64
	Usage
}

// newMeter takes the intervals that lie in a window.
func newMeter(window when.Window) *meter {
	window = when.Window{From: window.From.Add(interval - 1).Truncate(interval), To: window.To.Truncate(interval)}
	return &meter{window: window, slots: make([]slot, window.Length()/interval)}
}

func (m *meter) index(at time.Time) int {
	return min(max(int(at.Truncate(interval).Sub(m.window.From)/interval), 0), len(m.slots))
}

// add takes a link's series in intervals, or coarser. counted means that its rates come from counters.
func (m *meter) add(s *model.Series, counted bool) {
	m.due += float64(len(m.slots) - m.index(when.Later(s.Device.Created, m.window.From)))
	// A roll-up is taken to be whole if none of its width has more polls.
	fullest := map[time.Duration]int{}
	for _, sample := range s.Samples {
		fullest[sample.Width] = max(fullest[sample.Width], sample.Polls)
	}
	for i, sample := range s.Samples {
		in, out, single := s.Of(sample, role.TrafficIn), s.Of(sample, role.TrafficOut), sample.Single(s.Cadence)
		// A counter's growth over a gap is a coarser mean.
		if !in.Known() || !out.Known() || counted && single && i > 0 && sample.At.Sub(s.Samples[i-1].At) > max(s.Cadence, interval)*3/2 {
			continue
		}
		span, share := when.Window{From: sample.At.Truncate(interval)}, 1.0
		span.To = span.From.Add(max(sample.Width.Round(interval), interval))
		coarse := !single && span.Length() > interval
		if coarse {
			share = float64(max(sample.Polls, 1)) / float64(max(fullest[sample.Width], 1))
		} else if in, out = model.Exactly(in.Mean), model.Exactly(out.Mean); span.Length() > interval {
			m.Slowest = max(m.Slowest, span.Length())
		}
		for at := m.index(span.From); at < m.index(span.To); at++ {
			slot := &m.slots[at]
			if slot.in, slot.out, slot.share = plus(slot.in, in), plus(slot.out, out), max(slot.share, share); coarse && span.Length() > slot.block.Length() {
				slot.block = span
			}
			seconds := share * interval.Seconds()
			m.sampled, m.BytesIn, m.BytesOut = m.sampled+share, m.BytesIn+in.Mean*seconds/8, m.BytesOut+out.Mean*seconds/8
		}
	}
}

// plus adds two figures. An extreme that is not known may be anything.
func plus(a, b model.Figure) model.Figure {
	if math.IsNaN(b.Min) {
		b.Min = 0
	}
	if math.IsNaN(b.Max) {
		b.Max = math.Inf(1)
	}
	return model.Figure{Mean: a.Mean + b.Mean, Min: a.Min + b.Min, Max: a.Max + b.Max}
}

// usage gives a percentile of the intervals' means. Of a wider roll-up it takes the least and the most that its
// highest interval, its second highest and so on can have been.
func (m *meter) usage(percent float64) Usage {
	for direction := range m.Percentiles {
		var lows, highs []float64
		for at := 0; at < len(m.slots); {
			end := max(at+1, m.index(m.slots[at].block.To))
			all, count := m.over(m.slots[at:end], direction)
			for j := 1.0; j <= count; j++ {
				lows = append(lows, leastOf(all, j, count))
				highs = append(highs, min(all.Max, (count*all.Mean-(count-j)*all.Min)/j))
			}
			at = end
		}
		if m.Percentiles[direction] = (Bounds{percentile.Of(lows, percent), percentile.Of(highs, percent)}); lows == nil {
			m.Percentiles[direction] = Bounds{math.NaN(), math.NaN()}
		}
	}
	m.Coverage = 100 * min(m.sampled/m.due, 1)
	return m.Usage
}

// leastOf is the least that the jth highest of some values can be.
func leastOf(all model.Figure, j, count float64) float64 {
	if j == 1 {
		return all.Mean
	}
	return max(all.Min, (count*all.Mean-(j-1)*all.Max)/(count-j+1))
}

// over sums some slots up, and counts those that were sampled.
func (m *meter) over(slots []slot, direction int) (all model.Figure, count float64) {
	all.Min = math.Inf(1)
	for _, slot := range slots {
		if f := [...]model.Figure{In: slot.in, Out: slot.out, Sum: plus(slot.in, slot.out)}[direction]; slot.share > 0 {
			all, count = model.Figure{Mean: all.Mean + f.Mean*slot.share, Min: min(all.Min, f.Min), Max: max(all.Max, f.Max)}, count+slot.share
		}
	}
	all.Mean /= count
	return all, math.Round(count)
}
