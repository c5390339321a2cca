package metrics

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/gather"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/base/remedy"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/series"
)

// Bounds on reading device by device.
const (
	maxFanOut       = 2500
	maxFanOutPoints = 400_000
	// giveUpAfter is how many failures, with no success, show that the device route is failing too.
	giveUpAfter = 8
)

// fromDevices computes a company-wide answer from each device's own route, for as many devices as time allows.
func fromDevices(ctx context.Context, company *estate.Company, summarize bool, request Request) (Series, error) {
	all, err := company.OwnedDevices(ctx)
	if err != nil {
		return Series{}, err
	}
	devices := slices.DeleteFunc(all, func(d estate.Owned) bool { return moduleNames(d.Record, request.Module) == nil })
	if len(devices) == 0 {
		return Series{}, fault.Invalid("No device has a module %q.", words.Clip(request.Module, 60)).Advising(remedy.FindModule, "")
	}
	each := request
	each.Limit, each.Sum = nil, ""
	var envelope record.Record
	if summarize {
		// A total is always over buckets, and only rolled-up rows carry their bucket's start.
		each.Aggregate, envelope = nil, record.Of(record.Set("type", "summed"))
	}
	result, totals := Series{Window: request.Window}, newTotals(request)
	var mu sync.Mutex
	var points atomic.Int64
	options := gather.Options{Most: maxFanOut, GiveUpAfter: giveUpAfter, Progress: "Read %d of %d devices", Enough: func() bool { return points.Load() > maxFanOutPoints }}
	report := gather.Each(ctx, devices, options, func(ctx context.Context, device estate.Owned) (one Series, _ error) {
		reply, err := DeviceReply(ctx, device, "", each)
		if err != nil {
			return one, err
		}
		if err := one.add(reply, request.Properties); err != nil || !summarize {
			points.Add(int64(one.Size()))
			return one, err
		}
		// Only the totals are kept, so that their memory does not grow with the devices.
		mu.Lock()
		defer mu.Unlock()
		totals.add(one)
		return Series{rows: one.rows}, nil
	})
	covered := report.Values()
	read := len(covered)
	if read == 0 {
		return Series{}, report.Missed()[0].Why()
	}
	for _, one := range covered {
		result.rows += one.rows
		result.merge(one.Series)
	}
	if summarize {
		result.merge(totals.series())
	} else {
		result.nameAll(ctx, company)
	}
	each.Sum = request.Sum
	result.review(ctx, each, envelope)
	result.applyLimit(ctx, request.Limit)
	caveat.Add(ctx, caveat.Method.About(request.Module, "Lumics's company-wide route is failing, so this was computed from each device's own. It covers %d of %s with %s.", read, words.Count(len(devices), "device"), request.Module))
	if read < len(devices) {
		caveat.Add(ctx, caveat.Unread.About("devices", "Missing: %s, because requests failed, time ran out, or a call's bound of %d devices or %d points was reached.", words.Count(len(devices)-read, "device"), maxFanOut, maxFanOutPoints).Advising(remedy.RankAllInstead))
	}
	return result, nil
}

func (s *Series) merge(other series.Series) {
	s.Tracks = append(s.Tracks, other.Tracks...)
	for _, column := range other.Columns {
		if !slices.Contains(s.Columns, column) {
			s.Columns = append(s.Columns, column)
		}
	}
}
