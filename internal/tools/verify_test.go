package tools_test

import (
	"cmp"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/change"
	"github.com/lumics-mcp/lumics-mcp/internal/config"
	"github.com/lumics-mcp/lumics-mcp/internal/demo"
	"github.com/lumics-mcp/lumics-mcp/internal/testing/servertest"
)

var verifyNights = flag.Int("nights", 3, "how many seeded harmless nights verify_change is tried on")

// night is a healthy tenant after some work, on a clock that a test can move.
type night struct {
	*servertest.Fixture
	options  servertest.Options
	t        *testing.T
	from, to time.Time
	ahead    *atomic.Int64
}

// newNight has work of some length, which ended a while ago.
func newNight(t *testing.T, options demo.Options, now time.Time, length, ago time.Duration) night {
	clock, ahead := servertest.ClockFrom(now), new(atomic.Int64)
	options.Healthy, options.Devices = true, cmp.Or(options.Devices, 45)
	options.Now = func() time.Time { return clock().Add(time.Duration(ahead.Load())) }
	tenant := demo.New(options)
	server := servertest.Options{Tenant: tenant, Settings: openGates.With(config.Values{"CONFIG_DIR": t.TempDir(), "BASE_URL": servertest.Listen(t, tenant)})}
	return night{servertest.Start(t, server), server, t, now.Add(-ago - length), now.Add(-ago), ahead}
}

func usualNight(t *testing.T, behaviour demo.Behaviour) night {
	return newNight(t, demo.Options{Behaviour: behaviour}, servertest.UsualStart(), 67*time.Minute, 2*time.Hour)
}

func (n night) id(name string) string {
	for _, device := range n.Tenant.Records("devices") {
		if device["name"] == name {
			return device["id"].(string)
		}
	}
	n.t.Fatalf("there is no %s", name)
	return ""
}

// part scripts a device's nth component of a kind, or with "" its nth port. It returns "device component".
func (n night) part(device, kind string, nth int, story demo.Story) string {
	ports, _ := n.Tenant.InterfaceType()
	ref := n.Tenant.Components(n.id(device), cmp.Or(kind, ports))[nth]
	n.Tenant.Script(ref.ID, story)
	return device + " " + ref.Name
}

func (n night) device(name string, story demo.Story) string {
	n.Tenant.Script(n.id(name), story)
	return name
}

// during is halfway through the work, and since is the time from then on.
func (n night) during() time.Time  { return n.from.Add(n.to.Sub(n.from) / 2) }
func (n night) since() []demo.Span { return []demo.Span{{From: n.during()}} }

func (n night) verify(args object) gjson.Result {
	n.t.Helper()
	return n.JSON("verify_change", withArgs(object{"from": record.Stamp(n.from), "to": record.Stamp(n.to), "show": "all", "limit": 200}, args))
}

func heldFrom(from time.Time, value float64, metrics ...string) (story demo.Story) {
	for _, metric := range metrics {
		story.Spikes = append(story.Spikes, demo.Spike{Metric: metric, From: from, Value: value})
	}
	return story
}

func raisedFrom(from time.Time, metric string, by float64) demo.Story {
	return demo.Story{Shifts: []demo.Shift{{Metric: metric, From: from, By: by}}}
}

// expectVerdict checks the verdict, and that the differences are exactly some "result issue device component".
func expectVerdict(t *testing.T, answer gjson.Result, verdict string, want ...string) {
	t.Helper()
	var got []string
	for _, row := range answer.Get("data.differences").Array() {
		got = append(got, strings.TrimSpace(strings.Join([]string{row.Get("result").Str, row.Get("issue").Str, row.Get("device").Str, row.Get("item").Str}, " ")))
	}
	slices.Sort(got)
	slices.Sort(want)
	complete := answer.Get("complete").Bool()
	if answer.Get("data.verdict").Str != verdict || !slices.Equal(got, want) || verdict != "fail" && complete != (verdict == "pass") {
		t.Errorf("want %s with\n%s\ngot\n%s\nin %s", verdict, strings.Join(want, "\n"), strings.Join(got, "\n"), answer.Raw)
	}
}

