package metrics

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/gather"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/series"
)

const (
	// mostDevicesForNames is the largest estate whose components' summaries are worth reading just for their names.
	mostDevicesForNames = 3000
	// itemsForNames is how many of a summary's items are looked at.
	itemsForNames = 200
)

func lastHours(now time.Time, hours time.Duration) when.Window {
	now = now.Truncate(time.Second)
	return when.Window{From: now.Add(-hours * time.Hour), To: now}
}

// learnFromSummaries adds the names that summaries list, which need be in no dictionary.
func (v *Vocabulary) learnFromSummaries(ctx context.Context, company *estate.Company, itemTypes []string) {
	itemTypes = slices.DeleteFunc(slices.Clone(itemTypes), func(itemType string) bool { return itemType == estate.DeviceItem })
	for _, result := range gather.Each(ctx, itemTypes, gather.Options{}, func(ctx context.Context, itemType string) (names []Name, _ error) {
		seen := 0
		_, err := ReadSummary(ctx, company, v.Module, itemType, lastHours(company.Now(), 1), SummaryReader{Begin: func() { names, seen = nil, 0 }, Visit: func(class string, item record.Value) {
			if seen++; seen > itemsForNames || class == deviceClass {
				return
			}
			for _, value := range flatten("", item.Get("stats"), nil) {
				if property, figure := series.SplitFigure(value.Column); figure == "avg" {
					names = append(names, Name{ItemType: itemType, Property: strings.Clone(property), Sample: sampleOf(value), Source: InSummary})
				}
			}
		}})
		return names, err
	}) {
		for _, name := range result.Value {
			v.add(name)
		}
	}
}
