package demo

import (
	"cmp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
)

// The metrics that can be scripted. Each state also has a status of the same
// name in the group "status", which follows it.
const (
	CPU    = "Calculated.cpu"
	Memory = "Calculated.mem"
	Uptime = "TimeTicks.sysUpTime"

	InOctets    = "Calculated.ifInOctets"
	OutOctets   = "Calculated.ifOutOctets"
	InErrors    = "Calculated.ifInErrors" // a second, as are the next three
	OutErrors   = "Calculated.ifOutErrors"
	InDiscards  = "Calculated.ifInDiscards"
	OutDiscards = "Calculated.ifOutDiscards"
	OperStatus  = "Integer.ifOperStatus" // 1 up, or the State of a Halt
	AdminStatus = "Integer.ifAdminStatus"

	UsedPercent = "Calculated.usedPercent" // Integer.hrStorageUsed follows it
	Temperature = "Calculated.temperature"
	FanState    = "Integer.ciscoEnvMonFanState" // 1 normal, 2 warning, 3 critical
	SupplyState = "Integer.ciscoEnvMonSupplyState"
	PoolState   = "Integer.statusAvailState" // 1 green, 2 yellow, 3 red

	RoundTrip  = "Calculated.rtt"        // milliseconds
	PacketLoss = "Calculated.packetLoss" // percent

	// A server and its endpoint each have these, and each follows its own stories.
	Available    = "Integer.available"       // 1 up, 2 down
	ResponseTime = "Calculated.responseTime" // milliseconds

	// These are in no MIB, so only a bare group or a summary shows them.
	QueueDrops      = "Rate.egressQueueTailDrops"
	FanSpeed        = "Calculated.rotorRevs"
	PoolConnections = "Calculated.liveSessions"
	Jitter          = "Calculated.rttWobble"
)

const (
	statusGroup = "status"
	hostUptime  = "hrSystemUptime"
)

// status is how a state is shown.
type status struct{ status, text string }

// metric is one name of one source.
type metric struct {
	name, group, short string
	shape              shape
	salt               uint64
	percent, octets    bool
	isState            bool
	signed             bool // sent in 32 bits, with a sign

	fit      func(p *part, typical float64) float64 // suits the level to a component
	whenDown *float64

	// A metric that follows another has its values, times factor or shown as one of statuses.
	follows  string
	factor   func(*part) float64
	statuses []status // for the values from 1 on

	rhythms *[rhythmVariants]atomic.Pointer[rhythm] // spares a lookup for each item
}

func (m *metric) scripted() string { return cmp.Or(m.follows, m.name) }

func (m *metric) rhythm(variant int, everyMs int64) *rhythm {
	r := m.rhythms[variant].Load()
	if r == nil {
		r = rhythmOf(rhythmKey{m.shape, variant, everyMs})
		m.rhythms[variant].Store(r)
	}
	return r
}

func (m *metric) statusOf(value float64) status {
	if at := int(value) - 1; at >= 0 && at < len(m.statuses) {
		return m.statuses[at]
	}
	return status{"unknown", "unknown"}
}

// source is what a module measures on one type of item.
type source struct {
	module, itemType string
	component        componentType          // zero for a device
	metrics          []*metric              // by name, and so by group
	covers           func(*devicePlan) bool // nil for every device; a device that was created has no plan
}

func newSource(module string, ct componentType, lists ...[]metric) *source {
	s := &source{module: module, itemType: deviceItem, component: ct}
	if ct != (componentType{}) {
		s.itemType = ct.itemType()
	}
	for _, m := range slices.Concat(lists...) {
		m.group, m.short, _ = strings.Cut(m.name, ".")
		m.salt = hash(0, m.scripted())
		m.rhythms = new([rhythmVariants]atomic.Pointer[rhythm])
		s.metrics = append(s.metrics, &m)
	}
	slices.SortFunc(s.metrics, func(a, b *metric) int { return cmp.Compare(a.name, b.name) })
	return s
}

// state returns a metric that is normally 1, and its status.
func state(m metric, statuses ...status) []metric {
	m.shape, m.isState = steady(1), true
	shown := m
	shown.name, shown.follows, shown.statuses = strings.Replace(m.name, "Integer", statusGroup, 1), m.name, statuses
	return []metric{m, shown}
}

func interfaceMetrics(b Behaviour) []metric {
	working := func(name string, form shape, fit func(*part, float64) float64) metric {
		return metric{name: name, shape: form, whenDown: new(0.0), octets: strings.HasSuffix(name, "Octets"), fit: func(p *part, typical float64) float64 {
			if p.use != inUse {
				return 0
			}
			return fit(p, typical)
		}}
	}
	bySpeed := func(p *part, atOneGigabit float64) float64 {
		return atOneGigabit * float64(cmp.Or(p.megabits, 100)) / 1000
	}
	asIs := func(_ *part, typical float64) float64 { return typical }
	downIf := func(uses ...use) func(*part, float64) float64 {
		return func(p *part, up float64) float64 {
			if slices.Contains(uses, p.use) {
				return 2
			}
			return up
		}
	}
	traffic := shape{low: 1e6, high: 2.2e7, daily: 0.6, weekend: 0.5, noise: 0.25}
	stray := shape{low: 0.01, high: 0.05, blips: 0.002}
	list := slices.Concat(
		[]metric{
			working(InOctets, traffic, bySpeed), working(OutOctets, traffic, bySpeed),
			working(InErrors, stray, asIs), working(OutErrors, shape{}, asIs),
			working(InDiscards, shape{}, asIs), working(OutDiscards, stray, asIs), working(QueueDrops, stray, asIs),
		},
		state(metric{name: OperStatus, whenDown: new(2.0), fit: downIf(shut, neverUsed)},
			status{"ok", "up"}, status{"critical", "down"}, status{"warning", "testing"}, status{"unknown", "unknown"},
			status{"warning", "dormant"}, status{"warning", "notPresent"}, status{"critical", "lowerLayerDown"}),
		state(metric{name: AdminStatus, fit: downIf(shut)}, status{"ok", "up"}, status{"warning", "down"}),
	)
	if b.CountsPackets {
		packets := working(InOctets, traffic, bySpeed)
		packets.name, packets.follows, packets.octets = "Calculated.ifInUcastPkts", InOctets, false
		packets.factor = func(*part) float64 { return 1.0 / 400 }
		list = append(list, packets)
	}
	if b.Speed == SpeedInMetrics {
		list = append(list,
			metric{name: "Integer.ifHighSpeed", fit: func(p *part, _ float64) float64 { return float64(p.megabits) }},
			metric{name: "Integer.ifSpeed", fit: func(p *part, _ float64) float64 { return float64(p.ifSpeed()) }})
	}
	return list
}

