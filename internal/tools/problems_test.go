package tools_test

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/lumics-mcp/lumics-mcp/internal/base/database"
	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/config"
	"github.com/lumics-mcp/lumics-mcp/internal/demo"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/network/rules"
	"github.com/lumics-mcp/lumics-mcp/internal/testing/servertest"
)

var readOnly = config.Values{"READ_ONLY": "on"}

// idOf is that of the overview's row of an issue.
func idOf(t *testing.T, overview gjson.Result, issue string) string {
	t.Helper()
	id := overview.Get(`data.attention.#(issue=="` + issue + `").id`).Str
	if id == "" {
		t.Fatalf("no %s in %s", issue, overview.Raw)
	}
	return id
}

// devicesIn gives the names in some of a problem's rows.
func devicesIn(rows gjson.Result) (names []string) {
	for _, row := range rows.Array() {
		names = append(names, strings.Split(row.Get("device").Str, ", ")...)
	}
	return names
}

func rowWith(id string) string { return `data.attention.#(id=="` + id + `")` }

func TestAnOperatorsMorningIsOneCallAQuestionAndOutlastsTheStore(t *testing.T) {
	t.Parallel()
	k := startKeeping(t, demo.Options{})
	p, f := k.tenant.Planted(), k.server(0, readOnly)
	// 2pm in Europe/Moscow is 11:00 UTC.
	for _, d := range (awkward{Fixture: f}).devices("location", "London") {
		k.tenant.Script(d.ID, demo.Story{Shifts: []demo.Shift{{Metric: demo.RoundTrip, From: k.tenant.Start().Truncate(day).Add(11 * time.Hour), By: 45}}})
	}
	usual := f.JSON("get_overview", nil)
	fan, link := usual.Get(`data.attention.#(name%"*Fan*").id`).Str, idOf(t, usual, "saturated")
	servertest.HasPaths(t, usual, paths{"data.attention.0.issue": "linkDown"})
	silences := "Nothing in Lumics is silenced"
	servertest.Contains(t, f.Text("acknowledge", object{"problemIds": p.FailedFan.Device.Name, "note": "RMA 4411"}), silences)
	set := f.JSON("set_rule", object{"problemId": link, "threshold": 98, "reason": "backups"})
	servertest.Contains(t, set.Raw, silences, "no longer counts")

	for range 2 {
		news := f.JSON("get_overview", object{"newSince": "31h"})
		expectListed(t, news, "data.attention.#.issue", "linkDown componentNotOk unreachable linkDiscards linkErrors packetLoss pollingGap pollingGap linkWasDown highCpu rebooted")
		servertest.HasPaths(t, news, paths{"complete": "true", "data.older": "7", "data.setAside.acknowledged": "1", "data.setAside.underOwnLimit": "1"})

		why := f.JSON("get_problem", object{"problemId": news.Get("data.attention.#(devices>1).id").Str})
		servertest.HasPaths(t, why, paths{"complete": "true", "data.cause": "likely a loss of power in Dallas"})
		if rebooted := len(devicesIn(why.Get("data.devices.#(rebooted==true)#"))); len(devicesIn(why.Get("data.devices"))) != len(p.Outage.Devices) || rebooted != len(p.Outage.Rebooted) || f.JSON("get_problem", object{"problemId": "dallas"}).Get("data.id").Str != why.Get("data.id").Str {
			t.Errorf("%d rebooted, or the site's name gives another problem: %s", rebooted, why.Raw)
		}

		slow := f.JSON("get_overview", object{"where": "location=London", "from": "2pm", "timezone": "Europe/Moscow"})
		servertest.HasPaths(t, slow, paths{"data.moved.#": "1", "data.moved.0.metric": "latency", "data.moved.0.devices": "24"})
		if moved := slow.Get("data.moved.0.mean").Num - slow.Get("data.moved.0.before").Num; math.Abs(moved-45) > 5 {
			t.Errorf("latency moved by %v", moved)
		}

		servertest.HasPaths(t, f.JSON("get_overview", nil), paths{rowWith(fan): servertest.Absent, rowWith(link): servertest.Absent, "data.counts.componentNotOk": "1"})
		all := f.JSON("get_overview", object{"show": "all"})
		servertest.Contains(t, all.Get(rowWith(fan)).Raw, `"setAside":"acknowledged"`, "netops@example.com", "RMA 4411")
		servertest.HasPaths(t, all, paths{`data.attention.#(issue=="saturated").setAside`: "underOwnLimit"})
		servertest.HasPaths(t, f.JSON("get_problem", object{"problemId": link}), paths{"data.rule": set.Get("data.id").Str})
		ranking := f.JSON("check_health", object{"area": "interfaces", "deviceIds": p.SaturatedLink.Device.ID, "item": p.SaturatedLink.Name})
		servertest.HasPaths(t, ranking, paths{"data.0.issue": "ok", "data.0.rule": set.Get("data.id").Str})
		for _, tool := range []string{"check_health", "find_events"} {
			servertest.Contains(t, f.Text(tool, nil), "Set aside: 1 acknowledged, 1 under a raised limit.")
		}

		for _, cache := range []string{"samples", "learned"} {
			if err := os.RemoveAll(filepath.Join(k.folder, cache)); err != nil {
				t.Fatal(err)
			}
		}
		if err := estate.RemoveCopies(config.Folder(k.folder)); err != nil {
			t.Log(err) // A recording may be under way.
		}
		f = k.server(0, readOnly)
	}
}

