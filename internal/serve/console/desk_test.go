package console_test

import (
	"encoding/csv"
	"html"
	"net/http"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/config"
	"github.com/lumics-mcp/lumics-mcp/internal/demo"
	"github.com/lumics-mcp/lumics-mcp/internal/testing/consoletest"
	"github.com/lumics-mcp/lumics-mcp/internal/testing/servertest"
)

func inFirstColumn(page string) (texts []string) {
	for _, found := range regexp.MustCompile(`<tr><td[^>]*>(?:<a [^>]*>)?([^<]*)`).FindAllStringSubmatch(page, -1) {
		texts = append(texts, html.UnescapeString(found[1]))
	}
	return texts
}

func TestAListSortsFiltersAndDownloadsAllThatItCounts(t *testing.T) {
	tenant := servertest.NewTenant(demo.Options{})
	rename(tenant, "dal-fw-01", "=o'brien')--")
	f := consoletest.Start(t, tenant, nil)
	var want []netip.Addr
	for _, device := range tenant.Records("devices") {
		if device["location"] == "London" {
			want = append(want, netip.MustParseAddr(record.From(device).Text("ipAddress")))
		}
	}
	slices.SortFunc(want, func(a, b netip.Addr) int { return b.Compare(a) })
	rows, err := csv.NewReader(strings.NewReader(f.Get("/download/devices?as=csv&site=London&sort=-ipAddress"))).ReadAll()
	if err != nil || len(rows) != len(want)+1 {
		t.Fatalf("%d rows for %d devices: %v", len(rows), len(want), err)
	}
	shown := inFirstColumn(f.Get("/part/devices?site=London&sort=-ipAddress"))
	for i, address := range want {
		if rows[i+1][1] != address.String() || rows[i+1][0] != shown[i] {
			t.Errorf("row %d is %v in the file and %s on the page, want %s", i, rows[i+1], shown[i], address)
		}
	}
	if all := f.Get("/download/devices?as=csv"); strings.Count(all, "\n") != 121 || !strings.Contains(all, "'=o'brien") {
		t.Errorf("the whole list is %s", all)
	}
	if got := inFirstColumn(f.Get("/part/devices?sort=name;DROP&q=" + url.QueryEscape("O'BRIEN')-- dallas"))); !slices.Equal(got, []string{"=o'brien')--"}) {
		t.Errorf("the filter gives %q", got)
	}
	shows(t, f.Get("/part/links?sort=-utilisation"), "2835 links", `aria-sort="descending"`)
	if got := inFirstColumn(f.Get("/part/subnets?sort=-usedPercent")); got[0] != "10.2.112.0/26" {
		t.Errorf("the fullest is %s", got[0])
	}
}

func TestHomeNeedsNoRequestForWhatIsKept(t *testing.T) {
	f := consoletest.Start(t, servertest.NewTenant(demo.Options{}), config.Values{"MAX_RETRIES": "0"})
	f.Get("/part/overview")
	f.Restart()
	var requests atomic.Int64
	f.BeforeRequests(func(*http.Request) { requests.Add(1) })
	shows(t, f.Get("/")+f.Get("/part/overview?kept=yes"), "fra-fw-01", " CDT, ", "ago. Updating…")
	if requests.Load() > 0 {
		t.Errorf("it took %d requests", requests.Load())
	}

	// Another token may be another user's.
	f.Tenant.Inject(demo.Fault{Status: 401})
	f.Settings["TOKEN"] = f.Tenant.Mint(demo.Username, time.Hour)
	f.Restart()
	lacks(t, f.Get("/part/overview?kept=yes"), "fra-fw-01")
}

func TestAModeThatWouldStrandAWindowIsRefused(t *testing.T) {
	f, acme := consoletest.Start(t, servertest.NewTenant(demo.Options{}), nil), servertest.NewTenant(demo.Options{})
	addProfile(t, f, "acme", acme, servertest.Listen(t, acme))
	id := change(t, f, "schedule_maintenance", servertest.Args{"deviceIds": []string{"fra-fw-01"}, "duration": "2h", "confirm": true})
	readOnly := url.Values{"mode": {"read"}}
	shows(t, f.Post("/profiles/mode", readOnly), "Nothing was saved")
	f.Post("/change/answer", approve(f.Post("/change/plan", url.Values{"verb": {"undo"}, "id": {id}})))
	if failure := f.Post("/profiles/mode", readOnly); failure != "" || !f.Current().Env.Config.ReadOnly {
		t.Errorf("it is not read-only: %s", failure)
	}
	shows(t, f.Get("/part/overview"), "fra-fw-01")
}

