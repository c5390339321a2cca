package metrics

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/note"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/base/remedy"
	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/lumics"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/series"
)

// Summary is each item's average and peak over a window.
type Summary struct {
	Items []Item
	// Columns are the figures that any item has, such as Calculated.cpu.avg.
	Columns []string
	Served  when.Window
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

// deviceClass is what a summary calls devices.
const deviceClass = "devices"

// withoutSummary are the modules whose summary is known to fail.
var withoutSummary = []string{Ping, "syslog", "deviceConfigs"}

// SummaryReader takes a summary's items one at a time, so that no reply is held whole.
type SummaryReader struct {
	// Begin makes void the items before it.
	Begin func()
	Visit func(class string, item record.Value)
}

// OfDevices reports whether a summary's class is that of whole devices.
func OfDevices(class string) bool { return class == deviceClass }

// ReadSummary returns the window that the reply echoes, or else the one asked for. It never sends "properties", which makes Lumics drop items.
func ReadSummary(ctx context.Context, company *estate.Company, module, itemType string, window when.Window, reader SummaryReader) (when.Window, error) {
	query, echoed := windowQuery(window), map[string]int64{}
	if itemType != "" {
		query.Set("itemType", itemType)
	}
	err := company.Summaries(ctx, module, query, lumics.Sink{Begin: reader.Begin, Grouped: reader.Visit, Beside: func(name string, value record.Value) { echoed[name] = value.Int() }})
	if from, to := echoed["fromMs"], echoed["toMs"]; from > 0 && to > from {
		window = when.Window{From: time.UnixMilli(from), To: time.UnixMilli(to)}
	}
	switch {
	case !fault.Is(err, fault.ServerError, fault.Timeout, fault.InvalidResponse, fault.NotFound):
	case slices.ContainsFunc(withoutSummary, func(name string) bool { return strings.EqualFold(name, module) }):
		return window, fault.New(fault.From(err).Code, "Lumics does not serve a summary of the %s module, so asking again will not help;", module).Advising(remedy.ReadAnyModule, "")
	case module != SNMP:
		return window, fault.From(err).Adding("Summaries are known to work only for the snmp and http modules;").Advising(remedy.ReadAnyModule, "")
	}
	return window, explain(ctx, company, Request{ItemType: itemType}, err)
}

// Summarizes reports whether a module's summary is worth asking for.
func Summarizes(module string) bool { return !slices.Contains(withoutSummary, module) }

func Summarize(ctx context.Context, company *estate.Company, module, itemType string, window when.Window) (Summary, error) {
	itemType = company.ItemType(ctx, itemType)
	var summary Summary
	columns := map[string]bool{}
	served, err := ReadSummary(ctx, company, module, itemType, window, SummaryReader{Begin: func() { summary.Items = nil }, Visit: func(class string, listed record.Value) {
		item := Item{ID: record.IDOf(listed), Name: listed.Get("name").String(), Class: class, Values: flatten("", listed.Get("stats"), nil)}
		if parent := listed.Get("parents.0"); class != deviceClass {
			item.Device, item.DeviceName = record.IDOf(parent), parent.Get("name").String()
		}
		for _, figure := range item.Values {
			columns[figure.Column] = true
		}
		summary.Items = append(summary.Items, item)
	}})
	if err != nil {
		return Summary{}, err
	}
	summary.Served, summary.Columns = served, slices.SortedFunc(maps.Keys(columns), series.CompareColumns)
	return summary, nil
}

// NoteServed says so when Lumics summarized another window than the one asked for.
func NoteServed(ctx context.Context, asked, served when.Window, now time.Time) {
	slack := max(usualPoll, asked.Length()/20)
	if served.To.After(now) && served.To.After(asked.To) {
		served.To = now
	}
	if asked.From.Sub(served.From).Abs() > slack || served.To.Sub(asked.To).Abs() > slack {
		caveat.Add(ctx, caveat.Method.Of("window", note.Served{Span: served}))
	}
}

// Name gives the components their own names and their devices', where the summary left those out.
func (s Summary) Name(ctx context.Context, company *estate.Company, itemType string) {
	unnamed := func(item Item) bool { return item.Class != deviceClass && (item.Name == "" || item.DeviceName == "") }
	if !slices.ContainsFunc(s.Items, unnamed) {
		return
	}
	var named Series
	types := map[string]string{}
	for _, item := range s.Items {
		if !unnamed(item) {
			continue
		}
		if _, known := types[item.Class]; !known {
			types[item.Class] = cmp.Or(company.ItemTypeOf(ctx, itemType), company.ItemTypeOf(ctx, item.Class))
		}
		named.Tracks = append(named.Tracks, series.Track{Item: item.ID, Device: item.Device, Type: types[item.Class]})
	}
	named.nameAll(ctx, company)
	tracks := map[string]series.Track{}
	for _, track := range named.Tracks {
		tracks[track.Item] = track
	}
	for i, item := range s.Items {
		track := tracks[item.ID]
		s.Items[i].Name, s.Items[i].Device, s.Items[i].DeviceName = cmp.Or(item.Name, track.Name), cmp.Or(track.Device, item.Device), cmp.Or(track.DeviceName, item.DeviceName)
	}
}
