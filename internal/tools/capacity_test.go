package tools_test

import (
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/demo"
	"github.com/lumics-mcp/lumics-mcp/internal/testing/servertest"
)

const wholeDay = 24 * time.Hour

// itemsIn names the rows of a table as "device item metric".
func itemsIn(result gjson.Result, table string) (names []string) {
	for _, row := range result.Get("data." + table).Array() {
		names = append(names, strings.Join(strings.Fields(row.Get("change").Str+" "+row.Get("device").Str+" "+row.Get("item").Str+" "+row.Get("metric").Str), " "))
	}
	return names
}

func expectItems(t *testing.T, result gjson.Result, table string, want ...string) {
	t.Helper()
	if got := itemsIn(result, table); !slices.Equal(got, want) {
		t.Fatalf("%s has %q, want %q: %s", table, got, want, result.Raw)
	}
}

// expectCrossing checks a forecast to a tenth of its distance, and that its range holds the true date.
func expectCrossing(t *testing.T, row gjson.Result, days, perDay float64) {
	t.Helper()
	date := servertest.UsualStart().Add(time.Duration(days * float64(wholeDay))).UTC().Format(time.DateOnly)
	if math.Abs(row.Get("inDays").Num-days) > days/10 || math.Abs(row.Get("perDay").Num-perDay) > perDay/10 || row.Get("earliest").Str > date || row.Get("latest").Str < date {
		t.Errorf("want %.1f days (%s) at %v a day: %s", days, date, perDay, row.Raw)
	}
}

func meanOver(tenant *demo.Tenant, id, property string, ago, length time.Duration) (mean float64) {
	from := tenant.Start().Add(-ago - length)
	polls := tenant.Polls(id, property, from, from.Add(length))
	for _, poll := range polls {
		mean += poll.Value / float64(len(polls))
	}
	return mean
}

func TestForecastFindsWhatIsPlantedAndNoOther(t *testing.T) {
	underEachBehaviour(t, func(t *testing.T, behaviour demo.Behaviour) {
		f := servertest.Start(t, servertest.Options{Demo: demo.Options{Behaviour: behaviour, Record: true}})
		p := f.Tenant.Planted()
		on := func(e demo.ComponentEvent, metric string) string { return e.Device.Name + " " + e.Name + " " + metric }
		heading := []string{p.NewLeak.Name + " memory", on(p.FillingVolume, "used"), p.MemoryLeak.Name + " memory", on(p.GrowingLink, "traffic in")}
		over := []string{p.HighCPU.Name + " cpu", on(p.FullVolume, "used"), on(p.SaturatedLink, "traffic out")}
		speedless := behaviour.Speed == demo.SpeedNowhere
		if speedless {
			heading, over = heading[:3], over[:2]
		}
		result := f.JSON("forecast_capacity", nil)
		expectItems(t, result, "heading", heading...)
		for i, row := range result.Get("data.heading").Array() {
			level, perDay := []float64{56, 78, 76, 70}[i], []float64{8, 1.5, 1, 1}[i]
			expectCrossing(t, row, (90-level)/perDay, perDay)
		}
		got := slices.Sorted(slices.Values(itemsIn(result, "over")))
		if slices.Sort(over); !slices.Equal(got, over) || result.Get("complete").Bool() == speedless || len(f.Tenant.Requests()) > 100 {
			t.Errorf("want %q over, after %d requests: %s", over, len(f.Tenant.Requests()), result.Raw)
		}
		servertest.Contains(t, result.Get("notes").Raw, p.Silent.Name)

		for _, args := range []object{{"property": "RAM"}, {"property": "stats.calculated.MEM.avg", "lookback": "90d"}, {"property": "memory", "lookback": "4d"}} {
			args["threshold"] = 80
			result = f.JSON("forecast_capacity", args)
			expectItems(t, result, "heading", heading[0], heading[2])
			expectCrossing(t, result.Get("data.heading.0"), 3, 8)
		}
		expectItems(t, f.JSON("forecast_capacity", object{"deviceIds": p.FillingVolume.Device.Name}), "heading", heading[1])
	})
}

