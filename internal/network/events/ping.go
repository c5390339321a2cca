package events

import (
	"context"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/network/metrics"
)

const (
	// LossPercent is the packet loss above which a device needs attention.
	LossPercent = 20
	// TotalLoss is that of a poll which had no reply, allowing for rounding.
	TotalLoss = 99.5
)

// OutagesOf finds when a device answered no ping.
func OutagesOf(ctx context.Context, device estate.Owned, loss metrics.Metric, window metrics.Window, budget *Budget) ([]Event, error) {
	window.To = earlier(window.To, later(time.Now(), window.From))
	from := source{device, metrics.Ping, device.ID(), []string{loss.Property}, budget}
	_, found, err := from.follow(ctx, window, func(t trace) []Event { return t.runs(Loss, loss.Property, TotalLoss/loss.MeasuredIn().Scale()) })
	return found, err
}