func TestAPlanNamesWhatItShows(t *testing.T) {
	f := consoletest.Start(t, servertest.NewTenant(demo.Options{}), nil)
	id := change(t, f, "update_device", servertest.Args{"deviceId": "fra-fw-01", "collector": "lon-collector-01", "description": "two\nlines"})
	pages := f.Get("/part/journal") + f.Get("/part/change?id="+id) + f.Post("/change/plan", url.Values{"verb": {"undo"}, "id": {id}})
	shows(t, pages, `"lon-collector-01"`)
	if raw := regexp.MustCompile(`"[0-9a-f]{24}"|null|u000a`).FindString(html.UnescapeString(pages)); raw != "" {
		t.Errorf("%s is in %s", raw, pages)
	}
	shows(t, f.Post("/profiles/sign-in", url.Values{"name": {"x"}, "method": {"token"}, "token": {"t"}, "store": {"file"}, "baseUrl": {"nonsense"}}), "API address")
}

// BenchmarkHome is the time to the list of problems, in a console that has just started.
func BenchmarkHome(b *testing.B) {
	f := consoletest.Start(b, servertest.NewTenant(demo.Options{Devices: 2000}), nil)
	f.Get("/part/overview")
	f.Tenant.SetPace(1500*time.Millisecond, 0)
	for b.Loop() {
		b.StopTimer()
		f.Restart()
		b.StartTimer()
		servertest.Contains(b, f.Get("/")+f.Get("/part/overview?kept=yes"), "open problems")
	}
}

func TestEveryPageIsLaidOut(t *testing.T) {
	f := consoletest.Start(t, servertest.NewTenant(demo.Options{}), nil)
	for path := range strings.FieldsSeq("/ /timeline /devices /links /subnets /collectors /search /changes /health /settings /reports/availability /reports/usage /reports/idle /reports/verify /reports/monthly /reports/query") {
		page := f.Get(path)
		shows(t, page, "<h1>")
		lacks(t, page, "notice bad")
	}
}

func TestAPastWindowDoesNotPassForNow(t *testing.T) {
	f := consoletest.Start(t, servertest.NewTenant(demo.Options{}), nil)
	lacks(t, f.Get("/part/device?id=fra-fw-01&lookback=yesterday"), "Last sample", "Acknowledge")
	shows(t, f.Get("/part/events?id=fra-fw-01&lookback=yesterday"), "High CPU", "not over at the window's end")
}

func TestAnImportSaysWhichFieldToFillIn(t *testing.T) {
	f := consoletest.Start(t, servertest.NewTenant(demo.Options{}), config.Values{"ENABLE_BATCH_UPDATE": "on"})
	plan := func(collector, content string) string {
		return f.Upload("/change/plan", url.Values{"verb": {"import"}, "kind": {"device"}, "collector": {collector}}, content)
	}
	const sheet = "name,ip\nosl-1,10.9.0.1\n"
	shows(t, plan("", sheet), "fill in Collector")
	// A file may be larger than any other request.
	shows(t, plan("lon-collector-01", sheet+strings.Repeat(strings.Repeat(" ", 999)+"\n", 2000)), "create 1 device", "Poll new devices like copies")
	lacks(t, f.Post("/change/plan", url.Values{"verb": {"import"}, "kind": {"device"}, "file": {f.Folder().Path("profiles.json")}}), "This would")
}

func TestAChangeIsUndoneInItsOwnCompanyWhateverThePageNames(t *testing.T) {
	tenant := servertest.NewTenant(demo.Options{Companies: 3, LargestCustomer: 30})
	f, customer := consoletest.Start(t, tenant, config.Values{"ALLOW_CROSS_COMPANY": "on"}), tenant.Customers()[1]
	servertest.AddCustomers(t, f.Settings, customer)
	device := func() record.Record { return record.From(tenant.RecordsOf(customer.ID, "devices")[0]) }
	site := device().Text("location")
	id := change(t, f, "update_device", servertest.Args{"companyId": customer.Name, "deviceId": device().ID(), "location": "Berlin"})
	shown := f.Post("/change/plan", url.Values{"verb": {"undo"}, "id": {id}})
	shows(t, shown, customer.Name)
	if outcome := f.Post("/change/answer", approve(shown)); device().Text("location") != site {
		t.Errorf("it is in %s: %s", device().Text("location"), outcome)
	}
}
