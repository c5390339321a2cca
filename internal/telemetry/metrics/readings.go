package metrics

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/gather"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/base/series"
	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
)

// recent is how far back a latest sample is sought on the company route, which sends them all.
const recent = 20 * time.Minute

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

// Number gives a metric's value. A status is 1 if it is up, and otherwise 2, as in IF-MIB.
func (r Reading) Number(property string) (float64, bool) {
	if !IsStatus(property) {
		return r.Figure(property, "max")
	}
	status := r.Status(property)
	if status.OK() && !strings.EqualFold(status.Text, "down") {
		return 1, true
	}
	return 2, status.Level != ""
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

func lastReadings(ctx context.Context, device estate.Owned, module, item string, properties []string, until time.Time) ([]Reading, error) {
	until = until.Truncate(time.Second)
	reply, err := DeviceReply(ctx, device, item, Request{Module: module, Properties: properties, Window: when.Window{From: until.Add(-time.Hour), To: until}, LastMetric: new(true)})
	return readingsIn(reply, device.ID()), err
}

// Latest reads the last sample before a time of every component of some devices, in their order, as far as time and most allow.
func Latest(ctx context.Context, devices []estate.Owned, module string, properties []string, until time.Time, most int) (byItem map[string]Reading, covered int) {
	byItem = map[string]Reading{}
	report := gather.Each(ctx, devices, gather.Options{Most: most, GiveUpAfter: giveUpAfter, Progress: "Read the states of %d of %d devices"}, func(ctx context.Context, device estate.Owned) ([]Reading, error) {
		return lastReadings(ctx, device, module, "", properties, until)
	})
	for _, reading := range slices.Concat(report.Values()...) {
		byItem[reading.Item] = reading
	}
	return byItem, len(report.Values())
}

// LatestOfCompany is Latest for one type by the company route, which cannot be asked for the last sample alone.
func LatestOfCompany(ctx context.Context, company *estate.Company, module, itemType string, properties []string, until time.Time) ([]Reading, error) {
	request := Request{Module: module, ItemType: itemType, Properties: properties, Window: when.Window{From: until.Add(-recent), To: until}, DataPoints: 1, Aggregate: new(false)}
	reply, err := company.Series(ctx, estate.SeriesRoute{Module: module}, request.query())
	return readingsIn(reply, ""), err
}
