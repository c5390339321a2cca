package tools_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/lumics-mcp/lumics-mcp/internal/demo"
	"github.com/lumics-mcp/lumics-mcp/internal/testing/servertest"
)

const day = 24 * time.Hour

// behaviours take each side of what is unknown about Lumics.
var behaviours = map[string]demo.Behaviour{"usual": {}, "otherwise": demo.Otherwise(), "barest": demo.Barest()}

func underEachBehaviour(t *testing.T, test func(*testing.T, demo.Behaviour)) {
	t.Helper()
	t.Parallel()
	for name, behaviour := range behaviours {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, behaviour)
		})
	}
}

// calm is a healthy estate on which a test scripts its own troubles.
type calm struct {
	*servertest.Fixture
	// polled are the devices with snmp.
	polled []demo.Ref
}

func startCalm(t *testing.T, options demo.Options) calm {
	t.Helper()
	options.Healthy = true
	c := calm{Fixture: servertest.Start(t, servertest.Options{Demo: options})}
	for _, device := range c.Tenant.Records("devices") {
		if _, polled := device["modules"].(object)["snmp"]; polled {
			c.polled = append(c.polled, demo.Ref{ID: device["id"].(string), Name: device["name"].(string)})
		}
	}
	return c
}

func (c calm) ago(length time.Duration) time.Time { return c.Tenant.Start().Add(-length) }

func (c calm) span(ago, length time.Duration) demo.Span {
	return demo.Span{From: c.ago(ago), To: c.ago(ago - length)}
}

func (c calm) script(device int, story demo.Story) string {
	c.Tenant.Script(c.polled[device].ID, story)
	return c.polled[device].Name
}

func holding(metric string, span demo.Span, value float64) demo.Story {
	return demo.Story{Spikes: []demo.Spike{{Metric: metric, From: span.From, To: span.To, Value: value}}}
}

func flagged(issue string) string { return `data.attention.#(issue=="` + issue + `")#.name` }

func TestOverviewSeesShortTroublesInLongWindows(t *testing.T) {
	underEachBehaviour(t, func(t *testing.T, behaviour demo.Behaviour) {
		c := startCalm(t, demo.Options{Behaviour: behaviour})
		gap := c.script(0, demo.Story{Gaps: []demo.Span{c.span(14*time.Hour, 4*time.Hour)}})
		spike := c.script(1, holding(demo.CPU, c.span(7*time.Hour, 20*time.Minute), 97))
		full := c.script(2, holding(demo.Memory, demo.Span{From: c.ago(12 * time.Hour)}, 93))
		silent := c.script(3, demo.Story{Gaps: []demo.Span{{From: c.ago(20 * time.Hour)}}})
		c.script(4, demo.Story{BadReadings: []demo.Reading{{Metric: demo.Uptime, At: c.ago(5 * time.Hour)}}})
		for _, lookback := range []string{"24h", "7d", "30d"} {
			result := c.JSON("get_overview", object{"lookback": lookback})
			for issue, name := range map[string]string{"pollingGap": gap, "highCpu": spike, "highMemory": full, "silent": silent} {
				expectListed(t, result, flagged(issue), name)
			}
			servertest.HasPaths(t, result, paths{"data.counts.rebooted": "0"})
		}
	})
}

func TestAHealthyEstateNeedsNoAttention(t *testing.T) {
	underEachBehaviour(t, func(t *testing.T, behaviour demo.Behaviour) {
		c := startCalm(t, demo.Options{Behaviour: behaviour})
		for _, lookback := range []string{"1h", "24h", "30d"} {
			servertest.HasPaths(t, c.JSON("get_overview", object{"lookback": lookback}), paths{"data.attention.#": "0"})
		}
	})
}

