package console

import (
	"cmp"
	"regexp"

	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/output/document"
)

type tile struct {
	Title string
	// Value does not exist for what could not be read.
	Value record.Value
	Link  string
}

// ranking is a short table as bars. Read is false for one that could not be read.
type ranking struct {
	Title string
	Read  bool
	Bars  []bar
}

type bar struct {
	Name, Link, Figure, Remark, Tone string
	Value, Of                        float64
}

func rank(title string, table *document.Table, barOf func(record.Record) bar) ranking {
	ranked := ranking{Title: title, Read: table != nil}
	rows, _ := pageOf(table)
	for _, row := range rows {
		ranked.Bars = append(ranked.Bars, barOf(row))
	}
	return ranked
}

func percentBar(row record.Record, column string, percent float64) bar {
	return bar{Name: row.Text(column), Link: byID(row, column), Figure: figure(percent) + "%", Value: percent, Of: 100, Tone: map[bool]string{true: "bad"}[percent >= 90]}
}

func loadBar(row record.Record) bar { return percentBar(row, "name", row.Get("avg").Num) }

func subnetBar(row record.Record) bar {
	subnet := percentBar(row, "subnet", row.Get("percent").Num)
	subnet.Remark = row.Text("description")
	return subnet
}

// standIn matches the name of a row that stands for several.
var standIn = regexp.MustCompile(`^\(\d+ others\)$`)

// countBar leads to Home, narrowed by a parameter.
func countBar(field, parameter string, devices float64) func(record.Record) bar {
	return func(row record.Record) bar {
		name, count := row.Text(field), row.Get("count").Num
		counted := bar{Name: cmp.Or(name, "(not set)"), Figure: figure(count), Value: count, Of: devices, Tone: "info"}
		if name != "" && !standIn.MatchString(name) {
			counted.Link = link("/", parameter, name)
		}
		return counted
	}
}
