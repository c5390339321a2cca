package report_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
	"github.com/lumics-mcp/lumics-mcp/internal/network/events"
	"github.com/lumics-mcp/lumics-mcp/internal/network/health"
	"github.com/lumics-mcp/lumics-mcp/internal/output/report"
)

func TestALargeEstateInTroubleStaysShortAndKeepsItsTotals(t *testing.T) {
	const devices = 20_000
	end := time.Date(2026, 3, 31, 0, 0, 0, 0, time.UTC)
	o := &health.Overview{Attention: map[health.Issue][]health.Finding{}}
	found := report.Findings{Devices: devices, Zone: time.UTC, Window: when.Window{From: end.AddDate(0, 0, -30), To: end}}
	for i := range devices {
		name, site := fmt.Sprint("sw-", i), fmt.Sprint("Site ", i%500)
		o.Devices = append(o.Devices, record.Of(record.Set("location", site)))
		o.Verdict.Conditions = append(o.Verdict.Conditions, health.Condition{Device: name, Site: site, Availability: new(float64(98 + i%2)), BitsPerSecond: new(1e6)})
		o.Attention[health.Slow] = append(o.Attention[health.Slow], health.Finding{Name: name})
		found.Incidents.Value = append(found.Incidents.Value, events.Entry{Device: name, Start: end.Add(-time.Duration(i) * time.Minute)})
	}
	found.Health.Value = o
	var page strings.Builder
	if err := report.Compose(found).Write(&page); err != nil {
		t.Fatal(err)
	}
	if rows := strings.Count(page.String(), "<tr>"); rows > 40 {
		t.Errorf("%d rows", rows)
	}
	for _, phrase := range []string{"98.50%", "491 other sites", "19,640 of 19,640", "and 19,998 more", "widest and longest, of 20,000"} {
		if !strings.Contains(page.String(), phrase) {
			t.Errorf("the page lacks %q", phrase)
		}
	}
}
