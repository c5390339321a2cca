package demo

import (
	"cmp"
	"fmt"
	"slices"
)

// The plural ids of component types. Tenant.InterfaceType has that of interfaces.
const (
	Volumes   = "snmp_common_volumes"
	Fans      = "snmp_cisco_envmonfans"
	Endpoints = "http_endpoints"
)

// The values of hrStorageType, from HOST-RESOURCES-TYPES.
const (
	OtherStorage = "1.3.6.1.2.1.25.2.1.1"
	RAM          = "1.3.6.1.2.1.25.2.1.2"
	FixedDisk    = "1.3.6.1.2.1.25.2.1.4"
	CompactDisc  = "1.3.6.1.2.1.25.2.1.7"
	FlashMemory  = "1.3.6.1.2.1.25.2.1.9"
	NetworkDisk  = "1.3.6.1.2.1.25.2.1.10"
)

// Volume is a volume to add. It is 20 to 65% used until UsedPercent is scripted.
type Volume struct {
	Name   string // plain ASCII
	Type   string // its hrStorageType; empty leaves that off the record
	Blocks int64  // of 4,096 bytes; 0 means a million
}

// AddVolume gives one of CompanyID's generated devices a volume, with samples, and returns its id.
func (t *Tenant) AddVolume(deviceID string, v Volume) string {
	return t.addPart(deviceID, part{kind: volumeType, name: v.Name, storageType: v.Type, blocks: cmp.Or(v.Blocks, 1e6)})
}

// AddLoopback is AddVolume for an interface of ifType 24, with a nominal speed of 10 Mbit/s.
func (t *Tenant) AddLoopback(deviceID, name string) string {
	return t.addPart(deviceID, part{kind: t.opts.Behaviour.interfaceType(), name: name, ifType: 24, megabits: 10})
}

func (t *Tenant) addPart(deviceID string, p part) string {
	t.mu.Lock()
	defer t.mu.Unlock()
	p.on = t.mustHavePlan(deviceID)
	p.id, p.index = t.newID(), len(p.on.parts(p.kind))
	p.on.added = append(p.on.added, p)
	t.companies[CompanyID].of(p.kind.id()).keep(p.record())
	return p.id
}

// FansOnlyOn takes the fans out of every other device of a device's model.
func (t *Tenant) FansOnlyOn(deviceID string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	c, model := t.companies[CompanyID], t.mustHavePlan(deviceID).model
	c.of(Fans).removeIf(func(fan *record) bool {
		owner := c.plans[fan.owner]
		return owner != nil && owner.model == model && owner.id != deviceID
	})
}

// OnlyPing leaves a device with no module but ping, and no components.
func (t *Tenant) OnlyPing(deviceID string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.mustHavePlan(deviceID)
	c := t.companies[CompanyID]
	fields := c.of(kindDevices).byID[deviceID].fields()
	modules, _ := fields["modules"].(object)
	fields["modules"] = object{"ping": modules["ping"]}
	c.save(kindDevices, deviceID, fields)
	for _, ct := range t.opts.Behaviour.populatedTypes() {
		c.of(ct.id()).removeIf(func(r *record) bool { return r.owner == deviceID })
	}
}

// Components lists a device's components of a plural type that have samples, by their index.
func (t *Tenant) Components(deviceID, kind string) []Ref {
	t.mustBeKind(kind)
	t.mu.RLock()
	defer t.mu.RUnlock()
	types, stored := t.opts.Behaviour.populatedTypes(), t.companies[CompanyID].of(kind)
	at := slices.IndexFunc(types, func(ct componentType) bool { return ct.id() == kind })
	if at < 0 {
		return nil
	}
	var refs []Ref
	for _, p := range t.mustHavePlan(deviceID).parts(types[at]) {
		if stored.byID[p.id] != nil {
			refs = append(refs, Ref{p.id, p.name})
		}
	}
	return refs
}

func (t *Tenant) mustHavePlan(deviceID string) *devicePlan {
	c := t.companies[CompanyID]
	if c.plans[deviceID] == nil || c.of(kindDevices).byID[deviceID] == nil {
		panic(fmt.Sprintf("demo: %q is not a generated device", deviceID))
	}
	return c.plans[deviceID]
}
