//go:build external

package console_test

import (
	"fmt"
	"net/http"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/chromedp"

	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/config"
	"github.com/lumics-mcp/lumics-mcp/internal/demo"
	"github.com/lumics-mcp/lumics-mcp/internal/testing/consoletest"
	"github.com/lumics-mcp/lumics-mcp/internal/testing/servertest"
)

func idsAt(tenant *demo.Tenant, sites ...string) (ids []string) {
	for _, device := range tenant.Records("devices") {
		if d := record.From(device); slices.Contains(sites, d.Text("location")) {
			ids = append(ids, d.ID())
		}
	}
	return ids
}

func wantCount(t *testing.T, b *consoletest.Browser, selector string, want int) {
	t.Helper()
	if got := b.Eval("document.querySelectorAll(" + strconv.Quote(selector) + ").length"); got != strconv.Itoa(want) {
		t.Errorf("%s of %s, want %d, in %s", got, selector, want, b.Eval("document.querySelector('main').innerText"))
	}
}

// follow clicks the link that shows a text, and waits for its page.
func follow(b *consoletest.Browser, selector, text string) {
	b.Eval("window.left = true")
	b.Until("![...document.querySelectorAll(" + strconv.Quote(selector) + ")].find(e => e.innerText.includes(" + strconv.Quote(text) + ")).click()")
	b.Until("!window.left")
	b.Settle()
}

func TestYesterdaysOutageIsOneIncidentWithItsTrueTimes(t *testing.T) {
	tenant := servertest.NewTenant(demo.Options{Healthy: true})
	zone, _ := time.LoadLocation("America/Chicago")
	start := tenant.Now().Add(-30 * time.Hour).Truncate(time.Hour)
	for _, id := range idsAt(tenant, "London") {
		tenant.Script(id, demo.Story{Gaps: []demo.Span{{From: start, To: start.Add(2 * time.Hour)}}, Reboots: []time.Time{start.Add(118 * time.Minute)}})
	}
	b := consoletest.Start(t, tenant, nil).Browser()
	follow(b, ".top a", "Timeline")
	b.Choose("#site", "London")
	b.Shows("h1", "Timeline of London")
	b.Settle()
	follow(b, ".tabs a", "7d")
	b.Shows("h1", "Timeline of London")
	b.Shows(".events", "24 devices in London")
	wantCount(t, b, ".events tbody tr", 1)
	began := start.In(zone).Format("2 Jan 15:0")
	b.Shows(".events", began)
	b.Look("timeline")

	b.Click("#other-window")
	b.Look("other-window")
	b.Choose("[type=datetime-local][name=from]", start.Add(time.Hour).In(zone).Format("2006-01-02T15:04"))
	follow(b, "form:has([type=datetime-local]) button", "Show")
	b.Shows(".events", began)
	b.Choose("#zone", "UTC")
	b.Shows(".events", start.UTC().Format("2 Jan 15:0"))
	b.Shows("#zone", "Times in UTC")
	b.Open("/timeline?site=London&lookback=" + start.UTC().Format(time.DateOnly))
	follow(b, ".events a", "Polling gap")
	b.Shows(".cause", "loss of power in London")
	wantCount(t, b, ".failures tbody tr", 24)
	wantCount(t, b, ".shade", 1)
	b.Look("problem")
}

