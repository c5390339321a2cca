package health

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/gather"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/base/remedy"
	"github.com/lumics-mcp/lumics-mcp/internal/base/series"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/network/metrics"
)

const (
	tick = 10 * time.Millisecond
	// wrap is when SNMP's 32-bit uptime starts again from zero, about 497 days.
	wrap = tick << 32
	// pollSlack allows for two missed polls.
	pollSlack = 10 * time.Minute
	// maxRebootChecks bounds the series that one overview reads.
	maxRebootChecks = 8
	rebootPoints    = 288
)

type reboot struct {
	device record.Record
	// at is zero when only the summary was seen.
	at time.Time
}

func ticks(value float64) time.Duration { return time.Duration(value) * tick }

// findReboots picks suspects from the summary, where a steady counter's peak is half a window above its mean, and reads their series to be sure.
func findReboots(ctx context.Context, window metrics.Window, items []metrics.Item, devices map[string]estate.Owned) (found []reboot) {
	var unsure, sure []estate.Owned
	length := window.Length()
	for _, item := range items {
		device, known := devices[item.ID]
		most, _ := item.Number(metrics.Uptime + ".max")
		average, _ := item.Number(metrics.Uptime + ".avg")
		peak, mean := ticks(most), ticks(average)
		switch {
		case !known || peak == 0:
		case peak-mean > length+pollSlack && wrap-peak > length:
			sure = append(sure, device)
		case peak < length+pollSlack || peak-mean > length*3/5+pollSlack:
			unsure = append(unsure, device)
		}
	}
	checks := gather.Each(ctx, slices.Concat(unsure, sure), gather.Options{Most: maxRebootChecks}, func(ctx context.Context, device estate.Owned) (time.Time, error) {
		return lastBoot(ctx, device, window)
	})
	var unsettled []string
	for i, check := range checks {
		switch isSure := i >= len(unsure); {
		case check.Covered && !check.Value.IsZero() || !check.Covered && isSure:
			found = append(found, reboot{check.Item.Record, check.Value})
		case !check.Covered:
			unsettled = append(unsettled, check.Item.Text("name"))
		}
	}
	if unsettled != nil {
		caveat.Add(ctx, caveat.Unjudged.About("reboots", "%s may also have rebooted;", words.Some(unsettled, 10)).Advising(remedy.InspectDevice))
	}
	slices.SortFunc(found, func(a, b reboot) int {
		return cmp.Or(b.at.Compare(a.at), cmp.Compare(a.device.Text("name"), b.device.Text("name")))
	})
	return found
}

// lastBoot returns when a device last booted, or zero if that was before the window.
func lastBoot(ctx context.Context, device estate.Owned, window metrics.Window) (time.Time, error) {
	points, step, err := uptimePoints(ctx, device, window, nil)
	if booted, wrapped := counterStart(points, step); err == nil && !wrapped && booted.After(window.From) {
		return booted, nil
	}
	return time.Time{}, err
}

// uptimePoints reads from a little before the window, so that a wrap at its very start shows as one.
func uptimePoints(ctx context.Context, device estate.Owned, window metrics.Window, others []string) (_ []series.Point, step time.Duration, _ error) {
	window.From = window.From.Add(-pollSlack - window.Length()/rebootPoints)
	points, err := metrics.OwnPoints(ctx, device, metrics.Request{Module: metrics.SNMP, Properties: append(others, metrics.Uptime), Window: window, DataPoints: rebootPoints})
	return points, window.Length() / rebootPoints, err
}

// counterStart says when the uptime counter last stood at zero, and whether it got there by wrapping.
func counterStart(points []series.Point, step time.Duration) (start time.Time, wrapped bool) {
	var starts []time.Time
	for _, point := range points {
		for _, column := range []string{metrics.Uptime, metrics.Uptime + ".max", metrics.Uptime + ".min"} {
			if value, ok := point.Number(column); ok {
				starts = append(starts, point.At.Add(-ticks(value)))
			}
		}
	}
	if starts == nil {
		return start, false
	}
	start = starts[len(starts)-1]
	tolerance := 2*step + pollSlack
	for _, earlier := range slices.Backward(starts) {
		if shift := start.Sub(earlier); shift > tolerance {
			return start, (shift - wrap).Abs() <= tolerance
		}
	}
	return start, false
}
