//go:build linux

package acceptance

import (
	"fmt"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/lumics-mcp/lumics-mcp/internal/demo"
	"github.com/lumics-mcp/lumics-mcp/internal/testing/servertest"
)

func TestTheWizardOffersAnAdminGroupAndAsksForNames(t *testing.T) {
	m, tenant, _ := withCursor(t, demo.Options{Companies: 3, LargestCustomer: 21, Behaviour: demo.Behaviour{AdminGroupsServed: true}})
	c := m.console("setup")
	c.pasteToken(tenant)
	c.expect("You manage 3 companies", down, enter)
	c.expect("Name 2 of them?", enter)
	c.expect("alder-collector-01", "all", enter)
	c.expect("cannot be a name", "iance", enter)
	c.expect("Its time zone", "europe/london", enter)
	c.expect("birch-collector-01", enter)
	c.acceptTheRest()
	servertest.HasPaths(t, m.json(0, "companies", "list"), servertest.Paths{
		"data.#.name": `["","alliance","Example Networks"]`, "data.1.timezone": "Europe/London", "data.1.devices": "20",
	})
	later := m.console("companies", "add")
	later.expect("birch-collector-01", "Birch", enter)
	later.expect("Its time zone", enter)
	later.ends(0, "Saved 1 company: Birch")
}

func TestACompanyWithItsOwnProfile(t *testing.T) {
	t.Parallel()
	tenant := demo.New(demo.Options{Devices: 5, Companies: 3, LargestCustomer: 21, Record: true, Behaviour: demo.Behaviour{TokenStaysHome: true}})
	alder, birch := tenant.Customers()[1], tenant.Customers()[2]
	tenant.AddCustomerUser("ann", "unused", alder.ID)
	m := newMachine(t).with("LUMICS_BASE_URL=" + servertest.Listen(t, tenant))
	m.pipe(0, tenant.Token(), "setup --yes --client other --store file --token-stdin --allow-writes --allow-companies")
	m.pipe(0, tenant.Mint("ann", time.Hour), "login --profile alder --store file --token-stdin")
	m.says(m.lumics(1, "companies", "add", alder.ID, "--name", "Alder", "--via", "nosuch"), "login --profile nosuch")
	m.put("list.csv", "\ufeffCustomer;Company ID;Time zone;Profile\r\nAlder, Ltd;"+alder.ID+";europe/london;Alder\r\nBirch;"+birch.ID+";;\r\n;"+demo.CompanyID+";;\r\n")
	m.says(m.lumics(0, "companies", "add", filepath.Join(m.home, "list.csv")), "Saved 2 companies", "UTC's for Birch", "1 row without a name")
	m.says(m.lumics(1, "companies", "add", demo.CompanyID, "--name", "birch"), "already called")

	m.says(m.lumics(1, "sync"), "Alder, Ltd: The local copy has 20 devices", "Birch: The sync failed: This user sees nothing")
	servertest.HasPaths(t, m.json(0, "call", "get_overview", "companyId=all"), servertest.Paths{"data.companies.#.state": `["unread","ok","ok"]`, "data.companies.1.devices": "20"})

	move := []string{"call", "update_device", "deviceId=dal-core-sw-01", "location=Moved", "companyId=alder, ltd"}
	m.says(m.lumics(1, move...), "READ_ONLY", "own profile, alder")
	m.lumics(0, "setup", "--yes", "--client", "other", "--profile", "alder", "--allow-writes")
	m.says(m.lumics(0, move...), "in the company Alder, Ltd")
	if at := slices.IndexFunc(tenant.Requests(), func(r demo.Request) bool { return r.Method == "PATCH" }); tenant.Requests()[at].User != "ann" {
		t.Errorf("sent %v", tenant.Requests()[at])
	}

	url, _ := m.serveHTTP("LUMICS_OUTPUT_FORMAT=json")
	tenant.ResetRequests()
	remote := servertest.Dial{URL: url}.Connect(t)
	servertest.HasPaths(t, remote.JSON("list_companies", nil), servertest.Paths{"data.#.name": `["Birch","Example Networks"]`})
	remote.Call("list_devices", servertest.Args{"companyId": alder.ID})
	if slices.ContainsFunc(tenant.Requests(), func(r demo.Request) bool { return r.User == "ann" }) {
		t.Error("a profile's credential was used over HTTP")
	}
	m.says(m.lumics(0, "companies", "remove", "BIRCH"), "Removed Birch")
}

// BenchmarkProvider asks a new server about 25 companies after a sync, at 1.5 s a request and with one of them hanging.
func BenchmarkProvider(b *testing.B) {
	tenant := demo.New(demo.Options{Companies: 25, Behaviour: demo.Behaviour{AdminGroupsServed: true}})
	m, folder := newMeter(b, tenant), b.TempDir()
	m.settings = []string{"LUMICS_ALLOW_CROSS_COMPANY=on"}
	m.sync(b, folder)
	tenant.SetPace(liveLatency, liveBytesPerSecond)
	tenant.Inject(demo.Fault{Path: "/companies/" + tenant.Customers()[1].ID, Hang: true})
	sought := tenant.RecordsOf(tenant.Customers()[24].ID, "ipaddresses")[500]
	for b.Loop() {
		fmt.Print(costHeading("A provider"))
		overview := m.ask(b, folder, "get_overview", servertest.Args{"companyId": "all"})
		fmt.Print(overview.row("Who needs me first?", unless(gjson.Get(overview.result, `data.companies.#(state=="attention")#|#`).Int() == 15)))
		search := m.ask(b, folder, "search", servertest.Args{"companyId": "all", "query": sought["macAddress"]})
		fmt.Print(search.row("Who has this MAC?", unless(gjson.Get(search.result, fmt.Sprintf(`data.#(id==%q)`, sought["id"])).Exists())))
	}
}

func unless(right bool) []string { return map[bool][]string{false: {"not as planted"}}[right] }
