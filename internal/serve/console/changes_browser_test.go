//go:build external

package console_test

import (
	"net/url"
	"testing"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/change/journal"
	"github.com/lumics-mcp/lumics-mcp/internal/config"
	"github.com/lumics-mcp/lumics-mcp/internal/demo"
	"github.com/lumics-mcp/lumics-mcp/internal/testing/consoletest"
	"github.com/lumics-mcp/lumics-mcp/internal/testing/servertest"
)

var withJobs = config.Values{"ENABLE_BATCH_UPDATE": "on"}

// stopsWhenAsked approves the plan on the page, and stops its job while Lumics keeps its writes waiting.
func stopsWhenAsked(t *testing.T, f *consoletest.Fixture, b *consoletest.Browser, progress string) {
	t.Helper()
	waiting, release := f.HoldWrites(10)
	b.Click("#approve")
	b.Until(`!document.body.innerText.includes("Nothing has been sent yet")`)
	b.Shows(progress, " tried")
	b.Until(`document.querySelector("#stop")`)
	<-waiting
	b.Look("running-" + progress[1:])
	b.Press("#stop")
	b.Shows("#entry .badge", "Stopping")
	release()
	b.Shows("#entry .badge", "Stopped")
	b.Shows("#action", "stopped")
}

func TestAResumedJobShowsItsProgressAndStops(t *testing.T) {
	f := consoletest.Start(t, servertest.NewTenant(demo.Options{}), withJobs)
	id := stoppedJob(t, f)
	b := f.Browser()
	b.Open("/change?id=" + id)
	b.Click("#resume")
	b.Shows("#action", "update 52 devices")
	stopsWhenAsked(t, f, b, "#progress")
	if got := renamed(f); got < 18 || got >= 60 {
		t.Errorf("%d of 60 are renamed", got)
	}
}

func TestAnUndoShowsItsProgressAndStops(t *testing.T) {
	f := consoletest.Start(t, servertest.NewTenant(demo.Options{}), withJobs)
	id := renameSixty(t, f)
	b := f.Browser()
	b.Open("/change?id=" + id)
	b.Click("#undo")
	stopsWhenAsked(t, f, b, "#its-undo")
	b.Shows("#state", "Partly undone")
	if got := renamed(f); got == 0 || got > 50 {
		t.Errorf("%d of 60 are still renamed", got)
	}
}

func TestAnUndoThatLeavesARecordIsPartialAndCanBeTriedAgain(t *testing.T) {
	f := consoletest.Start(t, servertest.NewTenant(demo.Options{}), withJobs)
	id := renameSixty(t, f)
	edited := f.Tenant.Records("devices")[55]
	f.Tenant.Put("devices", map[string]any{"id": edited["id"], "name": "by_hand"})
	b := f.Browser()
	b.Open("/change?id=" + id)
	b.Click("#undo")
	b.Click("#approve")
	b.Shows("#entry .badge", "Partly undone")
	b.Shows(".amiss", "Not undone")
	b.Settle()
	if marked := b.Eval(`document.querySelectorAll(".amiss li").length`); marked != "1" || renamed(f) != 1 {
		t.Errorf("%s are marked, and %d are left", marked, renamed(f))
	}
	b.Shows(".outcome", "Not undone: 1 record")
	b.Until("!document.body.innerText.includes('already as asked')")
	b.Look("partly-undone")
	b.Open("/changes")
	b.Shows(".journal", "Partly undone")

	f.Tenant.Put("devices", edited)
	b.Open("/change?id=" + id)
	b.Click("#undo")
	b.Shows("#action", "update 1 device")
	b.Click("#approve")
	b.Shows("#state", "Undone")
	if renamed(f) != 0 {
		t.Error("the record is still renamed")
	}
}

func TestAChangedUndoWarnsBesideItsButton(t *testing.T) {
	f := consoletest.Start(t, servertest.NewTenant(demo.Options{}), withJobs)
	id := renameSixty(t, f)
	b := f.Browser()
	b.Open("/change?id=" + id)
	b.Click("#undo")
	b.Shows("#action", "update 60 devices")
	f.Tenant.Put("devices", map[string]any{"id": f.Tenant.Records("devices")[55]["id"], "name": "by_hand"})
	b.Click("#approve")
	b.Shows("#action", "update 59 devices")
	b.InSight(".plan [role=alert]", "#approve")
	b.Look("undo-changed")
	b.Click("#approve")
	b.Until(`document.activeElement.id == "reread"`)
	if renamed(f) != 60 {
		t.Fatalf("an unread plan ran, and left %d", renamed(f))
	}
	b.Click("#reread")
	b.Click("#approve")
	b.Until(`document.querySelector(".outcome")`)
	if renamed(f) != 1 {
		t.Errorf("%d are left", renamed(f))
	}
}

