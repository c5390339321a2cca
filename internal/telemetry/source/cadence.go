package source

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/percentile"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/base/role"
	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/metrics"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/model"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/store"
)

const (
	// finestRollUp is the widest bucket that is taken to be one poll's, if it holds one.
	finestRollUp = 5 * time.Minute
	// narrowestRollUp holds enough polls for a missing one to show.
	narrowestRollUp = 30 * time.Minute
	// servedByTheHour is the span from which Lumics answers from its hourly roll-ups, less a margin.
	servedByTheHour = 39 * time.Hour
	// surelyKept is the age up to which Lumics is taken to have single polls.
	surelyKept = 12 * time.Hour
	// leastTail is the shortest last part of a span that is read by itself.
	leastTail = 15 * time.Minute
	// longestCadence is the slowest polling that is believed.
	longestCadence = 45 * time.Minute
)

// stepOf is the interval of Lumics's that shows every poll of a cadence.
func stepOf(cadence time.Duration) time.Duration {
	if cadence < finestRollUp {
		return time.Minute
	}
	return finestRollUp
}

// polls asks for every poll of a span, which must begin and end on a step.
func polls(span when.Window, step time.Duration) metrics.Request {
	interval := map[time.Duration]string{time.Minute: "minute", finestRollUp: "fiveMin"}[step]
	return metrics.Request{Window: span, DataPoints: max(int(span.Length()/step), 1), Interval: interval, Aggregate: new(false)}
}

// cadence is the usual time between a module's polls: as counts have shown it, or as a few devices' last hours do.
// The device of a series that has samples is tried first. If nothing shows it, there is nothing to time by it either.
func (q *Querier) cadence(ctx context.Context, module string, of *model.Series) time.Duration {
	if own := cadenceByTimes(of.Samples); own > 0 {
		return own
	}
	cadence, _ := q.cadences.start(module, func() (time.Duration, error) {
		var kept time.Duration
		if chunks := q.store().Chunks("cadence " + module); chunks != nil && chunks[0].Load(&kept) {
			return kept, nil
		}
		f := &Feed{module: module, itemType: estate.DeviceItem}
		f.add(role.Uptime, deviceMetric(metrics.Uptime))
		devices, end := slices.DeleteFunc(q.polledBy(module), (*device).Resting), roundUp(q.Now(), time.Minute)
		if len(of.Samples) > 0 {
			devices, end = append([]*device{q.byID[of.Device.ID]}, devices...), roundUp(of.Samples[len(of.Samples)-1].Span().To, time.Minute)
		}
		request := polls(when.Window{From: end.Add(-3 * time.Hour), To: end}, time.Minute)
		request.Module, request.ItemType, request.Properties = module, estate.DeviceItem, f.properties()
		for i := range min(len(devices), 3) {
			d, found := devices[i*len(devices)/min(len(devices), 3)], rows{}
			reply, _ := q.queue.send(ctx, turn{use: ofEstate}, func() (record.Record, error) { return metrics.DeviceReply(ctx, d.owned, "", request) })
			if found.addSeries(f, reply, request, ""); found[d.ID] != nil {
				if cadence := cadenceByTimes(found[d.ID].sorted()); cadence > 0 {
					q.keepCadence(module, cadence)
					return cadence, nil
				}
			}
		}
		return finestRollUp, nil
	})()
	return cadence
}

// keepCadence spares the next hour's questions that look.
func (q *Querier) keepCadence(module string, cadence time.Duration) {
	key, now := "cadence "+module, q.Now()
	q.store().Save(key, store.Chunk{ReadAt: now, Until: now.Add(time.Hour)}, cadence, q.store().Chunks(key)...)
}

// cadenceByTimes is the usual step between single polls, or 0 if there are too few.
func cadenceByTimes(samples []model.Sample) time.Duration {
	var steps []time.Duration
	for i := 1; i < len(samples); i++ {
		if samples[i].Width == 0 && samples[i-1].Width == 0 {
			steps = append(steps, samples[i].At.Sub(samples[i-1].At))
		}
	}
	if len(steps) < 3 {
		return 0
	}
	return percentile.Median(steps).Round(5 * time.Second)
}

// cadenceByCounts is that of the roll-ups which are about as full as the usual one.
func cadenceByCounts(found rows) time.Duration {
	var steps []time.Duration
	for _, row := range found {
		for _, sample := range row.samples {
			steps = append(steps, cmp.Or(sample.Width/time.Duration(sample.Polls), cadenceByTimes(row.sorted())))
		}
	}
	usual := percentile.Median(steps)
	var width, count time.Duration
	for _, row := range found {
		for _, sample := range row.samples {
			if polls := time.Duration(sample.Polls); (sample.Width - polls*usual).Abs() <= usual+usual/10 {
				width, count = width+sample.Width, count+polls
			}
		}
	}
	if width == 0 {
		return usual
	}
	return (width / count).Round(10 * time.Second)
}

// ownCadence is the usual one, unless a device's fullest roll-up is far from that.
func ownCadence(s *model.Series, usual time.Duration) time.Duration {
	own, rollUps := time.Duration(math.MaxInt64), 0
	for i, sample := range s.Samples {
		// The first or the last may have been cut to a span, and still counts all its polls.
		cut := sample.Width < s.Samples[min(max(i, 1), max(len(s.Samples)-2, 0))].Width
		if sample.Polls > 0 && sample.Width >= narrowestRollUp && !cut {
			own, rollUps = min(own, sample.Width/time.Duration(sample.Polls)), rollUps+1
		}
	}
	if rollUps >= 3 && own <= longestCadence && (own < usual*2/3 || own > usual*9/5) {
		return own
	}
	return usual
}

// setWidths gives single polls their width, and roll-ups the time of the polls that they lack.
func setWidths(s *model.Series) {
	for i := range s.Samples {
		switch sample := &s.Samples[i]; {
		case sample.Width == 0:
			sample.Width = s.Cadence
			if i+1 < len(s.Samples) {
				sample.Width = min(s.Cadence, max(s.Samples[i+1].At.Sub(sample.At), time.Millisecond))
			}
		case sample.Polls > 0:
			sample.Missed = max(sample.Width/s.Cadence-time.Duration(sample.Polls), 0) * s.Cadence
		}
	}
}
