package report

import (
	"slices"
	"strings"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/output/document"
)

// Document has the page's tables for a workbook, with figures as numbers.
func (p *Page) Document() *document.Document {
	doc := &document.Document{Summary: joined(", ", "Network report", p.view.Company, p.view.Period, p.view.Scope), Facts: document.FactsOf(p.Headline)}
	for _, s := range p.view.Sections {
		table := document.Table{Name: s.Title}
		for _, text := range s.Notes {
			table.Hints = append(table.Hints, s.Title+": "+text)
		}
		for _, c := range s.Columns {
			if c.Title != "" {
				table.Columns = append(table.Columns, document.Column{Name: c.heading()})
			}
		}
		for _, row := range s.Rows {
			var fields []record.Field
			for i, one := range row {
				fields = append(fields, record.Field{Name: s.Columns[i].heading(), Value: one.value()})
			}
			table.Rows = append(table.Rows, record.Of(fields...))
		}
		doc.Tables = append(doc.Tables, table)
	}
	for code, notes := range [][]footnote{p.view.Unjudged, p.view.Methods} {
		for _, n := range notes {
			doc.Caveats = append(doc.Caveats, []caveat.Code{caveat.Empty, caveat.Method}[code].About(n.Section, "%s: %s", n.Section, n.Text))
		}
	}
	if p.view.Lacking != "" {
		doc.Caveats = slices.Insert(doc.Caveats, 0, caveat.Unjudged.About("report", "This report is incomplete in: %s.", p.view.Lacking))
	}
	if p.view.Demo {
		doc.Caveats = append(doc.Caveats, caveat.State.About("demo", "Demo data, from a simulated network."))
	}
	return doc
}

func (c column) heading() string { return joined(", ", c.Title, strings.TrimSpace(c.Unit)) }

func (c cell) value() record.Value {
	if c.Number != nil {
		return record.ValueOf(*c.Number)
	}
	parts := []string{c.Text}
	for _, one := range c.Items {
		parts = append(parts, joined(": ", one.Name, one.Detail))
	}
	return record.ValueOf(joined("; ", append(parts, c.Under)...))
}