func TestAProblemHasOneIDInEveryToolAndWindow(t *testing.T) {
	t.Parallel()
	k := startKeeping(t, demo.Options{Devices: 40})
	p, ids := k.tenant.Planted(), map[string]string{}
	ask := func(tool string, args object, table string) {
		for _, row := range k.server(0, nil).JSON(tool, args).Get(table).Array() {
			issue := rules.Named(rules.Issue(row.Get("issue").Str))
			if issue.Rule == nil || row.Get("id").Str == "" {
				continue
			}
			name := cmp.Or(row.Get("name").Str, strings.TrimSpace(cmp.Or(row.Get("device").Str, p.Outage.Devices[1].Name)+" "+row.Get("item").Str))
			key := fmt.Sprint(issue.Issue, " of ", name, " since ", cmp.Or(row.Get("since").Str, row.Get("start").Str))
			if row.Get("devices").Exists() || issue.Rule == rules.Silent && name == p.Outage.Devices[1].Name {
				key = "the outage"
			}
			if ids[key] = cmp.Or(ids[key], row.Get("id").Str); ids[key] != row.Get("id").Str {
				t.Errorf("%s %v gives %s the id %s, and not %s", tool, args, key, row.Get("id"), ids[key])
			}
		}
		k.wait(7 * time.Minute)
	}
	ask("inspect_device", object{"deviceId": p.Outage.Devices[1].ID, "lookback": "2d"}, "data.problems")
	for _, lookback := range []string{"1h", "3d", "15m"} {
		ask("get_overview", object{"lookback": lookback}, "data.attention")
		ask("check_health", object{"lookback": lookback, "area": "interfaces"}, `data.#(issue!="silent")#`)
		ask("find_events", object{"lookback": lookback, "limit": 100}, "data")
	}
	ask("get_overview", fromTo(p.Outage.From.Add(-time.Hour), p.Outage.From.Add(30*time.Minute)), "data.attention")
	ask("check_health", object{"lookback": "3d", "limit": 100}, "data")
	if distinct := slices.Compact(slices.Sorted(maps.Values(ids))); len(distinct) != len(ids) || len(ids) < 17 {
		t.Errorf("%d ids for %v", len(distinct), ids)
	}
}

