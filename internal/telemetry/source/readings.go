package source

import (
	"math"
	"slices"

	"github.com/lumics-mcp/lumics-mcp/internal/base/role"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/metrics"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/model"
)

const (
	ticksPerSecond = 100
	// fastestLink is more bits a second than any link carries, and mostPackets more than any drops.
	fastestLink = 1e13
	mostPackets = 1e7
	// fullestVolume allows for a file system's reserve.
	fullestVolume = 110
	// longestReply is in milliseconds.
	longestReply = 3_600_000
)

// ceilings are the highest readings that can be true, by role. The lowest is 0.
var ceilings = map[role.Role]float64{
	role.CPU: 100.5, role.Memory: 100.5, role.Loss: 100.5, role.Used: fullestVolume, role.TrafficIn: fastestLink, role.TrafficOut: fastestLink,
	role.ErrorsIn: mostPackets, role.ErrorsOut: mostPackets, role.DiscardsIn: mostPackets, role.DiscardsOut: mostPackets,
	role.RoundTrip: longestReply, role.ResponseTime: longestReply,
}

// convert turns a series' samples from Lumics's units into the model's, and leaves out bad readings.
func (f *Feed) convert(s *model.Series, units []role.Unit) {
	for i, in := range f.inputs {
		ceiling, bounded := ceilings[in.as]
		if in.Property == metrics.CPU || in.Property == metrics.Memory {
			ceiling, bounded = ceilings[role.CPU], true
		}
		if units[i].Counter() {
			toRates(s, i)
		}
		for _, sample := range s.Samples {
			figure := &sample.Figures[i]
			switch {
			case units[i] == unclear:
				*figure = model.Unknown
			case in.as == role.Uptime || in.as == role.HostUptime:
				*figure = figure.Times(1.0 / ticksPerSecond)
			case in.as == role.Used:
				*figure = f.percentUsed(s, sample, units)
			case in.as == role.Size:
				*figure = f.inBytes(s, sample, role.Size, units)
			case f.Kind != role.Other || units[i].Counter():
				*figure = figure.Times(units[i].Scale())
			}
			if figure.IsSpoiled() || bounded && (figure.Max > ceiling || figure.Mean < 0 || figure.Min < 0) {
				// What is bad throughout has nothing to give a closer look.
				if sample.Polls == 1 || figure.Steady() {
					*figure, s.Dropped = model.Unknown, s.Dropped+1
				} else {
					*figure = model.Spoiled
				}
			}
			// Of two names for one role, the first that the item has counts.
			if first := &sample.Figures[slices.Index(f.Roles, in.as)]; in.as != role.Status && !first.Known() && figure.Known() {
				*first = *figure
			}
			if in.as == role.Speed {
				setSpeed(&s.Item, figure.Max)
			}
		}
	}
	for i := range s.Samples {
		f.settleStatus(&s.Samples[i])
		leaveOutLostPings(s, s.Samples[i])
	}
}

// leaveOutLostPings mends a round trip that counts a poll without a reply as 0.
func leaveOutLostPings(s *model.Series, sample model.Sample) {
	at := slices.Index(s.Roles, role.RoundTrip)
	if loss := s.Of(sample, role.Loss); at >= 0 && loss.Max >= model.NoReply && !(sample.Figures[at].Min > 0) {
		if trip := &sample.Figures[at]; loss.Mean >= model.NoReply {
			*trip = model.Unknown
		} else {
			trip.Mean, trip.Min = min(trip.Mean*100/(100-loss.Mean), trip.Max), math.NaN()
		}
	}
}

// percentUsed must come before the size is converted.
func (f *Feed) percentUsed(s *model.Series, sample model.Sample, units []role.Unit) model.Figure {
	used, size := slices.Index(f.Roles, role.Used), slices.Index(f.Roles, role.Size)
	switch {
	case units[used] == role.Percent || units[used] == role.Fraction:
		return sample.Figures[used].Times(units[used].Scale())
	case size < 0:
		return model.Unknown
	}
	part, whole := unsigned(sample.Figures[used]), unsigned(sample.Figures[size])
	if units[used] != units[size] {
		part, whole = f.inBytes(s, sample, role.Used, units), f.inBytes(s, sample, role.Size, units)
	}
	switch {
	case !(whole.Max > 0):
		return model.Unknown
	case !whole.Steady() && whole.Mean < 0.99*whole.Max:
		// It was resized within the sample, which may hide that it was full.
		return model.Spoiled
	}
	return part.Times(100 / whole.Max)
}

func (f *Feed) inBytes(s *model.Series, sample model.Sample, r role.Role, units []role.Unit) model.Figure {
	figure := unsigned(s.Of(sample, r))
	if units[slices.Index(f.Roles, r)] == role.Blocks {
		return figure.Times(s.Of(sample, role.BlockSize).Max)
	}
	return figure
}

// unsigned undoes the overflow of a signed 32-bit count. A roll-up from both sides of it is spoiled.
func unsigned(f model.Figure) model.Figure {
	const wrap = 1 << 32
	switch {
	case f.Max < 0:
		return model.Figure{Mean: f.Mean + wrap, Min: f.Min + wrap, Max: f.Max + wrap}
	case f.Mean < 0 || f.Min < 0:
		return model.Spoiled
	}
	return f
}
