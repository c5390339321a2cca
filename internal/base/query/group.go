package query

import (
	"cmp"
	"slices"
	"strings"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/naming"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
)

const maxGroupFields = 5

// groupFields reads groupBy: a field, or else several with commas between.
func groupFields(checker fieldChecker, groupBy string) (fields []string, _ error) {
	if field, err := checker.check("groupBy", groupBy); err == nil || strings.Trim(groupBy, ", ") == "" {
		return []string{field}, err
	}
	for name := range strings.SplitSeq(groupBy, ",") {
		if strings.TrimSpace(name) == "" {
			continue
		}
		field, err := checker.check("groupBy", name)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(fields, field) {
			fields = append(fields, field)
		}
	}
	if len(fields) > maxGroupFields {
		return nil, fault.Invalid("groupBy has %d fields, and at most %d are taken.", len(fields), maxGroupFields)
	}
	return fields, nil
}

func grouped(checker fieldChecker, matches []record.Record, q Query) (rows []record.Record, columns []string, err error) {
	fields, err := groupFields(checker, q.GroupBy)
	if err != nil {
		return nil, nil, err
	}
	if _, err := checker.columns(slices.DeleteFunc(slices.Clone(q.Fields), func(f string) bool { return f == "count" })); err != nil {
		return nil, nil, err
	}
	for _, field := range fields {
		for _, column := range []string{field, checker.schema.nameField(field)} {
			if column != "" && !slices.Contains(columns, column) {
				columns = append(columns, column)
			}
		}
	}
	rows = count(matches, fields, columns)
	columns = append(columns, "count")
	switch {
	case q.SortBy == "" || q.SortBy == "count":
		return Sorted(rows, "count", q.Direction != "asc"), columns, nil
	case slices.Contains(columns, q.SortBy):
		return Sorted(rows, cmp.Or(checker.schema.nameField(q.SortBy), q.SortBy), q.Direction == "desc"), columns, nil
	}
	return nil, nil, fault.Invalid("With groupBy, sortBy can only be %s.", strings.Join(columns, " or "))
}

// Count gives a row for each value of a field, ignoring case and accents, with a count, largest first.
func Count(records []record.Record, field string) []record.Record {
	return count(records, []string{field}, []string{field})
}

// count gives a row of the shown fields for each combination of the keys' values.
func count(records []record.Record, keys, shown []string) []record.Record {
	type group struct {
		count          int
		sample         record.Record
		spelling, text string
	}
	byValues := map[string]*group{}
	var groups []*group
	for _, r := range records {
		var values, spelling, text string
		for _, key := range keys {
			value := r.Get(key)
			if !isBlank(value) {
				values += record.JSON(naming.Fold(value.String()))
			} else {
				values += `""`
			}
			spelling, text = spelling+value.Raw+"\x00", text+groupValue(value).String()+"\x00"
		}
		g := byValues[values]
		if g == nil {
			g = &group{}
			byValues[values], groups = g, append(groups, g)
		}
		// The spelling that sorts first stands for the group, whatever order Lumics sent.
		if g.count++; g.count == 1 || spelling < g.spelling {
			g.sample, g.spelling, g.text = r, spelling, text
		}
	}
	slices.SortFunc(groups, func(a, b *group) int { return cmp.Or(b.count-a.count, naming.Compare(a.text, b.text)) })
	var rows []record.Record
	for _, g := range groups {
		var fields []record.Field
		for _, name := range shown {
			value := g.sample.Get(name)
			if slices.Contains(keys, name) {
				value = groupValue(value)
			}
			fields = append(fields, record.Field{Name: name, Value: value})
		}
		rows = append(rows, record.Of(fields...).With(record.Set("count", g.count)))
	}
	return rows
}

var null = record.ValueOf(nil)

// groupValue makes every sort of blank null.
func groupValue(value record.Value) record.Value {
	if isBlank(value) || strings.TrimSpace(value.String()) == "" {
		return null
	}
	return value
}

// Labels names the group of each record, as a grouped query would, by its values or a reference's name. A blank value is "".
func Labels(schema Schema, records []record.Record, groupBy string) ([]string, error) {
	fields, err := groupFields(fieldChecker{schema, records}, groupBy)
	if err != nil {
		return nil, err
	}
	labels, spellings := make([]string, len(records)), map[string]string{}
	for i, r := range records {
		var values []string
		for _, field := range fields {
			values = append(values, cmp.Or(r.Text(cmp.Or(schema.nameField(field), field)), groupValue(r.Get(field)).String()))
		}
		labels[i] = strings.Trim(strings.Join(values, ", "), ", ")
		spellings[naming.Fold(labels[i])] = min(cmp.Or(spellings[naming.Fold(labels[i])], labels[i]), labels[i])
	}
	for i, label := range labels {
		labels[i] = spellings[naming.Fold(label)]
	}
	return labels, nil
}