// openWindow puts the firewall in maintenance. pass has its end go by.
func openWindow(t *testing.T, f *consoletest.Fixture) (id string, pass func()) {
	t.Helper()
	id = change(t, f, "schedule_maintenance", servertest.Args{"deviceIds": []string{"fra-fw-01"}, "duration": "20m", "reason": "Firmware", "confirm": true})
	changes := journal.Of(f.Folder(), f.Current().Env.Config.BaseURL, demo.CompanyID, f.Tenant.Now)
	return id, func() {
		open, err := changes.Windows()
		if err != nil || len(open) != 1 {
			t.Fatal(open, err)
		}
		open[0].Starts, open[0].Ends = f.Tenant.Now().Add(-3*time.Hour), f.Tenant.Now().Add(-time.Hour)
		if err := changes.SetWindow(open[0]); err != nil {
			t.Fatal(err)
		}
	}
}

func TestARestartIsOnTheLastProfileAndEndsEveryWindow(t *testing.T) {
	f := consoletest.Start(t, servertest.NewTenant(demo.Options{}), config.Values{"TOKEN": ""})
	acme, zenith := servertest.NewTenant(demo.Options{}), servertest.NewTenant(demo.Options{})
	addProfile(t, f, "acme", acme, servertest.Listen(t, acme))
	_, passAcmes := openWindow(t, f)
	addProfile(t, f, "zenith", zenith, servertest.Listen(t, zenith))
	id, passZeniths := openWindow(t, f)
	f.Stop()
	passAcmes()
	passZeniths()
	f.Restart()
	b := f.Browser()
	b.Shows("#profile", "zenith")
	b.Shows("h1", "Problems")
	b.Until(`!document.querySelector("#overdue .notice")`)
	wantField(t, acme, "maintenanceMode", "false")
	wantField(t, zenith, "maintenanceMode", "false")
	b.Open("/change?id=" + id)
	b.Shows("#state", "Ended")
	b.Shows("#entry", "Ended by")
	b.Shows("#entry", "1 device, ")
	b.Until(`!document.querySelector("#undo")`)
	b.Look("window-ended")
	b.Open("/changes")
	b.Shows(".journal", "Maintenance: Firmware")
	if entries := b.Eval(`document.querySelectorAll(".journal tbody tr").length`); entries != "1" {
		t.Errorf("the window has %s entries", entries)
	}
}

func TestAnOverdueWindowIsShownThoughTheTokenIsRefused(t *testing.T) {
	f := consoletest.Start(t, servertest.NewTenant(demo.Options{}), nil)
	id, pass := openWindow(t, f)
	f.Stop()
	pass()
	f.Tenant.Inject(demo.Fault{Status: 401})
	f.Restart()
	b := f.Browser()
	for _, page := range []string{"/chat", "/settings", "/", "/changes"} {
		b.Open(page)
		b.Shows("body", "Polling is still off")
		b.Shows("#overdue", `"fra-fw-01" (change `+id+")")
	}
	b.Shows("#overdue", "at the address of Environment")
	b.Shows("main", "refused the token")
	b.Look("overdue")
}

func TestRemovingAProfileNamesItsWindowAndEndsIt(t *testing.T) {
	f, acme := consoletest.Start(t, servertest.NewTenant(demo.Options{}), nil), servertest.NewTenant(demo.Options{})
	addProfile(t, f, "acme", acme, servertest.Listen(t, acme))
	id, _ := openWindow(t, f)
	f.Post("/profiles/switch", url.Values{"name": {"Environment"}})
	shows(t, f.Post("/profiles/remove", url.Values{"name": {"acme"}}), "was not removed", id)
	b := f.Browser()
	remove := func(phrase string) {
		t.Helper()
		b.Open("/settings")
		b.Click("#remove-acme")
		b.Shows("#profile-action", `"fra-fw-01" (change `+id+")")
		b.Shows("#profile-action", phrase)
		b.Look("remove-with-window")
		wantField(t, acme, "maintenanceMode", "true")
		b.Click("#remove")
	}
	acme.Inject(demo.Fault{Status: 401})
	remove("It cannot be ended now")
	b.Shows("#profile-action [role=alert]", "The profile must stay as it is")
	acme.ClearFaults()
	remove("It would be ended first")
	b.Until(`document.querySelector("#profiles") && !document.querySelector("#remove-acme")`)
	wantField(t, acme, "maintenanceMode", "false")
}
