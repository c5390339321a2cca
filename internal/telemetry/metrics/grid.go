package metrics

import (
	"math"
	"slices"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
)

// Figure is one metric of one item over one window. What is not known is NaN.
type Figure struct{ Avg, Max float64 }

var noFigure = Figure{math.NaN(), math.NaN()}

func (f Figure) Known() bool { return !math.IsNaN(f.Avg) }

func (f Figure) Times(factor float64) Figure { return Figure{f.Avg * factor, f.Max * factor} }

// Steady reports whether every sample was the same.
func (f Figure) Steady() bool { return math.Abs(f.Max-f.Avg) < 1e-9 }

// figureOf reads a rolled-up value or a plain one.
func figureOf(value record.Value) Figure {
	if !value.IsObject() {
		return Figure{NumberIn(value), NumberIn(value)}
	}
	return Figure{NumberIn(value.Get("avg")), NumberIn(value.Get("max"))}
}

// Grid is some metrics of every item of one type, over several windows: a coarse series of the whole estate.
type Grid struct {
	Slices     []Slice
	Properties []string
	Rows       map[string]*Row
	Route      Route
	// Covered are the devices that were read, or nil if the route covers all.
	Covered map[string]bool
	// Err is why nothing was read.
	Err error
	// counters are the properties whose figures are turned into rates.
	counters map[string]bool
}

// Slice is one window of a Grid.
type Slice struct {
	ReadAt time.Time
	when.Window
	// Served is the window that Lumics says it used, or else the one asked for.
	Served when.Window
	// Err is why it was not read.
	Err error
}

// Row is one item of a Grid.
type Row struct {
	ID, Name string
	// Device is the owner of a component, if Lumics named one.
	Device string
	// Heard says in which slices the item has any sample.
	Heard []bool
	// Exact means that the figures come from the item's own series.
	Exact   bool
	figures []Figure
}

func NewGrid(properties []string, windows []when.Window, now time.Time) *Grid {
	g := &Grid{Properties: properties, Rows: map[string]*Row{}}
	for _, window := range windows {
		g.Slices = append(g.Slices, Slice{Window: window, Served: window, ReadAt: now})
	}
	return g
}

// Row gives an item's row, which is empty for one that has no samples.
func (g *Grid) Row(id string) *Row {
	if row := g.Rows[id]; row != nil {
		return row
	}
	return &Row{ID: id, Heard: make([]bool, len(g.Slices)), figures: slices.Repeat([]Figure{noFigure}, len(g.Slices)*len(g.Properties))}
}

// Series gives a row's figures of one of the grid's properties, by slice.
func (g *Grid) Series(row *Row, property string) []Figure {
	at := slices.Index(g.Properties, property) * len(g.Slices)
	return row.figures[at : at+len(g.Slices)]
}

// Has reports whether any item has a figure of the property.
func (g *Grid) Has(property string) bool {
	for _, row := range g.Rows {
		if slices.ContainsFunc(g.Series(row, property), Figure.Known) {
			return true
		}
	}
	return false
}

var Modules = estate.Modules
