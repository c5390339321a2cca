package tools_test

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/config"
	"github.com/lumics-mcp/lumics-mcp/internal/demo"
	"github.com/lumics-mcp/lumics-mcp/internal/testing/servertest"
	"github.com/lumics-mcp/lumics-mcp/internal/tools"
)

func startBulk(t *testing.T, options servertest.Options) *servertest.Fixture {
	t.Helper()
	options.Settings = config.Values{"ENABLE_BATCH_UPDATE": "on", "LATE_WRITE_WAIT_MS": "50"}.With(options.Settings)
	return servertest.Start(t, options)
}

func confirmed(args object) object {
	args = maps.Clone(args)
	args["confirm"] = true
	return args
}

func undoJob(t *testing.T, f *servertest.Fixture, id string) string {
	t.Helper()
	return f.Text("undo_change", object{"changeId": id, "confirm": true})
}

func countDevices(f *servertest.Fixture, field string, value any) (count int) {
	for _, device := range f.Tenant.Records("devices") {
		if device[field] == value {
			count++
		}
	}
	return count
}

// eventually waits for something that a server does by itself.
func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("never: %s", what)
		}
	}
}

func TestABulkEditIsOneQuestionOneRequestAndOneUndo(t *testing.T) {
	t.Parallel()
	var questions []string
	f := startBulk(t, servertest.Options{Client: &mcp.ClientOptions{ElicitationHandler: func(_ context.Context, request *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
		questions = append(questions, request.Params.Message)
		return &mcp.ElicitResult{Action: "accept", Content: map[string]any{"approve": true}}, nil
	}}})
	before := servertest.Snapshot(f.Tenant)
	result := f.JSON("update_many", confirmed(object{"kind": "device", "where": "location=Dallas", "set": []string{"Location=Dallas, TX", "collector=chi-collector-01"}}))
	servertest.HasPaths(t, result, paths{"data.state": "finished", "data.applied": "24", "complete": "true"})
	if moved := countDevices(f, "location", "Dallas, TX"); moved != 24 || len(f.Writes()) != 1 || len(questions) != 1 {
		t.Errorf("%d moved, by %d requests and %d questions", moved, len(f.Writes()), len(questions))
	}
	servertest.Contains(t, questions[0], "update 24 devices")
	undoJob(t, f, result.Get("changeId").Str)
	servertest.ExpectSnapshot(t, f.Tenant, before)
}

func TestAPreviewDiffersIfAnyStepDoes(t *testing.T) {
	t.Parallel()
	f := startBulk(t, servertest.Options{})
	preview := func() string {
		return f.Text("update_many", object{"kind": "device", "where": "location=London", "set": "description=x", "dryRun": true})
	}
	first := preview()
	if again := preview(); again != first || strings.Contains(first, "lon-ups-01") {
		t.Fatalf("want the same sample twice, without the last device:\n%s\n%s", first, again)
	}
	f.Text("update_device", object{"deviceId": "lon-ups-01", "description": "moved on"})
	if preview() == first {
		t.Error("a change beyond the sample left the preview as it was")
	}
}

func TestEveryKindCanBeEditedInBulk(t *testing.T) {
	t.Parallel()
	f := startBulk(t, servertest.Options{})
	before := servertest.Snapshot(f.Tenant)
	for applied, args := range map[string]object{
		"23": {"kind": "device", "where": "name~dal-", "find": "dal-", "replace": "dfw-"},
		"2":  {"kind": "ipaddress", "where": []string{"ipAddress in 10.2.48.0/24", "name~kiosk"}, "set": "note=old"},
		"1":  {"kind": "ipsubnet", "ids": "10.2.112.0/26", "set": []string{"vlan=12", "excludeFromScheduledScan=yes"}},
		"6":  {"kind": "collector", "where": "name~collector", "set": "description="},
	} {
		result := f.JSON("update_many", confirmed(args))
		servertest.HasPaths(t, result, paths{"data.applied": applied, "complete": "true"})
		undoJob(t, f, result.Get("changeId").Str)
	}
	servertest.ExpectSnapshot(t, f.Tenant, before)
	f.Fails("update_many", confirmed(object{"kind": "device", "set": "location=x"}), fault.InvalidInput, "which devices")
	f.Fails("update_many", confirmed(object{"kind": "device", "where": "location=Dalas", "set": "location=x"}), fault.NotFound, "Dallas")
	f.Fails("update_many", confirmed(object{"kind": "device", "where": "location=Dallas", "set": "priority=high"}), fault.InvalidInput, "0 to 10")
}

