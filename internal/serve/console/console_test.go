package console_test

import (
	"html"
	"net/url"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/change/journal"
	"github.com/lumics-mcp/lumics-mcp/internal/config"
	"github.com/lumics-mcp/lumics-mcp/internal/demo"
	"github.com/lumics-mcp/lumics-mcp/internal/serve/console"
	"github.com/lumics-mcp/lumics-mcp/internal/testing/consoletest"
	"github.com/lumics-mcp/lumics-mcp/internal/testing/servertest"
	"github.com/lumics-mcp/lumics-mcp/internal/tools"
)

// change makes a change as an MCP client and its user would, and returns its id.
func change(t *testing.T, f *consoletest.Fixture, name string, args servertest.Args) string {
	t.Helper()
	tool, _ := tools.Named(name)
	invoker, call := tools.NewInvoker(f.Current().Env, f.Current().Log), tools.Call{Tool: tool, Arguments: []byte(record.JSON(args)), CanAsk: true, AsDocument: true, ToEnd: true}
	reply := invoker.Invoke(t.Context(), call)
	if reply.Question != nil {
		call.Ticket, call.Answer = reply.Question.Ticket, tools.Approved
		reply = invoker.Invoke(t.Context(), call)
	}
	if reply.Document == nil {
		t.Fatal(reply.Text)
	}
	return reply.Document.ChangeID
}

// addProfile saves one that may write, and puts it in use.
func addProfile(t *testing.T, f *consoletest.Fixture, name string, tenant *demo.Tenant, address string) {
	t.Helper()
	form := url.Values{"name": {name}, "method": {"token"}, "token": {tenant.Token()}, "store": {"file"}, "baseUrl": {address}, "mayWrite": {"on"}}
	if failure := f.Post("/profiles/sign-in", form); failure != "" {
		t.Fatal(failure)
	}
}

func rename(tenant *demo.Tenant, from, to string) {
	for _, device := range tenant.Records("devices") {
		if device["name"] == from {
			device["name"] = to
			tenant.Put("devices", device)
		}
	}
}

// wantField checks the device that these tests change.
func wantField(t *testing.T, tenant *demo.Tenant, field, want string) {
	t.Helper()
	const name = "fra-fw-01"
	got := "no such device"
	for _, device := range tenant.Records("devices") {
		if device["name"] == name {
			got = record.From(device).Get(field).String()
		}
	}
	if got != want {
		t.Errorf("%s has %s %q, want %q", name, field, got, want)
	}
}

func shows(t *testing.T, page string, phrases ...string) {
	t.Helper()
	servertest.Contains(t, html.UnescapeString(page), phrases...)
}

var hiddenField = regexp.MustCompile(`type="hidden" name="(\w+)" value="([^"]*)"`)

// approve is the form that a click on a proposal's button sends.
func approve(proposal string) url.Values {
	form := url.Values{"approve": {"yes"}}
	for _, field := range hiddenField.FindAllStringSubmatch(proposal, -1) {
		form.Set(field[1], field[2])
	}
	return form
}

func TestHomeLeadsToADeviceAndSaysWhatIsMissing(t *testing.T) {
	tenant := servertest.NewTenant(demo.Options{})
	rename(tenant, "fra-edge-rtr-01", "edge one")
	rename(tenant, "fra-edge-rtr-02", "edge")
	f := consoletest.Start(t, tenant, nil)
	edge := "/device?id=" + tenant.Planted().SaturatedLink.Device.ID + "&item=ge-0%2F0%2F1"
	shows(t, f.Get("/part/overview"), "Devices</a></dt><dd>120</dd>", edge, "since 15 Jul", "15 Jul 03:23 to ")
	shows(t, f.Get("/part"+edge), "<h1>edge one</h1>", "Saturated")
	shows(t, f.Get("/part/chart?id=edge+one&item=ge-0%2F0%2F1"), "ge-0/0/1: Traffic", `class="mean" d="M`, "bit/s")
	shows(t, f.Get("/part/events?id=dal-acc-sw-01"), "Reboot")
	shows(t, f.Get("/part/search?q=10.2.112"), "1 to 50 of 60", `"?offset=50&q=10.2.112"`)
	shows(t, f.Get("/part/search?q=zzzzzzzz"), "Nothing was found")
	shows(t, f.Get("/part/overview?lookback=soon"), `role="alert"`, "lookback")
}