func TestBothForecastsGiveOneDate(t *testing.T) {
	t.Parallel()
	f := servertest.Start(t, servertest.Options{})
	for _, device := range []string{f.Tenant.Planted().NewLeak.Name, f.Tenant.Planted().MemoryLeak.Name} {
		args := object{"deviceIds": device, "property": demo.Memory, "lookback": "14d", "threshold": 90}
		one, all := f.JSON("analyze_metric", args).Get("data.forecast.0"), f.JSON("forecast_capacity", args).Get("data.heading.0")
		// They read at different resolutions.
		if days := one.Get("inDays").Num; days == 0 || math.Abs(days-all.Get("inDays").Num) > 0.15 {
			t.Errorf("analyze_metric gives %s, and forecast_capacity %s", one.Raw, all.Raw)
		}
	}
}

func TestNothingMovesOrFillsInAHealthyEstateOnAnyWeekday(t *testing.T) {
	underEachBehaviour(t, func(t *testing.T, behaviour demo.Behaviour) {
		c := startCalm(t, demo.Options{Behaviour: behaviour, Devices: 20})
		for weekday := range 7 {
			to := c.ago(time.Duration(weekday) * 27 * time.Hour).Format(time.RFC3339)
			servertest.HasPaths(t, c.JSON("forecast_capacity", object{"to": to}), paths{"data.heading": "[]", "data.over": "[]"})
			lookback := "24h"
			if weekday%3 == 2 {
				lookback = "7d"
			}
			servertest.HasPaths(t, c.JSON("compare_periods", object{"to": to, "lookback": lookback}), paths{"data.movers": "[]", "data.reporting": "[]"})
		}
	})
}

func TestForecastSeesThroughRestartsAndWeekends(t *testing.T) {
	t.Parallel()
	c := startCalm(t, demo.Options{Devices: 40})
	sawtooth, office := c.polled[0], c.polled[1]
	// It leaked as fast a week ago, from higher up, and was restarted five days ago.
	c.Tenant.Script(sawtooth.ID, demo.Story{Ramps: []demo.Ramp{
		{Metric: demo.Memory, From: c.ago(15 * wholeDay), Start: 30, PerDay: 5, Noise: 0.3}, {Metric: demo.Memory, From: c.ago(5 * wholeDay), Start: 30, PerDay: 5, Noise: 0.3},
	}})
	// It gains 1 a day, and is 25 lower on two days in seven, which have just begun.
	story := demo.Story{Ramps: []demo.Ramp{{Metric: demo.CPU, From: c.ago(30 * wholeDay), Start: 40, PerDay: 1, Noise: 2}}}
	for weeks := range 3 {
		from := c.ago(time.Duration(7*weeks)*wholeDay + 40*time.Hour)
		story.Shifts = append(story.Shifts, demo.Shift{Metric: demo.CPU, From: from, To: from.Add(2 * wholeDay), By: -25})
	}
	c.Tenant.Script(office.ID, story)
	// Both are level at 50 but for such weekends, and two days ago one began to gain 4 a day and the other stepped up.
	leaking, stepped := c.polled[2], c.polled[3]
	for device, change := range map[demo.Ref]demo.Shift{leaking: {PerDay: 4}, stepped: {By: 8}} {
		change.Metric, change.From = demo.Memory, c.ago(2*wholeDay)
		story := demo.Story{Ramps: []demo.Ramp{{Metric: demo.Memory, From: c.ago(30 * wholeDay), Start: 50, Noise: 0.3}}, Shifts: []demo.Shift{change}}
		for weeks := range 3 {
			from := c.ago(time.Duration(7*weeks+5) * wholeDay)
			story.Shifts = append(story.Shifts, demo.Shift{Metric: demo.Memory, From: from, To: from.Add(2 * wholeDay), By: -25})
		}
		c.Tenant.Script(device.ID, story)
	}
	result := c.JSON("forecast_capacity", object{"itemType": "device"})
	expectItems(t, result, "heading", sawtooth.Name+" memory", leaking.Name+" memory", office.Name+" cpu")
	expectCrossing(t, result.Get("data.heading.0"), 7, 5)
	expectCrossing(t, result.Get("data.heading.1"), 8, 4)
	expectCrossing(t, result.Get("data.heading.2"), 20, 1)
}

