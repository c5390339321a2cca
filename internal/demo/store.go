package demo

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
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
	part *part  // stands in for the body of a component that is as it was planned
	rank uint64 // position in lists

	name        string
	owner       string // see ownerField
	ipAddress   string
	modules     []string // keys of the enabled modules
	unmonitored bool
	paused      bool // disabled or in maintenance, and so not polled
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
		r.paused = fields["enabled"] == false || fields["maintenanceMode"] == true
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

func (r *record) content() []byte {
	if r.part != nil {
		return r.part.json()
	}
	return r.body
}

// fields returns a fresh copy of the record, without its id.
func (r *record) fields() object { return decode(r.content()) }

// appendJSON appends the record with its id under idKey.
func (r *record) appendJSON(b []byte, idKey string) []byte {
	b = fmt.Appendf(b, "{%q:%q", idKey, r.id)
	body := r.content()
	if len(body) > len("{}") {
		b = append(b, ',')
	}
	return append(b, body[1:]...)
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
	return c.keep(newRecord(c.kind, id, fields))
}

func (c *collection) keep(r *record) *record {
	c.byID[r.id] = r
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
