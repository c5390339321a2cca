package render

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
)

// Report is an answer in parts: a record of facts, then lists, the most important first.
type Report struct {
	Summary  string
	Facts    record.Record
	Sections []Section
}

// Section is one list of a report. In JSON it is the member of data with its name.
type Section struct {
	Name string
	Rows []record.Record
}

// size counts the facts as one row, so that they too can give way.
func (r Report) size(int) int {
	rows := 1
	for _, section := range r.Sections {
		rows += len(section.Rows)
	}
	return rows
}

// show deals the rows out to the sections in turn, so that a long one cannot crowd out the rest.
func (r Report) show(n, budget int) view {
	counts := make([]int, len(r.Sections))
	for left := n - 1; left > 0; {
		for i, section := range r.Sections {
			if left > 0 && counts[i] < len(section.Rows) {
				counts[i]++
				left--
			}
		}
	}
	factsRoom := budget / 2
	if n == 0 {
		factsRoom = budget / 8
	}
	facts, cuts := shrink(r.Facts, factsRoom)
	fields := facts.Fields()
	for i, section := range r.Sections {
		if counts[i] < len(section.Rows) {
			cuts = append(cuts, fmt.Sprintf("%d of %s", len(section.Rows)-counts[i], section.Name))
		}
		if counts[i] > 0 || len(section.Rows) == 0 {
			fields = append(fields, record.Set(section.Name, orEmpty(section.Rows[:counts[i]])))
		}
	}
	v := view{summary: words.Clip(r.Summary, 160), data: record.Of(fields...)}
	if cuts != nil {
		v.cut = fmt.Sprintf("The output limit left out %s. To see all, %s.", words.Clip(strings.Join(cuts, ", "), 120), moreBudget)
	}
	v.compact = func() (string, []string) { return r.compact(facts, counts) }
	return v
}

func (r Report) compact(facts record.Record, counts []int) (_ string, notes []string) {
	var parts []string
	if len(facts.Fields()) > 0 {
		parts = []string{facts.String()}
	}
	for i, section := range r.Sections {
		rows := section.Rows[:counts[i]]
		if len(section.Rows) == 0 {
			parts = append(parts, "# "+section.Name+": none")
		}
		if len(rows) == 0 {
			continue
		}
		var columns []string
		for _, row := range rows {
			for _, field := range row.Fields() {
				if !slices.Contains(columns, field.Name) {
					columns = append(columns, field.Name)
				}
			}
		}
		text, more := compactRows(rows, columns, nil)
		parts, notes = append(parts, "# "+section.Name, text), slices.Compact(append(notes, more...))
	}
	return strings.Join(parts, "\n"), notes
}
