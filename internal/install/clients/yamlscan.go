package clients

import (
	"regexp"
	"strings"
)

// The YAML library gives no byte range for a node, so keys are located here, in
// text that it has already accepted.

const yamlQuoted = `"(?:[^"\\]|\\[\s\S])*"|'(?:[^']|'')*'`

var (
	blockKey    = regexp.MustCompile(`^(` + yamlQuoted + `|(?:[^-\s"'\[{]|-\S)[^#]*?)[ \t]*(:)(?:\s|$)`)
	flowKey     = regexp.MustCompile(`^(` + yamlQuoted + `|[^:,{}\[\]]+?)\s*:`)
	quotedStart = regexp.MustCompile(`^(?:` + yamlQuoted + `)`)
	anchorOrTag = regexp.MustCompile(`^(?:[ \t]+[&!]\S*)*`)
	// A one-line value or none, then comments, which are captured.
	scalarAndComment = regexp.MustCompile(`^(?:` + yamlQuoted + `|[^#"'\r\n])*?((?:\s+#[^\r\n]*)+)$`)
)

// yamlMapping is a mapping whose members' values start right after the colon.
type yamlMapping struct {
	braces
	flow  bool
	owner *member // Its key, when that is in a block mapping.
}

func yamlMappingAt(text string, path []string) (yamlMapping, error) {
	start := skipComments(text, 0)
	for strings.HasPrefix(text[start:], "%") {
		start = skipComments(text, nextLine(text, start))
	}
	if strings.HasPrefix(text[start:], "---") {
		start += len("---")
	}
	mapping := scanMapping(text, start, len(text))
	for _, key := range path {
		i := lastNamed(mapping.members, key)
		if i < 0 {
			return yamlMapping{}, errLayout
		}
		owner := mapping.members[i]
		inBlock := !mapping.flow
		mapping = scanMapping(text, owner.value, owner.end)
		if inBlock {
			mapping.owner = &owner
		}
		if !mapping.flow && len(mapping.members) == 0 { // Such as an alias.
			return yamlMapping{}, errLayout
		}
	}
	return mapping, nil
}

func scanMapping(text string, start, end int) yamlMapping {
	text = text[:end]
	start = skipComments(text, start+len(anchorOrTag.FindString(text[start:])))
	if strings.HasPrefix(text[start:], "{") {
		return yamlMapping{braces: scanFlow(text, start), flow: true}
	}
	return yamlMapping{braces: braces{members: scanBlock(text, start)}}
}

// scanBlock finds the keys indented like the first. A member runs to its last line
// of content, or of comment that is indented under it.
func scanBlock(text string, first int) []member {
	var members []member
	depth := len(indentAt(text, first))
	for at := first; at < len(text); at = nextLine(text, at) {
		end := lineEnd(text, at)
		indent := len(indentAt(text, at))
		line := strings.TrimLeft(text[at:end], " \t")
		if blank(line) || line[0] == '#' && indent <= depth {
			continue
		}
		if indent == 0 && (strings.HasPrefix(line, "---") || strings.HasPrefix(line, "...")) {
			break
		}
		if key := blockKey.FindStringSubmatchIndex(line); key != nil && indent == depth {
			start := end - len(line)
			members = append(members, member{key: strings.Trim(line[:key[3]], `"'`), start: start, value: start + key[5]})
		}
		if len(members) > 0 {
			members[len(members)-1].end = end
		}
	}
	return members
}

// scanFlow splits the mapping that opens at an offset at its own commas.
func scanFlow(text string, open int) braces {
	b := braces{open: open, close: len(text)}
	var m member
	depth := 0
	previous := byte('{')
	for at := skipComments(text, open+1); at < len(text); {
		c := text[at]
		next := at + 1
		if depth == 0 && (c == ',' || c == '}') {
			if c == ',' {
				m.comma = at
			}
			if m.start > 0 {
				m.value = m.end
				if key := flowKey.FindStringSubmatch(text[m.start:m.end]); key != nil {
					m.key = strings.Trim(key[1], `"'`)
					m.value = m.start + len(key[0])
				}
				b.members = append(b.members, m)
			}
			m = member{}
			if c == '}' {
				b.close = at
				break
			}
		} else {
			switch {
			case c == '{' || c == '[':
				depth++
			case c == '}' || c == ']':
				depth--
			case strings.IndexByte("{[,:", previous) >= 0: // Elsewhere a quote is a letter of a plain scalar.
				next = at + max(1, len(quotedStart.FindString(text[at:])))
			}
			if m.start == 0 {
				m.start = at
			}
			m.end = next
		}
		previous = c
		at = next
		if !strings.HasPrefix(text[at:], "#") { // A comment needs a space before it.
			at = skipComments(text, at)
		}
	}
	return b
}
