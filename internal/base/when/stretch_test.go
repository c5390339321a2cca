package when_test

import (
	"testing"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
)

func TestNamedStretchesAreInTheClocksZone(t *testing.T) {
	// It is Sunday 1 November there, and the clocks went back in the night.
	clock := when.Clock{Now: time.Date(2026, 11, 2, 3, 0, 0, 0, time.UTC), Zone: func() (*time.Location, error) { return time.LoadLocation("America/Chicago") }}
	for text, want := range map[string]string{
		"Last  night":     "2026-10-31T23:00:00Z 2026-11-01T14:00:00Z",
		"since this week": "2026-10-26T05:00:00Z 2026-11-02T06:00:00Z",
		"this month":      "2026-11-01T05:00:00Z 2026-12-01T06:00:00Z",
	} {
		moment, err := clock.Read("from", text)
		if got := moment.Start.Format(time.RFC3339) + " " + moment.End.Format(time.RFC3339); err != nil || got != want {
			t.Errorf("%s: got %s, %v, want %s", text, got, err, want)
		}
	}
}
