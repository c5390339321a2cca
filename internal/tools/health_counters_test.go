package tools_test

import (
	"slices"
	"testing"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/demo"
	"github.com/lumics-mcp/lumics-mcp/internal/testing/servertest"
)

func TestRestartsBeforeTheWindowCostNoRequestsUnderCounters(t *testing.T) {
	t.Parallel()
	requests := func(uptime time.Duration) int {
		f := servertest.Start(t, servertest.Options{Demo: demo.Options{Devices: 120, Record: true, Behaviour: demo.Behaviour{Octets: demo.OctetCounter}}})
		for _, device := range f.Tenant.Records("devices") {
			f.Tenant.Script(device["id"].(string), demo.Story{Booted: f.Tenant.Start().Add(-uptime)})
		}
		result, down := f.JSON("check_health", object{"area": "interfaces"}), f.Tenant.Planted().DownLink
		if !slices.Contains(troubles(result), "linkDown "+down.Device.Name+" "+down.Name) {
			t.Errorf("the link that is down is missing: %s", result.Raw)
		}
		return len(f.Tenant.Requests())
	}
	if restarted, steady := requests(10*24*time.Hour), requests(90*24*time.Hour); restarted > steady {
		t.Errorf("%d requests after restarts, and %d without", restarted, steady)
	}
}
