package metrics

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/query"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/series"
)

var itemFields = []string{"id", "name", "class", "device", "deviceName"}

// Rank answers a query about a summary's items, which also sees their devices' own fields.
func (s Summary) Rank(ctx context.Context, company *estate.Company, properties []string, q query.Query) (query.Answer, error) {
	if len(s.Items) == 0 {
		caveat.Add(ctx, caveat.Empty.About("summary", "Lumics has no summary for this module, item type and window. That is not a value of zero."))
		return query.Answer{Noun: "item"}, nil
	}
	shown, err := s.columnsOf(properties)
	if err != nil {
		return query.Answer{}, err
	}
	if q.SortBy == "" && len(properties) > 0 {
		q.SortBy = shown[0]
	}
	q, used, err := s.respell(q)
	if err != nil {
		return query.Answer{}, err
	}
	if q.SortBy != "" {
		q.Direction = cmp.Or(q.Direction, "desc")
	}
	schema := query.Schema{Noun: "item", Order: "name", Documented: slices.Concat(itemFields, s.Columns), Defaults: append([]string{"id", "name"}, shown...)}
	if slices.ContainsFunc(s.Items, func(item Item) bool { return item.DeviceName != "" }) {
		schema.Defaults = slices.Insert(schema.Defaults, 2, "deviceName")
	}
	items := make([]record.Record, len(s.Items))
	for i, item := range s.Items {
		items[i] = item.row()
	}
	if slices.ContainsFunc(used, func(field string) bool { return !slices.Contains(schema.Documented, field) }) {
		if items, err = withDevices(ctx, company, items, q); err != nil {
			return query.Answer{}, err
		}
		schema.Documented, schema.References = append(schema.Documented, estate.Device.Documented...), estate.Device.Schema().References
	}
	return query.Run(schema, items, q)
}

// columnsOf returns the figures of the metrics named, or of all.
func (s Summary) columnsOf(properties []string) (columns []string, err error) {
	if len(properties) == 0 {
		return s.Columns, nil
	}
	for _, property := range properties {
		found := under(s.Columns, respelled(property, s.Properties()))
		if len(found) == 0 {
			return nil, fault.Invalid("No item has a metric %q in this window. This tenant's nearest are: %s.",
				words.Clip(property, 100), strings.Join(words.Nearest(property, s.Properties(), 5), ", "))
		}
		columns = append(columns, found...)
	}
	return columns, nil
}

// respell lets a metric be named with "stats." or without its figure, which then is the average. It also lists the fields used.
func (s Summary) respell(q query.Query) (_ query.Query, used []string, err error) {
	column := func(field string) string {
		field = strings.TrimPrefix(field, "stats.")
		property, figure := series.SplitFigure(field)
		if named := respelled(property, s.Properties()) + "." + cmp.Or(figure, "avg"); slices.Contains(s.Columns, named) {
			field = named
		}
		used = append(used, field)
		return field
	}
	if q.SortBy != "" {
		q.SortBy = column(q.SortBy)
	}
	q.Where = slices.DeleteFunc(slices.Clone(q.Where), func(text string) bool { return strings.TrimSpace(text) == "" })
	for i, text := range q.Where {
		renamed, err := query.Renamed(text, column)
		if err != nil {
			return q, nil, err
		}
		q.Where[i] = renamed
	}
	if len(q.Fields) > 0 {
		var fields []string
		for _, field := range q.Fields {
			switch found := under(s.Columns, strings.TrimPrefix(field, "stats.")); {
			case field == "stats":
				fields = append(fields, s.Columns...)
			case len(found) > 0:
				fields = append(fields, found...)
			default:
				fields = append(fields, column(field))
			}
		}
		q.Fields = fields
	}
	return q, used, nil
}

// withDevices lays each item over its device's record.
func withDevices(ctx context.Context, company *estate.Company, items []record.Record, q query.Query) ([]record.Record, error) {
	devices, _, err := company.ListNamed(ctx, estate.Devices, q)
	if err != nil {
		return nil, err
	}
	byID := make(map[string]record.Record, len(devices))
	for _, device := range devices {
		byID[device.ID()] = device
	}
	joined, strays := slices.Clone(items), 0
	for i, item := range items {
		if device, found := byID[cmp.Or(item.Text("device"), item.ID())]; found {
			joined[i] = device.With(item.Fields()...)
		} else {
			strays++
		}
	}
	if strays > 0 {
		caveat.Add(ctx, caveat.Unjudged.About("items", "%s could not be matched to a device, so conditions on device fields cannot see them.", words.Count(strays, "item")))
	}
	return joined, nil
}
