package events

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/gather"
	"github.com/lumics-mcp/lumics-mcp/internal/base/remedy"
	"github.com/lumics-mcp/lumics-mcp/internal/base/role"
	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/network/parts"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/metrics"
)

const (
	// LossPercent is the packet loss above which a device needs attention.
	LossPercent = 20
	// TotalLoss is that of a poll which had no reply, allowing for rounding.
	TotalLoss = 99.5
)

// OutagesOf finds when a device answered no ping.
func OutagesOf(ctx context.Context, device estate.Owned, loss metrics.Metric, window when.Window, budget *Budget) ([]Event, error) {
	return lossesOf(ctx, device, loss, TotalLoss, window, budget)
}

func lossesOf(ctx context.Context, device estate.Owned, loss metrics.Metric, percent float64, window when.Window, budget *Budget) ([]Event, error) {
	window.To = earlier(window.To, later(device.Now(), window.From))
	scale := loss.MeasuredIn().Scale()
	_, found, err := source{device, metrics.Ping, device.ID(), []string{loss.Property}, budget}.follow(ctx, window, func(t trace) []Event {
		return t.runs(Loss, loss.Property, percent/scale)
	})
	for i := range found {
		found[i].Device, found[i].Peak = device.Record, found[i].Peak*scale
	}
	return found, err
}

type lossy struct {
	estate.Owned
	metrics.Figure
}

// screenLoss finds the devices that lost pings, in crowds of one collector that lost about as many.
func (q Query) screenLoss(ctx context.Context, company *estate.Company, scope *parts.Scope) (confirmer, error) {
	devices := scope.Watched(metrics.Ping)
	if len(devices) == 0 {
		return func(context.Context, *Budget) []Event { return nil }, nil
	}
	v, err := metrics.Discover(ctx, company, metrics.Ping, devices)
	if err != nil {
		return nil, err
	}
	pings := parts.KindOf(v, estate.DeviceItem)
	if !pings.Roles[role.Loss].Known() {
		return nil, fault.New(fault.NotFound, "No metric for packet loss was found.").Advising(remedy.NameMetrics, "")
	}
	if pings.Grid = q.sweep(ctx, company, metrics.Ping, pings.Wanted(role.Loss), devices); pings.Grid.Err != nil {
		return nil, pings.Grid.Err
	}
	var suspects []lossy
	for _, device := range devices {
		if loss := pings.Figure(pings.Grid.Row(device.ID()), role.Loss, 0); loss.Max > LossPercent {
			suspects = append(suspects, lossy{device, loss})
		}
	}
	slices.SortStableFunc(suspects, func(a, b lossy) int { return cmp.Compare(b.Avg, a.Avg) })
	var crowds [][]lossy
	latest, onePoll := map[string]int{}, 100*poll.Seconds()/q.Window.Length().Seconds()
	for _, x := range suspects {
		at, seen := latest[x.Ref("collector")]
		if seen && x.Max >= TotalLoss && crowds[at][0].Max >= TotalLoss && math.Abs(crowds[at][0].Avg-x.Avg) <= 2*onePoll+x.Avg/10 {
			crowds[at] = append(crowds[at], x)
		} else if crowds = append(crowds, []lossy{x}); x.Max >= TotalLoss {
			latest[x.Ref("collector")] = len(crowds) - 1
		}
	}
	slices.SortStableFunc(crowds, func(a, b []lossy) int { return len(b) - len(a) })
	return func(ctx context.Context, budget *Budget) []Event {
		return q.timeLosses(ctx, pings.Roles[role.Loss], crowds, budget)
	}, nil
}

func (q Query) timeLosses(ctx context.Context, loss metrics.Metric, crowds [][]lossy, budget *Budget) (found []Event) {
	var order []lossy
	for _, crowd := range crowds {
		order = append(order, witnessesOf(crowd)...)
	}
	budget.reserve(min(len(order), mostTimed), 0)
	read := map[string][]Event{}
	for _, result := range gather.Each(ctx, order, gather.Options{Most: mostTimed}, func(ctx context.Context, x lossy) ([]Event, error) {
		losses, err := lossesOf(ctx, x.Owned, loss, math.Nextafter(LossPercent, 100), q.Window, budget)
		// A few pings lost in one poll are the ordinary noise of a network.
		return slices.DeleteFunc(losses, func(e Event) bool { return e.Peak < TotalLoss && e.Length() < 2*poll-jitter && !e.Ongoing }), err
	}) {
		if result.Covered {
			read[result.Item.ID()] = result.Value
		}
	}
	var untimed []string
	for _, crowd := range crowds {
		agreed, vouched := read[crowd[0].ID()]
		for _, witness := range witnessesOf(crowd) {
			own, covered := read[witness.ID()]
			vouched = vouched && covered && slices.EqualFunc(own, agreed, sameTimes)
		}
		for _, x := range crowd {
			own, covered := read[x.ID()]
			if !covered && !vouched {
				untimed = append(untimed, x.Text("name"))
			} else if !covered {
				own = agreed
			}
			if len(own) > leastFlaps {
				own = []Event{joinRepeats(own)}
			}
			for _, e := range own {
				e.Device = x.Record
				found = append(found, e)
			}
		}
	}
	if untimed != nil {
		caveat.Add(ctx, caveat.Unread.About("loss", "Not timed: %s that also lost pings, such as %s. A narrower scope times more.", words.Count(len(untimed), "device"), words.Some(untimed, 3)))
	}
	return found
}
