package tools

import (
	"cmp"
	"context"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/note"
	"github.com/lumics-mcp/lumics-mcp/internal/base/task"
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