func TestClosingASiteTakesTwoCallsAndOneToUndo(t *testing.T) {
	t.Parallel()
	f := startBulk(t, servertest.Options{})
	before, addresses := servertest.Snapshot(f.Tenant), len(f.Tenant.Records("ipaddresses"))
	preview := f.Text("decommission_devices", object{"where": "location=Chicago", "dryRun": true})
	servertest.Contains(t, preview, "delete 24 devices and delete 24 addresses", "metric history", `"nextOffset":15`)
	servertest.HasPaths(t, f.JSON("decommission_devices", object{"where": "location=Chicago", "dryRun": true, "offset": 15}), paths{"data.#": "33"})
	result := f.JSON("decommission_devices", confirmed(object{"where": "location=Chicago"}))
	if gone := addresses - len(f.Tenant.Records("ipaddresses")); gone != 24 || countDevices(f, "location", "Chicago") > 0 || len(preview)+len(result.Raw) > 4000 {
		t.Errorf("%d addresses went: %s", gone, result.Raw)
	}
	servertest.Contains(t, undoJob(t, f, result.Get("changeId").Str), `"complete":true`)
	servertest.ExpectSnapshot(t, f.Tenant, before)
}

// startSlowJob starts a job that outlasts its call.
func startSlowJob(t *testing.T) (f *servertest.Fixture, id string, progress func() string) {
	t.Helper()
	f = startBulk(t, servertest.Options{Settings: config.Values{"CALL_TIMEOUT_MS": "2000", "MAX_CONCURRENCY": "1"}})
	f.Tenant.Inject(demo.Fault{Method: "DELETE", Delay: 250 * time.Millisecond, Times: 12})
	result := f.JSON("decommission_devices", confirmed(object{"where": "location=London"}))
	servertest.HasPaths(t, result, paths{"data.state": "running", "complete": "false"})
	return f, result.Get("changeId").Str, func() string { return f.JSON("list_changes", nil).Get("data.0.progress").Str }
}

func TestAJobGoesOnAndSkipsWhatChangedMeanwhile(t *testing.T) {
	t.Parallel()
	f, id, progress := startSlowJob(t)
	f.Fails("undo_change", object{"changeId": id, "confirm": true}, fault.Locked, "still running")
	kept := f.Tenant.Planted().Unreachable
	f.Tenant.Put("devices", object{"id": kept.ID, "location": "Paris"})
	eventually(t, "the job ends", func() bool { return strings.HasPrefix(progress(), "finished") })
	result := f.JSON("control_job", confirmed(object{"changeId": id, "action": "resume"}))
	servertest.HasPaths(t, result, paths{"data.skipped": "2", "data.exceptions.0.name": kept.Name, "data.exceptions.1.reason": "its device was not deleted"})
	if countDevices(f, "location", "Paris") != 1 || countDevices(f, "location", "London") != 0 {
		t.Error(result.Raw)
	}
}

func TestAStoppedJobResumesByTheSameRequest(t *testing.T) {
	t.Parallel()
	f, id, progress := startSlowJob(t)
	f.Text("control_job", object{"changeId": id, "action": "stop"})
	eventually(t, "the job stops", func() bool { return strings.HasPrefix(progress(), "stopped") })
	servertest.HasPaths(t, f.JSON("decommission_devices", confirmed(object{"where": "location=London"})), paths{"changeId": id})
	eventually(t, "the job ends", func() bool { return strings.HasPrefix(progress(), "finished") })
	if sent := len(f.Writes()); sent != 47 {
		t.Errorf("%d deletes, want 24 devices and 23 addresses", sent)
	}
}

// The first try lands before the job looks again, between that and its next try, or while that is on its way.
func TestAJobsWriteThatLandsLateIsStillItsOwn(t *testing.T) {
	t.Parallel()
	for _, after := range []time.Duration{150, 250, 350, 450} {
		for tool, args := range map[string]object{
			"decommission_devices": {"deviceIds": "dal-fw-02"},
			"update_many":          {"kind": "device", "where": "name=dal-fw-02", "set": "description=late"},
		} {
			t.Run(fmt.Sprint(tool, "/", int(after)), func(t *testing.T) {
				t.Parallel()
				f := startBulk(t, servertest.Options{Demo: demo.Options{Latency: 100 * time.Millisecond}})
				before := servertest.Snapshot(f.Tenant)
				for _, method := range []string{"DELETE", "PATCH", "PUT"} {
					f.Tenant.Inject(demo.Fault{Method: method, Path: "/devices", Times: 1, Status: 504, LandsAfter: after * time.Millisecond})
				}
				result := f.JSON(tool, confirmed(args))
				servertest.HasPaths(t, result, paths{"complete": "true", "data.applied": result.Get("data.steps").Raw})
				time.Sleep(after * time.Millisecond)
				f.Tenant.ClearFaults()
				undoJob(t, f, result.Get("changeId").Str)
				servertest.ExpectSnapshot(t, f.Tenant, before)
			})
		}
	}
}

