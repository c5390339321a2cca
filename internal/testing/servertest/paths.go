package servertest

import (
	"testing"

	"github.com/tidwall/gjson"

	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
)

// Paths maps gjson paths to the text wanted at each. "" wants an empty string, which is neither Absent nor Null.
type Paths = map[string]string

// What Paths can want in place of a text.
const (
	Absent = "<absent>"
	Null   = "<null>"
)

// HasPaths checks the value at each path of a JSON result.
func HasPaths(t testing.TB, result gjson.Result, want Paths) {
	t.Helper()
	for path, text := range want {
		if got := textOf(result.Get(path)); got != text {
			t.Errorf("%s = %q, want %q, in %s", path, got, text, words.Clip(result.Raw, 1500))
		}
	}
}

func textOf(value gjson.Result) string {
	switch {
	case !value.Exists():
		return Absent
	case value.Type == gjson.Null:
		return Null
	}
	return value.String()
}
