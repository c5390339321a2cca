package tools_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/demo"
	"github.com/lumics-mcp/lumics-mcp/internal/testing/servertest"
)

// expectEvent checks that a device has an event at a time, to ten minutes.
func expectEvent(t *testing.T, result gjson.Result, kind, device string, span demo.Span) {
	t.Helper()
	for _, row := range result.Get("data").Array() {
		slack := 10*time.Minute + 30*time.Second
		near := func(field string, want time.Time) bool {
			return want.IsZero() != row.Get(field).Exists() && (want.IsZero() || row.Get(field).Time().Sub(want).Abs() <= slack)
		}
		if row.Get("kind").Str == kind && strings.Contains(row.Get("device").Str, device) && near("start", span.From) && near("end", span.To) {
			return
		}
	}
	t.Errorf("no %s of %s from %s to %s in %s", kind, device, span.From.UTC(), span.To.UTC(), result.Raw)
}

func TestAMonthsEventsAreTimedToTenMinutes(t *testing.T) {
	underEachBehaviour(t, func(t *testing.T, behaviour demo.Behaviour) {
		f := servertest.Start(t, servertest.Options{Demo: demo.Options{Behaviour: behaviour}})
		p := f.Tenant.Planted()
		result := f.JSON("find_events", object{"lookback": "30d", "limit": 100})
		expectEvent(t, result, "spike", p.ShortSpike.Name, p.ShortSpike.Span)
		expectEvent(t, result, "gap", p.OldGap.Name, p.OldGap.Span)
		expectEvent(t, result, "reboot", p.OldReboot.Name, p.OldReboot.Span)
		expectEvent(t, result, "gap", "dal-", p.Outage.Span)
		expectEvent(t, result, "link", p.DownLink.Device.Name, p.DownLink.Span)
		expectEvent(t, result, "link", p.FlappingLink.Device.Name, p.FlappingLink.Span)
		expectEvent(t, result, "loss", p.Lossy.Name, p.Lossy.Span)
		servertest.Contains(t, result.Get(`data.#(device=="`+p.Maintenance.Name+`").detail`).Str, "in maintenance")
		servertest.Contains(t, result.Get("data.0.detail").Str, "24 devices in Dallas", fmt.Sprint(len(p.Outage.Rebooted), " came back rebooted"))
		servertest.Contains(t, result.Raw, "down 9 times", fmt.Sprint(`"complete":`, behaviour.Speed != demo.SpeedNowhere))
		for _, innocent := range []string{p.BadUptime.Name, p.UptimeWrapped.Name, p.Disabled.Name} {
			servertest.HasPaths(t, result, paths{`data.#(device=="` + innocent + `")`: servertest.Absent})
		}
		if sent := len(f.Tenant.Requests()); sent > 100 && !behaviour.CompanyMetricsDown {
			t.Errorf("%d requests", sent)
		}
	})
}

func TestNothingHappensInAHealthyEstate(t *testing.T) {
	underEachBehaviour(t, func(t *testing.T, behaviour demo.Behaviour) {
		c := startCalm(t, demo.Options{Behaviour: behaviour})
		for _, lookback := range []string{"2h", "24h", "14d"} {
			servertest.HasPaths(t, c.JSON("find_events", object{"lookback": lookback}), paths{"total": "0"})
		}
	})
}

func TestLossAcrossASiteIsOneIncidentTimedFromAFew(t *testing.T) {
	t.Parallel()
	c := startCalm(t, demo.Options{})
	span := c.span(5*time.Hour, 40*time.Minute)
	for _, device := range c.Tenant.Records("devices") {
		if device["location"] == "London" {
			c.Tenant.Script(device["id"].(string), holding(demo.PacketLoss, span, 100))
		}
	}
	result := c.JSON("find_events", object{"kinds": "Loss"})
	expectEvent(t, result, "loss", "lon-", span)
	servertest.HasPaths(t, result, paths{"total": "1", "data.0.devices": "24", "data.0.site": "London", "complete": "true"})
	if sent := requestsUnder(c.Fixture, deviceRoutes); sent > 5 {
		t.Errorf("%d devices were read", sent)
	}
	c.Fails("find_events", object{"kinds": "alert"}, fault.InvalidInput, "gap, hardware")
}

func TestTheTimelineHasOurOwnChanges(t *testing.T) {
	t.Parallel()
	c := startCalm(t, demo.Options{})
	id := c.JSON("update_device", object{"deviceId": "dal-fw-01", "description": "moved"}).Get("changeId").Str
	c.Text("create_ipgroup", object{"name": "new"})
	ask := func(where string) gjson.Result {
		return c.JSON("find_events", object{"kinds": "change", "where": where, "to": c.Now().Add(time.Minute).UnixMilli()})
	}
	servertest.HasPaths(t, ask(""), paths{"total": "2"})
	servertest.HasPaths(t, ask("location=London"), paths{"total": "0"})
	servertest.Contains(t, ask("location=Dallas").Get("data").Raw, `"device":"dal-fw-01"`, id)
}
