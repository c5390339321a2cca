package tools_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/change"
	"github.com/lumics-mcp/lumics-mcp/internal/config"
	"github.com/lumics-mcp/lumics-mcp/internal/demo"
	"github.com/lumics-mcp/lumics-mcp/internal/testing/servertest"
)

func maintain(f *servertest.Fixture, devices string, times object) string {
	return f.JSON("schedule_maintenance", confirmed(withArgs(object{"deviceIds": devices}, times))).Get("changeId").Str
}

var forAnHour = object{"duration": "1h"}

// paused gives the sorted names of the devices that are in maintenance.
func (o *office) paused() string {
	var names []string
	for _, device := range o.tenant.Records("devices") {
		if device["maintenanceMode"] == true {
			names = append(names, device["name"].(string))
		}
	}
	return strings.Join(slices.Sorted(slices.Values(names)), " ")
}

func (o *office) openWindows() []change.OpenWindow {
	open, err := change.OpenWindows(config.Folder(o.settings["CONFIG_DIR"]), o.tenant.Now)
	if err != nil {
		o.t.Fatal(err)
	}
	return open
}

func TestUndoingAWindowLeavesWhatAnotherCovers(t *testing.T) {
	t.Parallel()
	for _, ended := range []bool{false, true} {
		o := newOffice(t, demo.Options{Healthy: true})
		f := o.server(servertest.Options{Tending: true})
		first := maintain(f, "dal-ap-01,dal-fw-01", map[bool]object{false: forAnHour, true: {"until": inSeconds(o.tenant, 4)}}[ended])
		servertest.Contains(t, f.Text("schedule_maintenance", object{"deviceIds": "dal-fw-01", "duration": "2h", "dryRun": true}), "maintenanceMode to true", "Also in the window of change "+first)
		second := maintain(f, "dal-fw-01,dal-fw-02", forAnHour)
		eventually(t, "the first is as wanted", func() bool { return !ended || len(o.openWindows()) == 1 })
		servertest.Contains(t, undoJob(t, f, first), `"complete":true`)
		expectStored(t, o.paused(), "dal-fw-01 dal-fw-02")

		// The second has taken dal-fw-01 over.
		preview := f.JSON("undo_change", object{"changeId": second, "dryRun": true})
		servertest.HasPaths(t, preview, paths{"data.#": "2", `data.#(name=="dal-fw-01").detail`: "maintenanceMode from true to false"})
		o.tenant.ResetRequests()
		undo := f.JSON("undo_change", confirmed(object{"changeId": second}))
		expectWrites(t, f, 1)
		if expectStored(t, o.paused(), ""); o.openWindows() != nil {
			t.Errorf("still open: %v", o.openWindows())
		}
		f.Fails("undo_change", undoOf(undo), fault.InvalidInput, "Schedule a new window")
	}
}

func TestADeviceThatIsDeletedAndBroughtBackLeavesWithItsWindow(t *testing.T) {
	t.Parallel()
	o := newOffice(t, demo.Options{Healthy: true})
	f := o.server(servertest.Options{})
	window := maintain(f, "dal-fw-01,dal-fw-02", forAnHour)
	during, after := f.JSON("delete_device", confirmed(object{"deviceId": "dal-fw-01"})), f.JSON("delete_device", confirmed(object{"deviceId": "dal-fw-02"}))
	f.Text("undo_change", undoOf(during))
	expectStored(t, o.paused(), "dal-fw-01")
	undoJob(t, f, window)
	f.Text("undo_change", undoOf(after))
	if expectStored(t, o.paused(), ""); o.openWindows() != nil || o.device("dal-fw-02") == nil {
		t.Errorf("still open: %v", o.openWindows())
	}
}

func TestAWindowStaysOpenUntilEachDeviceIsSeenOut(t *testing.T) {
	t.Parallel()
	o := newOffice(t, demo.Options{Healthy: true})
	o.tenant.AddUser("night@example.com", "unused", demo.RoleAdmin)
	hidden := o.device("dal-fw-02")
	maintain(o.server(servertest.Options{}), "dal-fw-01,dal-fw-02", object{"until": inSeconds(o.tenant, 3)})
	o.tenant.Remove("devices", hidden["id"].(string))
	night := o.server(servertest.Options{Tending: true, Settings: config.Values{"TOKEN": o.tenant.Mint("night@example.com", time.Hour)}})
	eventually(t, "the end is tried", func() bool { return strings.Contains(night.Log.String(), "cannot see 1 device") })
	night.Quit()
	if open := o.openWindows(); len(open) != 1 || !open[0].Overdue || o.paused() != "" {
		t.Fatalf("open: %v; in maintenance: %s", open, o.paused())
	}
	servertest.HasPaths(t, night.JSON("get_overview", object{"where": "name=dal-fw-01"}), paths{"data.attention.0.issue": "maintenanceOverdue"})

	// A device that the window has released is someone else's to pause.
	o.edit("dal-fw-01", object{"maintenanceMode": true})
	o.tenant.Put("devices", withArgs(hidden, object{"maintenanceMode": true}))
	o.server(servertest.Options{Tending: true})
	eventually(t, "it is closed", func() bool { return o.openWindows() == nil })
	expectStored(t, o.paused(), "dal-fw-01")
}

func TestAWindowIsNotBegunUnlessSomethingCanEndIt(t *testing.T) {
	t.Parallel()
	o := newOffice(t, demo.Options{Healthy: true})
	args := confirmed(object{"deviceIds": "dal-fw-01", "duration": "30h"})
	dayLong := o.server(servertest.Options{Tending: true, Settings: config.Values{"TOKEN": o.tenant.Mint(demo.Username, 24*time.Hour)}})
	dayLong.Fails("schedule_maintenance", args, fault.NotPermitted, "expires at", "--stay-signed-in")
	dayLong.Fails("schedule_maintenance", withArgs(args, object{"dryRun": true}), fault.NotPermitted, "expires at")
	o.server(servertest.Options{Settings: config.Values{"CONFIRM": ""}}).Fails("schedule_maintenance", args, fault.NotPermitted, "No server is known to be running", "needs a person")
	callersOnly := config.Values{"TRANSPORT": "http", "HTTP_CLIENT_TOKENS": "on", "HTTP_AUTH_TOKEN": servertest.Secret}
	o.server(servertest.Options{Settings: callersOnly}).Fails("schedule_maintenance", args, fault.NotPermitted, "keeps no Lumics token")
	if expectStored(t, o.paused(), ""); o.openWindows() != nil {
		t.Errorf("stored: %v", o.openWindows())
	}
	renewing := config.Values{"TOKEN": "", "USERNAME": demo.Username, "PASSWORD": demo.Password, "CONFIRM": ""}
	o.server(servertest.Options{Tending: true, Settings: renewing}).Text("schedule_maintenance", args)
	expectStored(t, o.paused(), "dal-fw-01")
}
