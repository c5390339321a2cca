package tools_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/lumics-mcp/lumics-mcp/internal/config"
	"github.com/lumics-mcp/lumics-mcp/internal/demo"
	"github.com/lumics-mcp/lumics-mcp/internal/testing/servertest"
)

func TestNothingRestsOnAFieldThatAnAbridgedListDropped(t *testing.T) {
	t.Parallel()
	f := servertest.Start(t, servertest.Options{Demo: demo.Options{Devices: 6}, Settings: config.Values{"ENABLE_BATCH_UPDATE": "1", "HISTORY_DAYS": "0"}})
	devices := f.Tenant.Records("devices")
	for i := range 4 {
		f.Tenant.Put("devices", map[string]any{"name": fmt.Sprint("large-", i), "notes": strings.Repeat("x", 13<<20)})
	}
	first := devices[0]

	whole := f.JSON("list_devices", servertest.Args{"fields": []string{}})
	servertest.Contains(t, whole.Raw, `"complete":false`, "only their main fields")
	found := f.JSON("list_devices", servertest.Args{"where": []string{fmt.Sprint("serialNumber=", first["serialNumber"])}, "fields": []string{"modules.ping.timeoutMs"}})
	if rows := found.Get("data").Array(); len(rows) != 1 || rows[0].Get("id").Str != first["id"] || !strings.Contains(rows[0].Raw, "2000") {
		t.Errorf("got %s", found.Raw)
	}
	servertest.Contains(t, f.Text("inspect_device", servertest.Args{"deviceId": first["name"]}), first["description"].(string))

	if hits := f.JSON("search", servertest.Args{"query": first["serialNumber"]}); hits.Get("data.#.id").Raw != fmt.Sprintf("[%q]", first["id"]) {
		t.Errorf("a search by serial number gave %s", hits.Raw)
	}

	var ids []string
	for _, device := range devices {
		ids = append(ids, device["id"].(string))
	}
	f.Text("batch_update_devices", servertest.Args{"deviceIds": ids, "description": "moved", "confirm": true})
	f.Text("undo_change", servertest.Args{"changeId": f.JSON("list_changes", nil).Get("data.0.id").Str, "confirm": true})
	for _, device := range devices {
		servertest.Contains(t, f.Text("get_device", servertest.Args{"deviceId": device["id"]}), `"description":"`+device["description"].(string))
	}
}