func TestARunOfFailuresStopsAJob(t *testing.T) {
	t.Parallel()
	f := startBulk(t, servertest.Options{})
	f.Tenant.Inject(demo.Fault{Method: "PATCH", Status: 403, Skip: 8, Times: 12})
	result := f.JSON("update_many", confirmed(object{"kind": "device", "where": "name~-", "find": "-", "replace": "_"}))
	servertest.HasPaths(t, result, paths{"data.state": "stopped", "data.applied": "8", "data.failed": "12", "complete": "false"})
	servertest.HasPaths(t, f.JSON("control_job", confirmed(object{"changeId": result.Get("changeId").Str, "action": "resume"})), paths{"data.applied": "120", "complete": "true"})
}

func TestUndoingAJobLeavesWhatHasMovedOn(t *testing.T) {
	t.Parallel()
	f := startBulk(t, servertest.Options{})
	id := f.JSON("update_many", confirmed(object{"kind": "device", "where": "Site=Frankfurt", "set": "location=Mainz"})).Get("changeId").Str
	moved := f.Tenant.Planted().HighCPU
	f.Tenant.Put("devices", object{"id": moved.ID, "location": "Paris"})
	servertest.Contains(t, undoJob(t, f, id), `"complete":false`, moved.Name)
	if countDevices(f, "location", "Frankfurt") != 23 || countDevices(f, "location", "Paris") != 1 {
		t.Error("the others were not restored, or the one was")
	}
}

func TestEveryGateHoldsForEveryJob(t *testing.T) {
	t.Parallel()
	calls := map[string]object{
		"update_many":          {"kind": "device", "where": "location=Dallas", "set": "priority=1"},
		"decommission_devices": {"where": "location=Dallas"},
		"schedule_maintenance": {"where": "location=Dallas", "duration": "1h"},
		"control_job":          {"changeId": "x", "action": "resume"},
	}
	for setting, value := range map[string]string{"READ_ONLY": "on", "NO_DELETE": "on", "ENABLE_BATCH_UPDATE": "off", "TOOLSETS": "metrics", "DRY_RUN": "on", "CONFIRM": "always"} {
		f := startBulk(t, servertest.Options{Settings: config.Values{setting: value}})
		for _, tool := range slices.Sorted(maps.Keys(calls)) {
			result, err := f.Session.CallTool(t.Context(), &mcp.CallToolParams{Name: tools.Prefix + tool, Arguments: confirmed(calls[tool])})
			if err == nil && !result.IsError && setting != "DRY_RUN" || len(f.Writes()) > 0 {
				t.Errorf("%s got past %s", tool, setting)
			}
		}
	}
	f := startBulk(t, servertest.Options{Settings: config.Values{"TOOLSETS": "devices"}})
	for tool, args := range calls {
		f.Fails(tool, args, fault.InvalidInput, "confirm: true")
	}
	f.Fails("decommission_devices", confirmed(calls["decommission_devices"]), fault.NotPermitted, "TOOLSETS")
	one := startBulk(t, servertest.Options{Settings: config.Values{"ENABLE_BATCH_UPDATE": "off"}})
	servertest.HasPaths(t, one.JSON("schedule_maintenance", confirmed(object{"deviceIds": "dal-fw-01", "duration": "1h"})), paths{"data.applied": "1"})
}

func TestANewDeviceGetsTheFieldsThatACreateIgnores(t *testing.T) {
	t.Parallel()
	f := servertest.Start(t, servertest.Options{Demo: demo.Options{Behaviour: demo.Behaviour{DeviceCreateIgnoresExtras: true}}})
	before := servertest.Snapshot(f.Tenant)
	result := f.JSON("create_device", object{"name": "new", "ipAddress": "10.9.9.9", "collector": "dal-collector-01", "deviceType": "switch", "location": "Austin"})
	servertest.HasPaths(t, result, paths{"data.location": "Austin", "complete": "true"})
	undoJob(t, f, result.Get("changeId").Str)
	servertest.ExpectSnapshot(t, f.Tenant, before)
}

