package tools_test

import (
	"fmt"
	"html"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/config"
	"github.com/lumics-mcp/lumics-mcp/internal/demo"
	"github.com/lumics-mcp/lumics-mcp/internal/testing/servertest"
)

var (
	markup = regexp.MustCompile(`<[^>]*>`)
	// notForReaders matches what loads or runs something, and what only an operator would follow.
	notForReaders = regexp.MustCompile(`(?i)<(script|img|link|iframe|a|object)\b|<[^>]*\s(src|href|on[a-z]+)=|https?:|url\(|@import|lumics[_-]|server_error|ZgotmplZ|NaN\b|\d\dT\d\d`)
)

// reportPage has a report's text by the title of its section, and the top of the page under "".
type reportPage map[string]string

func startReporting(t *testing.T, options demo.Options, settings config.Values) *servertest.Fixture {
	t.Helper()
	t.Parallel()
	return servertest.Start(t, servertest.Options{Demo: options, Settings: settings.With(config.Values{"FILES_DIR": t.TempDir()})})
}

func makeReport(t *testing.T, f *servertest.Fixture, args object) (gjson.Result, reportPage) {
	t.Helper()
	result := f.JSON("create_report", args)
	content, err := os.ReadFile(result.Get("data.path").Str)
	if err != nil {
		t.Fatal(err)
	}
	if found := notForReaders.Find(content); found != nil {
		t.Errorf("the page has %q", found)
	}
	page := reportPage{}
	_, body, _ := strings.Cut(string(content), "<body>")
	for section := range strings.SplitSeq("<"+body, "<h2>") {
		title, _, _ := strings.Cut(section, "<")
		page[strings.TrimSpace(title)] = strings.Join(strings.Fields(html.UnescapeString(markup.ReplaceAllString(section, " "))), " ")
	}
	return result, page
}

func TestAReportTellsWhatWasPlanted(t *testing.T) {
	f := startReporting(t, demo.Options{}, nil)
	p := f.Tenant.Planted()
	result, page := makeReport(t, f, nil)
	servertest.HasPaths(t, result, paths{"data.devices": "120"})
	for section, phrases := range map[string][]string{
		"":                          {demo.CompanyName, "Devices 120", "Demo data"},
		"What needs attention":      {"Not answering 1", "Stopped reporting 1", p.Silent.Name, "Link down 1 " + p.DownLink.Device.Name, "Disk nearly full 1 " + p.FullVolume.Device.Name},
		"Incidents":                 {"24 devices in Dallas", p.Silent.Name},
		"The busiest links":         {"Peak " + p.GrowingLink.Device.Name, "4 Gbit/s speed 10 Gbit/s 4.09 Gbit/s 40%"},
		"What fills next":           {p.NewLeak.Name, p.MemoryLeak.Name, p.FillingVolume.Device.Name, "already 97%"},
		"Against the period before": {p.LevelShift.Name, " ms ", "Stopped reporting: " + p.Silent.Name},
		"Use of IP addresses":       {p.NearlyFull.Name, "59 of 62 95%"},
		"Devices added":             {"Removals are not on record"},
	} {
		servertest.Contains(t, page[section], phrases...)
	}
	// 45 minutes of a week are 0.446%.
	if !strings.Contains(page["Availability by site"], "Dallas 24 100.00% 99.553% none 45 min") {
		t.Errorf("Dallas's outage does not show: %s", page["Availability by site"])
	}
	if strings.Contains(page["Incidents"], "in maintenance") {
		t.Errorf("maintenance counts as an incident: %s", page["Incidents"])
	}
	seen := map[string]bool{}
	for _, request := range f.Tenant.Requests() {
		if target := fmt.Sprint(request.Path, request.Query); strings.Contains(target, "summaries") && seen[target] {
			t.Errorf("read twice: %s", target)
		} else {
			seen[target] = true
		}
	}
}

func TestAReportOfOneSiteHasItsAvailabilityAndNoOtherSite(t *testing.T) {
	f := startReporting(t, demo.Options{Healthy: true}, nil)
	const name = `<img src=x onerror=alert(1)></td>"&`
	span := demo.Span{From: f.Tenant.Start().Add(-20 * time.Hour), To: f.Tenant.Start().Add(-14 * time.Hour)}
	for _, device := range f.Tenant.Records("devices") {
		if device["name"] == "lon-edge-rtr-01" {
			device["name"] = name
			f.Tenant.Script(f.Tenant.Put("devices", device), holding(demo.PacketLoss, span, 100))
		}
	}
	result, page := makeReport(t, f, object{"where": "location=London", "lookback": "24h", "fileName": "London.html"})
	// One of 24 devices was down for 6 of 24 hours, which is 15 minutes each.
	if got, want := result.Get("data.availabilityPercent").Float(), 100-100.0/24/4; got < want-0.03 || got > want+0.03 {
		t.Errorf("availability is %v, want %v", got, want)
	}
	servertest.HasPaths(t, result, paths{"data.devices": "24", "data.incidents": "1", "data.needAttention": "0"})
	servertest.Contains(t, result.Get("data.path").Str, "London.html")
	servertest.Contains(t, page["Availability by site"], "London 24 98.9", "15 min")
	servertest.Contains(t, page["Incidents"], name)
	if other := regexp.MustCompile(`Dallas|Frankfurt|\b(dal|chi|fra|sin)-`).FindString(fmt.Sprint(page)); other != "" {
		t.Errorf("the page names %s", other)
	}
	f.Fails("create_report", object{"where": "location=Atlantis"}, fault.NotFound)
	f.Fails("create_report", object{"lookback": "5m"}, fault.InvalidInput, "an hour")
}

func TestAReportNeverLooksCleanWhereItCouldNotRead(t *testing.T) {
	for name, failure := range map[string]demo.Fault{"failing": {Status: 500}, "hanging": {Hang: true}} {
		t.Run(name, func(t *testing.T) {
			f := startReporting(t, demo.Options{Devices: 20, Healthy: true}, config.Values{"CALL_TIMEOUT_MS": "2000"})
			failure.Path = "metrics|summaries|ipsubnets"
			f.Tenant.Inject(failure)
			result, page := makeReport(t, f, nil)
			servertest.HasPaths(t, result, paths{"complete": "false", "data.devices": "20", "data.incidents": servertest.Absent, "data.needAttention": servertest.Absent})
			servertest.Contains(t, page[""], "This report is incomplete", "Need attention ? not known", "Availability ? not known", "Incidents ? not known")
			for _, section := range []string{"What needs attention", "Availability by site", "Incidents", "The busiest links", "What fills next", "Against the period before", "Use of IP addresses"} {
				servertest.Contains(t, page[section], "not known")
			}
			servertest.Contains(t, page["What could not be judged"], "Not judged: CPU, memory, reboots and silence")
		})
	}
}

func TestAReportSaysWhenItsAvailabilityRestsOnAFewDevices(t *testing.T) {
	f := startReporting(t, demo.Options{Devices: 40, Healthy: true, Behaviour: demo.Behaviour{CompanyMetricsDown: true}}, nil)
	f.Tenant.Inject(demo.Fault{Path: "/metrics/devices/" + f.Tenant.Records("devices")[7]["id"].(string) + "/modules/ping", Status: 403})
	_, page := makeReport(t, f, nil)
	// The device that could not be read may have been down all week.
	servertest.Contains(t, page[""], "at worst 97.50%", "incomplete in: Availability by site")
}
