package events

import (
	"context"
	"slices"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/series"
	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/metrics"
)

// deviceRequests bounds the closer looks at one device.
const deviceRequests = 8

// Past is what one device's own series shows of a window.
type Past struct {
	// Latest is the last sample, or zero. Unless Precision is zero, it is a bucket that long.
	Latest    series.Point
	Precision time.Duration
	// Booted is zero unless the uptime counter shows it, which it does not once it has Wrapped.
	Booted  time.Time
	Wrapped bool
	Events  []Event
}

// PastOf reads one device, with no screen.
func PastOf(ctx context.Context, device estate.Owned, window when.Window) (past Past, err error) {
	from := source{device, metrics.SNMP, device.ID(), []string{metrics.Uptime, metrics.CPU, metrics.Memory}, NewBudget(deviceRequests)}
	window.To = earlier(window.To, later(device.Now(), window.From))
	const lastSample Kind = "last sample"
	t, found, err := from.follow(ctx, when.Window{From: window.From.Add(-2 * poll), To: window.To}, func(t trace) []Event {
		if t.samples == nil {
			return nil
		}
		last := t.samples[len(t.samples)-1]
		reboots, _ := t.restarts()
		return append(append(reboots, t.gaps()...), Event{Kind: lastSample, Start: last.At, End: last.At, Precision: last.width})
	})
	if err != nil || t.samples == nil || !t.samples[len(t.samples)-1].end().After(window.From) {
		return past, err
	}
	last := t.samples[len(t.samples)-1]
	past.Latest = last.Point
	if _, figure := series.SplitFigure(last.Values[0].Column); figure != "" {
		past.Precision = last.width
	}
	screen := Screen{Window: window}
	for _, e := range found[:len(found)-1] {
		if e, inside := screen.place(e, device); inside {
			past.Events = append(past.Events, e)
		}
	}
	slices.SortFunc(past.Events, byTime)
	reboots, wraps := t.restarts()
	if len(reboots) > 0 {
		past.Booted = reboots[len(reboots)-1].Start
	} else if origins := t.origins(); origins != nil {
		past.Booted = origins[len(origins)-1].from
	}
	if wraps != nil && (reboots == nil || wraps[len(wraps)-1].After(past.Booted)) {
		past.Booted, past.Wrapped = time.Time{}, true
	}
	return past, nil
}
