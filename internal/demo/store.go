package demo

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"sync"
	"time"
)

const (
	kindDevices    = "devices"
	kindCollectors = "collectors"
	kindSubnets    = "ipsubnets"
	kindGroups     = "ipgroups"
	kindAddresses  = "ipaddresses"
)

// object is an open JSON object.
type object = map[string]any

// record is immutable, so a reply can stream it after the lock is released.
// The fields beside body are copies of the ones that routes filter on.
type record struct {
	id   string
	body []byte // a JSON object without the id, whose key varies by route
	rank uint64 // position in lists

	name        string
	owner       string // see ownerField
	ipAddress   string
	modules     []string // keys of the enabled modules
	unmonitored bool
	createdAt   time.Time
}

// ownerField names the field by which a kind points at what it belongs to.
func ownerField(kind string) string {
	switch kind {
	case kindDevices:
		return "collector"
	case kindSubnets, kindGroups:
		return "parent"
	case kindAddresses:
		return "ipSubnet"
	default:
		return "device"
	}
}

// newRecord encodes fields, from which it removes any id.
func newRecord(kind, id string, fields object) *record {
	delete(fields, "id")
	delete(fields, "_id")
	r := &record{
		id:          id,
		body:        encode(fields),
		rank:        hash(0, id),
		name:        text(fields, "name"),
		owner:       text(fields, ownerField(kind)),
		ipAddress:   text(fields, "ipAddress"),
		unmonitored: fields["isMonitored"] == false,
	}
	if kind == kindDevices {
		r.createdAt, _ = time.Parse(time.RFC3339, text(fields, "createdAt"))
		modules, _ := fields["modules"].(object)
		for key, value := range modules {
			if module, ok := value.(object); ok && module["enabled"] != false {
				r.modules = append(r.modules, key)
			}
		}
		slices.Sort(r.modules)
	}
	return r
}

// fields returns a fresh copy of the record, without its id.
func (r *record) fields() object { return decode(r.body) }

// appendJSON appends the record with its id under idKey.
func (r *record) appendJSON(b []byte, idKey string) []byte {
	b = fmt.Appendf(b, "{%q:%q", idKey, r.id)
	if len(r.body) > len("{}") {
		b = append(b, ',')
	}
	return append(b, r.body[1:]...)
}

func (r *record) json(idKey string) json.RawMessage { return r.appendJSON(nil, idKey) }

func text(fields object, key string) string {
	s, _ := fields[key].(string)
	return s
}

// encode panics on a value that JSON cannot hold, which no request can supply.
func encode(v any) []byte {
	b, err := json.Marshal(v)
	if err != nil {
		panic(fmt.Sprintf("demo: %v", err))
	}
	return b
}

// decode reads an object that this package encoded.
func decode(b []byte) object {
	var fields object
	if err := json.Unmarshal(b, &fields); err != nil {
		panic(fmt.Sprintf("demo: %v", err))
	}
	if fields == nil {
		return object{}
	}
	return fields
}

// collection holds the records of one kind in a shuffled but stable order.
type collection struct {
	kind    string
	byID    map[string]*record
	ordered []*record
}

func byRank(a, b *record) int {
	if a.rank != b.rank {
		return cmp.Compare(a.rank, b.rank)
	}
	return cmp.Compare(a.id, b.id)
}

func newCollection(kind string, records []*record) *collection {
	c := &collection{kind: kind, byID: make(map[string]*record, len(records)), ordered: records}
	slices.SortFunc(c.ordered, byRank)
	for _, r := range records {
		c.byID[r.id] = r
	}
	return c
}

// put creates or replaces a record.
func (c *collection) put(id string, fields object) *record {
	r := newRecord(c.kind, id, fields)
	c.byID[id] = r
	if i, found := slices.BinarySearchFunc(c.ordered, r, byRank); found {
		c.ordered[i] = r
	} else {
		c.ordered = slices.Insert(c.ordered, i, r)
	}
	return r
}

func (c *collection) removeIf(match func(*record) bool) {
	c.ordered = slices.DeleteFunc(c.ordered, func(r *record) bool {
		if !match(r) {
			return false
		}
		delete(c.byID, r.id)
		return true
	})
}

func (c *collection) all() []*record { return slices.Clone(c.ordered) }

func (c *collection) ownedBy(owner string) []*record {
	var owned []*record
	for _, r := range c.ordered {
		if r.owner == owner {
			owned = append(owned, r)
		}
	}
	return owned
}

// company holds one company's collections. Those of components are generated
// on first use, since at full size they outnumber everything else.
type company struct {
	id         string
	components func(kind string) []*record // nil for a company that the user cannot see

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

// save creates or replaces a record and keeps usedCount in step.
func (c *company) save(kind, id string, fields object) *record {
	old := c.of(kind).byID[id]
	r := c.of(kind).put(id, fields)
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
			if isComponentType(name) {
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
