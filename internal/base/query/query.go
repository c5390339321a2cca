// Package query filters, sorts and groups records, none of which Lumics can do.
package query

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
)

type Query struct {
	Where []string
	// Fields is nil for the schema's defaults, and empty for whole records.
	Fields []string
	SortBy string
	// Direction is "asc", "desc" or, for the usual one, "".
	Direction string
	// GroupBy is a field, or several with commas between.
	GroupBy string
	// Clock reads the times in Where.
	Clock when.Clock
}

// Answer is every match of a query, in order.
type Answer struct {
	Noun string
	// Rows are whole records, or groups.
	Rows []record.Record
	// Columns are the fields to show, or nil for all.
	Columns []string
	// Hint states how a relative time was read, and explains an empty answer.
	Hint string
}

// Uses reports whether the answer depends on a field whose name starts with this text.
func (q Query) Uses(prefix string) bool {
	tested, _ := FieldsOf(q.Where) // Run reports a condition that does not parse.
	return slices.ContainsFunc(slices.Concat([]string{q.SortBy}, strings.Split(q.GroupBy, ","), tested), func(text string) bool {
		return strings.HasPrefix(strings.TrimSpace(text), prefix)
	})
}

// Mentions returns every word of the query that could be a field, and so all the fields that it names.
func (q Query) Mentions() (mentions []string) {
	for _, text := range slices.Concat([]string{q.SortBy, q.GroupBy}, q.Where, q.Fields) {
		mentions = append(mentions, strings.TrimSpace(text))
		mentions = append(mentions, strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune("=!~<>,|()", r) })...)
	}
	slices.Sort(mentions)
	return slices.DeleteFunc(slices.Compact(mentions), func(mention string) bool { return mention == "" })
}

// ShowsWholeRecords reports whether the answer has every field of its records.
func (q Query) ShowsWholeRecords() bool {
	return q.Fields != nil && len(q.Fields) == 0 && q.GroupBy == ""
}

// Run answers a query. It does not change records.
func Run(schema Schema, records []record.Record, q Query) (Answer, error) {
	checker := fieldChecker{schema, records}
	matches, hint, err := filter(checker, q.Where, q.Clock)
	if err != nil {
		return Answer{}, err
	}
	answer := Answer{Noun: schema.Noun, Hint: hint}
	if q.GroupBy != "" {
		answer.Noun = "group"
		answer.Rows, answer.Columns, err = grouped(checker, matches, q)
	} else {
		answer.Rows, answer.Columns, err = ordered(checker, matches, q)
	}
	return answer, err
}

// Filter keeps the records that meet every condition, in their order. If none does, hint says why.
func Filter(schema Schema, records []record.Record, where []string, clock when.Clock) (matches []record.Record, hint string, err error) {
	return filter(fieldChecker{schema, records}, where, clock)
}

// filter returns the records that meet every condition. If none does, hint lists values that the failing field has.
func filter(checker fieldChecker, where []string, clock when.Clock) (matches []record.Record, hint string, err error) {
	matches = checker.records
	for _, text := range where {
		if strings.TrimSpace(text) == "" {
			continue
		}
		c, err := parseClause(text)
		if err != nil {
			return nil, "", err
		}
		notes, err := c.readFor(checker, clock)
		if err != nil {
			return nil, "", err
		}
		for _, note := range notes {
			hint += note + " "
		}
		var kept []record.Record
		for _, r := range matches {
			if c.holdsFor(r, checker.schema) {
				kept = append(kept, r)
			}
		}
		if len(kept) == 0 && len(matches) > 0 {
			hint += fmt.Sprintf("Nothing matches %q. Among the %s before that condition, %s.", words.Clip(text, 100),
				words.Count(len(matches), checker.schema.Noun), someValues(matches, cmp.Or(checker.schema.nameField(c[0].field), c[0].field), c[0].options[0].text))
		}
		matches = kept
	}
	return matches, strings.TrimSpace(hint), nil
}

func someValues(records []record.Record, field, wanted string) string {
	var values []string
	for _, r := range records {
		if text := r.Text(field); text != "" {
			values = append(values, words.Clip(text, 40))
		}
	}
	if values == nil {
		return "none has " + field
	}
	slices.Sort(values)
	return fmt.Sprintf("values of %s include %s", field, strings.Join(words.Nearest(wanted, slices.Compact(values), 6), "; "))
}

func ordered(checker fieldChecker, matches []record.Record, q Query) (rows []record.Record, columns []string, err error) {
	sortBy := checker.schema.Order
	fields := q.Fields
	if fields == nil {
		fields = checker.schema.Defaults
	}
	if q.SortBy != "" {
		if sortBy, err = checker.check("sortBy", q.SortBy); err != nil {
			return nil, nil, err
		}
		if q.Fields == nil {
			fields = append(slices.Clone(fields), sortBy)
		}
	}
	if len(fields) > 0 {
		if columns, err = checker.columns(fields); err != nil {
			return nil, nil, err
		}
	}
	return Sorted(matches, cmp.Or(checker.schema.nameField(sortBy), sortBy), q.Direction == "desc"), columns, nil
}
