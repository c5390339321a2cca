package metrics

import (
	"context"
	"maps"
	"slices"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/base/remedy"
	"github.com/lumics-mcp/lumics-mcp/internal/base/series"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
)

// Summary is each item's average and peak over a window.
type Summary struct {
	Items []Item
	// Columns are the figures that any item has, such as Calculated.cpu.avg.
	Columns []string
}

// Item is one device's or component's figures over a window.
type Item struct {
	ID, Name string
	// Class is Lumics's name for the items of its kind, such as "devices".
	Class string
	// Device and DeviceName are the owner of a component.
	Device, DeviceName string
	series.Values
}

// row is the item as a query sees it.
func (i Item) row() record.Record {
	fields := []record.Field{record.Set("id", i.ID), record.Set("name", i.Name), record.Set("class", i.Class)}
	if i.Device != "" {
		fields = append(fields, record.Set("device", i.Device), record.Set("deviceName", i.DeviceName))
	}
	return record.Of(append(fields, i.Fields()...)...)
}

// Properties returns the names of the metrics in the summary.
func (s Summary) Properties() []string {
	var names []string
	for _, column := range s.Columns {
		property, _ := series.SplitFigure(column)
		names = append(names, property)
	}
	return slices.Compact(names)
}

// Summarize reads a module's summary. It never sends "properties", which makes Lumics drop items.
func Summarize(ctx context.Context, company *estate.Company, module, itemType string, window Window) (Summary, error) {
	query := window.query()
	itemType = company.ItemType(ctx, itemType)
	if itemType != "" {
		query.Set("itemType", itemType)
	}
	reply, err := company.Summaries(ctx, module, query)
	if fault.Is(err, fault.ServerError, fault.Timeout, fault.InvalidResponse) {
		return Summary{}, fault.From(err).Adding("Summaries are known to work only for the snmp and http modules;").Advising(remedy.ReadAnyModule, "")
	}
	if err != nil {
		return Summary{}, explain(ctx, company, Request{ItemType: itemType}, err)
	}
	var summary Summary
	columns := map[string]bool{}
	reply.Get("data").ForEach(func(class, items record.Value) bool {
		if !items.IsArray() {
			return true
		}
		for _, listed := range items.Array() {
			item := Item{ID: record.IDOf(listed), Name: listed.Get("name").String(), Class: class.Str, Values: flatten("", listed.Get("stats"), nil)}
			if parent := listed.Get("parents.0"); class.Str != "devices" {
				item.Device, item.DeviceName = record.IDOf(parent), parent.Get("name").String()
			}
			for _, figure := range item.Values {
				columns[figure.Column] = true
			}
			summary.Items = append(summary.Items, item)
		}
		return true
	})
	summary.Columns = slices.SortedFunc(maps.Keys(columns), series.CompareColumns)
	return summary, nil
}