func TestAProblemIsHandledInPlace(t *testing.T) {
	f := consoletest.Start(t, servertest.NewTenant(demo.Options{}), config.Values{"READ_ONLY": "on"})
	b := f.Browser()
	handle := func(what, verb, field, text string) {
		t.Helper()
		b.Shows(".tiles", "Devices")
		b.Until(`![...document.querySelectorAll(".problem-rows li")].find(e => e.textContent.includes("` + what + `")).querySelector("[id^=` + verb + `]").click()`)
		b.Until(`document.querySelector("dialog[open]")`)
		b.Look("handle-" + verb)
		b.Type("dialog "+field, text+"\r")
		b.Until(`!document.querySelector("dialog[open]")`)
		b.Settle()
	}
	b.Shows(".group", "NEW IN THE LAST 24 HOURS")
	b.Shows("h2", "15 open problems")
	handle("Fan 2", "acknowledge", "[name=note]", "Ticket 42")
	b.Shows("h2", "14 open problems")
	handle("fra-ap-01", "mute", "[name=note]", "Far away")
	b.Shows("h2", "13 open problems")
	handle("CPU 9", "limit", "[name=threshold]", "99.5")
	b.Shows("h2", "12 open problems")
	b.Click("#set-aside summary")
	b.Shows("#set-aside", "Ticket 42")
	b.Shows("#set-aside", "Under your own limit")
	b.Look("handled")
	handle("Fan 2", "reopen", "#handle", "")
	b.Shows("h2", "13 open problems")

	b.Open("/settings")
	b.Shows("#rules .item", "Far away")
	b.Click("#add-rule")
	b.Look("rules")
	b.Choose("#rules [name=issue]", "volumeFull")
	b.Type("#rules [name=threshold]", "99\r")
	b.Shows("#rules .item", "99%")
	b.Until(`![...document.querySelectorAll("#rules .item")].find(e => e.innerText.includes("Far away")).querySelector("button").click()`)
	b.Until(`document.querySelectorAll("#rules .item").length == 2`)
	b.Open("/")
	b.Shows(".attention > .problem-rows", "fra-ap-01")
	b.Until(`!document.querySelector(".attention").innerText.includes("/var")`)
}

func TestSharedNamesLeadToTheirOwnRecords(t *testing.T) {
	tenant := servertest.NewTenant(demo.Options{})
	rename(tenant, "dal-fw-01", "fra-fw-01")
	for _, collector := range tenant.Records("collectors") {
		tenant.Put("collectors", map[string]any{"id": collector["id"], "name": "collector"})
	}
	b := consoletest.Start(t, tenant, nil).Browser()
	follow(b, ".what a", "fra-fw-01")
	b.Shows(".facts", "Frankfurt")
	follow(b, ".facts a", "collector")
	b.Shows(".problems", "Needs restart")
	b.Shows("h2", "24 devices")
	follow(b, ".more a", "subnets")
	follow(b, "td a", "10.3.16.0/24")
	follow(b, ".facts a", "collector")
	b.Shows(".facts", "Frankfurt")
	for _, list := range []string{"Devices", "Links", "Subnets", "Collectors"} {
		b.Open("/devices")
		follow(b, ".tabs a", list)
		b.Shows("h2", " "+strings.ToLower(list))
		b.Look("list-" + strings.ToLower(list))
	}
	b.Open("/search?q=024c.18")
	b.Shows("td", "02:4c:18:00:01:08")
	b.Do(chromedp.EmulateViewport(390, 800))
	b.InSight(`td[data-column="IP address"]`)
}

func TestAStoppedCollectorIsOneProblemOnBothPages(t *testing.T) {
	tenant := servertest.NewTenant(demo.Options{Healthy: true})
	var collector string
	for _, c := range tenant.Records("collectors") {
		if c["name"] == "lon-collector-01" {
			collector = record.From(c).ID()
		}
	}
	for _, id := range idsAt(tenant, "London", "Singapore", "Frankfurt") {
		tenant.Put("devices", map[string]any{"id": id, "collector": collector})
		tenant.Script(id, demo.Story{Gaps: []demo.Span{{From: tenant.Now().Add(-40 * time.Minute)}}})
	}
	b := consoletest.Start(t, tenant, nil).Browser()
	for _, page := range []string{"/", "/collector?id=" + collector} {
		b.Open(page)
		b.Shows(".problem-rows", "72 devices")
		b.Shows(".problem-rows", "lon-collector-01")
		wantCount(t, b, ".problem-rows li", 1)
	}
	b.Look("collector-stopped")
	follow(b, ".what a", "Details")
	follow(b, ".cause a", "open it")
	b.Shows("h1", "lon-collector-01")
}

