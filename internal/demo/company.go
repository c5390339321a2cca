package demo

import (
	"slices"
	"strings"
	"sync"
	"time"
)

// company holds one company's collections. Those of components are generated
// on first use, since at full size they outnumber everything else.
type company struct {
	id         string
	components func(kind string) []*record // nil for a company that the user cannot see
	plans      map[string]*devicePlan      // by id
	pauses     map[string][]Span           // when each device was disabled or in maintenance
	now        func() time.Time

	mu    sync.Mutex // guards kinds, which readers extend
	kinds map[string]*collection
}

func newCompany(id string) *company {
	return &company{id: id, kinds: map[string]*collection{}}
}

func (c *company) of(kind string) *collection {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.kinds[kind] == nil {
		var records []*record
		if c.components != nil {
			records = slices.DeleteFunc(c.components(kind), func(r *record) bool {
				return c.kinds[kindDevices].byID[r.owner] == nil
			})
		}
		c.kinds[kind] = newCollection(kind, records)
	}
	return c.kinds[kind]
}

// stored returns a collection only if its records have been made.
func (c *company) stored(kind string) *collection {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.kinds[kind]
}

// save creates or replaces a record, and keeps usedCount and polling in step.
func (c *company) save(kind, id string, fields object) *record {
	old := c.of(kind).byID[id]
	r := c.of(kind).put(id, fields)
	switch wasPaused := old != nil && old.paused; {
	case r.paused && !wasPaused:
		c.pauses[id] = append(c.pauses[id], Span{From: c.now()})
	case wasPaused && !r.paused:
		c.pauses[id][len(c.pauses[id])-1].To = c.now()
	}
	if kind == kindAddresses {
		c.countUsed(r.owner, 1)
		if old != nil {
			c.countUsed(old.owner, -1)
		}
	}
	return r
}

// remove deletes a record, and a device's components with it.
func (c *company) remove(kind, id string) {
	old := c.of(kind).byID[id]
	if old == nil {
		return
	}
	c.of(kind).removeIf(func(r *record) bool { return r == old })
	switch kind {
	case kindAddresses:
		c.countUsed(old.owner, -1)
	case kindDevices:
		c.mu.Lock()
		defer c.mu.Unlock()
		for name, components := range c.kinds {
			if strings.Contains(name, "_") { // only component types have one
				components.removeIf(func(r *record) bool { return r.owner == id })
			}
		}
	}
}

func (c *company) countUsed(subnetID string, change float64) {
	subnets := c.of(kindSubnets)
	subnet := subnets.byID[subnetID]
	if subnet == nil {
		return
	}
	fields := subnet.fields()
	if used, scanned := fields["usedCount"].(float64); scanned {
		fields["usedCount"] = max(0, used+change)
		subnets.put(subnetID, fields)
	}
}

// newID needs the write lock.
func (t *Tenant) newID() string {
	t.created++
	return objectID(t.opts.Seed, "created", t.created)
}
