package document

import (
	"encoding"
	"math/big"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
)

// TableOf makes a table of structs. Their json tags name the columns, and their
// fields' types give the columns'. A column that no row has a value for is left out.
// A field tagged unlisted is in the rows but is no column, so that only a page sees it.
func TableOf[Row any](name string, rows []Row) Table {
	table, fields := Table{Name: name}, fieldsOf(reflect.TypeFor[Row]())
	for _, row := range rows {
		table.Rows = append(table.Rows, recordOf(reflect.ValueOf(row), fields))
	}
	for _, field := range fields {
		if !field.unlisted && slices.ContainsFunc(table.Rows, func(row record.Record) bool { return row.Get(field.Name).Exists() }) {
			table.Columns = append(table.Columns, field.Column)
		}
	}
	return table
}

// ColumnsOf gives all that a table of some structs can have.
func ColumnsOf[Row any]() (columns []Column) {
	for _, field := range listedFieldsOf(reflect.TypeFor[Row]()) {
		columns = append(columns, field.Column)
	}
	return columns
}

// FactsOf makes a record of a struct, as TableOf does of a row.
func FactsOf[Facts any](facts Facts) record.Record {
	return recordOf(reflect.ValueOf(facts), listedFieldsOf(reflect.TypeFor[Facts]()))
}

type structField struct {
	Column
	index              []int
	omitZero, unlisted bool
}

func listedFieldsOf(row reflect.Type) []structField {
	return slices.DeleteFunc(fieldsOf(row), func(field structField) bool { return field.unlisted })
}

func fieldsOf(row reflect.Type) (fields []structField) {
	for _, field := range reflect.VisibleFields(row) {
		if name, options, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" {
			fields = append(fields, structField{Column{name, typeOf(field.Type)}, field.Index, options == "omitzero", field.Tag.Get("table") == "unlisted"})
		}
	}
	return fields
}

func typeOf(t reflect.Type) Type {
	switch {
	case t == reflect.TypeFor[*big.Int]():
		return Integer
	case t.Kind() == reflect.Pointer:
		return typeOf(t.Elem())
	case t == reflect.TypeFor[time.Time]():
		return Time
	case t.Kind() == reflect.String || t.Implements(reflect.TypeFor[encoding.TextMarshaler]()):
		return Text
	}
	return map[reflect.Kind]Type{reflect.Bool: Boolean, reflect.Int: Integer, reflect.Int64: Integer, reflect.Float64: Measure}[t.Kind()]
}

func recordOf(row reflect.Value, fields []structField) record.Record {
	var values []record.Field
	for _, field := range fields {
		// The error is that of a nil embedded struct, whose fields are absent.
		value, err := row.FieldByIndexErr(field.index)
		if err != nil || field.omitZero && value.IsZero() {
			continue
		}
		switch typed := value.Interface().(type) {
		case record.Value:
			values = append(values, record.Field{Name: field.Name, Value: typed})
		case time.Time:
			values = append(values, record.Set(field.Name, record.Stamp(typed)))
		default:
			values = append(values, record.Set(field.Name, typed))
		}
	}
	return record.Of(values...)
}
