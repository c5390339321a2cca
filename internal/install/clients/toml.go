package clients

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
)

type tomlFormat struct{}

func (tomlFormat) decode(text string) (table, error) {
	decoded := table{}
	if err := toml.Unmarshal([]byte(text), &decoded); err != nil {
		line := 1
		if located, ok := errors.AsType[*toml.DecodeError](err); ok {
			line, _ = located.Position()
		}
		return nil, syntaxError{"TOML", line}
	}
	return decoded, nil
}

// statement is a [header] or a key and its value.
type statement struct {
	member
	path   []string // From the root.
	depth  int      // How much of the path comes from the enclosing table; all of it for a header.
	own    *braces  // Set when the value is an inline table.
	within *braces  // Set when it is in an inline table, as member number index.
	index  int
}

func (s statement) isHeader() bool { return s.depth == len(s.path) }

// statements lists a file's statements in order, with an inline table before its members.
func statements(text string) []statement {
	var all []statement
	var visit func(node *unstable.Node, parent []string, within *braces)
	visit = func(node *unstable.Node, parent []string, within *braces) {
		keys, keyEnd := tomlKeys(node)
		s := statement{path: slices.Concat(parent, keys), depth: len(parent), within: within}
		s.start, s.end = int(node.Raw.Offset), int(node.Raw.Offset+node.Raw.Length)
		s.value = len(text) - len(strings.TrimLeft(text[keyEnd:], " \t="))
		if within != nil {
			if after := skipComments(text, s.end); text[after] == ',' {
				s.comma = after
			}
			s.index = len(within.members)
			within.members = append(within.members, s.member)
		}
		if node.Value().Kind == unstable.InlineTable {
			s.own = &braces{open: s.value, close: s.end - 1}
		}
		all = append(all, s)
		for children := node.Value().Children(); s.own != nil && children.Next(); {
			visit(children.Node(), s.path, s.own)
		}
	}

	var parser unstable.Parser
	var header []string
	for parser.Reset([]byte(text)); parser.NextExpression(); {
		node := parser.Expression()
		if node.Kind == unstable.KeyValue {
			visit(node, header, nil)
			continue
		}
		var at int
		header, at = tomlKeys(node)
		all = append(all, statement{member: member{start: at, end: at}, path: header, depth: len(header)})
	}
	return all
}

func tomlKeys(node *unstable.Node) (keys []string, end int) {
	for parts := node.Key(); parts.Next(); {
		part := parts.Node()
		keys = append(keys, string(part.Data))
		end = int(part.Raw.Offset + part.Raw.Length)
	}
	return keys, end
}

func (tomlFormat) set(text string, path []string, value any) (string, error) {
	parent := path[:len(path)-1]
	eol := newline(text)
	var enclosing, sibling *statement
	for _, s := range statements(text) {
		switch {
		case slices.Equal(s.path, path) && !s.isHeader():
			return splice(text, s.value, s.end, inline(value, tomlPair)), nil
		case s.own != nil && startsWith(path, s.path):
			enclosing = &s
		case s.within == nil && s.depth <= len(parent) && startsWith(s.path, parent):
			sibling = &s
		}
	}
	pair := func(depth int) string { return dotted(path[depth:]) + " = " + inline(value, tomlPair) }
	if enclosing != nil {
		return enclosing.own.addInline(text, pair(len(enclosing.path))), nil
	}
	if o, ok := value.(object); ok {
		if text == "" {
			return tomlTable(path, o, eol) + eol, nil
		}
		return appendLines(text, eol+tomlTable(path, o, eol)), nil
	}
	if sibling == nil {
		return "", errLayout
	}
	at := lineEnd(text, sibling.end)
	return splice(text, at, at, eol+indentAt(text, sibling.start)+pair(sibling.depth)), nil
}

func (tomlFormat) remove(text string, path []string) (string, error) {
	for {
		all := statements(text)
		// Last first, so that no key outlives its header.
		slices.Reverse(all)
		i := slices.IndexFunc(all, func(s statement) bool { return startsWith(s.path, path) })
		if i < 0 {
			return text, nil
		}
		s := all[i]
		if s.within != nil {
			text = s.within.remove(text, s.index)
			continue
		}
		if above := previousEnd(text, s.start); s.isHeader() && above == lineStart(text, above) {
			s.start = above // The blank line that set it apart.
		}
		text = removeLines(text, s.start, s.end)
	}
}

func tomlTable(path []string, o object, eol string) string {
	if len(o) == 1 {
		if only, ok := o[0].value.(object); ok {
			return tomlTable(append(slices.Clip(path), o[0].key), only, eol)
		}
	}
	lines := []string{"[" + dotted(path) + "]"}
	for _, f := range o {
		lines = append(lines, tomlPair(f.key)+inline(f.value, tomlPair))
	}
	return strings.Join(lines, eol)
}

var bareKey = regexp.MustCompile(`^\w[\w-]*$`)

// keyText quotes a TOML or YAML key if it must be.
func keyText(key string) string {
	if bareKey.MatchString(key) {
		return key
	}
	return quote(key)
}

func tomlPair(key string) string { return keyText(key) + " = " }

func dotted(path []string) string {
	var parts []string
	for _, key := range path {
		parts = append(parts, keyText(key))
	}
	return strings.Join(parts, ".")
}

func startsWith(path, prefix []string) bool {
	return len(path) >= len(prefix) && slices.Equal(path[:len(prefix)], prefix)
}
