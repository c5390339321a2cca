package availability

import (
	"math"
	"slices"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/network/rules"
)

// Verdict is how a figure stands to a target.
type Verdict string

const (
	Met     Verdict = "met"
	Missed  Verdict = "missed"
	Unknown Verdict = "unknown"
)

// Figures are of one device, or of several. Their times are minutes, summed over the devices.
type Figures struct {
	Name                       string
	Devices                    int
	Up, Down, Unknown, Planned float64
	// Outages of the total have first the one that took most service.
	Outages []*Outage

	// doubt is how far Down may be off, and ahead the time of service that the period has yet to have.
	doubt, ahead float64
	// spells are how long each of Outages kept its longest-hit device out of service.
	spells []time.Duration
}

func (f *Figures) add(u rules.Uptime, ahead time.Duration) {
	f.Devices++
	f.Up, f.Down, f.Unknown, f.Planned = f.Up+u.Up.Minutes(), f.Down+u.Down.Minutes(), f.Unknown+u.Unknown.Minutes(), f.Planned+u.Planned.Minutes()
	f.doubt, f.ahead = f.doubt+u.Doubt.Minutes(), f.ahead+ahead.Minutes()
}

// Join adds the figures of other devices.
func (f *Figures) Join(other Figures) {
	for _, o := range other.Outages {
		if !slices.Contains(f.Outages, o) {
			f.Outages = append(f.Outages, o)
		}
	}
	f.spells = append(f.spells, other.spells...)
	f.Devices, f.Up, f.Down, f.Unknown, f.Planned = f.Devices+other.Devices, f.Up+other.Up, f.Down+other.Down, f.Unknown+other.Unknown, f.Planned+other.Planned
	f.doubt, f.ahead = f.doubt+other.doubt, f.ahead+other.ahead
}

// Each is the average device's share of some of its minutes, to the hundredth.
func (f Figures) Each(minutes float64) float64 {
	return math.Round(100*minutes/float64(max(f.Devices, 1)))/100 + 0 // The sum makes 0 of -0.
}

// percent is rounded down, so that any outage shows and no figure flatters: to three decimals from 99, and else to two.
func percent(part, whole float64) float64 {
	steps := map[bool]float64{true: 1000, false: 100}[part >= 0.99*whole]
	return math.Floor(100*steps*part/whole+1e-6) / steps
}

// Availability is of the time that is known. It is NaN if there is none.
func (f Figures) Availability() float64 { return percent(f.Up, f.Up+f.Down) }

// AtWorst counts as down all that may have been.
func (f Figures) AtWorst() float64 { return percent(max(f.Up-f.doubt, 0), f.due()) }

func (f Figures) due() float64 { return f.Up + f.Down + f.Unknown }

// Against is Unknown if the time that is unknown, or timed only roughly, could change the verdict. It is empty if no service was due.
func (f Figures) Against(target float64) Verdict {
	// Rounding must not decide a figure that is just on its target.
	switch allowed := f.due()*(100-target)/100 + 1e-6; {
	case f.due() == 0:
		return ""
	case f.Down+f.doubt+f.Unknown <= allowed:
		return Met
	case f.Down-f.doubt > allowed:
		return Missed
	}
	return Unknown
}

// AllowanceLeft is how much longer the average device may be down in the whole period. It is negative once that is spent.
func (f Figures) AllowanceLeft(target float64) float64 {
	return f.Each((f.due()+f.ahead)*(100-target)/100 - f.Down)
}

// Longest is the most service that one outage took from one device.
func (f Figures) Longest() time.Duration { return slices.Max(append([]time.Duration{0}, f.spells...)) }

// MeanTimeToRecover is over the outages that have ended, each at its whole length. It is 0 if none has.
func (f Figures) MeanTimeToRecover() time.Duration {
	var total, ended time.Duration
	for _, o := range f.Outages {
		if !o.Open {
			total, ended = total+o.Lasted, ended+time.Duration(max(o.Repeats, 1))
		}
	}
	return total / max(ended, 1)
}
