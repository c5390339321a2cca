package table

import (
	"archive/zip"
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/xuri/excelize/v2"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
)

var errNoWorkbook = fault.Invalid("The file is damaged, or is not an .xlsx workbook. Save it again as .xlsx or as CSV UTF-8.")

type sheet struct {
	name  string
	rows  []Row
	notes []string
}

// readWorkbook gives the named sheet, or else those that are visible and filled. A cell is read as it is shown.
func readWorkbook(content []byte, wanted string) (sheets []sheet, _ error) {
	if err := checkUnzippedSize(content); err != nil {
		return nil, err
	}
	// With equal limits, nothing is unzipped to a temporary file.
	book, err := excelize.OpenReader(bytes.NewReader(content), excelize.Options{UnzipSizeLimit: MaxUnzippedBytes, UnzipXMLSizeLimit: MaxUnzippedBytes})
	if err != nil {
		return nil, errNoWorkbook
	}
	defer book.Close()
	names := book.GetSheetList()
	if len(names) == 0 {
		return nil, errNoWorkbook
	}
	chosen := slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		visible, _ := book.GetSheetVisible(name) // The name is the workbook's own.
		return wanted == "" && !visible || wanted != "" && !strings.EqualFold(strings.TrimSpace(name), wanted)
	})
	if len(chosen) == 0 {
		return nil, fault.New(fault.NotFound, "The workbook has no sheet %q. Its sheets are: %s.", words.Clip(wanted, 60), words.Some(names, 20))
	}
	for _, name := range chosen {
		read, err := readSheet(book, name)
		if err != nil {
			return nil, err
		}
		if len(names) > 1 && wanted == "" {
			read.notes = append(read.notes, fmt.Sprintf("Only the sheet %q was read, of %d.", name, len(names)))
		}
		if read.rows != nil {
			sheets = append(sheets, read)
		}
	}
	if sheets == nil {
		return nil, fault.Invalid("The sheet is empty. Give one with a header and at least one row.")
	}
	return sheets, nil
}

func checkUnzippedSize(content []byte) error {
	archive, err := zip.NewReader(bytes.NewReader(content), int64(len(content)))
	if err != nil {
		return errNoWorkbook
	}
	room := uint64(MaxUnzippedBytes)
	for _, part := range archive.File {
		if part.UncompressedSize64 > room {
			return fault.Invalid("The workbook is over the limit of %d MiB when unzipped. Save the one sheet as CSV UTF-8, or split it.", MaxUnzippedBytes>>20)
		}
		room -= part.UncompressedSize64
	}
	return nil
}

func readSheet(book *excelize.File, name string) (sheet, error) {
	rows, err := book.Rows(name)
	if err != nil {
		return sheet{}, errNoWorkbook
	}
	defer rows.Close()
	var all collector
	hidden := 0
	for number := 1; rows.Next(); number++ {
		isHidden, before := rows.GetRowOpts().Hidden, len(all.rows)
		cells, err := rows.Columns()
		if err != nil {
			return sheet{}, errNoWorkbook
		}
		if err := all.add(Row{Number: number, Cells: cells}); err != nil {
			return sheet{}, err
		}
		if isHidden && len(all.rows) > before {
			hidden++
		}
	}
	if rows.Error() != nil {
		return sheet{}, errNoWorkbook
	}
	read := sheet{name: name, rows: all.rows}
	if hidden > 0 {
		read.notes = []string{fmt.Sprintf("The sheet has %s, read like the rest.", words.Count(hidden, "hidden or filtered row"))}
	}
	if all.rows == nil {
		return read, nil
	}
	return read, fillMerged(book, read)
}

// fillMerged repeats a cell that spans rows in each of them, as a site beside its devices.
func fillMerged(book *excelize.File, s sheet) error {
	merged, err := book.GetMergeCells(s.name, true)
	if err != nil {
		return errNoWorkbook
	}
	added := 0
	for _, area := range merged {
		column, top, badStart := excelize.CellNameToCoordinates(area.GetStartAxis())
		_, bottom, badEnd := excelize.CellNameToCoordinates(area.GetEndAxis())
		if cmp.Or(badStart, badEnd) != nil {
			return errNoWorkbook
		}
		first, filled := slices.BinarySearchFunc(s.rows, top, func(row Row, number int) int { return row.Number - number })
		for i := first + 1; filled && i < len(s.rows) && s.rows[i].Number <= bottom; i++ {
			if value := s.rows[first].Cell(column - 1); value != "" {
				lacking := max(0, column-len(s.rows[i].Cells))
				if added += lacking; added > maxCells {
					return errTooLong
				}
				s.rows[i].Cells = append(s.rows[i].Cells, make([]string, lacking)...)
				s.rows[i].Cells[column-1] = value
			}
		}
	}
	return nil
}
