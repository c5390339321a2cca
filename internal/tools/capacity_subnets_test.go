package tools_test

import (
	"math"
	"sync/atomic"
	"testing"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/config"
	"github.com/lumics-mcp/lumics-mcp/internal/demo"
	"github.com/lumics-mcp/lumics-mcp/internal/testing/servertest"
)

// steppedClock stands so many days after the usual start.
type steppedClock struct{ days atomic.Int64 }

func (c *steppedClock) now() time.Time {
	return servertest.UsualStart().Add(time.Duration(c.days.Load()) * wholeDay)
}

func TestSubnetsFillUp(t *testing.T) {
	t.Parallel()
	clock := new(steppedClock)
	tenant := servertest.NewTenant(demo.Options{Devices: 1, Healthy: true, Now: clock.now})
	for _, subnet := range tenant.Records("ipsubnets") {
		tenant.Remove("ipsubnets", subnet["id"].(string))
	}
	settings := config.Values{"CONFIG_DIR": t.TempDir(), "BASE_URL": servertest.Listen(t, tenant)}
	ids := map[string]string{}
	put := func(network string, cidr int, used any) {
		fields := object{"id": ids[network], "network": network, "cidr": cidr}
		if used != nil {
			fields["usedCount"], fields["addressCount"] = used, 1<<(32-cidr)-2
		}
		ids[network] = tenant.Put("ipsubnets", fields)
	}
	// look has a new process list the subnets on a day, as a scheduled sync does.
	look := func(day int) *servertest.Fixture {
		clock.days.Store(int64(day))
		put("10.1.0.0", 24, 100+day)
		// It is doubled on day 70.
		put("10.2.0.0", 23-min(day/70, 1), 200+day)
		put("10.3.0.0", 24, 250)
		put("10.4.0.0", 24, nil)
		put("10.5.0.0", 30, 2)
		put("10.6.0.0", 24, 40)
		tenant.Put("ipsubnets", object{"id": ids["10.6.0.0"], "lastScan": servertest.UsualStart().Format(time.RFC3339)})
		if day >= 91 {
			put("10.7.0.0", 24, day)
		}
		return servertest.Start(t, servertest.Options{Tenant: tenant, Settings: settings})
	}
	soon, ahead := object{"property": "subnets"}, object{"property": "subnets", "horizon": "12mo"}

	result := look(0).JSON("forecast_capacity", soon)
	servertest.HasPaths(t, result, paths{"complete": "false", "data.heading": "[]", "data.over.#": "1", "data.over.0.item": "10.3.0.0/24"})
	servertest.Contains(t, result.Raw, "No forecast for 3 subnets", "at most 1 day,", "over 2 weeks", "--install", "No forecast for 10.4.0.0/24, for want of a used count")
	for day := 7; day < 98; day += 7 {
		look(day).JSON("forecast_capacity", soon)
	}

	f := look(98)
	result = f.JSON("forecast_capacity", soon)
	expectItems(t, result, "heading", "10.1.0.0/24 addresses")
	// 90% of 254 is 228.6, and 198 are used.
	if row := result.Get("data.heading.0"); math.Abs(row.Get("inDays").Num-30.6) > 0.5 || math.Abs(row.Get("now").Num-100*198.0/254) > 0.01 {
		t.Errorf("want 30.6 days: %s", row.Raw)
	}
	servertest.Contains(t, result.Raw, "1 subnet (10.7.0.0/24)", "not scanned 10.6.0.0/24")

	result = f.JSON("forecast_capacity", ahead)
	expectItems(t, result, "levels", "10.1.0.0/24 addresses", "10.3.0.0/24 addresses", "10.2.0.0/22 addresses", "10.6.0.0/24 addresses")
	for i, want := range []float64{100 * (198 + 360.0) / 254, 100 * 250.0 / 254, 100 * (298 + 360.0) / 1022} {
		if row := result.Get("data.levels").Array()[i]; math.Abs(row.Get("level").Num-want) > want/5 || row.Get("low").Num > want || row.Get("high").Num < want || row.Get("pastWeeks").Int() != 14 {
			t.Errorf("want %.1f: %s", want, row.Raw)
		}
	}
	servertest.Contains(t, result.Raw, "1 subnet (10.7.0.0/24)", "over 12 weeks")
	ahead["property"] = "subnets, memory"
	servertest.HasPaths(t, f.JSON("forecast_capacity", ahead), paths{"data.levels.#": "5"})
}

func TestSubnetsWithoutAHistorySaySo(t *testing.T) {
	t.Parallel()
	f := servertest.Start(t, servertest.Options{Demo: demo.Options{Devices: 4}, Settings: config.Values{"HISTORY_DAYS": "0"}})
	result := f.JSON("forecast_capacity", object{"property": "subnets", "horizon": "12mo"})
	servertest.HasPaths(t, result, paths{"complete": "false", "data.levels": "[]"})
	servertest.Contains(t, result.Raw, "LUMICS_HISTORY_DAYS is 0")
}
