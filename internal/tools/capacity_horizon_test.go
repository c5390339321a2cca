package tools_test

import (
	"math"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/demo"
	"github.com/lumics-mcp/lumics-mcp/internal/testing/servertest"
)

// expectLevel checks a row's level to a twentieth, or on less than half a year a tenth, and that its range holds the true one and is narrower than that.
func expectLevel(t *testing.T, row gjson.Result, want float64, pastWeeks int64) {
	t.Helper()
	low, high := row.Get("low").Num, row.Get("high").Num
	slack := want / 20
	if pastWeeks < 24 {
		slack = want / 10
	}
	if math.Abs(row.Get("level").Num-want) > slack || low > want || high < want || high-low > want || row.Get("pastWeeks").Int() != pastWeeks {
		t.Errorf("want %.1f from %d weeks: %s", want, pastWeeks, row.Raw)
	}
}

// grow has a device's memory read level now, after gaining perYear in each 360 days.
func (c calm) grow(device int, level, perYear float64) string {
	return c.script(device, demo.Story{Ramps: []demo.Ramp{{Metric: demo.Memory, From: c.ago(400 * wholeDay), Start: level - perYear*400/360, PerDay: perYear / 360, Noise: 1}}})
}

func levelOf(result gjson.Result, device string) gjson.Result {
	return result.Get(`data.levels.#(device=="` + device + `")`)
}

func TestAHorizonGivesEachLevelFromThePastThatItHas(t *testing.T) {
	underEachBehaviour(t, func(t *testing.T, behaviour demo.Behaviour) {
		c := startCalm(t, demo.Options{Behaviour: behaviour, Devices: 12})
		full, near, younger, newest := c.grow(0, 70, 30), c.grow(1, 65, 20), c.grow(2, 30, 10), c.polled[3].Name
		c.Tenant.Put("devices", object{"id": c.polled[2].ID, "createdAt": c.ago(200 * wholeDay).Format(time.RFC3339)})
		c.Tenant.Put("devices", object{"id": c.polled[3].ID, "createdAt": c.ago(40 * wholeDay).Format(time.RFC3339)})
		silent := c.script(4, demo.Story{Gaps: []demo.Span{{From: c.ago(10 * wholeDay)}}})
		result := c.JSON("forecast_capacity", object{"horizon": "12mo", "property": "memory"})
		servertest.HasPaths(t, result, paths{
			"complete": "false", "data.on": c.ago(-360 * wholeDay).Format(time.DateOnly), "data.confidence": "90", "data.levels.0.device": full, "data.levels.1.device": near,
		})
		expectLevel(t, levelOf(result, full), 100, 52)
		expectLevel(t, levelOf(result, near), 85, 52)
		expectLevel(t, levelOf(result, younger), 40, 24)
		if levelOf(result, newest).Exists() || levelOf(result, silent).Exists() {
			t.Errorf("%s and %s have no basis: %s", newest, silent, result.Raw)
		}
		servertest.Contains(t, result.Raw, `"expected":1,"possible":1`, "No level for 1 item on "+newest, "needs 12 weeks of past, and at most 4 weeks", "all or part of "+silent, "as 1 item had")

		// A few devices are read by their own route.
		alone := c.JSON("forecast_capacity", object{"horizon": "12mo", "property": "memory", "deviceIds": full})
		servertest.HasPaths(t, alone, paths{"complete": "true", "data.levels.#": "1"})
		expectLevel(t, levelOf(alone, full), 100, 52)
	})
}

func TestAHorizonAlsoGivesWhatBeganToFillLately(t *testing.T) {
	c := startCalm(t, demo.Options{Devices: 12})
	leaks := c.script(0, demo.Story{Ramps: []demo.Ramp{{Metric: demo.Memory, From: c.ago(12 * wholeDay), Start: 40, PerDay: 3, Noise: 1}}})
	full := c.script(1, demo.Story{Spikes: []demo.Spike{{Metric: demo.Memory, From: c.ago(wholeDay), Value: 96}}})
	result := c.JSON("forecast_capacity", object{"horizon": "12mo", "property": "memory"})
	servertest.HasPaths(t, result, paths{"data.heading.#": "1", "data.heading.0.device": leaks, "data.over.#": "1", "data.over.0.device": full})
}

func TestAHorizonCoversLinksAndVolumes(t *testing.T) {
	underEachBehaviour(t, func(t *testing.T, behaviour demo.Behaviour) {
		c := startCalm(t, demo.Options{Behaviour: behaviour, Devices: 24})
		result := c.JSON("forecast_capacity", object{"horizon": "1y", "limit": 1000, "where": "deviceType=server"})
		// Nothing grows here, whatever its daily and weekly cycles.
		metrics := map[string]bool{}
		for _, row := range result.Get("data.levels").Array() {
			now := row.Get("now").Num
			if metrics[row.Get("metric").Str] = true; math.Abs(row.Get("level").Num-now) > now/10+0.1 || row.Get("low").Num > now || row.Get("high").Num < now {
				t.Errorf("it moves: %s", row.Raw)
			}
		}
		if speeds := behaviour.Speed != demo.SpeedNowhere; !metrics["used"] || !metrics["cpu"] || metrics["traffic in"] != speeds || result.Get("complete").Bool() != speeds {
			t.Errorf("it covers %v: %s", metrics, result.Get("notes").Raw)
		}
	})
}

