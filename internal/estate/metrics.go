package estate

import (
	"context"
	"net/url"
	"slices"
	"strings"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/config"
	"github.com/lumics-mcp/lumics-mcp/internal/lumics"
)

// Owned is a device whose metrics may be read. The device metric routes name
// no company, so this is the only way to them.
type Owned struct {
	record.Record
	company *Company
}

// Device finds a device and checks that this company owns it.
func (c *Company) Device(ctx context.Context, reference string) (Owned, error) {
	reference = strings.TrimSpace(reference)
	if !config.IsID(reference) {
		return c.ListedDevice(ctx, reference)
	}
	device, err := c.Get(ctx, Devices, reference)
	switch {
	case !fault.Is(err, fault.NotFound, fault.NotPermitted):
		return Owned{device, c}, err
	case c.estate.cfg.AllowCrossCompany:
		return Owned{record.Of(record.Set("id", strings.ToLower(reference))), c}, nil
	}
	return Owned{}, fault.New(fault.NotPermitted, "Company %s, to which this server is pinned, has no device %s. Find the device with lumics_list_devices.", c.ID, reference)
}

// ListedDevice is Device from the company's list, for a caller that reads that anyway.
func (c *Company) ListedDevice(ctx context.Context, reference string) (Owned, error) {
	device, err := c.Find(ctx, Devices, reference)
	return Owned{device, c}, err
}

// OwnedDevices returns all of the company's devices, by name.
func (c *Company) OwnedDevices(ctx context.Context) ([]Owned, error) {
	list, err := c.List(ctx, Devices)
	devices := make([]Owned, len(list.Records))
	for i, device := range list.Records {
		devices[i] = Owned{device, c}
	}
	slices.SortFunc(devices, func(a, b Owned) int { return strings.Compare(a.Text("name"), b.Text("name")) })
	return devices, err
}

// Series reads the device's series, or one item's when itemID is set.
func (d Owned) Series(ctx context.Context, module, itemID string, query url.Values) (record.Record, error) {
	return d.company.metricReply(ctx, lumics.DeviceSeries(d.ID(), module, itemID, query), record.Value.IsArray)
}

// Series reads the company's series, item by item or summarized.
func (c *Company) Series(ctx context.Context, module string, summarize bool, query url.Values) (record.Record, error) {
	return c.metricReply(ctx, lumics.CompanySeries(c.ID, module, summarize, query), record.Value.IsArray)
}

// Summaries reads each item's average and peak.
func (c *Company) Summaries(ctx context.Context, module string, query url.Values) (record.Record, error) {
	return c.metricReply(ctx, lumics.Summaries(c.ID, module, query), record.Value.IsObject)
}

func (c *Company) metricReply(ctx context.Context, request lumics.Request, wellFormed func(data record.Value) bool) (record.Record, error) {
	reply, err := c.estate.load(ctx, request.Target(), 0, false, func() (fetched, error) {
		body, err := c.estate.client.Do(ctx, request)
		if err == nil && !wellFormed(body.Get("data")) {
			err = request.Unusable("a reply without its data")
		}
		return fetched{records: []record.Record{record.Parse(body.Raw)}}, err
	})
	if err != nil {
		return record.Record{}, err
	}
	return reply.records[0], nil
}
