package metrics_test

import (
	"testing"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/network/metrics"
)

var now = time.Date(2026, 7, 1, 0, 0, 0, 0, time.UTC)

var spellingsOfNow = []string{
	"2026-07-01", "1782864000000", "2026-07-01T00:00:00.000Z", " 2026-07-01t00:00z ", "2026-07-01 00:00 UTC",
	"2026-06-30T19:00:00-05:00", "2026-07-01T05:30+0530", "2026-07-01T02:00:00+02",
}

func TestParseTime(t *testing.T) {
	for _, text := range spellingsOfNow {
		if got, err := metrics.ParseTime("from", text); err != nil || !got.Equal(now) {
			t.Errorf("%q: got %v, %v", text, got, err)
		}
	}
	for _, text := range []string{"", "yesterday", "2026-02-30", "2026-07-01T25:00Z", "2026-07-01T00:00", "1782864000", "1782864000000000"} {
		if got, err := metrics.ParseTime("from", text); !fault.Is(err, fault.InvalidInput) {
			t.Errorf("%q: got %v, %v", text, got, err)
		}
	}
}

func FuzzParseTime(f *testing.F) {
	for _, text := range spellingsOfNow {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		got, err := metrics.ParseTime("from", text)
		if err != nil && !fault.Is(err, fault.InvalidInput) || got.Location() != time.UTC {
			t.Errorf("%q: got %v, %v", text, got, err)
		}
	})
}

func FuzzNewWindow(f *testing.F) {
	for _, text := range spellingsOfNow {
		f.Add("366d", "", text)
		f.Add("", "2026-06-01", text)
		f.Add("", text, "2026-07-03")
	}
	f.Fuzz(func(t *testing.T, lookback, from, to string) {
		w, err := metrics.NewWindow(lookback, from, to, time.Hour, now)
		if fault.Is(err, fault.InvalidInput) {
			return
		}
		if err != nil || w.Length() <= 0 || w.Length() > 366*24*time.Hour || w.To.After(now.Add(24*time.Hour)) || lookback != "" && from != "" {
			t.Errorf("got %v, %v", w, err)
		}
	})
}
