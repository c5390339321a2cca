package undo_test

import (
	"strings"
	"testing"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/change"
	"github.com/lumics-mcp/lumics-mcp/internal/change/plan"
	"github.com/lumics-mcp/lumics-mcp/internal/change/undo"
	"github.com/lumics-mcp/lumics-mcp/internal/demo"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/testing/changetest"
)

type stored = map[string]any

func newLab(t *testing.T) *changetest.Rig {
	r := changetest.Start(t, demo.Behaviour{})
	r.Tenant.Put("collectors", stored{"name": "lab"})
	return r
}

func importDevices(t *testing.T, r *changetest.Rig) string {
	return r.Do(changetest.Import(t, estate.Device, "name,ip,site\na,192.0.2.1,Lab\nb,192.0.2.2,Lab\nc,192.0.2.3,Lab", "collector=lab"))
}

func edit(r *changetest.Rig, name string, fields stored) {
	fields["id"] = changetest.Named(r.Tenant, "devices", name)[0]["id"]
	r.Tenant.Put("devices", fields)
}

func expectPlan(t *testing.T, planned plan.Plan, steps, left string) {
	t.Helper()
	if got := changetest.Lines(planned.Steps); got != steps {
		t.Errorf("steps:\n%s\nwant\n%s", got, steps)
	}
	if got := changetest.Lines(planned.Left); !strings.HasPrefix(got, left) || left == "" && got != "" {
		t.Errorf("left:\n%s\nwant\n%s", got, left)
	}
}

func TestAnUndoDeletesOnlyWhatIsAsItWasLeft(t *testing.T) {
	// With every reply lost, as in an entry before version 3, what Lumics gave each device is not on record.
	for _, lost := range []bool{false, true} {
		r := newLab(t)
		if lost {
			r.Tenant.Inject(demo.Fault{Method: "POST", Status: 504, AfterApply: true})
		}
		change := undo.Change{ID: importDevices(t, r)}
		expectPlan(t, r.Plan(change), "delete c\ndelete b\ndelete a", "")
		edit(r, "b", stored{"priority": 4})
		planned := r.Plan(change)
		if expectPlan(t, planned, "delete c\ndelete a", `delete b: priority of "b" was set to 0 but is now 4`); !planned.Fresh {
			t.Error("a change of a moment ago is not fresh")
		}
	}
}

func TestAnUndoRestoresOnlyFieldsThatNobodyHasSetSince(t *testing.T) {
	r := newLab(t)
	importDevices(t, r)
	moved := r.Do(plan.UpdateMany{Selection: plan.Selection{Kind: estate.Device, Where: []string{"location=Lab"}}, Fields: record.From(stored{"location": "Oslo"})})
	edit(r, "a", stored{"location": "Rome"})
	edit(r, "b", stored{"description": "another field"})
	edit(r, "c", stored{"location": "Lab"})
	planned := r.Plan(undo.Change{ID: moved})
	expectPlan(t, planned, "update b", `update a: location of "a" was set to "Oslo" but is now "Rome"`)
	if idle := changetest.Lines(planned.Idle); idle != "update c" {
		t.Errorf("already as asked: %s", idle)
	}
}

func TestADeviceDoesNotComeBackBesideItsReplacement(t *testing.T) {
	r := newLab(t)
	importDevices(t, r)
	r.Tenant.Put("devices", stored{"name": "c", "ipAddress": "198.51.100.3", "location": "Elsewhere"})
	closed := r.Do(plan.Decommission{Scope: estate.Scope{Where: []string{"location=Lab"}}})
	r.Tenant.Put("devices", stored{"name": "B", "ipAddress": "198.51.100.2"})
	expectPlan(t, r.Plan(undo.Change{ID: closed}), "create c\ncreate a", `create b: That would duplicate the name of the device "b"`)
}

