package demo

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
)

// A query beyond these sizes is a 500, as it would exhaust the process.
const (
	maxRows    = 600_000
	maxSamples = 30_000_000
)

type row struct {
	ID           any    `json:"_id"` // a string, or a bucket's number
	Item         string `json:"item,omitempty"`
	Type         string `json:"type"`
	TimeMs       int64  `json:"timeMs"`
	Count        int    `json:"count,omitempty"`
	CountAggDocs int    `json:"countAggDocs,omitempty"`
	ParentID     string `json:"parentId,omitempty"`
	ParentName   string `json:"parentName,omitempty"`
	Stats        object `json:"stats,omitzero"`
}

func (t *Tenant) deviceSeries(c *call) reply {
	q, refusal := t.parseSeries(c)
	if refusal != nil {
		return *refusal
	}
	owner, device := t.findDevice(c.params["id"])
	if device == nil {
		return notFound()
	}
	id, single := c.params["item"]
	if id == device.id {
		q.itemType = deviceItem
	}
	items := itemsOf(owner, []*record{device}, q.module, q.itemType)
	if single {
		items = slices.DeleteFunc(items, func(it item) bool { return it.id != id })
	}
	return t.series(q, items)
}

func (t *Tenant) companySeries(c *call) reply {
	q, refusal := t.parseSeries(c)
	if refusal != nil {
		return *refusal
	}
	interval := c.query.Get("interval")
	if t.opts.Behaviour.CompanyMetricsDown || interval == "minute" || interval == "fiveMin" ||
		slices.ContainsFunc([]string{"lastMetric", "isMonitored", "minIntervals", "limit"}, c.query.Has) {
		return serverError()
	}
	return t.series(q, itemsOf(c.company, c.company.of(kindDevices).ordered, q.module, q.itemType))
}

// narrow keeps the items that have one of the properties. If none has, all
// stay: a wrong name yields every row, without values.
func (q seriesQuery) narrow(items []item) []item {
	items = slices.DeleteFunc(items, func(it item) bool { return q.monitoredOnly && it.unmonitored })
	having := slices.DeleteFunc(slices.Clone(items), func(it item) bool {
		return !slices.ContainsFunc(q.properties, func(property string) bool {
			_, ok := shapes[it.source][property]
			return ok
		})
	})
	if len(having) == 0 {
		return items
	}
	return having
}

func (t *Tenant) curves(it item, properties []string) map[string]curve {
	curves := map[string]curve{}
	for _, property := range properties {
		if c := t.curve(it, property); c != nil {
			curves[property] = c
		}
	}
	return curves
}

func (t *Tenant) series(q seriesQuery, items []item) reply {
	items = q.narrow(items)
	if int64(len(items))*q.samples() > maxSamples {
		return serverError()
	}
	rowType := "standard"
	rowsOf := t.standardRows
	if q.aggregate && !q.lastMetric {
		rowType = "minMaxAvg"
		rowsOf = t.aggregatedRows
	}
	rows := []row{}
	for _, it := range items {
		rows = append(rows, rowsOf(q, it)...)
		if len(rows) > maxRows {
			return serverError()
		}
	}
	return t.withWindow(q.envelope(rowType, rows), q.window)
}

func (t *Tenant) standardRows(q seriesQuery, it item) []row {
	times := t.sampleTimes(it, q.window, 1)
	curves := t.curves(it, q.properties)
	if q.lastMetric {
		times = times[max(0, len(times)-1):]
	}
	rows := make([]row, len(times))
	for i, ms := range times {
		stats := emptyStats(q.properties)
		for property, c := range curves {
			if property == propStatus {
				stats = setStat(stats, property, object{"status": c(ms), "text": "up"})
			} else {
				stats = setStat(stats, property, c(ms))
			}
		}
		id := objectID(t.opts.Seed, it.id, int(ms/sampleMs))
		rows[i] = row{ID: id, Item: it.id, Type: it.source.itemType, TimeMs: ms, Stats: stats}
	}
	return rows
}

