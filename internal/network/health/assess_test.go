package health_test

import (
	"testing"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
	"github.com/lumics-mcp/lumics-mcp/internal/demo"
	"github.com/lumics-mcp/lumics-mcp/internal/network/health"
	"github.com/lumics-mcp/lumics-mcp/internal/network/rules"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/source"
	"github.com/lumics-mcp/lumics-mcp/internal/testing/changetest"
	"github.com/lumics-mcp/lumics-mcp/internal/testing/servertest"
)

func assess(t *testing.T, tenant *demo.Tenant) (*health.Assessment, []caveat.Caveat) {
	ctx, company, caveats := changetest.Company(t, tenant)
	devices, err := company.OwnedDevices(ctx)
	if err != nil {
		t.Fatal(err)
	}
	found := health.Assess(ctx, source.New(ctx, company, devices), health.Question{Window: when.Window{From: tenant.Now().Add(-time.Hour), To: tenant.Now()}})
	return found, caveats()
}

func TestDevicesThatFallTogetherAreOneProblemFromBeforeTheWindow(t *testing.T) {
	tenant := servertest.NewTenant(demo.Options{Devices: 40, Healthy: true})
	fell, silenced := tenant.Now().Add(-3*time.Hour), 0
	for _, device := range tenant.Records("devices") {
		if device["location"] == "Dallas" {
			tenant.Script(record.From(device).ID(), demo.Story{Gaps: []demo.Span{{From: fell}}})
			silenced++
		}
	}
	found, _ := assess(t, tenant)
	problems := found.Problems()
	if len(problems) != 1 {
		t.Fatalf("%d problems", len(problems))
	}
	if in := problems[0]; in.Check.Rule != rules.Silent || !in.Open || len(in.Devices(nil)) != silenced || in.From.Sub(fell).Abs() > 5*time.Minute {
		t.Errorf("%s of %d devices from %s, want %d from %s", in.Issue(), len(in.Devices(nil)), in.From, silenced, fell)
	}
}

func TestWhatCannotBeReadIsUnjudgedAndNotSilent(t *testing.T) {
	tenant := servertest.NewTenant(demo.Options{Devices: 10, Healthy: true})
	tenant.Inject(demo.Fault{Path: "/metrics/", Status: 403})
	found, caveats := assess(t, tenant)
	if len(found.Problems()) > 0 || found.Judged[rules.Silent] || len(caveats) == 0 || !caveats[0].Code.Incomplete() {
		t.Errorf("%d problems, with %v", len(found.Problems()), caveats)
	}
}