func TestChartsAskByRoleAndZoom(t *testing.T) {
	f := consoletest.Start(t, servertest.NewTenant(demo.Options{Behaviour: demo.Behaviour{OtherPingNames: true}}), nil)
	b := f.Browser()
	b.Open("/device?id=sin-acc-sw-01&lookback=7d")
	wantCount(t, b, ".chart:has(.mean)", 5)
	wantCount(t, b, ".notice.bad", 0)
	b.Look("silent")
	b.Open("/device?id=fra-core-sw-01&item=TenGigabitEthernet1/0/2")
	b.Until(`document.querySelector(".bands .good") && document.querySelector(".bands rect:last-child.bad")`)
	b.Look("bands")
	b.Open("/device?id=sin-core-sw-01")
	b.Shows(".problems .when", "since "+f.Tenant.Start().Add(-26*time.Hour).In(time.FixedZone("", -5*3600)).Format("2 Jan 15:"))
	b.Open("/device?id=lon-db-srv-01")
	b.Shows(".chart", "/var: Space used, %")
	b.Shows(`td[data-column="Free"]`, " GB")

	var left, top, width float64
	if _, err := fmt.Sscan(b.Eval(`(e => { e.scrollIntoView({block: "center"}); const r = e.getBoundingClientRect(); return [r.x, r.y + 40, r.width].join(" ") })(document.querySelector(".plot"))`), &left, &top, &width); err != nil {
		t.Fatal(err)
	}
	b.Do(chromedp.MouseEvent("mouseMoved", left+width/4, top))
	b.Shows(".tip", " CDT: 9")
	b.Do(chromedp.MouseEvent("mousePressed", left+width/4, top, chromedp.ButtonLeft), chromedp.MouseEvent("mouseReleased", left+width/2, top, chromedp.ButtonLeft))
	b.Until(`(c => Math.abs(c.to - c.from - 6 * 3600e3) < 600e3)(document.querySelector(".plot svg").dataset)`)
}

func TestHomeSaysWhenLumicsFailsAndTriesAgain(t *testing.T) {
	f := consoletest.Start(t, servertest.NewTenant(demo.Options{Healthy: true}), config.Values{"MAX_RETRIES": "0"})
	b := f.Browser()
	b.Shows(".attention", "Nothing needs attention.")
	comeBack := func() { b.Eval(`document.dispatchEvent(new Event("visibilitychange"))`) }

	f.Tenant.Inject(demo.Fault{Status: 500})
	comeBack()
	b.Until(`!document.body.innerText.includes("Nothing needs attention.")`)
	b.Settle()
	b.Shows(".notice.bad", "not answering properly")
	b.Shows(".attention", "Nothing needed attention then.")
	b.Look("failing")
	if raw := regexp.MustCompile(`\w+_error|LUMICS_|lumics[-_]\w+`).FindString(b.Eval("document.querySelector('main').innerText")); raw != "" {
		t.Errorf("the page has %s", raw)
	}
	f.Tenant.ClearFaults()
	var wide atomic.Int64
	f.BeforeRequests(func(r *http.Request) {
		if strings.Contains(r.URL.Path, "/metrics/companies/") {
			wide.Add(1)
		}
	})
	b.Click(".retry")
	b.Shows(".attention", "Nothing needs attention.")
	if wide.Load() == 0 {
		t.Error("the company-wide route was not tried again")
	}

	f.Tenant.Inject(demo.Fault{Status: 401})
	b.Open("/")
	b.Shows(".notice.bad", "Sign in again")
	b.Shows("#age", " ago")
	wantCount(t, b, ".notice.bad:not([hidden])", 1)
	b.Look("expired")
}

func TestASpreadsheetIsImportedOnceSettingsAllowsIt(t *testing.T) {
	f, acme := consoletest.Start(t, servertest.NewTenant(demo.Options{}), nil), servertest.NewTenant(demo.Options{})
	addProfile(t, f, "acme", acme, servertest.Listen(t, acme))
	b := f.Browser()
	b.Open("/changes")
	follow(b, "#import a", "Open Settings")
	b.Click("#allow-bulk")
	follow(b, "#save-mode", "Save")
	b.Open("/changes")
	plan := func(rows string) {
		b.Eval(`(dataTransfer => { dataTransfer.items.add(new File([` + strconv.Quote("Hostname;IP address;Type;Site;Collector\r\n"+rows) + `], "new branch.csv"));
			document.body.dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true, cancelable: true})) })(new DataTransfer())`)
		b.Click("#plan-import")
	}
	const first = "osl-sw-01;10.9.0.1;switch;Oslo;lon-collector-01\r\n"
	plan(first + "osl-sw-02;10.9.0.999;switch;Oslo;lon-collector-01\r\n")
	b.Shows("#action", "10.9.0.999")
	b.Shows("#action", "tick Leave out the bad rows")
	wantCount(t, b, "#approve", 0)
	b.Look("import-refused")
	plan(first + "osl-sw-02;10.9.0.2;switch;Oslo;lon-collector-01\r\n")
	b.Shows(".plan", "create 2 devices")
	b.Look("import-plan")
	if len(idsAt(acme, "Oslo")) > 0 {
		t.Fatal("the plan made something")
	}
	b.Click("#approve")
	b.Shows(".outcome", "Open change")
	b.Shows(".journal", "osl-sw-01")
	if made := len(idsAt(acme, "Oslo")); made != 2 {
		t.Errorf("%d devices were made", made)
	}

	b.Open("/device?id=fra-fw-01&site=Frankfurt")
	follow(b, ".more a", "maintenance")
	b.Type("#maintain [name=reason]", "Firmware\r")
	b.Shows(".plan", "update 1 device")
	b.Click("#approve")
	b.Shows("#activity", "Firmware")
	wantField(t, acme, "maintenanceMode", "true")
}

