package demo

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

// window is [from, to) in epoch milliseconds, and the time of the request.
type window struct{ from, to, now int64 }

func (t *Tenant) parseWindow(c *call) (window, error) {
	const latest = 1 << 47 // keeps the arithmetic on times from overflowing
	now := t.opts.Now().UnixMilli()
	to, toErr := c.number("toMs", now)
	from, fromErr := c.number("fromMs", to-time.Hour.Milliseconds())
	if err := cmp.Or(toErr, fromErr); err != nil {
		return window{}, err
	}
	if from >= to || to > latest {
		return window{}, errors.New("invalid time range")
	}
	return window{from, to, now}, nil
}

// samples returns how many samples an item can have in the window.
func (w window) samples() int64 {
	return max(0, min(w.to, w.now)-max(w.from, w.now-history.Milliseconds()))/sampleMs + 1
}

// withWindow adds the echo of the window to a reply.
func (t *Tenant) withWindow(body object, w window) reply {
	if !t.opts.Behaviour.OmitWindowEcho {
		body["fromMs"], body["toMs"] = w.from, w.to
		body["from"], body["to"] = stamp(time.UnixMilli(w.from)), stamp(time.UnixMilli(w.to))
	}
	return answer(body)
}

// seriesQuery is the query of the four series routes.
type seriesQuery struct {
	window
	module, itemType string
	properties       []string
	bucketMs         float64
	limit            int64

	aggregate, lastMetric, monitoredOnly bool
}

var (
	moduleKeys = []string{"ping", "snmp", "http", "syslog", "deviceConfigs"}
	intervals  = map[string]time.Duration{"": sampleEvery, "minute": sampleEvery, "fiveMin": sampleEvery, "hour": time.Hour, "day": day}
)

// parseSeries returns the query, or the reply that refuses it.
func (t *Tenant) parseSeries(c *call) (seriesQuery, *reply) {
	q := seriesQuery{
		itemType: c.query.Get("itemType"), aggregate: c.flag("aggregate"),
		lastMetric: c.flag("lastMetric"), monitoredOnly: c.flag("isMonitored"),
	}
	if q.itemType != "" && !isItemType(q.itemType) {
		return q, new(unknownComponent(q.itemType))
	}
	if err := t.readSeries(c, &q); err != nil {
		return q, new(badRequest(err))
	}
	return q, nil
}

func (t *Tenant) readSeries(c *call, q *seriesQuery) error {
	if c.query.Get("properties") == "" {
		return errors.New("must supply required parameter properties")
	}
	q.properties = strings.Split(c.query.Get("properties"), ",")

	at := slices.IndexFunc(moduleKeys, func(key string) bool {
		if t.opts.Behaviour.ModuleByValue {
			key = moduleValue(key)
		}
		return key == c.params["module"]
	})
	if at < 0 {
		return fmt.Errorf("unknown module %s", c.params["module"])
	}
	q.module = moduleKeys[at]

	points, pointsErr := c.number("dataPoints", 0)
	points, widthErr := c.number("width", points)
	limit, limitErr := c.number("limit", 0)
	w, windowErr := t.parseWindow(c)
	if err := cmp.Or(pointsErr, widthErr, limitErr, windowErr); err != nil {
		return err
	}
	if points == 0 {
		return errors.New("must supply dataPoints or width")
	}
	interval, ok := intervals[c.query.Get("interval")]
	if !ok {
		return errors.New("interval must be minute, fiveMin, hour or day")
	}
	step := interval.Milliseconds()
	if c.flag("alignTimeRange") {
		w.from, w.to = w.from/step*step, (w.to+step-1)/step*step
	}
	q.window = w
	q.limit = limit
	q.bucketMs = max(float64(w.to-w.from)/float64(points), 1)
	if interval > sampleEvery {
		q.bucketMs = max(q.bucketMs, float64(step))
	}
	return nil
}

// bucket is the samples that one aggregated row covers.
type bucket struct {
	number int64
	times  []int64
}

// buckets splits ascending times, and so leaves out the empty buckets.
func (q seriesQuery) buckets(times []int64) []bucket {
	var list []bucket
	numberOf := func(ms int64) int64 { return int64(float64(ms-q.from) / q.bucketMs) }
	for len(times) > 0 {
		number := numberOf(times[0])
		n := 1
		for n < len(times) && numberOf(times[n]) == number {
			n++
		}
		list = append(list, bucket{number, times[:n]})
		times = times[n:]
	}
	return list
}

func (q seriesQuery) bucketStart(number int64) int64 {
	return q.from + int64(float64(number)*q.bucketMs)
}
