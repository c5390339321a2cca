package tools_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/config"
	"github.com/lumics-mcp/lumics-mcp/internal/demo"
	"github.com/lumics-mcp/lumics-mcp/internal/testing/servertest"
)

var causeSeeds = flag.Int("cause-seeds", 1, "how many seeds TestNoCauseIsNamedWrongly runs")

// scene is a healthy estate whose devices are polled out of step, and an outage's span in it.
type scene struct {
	awkward
	span demo.Span
}

func (s scene) darken(devices []demo.Ref) {
	for _, d := range devices {
		cutOff(s.Tenant, d.ID, s.span)
	}
}

func (s scene) reboot(devices []demo.Ref) {
	for _, d := range devices {
		if !s.span.To.IsZero() {
			s.Tenant.Script(d.ID, demo.Story{Reboots: []time.Time{s.span.To.Add(-2 * time.Minute)}})
		}
	}
}

// drop takes a link down from some time before the outage, until its end.
func (s scene) drop(device, link string, before time.Duration) {
	s.Tenant.Script(s.link(device, link), downFor(demo.Span{From: s.span.From.Add(-before), To: s.span.To}))
}

func (s scene) site(name string) []demo.Ref { return s.devices("location", name) }

// share has London's collector poll Singapore too.
func (s scene) share() []demo.Ref {
	records := s.Tenant.Records("devices")
	london := records[slices.IndexFunc(records, func(d object) bool { return d["location"] == "London" })]
	for _, d := range s.site("Singapore") {
		s.Tenant.Put("devices", object{"id": d.ID, "collector": london["collector"]})
	}
	return slices.Concat(s.site("London"), s.site("Singapore"))
}

func (s scene) silence(devices []demo.Ref) {
	for _, d := range devices {
		s.Tenant.Script(d.ID, silentFor("", s.span))
	}
}

