package history

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
)

type Op string

const (
	Added   Op = "added"
	Removed Op = "removed"
	Changed Op = "changed"
)

// Change happened after the look at Since, and before the one at Seen. Since is zero if no look before it was finished.
type Change struct {
	Kind, ID    string
	Op          Op
	Since, Seen time.Time
	// Brief has the record's plain fields, as they last were.
	Brief  record.Record
	Fields []Field
}

// Field is a dotted path with its values, as JSON. One that is absent is null.
type Field struct {
	Path   string          `json:"path"`
	Before json.RawMessage `json:"before"`
	After  json.RawMessage `json:"after"`
}

// churning matches the fields that change with nobody changing them.
var churning = regexp.MustCompile(`^(last[A-Z].*|updated(At|By)|__v|scan(History|Progress)|(used|address)Count|.*[Hh]eartbeat.*|[Uu]p[Tt]ime)$`)

// Changes gives those that may lie in a span of time, the latest first. An id of "" means any record.
func (s Store) Changes(from, to time.Time, id string) (all []Change, _ error) {
	var c Change
	var since, seen int64
	var brief, fields string
	err := s.each("SELECT kind, id, op, since, seen, brief, fields FROM changes WHERE seen >= ?1 AND since <= ?2 AND ?3 IN ('', id) ORDER BY seen DESC, rowid",
		[]any{max(from.UnixMilli(), time.Now().Add(-s.Keep).UnixMilli()), to.UnixMilli(), id}, []any{&c.Kind, &c.ID, &c.Op, &since, &seen, &brief, &fields}, func() error {
			c.Since, c.Seen, c.Brief, c.Fields = timeOf(since), timeOf(seen), record.Parse(brief), nil
			err := json.Unmarshal([]byte(fields), &c.Fields)
			all = append(all, c)
			return err
		})
	return all, err
}

func briefOf(r record.Record) record.Record {
	return record.Of(slices.DeleteFunc(r.Fields(), func(f record.Field) bool { return f.Value.IsObject() || f.Value.IsArray() })...)
}

func differences(before, after record.Record) (fields []Field) {
	was, is := map[string]leaf{}, map[string]leaf{}
	flatten("", record.ValueOf(before), was)
	flatten("", record.ValueOf(after), is)
	paths := slices.Concat(slices.Collect(maps.Keys(was)), slices.Collect(maps.Keys(is)))
	slices.Sort(paths)
	for _, path := range slices.Compact(paths) {
		if was[path].canonical != is[path].canonical {
			fields = append(fields, Field{path, was[path].raw, is[path].raw})
		}
	}
	return fields
}

// leaf is a value that is compared whole.
type leaf struct {
	raw json.RawMessage
	// canonical is the same for two values that differ only in the order of keys or elements.
	canonical string
}

// flatten leaves out what churns, and what is blank, which Lumics may as well omit.
func flatten(path string, value record.Value, into map[string]leaf) {
	switch {
	case value.IsObject():
		for _, field := range record.Members(value) {
			if !churning.MatchString(field.Name) {
				flatten(strings.TrimPrefix(path+"."+field.Name, "."), field.Value, into)
			}
		}
	case value.IsArray():
		var elements []string
		for _, element := range value.Array() {
			leaves, text := map[string]leaf{}, map[string]string{}
			flatten("", element, leaves)
			for path, l := range leaves {
				text[path] = l.canonical
			}
			elements = append(elements, record.JSON(text))
		}
		if slices.Sort(elements); elements != nil {
			into[path] = leaf{json.RawMessage(value.Raw), strings.Join(elements, ",")}
		}
	case value.String() != "":
		into[path] = leaf{json.RawMessage(value.Raw), value.String()}
	}
}
