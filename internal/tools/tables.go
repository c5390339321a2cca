package tools

import (
	"cmp"

	"github.com/lumics-mcp/lumics-mcp/internal/base/query"
	"github.com/lumics-mcp/lumics-mcp/internal/output/document"
)

// defaultLimit is the size of a page unless another is asked for.
const defaultLimit = 100

// always gives a named table, even of no rows.
func always[Row any](name string, rows []Row) []document.Table {
	return []document.Table{document.TableOf(name, rows)}
}

// ifRead leaves out a table whose rows are nil: one that could not be read must not look empty.
func ifRead[Row any](name string, rows []Row) []document.Table {
	if rows == nil {
		return nil
	}
	return always(name, rows)
}

// paged gives a query's answer as a list. A limit of 0 is the usual one.
func paged(answer query.Answer, offset, limit int) *document.Document {
	table := document.Table{
		Columns: document.OpenColumns(answer.Columns), Rows: answer.Rows,
		Page: &document.Page{Noun: answer.Noun, Offset: offset, Limit: cmp.Or(limit, defaultLimit)},
	}
	if answer.Hint != "" {
		table.Hints = []string{answer.Hint}
	}
	return document.List("", table)
}
