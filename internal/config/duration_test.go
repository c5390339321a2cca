package config_test

import (
	"testing"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/config"
)

// durations holds zero for text that is refused.
var durations = map[string]time.Duration{
	"15m": 15 * time.Minute, "6H": 6 * time.Hour, "7d": 168 * time.Hour, " 2 weeks ": 336 * time.Hour,
	"1h30m": 90 * time.Minute, "1.5h": 90 * time.Minute, "1s": time.Second,
	"": 0, "15": 0, "h": 0, "0m": 0, "-1h": 0, "1M": 0, "1y": 0, "500ms": 0, "1h ago": 0, "99999999999999999999w": 0,
}

func TestParseDuration(t *testing.T) {
	for text, want := range durations {
		if got, err := config.ParseDuration(text); got != want || (err != nil) != (want == 0) {
			t.Errorf("%q: got %v, %v; want %v", text, got, err, want)
		}
	}
}

func FuzzParseDuration(f *testing.F) {
	for text := range durations {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		got, err := config.ParseDuration(text)
		if err == nil && (got < time.Second || got > 100*365*24*time.Hour) {
			t.Errorf("%q gave %v", text, got)
		}
	})
}
