package tools_test

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/config"
	"github.com/lumics-mcp/lumics-mcp/internal/demo"
	"github.com/lumics-mcp/lumics-mcp/internal/testing/servertest"
)

// provider has the user's own company of 5 devices, and customers of 20, 29 and 44, of which the last is in trouble.
type provider struct {
	*servertest.Fixture
	customers       []demo.Customer
	settings        config.Values
	folder, reports string
}

func startProvider(t *testing.T, behaviour demo.Behaviour, named bool, settings config.Values) provider {
	tenant := servertest.NewTenant(demo.Options{Devices: 5, Companies: 4, LargestCustomer: 44, Behaviour: behaviour, Record: true})
	p := provider{customers: tenant.Customers(), folder: t.TempDir(), reports: t.TempDir()}
	p.settings = config.Values{"ALLOW_CROSS_COMPANY": "on", "CONFIG_DIR": p.folder, "FILES_DIR": p.reports, "BASE_URL": servertest.Listen(t, tenant), "MAX_RETRIES": "0"}.With(settings)
	if named {
		servertest.AddCustomers(t, p.settings, p.customers[1:]...)
	}
	p.Fixture = servertest.Start(t, servertest.Options{Tenant: tenant, Settings: p.settings})
	return p
}

func all(args object) object { return withArgs(object{"companyId": "all"}, args) }

func TestCompaniesComeFromAnyOneSource(t *testing.T) {
	t.Parallel()
	const names = `["Alder Dental","Birch Freight","Cedar Legal","Example Networks"]`
	for name, c := range map[string]struct {
		behaviour demo.Behaviour
		named     bool
		settings  config.Values
		want      paths
	}{
		"the token's own":  {want: paths{"data.#.name": `["Example Networks"]`, "data.0.devices": "5", "data.0.timezone": "America/Chicago", "complete": "true"}},
		"added":            {named: true, want: paths{"data.#.name": names, "data.#.devices": "[20,29,44,5]", "data.2.timezone": "Asia/Tokyo", "complete": "true"}},
		"an admin group":   {behaviour: demo.Behaviour{AdminGroupsServed: true, MeWithoutCompany: true}, want: paths{"total": "4", `data.#(devices==29).collectors`: "birch-collector-01, chi-collector-01, fra-collector-01 and 2 more"}},
		"unseen and empty": {behaviour: demo.Behaviour{AdminGroupsServed: true, TokenStaysHome: true}, named: true, want: paths{"data.#.read": `["unread","unread","unread","whole"]`, "complete": "false"}},
		"unseen and 403":   {behaviour: demo.Behaviour{TokenStaysHome: true, ForeignCompanyForbidden: true}, named: true, want: paths{"data.#.read": `["unread","unread","unread","whole"]`}},
		"not allowed":      {behaviour: demo.Behaviour{AdminGroupsServed: true}, named: true, settings: config.Values{"ALLOW_CROSS_COMPANY": "off"}, want: paths{"data.#.name": `["Example Networks"]`}},
	} {
		t.Run(name, func(t *testing.T) {
			p := startProvider(t, c.behaviour, c.named, c.settings)
			if servertest.HasPaths(t, p.JSON("list_companies", nil), c.want); c.settings != nil {
				p.Fails("get_overview", all(nil), fault.NotPermitted, "ALLOW_CROSS_COMPANY")
				if said := p.Fails("list_devices", object{"companyId": "Alder Dent"}, fault.InvalidInput); strings.Contains(said, "Dental") {
					t.Error(said)
				}
			}
		})
	}
}

