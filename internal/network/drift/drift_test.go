package drift

import (
	"testing"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/estate/history"
)

func TestAChangeIsOursOnlyIfWeWroteThatValueBetweenTheLooks(t *testing.T) {
	noon := time.Date(2026, 7, 1, 12, 0, 0, 0, time.UTC)
	seen := history.Change{Op: history.Changed, Since: noon, Seen: noon.Add(time.Hour)}
	write := func(id string, minutes time.Duration, after string) Write {
		return Write{id, noon.Add(minutes * time.Minute), noon.Add(minutes * time.Minute), history.Changed, record.Parse(after)}
	}
	const oslo = `{"location":"Oslo"}`
	for name, c := range map[string]struct {
		writes []Write
		want   string
	}{
		"between":           {[]Write{write("a", 10, oslo)}, "a"},
		"the later of two":  {[]Write{write("a", 10, oslo), write("b", 20, oslo)}, "b"},
		"landed late":       {[]Write{write("a", -1, oslo)}, "a"},
		"before and after":  {[]Write{write("a", -5, oslo), write("b", 61, oslo)}, Elsewhere},
		"overwritten since": {[]Write{write("a", 10, `{"location":"Bergen"}`)}, Elsewhere},
		"of another field":  {[]Write{write("a", 10, `{"model":"Oslo"}`)}, Elsewhere},
	} {
		if got := through(c.writes, seen, &record.Difference{Path: "location", After: []byte(`"Oslo"`)}); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}
