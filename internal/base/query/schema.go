package query

import (
	"maps"
	"slices"
	"strings"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
)

// fieldChecker tells real fields from mistakes.
type fieldChecker struct {
	kind    *estate.Kind
	records []record.Record
}

// check returns the field's usual spelling, or an error if neither the API nor any record has it.
func (f fieldChecker) check(argument, field string) (string, error) {
	if field = strings.TrimSpace(field); field == "_id" {
		field = "id"
	}
	if slices.Contains(f.documented(), field) || slices.ContainsFunc(f.records, func(r record.Record) bool { return r.Get(field).Exists() }) {
		return field, nil
	}
	known := map[string]bool{}
	for _, name := range f.documented() {
		known[name] = true
	}
	for _, r := range f.records[:min(len(f.records), 200)] {
		collectPaths("", r.Fields(), known)
	}
	return "", fault.Invalid("%s: no %s has a field %q. The nearest are: %s. Pass fields: [] to see whole records.",
		argument, f.kind.Noun, fault.Clip(field, 100), strings.Join(fault.Nearest(field, slices.Collect(maps.Keys(known)), 8), ", "))
}

func (f fieldChecker) documented() []string {
	names := slices.Clone(f.kind.Documented)
	for _, reference := range f.kind.References {
		names = append(names, reference.NameField())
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
	if slices.Contains(f.kind.Documented, "id") {
		columns = []string{"id"}
	}
	for _, asked := range fields {
		field, err := f.check("fields", asked)
		if err != nil {
			return nil, err
		}
		for _, column := range []string{field, nameField(f.kind, field)} {
			if column != "" && !slices.Contains(columns, column) {
				columns = append(columns, column)
			}
		}
	}
	return columns, nil
}

// nameField is where a reference's name is, or "" if the field is no reference.
func nameField(kind *estate.Kind, field string) string {
	for _, reference := range kind.References {
		if reference.Field == field {
			return reference.NameField()
		}
	}
	return ""
}

// Project returns the fields of one record, or all of it when none are named.
func Project(kind *estate.Kind, r record.Record, fields []string) (record.Record, error) {
	if len(fields) == 0 {
		return r, nil
	}
	columns, err := fieldChecker{kind, []record.Record{r}}.columns(fields)
	return r.Select(columns...), err
}
