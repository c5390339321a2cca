package when_test

import (
	"strings"
	"testing"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
)

func TestHoursOfAWeek(t *testing.T) {
	london, _ := time.LoadLocation("Europe/London")
	// The clocks go back on its Sunday, so it has 169 hours.
	week := when.Window{From: time.Date(2026, 10, 19, 0, 0, 0, 0, london), To: time.Date(2026, 10, 26, 0, 0, 0, 0, london)}
	for text, want := range map[string]float64{
		"Mon-Fri 08:00-18:00": 50, "monday to friday 8am – 6 pm": 50, "weekdays 8.30-17:00; Sat 9am-1pm": 46.5, "Mon, Wed 09:00-12:00, 13:00-17:00": 14,
		"24x7": 169, "": 169, "Sat-Sun": 49, "Sat; Mon 09:00-10:00": 25, "Fri-Mon 00:00-24:00": 97, "22:00-06:00": 57, "Sun 22:00-06:00": 8, "Tues 9:00-10:00 Thurs 9:00-11:00": 3,
	} {
		hours, err := when.ParseHours(text)
		if got := week.In(hours.Of(week, london)).Hours(); err != nil || got != want {
			t.Errorf("%q gives %v hours, %v; want %v", text, got, err, want)
		}
	}
	for text, why := range map[string]string{
		"Mon-Fri 9-5": "morning or evening", "9:00-5:00": "before it begins", "08:00-18:00 Mon-Fri": "days before their times", "Mon-Fri 08:00-18:00 CET": "timezone",
		"Mon 08:75-18:00": "no time of day", "Mon 08:00": "days and times", "business hours": "no day",
	} {
		if _, err := when.ParseHours(text); err == nil || !strings.Contains(err.Error(), why) {
			t.Errorf("%q gives %v, want %q", text, err, why)
		}
	}
}

func FuzzHours(f *testing.F) {
	f.Add("Mon-Fri 08:00-18:00; Sat 9am-1pm")
	week := when.Window{From: time.Date(2026, 3, 2, 0, 0, 0, 0, time.UTC), To: time.Date(2026, 3, 9, 0, 0, 0, 0, time.UTC)}
	f.Fuzz(func(t *testing.T, text string) {
		if hours, err := when.ParseHours(text); err == nil {
			if total := week.In(hours.Of(week, time.UTC)); total <= 0 || total > week.Length() {
				t.Errorf("%q has %s a week", text, total)
			}
		}
	})
}

func TestSpansAreReadWhateverSlashesTheyHave(t *testing.T) {
	clock := when.Clock{Now: time.Date(2026, 7, 15, 12, 0, 0, 0, time.UTC), Zone: func() (*time.Location, error) { return when.ParseZone("America/Chicago") }}
	for text, want := range map[string]time.Duration{
		"2026-07-01 08:00/09:00Z": time.Hour, "2026-07-01 08:00 to 09:00 Europe/London": time.Hour, "2026-07-01 08:00 UTC/10:30 Europe/London": 90 * time.Minute,
		"2026-07-01T22:00:00Z/2026-07-02T02:00:00Z": 4 * time.Hour, "2026-07-01 22:00 Europe/London/02:00": 4 * time.Hour,
		"6/25/2026 to 6/27/2026": 48 * time.Hour, "2026-07-04": 24 * time.Hour, "2026-07-02/2026-07-01": 0, "2pm": 0,
	} {
		if span, err := clock.ReadSpan("exclude", text); span.Length() != want || (err == nil) != (want > 0) {
			t.Errorf("%q gives %s, %v", text, span, err)
		}
	}
}
