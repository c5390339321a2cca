package capacity_test

import (
	"math"
	"testing"

	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
	"github.com/lumics-mcp/lumics-mcp/internal/demo"
	"github.com/lumics-mcp/lumics-mcp/internal/network/capacity"
	"github.com/lumics-mcp/lumics-mcp/internal/testing/changetest"
	"github.com/lumics-mcp/lumics-mcp/internal/testing/servertest"
)

func TestOnlyARiseThatGoesOnIsDated(t *testing.T) {
	tenant := servertest.NewTenant(demo.Options{Devices: 40})
	ctx, company, _ := changetest.Company(t, tenant)
	devices, err := company.OwnedDevices(ctx)
	if err != nil {
		t.Fatal(err)
	}
	window := when.Window{From: tenant.Now().AddDate(0, 0, -14), To: tenant.Now()}
	outlook, err := capacity.Forecast(ctx, company, capacity.Subject{Devices: devices, Property: "memory", Window: window}, 90)
	if err != nil || len(outlook.Crossings) != 2 {
		t.Fatalf("%+v: %v", outlook, err)
	}
	// One is at 56 and gains 8 a day, and the other at 76 gains 1. A third stopped rising three days ago.
	for i, want := range []struct {
		name string
		days float64
	}{{tenant.Planted().NewLeak.Name, 34.0 / 8}, {tenant.Planted().MemoryLeak.Name, 14}} {
		if got := outlook.Crossings[i]; got.Device != want.name || math.Abs(got.InDays-want.days) > 1 {
			t.Errorf("got %+v, want %v", got, want)
		}
	}
}