func TestWhatCannotBeReadStaysAsItWas(t *testing.T) {
	t.Parallel()
	for name, blind := range map[string]func(*demo.Tenant){
		"silent": func(tenant *demo.Tenant) {
			tenant.Script(tenant.Planted().DownLink.Device.ID, silentFor("", demo.Span{From: tenant.Start().Add(5 * time.Minute)}))
		},
		"refused": func(tenant *demo.Tenant) { tenant.Inject(demo.Fault{Path: "/metrics/", Status: 403}) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			k := startKeeping(t, demo.Options{Devices: 40})
			before := k.server(0, nil).JSON("get_overview", nil)
			down, discards := idOf(t, before, "linkDown"), idOf(t, before, "linkDiscards")
			k.server(0, nil).Text("acknowledge", object{"problemIds": discards})
			blind(k.tenant)
			k.wait(3 * time.Hour)
			for _, lookback := range []string{"1h", "24h", "1h"} {
				now := k.server(0, nil).JSON("get_overview", object{"lookback": lookback})
				servertest.HasPaths(t, now, paths{rowWith(down) + ".since": before.Get(rowWith(down) + ".since").Str, rowWith(down) + ".until": servertest.Absent, "data.setAside.acknowledged": "1"})
				servertest.Contains(t, now.Get(rowWith(down)).Raw, "when last read")
			}
			servertest.HasPaths(t, k.server(0, nil).JSON("get_overview", object{"newSince": "170m"}), paths{rowWith(down): servertest.Absent})
		})
	}
}

func TestAnAcknowledgedProblemReturnsWhenItWorsensOrClears(t *testing.T) {
	t.Parallel()
	k := startKeeping(t, demo.Options{Devices: 40, Healthy: true})
	f, start := k.server(0, nil), k.tenant.Start()
	a := awkward{Fixture: f, t: t}
	port := a.link("lon-acc-sw-01", "GigabitEthernet1/0/1")
	k.tenant.Script(port, holding(demo.InErrors, demo.Span{From: start.Add(-time.Hour), To: start.Add(time.Hour)}, 10))
	k.tenant.Script(port, holding(demo.InErrors, demo.Span{From: start.Add(time.Hour), To: start.Add(3 * time.Hour)}, 80))
	id := idOf(t, f.JSON("get_overview", nil), "linkErrors")
	after := func(wait time.Duration) gjson.Result {
		k.wait(wait)
		return k.server(0, nil).JSON("get_overview", object{"newSince": "30m"}).Get(rowWith(id))
	}
	servertest.Contains(t, f.Text("acknowledge", object{"problemIds": id, "dryRun": true}), `"id":"`+id)
	idOf(t, f.JSON("get_overview", nil), "linkErrors")
	f.Text("acknowledge", object{"problemIds": id, "note": "new patch lead ordered"})
	if row := after(40 * time.Minute); row.Exists() {
		t.Errorf("it is shown: %s", row.Raw)
	}
	servertest.Contains(t, after(time.Hour).Raw, "worse than when acknowledged", "new patch lead")
	f.Text("acknowledge", object{"problemIds": id})
	servertest.Contains(t, after(95*time.Minute).Raw, `"until"`, "was acknowledged", "new patch lead")
	f.Fails("acknowledge", object{"problemIds": "p000000"}, fault.NotFound, "Nothing was changed")
	f.Fails("acknowledge", object{"problemIds": id, "until": "yesterday"}, fault.InvalidInput, "has passed")
}

func TestPlannedTimeIsNoDowntimeEvenInThePast(t *testing.T) {
	a := startAwkward(t, demo.Options{})
	span := a.lasting(20*time.Hour, 2*time.Hour)
	a.siteOutage("unreachable", "Dallas", span)
	lastDay := object{"lookback": "24h"}
	id := idOf(t, a.JSON("get_overview", lastDay), "wasUnreachable")
	// The work was agreed for an hour, and took two.
	rule := a.JSON("set_rule", object{"where": "location=Dallas", "mute": true, "from": span.From.UTC().Format(time.RFC3339), "until": "1h"}).Get("data.id").Str
	after := a.JSON("get_overview", lastDay)
	servertest.HasPaths(t, after, paths{"data.problems": "1", "data.setAside.planned": "1", "data.attention.0.devices": "8"})
	a.expectSince(after.Get("data.attention.0"), span.From.Add(time.Hour))
	a.expectFigure(a.ranked("reachability", "24h", "dal-fw-01", ""), "availability", 100*22/23.0, 0.02)
	servertest.HasPaths(t, a.JSON("list_rules", nil), paths{"data.rules.0.id": rule, "data.rules.0.items": "8", "data.rules.0.limit": "planned time"})
	a.Text("set_rule", object{"ruleId": rule, "remove": true})
	servertest.HasPaths(t, a.JSON("get_overview", lastDay), paths{"data.problems": "1", "data.attention.0.id": id, "data.setAside": servertest.Absent})

	// Muting the outage itself hides no later one.
	servertest.HasPaths(t, a.JSON("set_rule", object{"problemId": id, "mute": true}), paths{"data.limit": "planned time", "data.problems.0.effect": "planned"})
	a.siteOutage("unreachable", "Dallas", a.since(30*time.Minute))
	after = a.JSON("get_overview", lastDay)
	servertest.HasPaths(t, after, paths{"data.problems": "1", "data.setAside.planned": "1"})
	a.Fails("set_rule", object{"problemId": idOf(t, after, "unreachable"), "mute": true}, fault.InvalidInput, "would hide the next one")
}