// plantHarm gives each kind of harm a device of its own from a time on, and returns "issue device component" for each.
func (n night) plantHarm(at time.Time) []string {
	on := []demo.Span{{From: at}}
	return []string{
		"linkDown " + n.part("dal-core-sw-01", "", 1, demo.Story{Down: on}),
		"shut " + n.part("dal-edge-rtr-01", "", 4, demo.Story{Shut: on}),
		"trafficStopped " + n.part("dal-fw-01", "", 1, heldFrom(at, 0, demo.InOctets, demo.OutOctets)),
		"trafficFell " + n.part("chi-fw-01", "", 0, heldFrom(at, 8e5, demo.OutOctets)),
		"moreErrors " + n.part("chi-core-sw-01", "", 2, heldFrom(at, 0.3, demo.InErrors)),
		"moreDiscards " + n.part("chi-acc-sw-01", "", 0, heldFrom(at, 1, demo.OutDiscards)),
		"componentNotOk " + n.part("fra-core-sw-01", demo.Fans, 0, demo.Story{Down: on}),
		"vanished " + n.part("fra-acc-sw-01", demo.Fans, 1, demo.Story{Halts: []demo.Halt{{Span: on[0], State: demo.FanNotPresent}}}),
		"vanished " + n.part("fra-edge-rtr-01", "", 2, demo.Story{Gaps: on}),
		"vanished " + n.part("fra-db-srv-01", demo.Volumes, 1, demo.Story{Gaps: on}),
		"silent " + n.device("lon-ups-01", demo.Story{Gaps: on}),
		"unreachable " + n.device("sin-ap-01", demo.NoReply(on[0])),
		"slower " + n.device("lon-edge-rtr-01", raisedFrom(at, demo.RoundTrip, 25)),
		"moreLoss " + n.device("lon-fw-01", heldFrom(at, 6.67, demo.PacketLoss)),
		"httpDown " + n.part("sin-app-srv-01", demo.Endpoints, 0, demo.Story{Down: on}),
		"highCpu " + n.device("sin-core-sw-01", heldFrom(at, 97, demo.CPU)),
	}
}

func each(result string, differences ...string) (all []string) {
	for _, d := range differences {
		all = append(all, result+" "+d)
	}
	return all
}

var verifyTenants = map[string]demo.Behaviour{
	"usual": {}, "otherwise": demo.Otherwise(), "barest": demo.Barest(),
	"counters": {Octets: demo.OctetCounter, SamplesLateBy: 3 * time.Minute, Keeps: demo.Retention{Polls: 20 * time.Hour, FiveMinutes: 20 * time.Hour}},
}

func TestVerifyFindsEveryPlantedHarm(t *testing.T) {
	t.Parallel()
	for name, behaviour := range verifyTenants {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			n := usualNight(t, behaviour)
			want := each("harm", append(n.plantHarm(n.during()), "rebooted "+n.device("lon-ap-01", demo.Story{Reboots: []time.Time{n.during()}}))...)
			expectVerdict(t, n.verify(nil), "fail", want...)
			// A few devices are read by their own routes.
			few := slices.DeleteFunc(want, func(d string) bool { return !strings.Contains(d, " chi-") && !strings.Contains(d, " fra-acc-") })
			expectVerdict(t, n.verify(object{"deviceIds": "chi-fw-01,chi-core-sw-01,chi-acc-sw-01,fra-acc-sw-01"}), "fail", few...)
		})
	}
}

func TestVerifyPassesWhatWasWrongBefore(t *testing.T) {
	t.Parallel()
	// What began just before is still listed, in case the work's start was given late.
	for earlier, listed := range map[time.Duration]int{25 * time.Minute: 17, 50 * time.Minute: -1, 5 * time.Hour: 0} {
		n := usualNight(t, demo.Behaviour{})
		n.plantHarm(n.from.Add(-earlier))
		n.device("lon-ap-01", demo.Story{Reboots: []time.Time{n.from.Add(-earlier)}})
		answer := n.verify(object{"show": "active"})
		servertest.HasPaths(t, answer, paths{"data.verdict": "pass", "complete": "true", `data.differences.#(result!="before")`: servertest.Absent})
		if listed >= 0 {
			servertest.HasPaths(t, answer, paths{"data.differences.#": fmt.Sprint(listed)})
		}
	}
}