func TestAHorizonFollowsALinksTraffic(t *testing.T) {
	t.Parallel()
	for name, behaviour := range map[string]demo.Behaviour{"usual": {}, "counters": {Octets: demo.OctetCounter}, "no summaries": {SummariesOmitComponents: true}} {
		t.Run(name, func(t *testing.T) {
			c := startCalm(t, demo.Options{Behaviour: behaviour, Devices: 8})
			kind, _ := c.Tenant.InterfaceType()
			link := c.Tenant.Records(kind)[0]
			// It is at 60% of its speed, and gains 36 points in 360 days.
			point := link["ifHighSpeed"].(float64) * 1e6 / 8 / 100
			c.Tenant.Script(link["id"].(string), demo.Story{Ramps: []demo.Ramp{{Metric: demo.InOctets, From: c.ago(400 * wholeDay), Start: 20 * point, PerDay: point / 10}}})
			result := c.JSON("forecast_capacity", object{"horizon": "12mo", "property": "links"})
			servertest.HasPaths(t, result, paths{"data.expected": "1", "data.levels.0.item": link["name"].(string), "data.levels.0.metric": "traffic in"})
			expectLevel(t, result.Get("data.levels.0"), 96, 52)
		})
	}
}

func TestAHorizonGoesByWhatLumicsKeeps(t *testing.T) {
	t.Parallel()
	for days, weeks := range map[time.Duration]int64{30: 0, 90: 12, 400: 52} {
		c := startCalm(t, demo.Options{Devices: 12, Behaviour: demo.Behaviour{Keeps: demo.Retention{Hours: 7 * wholeDay, Days: days * wholeDay}}})
		name := c.grow(0, 50, 10)
		// Only series are subject to the demo's retention.
		c.Tenant.Inject(demo.Fault{Path: "metrics/summaries", Status: 403})
		for _, scope := range []any{name, nil} {
			result := c.JSON("forecast_capacity", object{"horizon": "12mo", "property": "memory", "deviceIds": scope})
			if weeks > 0 {
				expectLevel(t, levelOf(result, name), 60, weeks)
			} else {
				servertest.HasPaths(t, result, paths{"complete": "false", "data.levels": "[]"})
				servertest.Contains(t, result.Raw, "needs 12 weeks of past")
			}
		}
	}
}

func TestAHorizonUsesEarlierYears(t *testing.T) {
	t.Parallel()
	clock := new(steppedClock)
	c := startCalm(t, demo.Options{Devices: 12, Now: clock.now})
	name := c.grow(0, 30, 10)
	clock.days.Store(360)
	args := object{"horizon": "12mo", "property": "memory"}
	expectLevel(t, levelOf(c.JSON("forecast_capacity", args), name), 50, 92)
	before := len(c.Tenant.Requests())
	c.JSON("forecast_capacity", args)
	for _, request := range c.Tenant.Requests()[before:] {
		// The last day has not settled.
		if to, _ := strconv.ParseInt(request.Query.Get("toMs"), 10, 64); strings.Contains(request.Path, "/metrics/") && clock.now().Sub(time.UnixMilli(to)) > time.Hour {
			t.Errorf("the past was read again: %v", request)
		}
	}
	args["lookback"] = "24w"
	expectLevel(t, levelOf(c.JSON("forecast_capacity", args), name), 50, 24)
}

func TestAHorizonRefusesWhatItCannotAnswer(t *testing.T) {
	t.Parallel()
	c := startCalm(t, demo.Options{Devices: 12})
	for _, horizon := range []string{"soon", "7d", "12m", "5y"} {
		c.Fails("forecast_capacity", object{"horizon": horizon}, fault.InvalidInput, "4w to 2y")
	}
	c.Fails("forecast_capacity", object{"horizon": "12mo", "lookback": "14d"}, fault.InvalidInput, "12 weeks or more")
	c.Fails("forecast_capacity", object{"horizon": "2y", "lookback": "20w"}, fault.InvalidInput, "24 weeks or more")
	c.Fails("forecast_capacity", object{"horizon": "12mo", "property": "subnets", "threshold": 200}, fault.InvalidInput, "at most 100")
	c.Fails("forecast_capacity", object{"property": "subnets", "deviceIds": c.polled[0].Name}, fault.InvalidInput, "cannot narrow subnets")
	c.Tenant.Inject(demo.Fault{Path: "metrics", Status: 403})
	if text, result := c.Call("forecast_capacity", object{"horizon": "12mo", "property": "memory"}); !result.IsError {
		t.Errorf("nothing was read, and yet: %s", text)
	}
}
