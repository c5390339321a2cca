package metrics

import (
	"context"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/lumics-mcp/lumics-mcp/internal/base/gather"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
)

// Figure is one metric of one item over one window. What is not known is NaN.
type Figure struct{ Avg, Max float64 }

var noFigure = Figure{math.NaN(), math.NaN()}

func (f Figure) Known() bool { return !math.IsNaN(f.Avg) }

// figureOf reads a rolled-up value or a plain one.
func figureOf(value record.Value) Figure {
	if !value.IsObject() {
		return Figure{numberIn(value), numberIn(value)}
	}
	return Figure{numberIn(value.Get("avg")), numberIn(value.Get("max"))}
}

// Grid is some metrics of every item of one type, over several windows: a coarse series of the whole estate.
type Grid struct {
	Slices     []Slice
	Properties []string
	Rows       map[string]*Row
}

// Slice is one window of a Grid.
type Slice struct {
	Window
	// Served is the window that Lumics says it used, or else the one asked for.
	Served Window
	// Err is why it was not read.
	Err error
}

// Row is one item of a Grid.
type Row struct {
	ID, Name string
	// Device is the owner of a component, if Lumics named one.
	Device string
	// Heard says in which slices the item has any sample.
	Heard   []bool
	figures []Figure
}

func NewGrid(properties []string, windows []Window) *Grid {
	g := &Grid{Properties: properties, Rows: map[string]*Row{}}
	for _, window := range windows {
		g.Slices = append(g.Slices, Slice{Window: window, Served: window})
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

// ReadSummaries fills a grid at one request a slice. It fails only if no slice was read.
func (g *Grid) ReadSummaries(ctx context.Context, company *estate.Company, module, itemType string) error {
	var mu sync.Mutex
	indexes := make([]int, len(g.Slices))
	for i := range indexes {
		indexes[i] = i
	}
	report := gather.Each(ctx, indexes, gather.Options{GiveUpAfter: 2, Progress: "Read %d of %d summaries"}, func(ctx context.Context, i int) (struct{}, error) {
		reply, err := summaryReply(ctx, company, module, itemType, g.Slices[i].Window)
		if err == nil {
			mu.Lock()
			defer mu.Unlock()
			g.addSummary(i, reply, itemType == "")
		}
		return struct{}{}, err
	})
	for i, read := range report {
		g.Slices[i].Err = read.Why()
	}
	if missed := report.Missed(); len(missed) == len(report) {
		return missed[0].Why()
	}
	return nil
}

func (g *Grid) addSummary(slice int, reply record.Record, ofDevices bool) {
	g.Slices[slice].Served = servedWindow(reply, g.Slices[slice].Window)
	eachSummarized(reply, func(class string, item record.Value) {
		if (class == deviceClass) != ofDevices {
			return
		}
		id, stats := record.IDOf(item), item.Get("stats")
		row := g.Rows[id]
		if row == nil {
			row = g.Row(strings.Clone(id))
			row.Name, row.Device = strings.Clone(item.Get("name").Str), strings.Clone(record.IDOf(item.Get("parents.0")))
			g.Rows[row.ID] = row
		}
		row.Heard[slice] = strings.Contains(stats.Raw, `"avg"`)
		for _, property := range g.Properties {
			g.Series(row, property)[slice] = figureOf(record.At(stats, property))
		}
	})
}
