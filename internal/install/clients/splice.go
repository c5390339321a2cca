package clients

import (
	"slices"
	"strings"
)

const whitespace = " \t\r\n"

func splice(text string, start, end int, with string) string {
	return text[:start] + with + text[end:]
}

// newline is the ending of the text's first line.
func newline(text string) string {
	if at := strings.IndexByte(text, '\n'); at > 0 && text[at-1] == '\r' {
		return "\r\n"
	}
	return "\n"
}

func lineStart(text string, at int) int { return strings.LastIndexByte(text[:at], '\n') + 1 }

// lineEnd is the offset of the line's ending, or of the text's end.
func lineEnd(text string, at int) int {
	line, _, _ := strings.Cut(text[at:], "\n")
	return at + len(strings.TrimSuffix(line, "\r"))
}

func nextLine(text string, at int) int {
	if n := strings.IndexByte(text[at:], '\n'); n >= 0 {
		return at + n + 1
	}
	return len(text)
}

// previousEnd is the offset of the ending of the line before, or 0 on the first line.
func previousEnd(text string, at int) int {
	return len(strings.TrimSuffix(strings.TrimSuffix(text[:lineStart(text, at)], "\n"), "\r"))
}

func indentAt(text string, at int) string {
	line := text[lineStart(text, at):]
	return line[:len(line)-len(strings.TrimLeft(line, " \t"))]
}

func blank(text string) bool { return strings.Trim(text, whitespace) == "" }

// skipComments passes over whitespace and # comments.
func skipComments(text string, at int) int {
	for {
		at = len(text) - len(strings.TrimLeft(text[at:], whitespace))
		if !strings.HasPrefix(text[at:], "#") {
			return at
		}
		at = nextLine(text, at)
	}
}

// appendLines adds lines at the end, and keeps a missing final newline missing.
func appendLines(text, lines string) string {
	if text == "" || strings.HasSuffix(text, "\n") {
		return text + lines + newline(text)
	}
	return text + newline(text) + lines
}

// removeLines deletes the lines that start and end touch, with one line ending.
func removeLines(text string, start, end int) string {
	if lineEnd(text, end) == len(text) {
		return text[:previousEnd(text, start)]
	}
	return splice(text, lineStart(text, start), nextLine(text, end), "")
}

// member locates a key and its value.
type member struct {
	key               string
	start, value, end int
	comma             int // The offset of the comma after it; 0 for none.
}

// braces is a JSON object, a TOML inline table or a YAML flow mapping.
type braces struct {
	open, close int
	members     []member
}

// lastNamed is the index of the member that a reader would keep, or -1.
func lastNamed(members []member, key string) int {
	for i, m := range slices.Backward(members) {
		if m.key == key {
			return i
		}
	}
	return -1
}

// addInline puts a pair after the last member, on its line.
func (b braces) addInline(text, pair string) string {
	if len(b.members) == 0 {
		return splice(text, b.open+1, b.open+1, pair)
	}
	end := b.members[len(b.members)-1].end
	return splice(text, end, end, ", "+pair)
}

// remove deletes a member and one comma, and keeps the comments around it.
func (b braces) remove(text string, i int) string {
	m := b.members[i]
	before := 0
	if i > 0 {
		before = b.members[i-1].comma
	}
	switch {
	case before > 0 && text[before:m.start] == ", ":
		return splice(text, before, m.end, "")
	case m.comma > 0:
		text = splice(text, m.comma, m.comma+1, "")
		before = 0
		b.close--
	}
	if len(b.members) == 1 && blank(text[b.open+1:m.start]) && blank(text[m.end:b.close]) && strings.Contains(text[b.open:m.start], "\n") {
		return splice(text, b.open+1, b.close, "")
	}
	if blank(text[lineStart(text, m.start):m.start]) && blank(text[m.end:lineEnd(text, m.end)]) {
		m.start = previousEnd(text, m.start)
	}
	text = splice(text, m.start, m.end, "")
	if before > 0 {
		text = splice(text, before, before+1, "")
	}
	return text
}
