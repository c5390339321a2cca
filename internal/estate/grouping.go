package estate

import (
	"cmp"
	"context"
	"strings"

	"github.com/lumics-mcp/lumics-mcp/internal/base/naming"
	"github.com/lumics-mcp/lumics-mcp/internal/base/query"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
)

// Grouping names the group of a device, given its id. It is nil where each device stands by itself.
type Grouping func(deviceID string) string

// NotSet is the group of the devices that lack its field.
const NotSet = "(not set)"

// GroupDevices reads groupBy: device, site, type, or any fields of a device.
func (c *Company) GroupDevices(ctx context.Context, groupBy string) (Grouping, error) {
	word := strings.TrimSuffix(naming.Fold(groupBy), "s")
	if word == "device" || word == "name" || word == "id" {
		return nil, nil
	}
	groupBy = cmp.Or(map[string]string{"site": "location", "type": "deviceType"}[word], groupBy)
	all, err := c.devicesWith(ctx, groupBy)
	if err != nil {
		return nil, err
	}
	labels, err := query.Labels(Device.Schema(), all, groupBy)
	byID := make(map[string]string, len(labels))
	for i, label := range labels {
		byID[all[i].ID()] = label
	}
	return func(id string) string { return cmp.Or(byID[id], NotSet) }, err
}

// devicesWith reads collectors' names only if some fields need them.
func (c *Company) devicesWith(ctx context.Context, fields string) ([]record.Record, error) {
	q := query.Query{GroupBy: fields}
	if !strings.Contains(strings.ToLower(fields), "collector") {
		list, err := c.Keeping(q.Mentions()...).List(ctx, Devices)
		return list.Records, err
	}
	all, _, err := c.ListNamed(ctx, Devices, q)
	return all, err
}
