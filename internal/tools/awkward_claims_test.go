package tools_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/lumics-mcp/lumics-mcp/internal/demo"
)

func TestOnlyTheAPIIsSaidToHaveNoAlerts(t *testing.T) {
	a := startAwkward(t, demo.Options{})
	for where, text := range map[string]string{"the instructions": a.Session.InitializeResult().Instructions, "the overview": a.Text("get_overview", nil)} {
		if strings.Contains(text, "Lumics has no alerts") {
			t.Errorf("in %s, Lumics has no alerts", where)
		}
	}
}

func TestTheModulesThatASummaryOffersCanBeSummarised(t *testing.T) {
	a := startAwkward(t, demo.Options{})
	var offered string
	for tool, err := range a.Session.Tools(t.Context(), nil) {
		if err != nil {
			t.Fatal(err)
		}
		if strings.HasSuffix(tool.Name, "get_metric_summary") {
			schema, _ := json.Marshal(tool.InputSchema)
			offered = gjson.GetBytes(schema, "properties.moduleType.description").Str
		}
	}
	if !strings.Contains(offered, "snmp") {
		t.Fatalf("moduleType is described as %q", offered)
	}
	for _, module := range []string{"snmp", "ping", "http"} {
		if text, result := a.Call("get_metric_summary", object{"moduleType": module}); result.IsError && strings.Contains(offered, module) {
			t.Errorf("%q offers %s, which is refused: %s", offered, module, text)
		}
	}
}
