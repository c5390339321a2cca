package source

import (
	"cmp"
	"slices"
	"strings"
	"time"
	"unique"

	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/metrics"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/model"
)

// rows are what replies say of each item, by its id, in Lumics's own units. They hold on to no reply.
type rows map[string]*row

type row struct {
	// name and owner are empty where the route does not give them.
	name, owner string
	samples     []model.Sample
	// taken means that a series has them.
	taken bool
}

func (r *row) sorted() []model.Sample {
	slices.SortFunc(r.samples, func(a, b model.Sample) int { return a.At.Compare(b.At) })
	return r.samples
}

func (r rows) add(id, name, owner string, sample model.Sample) {
	if r[id] == nil {
		r[strings.Clone(id)] = &row{name: unique.Make(name).Value(), owner: unique.Make(owner).Value()}
	}
	r[id].samples = append(r[id].samples, sample)
}

// of gives an item's samples in time order.
func (r rows) of(id string) []model.Sample {
	if r[id] == nil {
		return nil
	}
	return r[id].sorted()
}

// merge takes over another reply's rows.
func (r rows) merge(other rows) {
	for id, row := range other {
		if r[id] == nil {
			r[id] = row
		} else {
			r[id].samples = append(r[id].samples, row.samples...)
		}
	}
}

// has reports whether any item has a figure of one of a feed's inputs.
func (r rows) has(input int) bool {
	for _, row := range r {
		if slices.ContainsFunc(row.samples, func(sample model.Sample) bool { return sample.Figures[input].Known() }) {
			return true
		}
	}
	return false
}

// addSummarized takes in an item's one sample.
func (r rows) addSummarized(f *Feed, class string, item record.Value, span when.Window) {
	var id, name, owner string
	var stats record.Value
	item.ForEach(func(key, value record.Value) bool {
		switch key.Str {
		case "_id", "id":
			id = cmp.Or(id, value.Str)
		case "name":
			name = value.Str
		case "parents":
			owner = record.IDOf(value.Get("0"))
		case "stats":
			stats = value
		}
		return true
	})
	if metrics.OfDevices(class) == f.OfDevices() && strings.Contains(stats.Raw, `"avg"`) {
		sample := f.sampleOf(stats)
		sample.At, sample.Width = span.From, span.Length()
		r.add(id, name, owner, sample)
	}
}

// addSeries takes in a feed's rows from a series route, cut to the request's window. A single poll gets no width yet.
// owner is the device whose route it was, or empty.
func (r rows) addSeries(f *Feed, reply record.Record, request metrics.Request, owner string) {
	width := request.Window.Length() / time.Duration(cmp.Or(request.DataPoints, 1))
	if served := reply.Get("timeInterval").Float(); served > 0 {
		width = time.Duration(served * float64(time.Millisecond))
	}
	reply.Get("data").ForEach(func(_, row record.Value) bool {
		var item, itemType, parent string
		var stats record.Value
		var at time.Time
		var polls int
		row.ForEach(func(key, value record.Value) bool {
			switch key.Str {
			case "item":
				item = record.IDOf(value)
			case "type":
				itemType = value.Str
			case "parentId":
				parent = value.Str
			case "timeMs":
				at = time.UnixMilli(value.Int()).UTC()
			case "count", "countAggDocs":
				polls = max(polls, int(value.Int()))
			case "stats":
				stats = value
			}
			return true
		})
		if itemType != f.itemType && (itemType != "" || request.ItemType == "") {
			return true
		}
		sample := f.sampleOf(stats)
		// A poll is told by its own time, or by a bucket too narrow for two.
		if sample.At, sample.Polls = at, 1; polls > 1 || polls == 1 && width > finestRollUp {
			sample.Width, sample.Polls = width, polls
		}
		if sample, some := cutTo(request.Window, sample); some {
			r.add(item, "", cmp.Or(owner, parent), sample)
		}
		return true
	})
}

// cutTo reports whether any of a sample lies in a span, and gives that part.
func cutTo(span when.Window, sample model.Sample) (model.Sample, bool) {
	if sample.Width == 0 {
		return sample, !sample.At.Before(span.From) && sample.At.Before(span.To)
	}
	inside := sample.Span().Within(span)
	sample.At, sample.Width = inside.From, inside.Length()
	return sample, sample.Width > 0
}

// sampleOf reads the feed's inputs in one pass over an item's stats.
func (f *Feed) sampleOf(stats record.Value) model.Sample {
	sample := model.Sample{Figures: slices.Repeat([]model.Figure{model.Unknown}, len(f.inputs))}
	stats.ForEach(func(group, members record.Value) bool {
		members.ForEach(func(name, value record.Value) bool {
			for i := range f.inputs {
				switch in := &f.inputs[i]; {
				case len(in.Property) != len(group.Str)+1+len(name.Str) || !strings.HasSuffix(in.Property, name.Str) || !strings.HasPrefix(in.Property, group.Str):
				case metrics.IsStatus(in.Property):
					readWord(&sample, i, in, value)
				default:
					sample.Figures[i] = figureOf(value)
				}
			}
			return true
		})
		return true
	})
	return sample
}

// figureOf reads a rolled-up value or a plain one. One that is there and is no number is spoiled.
func figureOf(value record.Value) model.Figure {
	figure := model.Unknown
	switch {
	case value.Raw == "null":
		return figure
	case value.IsObject():
		value.ForEach(func(key, number record.Value) bool {
			switch key.Str {
			case "avg":
				figure.Mean = metrics.NumberIn(number)
			case "min":
				figure.Min = metrics.NumberIn(number)
			case "max":
				figure.Max = metrics.NumberIn(number)
			}
			return true
		})
	default:
		figure = model.Exactly(metrics.NumberIn(value))
	}
	if !figure.Known() {
		return model.Spoiled
	}
	return figure
}
