package demo

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
)

// resource is what the routes of the stored kinds have in common.
type resource struct {
	kind            string
	listKey, oneKey string // the name of the id in lists, and in every other reply
	stamped         bool   // has createdAt, createdBy, updatedAt and updatedBy
	nested          bool   // lists take ?parent=
}

var (
	devices    = resource{kind: kindDevices, listKey: "id", oneKey: "id", stamped: true}
	collectors = resource{kind: kindCollectors, listKey: "id", oneKey: "id", stamped: true}
	subnets    = resource{kind: kindSubnets, listKey: "id", oneKey: "id", nested: true}
	groups     = resource{kind: kindGroups, listKey: "id", oneKey: "_id", nested: true}
	addresses  = resource{kind: kindAddresses, listKey: "_id", oneKey: "_id"}
)

func (res resource) list(t *Tenant, c *call) reply {
	b := t.opts.Behaviour
	asked, err := c.number("limit", 0)
	if err != nil {
		return badRequest(err)
	}
	if b.RefuseLimitAbove > 0 && asked > int64(b.RefuseLimitAbove) {
		return badRequest(fmt.Errorf("limit must not exceed %d", b.RefuseLimitAbove))
	}
	var records []*record
	switch stored, parent := c.company.of(res.kind), c.query.Get("parent"); {
	case res.kind == kindAddresses:
		records = stored.ownedBy(c.params["subnet"])
	case res.nested && parent == "null":
		records = stored.ownedBy("")
	case res.nested && parent != "":
		records = stored.ownedBy(parent)
	default:
		records = stored.all()
	}
	records = firstN(records, cmp.Or(asked, int64(b.DefaultLimit)))
	return listing(firstN(records, int64(b.LimitCeiling)), res.listKey)
}

// firstN returns the first n items, or all when n is 0.
func firstN[T any](items []T, n int64) []T {
	if n > 0 && n < int64(len(items)) {
		return items[:n]
	}
	return items
}

// find returns the record that the path names, or nil.
func (res resource) find(c *call) *record {
	r := c.company.of(res.kind).byID[c.params["id"]]
	if r != nil && res.kind == kindAddresses && r.owner != c.params["subnet"] {
		return nil
	}
	return r
}

func (res resource) read(_ *Tenant, c *call) reply {
	r := res.find(c)
	if r == nil {
		return notFound()
	}
	return rawAnswer(r.json(res.oneKey))
}

// create stores the body on top of the defaults.
func (res resource) create(t *Tenant, c *call, defaults object) reply {
	if text(c.fields, "company") != c.company.id {
		return failure(http.StatusBadRequest, "company does not match the path")
	}
	id := t.newID()
	if wanted := text(c.fields, "_id"); t.opts.Behaviour.HonourCreateID && res.kind != kindDevices && isObjectID(wanted) {
		if c.company.of(res.kind).byID[wanted] != nil {
			return failure(http.StatusConflict, "Duplicate _id")
		}
		id = wanted
	}
	maps.Copy(defaults, c.fields)
	if res.stamped {
		now := stamp(t.opts.Now())
		maps.Copy(defaults, object{
			"adminGroup": adminGroupID, "createdAt": now, "createdBy": c.user.id, "updatedAt": now, "updatedBy": c.user.id,
		})
	}
	return rawAnswer(c.company.save(res.kind, id, defaults).json(res.oneKey))
}

func (res resource) update(t *Tenant, c *call) reply {
	r := res.find(c)
	if r == nil {
		return notFound()
	}
	return answer(object{"updated": res.patch(t, c, r).json(res.oneKey)})
}

// patch applies the body to a record.
func (res resource) patch(t *Tenant, c *call, r *record) *record {
	fields := r.fields()
	if t.opts.Behaviour.PatchReplacesNested {
		maps.Copy(fields, c.fields)
	} else {
		merge(fields, c.fields)
	}
	fields["company"] = c.company.id
	if res.stamped {
		fields["updatedAt"] = stamp(t.opts.Now())
		fields["updatedBy"] = c.user.id
	}
	return c.company.save(res.kind, r.id, fields)
}

func merge(into, changes object) {
	for key, value := range changes {
		old, wasObject := into[key].(object)
		if nested, isObject := value.(object); wasObject && isObject {
			merge(old, nested)
		} else {
			into[key] = value
		}
	}
}

func (res resource) delete(_ *Tenant, c *call) reply {
	r := res.find(c)
	if r == nil {
		return notFound()
	}
	c.company.remove(res.kind, r.id)
	return answer(object{"deleted": r.json(res.oneKey)})
}
