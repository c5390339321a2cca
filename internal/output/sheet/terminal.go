package sheet

import (
	"bufio"
	"cmp"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"charm.land/lipgloss/v2"
	"github.com/tidwall/gjson"

	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
	"github.com/lumics-mcp/lumics-mcp/internal/output/document"
)

const (
	gap = "  "
	// proseWidth is that from which a column is the first to go below its row.
	proseWidth = 32
)

var lumicsID = regexp.MustCompile(`^[0-9a-f]{24}$`)

// screen writes lines for a terminal of a width, or of any if that is 0.
type screen struct {
	out *bufio.Writer
	Book
	width int
}

// put leaves any error for the flush to report.
func (s screen) put(text string) { _, _ = s.out.WriteString(text) }

// WriteTables writes aligned tables, and then the summary and notes, where a long table leaves them in view.
// width is the terminal's, or 0 for lines of any length.
func (b Book) WriteTables(out io.Writer, width int) error {
	s := screen{bufio.NewWriter(out), b, width}
	if facts := b.factsTable(); facts.Rows != nil {
		s.writeFacts(gridOf(facts))
	}
	for _, table := range b.tables {
		switch {
		case len(table.Rows) > 0:
			s.writeTable(gridOf(table))
		case !b.isList && b.Complete:
			s.put("# " + table.Name + ": none\n\n")
		case !b.isList:
			s.put("# " + table.Name + ": none seen\n\n")
		}
	}
	s.wrap("", b.Heading())
	for _, note := range b.Notes {
		s.wrap("note: ", note)
	}
	return s.out.Flush()
}

// wrap writes text after a lead, and lines up what does not fit below its start.
func (s screen) wrap(lead, text string) {
	indent := lipgloss.Width(lead)
	if room := s.width - indent; room >= proseWidth/2 && lipgloss.Width(text) > room {
		text = strings.ReplaceAll(lipgloss.Wrap(text, room, ""), "\n", "\n"+strings.Repeat(" ", indent))
	}
	s.put(strings.TrimRight(lead+text, " ") + "\n")
}

func (s screen) writeFacts(g grid) {
	facts := s.columnsOf(g)
	widest := 0
	for _, fact := range facts {
		widest = max(widest, lipgloss.Width(fact.cells[0]))
	}
	for _, fact := range facts {
		s.wrap(fact.cells[0]+strings.Repeat(" ", widest-lipgloss.Width(fact.cells[0]))+gap, fact.cells[1])
	}
	s.put("\n")
}

// column is a header, and then a cell for each row.
type column struct {
	cells   []string
	width   int
	hasText bool
}

func (c *column) add(cell string) {
	c.cells, c.width = append(c.cells, cell), max(c.width, lipgloss.Width(cell))
}

func (c *column) all(holds func(cell string) bool) bool {
	return !slices.ContainsFunc(c.cells[1:], func(cell string) bool { return !holds(cell) })
}

// columnsOf shows a reference by its name, with its id where the name is not enough.
func (s screen) columnsOf(g grid) []*column {
	columns := make([]*column, len(g.Columns))
	for i, header := range g.Columns {
		if i == 0 || g.Columns[i-1].Type != document.Reference {
			columns[i] = &column{}
			columns[i].add(words.Visible(s.redact(header.Name)))
		}
	}
	for values := range g.values() {
		for i, value := range values {
			if columns[i] == nil {
				continue
			}
			cell := s.shown(value)
			if g.Columns[i].Type == document.Reference && values[i+1].Exists() {
				if cell = s.shown(values[i+1]); !g.Identifies(value.Str) {
					cell += " (" + s.shown(value) + ")"
				}
			}
			columns[i].add(cell)
			columns[i].hasText = columns[i].hasText || value.Type != gjson.Number && value.Type != gjson.Null
		}
	}
	return slices.DeleteFunc(columns, func(c *column) bool { return c == nil })
}

func (s screen) shown(value record.Value) string {
	if value.Type == gjson.Number && strings.ContainsAny(value.Raw, ".eE") {
		return strconv.FormatFloat(words.Round(value.Num), 'f', -1, 64)
	}
	return strings.ReplaceAll(words.Visible(s.text(value)), "\t", " ")
}

// layout is where a table's columns go.
type layout struct {
	// beside are aligned, below follow their row, shared have one value, and ids are left out.
	beside, below, shared, ids []*column
}

// fit gives up as little alignment as the width needs.
func (s screen) fit(columns []*column) (l layout) {
	l.beside = slices.Clone(columns)
	tooWide := func() bool {
		total := -len(gap)
		for _, c := range l.beside {
			total += c.width + len(gap)
		}
		return s.width > 0 && total > s.width && len(l.beside) > 1
	}
	move := func(to *[]*column, chosen func(*column) bool) {
		for _, c := range slices.Backward(columns) {
			if at := slices.Index(l.beside, c); at >= 0 && tooWide() && chosen(c) {
				l.beside, *to = slices.Delete(l.beside, at, at+1), append(*to, c)
			}
		}
		slices.SortFunc(*to, func(a, b *column) int { return slices.Index(columns, a) - slices.Index(columns, b) })
	}
	move(&l.shared, func(c *column) bool {
		return len(c.cells) > 3 && c.all(func(cell string) bool { return cell == c.cells[1] })
	})
	move(&l.ids, func(c *column) bool {
		return c.all(func(cell string) bool { return cell == "" || lumicsID.MatchString(cell) })
	})
	move(&l.below, func(c *column) bool { return c.width > proseWidth && c != l.beside[0] })
	move(&l.below, func(*column) bool { return true })
	return l
}

func (s screen) writeTable(g grid) {
	if !s.isList {
		s.put("# " + g.Name + "\n")
	}
	l := s.fit(s.columnsOf(g))
	for row := range len(g.Rows) + 1 {
		var cells []string
		for _, c := range l.beside {
			padding := strings.Repeat(" ", c.width-lipgloss.Width(c.cells[row]))
			if c.hasText {
				cells = append(cells, c.cells[row]+padding)
			} else {
				cells = append(cells, padding+c.cells[row])
			}
		}
		s.put(strings.TrimRight(strings.Join(cells, gap), " ") + "\n")
		filled := slices.DeleteFunc(slices.Clone(l.below), func(c *column) bool { return c.cells[row] == "" })
		if row > 0 && len(filled) > 0 {
			s.wrap(gap+gap, labelled(filled, row))
		}
	}
	if l.shared != nil {
		s.wrap("", "In every row shown, "+labelled(l.shared, 1))
	}
	if l.ids != nil {
		var names []string
		for _, c := range l.ids {
			names = append(names, c.cells[0])
		}
		s.wrap("", "Left out for width: "+strings.Join(names, ", ")+". A wider window or --format csv has all.")
	}
	s.put("\n")
}

func labelled(columns []*column, row int) string {
	pairs := make([]string, len(columns))
	for i, c := range columns {
		pairs[i] = c.cells[0] + ": " + cmp.Or(c.cells[row], "none")
	}
	return strings.Join(pairs, "; ")
}
