package metrics

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
)

// Point is one item's values at one time.
type Point struct {
	At time.Time
	// Values are flat: Calculated.cpu, or Calculated.cpu.avg where Lumics rolled up.
	Values []record.Field
	// Count is how many samples or items it stands for, if Lumics said.
	Count int
}

// Number returns a numeric value by its column.
func (p Point) Number(column string) (float64, bool) {
	for _, value := range p.Values {
		if value.Name == column {
			return value.Value.Num, value.Value.Type == gjson.Number
		}
	}
	return 0, false
}

// Figure returns a rolled-up point's figure of a property, such as avg, or else its plain value.
func (p Point) Figure(property, figure string) (float64, bool) {
	if value, ok := p.Number(property + "." + figure); ok {
		return value, true
	}
	return p.Number(property)
}

// Track is one item's points, in time order.
type Track struct {
	Item, Name, Type string
	// Device and DeviceName are the owner of a component.
	Device, DeviceName string
	Points             []Point
	unmonitored        bool
}

// Series is the answer to a Request.
type Series struct {
	Window Window
	Tracks []Track
	// Values are the value columns that any point has.
	Values []string
	// Columns are the columns to show.
	Columns []string
	// rows counts what Lumics sent, with or without values.
	rows int
}

// Size counts the points.
func (s Series) Size() (points int) {
	for _, track := range s.Tracks {
		points += len(track.Points)
	}
	return points
}

// flatten gives a value's leaves by dotted name, figures in their usual order.
func flatten(name string, value record.Value, into []record.Field) []record.Field {
	if value.Type == gjson.Null {
		return into
	}
	if !value.IsObject() {
		return append(into, record.Field{Name: name, Value: value})
	}
	start := len(into)
	value.ForEach(func(key, member record.Value) bool {
		into = flatten(strings.TrimPrefix(name+"."+key.Str, "."), member, into)
		return true
	})
	slices.SortFunc(into[start:], func(a, b record.Field) int { return compareColumns(a.Name, b.Name) })
	return into
}

func compareColumns(a, b string) int {
	propertyA, figureA := splitFigure(a)
	propertyB, figureB := splitFigure(b)
	return cmp.Or(strings.Compare(propertyA, propertyB), slices.Index(figures, figureA)-slices.Index(figures, figureB))
}

// add takes in a reply's rows, leaving out those without values.
func (s *Series) add(reply record.Record, properties []string) error {
	tracks := map[string]int{}
	for _, row := range reply.Get("data").Array() {
		s.rows++
		var values []record.Field
		for _, property := range properties {
			values = flatten(property, record.At(row.Get("stats"), property), values)
		}
		if values == nil {
			continue
		}
		timeMs := row.Get("timeMs").Int()
		if timeMs <= 0 {
			return fault.New(fault.InvalidResponse, "Lumics sent a metric row without a time. Try again.")
		}
		item := record.IDOf(row.Get("item"))
		if _, seen := tracks[item]; !seen {
			tracks[item] = len(s.Tracks)
			s.Tracks = append(s.Tracks, Track{Item: item, Type: row.Get("type").Str, Device: row.Get("parentId").Str, DeviceName: row.Get("parentName").Str})
		}
		track := &s.Tracks[tracks[item]]
		track.Points = append(track.Points, Point{At: time.UnixMilli(timeMs).UTC(), Values: values, Count: int(row.Get("count").Int())})
		for _, value := range values {
			if !slices.Contains(s.Values, value.Name) {
				s.Values = append(s.Values, value.Name)
			}
		}
	}
	for _, at := range tracks {
		slices.SortStableFunc(s.Tracks[at].Points, func(a, b Point) int { return a.At.Compare(b.At) })
	}
	return nil
}

// under returns the columns that are, or lie below, a name.
func under(columns []string, name string) []string {
	return slices.DeleteFunc(slices.Clone(columns), func(column string) bool { return column != name && !strings.HasPrefix(column, name+".") })
}

// Choose sets the columns: nil for the usual ones, and empty for all.
func (s *Series) Choose(fields []string) error {
	all := append(strings.Fields("time item name type device deviceName count"), s.Values...)
	switch {
	case fields == nil:
		s.Columns = []string{"time"}
		if slices.ContainsFunc(s.Tracks, func(t Track) bool { return t.Item != "" }) {
			s.Columns = append(s.Columns, "item", "name")
		}
		if slices.ContainsFunc(s.Tracks, func(t Track) bool { return t.DeviceName != "" }) {
			s.Columns = append(s.Columns, "deviceName")
		}
		s.Columns = append(s.Columns, s.Values...)
		return nil
	case len(fields) == 0:
		s.Columns = all
		return nil
	}
	s.Columns = []string{"time"}
	if len(s.Tracks) > 1 {
		s.Columns = append(s.Columns, "item")
	}
	lumicsNames := map[string]string{"timeMs": "time", "parentId": "device", "parentName": "deviceName", "id": "item", "_id": "item"}
	for _, field := range fields {
		chosen := under(all, cmp.Or(lumicsNames[field], strings.TrimPrefix(field, "stats.")))
		if field == "stats" {
			chosen = s.Values
		}
		if len(chosen) == 0 && len(s.Tracks) > 0 {
			return fault.Invalid("fields: this series has no %q. It has %s.", words.Clip(field, 100), words.Some(all, 30))
		}
		for _, column := range chosen {
			if !slices.Contains(s.Columns, column) {
				s.Columns = append(s.Columns, column)
			}
		}
	}
	return nil
}

// Rows gives a flat row per item and time, in time order.
func (s Series) Rows() []record.Record {
	type placed struct {
		track *Track
		Point
	}
	var points []placed
	for i := range s.Tracks {
		for _, point := range s.Tracks[i].Points {
			points = append(points, placed{&s.Tracks[i], point})
		}
	}
	slices.SortStableFunc(points, func(a, b placed) int { return a.At.Compare(b.At) })
	rows := make([]record.Record, len(points))
	for i, p := range points {
		fields := append([]record.Field{record.Set("time", record.Stamp(p.At))}, p.Values...)
		for name, text := range map[string]string{"item": p.track.Item, "name": p.track.Name, "type": p.track.Type, "device": p.track.Device, "deviceName": p.track.DeviceName} {
			if text != "" && slices.Contains(s.Columns, name) {
				fields = append(fields, record.Set(name, text))
			}
		}
		if p.Count > 0 {
			fields = append(fields, record.Set("count", p.Count))
		}
		rows[i] = record.Of(fields...).Select(s.Columns...)
	}
	return rows
}
