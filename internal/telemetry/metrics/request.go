// Package metrics speaks to Lumics's metric routes, and finds the names that a tenant has.
package metrics

import (
	"cmp"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/series"
)

// The modules and the metrics that every tenant seen so far has.
const (
	SNMP   = "snmp"
	Ping   = "ping"
	HTTP   = "http"
	CPU    = "Calculated.cpu"
	Memory = "Calculated.mem"
	Uptime = "TimeTicks.sysUpTime"
)

// DefaultDataPoints is how many points a series has unless more or fewer are asked for.
const DefaultDataPoints = 60

// Request asks for a series. Its zero and nil options are not sent.
type Request struct {
	Module     string
	Properties []string
	Window     when.Window
	ItemType   string
	DataPoints int
	Interval   string
	// Sum is the figure of each item that summarize adds up.
	Sum                                                string
	MinIntervals, Limit                                *int
	Aggregate, AlignTimeRange, LastMetric, IsMonitored *bool
}

// PropertyNames cleans metric names. One copied from a result may carry "stats." or a figure such as ".avg".
func PropertyNames(given []string) (names []string) {
	for _, name := range given {
		name = strings.TrimPrefix(strings.TrimSpace(name), "stats.")
		if strings.Count(name, ".") > 1 {
			name, _ = series.SplitFigure(name)
		}
		if name != "" && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

func isTrue(option *bool) bool { return option != nil && *option }

func (r Request) check() error {
	if len(r.Properties) == 0 {
		return fault.Invalid("properties names no metric. Give one such as Calculated.cpu.")
	}
	return nil
}

func (r Request) query() url.Values {
	query := windowQuery(r.Window)
	query.Set("properties", strings.Join(r.Properties, ","))
	query.Set("dataPoints", strconv.Itoa(cmp.Or(r.DataPoints, DefaultDataPoints)))
	if r.Aggregate == nil && !isTrue(r.LastMetric) {
		r.Aggregate = new(true)
	}
	for name, value := range map[string]string{"itemType": r.ItemType, "interval": r.Interval, "sum": r.Sum} {
		if value != "" {
			query.Set(name, value)
		}
	}
	for name, value := range map[string]*int{"minIntervals": r.MinIntervals, "limit": r.Limit} {
		if value != nil {
			query.Set(name, strconv.Itoa(*value))
		}
	}
	for name, value := range map[string]*bool{"aggregate": r.Aggregate, "alignTimeRange": r.AlignTimeRange, "isMonitored": r.IsMonitored} {
		if value != nil {
			query.Set(name, strconv.FormatBool(*value))
		}
	}
	// The company routes fail on this parameter's mere presence, and false is its default.
	if isTrue(r.LastMetric) {
		query.Set("lastMetric", "true")
	}
	return query
}

const day = 24 * time.Hour

func windowQuery(w when.Window) url.Values {
	return url.Values{"fromMs": {strconv.FormatInt(w.From.UnixMilli(), 10)}, "toMs": {strconv.FormatInt(w.To.UnixMilli(), 10)}}
}