func inSeconds(tenant *demo.Tenant, seconds int) string {
	return tenant.Now().Add(time.Duration(seconds) * time.Second).UTC().Format(time.RFC3339)
}

func TestMaintenanceEndsOnlyWhatItBegan(t *testing.T) {
	t.Parallel()
	f := startBulk(t, servertest.Options{Tending: true})
	servertest.Contains(t, f.Text("schedule_maintenance", object{"where": "location=Frankfurt", "duration": "2h", "dryRun": true}), "Polling stops now, for 2 h", "Nothing is installed", "left so at the end: fra-db-srv-01")
	result := f.JSON("schedule_maintenance", confirmed(object{"where": "location=Frankfurt", "from": inSeconds(f.Tenant, 3), "until": inSeconds(f.Tenant, 7)}))
	servertest.Contains(t, result.Raw, `"state":"scheduled"`, "Nothing is installed")
	eventually(t, "it starts", func() bool { return countDevices(f, "maintenanceMode", true) == 24 })
	eventually(t, "it ends", func() bool { return countDevices(f, "maintenanceMode", true) == 1 })
	if sent := len(f.Writes()); sent != 2 {
		t.Errorf("%d writes, want one to start and one to end", sent)
	}
}

func TestOverlappingWindowsHandADeviceOver(t *testing.T) {
	t.Parallel()
	f := startBulk(t, servertest.Options{Tending: true})
	f.Text("schedule_maintenance", confirmed(object{"deviceIds": "dal-fw-01,dal-ap-01", "until": inSeconds(f.Tenant, 4)}))
	longer := f.JSON("schedule_maintenance", confirmed(object{"deviceIds": "dal-fw-01", "duration": "1h"})).Get("changeId").Str
	eventually(t, "the first ends", func() bool { return countDevices(f, "maintenanceMode", true) == 2 })
	servertest.HasPaths(t, f.JSON("get_device", object{"deviceId": "dal-fw-01"}), paths{"data.maintenanceMode": "true"})
	undoJob(t, f, longer)
	eventually(t, "undo ends the second", func() bool { return countDevices(f, "maintenanceMode", true) == 1 })
}

func TestAWindowThatNobodyTendedIsOverdueOrNeverBegun(t *testing.T) {
	t.Parallel()
	tenant := servertest.NewTenant(demo.Options{Record: true})
	settings := config.Values{"CONFIG_DIR": t.TempDir(), "BASE_URL": servertest.Listen(t, tenant)}
	f := startBulk(t, servertest.Options{Tenant: tenant, Settings: settings})
	f.Text("schedule_maintenance", confirmed(object{"deviceIds": "dal-ap-01", "from": inSeconds(f.Tenant, 3), "until": inSeconds(f.Tenant, 4)}))
	f.Text("schedule_maintenance", confirmed(object{"deviceIds": "dal-fw-01", "until": inSeconds(f.Tenant, 4)}))
	called := f.JSON("schedule_maintenance", confirmed(object{"deviceIds": "dal-fw-02,dal-ap-02", "from": "now+1h", "duration": "1h"})).Get("changeId").Str
	servertest.Contains(t, undoJob(t, f, called), "called off")
	time.Sleep(4 * time.Second)
	overview := f.JSON("get_overview", object{"where": "name=dal-fw-01"})
	servertest.HasPaths(t, overview, paths{"data.attention.0.issue": "maintenanceOverdue"})
	servertest.Contains(t, overview.Get("data.attention.0.detail").Str, `maintenance of "dal-fw-01"`)
	servertest.Contains(t, f.Text("list_changes", nil), "Maintenance should have ended at")
	for range 2 {
		startBulk(t, servertest.Options{Tenant: tenant, Settings: settings, Tending: true})
	}
	eventually(t, "it is ended", func() bool {
		return countDevices(f, "maintenanceMode", true) == 1 && strings.Count(f.Text("list_changes", nil), "abandoned") == 2
	})
	if sent := len(f.Writes()); sent != 2 {
		t.Errorf("%d writes, want one start and one end", sent)
	}
}