func TestVerifyPassesWhatIsExpectedAndNoMore(t *testing.T) {
	t.Parallel()
	n := usualNight(t, demo.Behaviour{})
	dallas := object{"where": "location=Dallas"}
	meant := each("expected",
		"shut "+n.part("dal-edge-rtr-01", "", 4, demo.Story{Shut: n.since()}),
		"silent "+n.device("dal-ups-01", demo.Story{Gaps: n.since()}),
		"rebooted "+n.device("dal-fw-01", demo.Story{Reboots: []time.Time{n.during()}}))
	dallas["expect"] = []string{"Reboot", "DAL-UPS-01", "dal-edge-rtr-01:ge-0/0/1", "dal-ap-01:reboot"}
	answer := n.verify(dallas)
	expectVerdict(t, answer, "pass", meant...)
	servertest.Contains(t, answer.Raw, "Expected, and not seen: dal-ap-01:reboot.")
}

func TestVerifyFailsWhatExpectDoesNotCover(t *testing.T) {
	t.Parallel()
	n := usualNight(t, demo.Behaviour{})
	want := []string{
		"expected linkDown " + n.part("chi-edge-rtr-01", "", 4, demo.Story{Down: n.since()}),
		"harm linkDown " + n.part("chi-edge-rtr-01", "", 5, demo.Story{Down: n.since()}),
		"expected rebooted " + n.device("chi-fw-01", demo.Story{Reboots: []time.Time{n.during(), n.to.Add(time.Hour)}}),
		"harm rebooted chi-fw-01",
	}
	expectVerdict(t, n.verify(object{"deviceIds": "chi-edge-rtr-01,chi-fw-01", "expect": []string{"reboot", "chi-edge-rtr-01:WAN circuit 1"}}), "fail", want...)
}

func TestVerifyNamesWhereTrafficMoved(t *testing.T) {
	t.Parallel()
	n := usualNight(t, demo.Behaviour{})
	carrying := func(before, after float64) demo.Story {
		return demo.Story{Spikes: []demo.Spike{{Metric: demo.InOctets, Value: before}, {Metric: demo.InOctets, From: n.during(), Value: after}}}
	}
	off, onto := n.part("dal-edge-rtr-01", "", 4, carrying(25e6, 5e6)), n.part("dal-edge-rtr-01", "", 5, carrying(1e6, 21e6))
	answer := n.verify(object{"deviceIds": "dal-edge-rtr-01"})
	expectVerdict(t, answer, "fail", "harm trafficMoved "+off, "noted trafficRose "+onto)
	servertest.Contains(t, answer.Raw, "in 40 Mbit/s, usually at least 200 Mbit/s; about as much more is on "+onto)
}

func TestVerifyPassesWhatIsOverOrDaily(t *testing.T) {
	t.Parallel()
	n := usualNight(t, demo.Behaviour{})
	var backups demo.Story
	for day := range 9 {
		end := n.Now().AddDate(0, 0, -day).Add(time.Hour)
		backups.Spikes = append(backups.Spikes, demo.Spike{Metric: demo.InOctets, From: end.Add(-100 * time.Minute), To: end, Value: 120e6})
	}
	n.part("dal-core-sw-01", "", 0, demo.Story{Down: []demo.Span{{From: n.during(), To: n.to}}})
	n.device("dal-ap-01", demo.Story{Gaps: []demo.Span{{From: n.from, To: n.to}}})
	want := []string{
		"usual saturated " + n.part("dal-edge-rtr-01", "", 4, backups),
		"cleared linkWasDown " + n.part("dal-fw-01", "", 0, demo.Story{Down: []demo.Span{{From: n.during(), To: n.to.Add(40 * time.Minute)}}}),
		"cleared slower " + n.device("dal-ups-01", demo.Story{Shifts: []demo.Shift{{Metric: demo.RoundTrip, From: n.during(), To: n.Now().Add(-20 * time.Minute), By: 80}}}),
	}
	expectVerdict(t, n.verify(object{"where": "location=Dallas"}), "pass", want...)
}

