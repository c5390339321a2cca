package acceptance

import (
	"os"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/lumics-mcp/lumics-mcp/internal/demo"
	"github.com/lumics-mcp/lumics-mcp/internal/testing/servertest"
)

func TestChangesAndUndoFromTheTerminal(t *testing.T) {
	t.Parallel()
	tenant := demo.New(demo.Options{Devices: 5})
	m := newMachine(t).signedIn(tenant)
	before := servertest.Snapshot(tenant)
	change := func() string {
		return gjson.Get(m.lumics(0, "call", "update_device", "deviceId="+tenant.Records("devices")[0]["id"].(string), "location=Attic", "--json"), "changeId").Str
	}
	id := change()
	servertest.Contains(t, m.with("LUMICS_READ_ONLY=1").lumics(0, "changes"), id, "Attic", "applied")
	servertest.Contains(t, m.with("LUMICS_READ_ONLY=1").lumics(1, "undo", id, "--yes"), "LUMICS_READ_ONLY")
	servertest.Contains(t, m.lumics(1, "undo", id), `location from "Attic"`, "--yes", "declined")
	servertest.Contains(t, m.lumics(0, "undo", id, "--dry-run"), "would undo")
	m.run(1, "n\n", binary, "undo", id)
	m.run(0, "Y\r\n", binary, "undo", id)
	servertest.ExpectSnapshot(t, tenant, before)
	m.lumics(0, "undo", change(), "--yes")
	servertest.ExpectSnapshot(t, tenant, before)
}

func TestTheDemoLeavesNoJournal(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	servertest.Contains(t, m.with("TMPDIR="+m.home).lumics(0, "--demo", "call", "create_ipgroup", "name=new"), "changeId: ")
	if left, _ := os.ReadDir(m.home); len(left) > 0 {
		t.Errorf("left %v", left)
	}
}
