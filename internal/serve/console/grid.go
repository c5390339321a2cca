package console

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
	"github.com/lumics-mcp/lumics-mcp/internal/output/document"
)

type grid struct {
	Headings []cell
	Rows     [][]cell
}

type cell struct {
	Text, Link string
	// Column is a heading's name in the result.
	Column string
	// Badge is the value whose tone it has.
	Badge string
	// Class is num for a figure, and long for text that may wrap.
	Class string
}

// linker gives a cell's link, or "".
type linker func(row record.Record, column string) string

// gridOf lays out rows under those of the columns that have a value.
func gridOf(rows []record.Record, columns []string, linkOf linker) (g grid) {
	g.Rows = make([][]cell, len(rows))
	for _, column := range columns {
		if !slices.ContainsFunc(rows, func(row record.Record) bool { return row.Get(column).String() != "" }) {
			continue
		}
		heading := cell{Text: label(column), Column: column}
		for i, row := range rows {
			shown := cellOf(column, row.Get(column))
			if (column == "name" || column == "device") && row.Get("devices").Int() > mostNamed {
				shown.Text = words.Some(strings.Split(shown.Text, ", "), mostNamed)
			}
			if shown.Column = heading.Text; shown.Text != "" {
				shown.Link = linkOf(row, column)
			}
			if g.Rows[i] = append(g.Rows[i], shown); shown.Class == "num" {
				heading.Class = "num"
			}
		}
		g.Headings = append(g.Headings, heading)
	}
	return g
}

// mostNamed is how many of an incident's devices a row names. Its page has them all.
const mostNamed = 3

// byID leads from a name to its page, by the ids that a row has beside its columns.
func byID(row record.Record, column string) string {
	device, collector, subnet := row.Text("deviceId"), row.Text("collectorId"), row.Text("subnetId")
	named, part := column == "name" || column == "device", cmp.Or(row.Text("part"), row.Text("item"))
	switch {
	case column == "issue" && row.ID() != "":
		return link("/problem", "id", row.ID())
	case column == "site" || column == "location":
		return link("/", "site", row.Text(column))
	case column == "collector" && collector != "":
		return link("/collector", "id", collector)
	case named && row.Get("devices").Int() > 1 && row.ID() != "":
		return link("/problem", "id", row.ID())
	case device != "" && (column == "item" || column == "name"):
		return link("/device", "id", device, "item", part)
	case named && device != "":
		return link("/device", "id", device)
	case (named || column == "subnet") && subnet != "":
		return link("/subnet", "id", subnet)
	case column == "subnet":
		return link("/subnet", "id", row.Text(column))
	case named && collector != "":
		return link("/collector", "id", collector)
	}
	return ""
}

// columnsOf names a table's columns, but for the ids.
func columnsOf(table *document.Table) []string {
	columns := document.Names(table.Columns)
	if columns == nil {
		for _, row := range table.Rows {
			for _, field := range row.Fields() {
				if !slices.Contains(columns, field.Name) {
					columns = append(columns, field.Name)
				}
			}
		}
	}
	return slices.DeleteFunc(columns, func(name string) bool { return name == "id" || name == "local" || strings.HasSuffix(name, "Id") })
}

var units = map[string]string{"utilisation": "%", "peakUtilisation": "%", "loss": "%", "usedPercent": "%", "abovePercentOfPeers": "%", "coverage": "%", "roundTripMs": " ms", "freeGB": " GB"}

func cellOf(column string, value record.Value) cell {
	switch {
	case column == "needsRestart" && value.Str != "":
		return cell{Text: "Since " + value.Str, Badge: column}
	case value.IsBool():
		return cell{Text: map[bool]string{true: "Yes", false: "No"}[value.Bool()]}
	case value.Type == gjson.Number && column != "vlan":
		return cell{Text: numberIn(column, value.Num), Class: "num"}
	case value.Str != "" && slices.Contains([]string{"issue", "outcome", "verdict", "result"}, column):
		return cell{Text: label(value.Str), Badge: value.Str}
	}
	text := value.String()
	return cell{Text: text, Class: map[bool]string{true: "long"}[column == "detail" || len(text) > 36 && column != "when"]}
}

func numberIn(column string, value float64) string {
	switch {
	case column == "speed" || strings.HasSuffix(strings.ToLower(column), "bitspersecond"):
		return words.Rate(value)
	case column == "bytesIn" || column == "bytesOut":
		return figure(value/1e9) + " GB"
	case column == "availability" || column == "atWorst" || column == "target":
		// Rounding up would claim a nine that was not reached.
		return strconv.FormatFloat(math.Floor(value*1e3+1e-6)/1e3, 'f', -1, 64) + "%"
	}
	return figure(value) + units[column]
}

type fact struct{ Name, Text, Link, Badge string }

func factsOf(r record.Record) (facts []fact) {
	for _, field := range r.Fields() {
		value := cellOf(field.Name, field.Value)
		shown := fact{Name: label(field.Name), Text: value.Text, Link: byID(r, field.Name), Badge: value.Badge}
		if field.Name == "collector" {
			shown.Text, shown.Link = cmp.Or(r.Text("collector.name"), r.Text("collector.id")), link("/collector", "id", r.Text("collector.id"))
		} else if field.Value.IsObject() {
			continue // The notes say the same.
		}
		if shown.Text != "" {
			facts = append(facts, shown)
		}
	}
	return facts
}