func TestVerifyIsUnknownWithTooFewSamples(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		behaviour demo.Behaviour
		ago       time.Duration
		verdict   string
	}{{ago: 0, verdict: "unknown"}, {ago: 9 * time.Minute, verdict: "unknown"}, {ago: 20 * time.Minute, verdict: "pass"}, {demo.Behaviour{PollEvery: 15 * time.Minute}, 20 * time.Minute, "unknown"}} {
		n := newNight(t, demo.Options{Behaviour: c.behaviour, Devices: 10}, servertest.UsualStart(), time.Hour, c.ago)
		expectVerdict(t, n.verify(nil), c.verdict)
	}
	// Summaries of whole hours still hold the work.
	n := newNight(t, demo.Options{Behaviour: demo.Otherwise(), Devices: 10}, time.Date(2026, 7, 15, 14, 50, 0, 0, time.UTC), 5*time.Minute, 20*time.Minute)
	answer := n.verify(nil)
	expectVerdict(t, answer, "unknown")
	servertest.Contains(t, answer.Raw, "Ask again from 2026-07-15T15:30:00Z")
}

func TestVerifyIsUnknownWhenSamplesCannotBeRead(t *testing.T) {
	t.Parallel()
	n := newNight(t, demo.Options{Devices: 10}, servertest.UsualStart(), time.Hour, time.Hour)
	n.Tenant.Inject(demo.Fault{Path: "metrics", Status: 403})
	expectVerdict(t, n.verify(nil), "unknown")
}

func TestVerifyIgnoresAcknowledgementsAndMutes(t *testing.T) {
	t.Parallel()
	n := usualNight(t, demo.Behaviour{})
	want := each("harm",
		"linkDown "+n.part("dal-core-sw-01", "", 1, demo.Story{Down: n.since()}),
		"linkDown "+n.part("dal-fw-01", "", 1, demo.Story{Down: []demo.Span{{From: n.from.Add(5 * time.Minute)}}}),
		"silent "+n.device("dal-ap-01", demo.Story{Gaps: []demo.Span{{From: n.to.Add(-10 * time.Minute)}}}))
	n.Text("check_health", object{"deviceIds": "dal-core-sw-01"})
	n.Text("acknowledge", object{"problemIds": "dal-core-sw-01"})
	n.Text("set_rule", object{"deviceIds": "dal-fw-01", "mute": true})
	n.Text("set_rule", object{"deviceIds": "dal-ap-01", "mute": true, "from": record.Stamp(n.from), "until": record.Stamp(n.Now().Add(time.Hour))})
	expectVerdict(t, n.verify(object{"deviceIds": "dal-core-sw-01,dal-fw-01,dal-ap-01"}), "fail", want...)
}

func (n night) wait(length time.Duration) { n.ahead.Add(int64(length)) }

func TestVerifyAMaintenanceWindow(t *testing.T) {
	t.Parallel()
	n := usualNight(t, demo.Behaviour{})
	began := n.Now()
	started := n.JSON("schedule_maintenance", confirmed(object{"where": "location=Dallas", "duration": "3h"}))
	id := started.Get("changeId").Str
	byID := object{"changeId": id, "show": "all"}
	servertest.Contains(t, started.Raw, "lumics_verify_change with changeId "+id)
	on := []demo.Span{{From: began.Add(time.Hour)}}
	want := each("harm",
		"shut "+n.part("dal-edge-rtr-01", "", 4, demo.Story{Shut: on}),
		"moreErrors "+n.part("dal-core-sw-01", "", 1, heldFrom(on[0].From, 0.3, demo.InErrors)),
		"rebooted "+n.device("dal-fw-01", demo.Story{Reboots: []time.Time{on[0].From}}),
		"silent "+n.device("dal-ap-01", demo.Story{Gaps: on}))

	n.wait(2 * time.Hour)
	expectVerdict(t, n.JSON("verify_change", object{"changeId": id}), "unknown", "unknown paused dal-edge-rtr-01, dal-fw-01, dal-core-sw-01 and 6 more")
	ended := n.JSON("undo_change", confirmed(object{"changeId": id}))
	servertest.Contains(t, ended.Raw, "lumics_verify_change with changeId "+id)
	n.wait(time.Minute)
	if verdict := n.JSON("verify_change", object{"changeId": id, "deviceIds": "dal-ap-01,dal-ups-01"}).Get("data.verdict").Str; verdict != "unknown" {
		t.Errorf("a minute after its end, it is %s", verdict)
	}

	n.wait(30 * time.Minute)
	expectVerdict(t, n.JSON("verify_change", byID), "fail", want...)
	expectVerdict(t, n.JSON("verify_change", object{"changeId": ended.Get("changeId").Str, "deviceIds": "dal-ups-01"}), "pass")
	// The work itself began well into its window.
	n.from, n.to = began.Add(50*time.Minute), began.Add(2*time.Hour)
	expectVerdict(t, n.verify(object{"where": "location=Dallas"}), "fail", want...)
}

