//go:build linux

package acceptance

import (
	"testing"

	"github.com/lumics-mcp/lumics-mcp/internal/demo"
	"github.com/lumics-mcp/lumics-mcp/internal/testing/servertest"
)

func TestATerminalGetsAlignedTables(t *testing.T) {
	t.Parallel()
	tenant := demo.New(demo.Options{Devices: 1})
	tenant.Put("devices", map[string]any{"name": "z-東京", "priority": 10, "location": "Zoo", "description": "A description that is much too long to stand beside the rest of its row"})
	tenant.Put("devices", map[string]any{"name": "z\x1b[2J", "priority": 3, "location": "Zoo"})
	c := newMachine(t).signedIn(tenant).console("call", "list_devices", "where=location=Zoo", "fields=id,name,priority,description")
	c.ends(0, "2 devices")
	servertest.Contains(t, c.raw.String(), "name        priority\r\n", "z\\u001b[2J         3\r\n", "z-東京            10\r\n    description: A description", "Left out for width: id.")
}
