package demo

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
)

// Records returns copies of CompanyID's current records, each keyed "id". The
// kind is "devices", "collectors", "ipsubnets", "ipgroups", "ipaddresses" or a
// plural component type; any other panics.
func (t *Tenant) Records(kind string) []map[string]any { return t.RecordsOf(CompanyID, kind) }

// OtherRecords is Records for OtherCompanyID.
func (t *Tenant) OtherRecords(kind string) []map[string]any { return t.RecordsOf(OtherCompanyID, kind) }

// RecordsOf is Records for any company.
func (t *Tenant) RecordsOf(companyID, kind string) []object {
	t.mustBeKind(kind)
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
// A component that it creates has no samples.
func (t *Tenant) Put(kind string, fields map[string]any) string {
	return t.PutIn(CompanyID, kind, fields)
}

// PutIn is Put for any company.
func (t *Tenant) PutIn(companyID, kind string, fields map[string]any) string {
	t.mustBeKind(kind)
	changes := decode(encode(fields))
	t.mu.Lock()
	defer t.mu.Unlock()
	c := t.companies[companyID]
	id := cmp.Or(text(changes, "id"), t.newID())
	merged := object{"company": companyID}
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
	t.mustBeKind(kind)
	t.mu.Lock()
	defer t.mu.Unlock()
	t.companies[CompanyID].remove(kind, id)
}

func (t *Tenant) mustBeKind(kind string) {
	known := []string{kindDevices, kindCollectors, kindSubnets, kindGroups, kindAddresses}
	if !slices.Contains(known, kind) && !t.catalog().ids[kind] {
		panic(fmt.Sprintf("demo: unknown kind %q", kind))
	}
}