func TestOverviewCountsEveryRebootOfAQuarter(t *testing.T) {
	underEachBehaviour(t, func(t *testing.T, behaviour demo.Behaviour) {
		c := startCalm(t, demo.Options{Behaviour: behaviour})
		before := startCalm(t, demo.Options{Behaviour: behaviour}).JSON("get_overview", object{"lookback": "90d"}).Get("data.counts.rebooted").Int()
		for i := range 12 {
			c.script(i, demo.Story{Booted: c.ago(200 * day), Reboots: []time.Time{c.ago(time.Duration(7*i+2)*day + time.Hour)}})
		}
		result := c.JSON("get_overview", object{"lookback": "90d"})
		servertest.HasPaths(t, result, paths{"data.counts.rebooted": fmt.Sprint(before + 12)})
	})
}

func TestASuspectWithAnEmptySeriesIsNotJudged(t *testing.T) {
	t.Parallel()
	c := startCalm(t, demo.Options{})
	name := c.script(0, demo.Story{Reboots: []time.Time{c.ago(10 * time.Minute)}})
	c.Tenant.Inject(demo.Fault{Path: deviceRoutes, Body: `{"data":[]}`})
	result := c.JSON("get_overview", object{"lookback": "24h"})
	servertest.HasPaths(t, result, paths{"complete": "false"})
	servertest.Contains(t, result.Get("notes").Raw, "Not fully judged: "+name)
}

// trouble is a row's issue. Silence turns into a gap when it ends, which it may do between two calls.
func trouble(row gjson.Result) string {
	return strings.Replace(row.Get("issue").Str, "silent", "pollingGap", 1)
}

func TestALongerWindowHidesNothing(t *testing.T) {
	underEachBehaviour(t, func(t *testing.T, behaviour demo.Behaviour) {
		for seed := range uint64(3) {
			random := rand.New(rand.NewPCG(seed, 11))
			c := startCalm(t, demo.Options{Behaviour: behaviour, Seed: seed, Devices: 40})
			for device := range 9 {
				ago := time.Duration(1+random.IntN([]int{5, 23, 160}[device%3]*60)) * time.Minute
				span := c.span(ago, time.Duration(20+random.IntN(240))*time.Minute)
				c.script(device, []demo.Story{{Gaps: []demo.Span{span}}, {Reboots: []time.Time{span.From}}, holding(demo.CPU, span, 96)}[device/3])
			}
			var shown []gjson.Result
			for _, lookback := range []string{"1h", "6h", "24h", "7d", "45d"} {
				result := c.JSON("get_overview", object{"lookback": lookback})
				rows := result.Get("data.attention").Array()
				for _, earlier := range shown {
					kept := slices.ContainsFunc(rows, func(row gjson.Result) bool {
						return trouble(row) == trouble(earlier) && strings.Contains(row.Raw, earlier.Get("name").Str)
					})
					if !kept && result.Get("complete").Bool() {
						t.Errorf("seed %d: %s hides %s: %s", seed, lookback, earlier.Raw, rows)
					}
				}
				shown = rows
			}
			if len(shown) < 7 {
				t.Errorf("seed %d: only %d of 9 troubles are shown: %v", seed, len(shown), shown)
			}
		}
	})
}

func TestTheLastSampleIsTrueOrSaysItsPrecision(t *testing.T) {
	underEachBehaviour(t, func(t *testing.T, behaviour demo.Behaviour) {
		c := startCalm(t, demo.Options{Behaviour: behaviour})
		c.script(1, demo.Story{Gaps: []demo.Span{{From: c.ago(9 * day)}}})
		for _, device := range c.polled[:2] {
			result := c.JSON("inspect_device", object{"deviceId": device.ID, "lookback": "30d"})
			polls := c.Tenant.Polls(device.ID, demo.CPU, c.ago(10*day), c.Now())
			if off := polls[len(polls)-1].At.Sub(result.Get("data.lastSample").Time()).Abs(); off > 10*time.Minute {
				t.Errorf("lastSample is %s off: %s", off, result.Raw)
			}
		}
	})
}
