package events

import (
	"math"
	"slices"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/metrics"
)

const (
	// absent is the deviation of a device that has no sample in a slice.
	absent = time.Duration(math.MaxInt64 / 4)
	// leastJump is how many points above its other peaks a device's CPU must go to be a spike.
	leastJump = 25
)

// suspect is what the summaries show of one device.
type suspect struct {
	device estate.Owned
	// deviations are how far its lead is from the typical one, by judged slice.
	deviations []time.Duration
	// odd spans the slices in which its polls or its uptime were not steady, and high those with a spike.
	odd, high when.Window
	// levels are those from which a reading of each metric is a spike.
	levels map[string]float64
	// busyNow means that a spike reaches into the window's last half hour.
	busyNow bool
	// sure are the events that the summaries prove. explained means that they account for what is odd.
	sure      []Event
	explained bool
}

func widen(span *when.Window, by when.Window) {
	if span.From.IsZero() {
		*span = by
	}
	span.From, span.To = earlier(span.From, by.From), later(span.To, by.To)
}

func (s *Screen) examine(device estate.Owned, search Search) *suspect {
	row := s.Row(device.ID())
	uptime := s.Series(row, metrics.Uptime)
	x := &suspect{device: device}
	if !slices.Contains(row.Heard, true) {
		x.sure, x.explained = []Event{{Kind: Gap, Start: s.Window.From, End: s.Window.To, Precision: poll, Earlier: true, Ongoing: true}}, true
		return x
	}
	created, _ := device.Time("createdAt")
	var whole when.Window
	for _, slice := range s.judged {
		var deviation time.Duration
		switch {
		case created.After(slice.From):
		case !row.Heard[slice.index]:
			deviation = absent
		case complete(uptime[slice.index]):
			deviation = lead(uptime[slice.index]) - slice.typicalLead
		}
		x.deviations = append(x.deviations, deviation)
		switch odd := deviation.Abs() > s.tolerance; {
		case odd && slice.narrow:
			widen(&x.odd, slice.Window)
		case odd:
			whole = slice.Window
		}
	}
	if x.odd.From.IsZero() {
		x.odd = whole
	}
	s.addReboots(x, uptime)
	x.explained = x.odd.From.IsZero() || x.sure != nil
	s.addAbsences(x)
	for _, property := range []string{metrics.CPU, metrics.Memory} {
		if !search.SkipSpikes {
			s.addSpikes(x, property, s.Series(row, property), search.Jumps && property == metrics.CPU)
		}
	}
	return x
}

// addReboots compares when the counter began, as the steady slices tell it.
func (s *Screen) addReboots(x *suspect, uptime []metrics.Figure) {
	var began, lastSteady time.Time
	for i, slice := range s.judged {
		if !slice.narrow || x.deviations[i].Abs() > s.tolerance || !complete(uptime[slice.index]) {
			continue
		}
		// The last poll was up to one interval before the slice's end.
		boot := slice.To.Add(-poll/2 - ticks(uptime[slice.index].Max))
		moved := boot.Sub(began)
		switch {
		case began.IsZero() && boot.Sub(s.Window.From).Abs() < 2*poll:
			// It may be a wrap, or before the window: only the series can tell.
			widen(&x.odd, when.Window{From: s.Window.From, To: boot.Add(LeastGap)})
		case boot.Before(s.Window.From) || moved < 2*poll || boot.Before(lastSteady.Add(-poll)):
		case s.wrapped(uptime, boot):
			x.odd = when.Window{}
		default:
			x.sure = append(x.sure, Event{Kind: Reboot, Start: boot, End: boot, Precision: poll})
			widen(&x.odd, when.Window{From: boot, To: boot})
			s.addDowntime(x, uptime, began, boot)
		}
		began, lastSteady = boot, slice.To
	}
}

func (s *Screen) wrapped(uptime []metrics.Figure, at time.Time) bool {
	return slices.ContainsFunc(s.judged, func(slice judgedSlice) bool {
		return complete(uptime[slice.index]) && !at.Before(slice.From) && wrap-ticks(uptime[slice.index].Max) <= 2*poll
	})
}

