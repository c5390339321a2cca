package console_test

import (
	"html"
	"regexp"
	"strings"
	"testing"

	"github.com/lumics-mcp/lumics-mcp/internal/demo"
	"github.com/lumics-mcp/lumics-mcp/internal/testing/consoletest"
	"github.com/lumics-mcp/lumics-mcp/internal/testing/servertest"
)

func lacks(t *testing.T, page string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if strings.Contains(html.UnescapeString(page), phrase) {
			t.Errorf("%q is in %s", phrase, page)
		}
	}
}

var (
	finding   = regexp.MustCompile(`<tr><td class=""><span class="badge (\w+)">([^<]+)</span></td><td class="\w*"><a href="([^"]+)">`)
	chartLink = regexp.MustCompile(`data-load="(/part/chart[^"]+)"`)
	forAModel = []string{"moduleType", "trendPerDay", "counts those", "lookback ", "health has", "with where", "lumics_", ":</li>", " local<"}
)

func TestEachFindingLeadsToItsProblemAndItsChart(t *testing.T) {
	f := consoletest.Start(t, servertest.NewTenant(demo.Options{}), nil)
	firstCharts := map[string]string{
		"High CPU": "CPU, %", "Volume full": "Space used on /var, %", "Packet loss": "Packet loss, %", "Unreachable": "Packet loss, %", "Slow": "Ping round trip",
		"Link errors": "Errors in on TenGigabitEthernet1/0/1, packets/s", "Link discards": "Discards in on", "Link down": "State (1 is up) on", "Saturated": "Traffic on ge-0/0/1",
	}
	findings, amber := finding.FindAllStringSubmatch(f.Get("/part/overview"), -1), false
	for _, found := range findings {
		tone, issue, page := found[1], found[2], f.Get("/part"+html.UnescapeString(found[3]))
		if amber = amber || tone == "warn"; amber && tone == "bad" {
			t.Errorf("%s is below an amber row", issue)
		}
		top, _, _ := strings.Cut(page, `aria-label="Facts"`)
		shows(t, top, ">"+issue+"<")
		lacks(t, page, forAModel...)
		if title := firstCharts[issue]; title != "" {
			chart := f.Get(html.UnescapeString(chartLink.FindStringSubmatch(page)[1]))
			shows(t, chart, "<h3>"+title, `class="mean"`)
			lacks(t, chart, forAModel...)
			delete(firstCharts, issue)
		}
	}
	if len(firstCharts) > 0 {
		t.Errorf("Home did not lead to %v", firstCharts)
	}
}

func TestADeviceIsJudgedOverTheSameTimeAsHome(t *testing.T) {
	f := consoletest.Start(t, servertest.NewTenant(demo.Options{}), nil)
	shows(t, f.Get("/part/overview?lookback=6h"), "/device?id=fra-fw-01&over=6h")
	page := f.Get("/part/device?id=chi-acc-sw-01&over=6h")
	shows(t, page, "Components in the last 6 hours")
	if ports := strings.Count(page, ">interfaces</td>"); ports != 66 {
		t.Errorf("%d ports are listed", ports)
	}
}

func TestADeadDeviceDoesNotLookWell(t *testing.T) {
	f := consoletest.Start(t, servertest.NewTenant(demo.Options{}), nil)
	page := f.Get("/part/device?id=lon-ups-01")
	shows(t, page, ">Silent<", "Last known boot", `role="status">Its last sample was at`)
	lacks(t, page, "badge good", "Up since")
	ping, cpu := f.Get("/part/chart?id=lon-ups-01&module=ping&property=latency"), f.Get("/part/chart?id=lon-ups-01&property=Calculated.cpu")
	shows(t, ping, "where its pings had no reply")
	shows(t, cpu, `role="status">No samples since`)
	lacks(t, ping+cpu, "Last <b>", "UTC: 0<")
	shows(t, f.Get("/part/chart?id=fra-fw-01&property=Calculated.cpu"), "Last <b>")
	lacks(t, f.Get("/part/events?id=lon-ups-01"), "local")
	shows(t, f.Get("/part/events?id=lon-acc-sw-01"), "TenGigabitEthernet1/0/2: flapping")
	lacks(t, f.Get("/part/device?id=fra-db-srv-01"), "Needs attention")
}

func TestHomeNarrowsAndListsWhatItCounts(t *testing.T) {
	f := consoletest.Start(t, servertest.NewTenant(demo.Options{}), nil)
	shows(t, f.Get("/part/filter?site=Dallas"), `value="Dallas" selected`, `value="London">`, `value="router">`)
	dallas := f.Get("/part/overview?site=Dallas")
	shows(t, dallas, "Devices</a></dt><dd>24</dd>", "/devices?site=Dallas&state=disabled")
	lacks(t, dallas, "fra-fw-01", "Not read")
	shows(t, f.Get("/part/devices?state=inMaintenance"), "<h2>1 device</h2>", "fra-db-srv-01")
	shows(t, f.Get("/part/devices?state=disabled"), "<h2>1 device</h2>")
	shows(t, f.Get("/part/subnet?id=10.2.112.0/26"), "59 of 62", "10.2.112.60, 10.2.112.61, 10.2.112.62", "59 addresses", "chi-cam-01", ">up<")
	shows(t, f.Get("/part/subnet?id=10.1.128.0/24"), "Dallas tenant blue", "Dallas tenant red")
	shows(t, f.Get("/part/collector?id=fra-collector-01"), "It polls 24 devices")
	found := f.Get("/part/search?q=Dallas")
	if rows := strings.Count(found, "<tr><td"); rows != 40 {
		t.Errorf("%d rows of 40 results", rows)
	}
	lacks(t, found+f.Get("/part/search?q=10.2.112.0/26"), append(forAModel, "incomplete")...)
}

func TestAnOverviewOfTooManySaysWhatToDo(t *testing.T) {
	f := consoletest.Start(t, servertest.NewTenant(demo.Options{Devices: 320}), nil)
	f.Tenant.Inject(demo.Fault{Path: "/metrics/companies/", Status: 404})
	f.Tenant.Inject(demo.Fault{Path: "/modules/ping/[0-9a-f]*0$", Status: 403})
	shows(t, f.Get("/part/overview"), "Judged on only", "Choose a site above")
	shows(t, f.Get("/part/overview?site=Dallas"), "still too many")
}