func TestAnUndoIsOnlyEverThePlanThatWasShown(t *testing.T) {
	f := consoletest.Start(t, servertest.NewTenant(demo.Options{}), config.Values{"CONFIRM": "never"})
	id := change(t, f, "update_device", servertest.Args{"deviceId": "fra-fw-01", "location": "Berlin"})
	shows(t, f.Get("/part/change?id="+id), `location from "Frankfurt" to "Berlin"`)
	undo := url.Values{"verb": {"undo"}, "id": {id}}
	shown := f.Post("/change/plan", undo)
	shows(t, f.Post("/change/answer", url.Values{"verb": {"undo"}, "id": {id}, "approve": {"yes"}}), "Nothing has been sent yet")
	change(t, f, "update_device", servertest.Args{"deviceId": "fra-fw-01", "description": "Moved"})
	again := f.Post("/change/answer", approve(shown))
	shows(t, again, "Your click sent nothing")
	wantField(t, f.Tenant, "location", "Berlin")
	shows(t, f.Post("/change/answer", approve(again)), "Open change")
	wantField(t, f.Tenant, "location", "Frankfurt")
	shows(t, f.Post("/change/plan", undo), "has already undone it")
	shows(t, f.Get("/part/journal"), "Undone", "Undo: ")
	undone := f.Get("/part/change?id=" + id)
	shows(t, undone, ">Undone<")
	lacks(t, undone, ">Applied<", "Undo…")
	shows(t, f.Get("/part/change?id=nothing"), "has no change")
}

func TestAWindowEndsOnlyAfterAClick(t *testing.T) {
	f := consoletest.Start(t, servertest.NewTenant(demo.Options{}), config.Values{"ENABLE_BATCH_UPDATE": "on"})
	for from, state := range map[string]string{"now": ">Ended early<", "tomorrow 2am": ">Not sent<"} {
		id := change(t, f, "schedule_maintenance", servertest.Args{"deviceIds": []string{"fra-fw-01"}, "from": from, "duration": "2h", "reason": "Firmware", "confirm": true})
		shown := f.Post("/change/plan", url.Values{"verb": {"undo"}, "id": {id}})
		shows(t, f.Get("/part/activity"), "Firmware", "1 device")
		f.Post("/change/answer", approve(shown))
		shows(t, f.Get("/part/activity"), "None is open or scheduled")
		shows(t, f.Get("/part/standing?id="+id), state)
		wantField(t, f.Tenant, "maintenanceMode", "false")
	}
}

func TestAReadOnlyProfileUndoesNothing(t *testing.T) {
	f := consoletest.Start(t, servertest.NewTenant(demo.Options{}), config.Values{"READ_ONLY": "on"})
	shows(t, f.Get("/changes"), "cannot make changes", "LUMICS_READ_ONLY", "/settings#mode")
	shows(t, f.Post("/change/answer", url.Values{"verb": {"undo"}, "id": {"x"}, "approve": {"yes"}}), "turned off by LUMICS_READ_ONLY")
}

func TestAProfileIsAddedCheckedAndRemoved(t *testing.T) {
	f, other := consoletest.Start(t, servertest.NewTenant(demo.Options{}), nil), servertest.NewTenant(demo.Options{Devices: 150})
	var switches []string
	f.OnSwitch(func(now *console.Profile) { switches = append(switches, now.Name) })
	form := url.Values{"name": {" Acme "}, "username": {demo.Username}, "password": {"not-the-password"}, "store": {"file"}, "baseUrl": {servertest.Listen(t, other)}}
	refused := f.Post("/profiles/sign-in", form)
	shows(t, refused, `role="alert"`)
	form.Set("password", demo.Password)
	if failure := f.Post("/profiles/sign-in", form); failure != "" {
		t.Fatal(failure)
	}
	shows(t, f.Post("/profiles/sign-in", form), "already a profile acme")
	form.Set("again", "yes")
	if failure := f.Post("/profiles/sign-in", form); failure != "" {
		t.Fatal(failure)
	}
	settings, health, clients := f.Get("/settings?again=acme"), f.Get("/part/health?profile=acme"), f.Get("/part/clients")
	shows(t, settings, "Read-only", demo.Username+", in a file")
	shows(t, health, "All checks pass", "Token expires", "fra-collector-01")
	shows(t, clients, `"--profile"`, "[mcp_servers.lumics-acme]", "context_servers", "extensions:")
	shows(t, f.Get("/part/overview"), "Devices</a></dt><dd>150</dd>")
	for _, secret := range []string{"not-the-password", demo.Password, "eyJ", "[redacted]"} {
		if strings.Contains(refused+settings+health+clients, secret) {
			t.Errorf("a page holds %s", secret)
		}
	}
	f.Post("/profiles/tool-list", url.Values{"list": {"full"}})
	if saved, _ := f.Folder().Profiles(); saved["acme"].Settings["TOOL_LIST"] != "full" {
		t.Errorf("saved %v", saved)
	}

	acme := url.Values{"name": {"acme"}}
	shows(t, f.Post("/profiles/remove", acme), "is in use")
	f.Post("/profiles/switch", url.Values{"name": {"Environment"}})
	shows(t, f.Post("/profiles/ask-remove", acme), "Remove acme?")
	f.Post("/profiles/remove", acme)
	saved, err := f.Folder().Profiles()
	if secrets, _ := os.ReadDir(f.Folder().Path("credentials")); len(saved) > 0 || len(secrets) > 0 || err != nil {
		t.Errorf("left %v and %v: %v", saved, secrets, err)
	}
	shows(t, f.Post("/profiles/switch", acme), "There is no profile")
	if got := strings.Join(switches, " "); got != "acme Environment" {
		t.Errorf("switched to %s", got)
	}
}

