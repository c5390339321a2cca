package metrics

import (
	"fmt"
	"strings"
	"testing"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/role"
)

func TestAMistypedRoleIsNamed(t *testing.T) {
	overrides, err := role.ParseOverrides("RX=trafficIn,Calculated.txx=trafficOut")
	if err != nil {
		t.Fatal(err)
	}
	ctx, said := caveat.Collect(t.Context())
	Catalog{Metrics: []MetricUse{{Property: "Calculated.rx"}, {Property: "Calculated.tx"}}}.noteUnusedRoles(ctx, overrides)
	if got := fmt.Sprint(said()); !strings.Contains(got, "here: Calculated.txx.") {
		t.Errorf("want only Calculated.txx named: %s", got)
	}
}
