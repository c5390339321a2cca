//go:build external && linux

package acceptance

import (
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/lumics-mcp/lumics-mcp/internal/demo"
	"github.com/lumics-mcp/lumics-mcp/internal/testing/servertest"
)

func TestAVastEstatesLinksAreJudgedAsOfTheLastPass(t *testing.T) {
	// It has just over 150,000 links.
	tenant := demo.New(demo.Options{Devices: 6500, Record: true})
	m := newMachine(t).signedIn(tenant).with("LUMICS_CONFIG_DIR=" + t.TempDir())
	ask := func() gjson.Result {
		return gjson.Parse(callText(t, connect(t, m.with("LUMICS_OUTPUT_FORMAT=json").command(binary), servertest.Modern), "get_overview", nil))
	}
	before := ask()
	servertest.HasPaths(t, before, servertest.Paths{"complete": "false", "data.counts.linkDown": "<absent>"})
	servertest.Contains(t, before.Get("notes").Raw, "Not judged: links")

	m.lumics(0, "sync", "--full")
	tenant.ResetRequests()
	after := ask()
	servertest.HasPaths(t, after, servertest.Paths{"complete": "true", "data.counts.linkDown": "1", "data.counts.saturated": "1", "data.counts.linkErrors": "1"})
	servertest.Contains(t, after.Get("notes").Raw, "As read up to", "links of")
	id, itemType := tenant.InterfaceType()
	for _, request := range tenant.Requests() {
		if strings.Contains(request.Path, id) || strings.Contains(request.Path, "/companies/") && request.Query.Get("itemType") == itemType {
			t.Errorf("the call asked for %s %v", request.Path, request.Query)
		}
	}
}
