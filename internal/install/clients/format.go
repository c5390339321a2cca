package clients

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// format edits one syntax by splicing text. Its edits are given only text that it
// decodes, and are not trusted: the caller decodes the result and checks it.
type format interface {
	// decode fails with a syntaxError.
	decode(text string) (table, error)
	// set adds or replaces the value at a path, whose parent must be a table.
	set(text string, path []string, value any) (string, error)
	// remove deletes the key at a path.
	remove(text string, path []string) (string, error)
}

// table is a decoded mapping.
type table = map[string]any

// object is a mapping to write, in order. A value is a string, a bool, an int, a
// []string or an object.
type object []field

type field struct {
	key   string
	value any
}

func objectOf(values map[string]string) object {
	var o object
	for _, key := range slices.Sorted(maps.Keys(values)) {
		o = append(o, field{key, values[key]})
	}
	return o
}

// syntaxError holds no more than the line, because parsers' messages quote the
// text, which may be a secret.
type syntaxError struct {
	syntax string
	line   int
}

func (e syntaxError) Error() string {
	return fmt.Sprintf("line %d is not valid %s", e.line, e.syntax)
}

var errLayout = errors.New("unsupported layout")

// inline writes a value on one line. Scalars and lists are spelled alike in all
// three syntaxes; pair spells a key and its separator.
func inline(value any, pair func(key string) string) string {
	var parts []string
	switch value := value.(type) {
	case object:
		for _, f := range value {
			parts = append(parts, pair(f.key)+inline(f.value, pair))
		}
		return "{" + strings.Join(parts, ", ") + "}"
	case []string:
		for _, item := range value {
			parts = append(parts, quote(item))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case string:
		return quote(value)
	}
	return fmt.Sprint(value)
}

func quote(s string) string {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(s) // A string always encodes.
	return strings.TrimSuffix(out.String(), "\n")
}
