package demo

import "net/http"

// summarySamples bounds the work per metric. Beyond it, healthy devices are
// summarized from a thinned series; planted ones are always exact.
const summarySamples = 2_000_000

type summary struct {
	ID      string   `json:"_id"`
	Name    string   `json:"name"`
	Parents []object `json:"parents"`
	Stats   object   `json:"stats"`
}

func (t *Tenant) summaries(c *call) reply {
	asked := c.query.Get("itemType")
	if asked != "" && !isItemType(asked) {
		return unknownComponent(asked)
	}
	w, err := t.parseWindow(c)
	if err != nil {
		return badRequest(err)
	}
	var class, itemType string
	module := c.params["module"]
	switch module {
	case "snmp":
		class, itemType = "devices", deviceItem
	case "http":
		class, itemType = endpointType.id(), endpointType.itemType()
	case "ping", "syslog":
		return errorPage(http.StatusInternalServerError)
	default:
		return serverError()
	}

	list := []summary{}
	if c.query.Get("properties") == "" && (asked == "" || asked == itemType) {
		items := itemsOf(c.company, c.company.of(kindDevices).ordered, module, itemType)
		stride := int64(len(items))*w.samples()/summarySamples + 1
		for _, it := range items {
			if s, ok := t.summary(it, w, stride); ok {
				list = append(list, s)
			}
		}
	}
	data := object{class: list}
	if module == "snmp" {
		data["company"] = object{"_id": c.company.id, "stats": object{}}
	}
	return t.withWindow(object{"data": data, "count": len(list), "combineMs": 12}, w)
}

// summary returns false for an item without samples in the window.
func (t *Tenant) summary(it item, w window, stride int64) (summary, bool) {
	if t.conditions[it.device.id] != healthy {
		stride = 1
	}
	times := t.sampleTimes(it, w, stride)
	if len(times) == 0 {
		return summary{}, false
	}
	s := summary{ID: it.id, Name: it.name, Parents: []object{}}
	if it.record != it.device {
		s.Parents = []object{{"_id": it.device.id, "name": it.device.name}}
	}
	for property := range shapes[it.source] {
		if property != propStatus {
			f := t.curve(it, property).over(times)
			s.Stats = setStat(s.Stats, property, object{"avg": f.Avg, "max": f.Max})
		}
	}
	return s, true
}
