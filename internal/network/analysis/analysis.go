// Package analysis reads one metric on a few devices, and says what each series shows.
package analysis

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/gather"
	"github.com/lumics-mcp/lumics-mcp/internal/base/remedy"
	"github.com/lumics-mcp/lumics-mcp/internal/base/role"
	"github.com/lumics-mcp/lumics-mcp/internal/base/series"
	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/network/stats"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/metrics"
)

// points gives a day by the minute, and a month by the half hour.
const points = 1440

type Question struct {
	// Devices are ids, names or addresses. Item is a component's id or name, or empty for the device itself.
	Devices                []string
	Module, Property, Item string
	Window                 when.Window
	// direction holds a second read of a link to that of the first.
	direction string
}

func (q Question) ofDevice() bool { return strings.TrimSpace(q.Item) == "" }

type Device struct {
	// Name is unique among the devices of a question. Item is the component's name, if there is one.
	ID, Name, Item string
	Samples        []stats.Sample
	Traffic        []Direction
	// Direction is in or out where Samples are of a link's busier direction.
	Direction string
	stats.Result
	// now is the window's end.
	now         time.Time
	step        time.Duration
	itemID      string
	lacksMetric bool
}

// Analyze leaves out, with a caveat, the devices that fail, unless all do.
func Analyze(ctx context.Context, company *estate.Company, q Question) ([]Device, error) {
	if len(q.Devices) == 0 {
		return nil, fault.Invalid("deviceIds names no device.")
	}
	report := gather.Each(ctx, q.Devices, gather.Options{}, func(ctx context.Context, reference string) (Device, error) {
		return analyzeDevice(ctx, company, reference, q)
	})
	missed := report.Missed()
	if len(missed) == len(report) {
		return nil, missed[0].Why()
	}
	for _, miss := range missed {
		caveat.Add(ctx, caveat.Unread.About(miss.Item, "%s is left out: %v", words.Clip(miss.Item, 60), fault.From(miss.Why())).Because(miss.Why()))
	}
	var devices []Device
	named := map[string]int{}
	for _, device := range report.Values() {
		if !slices.ContainsFunc(devices, func(d Device) bool { return d.ID == device.ID }) {
			devices = append(devices, device)
			named[device.Name]++
		}
	}
	for i, device := range devices {
		if named[device.Name] > 1 {
			devices[i].Name += " (" + device.ID + ")"
		}
		for j := range device.Traffic {
			device.Traffic[j].Name = devices[i].Name
		}
		devices[i].addCaveats(ctx)
	}
	return devices, nil
}

func (q Question) request() metrics.Request {
	request := metrics.Request{
		Module: q.Module, Properties: []string{q.Property}, Window: q.Window,
		DataPoints: min(max(int(q.Window.Length()/time.Minute), metrics.DefaultDataPoints), points),
	}
	if q.ofDevice() {
		request.ItemType = estate.DeviceItem
	}
	return request
}

func analyzeDevice(ctx context.Context, company *estate.Company, reference string, q Question) (Device, error) {
	owned, err := company.Device(ctx, reference)
	if err != nil {
		return Device{}, err
	}
	device, err := q.readInAnyModule(ctx, company, owned)
	if err != nil {
		return device, err
	}
	device.judge(q.Window)
	reread := func(window when.Window) (Device, error) {
		quiet, _ := caveat.Collect(ctx)
		again := q
		again.Window, again.Item, again.direction = window, device.itemID, device.Direction
		return again.read(quiet, company, owned)
	}
	device.sharpenEnd(ctx, q.Window, reread)
	device.settleOpening(ctx, q.Window, reread)
	return device, nil
}

func (d *Device) judge(window when.Window) {
	// A metric that the item lacks is not a gap in its polling.
	if !d.lacksMetric {
		d.Result = stats.Analyze(d.Samples, window)
		// A bucket stands at its start, and its mean is of its middle.
		d.Trend.Over.To = d.Trend.Over.To.Add(d.step / 2)
	}
}

