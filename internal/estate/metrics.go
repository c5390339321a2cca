package estate

import (
	"context"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/naming"
	"github.com/lumics-mcp/lumics-mcp/internal/base/pace"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/base/remedy"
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
		return Owned{}, fault.New(fault.NotFound, "%s has no device %s. If it is another company's, give that companyId.", c.Label(ctx), reference)
	}
	return Owned{}, fault.New(fault.NotPermitted, "Company %s, to which this server is pinned, has no device %s.", c.id, reference).Advising(remedy.FindDevice, "")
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
	slices.SortFunc(devices, func(a, b Owned) int { return naming.Compare(a.Text("name"), b.Text("name")) })
	return devices, err
}

// Polled stands for a device that the recall gave, with one module, for a caller that has let its record go.
func (r *Recall) Polled(id, module string) Owned {
	return Owned{record.Of(record.Set("id", id), record.Set("modules", record.Of(record.Set(module, record.Of(record.Set("enabled", true)))))), r.company}
}

// Series reads the device's series, or one item's when itemID is set.
func (d Owned) Series(ctx context.Context, module, itemID string, query url.Values) (record.Record, error) {
	return d.company.metricReply(ctx, lumics.DeviceSeries(d.ID(), module, itemID, query))
}

// routeShare divides a call's time to give that of one try of a company-wide route: ten seconds by default.
const routeShare = 5

// SeriesRoute is a company-wide series route, as far as its failures tell one from another.
type SeriesRoute struct {
	Module    string
	Summarize bool
	// Risky means that the query has a parameter that is known to give a 500.
	Risky bool
}

// Series reads the company's series, item by item or summarized. A route that has failed lately fails at once.
func (c *Company) Series(call context.Context, route SeriesRoute, query url.Values) (record.Record, error) {
	key := fmt.Sprint(c.id, route)
	ctx, failed := call, key
	if pace.Of(call) != nil {
		// The wait for a turn is no fault of the route, so only each request's own time counts. A failure holds back no call.
		failed += " paced"
	} else {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(call, c.estate.cfg.CallTimeout/routeShare)
		defer cancel()
	}
	if c.estate.companySeries.resting(key) || c.estate.companySeries.resting(failed) {
		return record.Record{}, fault.New(fault.ServerError, "Lumics's company-wide metric route failed a moment ago.")
	}
	reply, err := c.metricReply(ctx, lumics.CompanySeries(c.id, route.Module, route.Summarize, query))
	if fault.Is(err, fault.ServerError, fault.Timeout) && call.Err() == nil {
		c.estate.companySeries.trip(failed)
	}
	return reply, err
}

// Summaries passes on each item's average and peak, as lumics.Sink's Grouped says.
func (c *Company) Summaries(ctx context.Context, module string, query url.Values, sink lumics.Sink) error {
	return c.estate.client.Stream(ctx, lumics.Summaries(c.id, module, query), sink)
}

func (c *Company) metricReply(ctx context.Context, request lumics.Request) (record.Record, error) {
	reply, err := c.estate.load(ctx, request.Target(), 0, false, func() (fetched, error) {
		body, err := c.estate.client.Do(ctx, request)
		if err == nil && !body.Get("data").IsArray() {
			err = request.Unusable("a reply without its data")
		}
		return fetched{records: []record.Record{record.Parse(body.Raw)}}, err
	})
	if err != nil {
		return record.Record{}, err
	}
	return reply.records[0], nil
}

// breakerRest is how long a route that failed is left alone.
const breakerRest = 5 * time.Minute

// breaker remembers the routes that have failed lately. It is safe for concurrent use.
type breaker struct {
	mu    sync.Mutex
	until map[string]time.Time
}

func (b *breaker) resting(route string) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return time.Now().Before(b.until[route])
}

func (b *breaker) trip(route string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.until == nil {
		b.until = map[string]time.Time{}
	}
	maps.DeleteFunc(b.until, func(_ string, until time.Time) bool { return time.Now().After(until) })
	b.until[route] = time.Now().Add(breakerRest)
}

// TryAgain has the next read try the routes that have failed lately.
func (e *Estate) TryAgain() {
	e.companySeries.mu.Lock()
	defer e.companySeries.mu.Unlock()
	clear(e.companySeries.until)
}
