package demo

import "slices"

// deviceItem is the item type of a device itself.
const deviceItem = "device"

// item is a device or a component, as one module measures it.
type item struct {
	*record
	source source
	device *record // the record itself, for a device
}

// itemsOf returns what a module measures on some devices. An empty itemType means all.
func itemsOf(c *company, onDevices []*record, module, itemType string) []item {
	var items []item
	measured := map[string]*record{}
	for _, d := range onDevices {
		if !slices.Contains(d.modules, module) {
			continue
		}
		measured[d.id] = d
		if itemType == "" || itemType == deviceItem {
			items = append(items, item{d, source{module, deviceItem}, d})
		}
	}
	for _, ct := range populatedTypes {
		src := source{ct.module, ct.itemType()}
		if src.module != module || (itemType != "" && itemType != src.itemType) {
			continue
		}
		for _, r := range c.of(ct.id()).ordered {
			if d := measured[r.owner]; d != nil {
				items = append(items, item{r, src, d})
			}
		}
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
	if _, d := t.findDevice(id); d != nil {
		for _, module := range d.modules {
			items = append(items, item{d, source{module, deviceItem}, d})
		}
		return items
	}
	for _, c := range t.companies {
		for _, ct := range populatedTypes {
			if r := c.of(ct.id()).byID[id]; r != nil {
				if d := c.of(kindDevices).byID[r.owner]; d != nil {
					items = append(items, item{r, source{ct.module, ct.itemType()}, d})
				}
			}
		}
	}
	return items
}