func TestEachReportComesFromItsForm(t *testing.T) {
	f := consoletest.Start(t, servertest.NewTenant(demo.Options{}), config.Values{"FILES_DIR": t.TempDir()})
	b := f.Browser()
	for _, report := range [][2]string{{"availability", "lon-ups-01"}, {"usage", "Gbit/s"}, {"idle", "ports carried nothing"}, {"query", "Singapore"}, {"monthly", "The report is ready"}} {
		b.Open("/reports/" + report[0] + "?lookback=24h")
		b.Press("#run")
		b.Shows("#result", report[1])
		b.Look("report-" + report[0])
	}
	downloads := t.TempDir()
	if _, err := chromedp.Call(b.Context, browser.SetDownloadBehavior, browser.SetDownloadBehaviorParams{Behavior: "allow", DownloadPath: downloads}); err != nil {
		t.Fatal(err)
	}
	b.Click("#download")
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(50 * time.Millisecond) {
		if saved, _ := filepath.Glob(filepath.Join(downloads, "network-report-*.html")); len(saved) == 1 {
			break
		} else if time.Now().After(deadline) {
			t.Fatal("nothing was downloaded")
		}
	}
	b.Open("/reports/verify")
	for field, ago := range map[string]time.Duration{"start": 200 * time.Minute, "end": 150 * time.Minute} {
		b.Choose("[name="+field+"]", f.Tenant.Now().Add(-ago).In(time.FixedZone("", -5*3600)).Format("2006-01-02T15:04"))
	}
	b.Click("#run")
	b.Shows("#result", "TenGigabitEthernet1/0/2")
	b.Look("report-verify")
}

func TestAProviderOpensOnItsCompanies(t *testing.T) {
	tenant := servertest.NewTenant(demo.Options{Companies: 5, LargestCustomer: 200})
	f := consoletest.Start(t, tenant, config.Values{"ALLOW_CROSS_COMPANY": "on"})
	customers := tenant.Customers()
	servertest.AddCustomers(t, f.Settings, customers[1:4]...)
	troubled := customers[1+slices.IndexFunc(customers[1:4], func(c demo.Customer) bool { return !c.Healthy })]
	b := f.Browser()
	b.Shows("h2", "4 companies")
	b.Look("provider")
	follow(b, ".top a", "Changes")
	b.Look("choose-company")
	follow(b, ".choices a", troubled.Name)
	b.Type("#maintain [name=devices]", record.From(tenant.RecordsOf(troubled.ID, "devices")[0]).Text("name")+"\r")
	b.Shows(".plan", troubled.Name)
	b.Click("#approve")
	b.Shows(".outcome", "Open change")
	if paused := tenant.RecordsOf(troubled.ID, "devices")[0]["maintenanceMode"]; paused != true {
		t.Errorf("maintenanceMode is %v", paused)
	}
	follow(b, ".top a", "Problems")
	b.Press("[id^=acknowledge]")
	b.Click("#handle")
	b.Shows("#set-aside", "1")
	b.Choose("#company", demo.CompanyID)
	b.Shows("h2", "15 open problems")

	b.Open("/settings")
	b.Click("#add-company")
	b.Type("#companies form:has(#save-company) [name=id]", customers[4].ID)
	b.Type("#companies [name=name]", "Fifth Ltd\r")
	b.Shows("#companies .item", "Fifth Ltd")
	b.Shows("#company", "Fifth Ltd")
	b.Look("companies")
}
