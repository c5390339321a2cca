//go:build external

package console_test

import (
	"os"
	"strconv"
	"testing"

	"github.com/lumics-mcp/lumics-mcp/internal/config"
	"github.com/lumics-mcp/lumics-mcp/internal/demo"
	"github.com/lumics-mcp/lumics-mcp/internal/testing/consoletest"
	"github.com/lumics-mcp/lumics-mcp/internal/testing/servertest"
)

// TestPagesInChromium visits every page. CONSOLE_DEVICES sets the size of the estate, and CONSOLE_SCREENSHOTS a folder for pictures.
func TestPagesInChromium(t *testing.T) {
	devices, _ := strconv.Atoi(os.Getenv("CONSOLE_DEVICES"))
	f := consoletest.Start(t, servertest.NewTenant(demo.Options{Devices: devices}), config.Values{"ENABLE_BATCH_UPDATE": "on"})
	b := f.Browser()
	b.Shows(".attention", f.Tenant.Planted().HighCPU.Name)
	b.Shows(".tiles", "Devices")
	b.Look("home")
	b.Type("main", "/")
	if focused := b.Eval("document.activeElement.id"); focused != "search" {
		t.Errorf("/ puts the focus on %q", focused)
	}
	b.Eval(`document.activeElement.value = ""`) // chromedp types a key even if the page has taken it.
	b.Type("#search", "fra-fw-01\r")
	b.Shows("h2", "for \"fra-fw-01\"")
	b.Look("search")
	b.Click("td a")
	b.Shows("h1", "fra-fw-01")
	b.Settle()
	if charts := b.Eval(`document.querySelectorAll(".mean").length`); charts != "5" {
		t.Errorf("%s charts, want CPU, memory, traffic, round trip and loss", charts)
	}
	if title := b.Eval("document.title"); title != "fra-fw-01 · Lumics console" {
		t.Errorf("the tab is titled %q", title)
	}
	b.Look("device")
	b.Open("/device?id=" + f.Tenant.Planted().Gap.ID + "&lookback=7d")
	b.Shows("td .badge", "Polling gap")
	b.Look("events")
	for name, path := range map[string]string{
		"dead": "/device?id=lon-ups-01", "errors": "/device?id=chi-acc-sw-01", "collector": "/collector?id=fra-collector-01",
	} {
		b.Open(path)
		b.Shows(".problems", "Problems")
		b.Look(name)
	}
	b.Open("/subnet?id=10.1.48.0/24")
	b.Shows("h2", "24 used, 1 reserved")
	b.Look("subnet")
	b.Open("/")
	b.Choose("#site", "Dallas")
	b.Shows("h1", "Problems in Dallas")
	b.Settle()
	b.Look("site")
	b.Click(".tiles a")
	b.Shows("td a", "dal-")

	change(t, f, "update_device", servertest.Args{"deviceId": "fra-fw-01", "location": "Berlin"})
	change(t, f, "schedule_maintenance", servertest.Args{"deviceIds": []string{"fra-fw-01", "fra-fw-02"}, "duration": "2h", "reason": "Firmware upgrade", "confirm": true})
	job := stoppedJob(t, f)
	b.Open("/changes")
	b.Shows(".item", "Firmware upgrade")
	b.Look("changes")
	b.Click("#job-" + job)
	b.Click("#resume")
	b.Shows(".plan", "This would update")
	b.Look("job")
	b.Open("/health")
	b.Click("#check-update")
	b.Shows("#update", "no release address")
	b.Look("health")
	b.Open("/settings")
	b.Click("#tools summary")
	b.Look("settings")

	const background = "getComputedStyle(document.body).backgroundColor"
	light := b.Eval(background)
	b.Type("#theme", "\r")
	b.Open("/device?id=nothing-of-this-name")
	if b.Eval(background) == light {
		t.Errorf("the background is still %s", light)
	}
	b.Shows(".notice.bad", "Try again")
}

func TestUndoInChromium(t *testing.T) {
	f := consoletest.Start(t, servertest.NewTenant(demo.Options{}), nil)
	change(t, f, "update_device", servertest.Args{"deviceId": "fra-fw-01", "location": "Berlin"})
	b := f.Browser()
	b.Open("/changes")
	b.Click(".journal a")
	b.Click("#undo")
	b.Shows(".plan", `location from "Berlin" to "Frankfurt"`)
	b.Click("#decline")
	b.Shows("#action", "Nothing was sent")
	wantField(t, f.Tenant, "location", "Berlin")
	b.Type("#undo", "\r")
	b.Shows(".plan", "Frankfurt")
	b.Look("undo")
	b.Type("#approve", "\r")
	b.Shows("#entry", "Undone by")
	b.Look("undone")
	wantField(t, f.Tenant, "location", "Frankfurt")
}

func TestProfileSwitchInChromium(t *testing.T) {
	f, other := consoletest.Start(t, servertest.NewTenant(demo.Options{}), nil), servertest.NewTenant(demo.Options{Devices: 150})
	b := f.Browser()
	b.Open("/settings")
	b.Type("#sign-in [name=name]", "acme")
	b.Click("#by-token")
	b.Type("[name=token]", other.Token())
	b.Click("#sign-in summary")
	b.Type("[name=baseUrl]", servertest.Listen(t, other))
	b.Type("[name=store]", "An")
	b.Click("#save-profile")
	b.Shows("#profile", "acme")
	b.Settle()
	b.Click(".client summary")
	b.Click("#use-Environment")
	b.Shows("#profile", "Environment")
	b.Open("/")
	b.Shows(".tiles dd", "120")
	b.Open("/settings")
	b.Click("#use-acme")
	b.Shows("#profile", "acme")
	b.Settle()
	b.Click(".client summary")
	b.Look("profiles")
	b.Open("/")
	b.Shows(".tiles dd", "150")

	b.Open("/health")
	if err := f.Switch("Environment"); err != nil {
		t.Fatal(err)
	}
	b.Click("#check-update")
	b.Shows("#update", "Another tab has switched the profile to Environment")
}

func TestMarkupInANameInChromium(t *testing.T) {
	tenant := servertest.NewTenant(demo.Options{})
	const name = `<img src=x onerror="throw 1"> & <b>bold</b>`
	rename(tenant, tenant.Planted().HighCPU.Name, name)
	f := consoletest.Start(t, tenant, nil)
	change(t, f, "update_device", servertest.Args{"deviceId": tenant.Planted().HighCPU.ID, "location": name})
	b := f.Browser()
	staysText := func(selector string) {
		t.Helper()
		b.Shows(selector, "<b>bold</b>")
		b.Settle()
		if images := b.Eval(`document.querySelectorAll("main img").length`); images != "0" {
			t.Errorf("%s has %s images", b.Eval("location"), images)
		}
	}
	staysText(".attention")
	b.Click(`.bars a[href^="/device"]`)
	staysText("h1")
	b.Look("markup")
	b.Type("#search", name+"\r")
	b.Shows("h1", "Search")
	staysText("td a")
	b.Open("/changes")
	staysText(".journal")
	b.Click(".journal a")
	b.Click("#undo")
	staysText(".plan")
}
