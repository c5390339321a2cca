package httpserver_test

import (
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/config"
	"github.com/lumics-mcp/lumics-mcp/internal/demo"
	"github.com/lumics-mcp/lumics-mcp/internal/testing/servertest"
)

var ownTokens = config.Values{"HTTP_CLIENT_TOKENS": "on"}

// join returns a new Lumics token of a user's.
func (s *site) join(name string, role demo.Role) string {
	s.tenant.AddUser(name+"@example.com", "unused", role)
	return s.tenant.Mint(name+"@example.com", time.Hour)
}

func TestACallerNeverGetsTheServersToken(t *testing.T) {
	t.Parallel()
	s := start(t, options{settings: ownTokens})
	for _, token := range []string{"", "Bearer ", servertest.Secret} {
		s.expect(403, "POST /mcp", initialize, headers{"X-Lumics-Token": token}, "X-Lumics-Token")
	}
	s.expect(401, "POST /mcp", initialize, headers{"X-Lumics-Token": s.tenant.Token(), "Authorization": ""})
	if sent := s.tenant.Requests(); len(sent) > 0 {
		t.Errorf("sent %v", sent)
	}
	expired := headers{"X-Lumics-Token": s.tenant.Mint(demo.Username, -time.Hour)}
	for range 3 {
		s.expect(403, "POST /mcp", initialize, expired, "expired")
	}
	if sent := s.tenant.Requests(); len(sent) != 1 {
		t.Errorf("a refused token was tried again: %v", sent)
	}
	s.tenant.Inject(demo.Fault{Status: 404})
	s.expect(503, "POST /mcp", initialize, headers{"X-Lumics-Token": s.tenant.Token()}, "404")
}

func TestARefusedTokenNoLongerReadsTheJournal(t *testing.T) {
	t.Parallel()
	s := start(t, options{settings: ownTokens})
	ann := dial{URL: s.base + "/mcp", LumicsToken: s.join("ann", demo.RoleAdmin)}.Connect(t)
	ann.Text("list_changes", nil)
	s.tenant.Inject(demo.Fault{Status: 401})
	ann.Fails("list_changes", nil, fault.Unauthorized)
}

func TestNothingCrossesBetweenCallers(t *testing.T) {
	eachWay(t, options{settings: ownTokens}, func(t *testing.T, s *site, d dial) {
		as := func(name string, role demo.Role) *servertest.Fixture {
			d.LumicsToken = s.join(name, role)
			return d.Connect(t)
		}
		ann, bob, viewer := as("ann", demo.RoleAdmin), as("bob", demo.RoleAdmin), as("viewer", demo.RoleViewer)
		ann.Text("list_devices", nil)
		bob.Text("list_devices", nil)
		if !slices.ContainsFunc(s.tenant.Requests(), func(r demo.Request) bool {
			return r.User == "bob@example.com" && r.Path == "/companies/"+demo.CompanyID+"/devices"
		}) {
			t.Error("the second caller got the first one's list")
		}
		viewer.Fails("create_ipgroup", args{"name": "new"}, fault.Forbidden)
		ann.Fails("list_devices", args{"companyId": demo.OtherCompanyID}, fault.NotPermitted)

		undo := args{"changeId": ann.JSON("create_ipgroup", args{"name": "new"}).Get("changeId").Str, "confirm": true}
		servertest.Contains(t, bob.Text("list_changes", nil), `"total":0`)
		bob.Fails("undo_change", undo, fault.NotFound)
		renewed := as("ann", demo.RoleAdmin)
		servertest.Contains(t, renewed.Text("list_changes", nil), `"user":"ann@example.com"`)
		renewed.Text("undo_change", undo)
	})
}

func TestOnlyItsOwnUserSettlesAChange(t *testing.T) {
	t.Parallel()
	s := start(t, options{settings: ownTokens})
	as := func(name string) *servertest.Fixture {
		return dial{URL: s.base + "/mcp", LumicsToken: s.join(name, demo.RoleAdmin)}.Connect(t)
	}
	ann, bob := as("ann"), as("bob")
	ann.Text("create_ipsubnet", args{"network": "198.51.100.0/24"})
	one := args{"ipSubnetId": "198.51.100.0/24", "count": 1}
	s.tenant.Inject(demo.Fault{Method: "POST", Status: 504, Times: 1})
	ann.Fails("allocate_ips", one, fault.NotApplied, "198.51.100.1")

	before := len(s.tenant.Requests())
	bob.Text("list_changes", nil)
	if sent := s.tenant.Requests()[before:]; slices.ContainsFunc(sent, func(r demo.Request) bool { return strings.Contains(r.Path, "ipaddresses") }) {
		t.Errorf("another's change was read back: %v", sent)
	}
	// The first write may yet land.
	if got := bob.JSON("allocate_ips", one).Get("data.0.ipAddress").Str; got != "198.51.100.2" {
		t.Errorf("allocated %s", got)
	}
}

