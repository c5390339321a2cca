package metrics

import (
	"context"
	"maps"
	"slices"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/base/remedy"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
)

// Summary is each item's average and peak over a window.
type Summary struct {
	// Items are flat: id, name, class, for a component device and deviceName, and the Columns.
	Items []record.Record
	// Columns are the figures that any item has, such as Calculated.cpu.avg.
	Columns []string
}

// Properties returns the names of the metrics in the summary.
func (s Summary) Properties() []string {
	var names []string
	for _, column := range s.Columns {
		property, _ := splitFigure(column)
		names = append(names, property)
	}
	return slices.Compact(names)
}

// Summarize reads a module's summary. It never sends "properties", which makes Lumics drop items.
func Summarize(ctx context.Context, company *estate.Company, module, itemType string, window Window) (Summary, error) {
	query := window.query()
	if itemType = company.ItemType(ctx, itemType); itemType != "" {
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
		for _, item := range items.Array() {
			fields := []record.Field{record.Set("id", record.IDOf(item)), {Name: "name", Value: item.Get("name")}, {Name: "class", Value: class}}
			if parent := item.Get("parents.0"); class.Str != "devices" && parent.Exists() {
				fields = append(fields, record.Set("device", record.IDOf(parent)), record.Field{Name: "deviceName", Value: parent.Get("name")})
			}
			for _, figure := range flatten("", item.Get("stats"), nil) {
				fields = append(fields, figure)
				columns[figure.Name] = true
			}
			summary.Items = append(summary.Items, record.Of(fields...))
		}
		return true
	})
	summary.Columns = slices.SortedFunc(maps.Keys(columns), compareColumns)
	return summary, nil
}
