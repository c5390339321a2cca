package tools

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/remedy"
	"github.com/lumics-mcp/lumics-mcp/internal/base/task"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/network/metrics"
	"github.com/lumics-mcp/lumics-mcp/internal/network/stats"
)

// analyzedDevice is what one device's series shows.
type analyzedDevice struct {
	// name is unique among the devices of a call. item is the component's name, if there is one.
	id, name, item string
	samples        []stats.Sample
	stats.Result
}

// analyzeDevices leaves out, with a doubt, the devices that fail, unless all do.
func analyzeDevices(ctx context.Context, company *estate.Company, args analyzeArgs, request metrics.Request) ([]analyzedDevice, error) {
	count := len(args.DeviceIDs)
	if count == 0 {
		return nil, fault.Invalid("deviceIds names no device.")
	}
	all, failures := make([]analyzedDevice, count), make([]error, count)
	task.Each(count, count, func(i int) {
		all[i], failures[i] = analyzeDevice(ctx, company, args.DeviceIDs[i], args.ItemID, request)
	})
	if !slices.Contains(failures, nil) {
		return nil, failures[0]
	}
	var devices []analyzedDevice
	named := map[string]int{}
	for i, device := range all {
		if failures[i] != nil {
			caveat.Add(ctx, caveat.Unread.About(args.DeviceIDs[i], "%s is left out: %v", words.Clip(args.DeviceIDs[i], 60), fault.From(failures[i])).Because(failures[i]))
		} else if !slices.ContainsFunc(devices, func(d analyzedDevice) bool { return d.id == device.id }) {
			devices = append(devices, device)
			named[device.name]++
		}
	}
	for i, device := range devices {
		if named[device.name] > 1 {
			devices[i].name += " (" + device.id + ")"
		}
	}
	return devices, nil
}

func analyzeDevice(ctx context.Context, company *estate.Company, reference, item string, request metrics.Request) (analyzedDevice, error) {
	owned, err := company.Device(ctx, reference)
	if err != nil {
		return analyzedDevice{}, err
	}
	series, err := metrics.DeviceSeries(ctx, company, owned, item, request)
	if err != nil {
		return analyzedDevice{}, err
	}
	device := analyzedDevice{id: owned.ID(), name: cmp.Or(owned.Text("name"), owned.ID())}
	if len(series.Tracks) > 1 {
		return device, fault.New(fault.Ambiguous, "%s has %d items with this metric.", device.name, len(series.Tracks)).Advising(remedy.ListItems, "")
	}
	if len(series.Tracks) == 1 {
		track, property := series.Tracks[0], request.Properties[0]
		if device.samples = numericSamples(track, property); len(device.samples) == 0 {
			return device, fault.Invalid("%s is not a number on %s, so it has no statistics.", words.Clip(property, 100), device.name).Advising(remedy.ReadSeries, "")
		}
		if track.Item != device.id {
			device.item = cmp.Or(track.Name, track.Item)
		}
	}
	device.Result = stats.Analyze(device.samples, stats.Span{Start: request.Window.From, End: request.Window.To})
	return device, nil
}

// numericSamples reads plain and rolled-up values alike.
func numericSamples(track metrics.Track, property string) (samples []stats.Sample) {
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
