// Package record holds Lumics's sparse, open records as JSON text. Fields are
// read on demand, so 20,000 devices take little more memory than their JSON,
// and undocumented fields, key order and large numbers survive.
package record

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// Value is one JSON value. The zero Value is an absent one.
type Value = gjson.Result

type Field struct {
	Name  string
	Value Value
}

// Record is an immutable JSON object.
type Record struct {
	own string
	// added is a second object that shadows own, so that adding a field does not copy the record.
	added string
}

// Parse reads a JSON object, and names its id "id" whichever key Lumics used.
func Parse(object string) Record {
	r := Record{own: object}
	if id := r.Get("id"); id.Exists() {
		return r
	}
	if rest, leads := strings.CutPrefix(object, `{"_id":`); leads {
		return Record{own: `{"id":` + rest}
	}
	if id := r.Get("_id"); id.Exists() {
		return Of(append([]Field{{"id", id}}, r.Without("_id").Fields()...)...)
	}
	return r
}

// From turns a struct or a map into a record.
func From(object any) Record { return Record{own: JSON(object)} }

// Of builds a record, leaving out absent values.
func Of(fields ...Field) Record {
	var object strings.Builder
	object.WriteByte('{')
	for _, field := range fields {
		if !field.Value.Exists() {
			continue
		}
		if object.Len() > 1 {
			object.WriteByte(',')
		}
		object.WriteString(JSON(field.Name) + ":" + field.Value.Raw)
	}
	object.WriteByte('}')
	return Record{own: object.String()}
}

func Set(name string, value any) Field { return Field{name, ValueOf(value)} }

func ValueOf(value any) Value { return gjson.Parse(JSON(value)) }

// JSON is value minified, with <, > and & left as they are. What JSON cannot hold, such as NaN, is null.
func JSON(value any) string {
	if plain, ok := value.(string); ok && !strings.ContainsFunc(plain, needsEscape) {
		return `"` + plain + `"`
	}
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if encoder.Encode(value) != nil {
		return "null"
	}
	return strings.TrimSuffix(text.String(), "\n")
}

func needsEscape(r rune) bool { return r < ' ' || r > '~' || r == '"' || r == '\\' }

// Stamp writes a time as results show it.
func Stamp(t time.Time) string { return t.UTC().Format(time.RFC3339) }

// IsZero reports whether r is no record at all, as opposed to an empty one.
func (r Record) IsZero() bool { return r == Record{} }

// Get returns the value at a dotted path. A key may itself hold dots, and a
// path through an array gives one element by number, or else all of them.
func (r Record) Get(path string) Value {
	if r.added != "" {
		added := gjson.Parse(r.added)
		if value := At(added, path); value.Exists() {
			return value
		}
		// Nothing below a replaced field may show through.
		if head, _, nested := strings.Cut(path, "."); nested && At(added, head).Exists() {
			return Of(r.Fields()...).Get(path)
		}
	}
	return At(gjson.Parse(r.own), path)
}

// At is Get for any value.
func At(parent Value, path string) (found Value) {
	if parent.IsArray() {
		return inArray(parent.Array(), path)
	}
	if !parent.IsObject() {
		return found
	}
	parent.ForEach(func(key, value Value) bool {
		if rest, ok := strings.CutPrefix(path, key.Str); ok && rest == "" {
			found = value
		} else if ok && rest[0] == '.' {
			found = At(value, rest[1:])
		}
		return !found.Exists()
	})
	return found
}

func inArray(elements []Value, path string) Value {
	head, rest, nested := strings.Cut(path, ".")
	if index, err := strconv.Atoi(head); err == nil && index >= 0 && index < len(elements) {
		if nested {
			return At(elements[index], rest)
		}
		return elements[index]
	}
	var values []string
	for _, element := range elements {
		if value := At(element, path); value.Exists() {
			values = append(values, value.Raw)
		}
	}
	if values == nil {
		return Value{}
	}
	return gjson.Parse("[" + strings.Join(values, ",") + "]")
}

// Text returns the value at path as text, or "" when it is absent or null.
func (r Record) Text(path string) string { return r.Get(path).String() }

func (r Record) ID() string { return r.Text("id") }

func (r Record) Ref(path string) string { return IDOf(r.Get(path)) }

// IDOf reads a reference, which is an id or the record itself.
func IDOf(reference Value) string {
	if reference.IsObject() {
		return Parse(reference.Raw).ID()
	}
	return reference.Str
}

// Time returns the timestamp at path, if there is one.
func (r Record) Time(path string) (time.Time, bool) {
	t, err := time.Parse(time.RFC3339, r.Text(path))
	return t, err == nil
}

// Fields returns the top-level fields in order.
func (r Record) Fields() []Field {
	var fields []Field
	gjson.Parse(r.own).ForEach(func(key, value Value) bool {
		fields = append(fields, Field{key.Str, value})
		return true
	})
	if r.added == "" {
		return fields
	}
	for _, added := range (Record{own: r.added}).Fields() {
		if at := slices.IndexFunc(fields, func(f Field) bool { return f.Name == added.Name }); at >= 0 {
			fields[at] = added
		} else {
			fields = append(fields, added)
		}
	}
	return fields
}

func (r Record) With(fields ...Field) Record {
	added := Of(fields...).own
	if r.added != "" {
		added = Of(Record{own: r.added, added: added}.Fields()...).own
	}
	return Record{own: r.own, added: added}
}

// Without returns r less the named top-level fields.
func (r Record) Without(names ...string) Record {
	return Of(slices.DeleteFunc(r.Fields(), func(f Field) bool { return slices.Contains(names, f.Name) })...)
}

// Select returns a flat record of those paths that r has.
func (r Record) Select(paths ...string) Record {
	fields := make([]Field, 0, len(paths))
	for i, path := range paths {
		if !slices.Contains(paths[:i], path) {
			fields = append(fields, Field{path, r.Get(path)})
		}
	}
	return Of(fields...)
}

// Size is about the bytes that r holds.
func (r Record) Size() int { return len(r.own) + len(r.added) }

// Raw is the record as JSON, which for one that Lumics sent is as it was sent.
func (r Record) Raw() string {
	if r.added == "" && r.own != "" {
		return r.own
	}
	return Of(r.Fields()...).own
}

func (r Record) MarshalJSON() ([]byte, error) { return []byte(r.Raw()), nil }

func (r *Record) UnmarshalJSON(object []byte) error {
	*r = Record{own: string(object)}
	return nil
}

// String returns the record as minified JSON.
func (r Record) String() string { return JSON(r) }

// Members returns an object's fields in order, and none for any other value.
func Members(object Value) []Field {
	if !object.IsObject() {
		return nil
	}
	return Record{own: object.Raw}.Fields()
}
