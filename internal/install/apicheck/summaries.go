package apicheck

import (
	"context"
	"maps"
	"net/url"
	"slices"

	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/lumics"
)

// summarized returns the devices in the summaries.
func (c *checker) summarized(ctx context.Context, query url.Values) ([]record.Value, reply) {
	r := c.get(ctx, lumics.Summaries(c.company, module, query))
	return elements(r.body.Get("data.devices")), r
}

// metricOf returns a Group.metric for which a summary has an avg and a max, or "".
func metricOf(item record.Value) string {
	stats := item.Get("stats").Map()
	for _, group := range slices.Sorted(maps.Keys(stats)) {
		metrics := stats[group].Map()
		for _, metric := range slices.Sorted(maps.Keys(metrics)) {
			if figures := metrics[metric]; figures.Get("avg").Exists() && figures.Get("max").Exists() {
				return group + "." + metric
			}
		}
	}
	return ""
}

func hasMetric(item record.Value) bool { return idOf(item) != "" && metricOf(item) != "" }

func (c *checker) summariesShape(ctx context.Context) Finding {
	items, r := c.summarized(ctx, nil)
	switch {
	case r.failed():
		return couldNotRead("the summaries", r)
	case !r.body.Get("data").IsObject():
		return Differs.because("data is not an object")
	case len(items) == 0 && r.body.Get("count").Int() > 0:
		return Differs.because("the reply counts items, but has none under devices")
	case len(items) == 0:
		return Unsettled.because("no device has an snmp summary")
	}
	n := count(items, hasMetric)
	return holdsIf(n > 0).because("%d of %d devices have an id and a metric with avg and max", n, len(items))
}

func (c *checker) summariesProperties(ctx context.Context) Finding {
	items, r := c.summarized(ctx, nil)
	if r.failed() {
		return couldNotRead("the summaries", r)
	}
	at := slices.IndexFunc(items, hasMetric)
	if at < 0 {
		return Unsettled.because("no summary names a metric")
	}
	metric := metricOf(items[at])
	kept, r := c.summarized(ctx, url.Values{"properties": {metric}})
	if r.failed() {
		return couldNotRead("the summaries with properties", r)
	}
	having := count(items, func(item record.Value) bool { return record.At(item.Get("stats"), metric).Exists() })
	return holdsIf(len(kept) < having).because("a metric that %d of %d devices have left %d", having, len(items), len(kept))
}
