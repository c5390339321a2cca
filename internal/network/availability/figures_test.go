package availability_test

import (
	"testing"

	"github.com/lumics-mcp/lumics-mcp/internal/network/availability"
)

func TestAVerdictIsUnknownOnlyIfUnknownTimeCouldChangeIt(t *testing.T) {
	// 99.9% of 10,000 minutes allows ten.
	for want, figures := range map[availability.Verdict][]availability.Figures{
		availability.Met:     {{Up: 9990, Down: 10}, {Up: 9990, Down: 4, Unknown: 6}},
		availability.Missed:  {{Up: 9989, Down: 11}, {Up: 5000, Down: 11, Unknown: 4989}},
		availability.Unknown: {{Up: 9989, Down: 4, Unknown: 7}, {Unknown: 10000}, {Up: 90, Down: 10, Unknown: 9900}},
		"":                   {{Planned: 10000}},
	} {
		for _, f := range figures {
			if got := f.Against(99.9); got != want {
				t.Errorf("%+v is %q, want %q", f, got, want)
			}
		}
	}
	if got := (availability.Figures{Up: 999_999, Down: 1}).Availability(); got != 99.999 {
		t.Errorf("a minute in a million gives %v", got)
	}
}
