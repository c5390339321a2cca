package demo

import (
	"math"
	"slices"
	"time"
)

// Event is something planted on a device, with its exact times. To is zero while it lasts.
type Event struct {
	Ref
	Span
}

// ComponentEvent is an Event on a component of a device.
type ComponentEvent struct {
	Ref
	Device Ref
	Span
}

// Outage is a site whose devices all went silent together.
type Outage struct {
	Site string
	Span
	Devices  []Ref
	Rebooted []Ref // those of Devices that started again, two minutes before To
}

// planter writes the stories of a troubled estate.
type planter struct {
	*estate
	stories map[string][]Story
	pauses  map[string][]Span
}

func (e *estate) device(name string) *devicePlan {
	return e.devices[slices.IndexFunc(e.devices, func(d *devicePlan) bool { return d.name == name })]
}

func (d *devicePlan) ref() Ref { return Ref{d.id, d.name} }

func (p planter) at(ago time.Duration) time.Time { return p.start.Add(-ago) }

func (p planter) since(ago time.Duration) Span { return Span{From: p.at(ago)} }

func (p planter) lasting(ago, length time.Duration) Span { return Span{p.at(ago), p.at(ago - length)} }

func (p planter) tell(id string, story Story) { p.stories[id] = append(p.stories[id], story) }

func (p planter) on(name string, story Story) Ref {
	d := p.device(name)
	p.tell(d.id, story)
	return d.ref()
}

func held(name string, span Span, value, noise float64) Story {
	return Story{Spikes: []Spike{{name, span.From, span.To, value, noise}}}
}

func rising(name string, span Span, start, perDay, noise float64) Story {
	return Story{Ramps: []Ramp{{name, span.From, span.To, start, perDay, noise}}}
}

func (p planter) plantDevices(out *Planted) {
	out.HighCPU = p.on("fra-fw-01", held(CPU, p.since(3*day), 95, 3))
	out.CPUSpike = p.on("chi-core-sw-01", held(CPU, p.lasting(4*time.Hour, 30*time.Minute), 95, 3))
	out.MemoryLeak = p.on("lon-app-srv-01", held(Memory, Span{}, 34, 0.3))
	p.tell(out.MemoryLeak.ID, rising(Memory, p.since(42*day), 34, 1, 0.3))
	out.Gap = p.on("sin-edge-rtr-01", Story{Gaps: []Span{p.lasting(9*time.Hour, 4*time.Hour)}})
	out.Rebooted = p.on("dal-acc-sw-01", Story{Booted: p.at(history + day), Reboots: []time.Time{p.at(30 * time.Minute)}})
	out.UptimeWrapped = p.on("lon-core-sw-01", Story{Booted: p.at(30*time.Minute + (1<<32)*10*time.Millisecond)})
	out.Silent = p.on("sin-acc-sw-01", Story{Gaps: []Span{p.since(4 * day)}})
	p.pauses[out.Disabled.ID] = []Span{p.since(20 * day)}
	p.pauses[out.Maintenance.ID] = []Span{p.since(6 * time.Hour)}

	event := func(name string, span Span, story func(Span) Story) Event {
		return Event{p.on(name, story(span)), span}
	}
	leak := func(name string, span Span, start, perDay float64) Event {
		p.on(name, held(Memory, Span{}, start, 0.3))
		return Event{p.on(name, rising(Memory, span, start, perDay, 0.3)), span}
	}
	out.NewLeak = leak("chi-db-srv-01", p.since(2*day), 40, 8)
	out.StoppedLeak = leak("sin-db-srv-01", p.lasting(8*day, 5*day), 35, 7)
	out.LevelShift = event("fra-app-srv-01", p.since(5*day), func(s Span) Story {
		return Story{Shifts: []Shift{{Metric: CPU, From: s.From, By: 25}}}
	})
	out.ShortSpike = event("lon-edge-rtr-01", p.lasting(12*day, 20*time.Minute), func(s Span) Story { return held(CPU, s, 97, 1) })
	out.OldGap = event("fra-acc-sw-01", p.lasting(17*day, 3*time.Hour), func(s Span) Story { return Story{Gaps: []Span{s}} })
	out.OldReboot = event("chi-edge-rtr-01", p.lasting(20*day, 0), func(s Span) Story { return Story{Reboots: []time.Time{s.From}} })
	out.BadUptime = event("lon-fw-01", p.lasting(10*day, 0), func(s Span) Story { return Story{BadReadings: []Reading{{Uptime, s.From, 0}}} })
	if p.behaviour.FiguresAsStrings {
		out.NotANumber = event("sin-fw-01", p.lasting(20*time.Minute, 0), func(s Span) Story {
			return Story{BadReadings: []Reading{{CPU, s.From, math.NaN()}}}
		})
	}

	out.Lossy = event("sin-ap-01", p.since(6*time.Hour), func(s Span) Story { return held(PacketLoss, s, 33, 7) })
	out.Slow = event("fra-ap-01", p.since(2*day), func(s Span) Story { return held(RoundTrip, s, 240, 30) })
	out.Unreachable = event("lon-ups-01", p.since(40*time.Minute), func(s Span) Story {
		story := NoReply(s)
		story.Module, story.Gaps = "snmp", []Span{s}
		return story
	})
}

