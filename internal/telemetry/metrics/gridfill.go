package metrics

import (
	"cmp"
	"context"
	"math"
	"strings"
	"sync"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/gather"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/base/series"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
)

// eachSlice reads the slices side by side, and runs the functions that they return one at a time. It fails only if none was read.
func (g *Grid) eachSlice(ctx context.Context, read func(ctx context.Context, slice int) (add func(), err error)) error {
	var mu sync.Mutex
	indexes := make([]int, len(g.Slices))
	for i := range indexes {
		indexes[i] = i
	}
	report := gather.Each(ctx, indexes, gather.Options{GiveUpAfter: 2, Progress: "Read %d of %d windows"}, func(ctx context.Context, i int) (struct{}, error) {
		add, err := read(ctx, i)
		if err == nil {
			mu.Lock()
			defer mu.Unlock()
			add()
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

// ReadSummaries fills a grid at one request a slice. An itemType of "" means devices.
func (g *Grid) ReadSummaries(ctx context.Context, company *estate.Company, module, itemType string) error {
	g.Route = BySummaries
	return g.eachSlice(ctx, func(ctx context.Context, i int) (func(), error) {
		reply, err := SummaryReply(ctx, company, module, itemType, g.Slices[i].Window)
		return func() { g.addSummary(i, reply, itemType == "") }, err
	})
}

// keep gives an item's row, which from then on is part of the grid. It holds on to no reply.
func (g *Grid) keep(id, name, device string) *Row {
	row := g.Rows[id]
	if row == nil {
		row = g.Row(strings.Clone(id))
		row.Name, row.Device = strings.Clone(name), strings.Clone(device)
		g.Rows[row.ID] = row
	}
	return row
}

// eachFigure visits the grid's properties in one pass over an item's stats.
func (g *Grid) eachFigure(stats record.Value, visit func(property string, value record.Value)) {
	stats.ForEach(func(group, members record.Value) bool {
		members.ForEach(func(name, value record.Value) bool {
			for _, property := range g.Properties {
				if len(property) == len(group.Str)+1+len(name.Str) && strings.HasSuffix(property, name.Str) && strings.HasPrefix(property, group.Str) {
					visit(property, value)
				}
			}
			return true
		})
		return true
	})
}

func (g *Grid) addSummary(slice int, reply record.Record, ofDevices bool) {
	g.Slices[slice].Served = ServedWindow(reply, g.Slices[slice].Window)
	eachSummarized(reply, func(class string, item record.Value) {
		if (class == deviceClass) != ofDevices {
			return
		}
		row, stats := g.keep(cmp.Or(item.Get("_id").Str, item.Get("id").Str), item.Get("name").Str, record.IDOf(item.Get("parents.0"))), item.Get("stats")
		row.Heard[slice] = strings.Contains(stats.Raw, `"avg"`)
		g.eachFigure(stats, func(property string, value record.Value) { g.Series(row, property)[slice] = figureOf(value) })
	})
	g.estimateRates(slice)
}

// addRollUps takes in the company route's rows, of which an item may have several.
func (g *Grid) addRollUps(slice int, reply record.Record) {
	g.Slices[slice].Served = ServedWindow(reply, g.Slices[slice].Window)
	weights := map[*Row]float64{}
	reply.Get("data").ForEach(func(_, item record.Value) bool {
		row, weight := g.keep(record.IDOf(item.Get("item")), "", item.Get("parentId").Str), max(1, item.Get("count").Num)
		row.Heard[slice] = true
		g.eachFigure(item.Get("stats"), func(property string, value record.Value) {
			figure := figureOf(value)
			if IsStatus(property) {
				number, _ := Reading{Point: series.Point{Values: flatten(property, value, nil)}}.Number(property)
				figure = Figure{number, number}
			}
			g.Series(row, property)[slice].add(figure, weights[row], weight)
		})
		weights[row] += weight
		return true
	})
	g.estimateRates(slice)
}

// HalfSpan is half the time from a slice's first poll to its last, if none was missed.
func (s Slice) HalfSpan() time.Duration {
	length := min(s.Served.Length(), s.ReadAt.Sub(s.Served.From))
	return max(length-usualPoll, length/2) / 2
}

// ScaleRates multiplies those of a row's figures that come from counters.
func (g *Grid) ScaleRates(row *Row, factor float64) {
	for property, counter := range g.counters {
		for i, figure := range g.Series(row, property) {
			if counter {
				g.Series(row, property)[i] = figure.Times(factor)
			}
		}
	}
}

// estimateRates uses that a steady counter's last value is above its mean by the growth of half the window.
func (g *Grid) estimateRates(slice int) {
	seconds := g.Slices[slice].HalfSpan().Seconds()
	for property, counter := range g.counters {
		for _, row := range g.Rows {
			if figure := &g.Series(row, property)[slice]; counter && figure.Known() {
				*figure = Figure{(figure.Max - figure.Avg) / seconds, math.NaN()}
			}
		}
	}
}

// setTrack replaces an item's figures by those of its own series, whose points are about width apart.
func (g *Grid) setTrack(device string, track series.Track, width time.Duration) {
	row := g.keep(track.Item, "", "")
	row.Device, row.Exact = device, true
	width = track.Step(width)
	for _, property := range g.Properties {
		points := track.Points
		if g.counters[property] {
			points = track.Rates(property).Points
		}
		for i, slice := range g.Slices {
			total, weights := noFigure, 0.0
			for _, point := range points {
				// A point stands in the slices that it lies in for the most part, or in the only one.
				if middle := point.At.Add(width / 2); len(g.Slices) > 1 && (middle.Before(slice.From) || !middle.Before(slice.To)) {
					continue
				}
				peak, known := Reading{Point: point}.Number(property)
				mean, rolledUp := point.Number(property + ".avg")
				if !rolledUp {
					mean = peak
				}
				if known {
					total.add(Figure{mean, peak}, weights, float64(max(1, point.Count)))
					weights += float64(max(1, point.Count))
				}
			}
			g.Series(row, property)[i], row.Heard[i] = total, row.Heard[i] || total.Known()
		}
	}
}

// add joins a figure of some weight to one that has the weight had.
func (f *Figure) add(other Figure, had, weight float64) {
	switch {
	case !other.Known():
	case !f.Known():
		*f = other
	default:
		f.Avg += (other.Avg - f.Avg) * weight / (had + weight)
		f.Max = max(f.Max, other.Max)
	}
}
