package demo

import (
	"iter"
	"slices"
)

// deviceItem is the item type of a device itself.
const deviceItem = "device"

// item is a device or a component, as one module measures it.
type item struct {
	id, name    string
	seed        uint64
	phase       int64 // how far its site's day is ahead of UTC, in milliseconds
	unmonitored bool
	source      *source
	company     *company
	device      *record
	part        *part // nil for a device
}

// itemsOf yields what a module measures on some devices. An empty itemType
// means all. Components come from the plan, so that no records are made for them.
func (t *Tenant) itemsOf(c *company, onDevices []*record, module, itemType string) iter.Seq[item] {
	return func(yield func(item) bool) {
		for _, src := range t.sources {
			if src.module != module || (itemType != "" && itemType != src.itemType) {
				continue
			}
			for _, d := range onDevices {
				for _, it := range t.itemsOn(c, d, src) {
					if !yield(it) {
						return
					}
				}
			}
		}
	}
}

func (t *Tenant) itemsOn(c *company, d *record, src *source) []item {
	if !slices.Contains(d.modules, src.module) {
		return nil
	}
	it := item{id: d.id, name: d.name, seed: hash(t.opts.Seed, d.id), source: src, company: c, device: d}
	plan := c.plans[d.id]
	if src.covers != nil && !src.covers(plan) {
		return nil
	}
	if plan != nil {
		it.phase = int64(plan.site.number*7%24) * hourMs / 2
	}
	if src.itemType == deviceItem {
		return []item{it}
	}
	if plan == nil {
		return nil
	}
	parts, stored := plan.parts(src.component), c.stored(src.component.id())
	items := make([]item, 0, len(parts))
	for i := range parts {
		p := &parts[i]
		it.id, it.name, it.unmonitored, it.part = p.id, p.givenName(), p.alias == spareAlias, p
		it.seed = hash(t.opts.Seed, p.id)
		if stored != nil {
			r := stored.byID[p.id]
			if r == nil {
				continue
			}
			it.name, it.unmonitored = r.name, r.unmonitored
		}
		items = append(items, it)
	}
	return items
}

// findDevice looks in every company, as the device metric routes do.
func (t *Tenant) findDevice(id string) (*company, *record) {
	for _, c := range t.companies {
		if d := c.of(kindDevices).byID[id]; d != nil {
			return c, d
		}
	}
	return nil, nil
}

// findItems returns a device once for each of its modules, or a component.
func (t *Tenant) findItems(id string) []item {
	var items []item
	c, d := t.findDevice(id)
	for _, src := range t.sources {
		switch isDevice := src.itemType == deviceItem; {
		case isDevice && d != nil:
			items = append(items, t.itemsOn(c, d, src)...)
		case !isDevice && d == nil:
			for _, owner := range t.companies {
				if r := owner.of(src.component.id()).byID[id]; r != nil && owner.of(kindDevices).byID[r.owner] != nil {
					siblings := t.itemsOn(owner, owner.of(kindDevices).byID[r.owner], src)
					return slices.DeleteFunc(siblings, func(it item) bool { return it.id != id })
				}
			}
		}
	}
	return items
}
