package metrics

import (
	"strings"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/series"
)

// Reading is an item's latest sample.
type Reading struct {
	Item, Type string
	// Device is empty if the reply did not say.
	Device string
	series.Point
}

// Status is a component's own word on its state. The zero Status is none.
type Status struct{ Level, Text string }

func (s Status) OK() bool { return strings.EqualFold(s.Level, "ok") }

// Status gives the value of a property in the group "status".
func (r Reading) Status(property string) (s Status) {
	for _, value := range r.Values {
		switch value.Column {
		case property + ".status":
			s.Level = value.Text
		case property + ".text":
			s.Text = value.Text
		}
	}
	return s
}

// readingsIn keeps each item's last row, even one without values.
func readingsIn(reply record.Record, device string) (readings []Reading) {
	latest := map[string]int{}
	reply.Get("data").ForEach(func(_, row record.Value) bool {
		item, at := strings.Clone(record.IDOf(row.Get("item"))), time.UnixMilli(row.Get("timeMs").Int())
		if _, seen := latest[item]; !seen {
			latest[item], readings = len(readings), append(readings, Reading{Item: item, Type: strings.Clone(row.Get("type").Str), Device: device})
		}
		if r := &readings[latest[item]]; !at.Before(r.At) {
			r.Point = series.Point{At: at, Values: flatten("", row.Get("stats"), nil)}
		}
		return true
	})
	return readings
}