func TestRulesLowerLimitsMuteAndRefuseSlips(t *testing.T) {
	a := startAwkward(t, demo.Options{})
	for _, device := range []string{"lon-fw-01", "fra-fw-01"} {
		a.Tenant.Script(a.id(device), holding(demo.CPU, a.since(2*time.Hour), 80))
	}
	wide := a.JSON("set_rule", object{"issue": "high cpu", "where": "deviceType=firewall", "threshold": 75.5})
	mute := a.JSON("set_rule", object{"issue": "highCpu", "deviceIds": "fra-fw-01", "threshold": 85}).Get("data.id").Str
	a.Tenant.Put("devices", object{"id": a.id("fra-fw-01"), "name": "renamed"})
	a = a.restarted()
	got := a.JSON("get_overview", nil)
	servertest.HasPaths(t, got, paths{"data.problems": "1", "data.attention.0.name": "lon-fw-01", "data.attention.0.rule": wide.Get("data.id").Str})
	servertest.Contains(t, got.Raw, "limit 75.5%")
	servertest.HasPaths(t, a.JSON("set_rule", object{"issue": "highCpu", "deviceIds": "renamed", "mute": true}), paths{"data.id": mute})

	a.Fails("set_rule", object{"issue": "saturated", "deviceIds": "lon-edge-rtr-01", "item": "WAN", "threshold": 95}, fault.NotFound, "matches nothing", "ge-0/0/")
	a.Fails("set_rule", object{"issue": "slow", "where": "location=Londn", "mute": true}, fault.NotFound, "London")
	a.Fails("set_rule", object{"issue": "saturated", "threshold": 0.95}, fault.InvalidInput, "from 1 to 100")
	a.Fails("set_rule", object{"mute": true}, fault.InvalidInput, "every problem")
	a.Fails("set_rule", object{"ruleId": "r00000", "remove": true}, fault.NotFound, "lumics_list_rules")

	path := wide.Get("data.file").Str
	text, _ := os.ReadFile(path)
	_ = os.WriteFile(path, append(text, "  - issue: slow\n    where: [nosuchfield=1]\n    mute: true\n  - {issue: slow, devices: [lon-fw-01, lon-fw-1], mute: true}\n"...), 0o600)
	servertest.Contains(t, a.Text("list_rules", nil), `lon-fw-1\", which is no device`)
	got = a.JSON("get_overview", nil)
	servertest.HasPaths(t, got, paths{"data.problems": "1"})
	servertest.Contains(t, got.Raw, fmt.Sprintf("line %d (", strings.Count(string(text), "\n")+1), "nosuchfield")
}

