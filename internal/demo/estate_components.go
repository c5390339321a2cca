package demo

import (
	"fmt"
	"math"
	"slices"
	"strconv"
)

// use is why an interface is up or down when nothing is wrong with it.
type use int

const (
	inUse use = iota
	shut
	neverUsed
)

const (
	// spareAlias marks an interface that is not monitored.
	spareAlias = "spare"
	blockBytes = 4096
)

// part is a component as planned. Its JSON is written only when it is sent.
type part struct {
	id, name string
	kind     componentType
	on       *devicePlan
	index    int // from 0

	alias    string
	megabits int64 // 0 is unknown
	use      use
	blocks   int64 // of a volume

	// Only a part that was added has these.
	ifType      int
	storageType string
}

// ifSpeed is in bits a second, and stops at what 32 bits hold.
func (p *part) ifSpeed() int64 { return min(p.megabits*1e6, math.MaxUint32) }

// givenName is the record's name field.
func (p *part) givenName() string {
	if p.on.estate.behaviour.NamelessComponents {
		return ""
	}
	return p.name
}

func (p *part) record() *record {
	return &record{id: p.id, part: p, rank: hash(0, p.id), name: p.givenName(), owner: p.on.id, unmonitored: p.alias == spareAlias}
}

// components generates the records of a component type.
func (e *estate) components(kind string) []*record {
	types := e.behaviour.populatedTypes()
	at := slices.IndexFunc(types, func(ct componentType) bool { return ct.id() == kind })
	if at < 0 {
		return nil
	}
	var records []*record
	for _, d := range e.devices {
		parts := d.parts(types[at])
		for i := range parts {
			records = append(records, parts[i].record())
		}
	}
	return records
}

// avoidRoundComponentCounts takes a component from the last device that has one.
func (e *estate) avoidRoundComponentCounts() {
	for _, ct := range e.behaviour.populatedTypes() {
		total := 0
		var last *devicePlan
		for _, d := range e.devices {
			if n := d.count(ct); n > 0 {
				total, last = total+n, d
			}
		}
		if isRound(total) {
			last.oneFewer = append(last.oneFewer, ct)
		}
	}
}

func (d *devicePlan) count(ct componentType) int {
	server, n := d.deviceType == "server", 0
	switch {
	case !slices.Contains(d.modules, ct.module):
	case ct.isInterface():
		n = d.interfaces
	case ct == cpuType && (server || d.profile == coreSwitch), ct == volumeType && server,
		(ct == fanType || ct == supplyType) && d.deviceType == "switch":
		n = 2
	case ct == cpuType, ct == sensorType && d.block == networkBlock, ct == endpointType:
		n = 1
	case ct == poolType && d.profile == balancer:
		n = len(poolNames)
	}
	if slices.Contains(d.oneFewer, ct) {
		n--
	}
	return n
}

var poolNames = []string{"/Common/web_pool", "/Common/api_pool", "/Common/mail_pool"}

func (d *devicePlan) parts(ct componentType) []part {
	parts := make([]part, d.count(ct))
	scope := d.id + ct.id()
	for i := range parts {
		p := &parts[i]
		*p = part{id: objectID(d.estate.seed, scope, i), kind: ct, on: d, index: i}
		switch ct {
		case cpuType:
			p.name = "CPU " + strconv.Itoa(i)
		case volumeType:
			p.name, p.blocks = []string{"/", "/var"}[i], []int64{25e6, 225e6}[i]
		case sensorType:
			p.name = "Inlet temperature"
		case fanType:
			p.name = "Fan " + strconv.Itoa(i+1)
		case supplyType:
			p.name = "Power Supply " + strconv.Itoa(i+1)
		case poolType:
			p.name = poolNames[i]
		case endpointType:
			p.name = d.name + " health"
		default:
			p.planInterface()
		}
	}
	for _, p := range d.added {
		if p.kind == ct {
			parts = append(parts, p)
		}
	}
	return parts
}

// planInterface leaves the first eight of a device in use, so that faults can be planted on them.
func (p *part) planInterface() {
	d, i := p.on, p.index
	prefix, first := "eth", 0
	p.megabits, p.alias = 1000, "downlink"
	switch {
	case d.profile == accessSwitch && i >= 60:
		prefix, first, p.megabits, p.alias = "Vlan", 60, 0, "gateway"
	case d.profile == accessSwitch && i >= 52:
		prefix, first, p.megabits, p.alias = "FastEthernet2/0/", 52, 100, "camera "+strconv.Itoa(i-51)
	case d.profile == accessSwitch && i >= 4:
		prefix, first, p.alias = "GigabitEthernet1/0/", 4, "desk "+strconv.Itoa(i-3)
	case d.deviceType == "switch":
		prefix, p.megabits = "TenGigabitEthernet1/0/", 10000
	case d.profile == edgeRouter && i >= 4:
		prefix, first, p.alias = "ge-0/0/", 4, "WAN circuit "+strconv.Itoa(i-3)
	case d.profile == edgeRouter:
		prefix, p.megabits = "xe-0/1/", 10000
	case d.deviceType == "firewall":
		prefix, p.megabits = "ethernet1/", 10000
	case d.profile == powerSupply:
		p.megabits = 100
	}
	p.name = prefix + strconv.Itoa(i-first+1)
	switch {
	case i == 0:
		p.alias = "uplink"
	case i >= 3 && i == d.interfaces-1:
		p.alias = spareAlias
	case i >= 8 && i%10 == 8:
		p.use, p.alias = shut, "decommissioned"
	case i >= 8 && i%10 == 9:
		p.use, p.alias = neverUsed, ""
	}
}

// json writes plain ASCII, for which %q is valid JSON.
func (p *part) json() []byte {
	e := p.on.estate
	b := fmt.Appendf(make([]byte, 0, 384), `{"device":%q,"index":"%d","company":%q,"adminGroup":%q,"isMonitored":%t,"__t":%q,"__v":0,%q:%q`,
		p.on.id, p.index+1, e.company, adminGroupID, p.alias != spareAlias, p.kind.modelName(), p.kind.nameProperty(), p.name)
	if name := p.givenName(); name != "" {
		b = fmt.Appendf(b, `,"name":%q`, name)
	}
	switch {
	case p.kind.isInterface():
		b = fmt.Appendf(b, `,"ifIndex":%d,"ifAlias":%q`, p.index+1, p.alias)
		if e.behaviour.Speed == SpeedOnRecord {
			b = fmt.Appendf(b, `,"ifSpeed":%d,"ifHighSpeed":%d`, p.ifSpeed(), p.megabits)
		}
		if p.ifType != 0 {
			b = fmt.Appendf(b, `,"ifType":%d`, p.ifType)
		}
	case p.kind == volumeType:
		if !e.behaviour.SignedStorage {
			b = fmt.Appendf(b, `,"sizeBytes":%d`, p.blocks*blockBytes)
		}
		if p.storageType != "" {
			b = fmt.Appendf(b, `,"hrStorageType":%q`, p.storageType)
		}
	case p.kind == sensorType:
		b = append(b, `,"units":"celsius"`...)
	case p.kind == endpointType:
		b = fmt.Appendf(b, `,"url":"https://%s.example.com/health","port":443`, p.on.name)
	}
	return append(b, '}')
}
