package words

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf16"
)

// Visible writes as \u001b each character that could break a line, steer a terminal, or hide or
// reorder text. That is also JSON's escape, so minified JSON keeps its meaning.
func Visible(text string) string {
	if !strings.ContainsFunc(text, isHidden) {
		return text
	}
	var visible strings.Builder
	for _, r := range text {
		if !isHidden(r) {
			visible.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&visible, `\u%04x`, unit)
		}
	}
	return visible.String()
}

func isHidden(r rune) bool {
	if r <= unicode.MaxASCII {
		return unicode.IsControl(r)
	}
	// Persian and emoji are spelled with the two joiners.
	return r != '\u200c' && r != '\u200d' && unicode.In(r, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp)
}