func TestVerifyAWindowThatEndedOnTime(t *testing.T) {
	t.Parallel()
	n := usualNight(t, demo.Behaviour{})
	id := n.JSON("schedule_maintenance", confirmed(object{"deviceIds": "dal-fw-01", "duration": "1h"})).Get("changeId").Str
	down := n.part("dal-fw-01", "", 1, demo.Story{Down: []demo.Span{{From: n.Now().Add(10 * time.Minute)}}})
	n.wait(time.Hour + time.Second)
	n.options.Tending = true
	later := servertest.Start(t, n.options)
	eventually(t, "the window is closed", func() bool {
		open, _ := change.OpenWindows(config.Folder(n.options.Settings["CONFIG_DIR"]), n.Now)
		return open == nil
	})
	n.wait(20 * time.Minute)
	expectVerdict(t, later.JSON("verify_change", object{"changeId": id}), "fail", "harm linkDown "+down)
}

func TestVerifyDoubtsASilenceThatMayHaveBeenAPause(t *testing.T) {
	t.Parallel()
	n := usualNight(t, demo.Behaviour{})
	// Both were put in maintenance by hand two hours early, which nothing here saw.
	paused := n.from.Add(-2 * time.Hour)
	n.device("dal-ap-01", demo.Story{Gaps: []demo.Span{{From: paused}}})
	n.device("dal-fw-01", demo.Story{Gaps: []demo.Span{{From: paused, To: n.to}}})
	n.device("dal-fw-01", raisedFrom(n.during(), demo.RoundTrip, 25))
	for _, name := range []string{"dal-ap-01", "dal-fw-01"} {
		n.Tenant.Put("devices", object{"id": n.id(name), "updatedAt": record.Stamp(n.to)})
	}
	expectVerdict(t, n.verify(object{"deviceIds": "dal-ap-01"}), "unknown", "unknown silent dal-ap-01", "noted recordChanged dal-ap-01")
	answer := n.verify(object{"deviceIds": "dal-fw-01"})
	expectVerdict(t, answer, "fail", "harm slower dal-fw-01", "noted recordChanged dal-fw-01")
	servertest.Contains(t, answer.Raw, "Silent just before the work")
}

func TestVerifyJudgesChangedRecords(t *testing.T) {
	t.Parallel()
	n := usualNight(t, demo.Behaviour{})
	// The look is another process's, as that of a sync.
	servertest.Start(t, n.options).Text("diff_inventory", object{"kind": "device"})
	n.wait(time.Minute)
	n.from, n.to = n.Now(), n.Now().Add(10*time.Minute)
	n.wait(5 * time.Minute)
	edit := func(name, field, value string) {
		n.Tenant.Put("devices", object{"id": n.id(name), field: value, "updatedAt": record.Stamp(n.Now())})
	}
	edit("dal-fw-01", "ipAddress", "10.1.0.200")
	edit("dal-core-sw-01", "version", "17.12.1")
	edit("chi-fw-01", "ipAddress", "10.2.0.200")
	n.Tenant.Remove("devices", n.id("dal-ups-01"))
	n.Tenant.Remove("devices", n.id("chi-ups-01"))
	n.wait(time.Hour)
	answer := n.verify(object{"where": "location=Dallas"})
	expectVerdict(t, answer, "fail", "harm recordChanged dal-fw-01", "noted recordChanged dal-core-sw-01", "harm recordChanged dal-ups-01")
	servertest.Contains(t, answer.Raw, "version from 17.9.5 to 17.12.1")
}

