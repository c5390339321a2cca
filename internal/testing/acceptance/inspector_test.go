//go:build external

package acceptance

import (
	"slices"
	"strings"
	"testing"

	"github.com/lumics-mcp/lumics-mcp/internal/testing/servertest"
)

func TestInspector(t *testing.T) {
	program := inspector(t)
	for _, era := range []string{"legacy", "modern"} {
		t.Run(era, func(t *testing.T) {
			m := newMachine(t).withPrograms()
			target := []string{"--cli", binary, "-e", "LUMICS_DEMO=1", "-e", "LUMICS_LOG_LEVEL=silent", "-e", "LUMICS_ENABLE_BATCH_UPDATE=1", "-e", "LUMICS_ENABLE_TOKEN_REVOCATION=1", "--protocol-era", era}
			listed, findings := m.run(0, "", program, slices.Concat(target, strings.Fields("--method tools/list --strict"))...)
			servertest.Contains(t, listed, "lumics_list_devices", "lumics_revoke_tokens")
			if strings.Contains(strings.ToLower(findings), "warning") {
				t.Errorf("the schemas are not portable:\n%s", findings)
			}
			called, _ := m.run(0, "", program, slices.Concat(target, strings.Fields("--method tools/call --tool-name lumics_get_device --tool-arg deviceId=dal-core-sw-01"))...)
			servertest.Contains(t, called, "device dal-core-sw-01", "collectorName")
		})
	}
}