func TestSessionsAndApprovalsStayWithTheirCaller(t *testing.T) {
	t.Parallel()
	s := start(t, options{settings: ownTokens})
	ann, bob := s.join("ann", demo.RoleAdmin), s.join("bob", demo.RoleAdmin)
	session := s.expect(200, "POST /mcp", initialize, headers{"X-Lumics-Token": ann}).Get("Mcp-Session-Id")
	for _, method := range []string{"POST", "GET", "DELETE"} {
		s.expect(404, method+" /mcp", ping, headers{"X-Lumics-Token": bob, "Mcp-Session-Id": session})
	}
	s.expect(200, "POST /mcp", ping, headers{"X-Lumics-Token": ann, "Mcp-Session-Id": session})

	manual := &mcp.ClientOptions{
		MultiRoundTrip:     &mcp.MultiRoundTripOptions{Disabled: true},
		ElicitationHandler: func(context.Context, *mcp.ElicitRequest) (*mcp.ElicitResult, error) { return nil, context.Canceled },
	}
	params := &mcp.CallToolParams{Name: "lumics_delete_device", Arguments: args{"deviceId": s.tenant.Records("devices")[0]["id"], "confirm": true}}
	for i, token := range []string{ann, bob, ann} {
		result, err := dial{URL: s.base + "/mcp", LumicsToken: token, Client: manual}.Connect(t).Session.CallTool(t.Context(), params)
		must(t, err)
		if i == 0 {
			params.RequestState = result.RequestState
			params.InputResponses = mcp.InputResponseMap{"approval": &mcp.ElicitResult{Action: "accept", Content: map[string]any{"approve": true}}}
		}
		if deleted := len(s.tenant.Records("devices")) == 4; deleted != (i == 2) {
			t.Fatalf("after call %d, deleted is %v", i, deleted)
		}
	}
}

func TestTwoHundredCallers(t *testing.T) {
	// The race detector makes this many times slower.
	patient := config.Values{"TIMEOUT_MS": "300000", "CALL_TIMEOUT_MS": "600000"}
	s := start(t, options{settings: ownTokens.With(patient), tenant: servertest.NewTenant(demo.Options{Devices: 200})})
	if calls := len(servertest.NewTeam(t, s.tenant, s.base+"/mcp").Work(t, 1, "Attic")); calls != 200*6 {
		t.Errorf("%d calls were made", calls)
	}
}

func TestCallersSeeNoneOfEachOthersProblemsOrRules(t *testing.T) {
	t.Parallel()
	s := start(t, options{settings: ownTokens})
	as := func(name string) *servertest.Fixture {
		return dial{URL: s.base + "/mcp", LumicsToken: s.join(name, demo.RoleAdmin)}.Connect(t)
	}
	ann, bob := as("ann"), as("bob")
	device := s.tenant.Records("devices")[0]["id"].(string)
	s.tenant.Script(device, demo.NoReply(demo.Span{From: s.tenant.Start().Add(-time.Hour)}))
	scope := args{"deviceIds": device, "show": "all"}
	id := ann.JSON("get_overview", scope).Get("data.attention.0.id").Str
	ann.Text("acknowledge", args{"problemIds": id, "note": "private"})
	rule := ann.JSON("set_rule", args{"issue": "slow", "mute": true, "reason": "private"}).Get("data.id").Str

	bob.Fails("get_problem", args{"problemId": id}, fault.NotFound)
	bob.Fails("acknowledge", args{"problemIds": id, "remove": true}, fault.NotFound)
	bob.Fails("set_rule", args{"ruleId": rule, "remove": true}, fault.NotFound)
	if seen := bob.Text("get_overview", scope) + bob.Text("list_rules", nil) + bob.Text("get_problem", args{"problemId": id}); strings.Contains(seen, "private") || strings.Contains(seen, "ann@") {
		t.Errorf("another's words are in: %s", seen)
	}
	renewed := as("ann")
	servertest.Contains(t, renewed.Text("get_overview", scope), "private")
	servertest.Contains(t, renewed.Text("list_rules", nil), "private")
}