func volumeMetrics(b Behaviour) []metric {
	used := metric{name: UsedPercent, percent: true, shape: shape{low: 20, high: 65, daily: 0.005, noise: 0.003}}
	usedUnits := used
	usedUnits.name, usedUnits.follows, usedUnits.signed = "Integer.hrStorageUsed", UsedPercent, b.SignedStorage
	usedUnits.factor = func(p *part) float64 { return float64(p.blocks) / 100 }
	list := []metric{
		usedUnits, {name: "Integer.hrStorageAllocationUnits", shape: steady(blockBytes)},
		{name: "Integer.hrStorageSize", signed: b.SignedStorage, fit: func(p *part, _ float64) float64 { return float64(p.blocks) }},
	}
	if b.SignedStorage {
		return list
	}
	return append(list, used)
}

// hostSources is what snmp measures on a device itself.
func hostSources(b Behaviour, cpu metric) []*source {
	common := []metric{cpu, {name: Uptime}, {name: Memory, percent: true, shape: shape{low: 30, high: 62, daily: 0.02, noise: 0.012}}}
	others := newSource("snmp", componentType{}, common)
	if b.HostUptimeIn == "" {
		return []*source{others}
	}
	servers := newSource("snmp", componentType{}, common, []metric{{name: b.HostUptimeIn + "." + hostUptime}})
	servers.covers = func(d *devicePlan) bool { return d != nil && d.deviceType == "server" }
	others.covers = func(d *devicePlan) bool { return !servers.covers(d) }
	return []*source{others, servers}
}

// sourcesOf lists every metric that exists.
func sourcesOf(b Behaviour) []*source {
	var device componentType
	cpu := metric{name: CPU, percent: true, shape: shape{low: 8, high: 38, daily: 0.3, weekend: 0.08, noise: 0.14}}
	environment := []status{
		{"ok", "normal"}, {"warning", "warning"}, {"critical", "critical"},
		{"critical", "shutdown"}, {"warning", "notPresent"}, {"critical", "notFunctioning"},
	}
	web := append(state(metric{name: Available, whenDown: new(2.0)}, status{"ok", "up"}, status{"critical", "down"}),
		metric{name: ResponseTime, shape: shape{low: 60, high: 240, daily: 0.25, noise: 0.15}},
		metric{name: "Integer.statusCode", shape: steady(200)})
	roundTrip := metric{name: RoundTrip, shape: shape{low: 2, high: 30, daily: 0.15, noise: 0.25}}
	loss := metric{name: PacketLoss, percent: true, shape: shape{low: 6.67, high: 6.67, blips: 0.001}}
	if b.OtherPingNames {
		roundTrip.name, roundTrip.follows = "Calculated.avgRtt", RoundTrip
		loss.name, loss.follows = "Calculated.lossPercent", PacketLoss
	}
	return append(hostSources(b, cpu),
		newSource("snmp", cpuType, []metric{cpu}),
		newSource("snmp", volumeType, volumeMetrics(b)),
		newSource("snmp", sensorType, []metric{{name: Temperature, shape: shape{low: 21, high: 29, daily: 0.05, noise: 0.02}}}),
		newSource("snmp", fanType, state(metric{name: FanState, whenDown: new(3.0)}, environment...),
			[]metric{{name: FanSpeed, whenDown: new(0.0), shape: shape{low: 5000, high: 7000, daily: 0.05, noise: 0.02}}}),
		newSource("snmp", supplyType, state(metric{name: SupplyState, whenDown: new(3.0)}, environment...)),
		newSource("snmp", poolType,
			state(metric{name: PoolState, whenDown: new(3.0)}, status{"ok", "green"}, status{"warning", "yellow"}, status{"critical", "red"}),
			[]metric{{name: PoolConnections, whenDown: new(0.0), shape: shape{low: 200, high: 4000, daily: 0.6, weekend: 0.5, noise: 0.2}}}),
		newSource("snmp", b.interfaceType(), interfaceMetrics(b)),
		newSource("ping", device, []metric{
			roundTrip, loss,
			{name: Jitter, shape: shape{low: 0.5, high: 2, noise: 0.5}},
		}),
		newSource("http", device, web),
		newSource("http", endpointType, web),
		newSource("syslog", device, []metric{{name: "Rate.messages", shape: shape{low: 2, high: 30, daily: 0.5, weekend: 0.3, noise: 0.3}}}),
		newSource("deviceConfigs", device, []metric{{name: "Integer.snapshotCount", shape: steady(3)}}),
	)
}

var scriptable = sync.OnceValue(func() map[string]bool {
	names := map[string]bool{}
	for _, s := range sourcesOf(Behaviour{Speed: SpeedInMetrics}) {
		for _, m := range s.metrics {
			names[m.scripted()] = true
		}
	}
	return names
})