func TestWithoutAProfileHomeOffersASignInAndTheDemo(t *testing.T) {
	f := consoletest.Start(t, servertest.NewTenant(demo.Options{}), config.Values{"TOKEN": ""})
	shows(t, f.Get("/"), "Connect to Lumics", "Use Demo")
	f.Post("/profiles/switch", url.Values{"name": {"Demo"}})
	shows(t, f.Get("/part/health?profile=Demo"), "All checks pass", "Demo data")
	shows(t, f.Get("/part/clients"), `"--demo"`)
}

func TestOnTheDemoOtherProfilesWaitForAClick(t *testing.T) {
	f := consoletest.Start(t, servertest.NewTenant(demo.Options{}), nil)
	f.Post("/profiles/switch", url.Values{"name": {"Demo"}})
	if page := f.Get("/health"); strings.Count(page, "/part/health") != 1 || !strings.Contains(page, `action="/health/check?profile=Environment"`) {
		t.Errorf("the page is %s", page)
	}
	shows(t, f.Post("/health/check?profile=Environment", nil), "All checks pass")
}

func renameSixty(t *testing.T, f *consoletest.Fixture) (id string) {
	t.Helper()
	var ids []any
	for _, device := range f.Tenant.Records("devices")[:60] {
		ids = append(ids, device["id"])
	}
	return change(t, f, "update_many", servertest.Args{"kind": "device", "ids": ids, "find": "-", "replace": "_", "confirm": true})
}

// stoppedJob is renameSixty, of which Lumics refuses all but 8.
func stoppedJob(t *testing.T, f *consoletest.Fixture) (id string) {
	t.Helper()
	f.Tenant.Inject(demo.Fault{Method: "PATCH", Status: 403, Skip: 8})
	defer f.Tenant.ClearFaults()
	return renameSixty(t, f)
}

func renamed(f *consoletest.Fixture) (count int) {
	for _, device := range f.Tenant.Records("devices") {
		count += min(strings.Count(record.From(device).Text("name"), "_"), 1)
	}
	return count
}

func TestAStoppedJobShowsItsProgressAndResumesAfterAClick(t *testing.T) {
	f := consoletest.Start(t, servertest.NewTenant(demo.Options{}), config.Values{"ENABLE_BATCH_UPDATE": "on"})
	id := stoppedJob(t, f)
	shows(t, f.Get("/part/activity"), "Stopped", `max="60"`)
	shows(t, f.Get("/part/change?id="+id+"&offset=50"), "51 to 60 of 60", "Not sent", "Resume")
	shown := f.Post("/change/plan", url.Values{"verb": {"resume"}, "id": {id}})
	if renamed(f) != 8 {
		t.Errorf("%d renamed before the click", renamed(f))
	}
	shows(t, f.Post("/change/answer", approve(shown)), "60 of 60")
	shows(t, f.Get("/part/activity"), "No job is running")

	moved := f.Tenant.Records("devices")[0]
	f.Tenant.Put("devices", map[string]any{"id": moved["id"], "name": "by_hand"})
	shown = f.Post("/change/plan", url.Values{"verb": {"undo"}, "id": {id}})
	shows(t, shown, "This answer is incomplete.", "Not undone: 1 record")
	if f.Post("/change/answer", approve(shown)); renamed(f) != 1 {
		t.Errorf("%d renamed after the undo", renamed(f))
	}
}

