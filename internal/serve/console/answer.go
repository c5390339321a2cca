package console

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"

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

func rowsIn(doc *document.Document, table string) []record.Record {
	rows, _ := pageOf(tableIn(doc, table))
	return rows
}

// pager is a page's place in a list. Previous and Next are offsets, or empty where there is no such page.
type pager struct {
	First, Last, Total int
	Previous, Next     string
}

func offsetOf(r *http.Request) int {
	offset, _ := strconv.Atoi(r.FormValue("offset"))
	return min(max(offset, 0), 1<<30)
}

func pagerOf(r *http.Request, shown, total int) pager {
	offset := offsetOf(r)
	p := pager{First: offset + 1, Last: offset + shown, Total: total}
	if offset > 0 {
		p.Previous = strconv.Itoa(max(min(offset, total)-pageSize, 0))
	}
	if p.Last < total {
		p.Next = strconv.Itoa(p.Last)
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
	Facts             []fact
	Notes             notes
	Grids             []titledGrid
	Pager             pager
}

// titledGrid has the first Shown rows of Total, where those differ.
type titledGrid struct {
	Title        string
	Grid         grid
	Shown, Total int
}

// resultOf gives the page of the first table that the request asks for, and the start of each other. The tables must be whole.
func resultOf(r *http.Request, doc *document.Document) result {
	laid := result{Summary: doc.Summary, ChangeID: doc.ChangeID, Facts: factsOf(doc.Facts.Without("file")), Notes: notesOf(doc)}
	for i, table := range doc.Tables {
		total := cmp.Or(table.Total, len(table.Rows))
		rows, shown := pageFrom(table.Rows, 0, pageSize), titledGrid{Title: label(table.Name)}
		if table.Page != nil {
			laid.Summary = words.Count(total, table.Page.Noun) + " " + laid.Summary
		}
		if i == 0 && r.Method == http.MethodGet {
			rows = pageFrom(table.Rows, offsetOf(r), pageSize)
			laid.Pager = pagerOf(r, len(rows), len(table.Rows))
		} else if len(rows) < total {
			shown.Shown, shown.Total = len(rows), total
		}
		if shown.Grid = gridOf(rows, columnsOf(&table), byID); len(rows) > 0 {
			laid.Grids = append(laid.Grids, shown)
		}
	}
	return laid
}
