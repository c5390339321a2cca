package inventory_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/demo"
	"github.com/lumics-mcp/lumics-mcp/internal/network/inventory"
	"github.com/lumics-mcp/lumics-mcp/internal/testing/changetest"
	"github.com/lumics-mcp/lumics-mcp/internal/testing/servertest"
)

func TestAScopeIsComparedWithTheWholeCompany(t *testing.T) {
	tenant := servertest.NewTenant(demo.Options{Devices: 10, Healthy: true})
	first := record.From(tenant.Records("devices")[0])
	add := func(name string, enabled bool) string {
		return tenant.Put("devices", map[string]any{"name": name, "ipAddress": first.Text("ipAddress"), "location": "Oslo", "collector": first.Text("collector"), "enabled": enabled})
	}
	twin, _ := add(strings.ToUpper(first.Text("name"))+".example.com", true), add("retired", false)
	ctx, company, _ := changetest.Company(t, tenant)
	report, err := inventory.Audit(ctx, company, inventory.Query{Where: []string{"location=Oslo"}, Kinds: []string{"duplicate_address", "duplicate_name", "no_site"}, Limit: 10})
	if err != nil || len(report.Rows) != 2 || report.Devices != 2 {
		t.Fatalf("%+v: %v", report, err)
	}
	for i, kind := range []string{"duplicate_address", "duplicate_name"} {
		if row := report.Rows[i]; row.Kind != kind || len(row.IDs) != 2 || !slices.Contains(row.IDs, twin) || !slices.Contains(row.IDs, first.ID()) {
			t.Errorf("got %+v, want %s of the two that are enabled", row, kind)
		}
	}
}