func TestTheHistoryGivesEachOpenWindow(t *testing.T) {
	t.Parallel()
	f := startBulk(t, servertest.Options{})
	soon, later := inSeconds(f.Tenant, 3600), inSeconds(f.Tenant, 7200)
	id := f.JSON("schedule_maintenance", confirmed(object{"deviceIds": "dal-fw-01", "until": soon, "reason": "new fan"})).Get("changeId").Str
	f.Text("schedule_maintenance", confirmed(object{"deviceIds": "dal-fw-02", "from": soon, "until": later}))
	progress := func() string { return f.JSON("list_changes", object{"where": "id=" + id}).Get("data.0.progress").Str }
	expectStored(t, progress(), "finished: 1 of 1. In maintenance until "+soon+`, for "new fan".`)
	servertest.Contains(t, f.Text("list_changes", nil), "Maintenance from "+soon+" until "+later)
	undoJob(t, f, id)
	expectStored(t, progress(), "finished: 1 of 1.")
}

func TestARenameThatIsRepeatedChangesNothing(t *testing.T) {
	t.Parallel()
	f := startBulk(t, servertest.Options{})
	rename := confirmed(object{"kind": "Devices", "where": "Site=London", "find": "lon", "replace": "london"})
	servertest.HasPaths(t, f.JSON("update_many", rename), paths{"data.applied": "24"})
	servertest.Contains(t, f.Text("update_many", rename), `"applied":0`, "already hold")
	if countDevices(f, "name", "london-fw-01") != 1 {
		t.Error("london-fw-01 was renamed again")
	}
	servertest.Contains(t, f.Text("update_many", object{"kind": "device", "ids": "london-fw-01", "find": "don", "dryRun": true}), "cut out of 1 name")
	servertest.Contains(t, f.Text("update_many", object{"kind": "subnets", "ids": "10.2.112.0/26", "set": "vlan=12", "dryRun": true}), "update 1 subnet")
}

func TestOnAListThatMayBeCutAJobTakesOnlyIDs(t *testing.T) {
	t.Parallel()
	f := startBulk(t, servertest.Options{Demo: demo.Options{Behaviour: demo.Behaviour{LimitCeiling: 100}}})
	device := f.JSON("list_devices", object{"limit": 1}).Get("data.0")
	edit := confirmed(object{"kind": "device", "set": "location=Paris"})
	for _, choice := range []object{{"where": "location=Dallas"}, {"ids": []string{device.Get("id").Str, device.Get("name").Str}}} {
		f.Fails("update_many", withArgs(edit, choice), fault.InvalidResponse, "Give the ids")
	}
	f.Fails("decommission_devices", confirmed(object{"deviceIds": device.Get("id").Str}), fault.InvalidResponse, "keepAddresses")
	f.Text("update_many", withArgs(edit, object{"ids": device.Get("id").Str}))
	if moved := countDevices(f, "location", "Paris"); moved != 1 {
		t.Errorf("%d moved, want 1", moved)
	}
}

func TestAJobTakesARecordByItsIDNameOrAddress(t *testing.T) {
	t.Parallel()
	f := startBulk(t, servertest.Options{})
	for kind, c := range map[string]struct{ route, fields string }{
		"device": {"devices", "id ipAddress"}, "collector": {"collectors", "id name"}, "ipsubnet": {"ipsubnets", "id"},
		"ipgroup": {"ipgroups", "id"}, "ipaddress": {"ipaddresses", "id ipAddress"},
	} {
		held := record.From(f.Tenant.Records(c.route)[0])
		for field := range strings.FieldsSeq(c.fields) {
			reference, text := held.Text(field), "chosen by "+field
			if field == "id" {
				reference = held.ID()
			}
			f.Text("update_many", confirmed(object{"kind": kind, "ids": reference, "set": "description=" + text}))
			expectStored(t, heldBy(f, c.route, text, "description", "name", "network"), held.Text("name")+"|"+held.Text("network"))
		}
	}
	twin := f.JSON("list_devices", object{"where": "name=ups-01"}).Get("data.0.id").Str
	f.Fails("schedule_maintenance", confirmed(object{"deviceIds": "ups-01", "duration": "1h"}), fault.Ambiguous, twin)
	servertest.HasPaths(t, f.JSON("schedule_maintenance", confirmed(object{"deviceIds": twin, "duration": "1h"})), paths{"data.applied": "1"})
	servertest.Contains(t, f.Text("decommission_devices", object{"deviceIds": twin, "dryRun": true}), "delete 1 device")
}
