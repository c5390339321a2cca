package chat

import (
	"cmp"
	"encoding/csv"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
	"github.com/lumics-mcp/lumics-mcp/internal/serve/console"
)

const namingFields = 4

// marks are what a compact result adds to its summary for the model.
var marks = regexp.MustCompile(`(?:; nextOffset: \d+)?(; complete: false)?(; changeId: \S+)?$`)

func headline(result string) string {
	line, _, _ := strings.Cut(result, "\n")
	return marks.ReplaceAllString(line, "$2")
}

// doubt is why a result is incomplete. Its text does not tell which notes are doubts, but they come first.
type doubt struct {
	First string
	// More counts the other notes.
	More int
}

// doubtOf gives nil for a complete result.
func doubtOf(result string) *doubt {
	lines := strings.Split(result, "\n")
	if marks.FindStringSubmatch(lines[0])[1] == "" {
		return nil
	}
	d := &doubt{}
	for i, line := range lines[1:] {
		note, isNote := strings.CutPrefix(line, "note: ")
		if !isNote {
			break
		}
		d.First, d.More = cmp.Or(d.First, console.PlainNote(note)), i
	}
	return d
}

// preview is the compact result of a dry run, laid out for a person.
type preview struct {
	Headline string
	Notes    []string
	// Records hold names and values. Table starts with its header.
	Records [][][2]string
	Table   [][]string
	// Folded is the bulk of a record to be deleted, which would push the warnings out of sight.
	Folded [][2]string
	// Rest is whatever is none of those, so that nothing is left out.
	Rest string
}

func readPreview(text string) preview {
	lines := strings.Split(strings.TrimSpace(text), "\n")
	p := preview{Headline: strings.Replace(headline(lines[0]), "Dry run: would", "This would", 1)}
	var rest []string
	for _, line := range lines[1:] {
		if note, isNote := strings.CutPrefix(line, "note: "); isNote && rest == nil {
			if note = strings.TrimSpace(strings.TrimPrefix(note, "Dry run: nothing was sent.")); note != "" {
				p.Notes = append(p.Notes, note)
			}
		} else if label, shared, _ := strings.Cut(line, ": "); strings.HasPrefix(label, "in every row") && rest == nil && gjson.Valid(shared) {
			p.Records = append(p.Records, fieldsOf(shared, ", "+label))
		} else if strings.HasPrefix(line, "{") && gjson.Valid(line) {
			fields := fieldsOf(line, "")
			if len(fields) > namingFields && p.Folded == nil && strings.HasPrefix(p.Headline, "This would delete") {
				fields, p.Folded = fields[:namingFields], fields[namingFields:]
			}
			p.Records = append(p.Records, fields)
		} else {
			rest = append(rest, line)
		}
	}
	table, err := csv.NewReader(strings.NewReader(strings.Join(rest, "\n"))).ReadAll()
	if err != nil || len(table) < 2 {
		p.Rest = strings.Join(rest, "\n")
		return p
	}
	for _, row := range table {
		for i, cell := range row {
			if strings.HasPrefix(cell, `[{"field":`) && gjson.Valid(cell) {
				row[i] = readable(gjson.Parse(cell))
			}
		}
	}
	p.Table = table
	return p
}

func fieldsOf(object, afterName string) (fields [][2]string) {
	for _, field := range record.Members(gjson.Parse(object)) {
		fields = append(fields, [2]string{words.Visible(field.Name) + afterName, readable(field.Value)})
	}
	return fields
}

// readable writes a list of changed fields as a line each.
func readable(value record.Value) string {
	if !value.Get("0.field").Exists() {
		return words.Visible(cmp.Or(value.Str, value.Raw))
	}
	var lines []string
	for _, change := range value.Array() {
		side := func(name string) string {
			if change.Get(name).Type == gjson.Null {
				return "(none)"
			}
			return cmp.Or(change.Get(name+"Name").Raw, change.Get(name).Raw)
		}
		lines = append(lines, words.Visible(change.Get("field").Str+": "+side("from")+" → "+side("to")))
	}
	return strings.Join(lines, "\n")
}
