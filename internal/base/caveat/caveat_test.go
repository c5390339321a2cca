package caveat

import (
	"slices"
	"testing"
)

func TestDoubtsComeFirstAndEachOnce(t *testing.T) {
	ctx, collected := Collect(t.Context())
	Add(ctx, Method.About("", "how"))
	apart, _ := Collect(ctx)
	if Add(apart, Unread.About("", "another's")); Incomplete(ctx) {
		t.Error("a note, or an inner call's doubt, made it incomplete")
	}
	for _, text := range []string{"b", "a", "b"} {
		Add(ctx, Cut.About("", "%s", text))
	}
	var texts []string
	for _, c := range collected() {
		texts = append(texts, c.Text)
	}
	if !slices.Equal(texts, []string{"a", "b", "how"}) || !Incomplete(ctx) {
		t.Errorf("got %q", texts)
	}
}