func TestTheOverviewOfAllKeepsEachCompanyApart(t *testing.T) {
	t.Parallel()
	p := startProvider(t, demo.Behaviour{}, true, config.Values{"CALL_TIMEOUT_MS": "12000"})
	alone := p.JSON("get_overview", object{"companyId": "cedar legal"})
	problems := alone.Get("data.problems").Int()
	servertest.HasPaths(t, p.JSON("get_overview", all(nil)), paths{
		"complete": "true", "data.companies.#.state": `["attention","ok","ok","ok"]`, "data.companies.0.company": "Cedar Legal", "data.companies.0.problems": fmt.Sprint(problems),
		"data.attention.0.id": alone.Get("data.attention.0.id").Str,
	})
	p.Fails("acknowledge", object{"problemIds": []string{alone.Get("data.attention.0.id").Str}}, fault.InvalidInput, "needs companyId")
	p.Text("acknowledge", object{"problemIds": []string{alone.Get("data.attention.0.id").Str}, "companyId": "Cedar Legal"})

	// Another process has only what is kept, and one company now hangs.
	p.Tenant.Inject(demo.Fault{Path: "/companies/" + p.customers[1].ID, Hang: true})
	p.Tenant.ResetRequests()
	later := servertest.Start(t, servertest.Options{Tenant: p.Tenant, Settings: p.settings, Now: func() time.Time { return p.Now().Add(time.Hour) }})
	got := later.JSON("get_overview", all(nil))
	servertest.HasPaths(t, got, paths{
		"complete": "false", "data.companies.#.state": `["attention","unread","incomplete","incomplete"]`, "data.companies.0.problems": fmt.Sprint(problems - 1),
		"data.companies.0.age": "1 h", "data.companies.1.company": "Alder Dental", "data.companies.1.problems": servertest.Absent, "data.setAside": "1",
	})
	if sent := p.Tenant.Requests(); len(sent) > 6 {
		t.Errorf("%d requests: %v", len(sent), sent)
	}
}

func TestAChangeNamesOneCompany(t *testing.T) {
	t.Parallel()
	p := startProvider(t, demo.Behaviour{}, true, nil)
	move := object{"deviceId": "dal-core-sw-01", "location": "Moved"}
	p.Fails("update_device", move, fault.InvalidInput, "needs companyId")
	p.Fails("update_device", all(move), fault.InvalidInput, "one company")
	p.Fails("update_device", withArgs(move, object{"companyId": "Birch"}), fault.NotFound, "nearest are: Birch Freight")
	servertest.Contains(t, p.Text("update_device", withArgs(move, object{"companyId": "birch freight"})), "in the company Birch Freight")
	servertest.HasPaths(t, p.JSON("query", all(object{"sql": "SELECT * FROM devices WHERE location = 'Moved'"})), paths{"data.#.company": `["Birch Freight"]`})
	listed := p.JSON("list_changes", all(nil))
	servertest.HasPaths(t, listed, paths{"data.#.company": `["Birch Freight"]`})
	servertest.Contains(t, p.Text("undo_change", object{"changeId": listed.Get("data.0.id").Str, "dryRun": true}), "in the company Birch Freight")
	servertest.Contains(t, p.Text("search", object{"query": "Moved"}), "only of Example Networks")
	theirs := p.Tenant.RecordsOf(p.customers[1].ID, "devices")[0]["id"]
	p.Fails("get_device_metrics", object{"companyId": "Birch Freight", "deviceId": theirs, "moduleType": "snmp", "properties": demo.CPU}, fault.NotFound, "another company's")
}

