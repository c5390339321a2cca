// Package series holds measurements over time, whatever they came from.
package series

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
)

// Value is one measurement under its column's name: Calculated.cpu, or Calculated.cpu.avg where it was rolled up.
type Value struct {
	Column string
	// Number is NaN for a value that is Text, such as a status.
	Number float64
	Text   string
}

func (v Value) Field() record.Field {
	if math.IsNaN(v.Number) {
		return record.Set(v.Column, v.Text)
	}
	return record.Set(v.Column, v.Number)
}

// Values are the measurements of one item at one time, or over one window.
type Values []Value

func (vs Values) Number(column string) (float64, bool) {
	for _, value := range vs {
		if value.Column == column && !math.IsNaN(value.Number) {
			return value.Number, true
		}
	}
	return 0, false
}

// Figure returns a rolled-up figure of a property, such as avg, or else its plain value.
func (vs Values) Figure(property, figure string) (float64, bool) {
	if value, ok := vs.Number(property + "." + figure); ok {
		return value, true
	}
	return vs.Number(property)
}

func (vs Values) Fields() []record.Field {
	fields := make([]record.Field, len(vs))
	for i, value := range vs {
		fields[i] = value.Field()
	}
	return fields
}

// figures are what a metric is rolled up into.
var figures = []string{"avg", "min", "max", "sum"}

// SplitFigure splits "Calculated.cpu.avg" into the metric and its figure.
func SplitFigure(column string) (property, figure string) {
	for _, figure := range figures {
		if property, found := strings.CutSuffix(column, "."+figure); found {
			return property, figure
		}
	}
	return column, ""
}

// CompareColumns orders columns by metric, and figures in their usual order.
func CompareColumns(a, b string) int {
	propertyA, figureA := SplitFigure(a)
	propertyB, figureB := SplitFigure(b)
	return cmp.Or(strings.Compare(propertyA, propertyB), slices.Index(figures, figureA)-slices.Index(figures, figureB))
}

// Point is one item's values at one time.
type Point struct {
	At time.Time
	Values
	// Count is how many samples or items it stands for, or 0 if that is unknown.
	Count int
}

// Track is one item's points, in time order.
type Track struct {
	Item, Name, Type string
	// Device and DeviceName are the owner of a component.
	Device, DeviceName string
	Points             []Point
}

// Step is the usual time between points, or fallback if there are too few to tell.
func (t Track) Step(fallback time.Duration) time.Duration {
	var steps []time.Duration
	for i := 1; i < len(t.Points); i++ {
		steps = append(steps, t.Points[i].At.Sub(t.Points[i-1].At))
	}
	if len(steps) < 2 {
		return fallback
	}
	slices.Sort(steps)
	return steps[(len(steps)-1)/2]
}

// Series is several items' points.
type Series struct {
	Tracks []Track
	// Columns are those that any point has a value for.
	Columns []string
	// Zone is that in which Rows gives times, or nil for UTC.
	Zone *time.Location
}

func (s Series) Size() (points int) {
	for _, track := range s.Tracks {
		points += len(track.Points)
	}
	return points
}

// Rows gives a flat row of the chosen fields per item and time, in time order.
func (s Series) Rows(chosen []string) []record.Record {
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
		fields := append([]record.Field{record.Set("time", p.At.In(cmp.Or(s.Zone, time.UTC)).Format(time.RFC3339))}, p.Fields()...)
		for name, text := range map[string]string{"item": p.track.Item, "name": p.track.Name, "type": p.track.Type, "device": p.track.Device, "deviceName": p.track.DeviceName} {
			if text != "" && slices.Contains(chosen, name) {
				fields = append(fields, record.Set(name, text))
			}
		}
		if p.Count > 0 {
			fields = append(fields, record.Set("count", p.Count))
		}
		rows[i] = record.Of(fields...).Select(chosen...)
	}
	return rows
}
