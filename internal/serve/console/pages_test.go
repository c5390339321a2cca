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
	finding   = regexp.MustCompile(`<a class="badge \w+" id="problem-\w+" href="([^"]+)">([^<]+)</a></span>\s*<span class="what"><a href="([^"]+)">`)
	chartLink = regexp.MustCompile(`data-load="(/part/chart[^"]+)"`)
	forAModel = []string{"moduleType", "trendPerDay", "counts those", "lookback ", "health has", "with where", "lumics_", ":</li>", " local<"}
)

func TestEachFindingLeadsToItsProblemAndItsChart(t *testing.T) {
	f := consoletest.Start(t, servertest.NewTenant(demo.Options{}), nil)
	firstCharts := map[string]string{
		"High CPU": "CPU, %", "Volume full": "/var: Space used, %", "Packet loss": "Packet loss, %", "Unreachable": "Packet loss, %", "Slow": "Ping round trip",
		"Link errors": "TenGigabitEthernet1/0/1: Errors in", "Link discards": "TenGigabitEthernet1/0/3: Discards in", "Link down": "TenGigabitEthernet1/0/2: Up and down", "Saturated": "ge-0/0/1: Traffic",
	}
	for _, found := range finding.FindAllStringSubmatch(f.Get("/part/overview"), -1) {
		issue, page := found[2], f.Get("/part"+html.UnescapeString(found[3]))
		own := f.Get("/part" + found[1])
		shows(t, own, "<h1>"+issue+": ")
		if lacks(t, page+own, forAModel...); !strings.Contains(found[3], "/subnet") {
			top, _, _ := strings.Cut(page, `aria-label="Facts"`)
			shows(t, top, ">"+issue+"<")
		}
		if title := firstCharts[issue]; title != "" {
			chart := f.Get(html.UnescapeString(chartLink.FindStringSubmatch(page)[1]))
			shows(t, chart, ">"+title, "data-value=")
			lacks(t, chart, forAModel...)
			delete(firstCharts, issue)
		}
	}
	if len(firstCharts) > 0 {
		t.Errorf("Home did not lead to %v", firstCharts)
	}
}

func TestLinksKeepTheSiteAndTheWindow(t *testing.T) {
	f := consoletest.Start(t, servertest.NewTenant(demo.Options{}), nil)
	shows(t, f.Get("/part/overview?lookback=6h&site=Frankfurt"), "/device?id="+f.Tenant.Planted().HighCPU.ID+"&lookback=6h&site=Frankfurt")
	shows(t, f.Get("/timeline?site=Dallas&lookback=yesterday"), `href="?lookback=7d&site=Dallas"`, `href="/devices?lookback=yesterday&site=Dallas"`, `href="/?site=Dallas"`)
	page := f.Get("/part/device?id=chi-acc-sw-01")
	if ports := strings.Count(page, ">interfaces</td>"); ports != 66 {
		t.Errorf("%d ports are listed", ports)
	}
}

func TestADeadDeviceDoesNotLookWell(t *testing.T) {
	f := consoletest.Start(t, servertest.NewTenant(demo.Options{}), nil)
	page := f.Get("/part/device?id=lon-ups-01")
	shows(t, page, ">Silent<", "Last known boot", `role="status">Its last sample was at`)
	lacks(t, page, "badge good", "Up since")
	ping, cpu := f.Get("/part/chart?id=lon-ups-01&property=roundTrip"), f.Get("/part/chart?id=lon-ups-01&property=Calculated.cpu")
	shows(t, ping, "where its pings had no reply")
	shows(t, cpu, `role="status">No samples since`)
	lacks(t, ping+cpu, "Last <b>", `data-value="0"`)
	shows(t, f.Get("/part/chart?id=fra-fw-01&property=Calculated.cpu"), "Last <b>")
	lacks(t, f.Get("/part/events?id=lon-ups-01"), "local")
	shows(t, f.Get("/part/events?id=lon-acc-sw-01"), "TenGigabitEthernet1/0/2", "flapping")
	lacks(t, f.Get("/part/device?id=fra-db-srv-01"), "<h2>Problems")
}

func TestHomeNarrowsAndListsWhatItCounts(t *testing.T) {
	f := consoletest.Start(t, servertest.NewTenant(demo.Options{}), nil)
	shows(t, f.Get("/part/filter/devices?site=Dallas"), `value="Dallas" selected`, `value="London">`, `value="router">`)
	dallas := f.Get("/part/overview?site=Dallas")
	shows(t, dallas, "Devices</a></dt><dd>24</dd>", "/devices?site=Dallas&state=Disabled")
	lacks(t, dallas, "fra-fw-01", "Not read")
	shows(t, f.Get("/part/devices?state=In+maintenance"), "<h2>1 device</h2>", "fra-db-srv-01")
	shows(t, f.Get("/part/devices?state=Disabled"), "<h2>1 device</h2>")
	shows(t, f.Get("/part/subnet?id=10.2.112.0/26"), "59 of 62", "10.2.112.60, 10.2.112.61, 10.2.112.62", "59 address records: 59 used", "chi-cam-01", ">up<")
	shows(t, f.Get("/part/subnet?id=10.1.128.0/24"), "Dallas tenant blue", "Dallas tenant red")
	shows(t, f.Get("/part/subnet?id=10.1.48.0/24"), "<dd>23 of 254", "25 address records: 24 used, 1 reserved")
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
	shows(t, f.Get("/part/overview"), "Judged on only", "did not give them all at once", "With a site and a type")
}
