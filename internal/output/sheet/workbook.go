package sheet

import (
	"cmp"
	"io"
	"math"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"time"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/tidwall/gjson"
	"github.com/xuri/excelize/v2"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
	"github.com/lumics-mcp/lumics-mcp/internal/output/document"
)

const (
	// A column is as wide as its first rowsMeasured rows need, up to widestColumn.
	rowsMeasured = 500
	widestColumn = 70
	// rowsPerCollection bounds excelize's garbage, which the collector would let grow with all the records that are held.
	rowsPerCollection = 10_000
	// exactBelow bounds the whole numbers that a spreadsheet keeps every digit of.
	exactBelow = 1e15
	timeLayout = "yyyy-mm-dd hh:mm:ss"
)

// namesATime tells Lumics's own timestamps from a name or a note that only looks like one.
var namesATime = regexp.MustCompile(`At$|(?i:time|date|last|first|since|seen|expire|from$|to$)`)

type workbook struct {
	*excelize.File
	Book
	headerStyle, timeStyle, proseStyle int
	// clipped counts the texts that were too long for a cell.
	clipped int
	// dated says that a cell holds a time, which has no zone of its own.
	dated bool
}

// WriteWorkbook writes an .xlsx with a sheet for each table, and one with the summary, origin and notes.
// It returns a caveat for anything that a workbook cannot hold.
func (b Book) WriteWorkbook(out io.Writer, origin string) (lost []caveat.Caveat, err error) {
	grids := b.grids()
	for _, g := range grids {
		if len(g.Rows) >= excelize.TotalRows || len(g.Columns) > excelize.MaxColumns {
			return nil, fault.Invalid("%s has %d rows and %d columns, which is more than a sheet holds. Use the format csv.", g.Name, len(g.Rows), len(g.Columns))
		}
	}
	w := &workbook{File: excelize.NewFile(), Book: b}
	defer w.Close()
	if err := w.addStyles(); err != nil {
		return nil, err
	}
	for _, g := range grids {
		if err := w.addTable(g); err != nil {
			return nil, err
		}
	}
	if w.clipped > 0 {
		lost = append(lost, w.cut("A cell holds %d characters, so %s had to be shortened. The formats csv and json have all.", excelize.TotalCellChars, words.Count(w.clipped, "value")))
	}
	if err := w.addAbout(origin); err != nil {
		return nil, err
	}
	return lost, w.Write(out)
}

func (w *workbook) addStyles() (err error) {
	for id, style := range map[*int]*excelize.Style{
		&w.headerStyle: {Font: &excelize.Font{Bold: true}, Fill: excelize.Fill{Type: "pattern", Pattern: 1, Color: []string{"E4E9F0"}}},
		&w.timeStyle:   {CustomNumFmt: new(timeLayout)},
		&w.proseStyle:  {Alignment: &excelize.Alignment{WrapText: true, Vertical: "top"}},
	} {
		if *id, err = w.NewStyle(style); err != nil {
			return err
		}
	}
	return nil
}

// addSheet takes over the empty sheet that a workbook starts with, and adds any others.
func (w *workbook) addSheet(name string) error {
	const initial = "Sheet1"
	if w.GetSheetName(0) == initial {
		return w.SetSheetName(initial, name)
	}
	_, err := w.NewSheet(name)
	return err
}

func (w *workbook) addTable(g grid) error {
	if err := w.addSheet(g.Name); err != nil {
		return err
	}
	if len(g.Columns) == 0 {
		return w.SetCellStr(g.Name, "A1", "No rows.")
	}
	corner, _ := excelize.CoordinatesToCellName(len(g.Columns), len(g.Rows)+1) // The size was checked.
	if err := cmp.Or(w.AutoFilter(g.Name, "A1:"+corner, nil), w.SetSheetDimension(g.Name, "A1:"+corner)); err != nil {
		return err
	}
	stream, err := w.NewStreamWriter(g.Name)
	if err != nil {
		return err
	}
	cells, holdsTimes := make([]any, len(g.Columns)), make([]bool, len(g.Columns))
	// Each width is put before the last, and Excel wants them in order.
	for i, width := range slices.Backward(w.widths(g)) {
		column := g.Columns[i]
		cells[i] = excelize.Cell{StyleID: w.headerStyle, Value: w.redact(column.Name)}
		holdsTimes[i] = column.Type == document.Time || column.Type == document.Open && namesATime.MatchString(column.Name)
		err = cmp.Or(err, stream.SetColWidth(i+1, i+1, float64(width)))
	}
	err = cmp.Or(err, stream.SetPanes(&excelize.Panes{Freeze: true, YSplit: 1, TopLeftCell: "A2", ActivePane: "bottomLeft"}), stream.SetRow("A1", cells))
	number := 1
	for values := range g.values() {
		if number++; err != nil {
			break
		}
		for i, value := range values {
			cells[i] = w.cell(value, holdsTimes[i])
		}
		start, _ := excelize.CoordinatesToCellName(1, number)
		if err = stream.SetRow(start, cells); number%rowsPerCollection == 0 {
			runtime.GC()
		}
	}
	return cmp.Or(err, stream.Flush())
}

func (w *workbook) widths(g grid) []int {
	const filterButton, margin = 4, 2
	widths := make([]int, len(g.Columns))
	for i, column := range g.Columns {
		widths[i] = min(len(column.Name)+filterButton, widestColumn)
	}
	g.Rows = g.Rows[:min(len(g.Rows), rowsMeasured)]
	for values := range g.values() {
		for i, value := range values {
			widths[i] = min(max(widths[i], utf8.RuneCountInString(w.text(value))+margin), widestColumn)
		}
	}
	return widths
}

// cell gives a value in the Go type from which excelize makes the right kind of cell. Text is never a formula.
func (w *workbook) cell(value record.Value, mayBeTime bool) any {
	switch {
	case value.Type == gjson.Null:
		return nil
	case value.IsBool():
		return value.Bool()
	case value.Type == gjson.Number && !math.IsInf(value.Num, 0) && (math.Abs(value.Num) < exactBelow || strings.ContainsAny(value.Raw, ".eE")):
		return value.Num
	case mayBeTime:
		if at, err := time.Parse(time.RFC3339, value.Str); err == nil && at.Year() > 1900 {
			w.dated = true
			return excelize.Cell{StyleID: w.timeStyle, Value: at.UTC()}
		}
	}
	text := w.text(value)
	if len(text) > excelize.TotalCellChars && len(utf16.Encode([]rune(text))) > excelize.TotalCellChars {
		w.clipped++
		return words.Clip(text, excelize.TotalCellChars)
	}
	return text
}

// addAbout adds the notes. A workbook that is not complete opens on them.
func (w *workbook) addAbout(origin string) error {
	name, state := "About", "This is the whole answer."
	if !w.Complete {
		name, state = "INCOMPLETE", "This answer is not complete. The lines below say why."
	}
	err := cmp.Or(w.addSheet(name), w.SetColWidth(name, "A", "A", 120))
	lines := slices.Concat([]string{w.Summary, state}, w.Notes, []string{w.line(origin)})
	if w.dated {
		lines = append(lines, "Times are UTC.")
	}
	for i, line := range lines {
		at, _ := excelize.CoordinatesToCellName(1, i+1)
		style := w.proseStyle
		if i == 0 {
			style = w.headerStyle
		}
		err = cmp.Or(err, w.SetCellStr(name, at, line), w.SetCellStyle(name, at, at, style))
	}
	if err == nil && !w.Complete {
		w.SetActiveSheet(w.SheetCount - 1)
	}
	return err
}