func TestNoCauseIsNamedWrongly(t *testing.T) {
	t.Parallel()
	const router, wan, early = "lon-edge-rtr-01", "ge-0/0/1", 8 * time.Minute
	// over and lasting are the causes of an outage that has ended, and of one that has not.
	for name, c := range map[string]struct {
		plant         func(scene)
		over, lasting string
	}{
		"power": {func(s scene) { s.darken(s.site("London")); s.reboot(s.site("London")[2:]) }, "power", ""},
		"WAN":   {func(s scene) { s.darken(s.site("London")); s.drop(router, wan, early) }, "WAN link " + router, "WAN link " + router},
		"WAN, and a switch that happens to reboot": {func(s scene) {
			s.darken(s.site("London"))
			s.drop(router, wan, early)
			s.reboot(s.devices("name", "lon-acc-sw-01"))
		}, "WAN link " + router, "WAN link " + router},
		"collector":                       {func(s scene) { s.silence(s.share()) }, "collector lon-collector-01", "collector lon-collector-01"},
		"collector, as a WAN link falls":  {func(s scene) { s.silence(s.share()); s.drop(router, wan, early) }, "collector", "collector"},
		"power, which takes the WAN link": {func(s scene) { s.darken(s.site("London")); s.reboot(s.site("London")); s.drop(router, wan, 0) }, "power", ""},
		"no evidence":                     {func(s scene) { s.darken(s.site("London")) }, "", ""},
		"a desk's port falls first":       {func(s scene) { s.darken(s.site("London")); s.drop("lon-acc-sw-01", "GigabitEthernet1/0/1", early) }, "", ""},
		"another site's WAN link falls":   {func(s scene) { s.darken(s.site("London")); s.drop("fra-edge-rtr-01", wan, early) }, "", ""},
		"a WAN link that was long down":   {func(s scene) { s.darken(s.site("London")); s.drop(router, wan, 3*time.Hour) }, "", ""},
		"a WAN link that came back before": {func(s scene) {
			s.darken(s.site("London"))
			s.Tenant.Script(s.link(router, wan), downFor(demo.Span{From: s.span.From.Add(-14 * time.Minute), To: s.span.From.Add(-6 * time.Minute)}))
		}, "", ""},
		"two devices, and a WAN link": {func(s scene) { s.darken(s.site("London")[6:8]); s.drop(router, wan, early) }, "", ""},
		"two devices reboot together": {func(s scene) { s.darken(s.site("London")[:2]); s.reboot(s.site("London")[:2]) }, "", ""},
		"switches are upgraded": {func(s scene) {
			switches := slices.DeleteFunc(s.devices("deviceType", "switch"), func(d demo.Ref) bool { return !slices.Contains(s.site("London"), d) })
			s.darken(switches)
			s.reboot(switches)
		}, "", ""},
		"some of a collector's devices": {func(s scene) { s.silence(s.share()[3:]) }, "", ""},
		"Lumics itself stops": {func(s scene) {
			s.silence(slices.Concat(s.share(), s.site("Dallas"), s.site("Chicago"), s.site("Frankfurt")))
		}, "", ""},
	} {
		for seed := range 2 * *causeSeeds {
			t.Run(fmt.Sprint(name, "/", seed), func(t *testing.T) {
				t.Parallel()
				f := servertest.Start(t, servertest.Options{Demo: demo.Options{Healthy: true, Devices: 80, Seed: uint64(seed)}, Settings: config.Values{"READ_ONLY": "on"}})
				random := rand.New(rand.NewPCG(uint64(seed), uint64(len(name))))
				s, want := scene{awkward{Fixture: f, t: t}, demo.Span{From: f.Tenant.Start().Add(-2*time.Hour - time.Duration(random.IntN(36000))*time.Second)}}, c.lasting
				if seed%2 == 0 {
					s.span.To, want = s.span.From.Add(time.Duration(30+random.IntN(60))*time.Minute), c.over
				}
				c.plant(s)
				events := f.JSON("find_events", object{"where": "location=London"})
				got := f.JSON("get_problem", object{"problemId": events.Get("data.#(devices>1).id").Str}).Get("data")
				cause := got.Get("cause").Str
				if !strings.Contains(cause, want) || want == "" && cause != "" || cause != "" && (!strings.HasPrefix(cause, "likely") || got.Get("evidence").Str == "") {
					t.Errorf("want the cause %q: %.1500s", want, got.Raw)
				}
				if first := got.Get("devices.0"); strings.HasPrefix(want, "WAN") && (first.Get("item").Str != wan || events.Get("total").Int() != 1) {
					t.Errorf("the link does not lead: %s\n%s", first.Raw, events.Raw)
				}
			})
		}
	}
}

func TestALargeOutageTakesAFewRequestsHoweverItLiesInTheRollUps(t *testing.T) {
	t.Parallel()
	for _, length := range []time.Duration{45 * time.Minute, 3 * time.Hour} {
		f := servertest.Start(t, servertest.Options{Demo: demo.Options{Devices: 300, Healthy: true}})
		from := f.Tenant.Start().Add(-30 * time.Hour)
		s := scene{awkward{Fixture: f, t: t}, demo.Span{From: from, To: from.Add(length)}}
		s.silence(s.site("Dallas"))
		s.reboot(s.site("Dallas")[10:])
		got := f.JSON("get_problem", object{"problemId": "Dallas"})
		if servertest.HasPaths(t, got, paths{"complete": "true", "data.cause": "likely a loss of power in Dallas"}); len(devicesIn(got.Get("data.devices"))) != 60 {
			t.Errorf("not all 60 are in %s", got.Raw)
		}
		if singly := slices.DeleteFunc(f.Tenant.Requests(), func(r demo.Request) bool { return !strings.Contains(r.Path, deviceRoutes) }); len(singly) > 30 {
			t.Errorf("an outage of %s took %d requests of single devices", length, len(singly))
		}
	}
}
