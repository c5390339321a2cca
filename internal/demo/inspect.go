package demo

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"
)

// Records returns copies of CompanyID's current records, each keyed "id". The
// kind is "devices", "collectors", "ipsubnets", "ipgroups", "ipaddresses" or a
// plural component type; any other panics.
func (t *Tenant) Records(kind string) []map[string]any { return t.records(CompanyID, kind) }

// OtherRecords is Records for OtherCompanyID.
func (t *Tenant) OtherRecords(kind string) []map[string]any { return t.records(OtherCompanyID, kind) }

func (t *Tenant) records(companyID, kind string) []object {
	mustBeKind(kind)
	t.mu.RLock()
	records := t.companies[companyID].of(kind).all()
	t.mu.RUnlock()
	copies := make([]object, len(records))
	for i, r := range records {
		copies[i] = r.fields()
		copies[i]["id"] = r.id
	}
	return copies
}

// Put changes CompanyID's data without validation. It sets the given top-level
// fields on the record with fields["id"], or creates one, and returns the id.
func (t *Tenant) Put(kind string, fields map[string]any) string {
	mustBeKind(kind)
	changes := decode(encode(fields))
	t.mu.Lock()
	defer t.mu.Unlock()
	c := t.companies[CompanyID]
	id := cmp.Or(text(changes, "id"), t.newID())
	merged := object{"company": CompanyID}
	if old := c.of(kind).byID[id]; old != nil {
		merged = old.fields()
	}
	maps.Copy(merged, changes)
	c.save(kind, id, merged)
	return id
}

// Remove deletes one of CompanyID's records, if it exists. A device's
// components go with it; nothing else cascades.
func (t *Tenant) Remove(kind, id string) {
	mustBeKind(kind)
	t.mu.Lock()
	defer t.mu.Unlock()
	t.companies[CompanyID].remove(kind, id)
}

// Value returns the sample of the five-minute slot that holds at, or false if
// there is none. It takes the id of a component as well as that of a device.
func (t *Tenant) Value(deviceID, property string, at time.Time) (float64, bool) {
	t.mu.RLock()
	defer t.mu.RUnlock()
	at = at.Truncate(sampleEvery)
	if at.After(t.opts.Now()) {
		return 0, false
	}
	for _, it := range t.findItems(deviceID) {
		if curve := t.curve(it, property); curve != nil && t.coverage(it).has(at.UnixMilli()) {
			return curve(at.UnixMilli()), true
		}
	}
	return 0, false
}

func mustBeKind(kind string) {
	known := []string{kindDevices, kindCollectors, kindSubnets, kindGroups, kindAddresses}
	if !slices.Contains(known, kind) && !isComponentType(kind) {
		panic(fmt.Sprintf("demo: unknown kind %q", kind))
	}
}
