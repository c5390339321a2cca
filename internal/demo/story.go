package demo

import (
	"fmt"
	"slices"
	"time"
)

// Span is [From, To). A zero From is "always has", and a zero To "never ends".
type Span struct{ From, To time.Time }

// Story is what happens to a device or a component. Ramps apply first, then
// Shifts, Spikes, Down, Halts, Shut and BadReadings. Traffic is in octets a second, however
// it is served. Percentages stay within 0 to 100, and nothing is negative.
type Story struct {
	// Gaps have no polls. A device's hold for its components too.
	Gaps []Span
	// Backfilled is when the polls of Gaps arrive after all, as from a collector that was cut off. Zero means never.
	Backfilled time.Time
	// Empty leaves no polls at all.
	Empty bool
	// Module limits Gaps and Empty to one module.
	Module string

	// Reboots restart a device's uptime and its counters.
	Reboots []time.Time
	// Booted replaces the device's earlier starts with this one.
	Booted time.Time
	// AgentRestarts restart sysUpTime, while hrSystemUptime and the counters run on.
	AgentRestarts []time.Time

	Ramps  []Ramp
	Shifts []Shift
	Spikes []Spike
	// Down is when an interface, fan, power supply, pool or web check has failed and does no work.
	Down  []Span
	Halts []Halt
	// Shut is when an interface is down by its admin status too.
	Shut        []Span
	BadReadings []Reading
}

// Halt is Down in a state of one's choice.
type Halt struct {
	Span
	State float64
}

// States for a Halt.
const (
	LinkDown       = 2
	LinkDormant    = 5
	LinkNotPresent = 6
	LowerLayerDown = 7
	FanNotPresent  = 5
)

// NoReply is the story of a device that loses every ping, and so has no round trip.
func NoReply(span Span) Story {
	story := held(PacketLoss, span, 100, 0)
	story.Spikes = append(story.Spikes, Spike{Metric: RoundTrip, From: span.From, To: span.To}, Spike{Metric: Jitter, From: span.From, To: span.To})
	return story
}

// Ramp reads Start at From and gains PerDay until To, where it stays. A zero To never stops.
type Ramp struct {
	Metric        string
	From, To      time.Time
	Start, PerDay float64
	Noise         float64 // the most by which a poll is off
}

// Shift adds By, and PerDay for each day since From, to the usual cycles and noise until To.
type Shift struct {
	Metric     string
	From, To   time.Time
	By, PerDay float64
}

// Spike holds a metric at Value from From to To, either of which may be zero as in a Span.
type Spike struct {
	Metric       string
	From, To     time.Time
	Value, Noise float64
}

// Reading replaces the first poll at or after At. NaN is sent as "NaN", and spoils any roll-up that holds it.
type Reading struct {
	Metric string
	At     time.Time
	Value  float64
}

// Script adds a story to those of a device or a component; where they overlap
// the later wins. It panics on a metric that no item has.
func (t *Tenant) Script(id string, story Story) {
	for _, name := range story.metrics() {
		if !scriptable()[name] {
			panic(fmt.Sprintf("demo: %q cannot be scripted", name))
		}
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.stories[id] = append(t.stories[id], story)
}

func (s Story) metrics() []string {
	var names []string
	for _, r := range s.Ramps {
		names = append(names, r.Metric)
	}
	for _, shift := range s.Shifts {
		names = append(names, shift.Metric)
	}
	for _, spike := range s.Spikes {
		names = append(names, spike.Metric)
	}
	for _, bad := range s.BadReadings {
		names = append(names, bad.Metric)
	}
	return names
}

// Stories returns all that was planted on or scripted for a device or a component.
func (t *Tenant) Stories(id string) []Story {
	t.mu.RLock()
	defer t.mu.RUnlock()
	return slices.Clone(t.stories[id])
}

// Poll is one sample.
type Poll struct {
	At    time.Time
	Value float64
}

// Polls returns the samples of a device or a component in [from, to), oldest
// first, in the unit in which they are served. A status is its number.
func (t *Tenant) Polls(id, property string, from, to time.Time) []Poll {
	t.mu.RLock()
	defer t.mu.RUnlock()
	var polls []Poll
	for _, it := range t.findItems(id) {
		at := slices.IndexFunc(it.source.metrics, func(m *metric) bool { return m.name == property })
		if at < 0 {
			continue
		}
		line := t.timelineOf(it, t.opts.Now().UnixMilli())
		s := t.signalOf(it, &line, it.source.metrics[at])
		for _, r := range line.sampled(from.UnixMilli(), to.UnixMilli()) {
			for poll := r.from; poll < r.to; poll++ {
				polls = append(polls, Poll{time.UnixMilli(line.timeOf(poll)).UTC(), s.at(poll)})
			}
		}
	}
	return polls
}

// Value returns the sample of the last poll that was due at or before a time, or false if there is none.
func (t *Tenant) Value(id, property string, at time.Time) (float64, bool) {
	end := at.Add(time.Millisecond)
	polls := t.Polls(id, property, end.Add(-t.opts.Behaviour.PollEvery), end)
	if len(polls) == 0 {
		return 0, false
	}
	return polls[0].Value, true
}

// Start is the time of New, to which all that is planted is relative.
func (t *Tenant) Start() time.Time { return t.start }

// Now is the time by the tenant's clock.
func (t *Tenant) Now() time.Time { return t.opts.Now() }