// readInAnyModule settles the module of a question that names none: SNMP, or else another that has the metric.
func (q *Question) readInAnyModule(call context.Context, company *estate.Company, owned estate.Owned) (Device, error) {
	if q.Module != "" {
		return q.read(call, company, owned)
	}
	q.Module = metrics.SNMP
	ctx, said := caveat.Collect(call)
	device, err := q.read(ctx, company, owned)
	modules := metrics.Modules(owned.Record)
	if q.ofDevice() && (device.lacksMetric || !slices.Contains(modules, metrics.SNMP)) {
		quiet, _ := caveat.Collect(call)
		others := slices.DeleteFunc(modules, func(module string) bool { return module == metrics.SNMP })
		if v, _, err := metrics.FindMetric(quiet, company, others, estate.DeviceItem, q.Property); err == nil {
			q.Module = v.Module
			caveat.Add(call, caveat.Method.About("moduleType", "moduleType was taken as %s, which has this metric.", q.Module))
			return q.read(call, company, owned)
		}
	}
	for _, c := range said() {
		caveat.Add(call, c)
	}
	return device, err
}

// read gives a device with its samples, not yet judged.
func (q Question) read(ctx context.Context, company *estate.Company, owned estate.Owned) (_ Device, err error) {
	request := q.request()
	if q.ofEitherDirection() {
		if request.Properties, err = trafficNames(ctx, company, owned, q.Module); err != nil {
			return Device{}, err
		}
	}
	read, err := metrics.DeviceSeries(ctx, company, owned, q.Item, request)
	if err != nil {
		return Device{}, err
	}
	device := Device{ID: owned.ID(), Name: cmp.Or(owned.Text("name"), owned.ID()), lacksMetric: read.LacksMetrics()}
	if device.lacksMetric && q.ofEitherDirection() {
		return device, fault.Invalid("%s has no traffic. Give an interface as itemId, or another metric as property;", strings.TrimSpace(device.Name+" "+words.Clip(q.Item, 100))).Advising(remedy.FindMetric, "")
	}
	if len(read.Tracks) > 1 {
		return device, fault.New(fault.Ambiguous, "%s has %d items with this metric.", device.Name, len(read.Tracks)).Advising(remedy.ListItems, "")
	}
	for _, track := range read.Tracks {
		device.Samples = numericSamples(track, read.Properties[0])
		if len(device.Samples) == 0 && !q.ofEitherDirection() {
			return device, fault.Invalid("%s is not a number on %s, so it has no statistics.", words.Clip(q.Property, 100), device.Name).Advising(remedy.ReadSeries, "")
		}
		isTrip := role.Of(q.Module, track.Type, read.Properties[0], company.MetricRoles()).Role == role.RoundTrip
		if isTrip && slices.ContainsFunc(device.Samples, func(s stats.Sample) bool { return s.Min == 0 }) {
			caveat.Add(ctx, caveat.Method.About(device.ID, "%s has round trips of 0, which may be pings with no reply and not fast ones. They lower its figures: look at its packet loss.", device.Name))
		}
		device.step = track.Step(0)
		device.now = q.Window.To
		if track.Item != device.ID {
			device.Item, device.itemID = cmp.Or(track.Name, track.Item), track.Item
			if err := device.addTraffic(ctx, company, owned, q, track, read.Properties); err != nil {
				return device, err
			}
		}
	}
	return device, nil
}

// numericSamples reads plain and rolled-up values alike.
func numericSamples(track series.Track, property string) (samples []stats.Sample) {
	for _, point := range track.Points {
		mean, ok := point.Figure(property, "avg")
		sample := stats.Sample{At: point.At, Mean: mean, Min: mean, Max: mean, Count: point.Count}
		if low, has := point.Number(property + ".min"); has {
			sample.Min = min(low, mean)
		}
		if high, has := point.Number(property + ".max"); has {
			sample.Max = max(high, mean)
		}
		if ok && !math.IsInf(sample.Min, 0) && !math.IsInf(sample.Max, 0) {
			samples = append(samples, sample)
		}
	}
	return samples
}
