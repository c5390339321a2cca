package httpserver_test

import (
	"strings"
	"testing"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/config"
	"github.com/lumics-mcp/lumics-mcp/internal/demo"
	"github.com/lumics-mcp/lumics-mcp/internal/testing/servertest"
)

func TestACallerIsToldOnlyOfTheCompaniesThatTheirTokenSees(t *testing.T) {
	t.Parallel()
	tenant := servertest.NewTenant(demo.Options{Devices: 5, Companies: 3, LargestCustomer: 21, Behaviour: demo.Behaviour{AdminGroupsServed: true}})
	alder, birch := tenant.Customers()[1], tenant.Customers()[2]
	settings := ownTokens.With(config.Values{"ALLOW_CROSS_COMPANY": "on", "CONFIG_DIR": t.TempDir(), "BASE_URL": servertest.Listen(t, tenant)})
	servertest.AddCustomers(t, settings, alder, birch)
	s := start(t, options{tenant: tenant, settings: settings})
	provider := dial{URL: s.base + "/mcp", LumicsToken: tenant.Token()}.Connect(t)
	servertest.HasPaths(t, provider.JSON("get_overview", args{"companyId": "all"}), servertest.Paths{"data.companies.#": "3"})

	tenant.AddCustomerUser("ann", "unused", alder.ID)
	ann := dial{URL: s.base + "/mcp", LumicsToken: tenant.Mint("ann", time.Hour)}.Connect(t)
	servertest.HasPaths(t, ann.JSON("list_companies", nil), servertest.Paths{"data.#.name": `["Alder Dental"]`, "complete": "true"})
	for _, text := range []string{
		ann.Text("get_overview", args{"companyId": "all"}), ann.Text("get_overview", args{"companyId": birch.ID, "maxAge": "1h"}),
		ann.Text("query", args{"companyId": birch.ID, "sql": "SELECT * FROM companies"}), ann.Fails("list_devices", args{"companyId": "Birch Freigh"}, fault.NotFound),
	} {
		if strings.Contains(text, birch.Name) || strings.Contains(text, birch.Timezone) || strings.Contains(text, `"devices":21`) {
			t.Errorf("ann is told: %s", text)
		}
	}
}
