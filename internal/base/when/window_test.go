package when_test

import (
	"testing"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
)

var now = time.Date(2026, 7, 1, 0, 0, 0, 0, time.UTC)

var spellingsOfNow = []string{
	"2026-07-01", "1782864000000", "2026-07-01T00:00:00.000Z", " 2026-07-01t00:00z ", "2026-07-01 00:00 UTC",
	"2026-06-30T19:00:00-05:00", "2026-07-01T05:30+0530", "2026-07-01T02:00:00+02",
}

func FuzzNewWindow(f *testing.F) {
	for _, text := range spellingsOfNow {
		f.Add("366d", "", text)
		f.Add("", "2026-06-01", text)
		f.Add("", text, "2026-07-03")
	}
	f.Fuzz(func(t *testing.T, lookback, from, to string) {
		w, err := when.NewWindow(lookback, from, to, time.Hour, when.Clock{Now: now})
		if fault.Is(err, fault.InvalidInput) {
			return
		}
		if err != nil || w.Length() <= 0 || w.Length() > 366*24*time.Hour || w.To.After(now.Add(24*time.Hour)) || len(lookback) > 1 && len(from) > 1 {
			t.Errorf("got %v, %v", w, err)
		}
	})
}