func TestAFindingAboutARecordIsNewOnceAndThenClears(t *testing.T) {
	t.Parallel()
	k := startKeeping(t, demo.Options{Devices: 40})
	p, news := k.tenant.Planted(), object{"newSince": "10m"}
	ask := func(args object) gjson.Result {
		k.wait(time.Hour)
		return k.server(0, nil).JSON("get_overview", args)
	}
	full, outdated := idOf(t, ask(nil), "subnetNearlyFull"), `data.attention.#(issue=="collectorOutdated")#`
	servertest.HasPaths(t, ask(news), paths{outdated + "|#": "0"})
	k.tenant.Put("collectors", object{"id": p.IdleCollector.ID, "version": "4.0.0"})
	k.tenant.Put("collectors", object{"id": p.OldCollector.ID, "version": "4.12.2"})
	servertest.HasPaths(t, ask(news), paths{outdated + "|0.name": p.IdleCollector.Name, outdated + "|0.within": "1 h", outdated + "|1.name": p.OldCollector.Name, outdated + "|1.detail": "no longer so"})
	servertest.HasPaths(t, ask(news), paths{outdated + "|#": "0"})
	f := k.server(0, nil)
	servertest.HasPaths(t, f.JSON("get_problem", object{"problemId": full}), paths{"data.name": p.NearlyFull.Name, "data.detail": "59 of 62 used"})
	f.Text("set_rule", object{"problemId": full, "mute": true})
	servertest.HasPaths(t, ask(nil), paths{rowWith(full): servertest.Absent, "data.setAside.muted": "1"})
}

func TestAProblemComesWithItsChartChangesAndPast(t *testing.T) {
	a := startAwkward(t, demo.Options{})
	fw, earlier := a.id("lon-fw-01"), a.lasting(9*day, time.Hour)
	a.Tenant.Script(fw, holding(demo.CPU, earlier, 97))
	a.Tenant.Script(fw, holding(demo.CPU, a.since(2*time.Hour), 97))
	a.Tenant.Put("devices", object{"id": fw, "updatedAt": a.since(130 * time.Minute).From.UTC()})
	text, result := a.Call("get_problem", object{"problemId": idOf(t, a.JSON("get_overview", nil), "highCpu")})
	got := gjson.Parse(text)
	servertest.HasPaths(t, got, paths{"data.cause": servertest.Absent, "data.changesBefore.#": "1", "data.earlier30Days.#": "1"})
	if a.expectSince(got.Get("data.earlier30Days.0"), earlier.From); len(result.Content) != 2 {
		t.Errorf("no chart: %v", result.Content)
	}
	a.Fails("get_problem", object{"problemId": "p000000"}, fault.NotFound, "lumics_get_overview")
}

func TestAnExportNamesEveryDeviceOfAnOutage(t *testing.T) {
	a := startAwkward(t, demo.Options{})
	a.siteOutage("silent", "Dallas", a.since(time.Hour))
	text, _ := os.ReadFile(a.JSON("export_data", object{"tool": "get_overview", "format": "json"}).Get("data.path").Str)
	for _, d := range a.devices("location", "Dallas") {
		servertest.Contains(t, string(text), d.Name)
	}
}

func TestADamagedFileOfProblemsHidesNothingAndIsLeftAlone(t *testing.T) {
	t.Parallel()
	k := startKeeping(t, demo.Options{Devices: 40})
	before := k.server(0, nil).JSON("get_overview", nil)
	files, _ := filepath.Glob(filepath.Join(k.folder, "problems", "*.db"))
	database.CloseUnder(filepath.Join(k.folder, "problems"))
	_ = os.WriteFile(files[0], []byte(strings.Repeat("not a database", 500)), 0o600)
	after := k.server(0, nil).JSON("get_overview", nil)
	servertest.HasPaths(t, after, paths{"data.attention": before.Get("data.attention").Raw})
	servertest.Contains(t, after.Raw, "Problems are not being remembered", filepath.Base(files[0]))
	k.server(0, nil).Fails("acknowledge", object{"problemIds": idOf(t, after, "linkDown")}, fault.NotConfigured, "left as it was")
}

func TestAVeryShortWindowMissesNothing(t *testing.T) {
	t.Parallel()
	f := servertest.Start(t, servertest.Options{Demo: demo.Options{Devices: 40}})
	want := troubles(servertest.Start(t, servertest.Options{Tenant: f.Tenant}).JSON("check_health", object{"lookback": "20m"}))
	for _, lookback := range []string{"1m", "5m", "10m"} {
		if got := troubles(f.JSON("check_health", object{"lookback": lookback})); !slices.Equal(got, want) || len(got) < 12 {
			t.Errorf("%s has %q, want %q", lookback, got, want)
		}
	}
}
