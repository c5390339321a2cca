package naming

import (
	"regexp"
	"strings"
)

// ItemMatcher reads a component's name or alias, in any case, with * for anything. An interface's name may be abbreviated. An empty pattern matches all.
func ItemMatcher(pattern string) func(name, alias string) bool {
	if pattern = strings.TrimSpace(pattern); pattern == "" {
		return func(_, _ string) bool { return true }
	}
	whole := regexp.MustCompile("(?s)^" + strings.ReplaceAll(regexp.QuoteMeta(Fold(strings.ToValidUTF8(pattern, "\uFFFD"))), `\*`, ".*") + "$")
	return func(name, alias string) bool {
		return whole.MatchString(Fold(name)) || alias != "" && whole.MatchString(Fold(alias)) || SameInterface(name, pattern)
	}
}
