package servertest

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/lumics-mcp/lumics-mcp/internal/demo"
)

// unrestorable are the fields that an undo does not promise to bring back.
var unrestorable = strings.Fields(`id _id company adminGroup createdAt createdBy updatedAt updatedBy
	usedCount addressCount lastScan scanProgress scanHistory needsRestart`)

// defaults are the values that the tenant gives a new record by itself.
var defaults = map[string]string{
	"enabled": "true", "maintenanceMode": "false", "priority": "0", "type": "group", "state": "reserved", "excludeFromScheduledScan": "false", "scanNetworkAndBroadcast": "false",
	"modules.ping.enabled": "true", "modules.ping.primary": "true", "modules.ping.module": "ping",
	"modules.ping.intervalMs": "60000", "modules.ping.timeoutMs": "2000", "modules.ping.packetSize": "56", "modules.ping.packetCount": "3",
}

// Snapshot gives a sorted line for each of a tenant's records, with its restorable fields and with names in place of ids.
func Snapshot(tenant *demo.Tenant) (lines []string) {
	kinds := strings.Fields("collectors devices ipgroups ipsubnets ipaddresses")
	labels := map[any]string{}
	for _, kind := range kinds {
		for _, r := range tenant.Records(kind) {
			labels[r["id"]] = fmt.Sprint(r["name"], r["network"], r["cidr"])
		}
	}
	for _, kind := range kinds {
		for _, r := range tenant.Records(kind) {
			if subnet, isAddress := r["ipSubnet"]; isAddress && labels[subnet] == "" {
				continue // It outlived its subnet, and nothing can reach it.
			}
			if kind == "collectors" {
				// A collector gets these when it is enrolled, and an undo says that it leaves them.
				maps.DeleteFunc(r, func(field string, _ any) bool { return field == "user" || field == "ipAddress" || field == "version" })
			}
			lines = append(lines, kind+" "+strings.Join(slices.Sorted(slices.Values(flatten("", r, labels))), " "))
		}
	}
	slices.Sort(lines)
	return lines
}

func flatten(prefix string, object map[string]any, labels map[any]string) (fields []string) {
	for name, value := range object {
		text := fmt.Sprint(value)
		if nested, isObject := value.(map[string]any); isObject && !slices.Contains(unrestorable, name) {
			fields = append(fields, flatten(prefix+name+".", nested, labels)...)
		} else if value != nil && text != "" && text != "[]" && text != defaults[prefix+name] && !slices.Contains(unrestorable, name) {
			if label := labels[text]; label != "" {
				text = label
			}
			fields = append(fields, prefix+name+"="+text)
		}
	}
	return fields
}

// ExpectSnapshot checks that a tenant is as it was.
func ExpectSnapshot(t testing.TB, tenant *demo.Tenant, want []string) {
	t.Helper()
	surplus := map[string]int{}
	for _, line := range Snapshot(tenant) {
		surplus[line]++
	}
	for _, line := range want {
		surplus[line]--
	}
	for line, count := range surplus {
		if count != 0 {
			t.Errorf("%+d of: %s", count, line)
		}
	}
}
