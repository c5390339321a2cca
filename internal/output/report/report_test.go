package report_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
	"github.com/lumics-mcp/lumics-mcp/internal/network/availability"
	"github.com/lumics-mcp/lumics-mcp/internal/network/health"
	"github.com/lumics-mcp/lumics-mcp/internal/network/rules"
	"github.com/lumics-mcp/lumics-mcp/internal/output/report"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/model"
)

func TestALargeEstateInTroubleStaysShortAndKeepsItsTotals(t *testing.T) {
	const devices = 20_000
	end := time.Date(2026, 3, 31, 0, 0, 0, 0, time.UTC)
	window := when.Window{From: end.AddDate(0, 0, -30), To: end}
	o := &health.Overview{Inventory: &health.Inventory{}, Assessment: &health.Assessment{Window: window, Judged: map[*rules.Rule]bool{rules.Unreachable: true}}}
	found := report.Findings{Devices: devices, Zone: time.UTC, Window: window}
	sites := make([]availability.Figures, 500)
	for i := range devices {
		d := &model.Device{ID: fmt.Sprint(i), Name: fmt.Sprint("sw-", i)}
		figures := availability.Figures{Devices: 1, Up: float64(99 - i%2), Down: float64(1 + i%2)}
		sites[i%500].Join(figures)
		found.Availability.Value.Total.Join(figures)
		slow := rules.Episode{Item: &model.Item{ID: d.ID, Device: d}, Check: rules.Named("slow"), Window: when.Window{From: end.Add(-time.Duration(i) * time.Minute), To: end}, Open: true}
		o.Incidents = append(o.Incidents, rules.Incident{Episode: slow, Members: []rules.Episode{slow}})
	}
	found.Availability.Value.Groups = sites
	found.Health.Value = o
	var page strings.Builder
	if err := report.Compose(found).Write(&page); err != nil {
		t.Fatal(err)
	}
	if rows := strings.Count(page.String(), "<tr>"); rows > 40 {
		t.Errorf("%d rows", rows)
	}
	for _, phrase := range []string{"98.50%", "491 other sites", "19,640", "and 19,998 more", "widest and longest, of 20,000"} {
		if !strings.Contains(page.String(), phrase) {
			t.Errorf("the page lacks %q", phrase)
		}
	}
}
