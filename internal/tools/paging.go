package tools

import (
	"cmp"
	"context"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/note"
	"github.com/lumics-mcp/lumics-mcp/internal/base/task"
	"github.com/lumics-mcp/lumics-mcp/internal/output/document"
)

// pageOf keeps the rows that were asked for, of one table among several, before they are made.
// The rest make the answer incomplete unless its totals take them in, for which code is Method.
func pageOf[Row any](ctx context.Context, code caveat.Code, a pageArgs, usual int, table string, rows []Row) []Row {
	start := min(max(a.Offset, 0), len(rows))
	end := min(start+task.Most(ctx, cmp.Or(a.Limit, usual)), len(rows))
	if end < len(rows) {
		caveat.Add(ctx, code.Of(table, note.PartOf{Table: table, Rows: len(rows), Next: end}))
	}
	return rows[start:end]
}

// part is pageOf for a table whose rows are made.
func (a pageArgs) part(ctx context.Context, usual int, table document.Table) document.Table {
	table.Rows = pageOf(ctx, caveat.Cut, a, usual, table.Name, table.Rows)
	return table
}

// firstOf keeps the first rows of a table that only gives context.
func firstOf(ctx context.Context, usual int, table document.Table) document.Table {
	if most := task.Most(ctx, usual); len(table.Rows) > most {
		caveat.Add(ctx, caveat.Method.Of(table.Name, note.FirstOf{Table: table.Name, Shown: most, Of: len(table.Rows)}))
		table.Rows = table.Rows[:most]
	}
	return table
}
