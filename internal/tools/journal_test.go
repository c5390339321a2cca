package tools_test

import (
	"testing"

	"github.com/lumics-mcp/lumics-mcp/internal/config"
	"github.com/lumics-mcp/lumics-mcp/internal/demo"
	"github.com/lumics-mcp/lumics-mcp/internal/testing/servertest"
)

func TestAListedChangeHasItsStateAndProgressAsFields(t *testing.T) {
	t.Parallel()
	f := servertest.Start(t, servertest.Options{Settings: config.Values{"ENABLE_BATCH_UPDATE": "on", "CONFIRM": "never"}})
	stands := func(id string, want servertest.Paths) {
		t.Helper()
		servertest.HasPaths(t, f.JSON("list_changes", object{"where": []string{"id=" + id}, "fields": []string{}}).Get("data.0"), want)
	}
	job := f.JSON("update_many", object{"kind": "device", "ids": []string{"fra-fw-01", "fra-fw-02"}, "set": []string{"location=Berlin"}, "confirm": true})
	id := job.Get("changeId").Str
	stands(id, servertest.Paths{"state": "applied", "open": "false", "job.state": "finished", "job.done": "2", "job.steps": "2", "progress": "finished: 2 of 2."})

	f.JSON("update_device", object{"deviceId": "fra-fw-02", "location": "Paris"})
	undo := f.JSON("undo_change", undoOf(job)).Get("changeId").Str
	stands(id, servertest.Paths{"state": "partly_undone", "outcome": "applied", "lastUndo": undo})
	f.JSON("undo_change", object{"changeId": undo, "confirm": true})
	stands(id, servertest.Paths{"state": "applied"})

	window := f.JSON("schedule_maintenance", object{"deviceIds": []string{"fra-fw-01"}, "from": "now+10m", "duration": "10m", "reason": "Firmware", "confirm": true})
	stands(window.Get("changeId").Str, servertest.Paths{"state": "scheduled", "open": "true", "window.devices": "1", "window.reason": "Firmware", "window.overdue": "false"})
}

func TestTheJournalSelectsAsTheConditionsWould(t *testing.T) {
	t.Parallel()
	f := servertest.Start(t, servertest.Options{Tenant: servertest.NewTenant(demo.Options{Devices: 5})})
	device := f.Tenant.Records("devices")[0]["id"]
	f.Text("update_device", object{"deviceId": device, "location": "Oslo"})
	f.Text("schedule_maintenance", object{"deviceIds": []any{device}, "from": "tomorrow 2am", "duration": "1h", "confirm": true})
	f.Tenant.Inject(demo.Fault{Method: "PATCH", Status: 403})
	f.Call("update_device", object{"deviceId": device, "location": "Bergen"})
	for condition, want := range map[string]int64{
		"open=true": 1, "open=false": 2, "outcome=refused": 1, "outcome=applied": 1, "tool=lumics_update_device": 2, "time>1h": 3, "time>=today": 3, "time>tomorrow": 0,
	} {
		if got := f.JSON("list_changes", object{"where": []string{condition}}).Get("total").Int(); got != want {
			t.Errorf("%s keeps %d, want %d", condition, got, want)
		}
	}
}
