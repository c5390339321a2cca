package tools_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
	"github.com/lumics-mcp/lumics-mcp/internal/demo"
	"github.com/lumics-mcp/lumics-mcp/internal/testing/servertest"
)

func TestWhatSendsNothingIsSilentInEveryTool(t *testing.T) {
	a := startAwkward(t, demo.Options{})
	days, minutes := a.since(4*day), a.since(25*time.Minute)
	a.Tenant.Script(a.id("sin-acc-sw-01"), silentFor("", days))
	site := a.siteOutage("silent", "Dallas", minutes)
	for _, lookback := range []time.Duration{time.Hour, 7 * day} {
		a.expectEverywhere(lookback, site, problemOf("silent", "sin-acc-sw-01", "", days))
	}
	for device, span := range map[string]demo.Span{"sin-acc-sw-01": days, "dal-acc-sw-01": minutes} {
		row := a.ranked("reachability", "1h", device, "")
		servertest.HasPaths(t, row, paths{"issue": "silent"})
		a.expectSince(row, span.From)
		servertest.HasPaths(t, a.ranked("interfaces", "1h", device, "TenGigabitEthernet1/0/1"), paths{"issue": "silent"})
	}
	servertest.HasPaths(t, a.ranked("reachability", "1h", "sin-acc-sw-01", ""), paths{"availability": servertest.Absent, "unknownMinutes": "60"})
}

func TestADeviceThatIsOnlyPingedCanFallSilent(t *testing.T) {
	a := startAwkward(t, demo.Options{})
	span := a.since(2 * time.Hour)
	a.Tenant.OnlyPing(a.id("lon-ap-01"))
	a.Tenant.OnlyPing(a.id("chi-ap-01"))
	a.Tenant.Script(a.id("lon-ap-01"), silentFor("", span))
	for _, lookback := range []time.Duration{time.Hour, day} {
		a.expectEverywhere(lookback, problemOf("silent", "lon-ap-01", "", span))
	}
}

func TestTheAuditFindsADeviceThatIsMonitoredInNameOnly(t *testing.T) {
	a := startAwkward(t, demo.Options{})
	servertest.HasPaths(t, a.JSON("audit_inventory", object{"where": "deviceType=switch"}), paths{"total": "0"})
	a.Tenant.Script(a.id("sin-acc-sw-01"), silentFor("snmp", a.since(4*day)))
	a.Tenant.Script(a.id("lon-acc-sw-01"), silentFor("snmp", a.lasting(4*day, 3*day)))
	a.maintainSince(a.id("fra-acc-sw-01"), 2*day)
	fresh := servertest.Start(t, servertest.Options{Tenant: a.Tenant})
	result := fresh.JSON("audit_inventory", object{"where": "deviceType=switch"})
	expectListed(t, result, `data.#(kind=="silent")#.ids|@flatten`, a.id("sin-acc-sw-01"))
}

func TestAvailabilityIsOfTheSampledTime(t *testing.T) {
	a := startAwkward(t, demo.Options{})
	const device = "lon-fw-01"
	a.Tenant.Script(a.id(device), silentFor("", a.lasting(6*day, 3*day)))
	a.Tenant.Script(a.id(device), demo.NoReply(a.lasting(day, 6*time.Hour)))
	// It was down for 6 of the 96 hours that were sampled.
	row := a.ranked("reachability", "7d", device, "")
	a.expectFigure(row, "availability", 93.75, 0.02)
	a.expectFigure(row, "unknownMinutes", 3*24*60, 5)
	report, _ := makeReport(t, a.Fixture, object{"deviceIds": device, "lookback": "7d"})
	a.expectFigure(report, "data.availabilityPercent", 93.75, 0.02)
}

func TestAReportCountsAnOutageOnceAndAlikeInEveryWindow(t *testing.T) {
	var (
		dallas  = regexp.MustCompile(`Dallas 8 (.*?)(Chicago|Frankfurt|London|Singapore|$)`)
		lengths = regexp.MustCompile(`\d+ h( \d+ min)?|\d+ min`)
	)
	for issue, outage := range map[string]struct {
		length time.Duration
		shown  string
	}{"unreachable": {45 * time.Minute, "45 min"}, "silent": {2 * time.Hour, "2 h"}} {
		t.Run(issue, func(t *testing.T) {
			a := startAwkward(t, demo.Options{})
			site := a.siteOutage(issue, "Dallas", a.lasting(20*time.Hour, outage.length))
			for _, lookback := range []time.Duration{day, 7 * day, 30 * day} {
				check := newCrossCheck(t, a.Fixture, lookback, []trueProblem{site})
				result, page := check.report()
				row := dallas.FindString(page["Availability by site"])
				if !slices.Equal(lengths.FindAllString(row, -1), []string{outage.shown}) || strings.Contains(row, "at best 100.00%") {
					check.errorf("create_report", "want %s for Dallas, once, in: %s", outage.shown, page["Availability by site"])
				}
				if issue == "unreachable" {
					// Dallas has a fifth of the devices.
					a.expectFigure(result, "data.availabilityPercent", 100-100*45/lookback.Minutes()/5, 0.011)
				}
			}
		})
	}
}

