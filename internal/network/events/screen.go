package events

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/metrics"
)

const (
	// grain divides every slice's length. Usual polling intervals divide it in turn, so a slice holds a fixed number of polls.
	grain = 30 * time.Minute
	// leastTolerance is more than one missed poll moves a slice's mean time, and less than three do.
	leastTolerance = 3 * time.Minute
	// Exact is the slice of a Screen that is the window as it was asked for.
	Exact = 0
)

// Screen is every device's CPU, memory and uptime in overlapping slices of a window.
//
// Uptime is a clock, so its peak in a slice tells when the last poll was, and its mean tells the mean
// time of the polls. A gap moves that mean unless it lies in the slice's middle, and no time lies in the middle of all slices.
type Screen struct {
	*metrics.Grid
	Window when.Window
	// judged are the slices that were read and whose length is in whole grains: the whole first, and the tail last.
	judged []judgedSlice
	// tolerance is how far a steady device's lead may be from the typical one.
	tolerance time.Duration
}

type judgedSlice struct {
	index int
	// Window is the slice as Lumics served it, by the devices' own clocks.
	when.Window
	// typicalLead is how far the usual device's last poll is after its mean one.
	typicalLead time.Duration
	// strange means that the usual device's polls do not fill the slice as asked.
	strange bool
	// narrow is false for the slice that spans the whole window.
	narrow bool
}

// ReadScreen reads about twice as many summaries as parts. It fails if the window's own summary cannot be read.
func ReadScreen(ctx context.Context, company *estate.Company, window when.Window, parts int) (*Screen, error) {
	now := company.Now()
	window.To = earlier(window.To, later(now, window.From.Add(time.Second)))
	windows := slicesOf(window, parts)
	clock := len(windows) - 1
	if now.Sub(window.To) > poll {
		// Only a slice that ends now has an end that Lumics cannot have moved.
		windows, clock = append(windows, when.Window{From: now.Add(-grain), To: now}), len(windows)
	}
	s := &Screen{Grid: metrics.NewGrid([]string{metrics.Uptime, metrics.CPU, metrics.Memory}, windows, company.Now()), Window: window}
	if err := cmp.Or(s.ReadSummaries(ctx, company, metrics.SNMP, ""), s.Slices[Exact].Err); err != nil {
		return nil, err
	}
	for i, slice := range s.Slices {
		if slice.Err == nil && slice.Length()%grain == 0 && slice.From.Before(window.To) && !slice.To.After(window.To) {
			s.judged = append(s.judged, s.measure(i, clock))
		}
	}
	s.tolerance = max(leastTolerance, 5*s.usualDeviation())
	return s, nil
}

// Keep drops every device but some. The others have served by then, to show what is typical.
func (s *Screen) Keep(devices []estate.Owned) {
	kept := map[string]*metrics.Row{}
	for _, device := range devices {
		if row := s.Rows[device.ID()]; row != nil {
			kept[row.ID] = row
		}
	}
	s.Rows = kept
}

// slicesOf gives the window, the whole in grains, tiles with a slice across each joint, and the last grain.
func slicesOf(window when.Window, parts int) []when.Window {
	grains := int((window.Length() + grain - 1) / grain)
	part := time.Duration((grains+parts-1)/parts) * grain
	parts = int((window.Length() + part - 1) / part)
	ending := func(before, length time.Duration) when.Window {
		slice := window
		slice.From, slice.To = window.To.Add(-before-length), window.To.Add(-before)
		return slice
	}
	all := []when.Window{window, ending(0, time.Duration(parts)*part)}
	for halves := 2*parts - 2; halves >= 0; halves-- {
		all = append(all, ending(time.Duration(halves)*part/2, part))
	}
	return slices.CompactFunc(append(all, ending(0, grain)), func(a, b when.Window) bool { return a.From.Equal(b.From) && a.To.Equal(b.To) })
}

// lead is how far a device's last poll in a slice is after its mean one, if its counter ran steadily.
func lead(uptime metrics.Figure) time.Duration { return ticks(uptime.Max - uptime.Avg) }

func complete(f metrics.Figure) bool { return f.Known() && !math.IsNaN(f.Max) }

func (s *Screen) measure(index, clock int) judgedSlice {
	slice := judgedSlice{index: index, Window: s.Slices[index].Served, narrow: index == clock || s.Slices[index].Length() < s.Window.Length()}
	slice.To = earlier(slice.To, s.Slices[clock].To)
	var leads, ages []time.Duration
	for _, row := range s.Rows {
		if uptime := s.Series(row, metrics.Uptime); complete(uptime[index]) {
			leads = append(leads, lead(uptime[index]))
			if complete(uptime[clock]) {
				ages = append(ages, ticks(uptime[clock].Max-uptime[index].Max))
			}
		}
	}
	slice.typicalLead = median(leads)
	// The lead falls short of half the length by half a polling interval.
	short := slice.Length()/2 - slice.typicalLead
	slice.strange = short < -jitter || short > poll/2+leastTolerance
	// Lumics may serve whole hours or days in place of what was asked, and not say so.
	if end := s.Slices[clock].To.Add(-median(ages)); ages != nil && end.Sub(slice.To) > poll && end.Sub(slice.To) <= 24*time.Hour {
		slice.To = end
	}
	if slice.strange && 2*slice.typicalLead < slice.Length()+48*time.Hour {
		slice.From = earlier(slice.From, slice.To.Add(-2*slice.typicalLead))
	}
	return slice
}

// usualDeviation is large where polls are often missed.
func (s *Screen) usualDeviation() time.Duration {
	var worst time.Duration
	for _, slice := range s.judged {
		var deviations []time.Duration
		for _, row := range s.Rows {
			if uptime := s.Series(row, metrics.Uptime)[slice.index]; complete(uptime) && !slice.strange {
				deviations = append(deviations, (lead(uptime) - slice.typicalLead).Abs())
			}
		}
		// In a small estate, the few devices that had a gap would set the standard.
		if len(deviations) >= 10 {
			worst = max(worst, median(deviations))
		}
	}
	return worst
}

// leastGapSeen is the shortest gap that moves a slice's lead by more than the tolerance, wherever it lies.
func (s *Screen) leastGapSeen() time.Duration { return 4 * s.tolerance }

func median[T cmp.Ordered](values []T) (middle T) {
	if len(values) == 0 {
		return middle
	}
	return slices.Sorted(slices.Values(values))[(len(values)-1)/2]
}
