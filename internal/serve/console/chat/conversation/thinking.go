package conversation

import (
	"regexp"
	"slices"
	"strings"
)

var (
	thinkingTags = []string{"<think>", "<thinking>", "<thought>"}
	// thinkingEnd is for a model whose prompt has opened the tag.
	thinkingEnd = regexp.MustCompile(`(?m)^</think>`)
)

// withoutThinking drops the reasoning that some models write before their answer, from a reply that may be half written.
// A tag within the answer is text, such as a device's name.
func withoutThinking(reply string) string {
	text := strings.TrimLeft(reply, " \r\n")
	if slices.ContainsFunc(thinkingTags, func(tag string) bool { return strings.HasPrefix(tag, text) }) {
		return ""
	}
	for _, tag := range thinkingTags {
		if strings.HasPrefix(text, tag) {
			_, answer, _ := strings.Cut(text, "</"+tag[1:])
			return withoutThinking(strings.TrimLeft(answer, " \r\n"))
		}
	}
	if end := thinkingEnd.FindStringIndex(text); end != nil && !strings.Contains(text[:end[0]], "<think>") {
		return strings.TrimSpace(text[end[1]:])
	}
	return reply
}
