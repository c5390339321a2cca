package clients

import (
	"errors"
	"strings"

	"github.com/goccy/go-yaml"
)

type yamlFormat struct{}

func (yamlFormat) decode(text string) (decoded table, err error) {
	defer func() {
		if recover() != nil { // The library panics on some malformed tags.
			decoded = nil
			err = syntaxError{"YAML", 1}
		}
	}()
	// The library miscounts lines that end in CRLF.
	if err := yaml.Unmarshal([]byte(strings.ReplaceAll(text, "\r\n", "\n")), &decoded); err != nil {
		line := 1
		if located, ok := errors.AsType[yaml.Error](err); ok && located.GetToken() != nil {
			line = located.GetToken().Position.Line
		}
		return nil, syntaxError{"YAML", line}
	}
	if decoded == nil {
		decoded = table{}
	}
	return decoded, nil
}

func (yamlFormat) set(text string, path []string, value any) (string, error) {
	parent, err := yamlMappingAt(text, path[:len(path)-1])
	if err != nil {
		return "", err
	}
	key := path[len(path)-1]
	eol := newline(text)
	i := lastNamed(parent.members, key)
	if parent.flow {
		if i >= 0 {
			return splice(text, parent.members[i].value, parent.members[i].end, " "+inline(value, yamlPair)), nil
		}
		if owner := parent.owner; len(parent.members) == 0 && owner != nil && text[owner.value:parent.close] == " {" {
			// `key: {}` is how writers spell an empty block.
			return yamlFormat{}.set(text, path[:len(path)-1], object{{key, value}})
		}
		return parent.addInline(text, yamlPair(key)+inline(value, yamlPair)), nil
	}

	if i >= 0 {
		m := parent.members[i]
		spelled := yamlBlock(value, eol+indentAt(text, m.start))
		old := text[m.value:m.end]
		kept := ""
		if comment := scalarAndComment.FindStringSubmatch(old); comment != nil {
			kept = comment[1]
		}
		if strings.HasPrefix(spelled, eol) {
			return splice(text, m.value, m.end, kept+spelled), nil
		}
		return splice(text, m.value, m.end, spelled+kept), nil
	}
	if len(parent.members) == 0 {
		return appendLines(text, keyText(key)+":"+yamlBlock(value, eol)), nil
	}
	last := parent.members[len(parent.members)-1]
	margin := eol + indentAt(text, last.start)
	return splice(text, last.end, last.end, margin+keyText(key)+":"+yamlBlock(value, margin)), nil
}

func (yamlFormat) remove(text string, path []string) (string, error) {
	parent, err := yamlMappingAt(text, path[:len(path)-1])
	i := lastNamed(parent.members, path[len(path)-1])
	if err != nil || i < 0 {
		return "", errLayout
	}
	if parent.flow {
		return parent.remove(text, i), nil
	}
	text = removeLines(text, parent.members[i].start, parent.members[i].end)
	if len(parent.members) == 1 && parent.owner != nil {
		// Left bare, the key would be null and no longer a mapping.
		at := parent.owner.value + len(anchorOrTag.FindString(text[parent.owner.value:]))
		text = splice(text, at, at, " {}")
	}
	return text, nil
}

func yamlPair(key string) string { return keyText(key) + ": " }

// yamlBlock writes what follows a key's colon; margin is a line ending and the key's indent.
func yamlBlock(value any, margin string) string {
	o, _ := value.(object)
	if len(o) == 0 {
		return " " + inline(value, yamlPair)
	}
	var lines strings.Builder
	margin += "  "
	for _, f := range o {
		lines.WriteString(margin + keyText(f.key) + ":" + yamlBlock(f.value, margin))
	}
	return lines.String()
}