func TestVerifyRefusesWhatTimesNoWork(t *testing.T) {
	t.Parallel()
	n := newNight(t, demo.Options{Devices: 10}, servertest.UsualStart(), time.Hour, time.Hour)
	later := n.JSON("schedule_maintenance", confirmed(object{"deviceIds": "dal-core-sw-01", "from": "now+2h", "duration": "1h"})).Get("changeId").Str
	edit := n.JSON("update_device", object{"deviceId": "dal-core-sw-01", "description": "new"}).Get("changeId").Str
	n.Fails("verify_change", nil, fault.InvalidInput, "Give from and to")
	n.Fails("verify_change", object{"from": "now+1h", "to": "now+2h"}, fault.InvalidInput, "has not begun")
	n.Fails("verify_change", object{"changeId": "nothing"}, fault.NotFound, "no change")
	n.Fails("verify_change", object{"changeId": later}, fault.InvalidInput, "has paused no device")
	n.Fails("verify_change", object{"changeId": edit}, fault.InvalidInput, "no maintenance window")
	n.Fails("verify_change", object{"changeId": later, "from": "2h"}, fault.InvalidInput, "Leave it out")
}

// Each seed has an estate, a day of the week, an hour, a length of work and a wait of its own. The demo's sites have their
// morning rise at different hours, so most nights span one.
func TestVerifyPassesHarmlessNights(t *testing.T) {
	t.Parallel()
	behaviours := []demo.Behaviour{{}, {Octets: demo.OctetCounter}, {}, demo.Otherwise(), {}, demo.Barest()}
	var failed []string
	for seed := range uint64(*verifyNights) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 26))
			minutes := func(least, most int) time.Duration { return time.Duration(least+random.IntN(most-least)) * time.Minute }
			// The first is on a Saturday, and every fifth lasts a weekend.
			now := time.Date(2026, 7, 11+int(seed%7), 0, 0, 17, 0, time.UTC).Add(minutes(0, 24*60))
			length := minutes(10, 6*60)
			if seed%5 == 2 {
				length += 48 * time.Hour
			}
			n := newNight(t, demo.Options{Seed: seed, Devices: 25, Behaviour: behaviours[seed%6]}, now, length, minutes(90, 10*60))
			// The work reboots a switch, whose polls and uplink are lost meanwhile.
			away := []demo.Span{{From: n.during(), To: n.during().Add(4 * time.Minute)}}
			n.device("dal-core-sw-01", demo.Story{Gaps: away, Reboots: []time.Time{away[0].To}})
			n.part("dal-edge-rtr-01", "", 0, demo.Story{Down: away})
			if answer := n.verify(object{"expect": "dal-core-sw-01:reboot"}); answer.Get("data.verdict").Str != "pass" {
				failed = append(failed, fmt.Sprint(seed, ": ", answer.Raw))
			}
		})
	}
	if t.Logf("%d of %d passed", *verifyNights-len(failed), *verifyNights); len(failed) > *verifyNights/50 {
		t.Error(strings.Join(failed, "\n"))
	}
}

func TestVerifySaysWhichHarmBeganLongAfterTheWork(t *testing.T) {
	t.Parallel()
	n := usualNight(t, demo.Behaviour{})
	n.part("dal-core-sw-01", "", 1, demo.Story{Down: n.since()})
	if answer := n.verify(nil).Raw; strings.Contains(answer, "may not be the cause") {
		t.Errorf("it began during the work: %s", answer)
	}
	n = usualNight(t, demo.Behaviour{})
	n.part("dal-core-sw-01", "", 1, demo.Story{Down: n.since()})
	n.part("chi-core-sw-01", "", 1, demo.Story{Down: []demo.Span{{From: n.to.Add(80 * time.Minute)}}})
	n.device("lon-edge-rtr-01", raisedFrom(n.during(), demo.RoundTrip, 25))
	servertest.Contains(t, n.verify(nil).Raw, "Of 3 harmful differences, 1 began over 1 h after the work ended, and 1 without since")
}
