package render

import (
	"encoding/csv"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
)

// leastRowsToShare is the fewest rows for which saying a common value once is shorter.
const leastRowsToShare = 3

// compactRows writes CSV, or a line of JSON per row when there are no columns.
func compactRows(rows []record.Record, columns []string, unique func(id string) bool) (_ string, notes []string) {
	var text strings.Builder
	if columns == nil || len(rows) == 0 {
		for _, row := range rows {
			text.WriteString(row.String() + "\n")
		}
		return strings.TrimSuffix(text.String(), "\n"), nil
	}
	table := make([][]string, len(rows)+1)
	var shared []record.Field
	for i, column := range columns {
		if unique != nil && i > 0 && column == columns[i-1]+"Name" {
			continue
		}
		values := make([]record.Value, len(rows))
		for j, row := range rows {
			values[j] = row.Get(column)
			if unique != nil && i+1 < len(columns) && columns[i+1] == column+"Name" {
				values[j] = reference(values[j], row.Get(column+"Name"), unique)
			}
		}
		if i > 0 && len(rows) >= leastRowsToShare && !slices.ContainsFunc(values, func(v record.Value) bool { return v.Raw != values[0].Raw }) {
			shared = append(shared, record.Field{Name: column, Value: orNull(values[0])})
			continue
		}
		table[0] = append(table[0], column)
		for j, value := range values {
			written, guarded := cell(value)
			if guarded {
				notes = []string{"A leading ' was added to text that a spreadsheet would run as a formula; it is not part of the value."}
			}
			table[j+1] = append(table[j+1], written)
		}
	}
	if shared != nil {
		text.WriteString("in every row: " + record.Of(shared...).String() + "\n")
	}
	writer := csv.NewWriter(&text)
	for i, line := range table {
		if len(line) == 1 && line[0] == "" {
			// A blank line would not be read as a row.
			text.WriteString(`""`)
		}
		_ = writer.WriteAll(table[i : i+1]) // A strings.Builder cannot fail.
	}
	return strings.TrimSuffix(text.String(), "\n"), notes
}

func orNull(value record.Value) record.Value {
	if !value.Exists() {
		return record.ValueOf(nil)
	}
	return value
}

// reference shows a reference by its name, with its id where the name is not enough.
func reference(id, name record.Value, unique func(id string) bool) record.Value {
	switch {
	case !name.Exists():
		return id
	case unique(id.Str):
		return name
	}
	return record.ValueOf(name.String() + " (" + id.Str + ")")
}

func cell(value record.Value) (text string, guarded bool) {
	switch value.Type {
	case gjson.Null:
		return "", false
	case gjson.Number:
		if !strings.ContainsAny(value.Raw, ".eE") {
			return value.Raw, false
		}
		return strconv.FormatFloat(Round(value.Num), 'f', -1, 64), false
	case gjson.String:
		if value.Str != "" && strings.ContainsAny(value.Str[:1], "=+-@\t\r") {
			return "'" + value.Str, true
		}
		return value.Str, false
	default:
		return record.JSON(jsonText(value.Raw)), false
	}
}

// Round keeps the digits of a measurement that mean something: none after the
// point from 1000 up, two from 1 up, and three significant ones below that.
func Round(value float64) float64 {
	format, digits := byte('g'), 3
	if size := math.Abs(value); size >= 1000 {
		format, digits = 'f', 0
	} else if size >= 1 {
		format, digits = 'f', 2
	}
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(value, format, digits, 64), 64) // It was just formatted.
	return rounded
}
