package change

import (
	"slices"

	"github.com/tidwall/gjson"

	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/change/journal"
)

var null = record.ValueOf(nil)

func orNull(value record.Value) record.Value {
	if !value.Exists() {
		return null
	}
	return value
}

func blank(value record.Value) bool {
	if value.IsObject() {
		return !slices.ContainsFunc(record.Members(value), func(member record.Field) bool { return !blank(member.Value) })
	}
	return value.Type == gjson.Null || value.Raw == `""` || value.IsArray() && len(value.Array()) == 0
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
		from, to = append(from, record.Field{Name: field.Name, Value: orNull(was)}), append(to, field)
	}
	return record.Of(from...), record.Of(to...)
}

// has reports whether a record has the fields, leaving aside the secrets that the journal does not keep.
func has(r, fields record.Record) bool {
	r, _ = journal.WithoutSecrets(r)
	fields, _ = journal.WithoutSecrets(fields)
	_, differing := difference(r, fields)
	return len(differing.Fields()) == 0
}

// lacking gives those of the wanted fields that a record lacks. It may have more in an object than was wanted.
func lacking(r, wanted record.Record) record.Record {
	return record.Of(filter(wanted.Fields(), func(field record.Field) bool {
		if stored := r.Get(field.Name); field.Value.IsObject() && stored.IsObject() {
			return len(lacking(record.Of(record.Members(stored)...), record.Of(record.Members(field.Value)...).Without("_id")).Fields()) > 0
		}
		return !same(r.Get(field.Name), field.Value)
	})...)
}
