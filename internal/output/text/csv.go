package text

import (
	"encoding/csv"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
	"github.com/lumics-mcp/lumics-mcp/internal/output/document"
)

// leastRowsToShare is the fewest rows for which saying a common value once is shorter.
const leastRowsToShare = 3

// posesAsLine matches text that would read as our own at the start of a line.
var posesAsLine = regexp.MustCompile(`(?i)^\s*(note\s*:|in every row|# )`)

// compactRows writes CSV, or a line of JSON per row when there are no columns. all means that no other row exists.
func compactRows(rows []record.Record, columns []document.Column, identifies func(id string) bool, all bool) (_ string, notes []string) {
	var text strings.Builder
	if columns == nil || len(rows) == 0 {
		for _, row := range rows {
			text.WriteString(words.Visible(row.String()) + "\n")
		}
		return strings.TrimSuffix(text.String(), "\n"), nil
	}
	table := make([][]string, len(rows)+1)
	var shared []record.Field
	for i, column := range columns {
		if i > 0 && columns[i-1].Type == document.Reference {
			continue
		}
		values := make([]record.Value, len(rows))
		for j, row := range rows {
			values[j] = row.Get(column.Name)
			if column.Type == document.Reference {
				values[j] = reference(values[j], row.Get(columns[i+1].Name), identifies)
			}
		}
		// A lone column of names would read as a list, with its figure missed.
		if i > 0 && len(columns) > 2 && len(rows) >= leastRowsToShare && !slices.ContainsFunc(values, func(v record.Value) bool { return v.Raw != values[0].Raw }) {
			shared = append(shared, record.Field{Name: column.Name, Value: orNull(values[0])})
			continue
		}
		table[0] = append(table[0], words.Visible(column.Name))
		for j, value := range values {
			written, guarded := cell(value)
			if len(table[j+1]) == 0 && posesAsLine.MatchString(written) {
				written, guarded = "'"+written, true
			}
			if guarded {
				notes = []string{"A leading ' was added to text that a spreadsheet would run as a formula, or that looks like a line of this result; it is not part of the value."}
			}
			table[j+1] = append(table[j+1], words.Visible(written))
		}
	}
	if shared != nil {
		label := "in every row shown: "
		if all {
			label = "in every row: "
		}
		text.WriteString(label + words.Visible(record.Of(shared...).String()) + "\n")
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
func reference(id, name record.Value, identifies func(id string) bool) record.Value {
	switch {
	case !name.Exists():
		return id
	case identifies(id.Str):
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
		return strconv.FormatFloat(words.Round(value.Num), 'f', -1, 64), false
	case gjson.String:
		if value.Str != "" && strings.ContainsAny(value.Str[:1], "=+-@\t\r") {
			return "'" + value.Str, true
		}
		return value.Str, false
	default:
		return record.JSON(jsonText(value.Raw)), false
	}
}
