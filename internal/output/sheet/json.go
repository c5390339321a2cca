package sheet

import (
	"bufio"
	"io"

	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
	"github.com/lumics-mcp/lumics-mcp/internal/output/document"
)

// WriteJSON writes the envelope of a JSON result, with a line for each row.
func (b Book) WriteJSON(out io.Writer) error {
	buffered := bufio.NewWriter(out)
	// Flush reports any error.
	put := func(json string) { _, _ = buffered.WriteString(words.Visible(b.redact(json))) }
	endLine := func() { _ = buffered.WriteByte('\n') }
	putRows := func(table document.Table) {
		names := document.Names(table.Columns)
		put("[")
		for i, row := range table.Rows {
			if names != nil {
				row = row.Select(names...)
			}
			if i > 0 {
				put(",")
			}
			endLine()
			put(row.String())
		}
		put("]")
	}
	put(`{"data":`)
	rest := []record.Field{record.Set("complete", b.Complete)}
	if b.isList {
		putRows(b.tables[0])
		rest = append(rest, record.Set("total", b.Rows()))
	} else {
		facts := b.facts.String()
		put(facts[:len(facts)-1])
		for i, table := range b.tables {
			if i > 0 || facts != "{}" {
				put(",")
			}
			put(record.JSON(table.Name) + ":")
			putRows(table)
		}
		put("}")
	}
	if b.Notes != nil {
		rest = append(rest, record.Set("notes", b.Notes))
	}
	if b.ChangeID != "" {
		rest = append(rest, record.Set("changeId", b.ChangeID))
	}
	put("," + record.Of(rest...).Raw()[1:])
	endLine()
	return buffered.Flush()
}
