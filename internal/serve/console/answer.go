package console

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
	"github.com/lumics-mcp/lumics-mcp/internal/output/document"
)

const pageSize = 50

// tableIn gives a document's table, or nil for one that could not be read. A list's has no name.
func tableIn(doc *document.Document, name string) *document.Table {
	if at := slices.IndexFunc(doc.Tables, func(t document.Table) bool { return t.Name == name }); at >= 0 {
		return &doc.Tables[at]
	}
	return nil
}

type grid struct {
	Headings []cell
	Rows     [][]cell
}

type cell struct {
	Text, Link string
	// Badge is the value whose tone it has.
	Badge string
	// Class is num for a figure, and long for text that may wrap.
	Class string
}

// gridOf lays out rows under those of the columns that have a value. linkOf, if set, gives a cell's link.
func gridOf(rows []record.Record, columns []string, linkOf func(row record.Record, column string) string) (g grid) {
	g.Rows = make([][]cell, len(rows))
	for _, column := range columns {
		if !slices.ContainsFunc(rows, func(row record.Record) bool { return row.Get(column).String() != "" }) {
			continue
		}
		heading := cell{Text: label(column)}
		for i, row := range rows {
			shown := cellOf(column, row.Get(column))
			if linkOf != nil {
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
	return slices.DeleteFunc(columns, func(name string) bool { return name == "id" || name == "deviceId" })
}

var units = map[string]string{"utilisation": "%", "loss": "%", "usedPercent": "%", "abovePercentOfPeers": "%", "roundTripMs": " ms"}

func cellOf(column string, value record.Value) cell {
	switch {
	case column == "needsRestart" && value.Str != "":
		return cell{Text: "Since " + prose(value.Str), Badge: column}
	case value.IsBool():
		return cell{Text: map[bool]string{true: "Yes", false: "No"}[value.Bool()]}
	case value.Type == gjson.Number && column == "bitsPerSecond":
		return cell{Text: words.Rate(value.Num), Class: "num"}
	case value.Type == gjson.Number && column != "vlan":
		return cell{Text: figure(value.Num) + units[column], Class: "num"}
	case value.Str != "" && (column == "issue" || column == "outcome"):
		return cell{Text: label(value.Str), Badge: value.Str}
	case column == "changes" && value.IsArray():
		var changes []string
		for _, change := range value.Array() {
			changes = append(changes, change.Get("field").Str+" from "+cmp.Or(change.Get("from").Raw, "empty")+" to "+cmp.Or(change.Get("to").Raw, "empty"))
		}
		return cell{Text: words.Visible(strings.Join(changes, ", ")), Class: "long"}
	case column == "detail" || column == "when" || stamp.FindString(value.Str) == value.String():
		return cell{Text: prose(value.String()), Class: map[bool]string{true: "long"}[column == "detail"]}
	}
	text := words.Visible(value.String())
	return cell{Text: text, Class: map[bool]string{true: "long"}[len(text) > 36]}
}

// pager is a page's place in a list. A link is empty where there is no such page.
type pager struct {
	First, Last, Total int
	Previous, Next     string
}

func offsetOf(r *http.Request) int {
	offset, _ := strconv.Atoi(r.FormValue("offset"))
	return min(max(offset, 0), 1<<30)
}

// pagerOf links to path, which is the page that holds the fragment, with the request's query.
func pagerOf(r *http.Request, path string, shown, total int) pager {
	offset, query := offsetOf(r), r.URL.Query()
	at := func(offset int) string {
		query.Set("offset", strconv.Itoa(offset))
		return path + "?" + query.Encode()
	}
	p := pager{First: offset + 1, Last: offset + shown, Total: total}
	if offset > 0 {
		p.Previous = at(max(min(offset, total)-pageSize, 0))
	}
	if p.Last < total {
		p.Next = at(p.Last)
	}
	return p
}

func pageFrom[Row any](rows []Row, offset, size int) []Row {
	rows = rows[min(offset, len(rows)):]
	return rows[:min(size, len(rows))]
}

// pageOf gives the rows that were asked for, and the length of the whole list.
func pageOf(table *document.Table) (rows []record.Record, total int) {
	if table == nil {
		return nil, 0
	}
	if page := table.Page; page != nil && page.Of == 0 {
		return pageFrom(table.Rows, page.Offset, page.Limit), len(table.Rows)
	} else if page != nil {
		return table.Rows, page.Of
	}
	return table.Rows, cmp.Or(table.Total, len(table.Rows))
}

// result is any answer, laid out plainly.
type result struct {
	Summary, ChangeID string
	Notes             notes
	Grids             []grid
}

func resultOf(doc *document.Document) result {
	r := result{Summary: doc.Summary, ChangeID: doc.ChangeID, Notes: notesOf(doc)}
	for _, table := range doc.Tables {
		rows, total := pageOf(&table)
		if table.Page != nil {
			r.Summary = words.Count(total, table.Page.Noun) + " " + r.Summary
		}
		if len(rows) < total {
			r.Notes.Others = append(r.Notes.Others, "These are the first "+strconv.Itoa(len(rows))+".")
		}
		if len(rows) > 0 {
			r.Grids = append(r.Grids, gridOf(rows, columnsOf(&table), nil))
		}
	}
	return r
}
