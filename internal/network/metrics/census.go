package metrics

import (
	"context"

	"github.com/lumics-mcp/lumics-mcp/internal/base/series"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
)

// Census counts a device's components that have samples, by item type. No
// route lists them across types, but a series has a row for every item even when the metric's name is unknown.
func Census(ctx context.Context, device estate.Owned, module string, window Window) (map[string]int, error) {
	reply, err := deviceReply(ctx, device, "", Request{Module: module, Properties: []string{"Calculated.census"}, Window: window, LastMetric: new(true)})
	counts, seen := map[string]int{}, map[string]bool{}
	for _, row := range reply.Get("data").Array() {
		if item, itemType := row.Get("item").Raw, row.Get("type").Str; !seen[item] && itemType != estate.DeviceItem && itemType != "" {
			seen[item] = true
			counts[itemType]++
		}
	}
	return counts, err
}

// OwnPoints reads a device's own points, with no notes on what is missing.
func OwnPoints(ctx context.Context, device estate.Owned, request Request) ([]series.Point, error) {
	request.ItemType = estate.DeviceItem
	reply, err := deviceReply(ctx, device, "", request)
	if err != nil {
		return nil, err
	}
	var result Series
	if err := result.add(reply, request.Properties); err != nil || len(result.Tracks) == 0 {
		return nil, err
	}
	return result.Tracks[0].Points, nil
}