func TestForecastSaysWhatItCouldNotConfirm(t *testing.T) {
	t.Parallel()
	c := startCalm(t, demo.Options{Devices: 80})
	const leaks = 60
	for i, device := range c.polled[:leaks] {
		c.Tenant.Script(device.ID, demo.Story{Ramps: []demo.Ramp{{Metric: demo.Memory, From: c.ago(20 * wholeDay), Start: 60 - float64(i)/2, PerDay: 1}}})
	}
	servertest.HasPaths(t, c.JSON("forecast_capacity", object{"limit": 100}), paths{"complete": "true", "data.heading.#": "60", "data.heading.59.rough": servertest.Absent})
	c.Tenant.Inject(demo.Fault{Path: "metrics/devices/" + c.polled[leaks-1].ID, Status: 403})
	result := c.JSON("forecast_capacity", object{"limit": 100})
	servertest.HasPaths(t, result, paths{"complete": "false", "data.heading.#": "60", "data.heading.0.device": c.polled[0].Name, "data.heading.59.rough": "true"})
	servertest.Contains(t, result.Get("notes").Raw, "Not confirmed")
	if days := result.Get("data.heading.59.inDays").Num; math.Abs(days-39.5) > 1 {
		t.Errorf("the last is %v days away", days)
	}
	page := c.JSON("forecast_capacity", object{"property": "memory", "limit": 2, "offset": 3})
	expectItems(t, page, "heading", c.polled[3].Name+" memory", c.polled[4].Name+" memory")
	servertest.Contains(t, page.Get("notes").Raw, "offset 5")
}

func TestComparisonFindsWhatIsPlanted(t *testing.T) {
	underEachBehaviour(t, func(t *testing.T, behaviour demo.Behaviour) {
		f := servertest.Start(t, servertest.Options{Demo: demo.Options{Behaviour: behaviour, Record: true}})
		p := f.Tenant.Planted()
		all := f.JSON("compare_periods", object{"against": "last week"})
		if behaviour.Speed != demo.SpeedNowhere && !slices.Contains(itemsIn(all, "movers"), p.SaturatedLink.Device.Name+" "+p.SaturatedLink.Name+" traffic out") {
			t.Errorf("want the saturated link: %s", all.Raw)
		}
		if movers := itemsIn(all, "movers"); !slices.Contains(movers, p.Slow.Name+" latency") || !slices.Contains(movers, p.Lossy.Name+" loss") {
			t.Errorf("want the slow device and the lossy one: %s", all.Raw)
		}
		// Without estate-wide routes, each device is read by itself.
		if requests := len(f.Tenant.Requests()); requests > 100 && !behaviour.CompanyMetricsDown {
			t.Errorf("it took %d requests", requests)
		}
		if moved := f.JSON("compare_periods", object{"property": "links"}); len(itemsIn(moved, "movers")) > 0 {
			t.Errorf("gaps and restarts pass for moves: %s", moved.Raw)
		}
		result := f.JSON("compare_periods", object{"property": "cpu", "against": "7d"})
		expectItems(t, result, "movers", p.HighCPU.Name+" cpu", p.LevelShift.Name+" cpu")
		expectItems(t, result, "reporting", "ceased "+p.Silent.Name)
		for i, id := range []string{p.HighCPU.ID, p.LevelShift.ID} {
			want := meanOver(f.Tenant, id, demo.CPU, 0, wholeDay) - meanOver(f.Tenant, id, demo.CPU, 7*wholeDay, wholeDay)
			if row := result.Get("data.movers").Array()[i]; math.Abs(row.Get("change").Num-want) > 1 {
				t.Errorf("want a change of %.1f: %s", want, row.Raw)
			}
		}
		// It has samples in a part of this week.
		expectItems(t, f.JSON("compare_periods", object{"property": "cpu", "lookback": "7d"}), "reporting", "ceased "+p.Silent.Name)
		slower := f.JSON("compare_periods", object{"property": "rtt", "against": "7d", "deviceIds": []any{p.Slow.Name, p.HighCPU.Name}})
		expectItems(t, slower, "movers", p.Slow.Name+" "+demo.RoundTrip)
	})
}

