package metrics

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/gather"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/base/series"
	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
)

const (
	// mostDevicesForNames is the largest estate whose components' summaries are worth reading just for their names.
	mostDevicesForNames = 3000
	// itemsForNames is how many of a summary's items are looked at.
	itemsForNames = 200
	// leastCounterPoints is how many points that never fall show a counter.
	leastCounterPoints = 8
)

func lastHours(now time.Time, hours time.Duration) when.Window {
	now = now.Truncate(time.Second)
	return when.Window{From: now.Add(-hours * time.Hour), To: now}
}

// learnFromSummaries adds the names that summaries list, which need be in no dictionary.
func (v *Vocabulary) learnFromSummaries(ctx context.Context, company *estate.Company, itemTypes []string) {
	itemTypes = slices.DeleteFunc(slices.Clone(itemTypes), func(itemType string) bool { return itemType == estate.DeviceItem })
	for _, result := range gather.Each(ctx, itemTypes, gather.Options{}, func(ctx context.Context, itemType string) (names []Name, _ error) {
		reply, err := summaryReply(ctx, company, v.Module, itemType, lastHours(company.Now(), 1))
		seen := 0
		eachSummarized(reply, func(class string, item record.Value) {
			if seen++; seen > itemsForNames || class == deviceClass {
				return
			}
			for _, value := range flatten("", item.Get("stats"), nil) {
				if property, figure := series.SplitFigure(value.Column); figure == "avg" {
					names = append(names, Name{ItemType: itemType, Property: strings.Clone(property), Sample: sampleOf(value), Source: InSummary})
				}
			}
		})
		return names, err
	}) {
		for _, name := range result.Value {
			v.add(name)
		}
	}
}

// findCounters reads a few hours of the metrics that should be rates, on the device with most of their items, and marks those that only grow.
func (v *Vocabulary) findCounters(ctx context.Context, itemTypes []string, read []probed) {
	for _, itemType := range itemTypes {
		var rates []Metric
		var properties []string
		for _, metric := range v.Metrics(itemType) {
			if metric.AsCounter() != metric.Meaning && !strings.HasPrefix(metric.Property, "Rate.") {
				rates, properties = append(rates, metric), append(properties, metric.Property)
			}
		}
		if rates == nil {
			continue
		}
		count := func(p probed) int { return v.Models[modelOf(p.device.Record, v.Module)][itemType] }
		device := slices.MaxFunc(read, func(a, b probed) int { return cmp.Compare(count(a), count(b)) }).device
		reply, err := deviceReply(ctx, device, "", Request{Module: v.Module, ItemType: itemType, Properties: properties, Window: lastHours(device.Now(), 3), DataPoints: 12})
		var past Series
		if err != nil || past.add(reply, properties) != nil {
			continue
		}
		for _, metric := range rates {
			if onlyGrows(past.Tracks, metric.Property) {
				v.find(itemType, metric.Property).Unit = metric.AsCounter().Unit
			}
		}
	}
}

// onlyGrows allows one fall, which a restart makes.
func onlyGrows(tracks []series.Track, property string) bool {
	growing, wandering := 0, 0
	for _, track := range tracks {
		rises, falls, previous := 0, 0, 0.0
		for i, point := range track.Points {
			value, _ := point.Figure(property, "max")
			if i > 0 && value > previous {
				rises++
			} else if value < previous {
				falls++
			}
			previous = value
		}
		if falls > 1 {
			wandering++
		} else if rises >= leastCounterPoints+falls {
			growing++
		}
	}
	return growing > 4*wandering
}
