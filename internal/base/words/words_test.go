package words

import (
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"
)

func TestNearest(t *testing.T) {
	names := []string{"Calculated.mem", "Rate.in", "Calculated.cpu", "Calculated.cpu"}
	for _, tc := range []struct {
		wrong string
		n     int
		want  []string
	}{
		{"CPU", 1, []string{"Calculated.cpu"}},
		{"Calculated.men", 2, []string{"Calculated.mem", "Calculated.cpu"}},
		{"", 9, []string{"Rate.in", "Calculated.cpu", "Calculated.mem"}},
	} {
		if diff := cmp.Diff(tc.want, Nearest(tc.wrong, names, tc.n)); diff != "" {
			t.Errorf("Nearest(%q) (-want +got):\n%s", tc.wrong, diff)
		}
	}
	if names[0] != "Calculated.mem" {
		t.Error("the caller's names were reordered")
	}
}

func TestWording(t *testing.T) {
	for _, tc := range []struct{ got, want string }{
		{Some(nil, 2), ""},
		{Some([]string{"a", "b"}, 2), "a, b"},
		{Some([]string{"a", "b", "c", "d"}, 2), "a, b and 2 more"},
		{Count(0, "device"), "0 devices"},
		{Count(1, "address"), "1 address"},
		{Count(2, "address"), "2 addresses"},
		{Clip("abcdef", 6), "abcdef"},
		{Clip("abcdefg", 6), "abc..."},
		{Clip("Zürich-core", 5), "Z..."},
	} {
		if tc.got != tc.want {
			t.Errorf("got %q, want %q", tc.got, tc.want)
		}
	}
}

func TestClipFitsAndKeepsWholeCharacters(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.String().Draw(t, "text")
		size := rapid.IntRange(3, 20).Draw(t, "size")
		if got := Clip(text, size); len(got) > size || !utf8.ValidString(got) {
			t.Fatalf("got %q", got)
		}
	})
}