func TestMoversAreRankedByTheirOwnVariability(t *testing.T) {
	underEachBehaviour(t, func(t *testing.T, behaviour demo.Behaviour) {
		c := startCalm(t, demo.Options{Behaviour: behaviour, Devices: 40})
		move := func(device demo.Ref, before, now, noise float64) {
			c.Tenant.Script(device.ID, demo.Story{Spikes: []demo.Spike{{Metric: demo.CPU, Value: before, Noise: noise}, {Metric: demo.CPU, From: c.ago(wholeDay), Value: now, Noise: noise}}})
		}
		tiny, small, large, restless, fallen, fresh := c.polled[0], c.polled[1], c.polled[2], c.polled[3], c.polled[4], c.polled[5]
		move(tiny, 1, 3, 0)
		move(small, 1, 6, 0)
		move(large, 40, 70, 10)
		move(restless, 40, 75, 10)
		c.Tenant.Script(restless.ID, demo.Story{Spikes: []demo.Spike{{Metric: demo.CPU, From: c.ago(3 * wholeDay), To: c.ago(2 * wholeDay), Value: 55, Noise: 10}}})
		move(fallen, 60, 40, 5)
		c.Tenant.Script(fresh.ID, demo.Story{Gaps: []demo.Span{{To: c.ago(12 * time.Hour)}}})
		result := c.JSON("compare_periods", object{"property": "cpu"})
		expectItems(t, result, "movers", large.Name+" cpu", fallen.Name+" cpu", restless.Name+" cpu", small.Name+" cpu")
		expectItems(t, result, "reporting", "began "+fresh.Name)
	})
}

func TestCapacityRefusesWhatItCannotAnswer(t *testing.T) {
	t.Parallel()
	c := startCalm(t, demo.Options{Devices: 24})
	c.Fails("forecast_capacity", object{"lookback": "6h"}, fault.InvalidInput, "2 days")
	c.Fails("forecast_capacity", object{"threshold": 900}, fault.InvalidInput, "at most 100")
	c.Fails("forecast_capacity", object{"property": "Calculated.memm"}, fault.InvalidInput, demo.Memory)
	c.Fails("compare_periods", object{"property": "status.ifOperStatus"}, fault.InvalidInput, "not a number")
	c.Fails("compare_periods", object{"itemType": "device", "property": "links"}, fault.InvalidInput, "no metric for links")
	c.Fails("compare_periods", object{"lookback": "7d", "against": "1d"}, fault.InvalidInput, "overlap")
	c.Fails("compare_periods", object{"against": "soon"}, fault.InvalidInput, "against")
	c.Tenant.Inject(demo.Fault{Path: "metrics", Status: 403})
	if text, result := c.Call("forecast_capacity", object{"property": "memory"}); !result.IsError {
		t.Errorf("nothing was read, and yet: %s", text)
	}
}

func TestADeviceInMaintenanceKeepsItsPast(t *testing.T) {
	t.Parallel()
	c := startCalm(t, demo.Options{Devices: 24})
	device := c.polled[0]
	c.Tenant.Script(device.ID, demo.Story{
		Spikes: []demo.Spike{{Metric: demo.CPU, Value: 20}, {Metric: demo.CPU, From: c.ago(wholeDay), Value: 70}}, Gaps: []demo.Span{{From: c.ago(3 * time.Hour)}},
	})
	c.Tenant.Put("devices", object{"id": device.ID, "maintenanceMode": true})
	result := c.JSON("compare_periods", object{"property": "cpu"})
	expectItems(t, result, "movers", device.Name+" cpu")
	expectItems(t, result, "reporting")
}

func TestPeriodsMayOverlapThoseOfAWeekBefore(t *testing.T) {
	t.Parallel()
	c := startCalm(t, demo.Options{Devices: 24})
	c.Tenant.Script(c.polled[0].ID, demo.Story{Spikes: []demo.Spike{{Metric: demo.CPU, Value: 20}, {Metric: demo.CPU, From: c.ago(5 * wholeDay), Value: 70}}})
	servertest.HasPaths(t, c.JSON("compare_periods", object{"property": "cpu", "lookback": "5d"}), paths{"data.movers.#": "1", "data.movers.0.before": "20", "data.movers.0.mean": "70"})
}

func TestALeakIsFoundJustAfterTheHour(t *testing.T) {
	t.Parallel()
	for _, start := range []string{"2027-01-02T11:08:00Z", "2027-01-04T00:08:00Z", "2027-01-05T07:07:00Z", "2027-01-17T07:30:00Z"} {
		at, _ := time.Parse(time.RFC3339, start)
		f := servertest.Start(t, servertest.Options{Start: at})
		servertest.HasPaths(t, f.JSON("forecast_capacity", object{"property": "memory"}), paths{"data.heading.0.device": f.Tenant.Planted().NewLeak.Name})
	}
}
