package source

import (
	"context"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/percentile"
	"github.com/lumics-mcp/lumics-mcp/internal/base/role"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/metrics"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/model"
)

// toRates turns a counter into its growth a second. A fall is a restart or a wrap, and gives none. A roll-up gives only
// its mean rate, and none if it lacks polls or may hold a restart. A summary's is already a rate; see estimateRates.
func toRates(s *model.Series, input int) {
	var before model.Sample
	last := model.Unknown
	for _, sample := range s.Samples {
		figure := &sample.Figures[input]
		counted, grown := *figure, figure.Max-figure.Min
		if sample.Polls == 0 || !counted.Known() {
			continue
		}
		switch *figure = model.Unknown; {
		case sample.Polls == 1 && before.Polls == 1 && counted.Max >= last.Max:
			*figure = model.Exactly((counted.Max - last.Max) / sample.At.Sub(before.At).Seconds())
		case sample.Polls > 1 && before.Polls > 1 && sample.Missed+before.Missed == 0 && before.Span().To.Equal(sample.At) && counted.Min >= last.Max:
			figure.Mean = (counted.Max - last.Max) / (time.Duration(sample.Polls) * s.Cadence).Seconds()
		case sample.Polls > 1 && sample.Missed == 0 && (counted.Min >= last.Max || counted.Min >= grown):
			figure.Mean = grown / (time.Duration(sample.Polls-1) * s.Cadence).Seconds()
		}
		before, last = sample, counted
	}
}

// estimateRates uses that a counter's last value is above its mean by the growth from the mean time of the polls
// to the last one, which uptime tells. It returns the ids of the devices on which a restart spoils that.
func (s *selection) estimateRates(ctx context.Context, all []*model.Series, units []role.Unit) (restarted map[string]bool, _ error) {
	clock := &Feed{module: metrics.SNMP, itemType: estate.DeviceItem}
	clock.add(role.Uptime, deviceMetric(metrics.Uptime))
	uptimes, _, err := s.summaries(ctx, clock, s.Spans)
	if err != nil {
		return nil, err
	}
	restarted = map[string]bool{}
	for _, span := range s.Spans {
		leads := map[string]time.Duration{}
		for id, row := range uptimes {
			if at := slices.IndexFunc(row.samples, func(sample model.Sample) bool { return sample.At.Equal(span.From) }); at >= 0 {
				uptime := row.samples[at].Figures[0].Times(1.0 / ticksPerSecond)
				// It is short of the span if the device started within it.
				if leads[id] = leadOf(uptime); uptime.Max < 2*leads[id].Seconds()+time.Hour.Seconds() {
					leads[id] = 0
				}
			}
		}
		// Lumics may have widened the span by an hour or a tenth.
		longest := min(percentile.Median(slices.Collect(maps.Values(leads))), span.Length()*6/10+time.Hour) * 5 / 4
		for _, series := range all {
			for _, sample := range series.In(span) {
				lead := leads[series.Device.ID]
				if lead <= 0 || lead > longest {
					restarted[series.Device.ID] = true
				}
				for i, figure := range sample.Figures {
					if units[i].Counter() {
						sample.Figures[i] = model.Figure{Mean: (figure.Max - figure.Mean) / lead.Seconds(), Min: math.NaN(), Max: math.NaN()}
					}
				}
			}
		}
	}
	return restarted, nil
}

// counted reports whether any of a feed's inputs is a counter.
func (f *Feed) counted() bool {
	units, _ := f.units()
	return slices.ContainsFunc(units, role.Unit.Counter)
}
