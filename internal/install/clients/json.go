package clients

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/tailscale/hujson"
)

// jsonFormat accepts comments and trailing commas, and introduces neither.
type jsonFormat struct{}

// parseJSON adds the newline that hujson needs after a final comment.
func parseJSON(text string) (hujson.Value, error) { return hujson.Parse([]byte(text + "\n")) }

// withRoot gives an object to a text that has only whitespace and comments.
func withRoot(text string) string {
	if _, err := parseJSON(text + "\n{}"); err == nil {
		return appendLines(text, "{}")
	}
	return text
}

func (jsonFormat) decode(text string) (table, error) {
	root, err := parseJSON(withRoot(text))
	if err != nil {
		line := 1
		_, _ = fmt.Sscanf(err.Error(), "hujson: line %d", &line) // hujson has no error type.
		return nil, syntaxError{"JSON", min(line, lineOf(text, len(strings.TrimRight(text, whitespace))))}
	}
	line := lineOf(text, min(root.StartOffset, len(text)))
	root.Standardize()
	decoder := json.NewDecoder(bytes.NewReader(root.Pack()))
	decoder.UseNumber()
	var decoded table
	if err := decoder.Decode(&decoded); err != nil || decoded == nil {
		return nil, syntaxError{"JSON for settings, which start with {", line}
	}
	return decoded, nil
}

func lineOf(text string, at int) int { return strings.Count(text[:at], "\n") + 1 }

// jsonObject locates the object at a path.
func jsonObject(text string, path []string) (braces, error) {
	value, err := parseJSON(text)
	if err != nil {
		return braces{}, errLayout
	}
	for {
		parsed, ok := value.Value.(*hujson.Object)
		if !ok {
			return braces{}, errLayout
		}
		b := braces{open: value.StartOffset, close: value.EndOffset - 1}
		for _, pair := range parsed.Members {
			name, _ := pair.Name.Value.(hujson.Literal)
			m := member{key: name.String(), start: pair.Name.StartOffset, value: pair.Value.StartOffset, end: pair.Value.EndOffset}
			if after := m.end + len(pair.Value.AfterExtra); text[after] == ',' {
				m.comma = after
			}
			b.members = append(b.members, m)
		}
		if len(path) == 0 {
			return b, nil
		}
		i := lastNamed(b.members, path[0])
		if i < 0 {
			return braces{}, errLayout
		}
		value = parsed.Members[i].Value
		path = path[1:]
	}
}

func (jsonFormat) set(text string, path []string, value any) (string, error) {
	text = withRoot(text)
	root, err := jsonObject(text, nil)
	if err != nil {
		return "", err
	}
	b, err := jsonObject(text, path[:len(path)-1])
	if err != nil {
		return "", err
	}
	key := path[len(path)-1]
	eol := newline(text)
	step := "  "
	oneLine := len(root.members) > 0 && lineEnd(text, root.open) > root.close
	if len(root.members) > 0 {
		step = cmp.Or(indentAt(text, root.members[0].start), step)
	}
	if i := lastNamed(b.members, key); i >= 0 {
		m := b.members[i]
		if oneLine {
			return splice(text, m.value, m.end, inline(value, jsonPair)), nil
		}
		return splice(text, m.value, m.end, indentedJSON(value, eol+indentAt(text, m.start), step)), nil
	}

	outer := indentAt(text, b.open)
	pair := func(indent string) string {
		return eol + indent + jsonPair(key) + indentedJSON(value, eol+indent, step)
	}
	// The new member goes on a line of its own, after any comments.
	at := lineEnd(text, len(strings.TrimRight(text[:b.close], whitespace)))
	switch {
	case !oneLine && b.close == b.open+1:
		return splice(text, b.close, b.close, pair(outer+step)+eol+outer), nil
	case at > b.close:
		return b.addInline(text, jsonPair(key)+inline(value, jsonPair)), nil
	case len(b.members) == 0:
		return splice(text, at, at, pair(outer+step)), nil
	}
	last := b.members[len(b.members)-1]
	added := pair(indentAt(text, last.start))
	if last.comma > 0 {
		return splice(text, at, at, added+","), nil
	}
	return splice(splice(text, at, at, added), last.end, last.end, ","), nil
}

func (jsonFormat) remove(text string, path []string) (string, error) {
	b, err := jsonObject(text, path[:len(path)-1])
	i := lastNamed(b.members, path[len(path)-1])
	if err != nil || i < 0 {
		return "", errLayout
	}
	return b.remove(text, i), nil
}

func jsonPair(key string) string { return quote(key) + ": " }

// indentedJSON writes one key on each line; margin is a line ending and the current indent.
func indentedJSON(value any, margin, step string) string {
	o, _ := value.(object)
	if len(o) == 0 {
		return inline(value, jsonPair)
	}
	var lines []string
	for _, f := range o {
		lines = append(lines, margin+step+jsonPair(f.key)+indentedJSON(f.value, margin+step, step))
	}
	return "{" + strings.Join(lines, ",") + margin + "}"
}
