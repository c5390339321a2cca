package demo

import (
	"bytes"
	"cmp"
	"fmt"
	"iter"
	"maps"
	"net/http"
	"slices"
)

// maxRows is the most rows that a query may go through. More is a 500, as it would exhaust the process.
const maxRows = 600_000

func (t *Tenant) deviceSeries(c *call) reply {
	q, refusal := t.parseSeries(c)
	if refusal != nil {
		return *refusal
	}
	owner, device := t.findDevice(c.params["id"])
	if device == nil || !t.sees(c.user, owner.id) {
		return notFound()
	}
	id, single := c.params["item"]
	if id == device.id {
		q.itemType = deviceItem
	}
	items := slices.DeleteFunc(slices.Collect(t.itemsOf(owner, []*record{device}, q.module, q.itemType)), func(it item) bool {
		if single {
			return it.id != id
		}
		return it.part == nil && t.opts.Behaviour.DeviceNeedsItemRoute
	})
	return t.series(q, slices.Values(items))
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
	return t.series(q, t.itemsOf(c.company, c.company.of(kindDevices).ordered, q.module, q.itemType))
}

// reader is the metrics that a query wants of one item.
type reader struct {
	item
	line    *timeline
	metrics []*metric
	signals []signal
}

// readers yields a reader for each item, which is good until the next.
func (t *Tenant) readers(items iter.Seq[item], now int64, choose func(*source) []*metric) iter.Seq[*reader] {
	return func(yield func(*reader) bool) {
		r := &reader{line: new(timeline)}
		for it := range items {
			if it.source != r.source {
				r.metrics = choose(it.source)
			}
			r.item, *r.line, r.signals = it, t.timelineOf(it, now), r.signals[:0]
			for _, m := range r.metrics {
				r.signals = append(r.signals, t.signalOf(it, r.line, m))
			}
			if !yield(r) {
				return
			}
		}
	}
}

// series gives every item its rows, whether or not it has any of the properties.
func (t *Tenant) series(q seriesQuery, items iter.Seq[item]) reply {
	rowType, rowsOf := "standard", t.standardRows
	if q.rolledUp {
		rowType, rowsOf = "minMaxAvg", t.rolledUpRows
	}
	choose := func(src *source) []*metric {
		if q.rolledUp && t.opts.Behaviour.RollUpDropsStatus {
			return withoutStatuses(t.selected(src, q.properties))
		}
		return t.selected(src, q.properties)
	}
	var rows [][]byte
	for r := range t.readers(items, q.now, choose) {
		if q.monitoredOnly && r.unmonitored {
			continue
		}
		t.keepStored(r.line, q)
		rows = append(rows, rowsOf(q, r)...)
		if len(rows) > maxRows {
			return serverError()
		}
	}
	return t.envelope(q, rows, object{"type": rowType})
}

func (t *Tenant) standardRows(q seriesQuery, r *reader) [][]byte {
	runs := r.line.sampled(q.from, q.to)
	if q.lastMetric && len(runs) > 0 {
		runs = []run{only(runs[len(runs)-1].to - 1)}
	}
	var rows [][]byte
	empty := emptyStats(q.properties)
	for _, polls := range runs {
		for poll := polls.from; poll < polls.to; poll++ {
			b := fmt.Appendf(make([]byte, 0, 192), `{"_id":"%s","item":"%s","type":"%s","timeMs":%d`,
				t.sampleID(r, poll), r.id, r.source.itemType, r.line.timeOf(poll))
			b = appendStats(b, r.metrics, empty, func(b []byte, i int) []byte { return t.appendPoll(b, &r.signals[i], poll) })
			rows = append(rows, append(b, '}'))
		}
	}
	return rows
}

// rolledUpRows gives a bucket the status of its last poll.
func (t *Tenant) rolledUpRows(q seriesQuery, r *reader) [][]byte {
	var rows [][]byte
	empty := emptyStats(q.properties)
	for number, runs := range q.buckets(r.line) {
		count := countOf(runs)
		b := fmt.Appendf(make([]byte, 0, 256), `{"_id":%d,"item":"%s","type":"%s","timeMs":%d,"count":%d,"countAggDocs":%d`,
			number, r.id, r.source.itemType, q.bucketStart(number), count, count)
		if r.part != nil {
			b = appendText(fmt.Appendf(b, `,"parentId":"%s","parentName":`, r.device.id), r.device.name)
		}
		b = appendStats(b, r.metrics, empty, func(b []byte, i int) []byte {
			if r.metrics[i].statuses != nil {
				return t.appendPoll(b, &r.signals[i], runs[len(runs)-1].to-1)
			}
			return t.appendFigures(b, r.signals[i].over(runs...), "avg", "min", "max")
		})
		rows = append(rows, append(b, '}'))
	}
	return rows
}

func countOf(runs []run) (n int64) {
	for _, r := range runs {
		n += r.count()
	}
	return n
}

// envelope shuffles the rows, applies the limit and wraps them.
func (t *Tenant) envelope(q seriesQuery, rows [][]byte, rest object) reply {
	for i := len(rows) - 1; i > 0; i-- {
		j := pick(uint64(i), i+1)
		rows[i], rows[j] = rows[j], rows[i]
	}
	maps.Copy(rest, object{"timeInterval": q.bucketMs, "timeIncrement": q.stepMs, "preQueryMs": 4, "queryMs": 31})
	return t.withData(slices.Concat([]byte("["), bytes.Join(firstN(rows, q.limit), []byte(",")), []byte("]")), rest, q.window)
}

// total is one bucket of summarize.
type total struct {
	items, polls int64
	figures      map[string]figures // by metric, over the items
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
	totals, metrics := map[int64]*total{}, map[string]*metric{}
	itemType, components, work := q.itemType, 0, 0
	items := t.itemsOf(c.company, c.company.of(kindDevices).ordered, q.module, q.itemType)
	for r := range t.readers(items, q.now, func(src *source) []*metric { return withoutStatuses(t.selected(src, q.properties)) }) {
		if q.monitoredOnly && r.unmonitored {
			continue
		}
		components++
		itemType = cmp.Or(itemType, r.source.itemType)
		for number, runs := range q.buckets(r.line) {
			if totals[number] == nil {
				totals[number] = &total{figures: map[string]figures{}}
			}
			running := totals[number]
			running.items++
			running.polls += countOf(runs)
			for i, m := range r.metrics {
				metrics[m.name] = m
				running.figures[m.name] = running.figures[m.name].then(level(r.signals[i].over(runs...).named(sum), 1))
			}
			work++
		}
		if work > 10*maxRows {
			return serverError()
		}
	}
	var rows [][]byte
	for _, number := range slices.Sorted(maps.Keys(totals)) {
		all := totals[number]
		var present []*metric
		for _, name := range slices.Sorted(maps.Keys(all.figures)) {
			present = append(present, metrics[name])
		}
		b := fmt.Appendf(nil, `{"_id":%d,"type":"%s","timeMs":%d,"count":%d,"countAggDocs":%d`, number, itemType, q.bucketStart(number), all.items, all.polls)
		b = appendStats(b, present, emptyStats(q.properties), func(b []byte, i int) []byte {
			f := all.figures[present[i].name]
			if sum == "" {
				f.sum /= float64(f.count)
			}
			return append(t.appendFigure(append(b, `{"sum":`...), f.sum), '}')
		})
		rows = append(rows, append(b, '}'))
	}
	return t.envelope(q, rows, object{"type": "summed", "components": components})
}
