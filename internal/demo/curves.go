package demo

import (
	"math"
	"time"
)

const (
	sampleEvery = 5 * time.Minute
	sampleMs    = int64(sampleEvery / time.Millisecond)
	dayMs       = int64(day / time.Millisecond)
	// history is how long before New the samples begin.
	history = 400 * day

	propCPU    = "Calculated.cpu"
	propMemory = "Calculated.mem"
	propUptime = "TimeTicks.sysUpTime"
	propStatus = "status"
)

// shape is a healthy curve: a level between low and high that depends on the
// item, with a daily swing and noise, both given as fractions of that level.
type shape struct{ low, high, swing, noise float64 }

var (
	cpuShape  = shape{8, 38, 0.3, 0.12}
	httpStats = map[string]shape{
		"Calculated.responseTime": {60, 240, 0.25, 0.15}, "Integer.statusCode": {200, 200, 0, 0}, propStatus: {1, 1, 0, 0},
	}
)

// source is a module and an item type.
type source struct{ module, itemType string }

// shapes lists every metric that exists.
var shapes = map[source]map[string]shape{
	{"snmp", deviceItem}:         {propCPU: cpuShape, propMemory: {30, 62, 0.02, 0.01}, propUptime: {}},
	{"snmp", cpuType.itemType()}: {propCPU: cpuShape},
	{"snmp", interfaceType.itemType()}: {
		"Rate.ifInOctets": {2e6, 2e8, 0.6, 0.15}, "Rate.ifOutOctets": {2e6, 2e8, 0.6, 0.15},
		"Rate.ifInErrors": {}, "Rate.ifOutErrors": {}, propStatus: {1, 1, 0, 0},
	},
	{"snmp", volumeType.itemType()}:   {"Calculated.usedPercent": {20, 65, 0.005, 0.002}},
	{"snmp", sensorType.itemType()}:   {"Calculated.temperature": {21, 29, 0.05, 0.02}},
	{"ping", deviceItem}:              {"Calculated.rtt": {0.5, 9, 0.15, 0.2}, "Calculated.packetLoss": {}},
	{"http", deviceItem}:              httpStats,
	{"http", endpointType.itemType()}: httpStats,
	{"syslog", deviceItem}:            {"Rate.messages": {2, 30, 0.5, 0.3}},
	{"deviceConfigs", deviceItem}:     {"Integer.snapshotCount": {3, 3, 0, 0}},
}

// curve gives the value of the sample at a time in epoch milliseconds.
type curve func(ms int64) float64

func round2(v float64) float64 { return math.Round(v*100) / 100 }

// curve returns nil if the item has no such metric.
func (t *Tenant) curve(it item, property string) curve {
	s, ok := shapes[it.source][property]
	if !ok {
		return nil
	}
	h := hash(t.opts.Seed, it.id, property)
	cond := t.conditions[it.device.id]
	if property == propUptime {
		return t.uptime(h, cond)
	}
	noise := func(ms int64) float64 { return 2*unit(h+uint64(ms)) - 1 }
	level := s.low + (s.high-s.low)*unit(h)
	phase := unit(hash(t.opts.Seed, it.device.id))
	normal := func(ms int64) float64 {
		daily := math.Sin(2 * math.Pi * (float64(ms%dayMs)/float64(dayMs) + phase))
		return round2(level * (1 + s.swing*daily + s.noise*noise(ms)))
	}
	busy := func(from, to int64) curve {
		return func(ms int64) float64 {
			if ms >= from && ms < to {
				return round2(95 + 3*noise(ms))
			}
			return normal(ms)
		}
	}
	switch {
	case property == propCPU && cond == highCPU:
		return busy(t.before(3*day), math.MaxInt64)
	case property == propCPU && cond == cpuSpike:
		return busy(t.before(4*time.Hour), t.before(210*time.Minute))
	case property == propMemory && cond == memoryLeak:
		start := t.before(0)
		return func(ms int64) float64 {
			days := float64(ms-start) / float64(dayMs)
			return round2(min(max(76+days, 34), 99) + 0.3*noise(ms))
		}
	default:
		return normal
	}
}

// uptime counts hundredths of a second since the last boot, in 32 bits.
func (t *Tenant) uptime(h uint64, cond condition) curve {
	const wrap = 1 << 32
	boot := t.before(time.Duration(32*24+pick(h, 333*24)) * time.Hour)
	earlier := boot - history.Milliseconds()
	switch cond {
	case rebooted:
		boot, earlier = t.before(30*time.Minute), t.before(history+day)
	case uptimeWrapped:
		boot = t.before(30*time.Minute) - wrap*10
	default:
	}
	return func(ms int64) float64 {
		since := boot
		if ms < boot {
			since = earlier
		}
		return float64((ms - since) / 10 % wrap)
	}
}

// coverage is when an item has samples: from first on, except in [gapFrom, gapTo).
type coverage struct{ first, gapFrom, gapTo int64 }

func (c coverage) has(ms int64) bool { return ms >= c.first && (ms < c.gapFrom || ms >= c.gapTo) }

func (t *Tenant) coverage(it item) coverage {
	c := coverage{first: max(t.before(history), it.device.createdAt.UnixMilli())}
	switch t.conditions[it.device.id] {
	case gap:
		c.gapFrom, c.gapTo = t.before(9*time.Hour), t.before(5*time.Hour)
	case silent:
		c.gapFrom, c.gapTo = t.before(4*day), math.MaxInt64
	case switchedOff:
		c.gapFrom, c.gapTo = t.before(20*day), math.MaxInt64
	default:
	}
	return c
}

// sampleTimes returns the time of every stride-th sample of an item in a window.
func (t *Tenant) sampleTimes(it item, w window, stride int64) []int64 {
	c := t.coverage(it)
	first := (max(w.from, c.first) + sampleMs - 1) / sampleMs * sampleMs
	end := min(w.to, w.now+1)
	times := make([]int64, 0, max(0, (end-first)/(stride*sampleMs)+1))
	for ms := first; ms < end; ms += stride * sampleMs {
		if c.has(ms) {
			times = append(times, ms)
		}
	}
	return times
}

// figures describes a curve over some samples.
type figures struct {
	Avg float64 `json:"avg"`
	Min float64 `json:"min"`
	Max float64 `json:"max"`
}

// over sums up the curve at the given times, of which there must be at least one.
func (c curve) over(times []int64) figures {
	f := figures{Min: math.Inf(1), Max: math.Inf(-1)}
	for _, ms := range times {
		v := c(ms)
		f.Avg += v
		f.Min, f.Max = min(f.Min, v), max(f.Max, v)
	}
	f.Avg = min(max(f.Avg/float64(len(times)), f.Min), f.Max)
	return f
}
