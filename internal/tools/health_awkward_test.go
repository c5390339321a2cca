package tools_test

import (
	"math"
	"slices"
	"testing"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/demo"
	"github.com/lumics-mcp/lumics-mcp/internal/testing/servertest"
)

func TestALinkDownForFortyDaysIsUnusedAndSaidToBe(t *testing.T) {
	underEachBehaviour(t, func(t *testing.T, behaviour demo.Behaviour) {
		for days, want := range map[time.Duration]paths{20: {"issue": "linkDown"}, 40: {"issue": "ok", "detail": "down for over 30 days"}} {
			f := servertest.Start(t, servertest.Options{Demo: demo.Options{Devices: 40, Behaviour: behaviour}})
			link := f.Tenant.Planted().BusyLink
			f.Tenant.Script(link.ID, demo.Story{Down: []demo.Span{{From: f.Tenant.Start().Add(-days * 24 * time.Hour)}}})
			result := f.JSON("check_health", object{"area": "interfaces", "deviceIds": link.Device.Name, "limit": 100})
			servertest.HasPaths(t, result.Get(`data.#(item=="`+link.Name+`")`), want)
		}
	})
}

func TestAWrongSpeedIsNotASaturatedLinkOrAWrongUnit(t *testing.T) {
	t.Parallel()
	f := servertest.Start(t, servertest.Options{Demo: demo.Options{Devices: 40}})
	p := f.Tenant.Planted()
	kind, _ := f.Tenant.InterfaceType()
	f.Tenant.Put(kind, object{"id": p.BusyLink.ID, "ifHighSpeed": 1000})
	result := f.JSON("check_health", nil)
	expectListed(t, result, `data.#(issue=="saturated")#.device`, p.SaturatedLink.Device.Name)
	servertest.Contains(t, result.Raw, `"complete":false`, "the utilisation of "+p.BusyLink.Device.Name+" "+p.BusyLink.Name)
}

func TestCountersSurviveRestartsAndMissedPolls(t *testing.T) {
	t.Parallel()
	for name, story := range map[string]func(now time.Time) demo.Story{
		"restart": func(now time.Time) demo.Story { return demo.Story{Reboots: []time.Time{now.Add(-30 * time.Minute)}} },
		"two restarts": func(now time.Time) demo.Story {
			return demo.Story{Reboots: []time.Time{now.Add(-65 * time.Minute), now.Add(-30 * time.Minute)}}
		},
		"missed polls": func(now time.Time) demo.Story {
			return demo.Story{Gaps: []demo.Span{{From: now.Add(-2 * time.Hour), To: now.Add(-30 * time.Minute)}}}
		},
	} {
		for _, omitted := range []bool{false, true} {
			f := servertest.Start(t, servertest.Options{Demo: demo.Options{Devices: 40, Behaviour: demo.Behaviour{Octets: demo.OctetCounter, SummariesOmitComponents: omitted}}})
			link := f.Tenant.Planted().SaturatedLink
			f.Tenant.Script(link.Device.ID, story(f.Tenant.Start()))
			result := f.JSON("check_health", object{"sortBy": "utilisation", "limit": 1})
			if result.Get("data.0.device").Str != link.Device.Name || math.Abs(result.Get("data.0.utilisation").Num-96) > 3 || !result.Get("complete").Bool() {
				t.Errorf("%s: want 96%% on %s: %s", name, link.Device.Name, result.Raw)
			}
		}
	}
}

func TestRestartedCountersRaiseNothingButTheReboots(t *testing.T) {
	t.Parallel()
	f := servertest.Start(t, servertest.Options{Demo: demo.Options{Devices: 40, Healthy: true, Behaviour: demo.Behaviour{Octets: demo.OctetCounter}}})
	for _, device := range f.Tenant.Records("devices") {
		f.Tenant.Script(device["id"].(string), demo.Story{Booted: f.Tenant.Start().Add(-20 * time.Hour), Reboots: []time.Time{f.Tenant.Start().Add(-30 * time.Minute)}})
	}
	result := f.JSON("check_health", nil)
	servertest.HasPaths(t, result, paths{`data.#(issue!="rebooted")`: servertest.Absent, "data.0.issue": "rebooted", "complete": "true"})
}

func TestLinksAreJudgedWithoutTheirRecords(t *testing.T) {
	t.Parallel()
	f := servertest.Start(t, servertest.Options{Demo: demo.Options{Devices: 40}})
	kind, _ := f.Tenant.InterfaceType()
	f.Tenant.Inject(demo.Fault{Path: "/component/" + kind, Status: 500})
	result, down := f.JSON("check_health", nil), f.Tenant.Planted().DownLink
	servertest.Contains(t, result.Raw, `"complete":false`, "Missing: the records of", "Not judged: whether links are saturated")
	if !slices.Contains(troubles(result), "linkDown "+down.Device.Name+" "+down.Name) {
		t.Errorf("the link that is down is missing: %s", result.Raw)
	}
}

func TestARankingPagesToItsEnd(t *testing.T) {
	t.Parallel()
	f := servertest.Start(t, servertest.Options{Demo: demo.Options{Devices: 40}})
	page := func(offset int) object { return object{"area": "storage", "offset": offset, "limit": 15} }
	servertest.HasPaths(t, f.JSON("check_health", page(0)), paths{"total": "18", "data.#": "15", "nextOffset": "15"})
	servertest.HasPaths(t, f.JSON("check_health", page(15)), paths{"total": "18", "data.#": "3", "data.0.issue": "ok"})
	servertest.Contains(t, f.Text("check_health", page(99)), "past the last of 18")
	f.Fails("check_health", page(-1), fault.InvalidInput, "offset")
}
