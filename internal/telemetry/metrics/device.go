package metrics

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/naming"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/base/remedy"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
	"github.com/lumics-mcp/lumics-mcp/internal/config"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/series"
)

// moduleNames returns what Lumics may call a device's module, the name given
// first: nobody knows whether it means the map's key or its "module" value.
func moduleNames(device record.Record, module string) []string {
	for _, key := range estate.Modules(device) {
		value := device.Text("modules." + key + ".module")
		switch {
		case strings.EqualFold(module, key) && (value == "" || value == key):
			return []string{key}
		case strings.EqualFold(module, key):
			return []string{key, value}
		case strings.EqualFold(module, value):
			return []string{value, key}
		}
	}
	return nil
}

// DeviceSeries reads a device's series, or those of one item, given by id or name.
func DeviceSeries(ctx context.Context, company *estate.Company, device estate.Owned, item string, request Request) (Series, error) {
	if err := request.check(); err != nil {
		return Series{}, err
	}
	request.ItemType = company.ItemType(ctx, request.ItemType)
	itemID, err := findItem(ctx, company, device, item, request)
	if err != nil {
		return Series{}, err
	}
	return withRealNames(ctx, company, request, func(ctx context.Context, request Request) (Series, error) {
		return deviceSeries(ctx, company, device, itemID, request)
	})
}

func deviceSeries(ctx context.Context, company *estate.Company, device estate.Owned, itemID string, request Request) (Series, error) {
	reply, err := DeviceReply(ctx, device, itemID, request)
	if err != nil {
		return Series{}, explain(ctx, company, request, err)
	}
	result := Series{Window: request.Window}
	if err := result.add(reply, request.Properties); err != nil {
		return Series{}, err
	}
	result.review(ctx, request, reply)
	result.name(ctx, company, []record.Record{device.Record})
	for i := range result.Tracks {
		if track := &result.Tracks[i]; track.Item != device.ID() {
			track.Device, track.DeviceName = device.ID(), device.Text("name")
		}
	}
	return result, nil
}

// DeviceReply reads a device's own route, or with an itemID that of one item.
func DeviceReply(ctx context.Context, device estate.Owned, itemID string, request Request) (record.Record, error) {
	// Only the route of one item is documented to give a device's own metrics.
	if request.ItemType == estate.DeviceItem {
		itemID, request.ItemType = cmp.Or(itemID, device.ID()), ""
	}
	names := moduleNames(device.Record, request.Module)
	if have := estate.Modules(device.Record); names == nil && have != nil {
		return record.Record{}, fault.Invalid("%s has no module %q, so it has no such metrics. Its modules are: %s.",
			estate.Device.Label(device.Record), words.Clip(request.Module, 60), strings.Join(have, ", "))
	}
	if names == nil {
		names = []string{request.Module}
	}
	reply, err := device.Series(ctx, names[0], itemID, request.query())
	if len(names) > 1 && (isRefusal(err) || fault.Is(err, fault.ServerError) || err == nil && !reply.Get("data.0").Exists()) {
		other, otherErr := device.Series(ctx, names[1], itemID, request.query())
		// No rows under one name prove nothing while the other name fails.
		if other.Get("data.0").Exists() || err == nil && !isRefusal(otherErr) {
			return other, otherErr
		}
	}
	return reply, err
}

func isRefusal(err error) bool { return fault.Is(err, fault.BadRequest, fault.NotFound) }

// findItem gives the id of the device itself, or of one of its components that has the metric.
func findItem(ctx context.Context, company *estate.Company, device estate.Owned, item string, request Request) (string, error) {
	item = strings.TrimSpace(item)
	switch {
	case item == "":
		return "", nil
	case strings.EqualFold(item, device.ID()) || estate.Device.Respelled([]record.Record{device.Record}, item) != nil:
		return device.ID(), nil
	case config.IsID(item):
		return strings.ToLower(item), nil
	}
	reply, err := DeviceReply(ctx, device, "", Request{Module: request.Module, Properties: request.Properties, Window: request.Window, LastMetric: new(true)})
	if err != nil {
		return "", err
	}
	var items Series
	for _, row := range reply.Get("data").Array() {
		id := record.IDOf(row.Get("item"))
		if !slices.ContainsFunc(items.Tracks, func(t series.Track) bool { return t.Item == id }) {
			items.Tracks = append(items.Tracks, series.Track{Item: id, Type: row.Get("type").Str})
		}
	}
	items.name(ctx, company, []record.Record{device.Record})
	var matches, all []string
	var id string
	picked := naming.Pick(items.Tracks, item, func(t series.Track) string { return t.Name }, naming.SameInterface)
	if picked == nil {
		picked = naming.Pick(items.Tracks, item, func(t series.Track) string { return items.aliases[t.Item] }, naming.Same)
	}
	for _, track := range items.Tracks {
		described := track.Name + " (id " + track.Item + ", " + track.Type + ")"
		all = append(all, cmp.Or(track.Name, track.Item))
		if slices.ContainsFunc(picked, func(t series.Track) bool { return t.Item == track.Item }) {
			id, matches = track.Item, append(matches, described)
		}
	}
	switch len(matches) {
	case 1:
		return id, nil
	case 0:
		return "", fault.New(fault.NotFound, "%s has no item called %q in this window. The nearest are: %s.",
			estate.Device.Label(device.Record), words.Clip(item, 100), cmp.Or(strings.Join(words.Nearest(item, all, 8), ", "), "none")).Advising(remedy.FindComponent, "")
	}
	return "", fault.New(fault.Ambiguous, "%q matches %s. Give the id of the one that is meant.", item, words.Some(matches, 10))
}
