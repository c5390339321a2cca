package importing_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/change/plan"
	"github.com/lumics-mcp/lumics-mcp/internal/demo"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/testing/changetest"
)

func TestATableAsPeopleSaveItPlansAsACleanOne(t *testing.T) {
	rig := changetest.Start(t, demo.Behaviour{})
	collector := "collector=" + record.From(rig.Tenant.Records("collectors")[0]).Text("name")
	planOf := func(text string) (lines []string) {
		for _, step := range rig.Plan(changetest.Import(t, estate.Device, text, collector)).Steps {
			lines = append(lines, fmt.Sprint(step.Op, " ", step.Name, " ", step.After.Text("ipAddress"), " ", step.After.Text("deviceType")))
		}
		return lines
	}
	want := []string{"create osl-1 10.9.0.1 router", "create osl-2 10.9.0.2 default"}
	for _, text := range []string{
		"name,ipAddress,deviceType\nosl-1,10.9.0.1,router\nosl-2,10.9.0.2,\n",
		"\ufeffOslo, phase 2;;\r\n\r\nHostname;Management IP;Role\r\n osl-1 ;10.9.0.1/24;router\r\n;;\r\nosl-2;10.9.0.2;N/A",
		"Hostname\tIP Address\tRole\nosl-1\t10.9.0.1\trouter\n\nHostname\tIP Address\nosl-2\t10.9.0.2\n",
	} {
		if got := planOf(text); !slices.Equal(got, want) {
			t.Errorf("%q plans %q", text, got)
		}
	}
}

func TestABadRowIsNamedAndStopsTheRest(t *testing.T) {
	rig := changetest.Start(t, demo.Behaviour{})
	intent := changetest.Import(t, estate.Subnet, "Prefix\n10.90.0.0/24\n10.91.0.0/33\n")
	if _, err := plan.Make(t.Context(), rig.Source(), intent); err == nil || !strings.Contains(strings.ToLower(err.Error()), "row 3") {
		t.Errorf("got %v", err)
	}
}