func TestMaintenanceTodayKeepsYesterdaysProblems(t *testing.T) {
	a := startAwkward(t, demo.Options{})
	const router = "fra-edge-rtr-01"
	outage, link := a.lasting(30*time.Hour, 45*time.Minute), a.lasting(26*time.Hour, time.Hour)
	cutOff(a.Tenant, a.id(router), outage)
	a.Tenant.Script(a.link(router, "ge-0/0/1"), downFor(link))
	a.maintainSince(a.id(router), 2*time.Hour)
	a.expectEverywhere(2*day, problemOf("unreachable", router, "", outage), problemOf("linkDown", router, "ge-0/0/1", link))
	// It was down for 45 minutes of the 46 hours before its maintenance.
	a.expectFigure(a.ranked("reachability", "48h", router, ""), "availability", 98.37, 0.02)
}

func TestDevicesLongInMaintenanceAreOnlyCounted(t *testing.T) {
	a := startAwkward(t, demo.Options{})
	for i, device := range a.devices("deviceType", "server")[:8] {
		a.maintainSince(device.ID, time.Duration(10+i)*day)
	}
	span := a.lasting(5*time.Hour, time.Hour)
	a.Tenant.Script(a.id("fra-fw-01"), holding(demo.CPU, span, 96))
	a.expectEverywhere(day, problemOf("highCpu", "fra-fw-01", "", span))
	servertest.HasPaths(t, a.JSON("get_overview", nil), paths{"data.counts.inMaintenance": "8"})
	if summary := summaryOf(t, a.Tenant, "find_events", nil); !regexp.MustCompile(`\b8 [a-z ]*maintenance`).MatchString(summary) {
		t.Errorf("the summary does not count the eight: %q", summary)
	}
}

func TestADeviceThatIsSilentAndUnreachableIsOneProblem(t *testing.T) {
	a := startAwkward(t, demo.Options{})
	span := a.since(40 * time.Minute)
	cutOff(a.Tenant, a.id("lon-core-sw-01"), span)
	a.expectEverywhere(time.Hour, problemOf("unreachable", "lon-core-sw-01", "", span))
}

func TestASitesOutageIsOneProblem(t *testing.T) {
	a := startAwkward(t, demo.Options{Devices: 120})
	a.expectEverywhere(time.Hour, a.siteOutage("unreachable", "London", a.since(40*time.Minute)))
}

func TestAnIncidentsDevicesAreReadOrSaidToBeInferred(t *testing.T) {
	a := startAwkward(t, demo.Options{Devices: 300, Behaviour: demo.Behaviour{CompanyMetricsDown: true}})
	a.siteOutage("silent", "London", a.lasting(5*time.Hour, 2*time.Hour))
	result := a.JSON("find_events", object{"kinds": "gap"})
	servertest.HasPaths(t, result, paths{"total": "1", "data.0.devices": "60"})
	requests := a.Tenant.Requests()
	unread := slices.DeleteFunc(a.devices("location", "London"), func(device demo.Ref) bool {
		return slices.ContainsFunc(requests, func(r demo.Request) bool { return strings.Contains(r.Path, "metrics/devices/"+device.ID) })
	})
	if said := strings.Contains(result.Get("data.0.detail").Str, "inferred"); said != (len(unread) > 0) {
		t.Errorf("%d devices were not read: %s", len(unread), result.Get("data.0").Raw)
	}
}

func TestPollsThatAreNoLongerKeptAreNoGap(t *testing.T) {
	a := startAwkward(t, demo.Options{Behaviour: demo.Behaviour{Keeps: demo.Retention{Polls: 2 * day, FiveMinutes: 2 * day}}})
	busy := a.since(3 * day)
	a.Tenant.Script(a.id("fra-fw-01"), holding(demo.CPU, busy, 95))
	for _, lookback := range []string{"1h", "7d"} {
		result := a.JSON("check_health", object{"lookback": lookback})
		servertest.HasPaths(t, result, paths{"total": "1", "data.0.issue": "highCpu"})
		within, _ := when.ParseLength(result.Get("data.0.within").Str)
		if off := result.Get("data.0.since").Time().Sub(busy.From).Abs(); off > within {
			t.Errorf("since is %s off: %s", off, result.Raw)
		}
	}
}