// addDowntime finds the last poll before a reboot from the old counter's peak, where that outlasts the new one's.
func (s *Screen) addDowntime(x *suspect, uptime []metrics.Figure, began, boot time.Time) {
	var down time.Time
	for _, slice := range s.judged {
		if peak := ticks(uptime[slice.index].Max); slice.narrow && complete(uptime[slice.index]) && slice.From.Before(boot) && peak > slice.To.Sub(boot)+2*poll {
			down = later(down, began.Add(peak+poll))
		}
	}
	if !began.IsZero() && !down.IsZero() && boot.Sub(down) >= LeastGap {
		x.sure = append(x.sure, Event{Kind: Gap, Start: down, End: boot, Precision: 2 * poll})
	}
}

// addAbsences gives a rough gap for the slices without a sample, unless a reboot's downtime covers them.
func (s *Screen) addAbsences(x *suspect) {
	var gaps []Event
	for i, slice := range s.judged {
		known := slices.ContainsFunc(x.sure, func(e Event) bool { return e.Kind == Gap && e.Start.Before(slice.To) && e.End.After(slice.From) })
		if x.deviations[i] == absent && !known {
			gaps = append(gaps, Event{
				Kind: Gap, Start: slice.From, End: slice.To, Precision: s.judged[len(s.judged)/2].Length() / 2,
				Earlier: !slice.From.After(s.Window.From), Ongoing: s.Window.To.Sub(slice.To) < poll,
			})
		}
	}
	slices.SortStableFunc(gaps, func(a, b Event) int { return a.Start.Compare(b.Start) })
	x.sure = append(x.sure, joinTouching(gaps)...)
}

// addSpikes marks the slices whose peak is busy or, with jumps, far above the device's usual peak.
func (s *Screen) addSpikes(x *suspect, property string, figures []metrics.Figure, jumps bool) {
	var peaks []float64
	for _, slice := range s.judged {
		if slice.narrow && complete(figures[slice.index]) {
			peaks = append(peaks, figures[slice.index].Max)
		}
	}
	highest := figures[Exact].Max
	level := float64(BusyPercent)
	if usual := median(peaks); jumps && len(peaks) > 4 {
		// A device that is always busy has no spike, and one that is busy by day is judged by those peaks.
		slices.Sort(peaks)
		usual = max(usual, peaks[len(peaks)*2/3])
		level = max(min(level, usual+leastJump), usual+leastJump/2)
	}
	if !(highest >= level) || figures[Exact].Avg >= level {
		return
	}
	if x.levels == nil {
		x.levels = map[string]float64{}
	}
	x.levels[property] = level
	x.busyNow = x.busyNow || len(s.judged) > 0 && figures[s.judged[len(s.judged)-1].index].Max >= level
	var spikes []Event
	for _, slice := range s.judged {
		if slice.narrow && figures[slice.index].Max >= level {
			spikes = append(spikes, Event{Kind: Spike, Metric: property, Start: slice.From, End: slice.To, Precision: slice.Length(), Peak: figures[slice.index].Max})
		}
	}
	if spikes == nil {
		spikes = []Event{{Kind: Spike, Metric: property, Start: s.Window.From, End: s.Window.To, Precision: s.Window.Length(), Peak: highest}}
	}
	slices.SortStableFunc(spikes, func(a, b Event) int { return a.Start.Compare(b.Start) })
	for _, spike := range joinTouching(spikes) {
		widen(&x.high, when.Window{From: spike.Start, To: spike.End})
		x.sure = append(x.sure, spike)
	}
}

// alike reports whether two devices missed the same polls, as far as the summaries show.
func (x *suspect) alike(other *suspect) bool {
	return slices.EqualFunc(x.deviations, other.deviations, func(a, b time.Duration) bool { return (a - b).Abs() <= poll+jitter })
}