func TestAnInterruptedJobResumesOnlyAfterAClick(t *testing.T) {
	f := consoletest.Start(t, servertest.NewTenant(demo.Options{}), config.Values{"ENABLE_BATCH_UPDATE": "on"})
	id := stoppedJob(t, f)
	// This is how a process that died leaves it.
	if err := journal.Of(f.Folder(), f.Settings["BASE_URL"], demo.CompanyID, f.Tenant.Now).SetJob(id, journal.Job{State: journal.Running, Done: 8, Steps: 60}); err != nil {
		t.Fatal(err)
	}
	shows(t, f.Get("/part/change?id="+id), ">Interrupted<", "8 of 60 tried")
	shown := f.Post("/change/plan", url.Values{"verb": {"resume"}, "id": {id}})
	if shows(t, shown, "Nothing has been sent yet"); renamed(f) != 8 {
		t.Fatalf("%d renamed before the click", renamed(f))
	}
	if f.Post("/change/answer", approve(shown)); renamed(f) != 60 {
		t.Errorf("%d renamed after it", renamed(f))
	}
}

func TestSigningInAgainStrandsNoWindow(t *testing.T) {
	f, acme := consoletest.Start(t, servertest.NewTenant(demo.Options{}), nil), servertest.NewTenant(demo.Options{})
	addProfile(t, f, "acme", acme, servertest.Listen(t, acme))
	id := change(t, f, "schedule_maintenance", servertest.Args{"deviceIds": []string{"fra-fw-01"}, "duration": "8h", "confirm": true})
	brief := url.Values{"name": {"acme"}, "again": {"yes"}, "method": {"token"}, "token": {acme.Mint(demo.Username, time.Hour)}, "store": {"file"}}
	shows(t, f.Post("/profiles/sign-in", brief), "Nothing was saved", id)
	wantField(t, acme, "maintenanceMode", "true")
}

func TestOnlyASavedProfileIsRememberedAndANamedOneWins(t *testing.T) {
	f, tenant := consoletest.Start(t, servertest.NewTenant(demo.Options{}), config.Values{"TOKEN": ""}), servertest.NewTenant(demo.Options{})
	startsOn := func(want string) {
		t.Helper()
		if f.Restart(); f.Current().Name != want {
			t.Errorf("it starts on %s, want %s", f.Current().Name, want)
		}
	}
	address := servertest.Listen(t, tenant)
	addProfile(t, f, "acme", tenant, address)
	addProfile(t, f, "zenith", tenant, address)
	f.Post("/profiles/switch", url.Values{"name": {"Demo"}})
	if startsOn("zenith"); f.Current().Env.Config.BaseURL != address {
		t.Errorf("it has the environment's address, %s", f.Current().Env.Config.BaseURL)
	}
	const newer = `{"version":2,"profile":"gone"}`
	if err := os.WriteFile(f.Folder().Path("console.json"), []byte(newer), 0o600); err != nil {
		t.Fatal(err)
	}
	startsOn("acme")
	f.Settings["PROFILE"] = "zenith"
	startsOn("zenith")
	if kept, _ := os.ReadFile(f.Folder().Path("console.json")); string(kept) != newer {
		t.Errorf("a newer console's file became %s", kept)
	}
}

func TestWhatCouldNotBeReadIsNeverShownAsWell(t *testing.T) {
	f := consoletest.Start(t, servertest.NewTenant(demo.Options{}), config.Values{"MAX_RETRIES": "0"})
	f.Tenant.Inject(demo.Fault{Path: "metric|collector", Status: 500})
	shows(t, f.Get("/part/overview"), "This answer is incomplete.", "or more", `Collectors</a></dt><dd><small class="muted">Not read`)
	shows(t, f.Get("/part/chart?id=fra-fw-01&property=Calculated.cpu"), "500")
	f.Tenant.Inject(demo.Fault{Status: 401})
	shows(t, f.Get("/part/health?profile=Environment"), "A check fails", "Fix:")
}

func TestAnInterfaceIsChartedByNameWhenItsTypeCannotBeListed(t *testing.T) {
	f := consoletest.Start(t, servertest.NewTenant(demo.Options{}), config.Values{"MAX_RETRIES": "0"})
	f.Tenant.Inject(demo.Fault{Path: "/component/[^/]+/?$", Body: `[{"id":`})
	shows(t, f.Get("/part/chart?id=fra-fw-01&item=ethernet1%2F2"), `class="mean"`)
	// The list is not asked for again, so that its failure of another kind goes unnoticed.
	f.Tenant.ClearFaults()
	f.Tenant.Inject(demo.Fault{Path: "/component/[^/]+/?$", Status: 403})
	shows(t, f.Get("/part/chart?id=fra-fw-01&item=ethernet1%2F3"), `class="mean"`)
}