func (t *Tenant) aggregatedRows(q seriesQuery, it item) []row {
	var rows []row
	curves := t.curves(it, q.properties)
	for _, b := range q.buckets(t.sampleTimes(it, q.window, 1)) {
		r := row{
			ID: b.number, Item: it.id, Type: it.source.itemType, TimeMs: q.bucketStart(b.number),
			Count: len(b.times), CountAggDocs: len(b.times), Stats: emptyStats(q.properties),
		}
		if it.record != it.device {
			r.ParentID, r.ParentName = it.device.id, it.device.name
		}
		for property, c := range curves {
			r.Stats = setStat(r.Stats, property, c.over(b.times))
		}
		rows = append(rows, r)
	}
	return rows
}

// emptyStats returns the stats of a row without values: {"Rate":{}} for a name
// in the Rate group, {} for one in any other, and nothing for a bare word.
func emptyStats(properties []string) object {
	var stats object
	for _, property := range properties {
		group, _, dotted := strings.Cut(property, ".")
		if dotted && stats == nil {
			stats = object{}
		}
		if dotted && group == "Rate" {
			stats[group] = object{}
		}
	}
	return stats
}

// setStat stores a value at stats.Group.metric, making stats if it is nil.
func setStat(stats object, property string, value any) object {
	if stats == nil {
		stats = object{}
	}
	group, metric, dotted := strings.Cut(property, ".")
	if !dotted {
		stats[property] = value
	} else if members, ok := stats[group].(object); ok {
		members[metric] = value
	} else {
		stats[group] = object{metric: value}
	}
	return stats
}

// envelope shuffles the rows, applies the limit and wraps them.
func (q seriesQuery) envelope(rowType string, rows []row) object {
	for i := len(rows) - 1; i > 0; i-- {
		j := pick(uint64(i), i+1)
		rows[i], rows[j] = rows[j], rows[i]
	}
	return object{
		"data": firstN(rows, q.limit), "type": rowType,
		"timeInterval": q.bucketMs, "timeIncrement": sampleMs, "preQueryMs": 4, "queryMs": 31,
	}
}

func (t *Tenant) summarize(c *call) reply {
	q, refusal := t.parseSeries(c)
	if refusal != nil {
		return *refusal
	}
	if !t.opts.Behaviour.SummarizeAnswers {
		return reply{hang: true}
	}
	sum := c.query.Get("sum")
	if !slices.Contains([]string{"", "min", "max", "avg"}, sum) {
		return failure(http.StatusBadRequest, "sum must be min, max or avg")
	}
	items := q.narrow(itemsOf(c.company, c.company.of(kindDevices).ordered, q.module, q.itemType))
	if int64(len(items))*q.samples() > maxSamples {
		return serverError()
	}
	body := q.envelope("summed", t.summedRows(q, items, sum))
	body["components"] = len(items)
	return t.withWindow(body, q.window)
}

func (t *Tenant) summedRows(q seriesQuery, items []item, sum string) []row {
	type total struct {
		items, samples int
		sums, terms    map[string]float64
	}
	totals := map[int64]*total{}
	for _, it := range items {
		curves := t.curves(it, q.properties)
		for _, b := range q.buckets(t.sampleTimes(it, q.window, 1)) {
			if totals[b.number] == nil {
				totals[b.number] = &total{sums: map[string]float64{}, terms: map[string]float64{}}
			}
			running := totals[b.number]
			running.items++
			running.samples += len(b.times)
			for property, c := range curves {
				running.sums[property] += c.over(b.times).named(sum)
				running.terms[property]++
			}
		}
	}
	rows := []row{}
	for number, all := range totals {
		stats := emptyStats(q.properties)
		for property, value := range all.sums {
			if sum == "" {
				value /= all.terms[property]
			}
			stats = setStat(stats, property, object{"sum": value})
		}
		rows = append(rows, row{
			ID: number, Type: items[0].source.itemType, TimeMs: q.bucketStart(number),
			Count: all.items, CountAggDocs: all.samples, Stats: stats,
		})
	}
	slices.SortFunc(rows, func(a, b row) int { return cmp.Compare(a.TimeMs, b.TimeMs) })
	return rows
}

func (f figures) named(name string) float64 {
	switch name {
	case "min":
		return f.Min
	case "max":
		return f.Max
	default:
		return f.Avg
	}
}
