package query

import (
	"maps"
	"slices"
	"strings"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
)

// Schema is what a query knows about a kind of record.
type Schema struct {
	Noun string
	// Documented are the fields that it is known to have, even if no record shows them.
	Documented []string
	// Defaults are the fields that a list shows unless asked for others.
	Defaults []string
	// Order is the field by which a list is sorted unless asked otherwise.
	Order string
	// References are the fields that hold another record's id.
	References []string
}

// NameField is where the name of what a field refers to is shown.
func NameField(reference string) string { return reference + "Name" }

// nameField is NameField for a reference, and "" for any other field.
func (s Schema) nameField(field string) string {
	if slices.Contains(s.References, field) {
		return NameField(field)
	}
	return ""
}

// fieldChecker tells real fields from mistakes.
type fieldChecker struct {
	schema  Schema
	records []record.Record
}

// check returns the field's usual spelling, or an error if neither the API nor any record has it.
func (f fieldChecker) check(argument, field string) (string, error) {
	field = strings.TrimSpace(field)
	if field == "_id" {
		field = "id"
	}
	if slices.Contains(f.documented(), field) || slices.ContainsFunc(f.records, func(r record.Record) bool { return r.Get(field).Exists() }) {
		return field, nil
	}
	// Results call a device's location its site.
	for _, name := range f.documented() {
		if strings.EqualFold(name, field) || name == "location" && strings.EqualFold(field, "site") {
			return name, nil
		}
	}
	known := map[string]bool{}
	for _, name := range f.documented() {
		known[name] = true
	}
	for _, r := range f.records[:min(len(f.records), 200)] {
		collectPaths("", r.Fields(), known)
	}
	return "", fault.Invalid("%s: no %s has a field %q. The nearest are: %s. Pass fields: [] to see whole records.",
		argument, f.schema.Noun, words.Clip(field, 100), strings.Join(words.Nearest(field, slices.Collect(maps.Keys(known)), 8), ", "))
}

func (f fieldChecker) documented() []string {
	names := slices.Clone(f.schema.Documented)
	for _, reference := range f.schema.References {
		names = append(names, NameField(reference))
	}
	return names
}

func collectPaths(prefix string, fields []record.Field, paths map[string]bool) {
	for _, field := range fields {
		paths[prefix+field.Name] = true
		if field.Value.IsObject() {
			collectPaths(prefix+field.Name+".", record.Parse(field.Value.Raw).Fields(), paths)
		}
	}
}

// columns checks the fields asked for. The id comes first, and each reference is followed by its name.
func (f fieldChecker) columns(fields []string) ([]string, error) {
	var columns []string
	if slices.Contains(f.schema.Documented, "id") {
		columns = []string{"id"}
	}
	for _, asked := range fields {
		field, err := f.check("fields", asked)
		if err != nil {
			return nil, err
		}
		for _, column := range []string{field, f.schema.nameField(field)} {
			if column != "" && !slices.Contains(columns, column) {
				columns = append(columns, column)
			}
		}
	}
	return columns, nil
}

// Project returns the fields of one record, or all of it when none are named.
func Project(schema Schema, r record.Record, fields []string) (record.Record, error) {
	if len(fields) == 0 {
		return r, nil
	}
	columns, err := fieldChecker{schema, []record.Record{r}}.columns(fields)
	return r.Select(columns...), err
}
