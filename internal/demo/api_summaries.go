package demo

import (
	"cmp"
	"net/http"
	"slices"
)

func (t *Tenant) summaries(c *call) reply {
	asked := c.query.Get("itemType")
	if asked != "" && !t.catalog().itemTypes[asked] {
		return unknownComponent(asked)
	}
	w, err := t.parseWindow(c)
	if err != nil {
		return badRequest(err)
	}
	if t.opts.Behaviour.SummariesSnap {
		w = w.widened(summaryStep(w))
	}
	var class, usual string
	module := c.params["module"]
	switch module {
	case "snmp":
		class, usual = "devices", deviceItem
	case "http":
		class, usual = endpointType.id(), endpointType.itemType()
	case "ping", "syslog":
		return errorPage(http.StatusInternalServerError)
	default:
		return serverError()
	}
	itemType := cmp.Or(asked, usual)
	served := itemType == usual
	at := slices.IndexFunc(t.sources, func(s *source) bool { return s.module == module && s.itemType == itemType })
	if !served && at >= 0 && itemType != deviceItem && !t.opts.Behaviour.SummariesOmitComponents {
		class, served = t.sources[at].component.id(), true
	}

	data, count := append(appendKey([]byte("{"), class), '['), 0
	if served && c.query.Get("properties") == "" {
		items := t.itemsOf(c.company, c.company.of(kindDevices).ordered, module, itemType)
		for r := range t.readers(items, w.now, func(src *source) []*metric { return withoutStatuses(src.metrics) }) {
			runs := r.line.sampled(w.from, w.to)
			if len(runs) == 0 {
				continue
			}
			if count > 0 {
				data = append(data, ',')
			}
			if cap(data)-len(data) < 1024 {
				data = slices.Grow(data, len(data)) // append grows large slices by only a quarter
			}
			data = t.appendSummary(data, r, runs)
			count++
		}
	}
	data = append(data, ']')
	if module == "snmp" {
		data = append(data, `,"company":{"_id":"`+c.company.id+`","stats":{}}`...)
	}
	return t.withData(append(data, '}'), object{"count": count, "combineMs": 12}, w)
}

// summaryStep is the roll-up from which a window is served under SummariesSnap.
func summaryStep(w window) int64 {
	if w.to-w.from > weekMs || w.now-w.from > 14*dayMs {
		return dayMs
	}
	return hourMs
}

func (t *Tenant) appendSummary(b []byte, r *reader, runs []run) []byte {
	b = appendText(append(b, `{"_id":`...), r.id)
	if r.name != "" {
		b = appendText(append(b, `,"name":`...), r.name)
	}
	switch parents := t.opts.Behaviour.Parents; {
	case r.part == nil || parents == NoParents:
		b = append(b, `,"parents":[]`...)
	case parents == ParentIDs:
		b = append(appendText(append(b, `,"parents":[`...), r.device.id), ']')
	default:
		b = appendText(append(b, `,"parents":[{"_id":`...), r.device.id)
		b = append(appendText(append(b, `,"name":`...), r.device.name), "}]"...)
	}
	b = appendStats(b, r.metrics, "", func(b []byte, i int) []byte {
		return t.appendFigures(b, r.signals[i].over(runs...), "avg", "max")
	})
	return append(b, '}')
}
