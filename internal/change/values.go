package change

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/lumics-mcp/lumics-mcp/internal/record"
)

var null = record.ValueOf(nil)

func blank(value record.Value) bool {
	return value.Type == gjson.Null || value.Raw == `""` || value.Type == gjson.JSON && strings.Trim(value.Raw, "[]{} \t\r\n") == ""
}

// same reports whether two values mean the same to Lumics, which drops blanks,
// casts numbers to text, and gives nested objects an _id of their own.
func same(a, b record.Value) bool {
	switch {
	case blank(a) || blank(b):
		return blank(a) && blank(b)
	case a.IsArray() && b.IsArray():
		return slices.EqualFunc(a.Array(), b.Array(), same)
	case a.IsObject() && b.IsObject():
		membersA, membersB := a.Map(), b.Map()
		for _, members := range []map[string]record.Value{membersA, membersB} {
			for name := range members {
				if name != "_id" && !same(membersA[name], membersB[name]) {
					return false
				}
			}
		}
		return true
	case a.IsObject() || b.IsObject():
		return record.IDOf(a) == record.IDOf(b)
	}
	return a.String() == b.String()
}

// difference gives those of the wanted fields that differ from the current record's, before and after.
func difference(current, wanted record.Record) (before, after record.Record) {
	var from, to []record.Field
	for _, field := range wanted.Fields() {
		was := current.Get(field.Name)
		if same(was, field.Value) {
			continue
		}
		if !was.Exists() {
			was = null
		}
		from, to = append(from, record.Field{Name: field.Name, Value: was}), append(to, field)
	}
	return record.Of(from...), record.Of(to...)
}