func TestAMarkerInOneCompanyIsInNoOthersAnswerFileOrStore(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(28, 0))
	for _, behaviour := range []demo.Behaviour{{}, {AdminGroupsServed: true}} {
		p := startProvider(t, behaviour, true, config.Values{"MAX_OUTPUT_CHARS": "1000000"})
		marked, marker := p.customers[1+random.IntN(3)], fmt.Sprint("zq", random.Int64())
		// Every company's ids mark it too.
		owners := map[string]string{marker: marked.Name}
		for _, customer := range p.customers {
			for _, device := range p.Tenant.RecordsOf(customer.ID, "devices") {
				owners[device["id"].(string)] = customer.Name
			}
		}
		for kind, field := range map[string]string{"devices": "name", "collectors": "name", "ipsubnets": "description", "ipaddresses": "name"} {
			records := p.Tenant.RecordsOf(marked.ID, kind)
			id := p.Tenant.PutIn(marked.ID, kind, object{"id": records[random.IntN(len(records))]["id"], field: marker, "location": marker})
			if kind == "devices" {
				p.Tenant.Script(id, demo.Story{Spikes: []demo.Spike{{Metric: demo.PacketLoss, From: p.Now().Add(-3 * time.Hour), Value: 100}}})
			}
		}
		its := object{"companyId": marked.Name}
		p.Text("set_rule", withArgs(its, object{"issue": "highCpu", "threshold": 1, "reason": marker}))
		p.Text("update_device", withArgs(its, object{"deviceId": "chi-core-sw-01", "description": marker}))
		expectOnly := func(what, text, owner string) {
			for mark, of := range owners {
				if strings.Contains(text, mark) && of != cmp.Or(owner, of) {
					t.Errorf("%s, which is of %s, has %s of %s", what, owner, mark, of)
				} else if strings.Contains(text, mark) {
					owner = of
				}
			}
		}
		for tool, args := range map[string]object{
			"get_overview": {"limit": 1000}, "search": {"query": "dal-core"}, "query": {"sql": "SELECT company, json FROM devices UNION ALL SELECT company, deviceId || detail FROM problems"},
			"get_availability": {"lookback": "1d", "groupBy": "site"}, "audit_ipam": nil, "audit_inventory": nil, "get_link_usage": {"lookback": "2h", "limit": 2}, "create_report": {"lookback": "1d"},
		} {
			got := p.JSON(tool, all(args))
			for _, table := range append([]gjson.Result{got.Get("data")}, got.Get("data.@values").Array()...) {
				for _, row := range table.Array() {
					if row.Get("company").Exists() {
						expectOnly("a row of "+tool, row.Raw, row.Get("company").Str)
					}
				}
			}
		}
		for _, customer := range p.customers {
			for tool, args := range map[string]object{"get_overview": nil, "find_events": nil, "list_rules": nil, "list_changes": {"fields": []string{}}, "diff_inventory": nil, "search": {"query": marker[:8]}} {
				text := p.Text(tool, withArgs(object{"companyId": customer.Name}, args))
				if expectOnly(tool, text, customer.Name); customer == marked && tool != "diff_inventory" && !strings.Contains(text, marker) {
					t.Errorf("the marked company's own %s lacks it", tool)
				}
			}
		}
		p.Quit()
		reports, _ := filepath.Glob(filepath.Join(p.reports, "*.html"))
		for _, customer := range p.customers {
			at := slices.IndexFunc(reports, func(path string) bool { return strings.Contains(path, customer.Name) })
			page, _ := os.ReadFile(reports[at])
			for _, other := range p.customers {
				if bytes.Contains(page, []byte(other.Name)) != (other == customer) || bytes.Contains(page, []byte(marker)) != (customer == marked) {
					t.Errorf("the report of %s, as to %s or the marker", customer.Name, other.Name)
				}
			}
		}
		_ = filepath.WalkDir(p.folder, func(path string, _ fs.DirEntry, _ error) error {
			content, _ := os.ReadFile(path)
			if unzipped, err := gzip.NewReader(bytes.NewReader(content)); err == nil {
				content, _ = io.ReadAll(unzipped)
			}
			expectOnly(path, string(content), "")
			return nil
		})
	}
}

func TestEachCompanyHasItsOwnCalendar(t *testing.T) {
	t.Parallel()
	p := startProvider(t, demo.Behaviour{}, true, nil)
	// 16:00 UTC on 14 July is that day in London, and already the 15th in Tokyo.
	gap := demo.Span{From: time.Date(2026, 7, 14, 16, 0, 0, 0, time.UTC), To: time.Date(2026, 7, 14, 17, 0, 0, 0, time.UTC)}
	for _, customer := range []demo.Customer{p.customers[1], p.customers[3]} {
		for _, device := range p.Tenant.RecordsOf(customer.ID, "devices") {
			p.Tenant.Script(device["id"].(string), demo.NoReply(gap))
		}
	}
	got := p.JSON("get_availability", all(object{"lookback": "2026-07-14", "target": 99}))
	servertest.HasPaths(t, got, paths{"data.rows.0.name": "Alder Dental", "data.rows.0.verdict": "missed", "data.rows.0.longestMinutes": "60", `data.rows.#(name=="Cedar Legal").downMinutes`: "0"})
}