func (p planter) plantComponents(out *Planted) {
	const gigabit = 1e9 / 8
	ports := p.behaviour.interfaceType()
	plant := func(device string, ct componentType, index int, span Span, story func(Span) Story) ComponentEvent {
		d := p.device(device)
		c := d.parts(ct)[index]
		p.tell(c.id, story(span))
		return ComponentEvent{Ref{c.id, c.name}, d.ref(), span}
	}
	at := func(name string, value, noise float64) func(Span) Story {
		return func(s Span) Story { return held(name, s, value, noise) }
	}
	growing := func(name string, start, perDay, noise float64) func(Span) Story {
		return func(s Span) Story {
			story := rising(name, s, start, perDay, noise)
			story.Spikes = []Spike{{Metric: name, To: s.From, Value: start, Noise: noise}}
			return story
		}
	}
	down := func(s Span) Story { return Story{Down: []Span{s}} }
	untouched := func(Span) Story { return Story{} }

	out.SaturatedLink = plant("fra-edge-rtr-01", ports, 4, p.since(2*day), at(OutOctets, 0.96*gigabit, 0.01*gigabit))
	out.BusyLink = plant("lon-core-sw-01", ports, 0, p.since(60*day), at(InOctets, 4*gigabit, 0.1*gigabit))
	out.ErroringLink = plant("chi-acc-sw-01", ports, 0, p.since(8*time.Hour), at(InErrors, 12, 4))
	out.DiscardingLink = plant("fra-core-sw-01", ports, 2, p.since(5*time.Hour), at(OutDiscards, 40, 10))
	out.DownLink = plant("fra-core-sw-01", ports, 1, p.since(3*time.Hour), down)
	out.FlappingLink = plant("lon-acc-sw-01", ports, 1, p.since(6*time.Hour), func(Span) Story {
		var story Story
		for ago := 6 * time.Hour; ago > 0; ago -= 40 * time.Minute {
			story.Down = append(story.Down, p.lasting(ago, 15*time.Minute))
		}
		return story
	})
	out.FlappingLink.To = p.at(25 * time.Minute)
	out.GrowingLink = plant("chi-edge-rtr-01", ports, 4, p.since(30*day), growing(InOctets, 0.4*gigabit, 0.01*gigabit, 0.02*gigabit))
	out.ShutPort = plant("chi-acc-sw-01", ports, 8, Span{}, untouched)
	out.UnusedPort = plant("chi-acc-sw-01", ports, 9, Span{}, untouched)
	out.FullVolume = plant("lon-db-srv-01", volumeType, 1, p.since(10*day), at(UsedPercent, 97, 0.1))
	out.FillingVolume = plant("chi-app-srv-01", volumeType, 1, p.since(20*day), growing(UsedPercent, 48, 1.5, 0.1))
	out.FailedFan = plant("sin-core-sw-01", fanType, 1, p.since(26*time.Hour), down)
	out.DownPool = plant("chi-fw-01", poolType, 1, p.since(90*time.Minute), down)
}

// plantOutage silences the first site, where three devices in four lose power.
func (p planter) plantOutage(out *Planted) {
	o := Outage{Site: p.sites[0].city, Span: p.lasting(30*time.Hour, 45*time.Minute)}
	for _, d := range p.devices {
		if d.site != p.sites[0] {
			continue
		}
		story := Story{Gaps: []Span{o.Span}}
		if len(o.Devices)%4 != 0 && slices.Contains(d.modules, "snmp") {
			story.Reboots = []time.Time{o.To.Add(-2 * time.Minute)}
			o.Rebooted = append(o.Rebooted, d.ref())
		}
		o.Devices = append(o.Devices, d.ref())
		p.tell(d.id, story)
	}
	out.Outage = o
}

// plantPast gives about a fifth of the devices with nothing else to tell a
// reboot, a gap or a spike, between 32 and 180 days ago.
func (p planter) plantPast() {
	for _, d := range p.devices {
		h := hash(p.seed, "past", d.id)
		if len(p.stories[d.id])+len(p.pauses[d.id]) > 0 || !slices.Contains(d.modules, "snmp") {
			continue
		}
		ago := 32*day + time.Duration(pick(h+1, 148*1440))*time.Minute
		switch pick(h, 15) {
		case 0:
			p.tell(d.id, Story{Gaps: []Span{p.lasting(ago+4*time.Minute, 6*time.Minute)}, Reboots: []time.Time{p.at(ago)}})
		case 1:
			p.tell(d.id, Story{Gaps: []Span{p.lasting(ago, time.Duration(30+pick(h+2, 300))*time.Minute)}})
		case 2:
			p.tell(d.id, held(CPU, p.lasting(ago, time.Duration(10+pick(h+2, 30))*time.Minute), 96, 3))
		}
	}
}