func TestASubnetIsNotDeletedOnAListThatMayHideItsAddresses(t *testing.T) {
	r := newLab(t)
	created := r.Do(plan.Create{Set: estate.Subnets, Fields: record.From(stored{"network": "192.0.2.0/24"})})
	subnet := record.ValueOf(r.Tenant.Records("ipsubnets")).Get(`#(network=="192.0.2.0").id`).Str
	r.Tenant.Put("ipsubnets", stored{"id": subnet, "usedCount": 40})
	if _, err := plan.Make(t.Context(), r.Source(), undo.Change{ID: created}); !fault.Is(err, fault.InvalidResponse) {
		t.Errorf("got %v", err)
	}
}

func TestTheUndoOfAWindowEndsWhatNoOtherWants(t *testing.T) {
	r := newLab(t)
	importDevices(t, r)
	window := func(devices ...string) string {
		now := r.Tenant.Now()
		return r.Do(plan.Maintain{Scope: estate.Scope{Devices: devices}, Now: now, Starts: now, Ends: now.Add(time.Hour)})
	}
	first, second := undo.Change{ID: window("a", "b")}, undo.Change{ID: window("b", "c")}
	expectPlan(t, r.Plan(first), "update a", "")
	expectPlan(t, r.Plan(second), "update c", "")
	r.Do(first)
	expectPlan(t, r.Plan(first), "", "")
	if steps := r.Plan(second).Steps; len(steps) != 2 {
		t.Errorf("got\n%s", changetest.Lines(steps))
	}
}

func TestAWindowDoesNotTakeInWhatWasInMaintenanceByHand(t *testing.T) {
	r := newLab(t)
	importDevices(t, r)
	edit(r, "a", stored{"maintenanceMode": true})
	now := r.Tenant.Now()
	window := r.Do(plan.Maintain{Scope: estate.Scope{Devices: []string{"a", "b"}}, Now: now, Starts: now, Ends: now.Add(time.Hour)})
	deleted := undo.Change{ID: r.Do(plan.Delete{Set: estate.Devices, Target: "a"})}
	// The device comes back, and at first without its flag.
	r.Tenant.Inject(demo.Fault{Method: "PATCH", Status: 400, Times: 1})
	r.Do(deleted)
	r.Do(deleted)
	expectPlan(t, r.Plan(undo.Change{ID: window}), "update b", "")
}

func TestAResumedUndoReattachesARestoredGroupInOneStep(t *testing.T) {
	r := newLab(t)
	region := r.Tenant.Put("ipgroups", stored{"name": "Region", "type": "group"})
	r.Tenant.Put("ipgroups", stored{"name": "Branch", "type": "group", "parent": region})
	// Nothing can be read after the delete, so the journal does not learn that Branch outlived it.
	r.Tenant.Inject(demo.Fault{Method: "GET", Status: 400, AfterWrite: true})
	deleted := undo.Change{ID: r.Do(plan.Delete{Set: estate.Groups, Target: "Region"})}
	r.Tenant.ClearFaults()
	r.Do(undo.Change{ID: r.Do(plan.Delete{Set: estate.Groups, Target: "Branch"})})
	// Region comes back without a reply, which leaves Branch's update unsent, and with Region's old id.
	r.Tenant.Inject(demo.Fault{Method: "POST", Status: 504, AfterApply: true})
	r.Tenant.Inject(demo.Fault{Method: "GET", Status: 400, AfterWrite: true})
	_, _ = r.Run(change.Call{Intent: deleted, Approve: changetest.Approve})
	r.Tenant.ClearFaults()

	report, err := r.Run(change.Call{Intent: deleted, Approve: changetest.Approve})
	if err != nil || len(report.Records) != 1 {
		t.Errorf("got %+v, %v", report, err)
	}
	parent, want := changetest.Named(r.Tenant, "ipgroups", "Branch")[0]["parent"], changetest.Named(r.Tenant, "ipgroups", "Region")[0]["id"]
	if parent != want {
		t.Errorf("the parent is %v, want %v in place of %s", parent, want, region)
	}
}
