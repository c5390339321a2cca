package plan_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/change/journal"
	"github.com/lumics-mcp/lumics-mcp/internal/change/plan"
	"github.com/lumics-mcp/lumics-mcp/internal/demo"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/testing/changetest"
	"github.com/lumics-mcp/lumics-mcp/internal/testing/servertest"
)

type stored = map[string]any

// lab is a tenant with a collector, a subnet, and a device whose address is recorded.
type lab struct {
	*changetest.Rig
	collector, subnet, device, address string
}

func newLab(t *testing.T) lab {
	l := lab{Rig: changetest.Start(t, demo.Behaviour{})}
	l.collector = l.Tenant.Put("collectors", stored{"name": "lab"})
	l.subnet = l.Tenant.Put("ipsubnets", stored{"network": "192.0.2.0", "netmask": "255.255.255.0", "cidr": 24})
	l.device = l.add("old", "192.0.2.1")
	l.address = l.Tenant.Put("ipaddresses", stored{"ipSubnet": l.subnet, "ipAddress": "192.0.2.1"})
	return l
}

func (l lab) add(name, address string) string {
	return l.Tenant.Put("devices", stored{"name": name, "ipAddress": address, "collector": l.collector, "deviceType": "switch", "location": "Lab"})
}

func TestAStepsReasonsAreCheckedAtItsTurn(t *testing.T) {
	old := plan.Selection{Kind: estate.Device, IDs: []string{"old"}}
	create := plan.Create{Set: estate.Devices, Fields: record.From(stored{"name": "new", "ipAddress": "192.0.2.1", "collector": "lab", "deviceType": "switch"})}
	move, rename := plan.UpdateMany{Selection: old, Fields: record.From(stored{"location": "Oslo"})}, plan.UpdateMany{Selection: old, Find: "old", Replace: "new"}
	retire := plan.Decommission{Scope: estate.Scope{Devices: old.IDs}, KeepAddresses: true}
	free := plan.Decommission{Scope: retire.Scope}
	edit := func(fields stored) func(lab) {
		return func(l lab) {
			fields["id"] = l.device
			l.Tenant.Put("devices", fields)
		}
	}
	for name, c := range map[string]struct {
		request   plan.Planner
		meanwhile func(lab)
		want      string
	}{
		"a create beside a record that its plan warned of": {create, func(lab) {}, ""},
		"a create that was made by another":                {create, func(l lab) { l.add("new", "192.0.2.1") }, journal.AlreadySo},
		"a create whose name was taken":                    {create, func(l lab) { l.add("NEW", "192.0.2.7") }, `the device "NEW" has taken its name or address since the plan`},
		"a create whose address was taken":                 {create, func(l lab) { l.add("third", "192.0.2.1") }, `the device "third" has taken its name or address since the plan`},
		"an update of a record that was scanned":           {move, edit(stored{"updatedAt": "2030-01-01T00:00:00Z"}), ""},
		"an update of a field that was edited":             {move, edit(stored{"location": "Rome"}), `someone has changed it since the plan: location is now "Rome"`},
		"an update that was made by another":               {move, edit(stored{"location": "Oslo"}), journal.AlreadySo},
		"an update of a record that is gone":               {move, func(l lab) { l.Tenant.Remove("devices", l.device) }, plan.NoLongerExists},
		"a rename whose name was taken":                    {rename, func(l lab) { l.add("new", "192.0.2.7") }, `the device "new" has taken its name or address since the plan`},
		"a delete of a record that was only discovered":    {retire, edit(stored{"lastDiscovery": "2030-01-01T00:00:00Z"}), ""},
		"a delete of a record that was given a module":     {retire, edit(stored{"modules": stored{"snmp": stored{"enabled": true}}}), "someone has changed it since the plan: modules.snmp.enabled is now true"},
		"an address that nobody uses":                      {free, func(l lab) { l.Tenant.Remove("devices", l.device) }, ""},
		"an address that a collector has taken": {free, func(l lab) {
			l.Tenant.Remove("devices", l.device)
			l.Tenant.Put("collectors", stored{"id": l.collector, "ipAddress": "192.0.2.1"})
		}, "a device or collector that stays has its address"},
		"a delete of a subnet that holds an address": {plan.Delete{Set: estate.Subnets, Target: "192.0.2.0/24"}, func(lab) {}, "other records depend on it now"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			l := newLab(t)
			steps := l.Plan(c.request).Steps
			step, turn := steps[len(steps)-1], plan.NewTurn(l.Source(), &journal.Entry{}, nil, nil)
			c.meanwhile(l)
			var now record.Record
			if step.ID != "" {
				now, _ = turn.Look.Record(t.Context(), step.Set(), step.ID)
			}
			if got, err := turn.Objection(t.Context(), step, now); got != c.want || err != nil {
				t.Errorf("got %q, %v; want %q", got, err, c.want)
			}
		})
	}
}

func TestEditsAreWhatPeopleChange(t *testing.T) {
	for _, c := range []struct {
		kind           *estate.Kind
		was, now, want string
	}{
		{estate.Device, `{"id":"1","collector":"c"}`, `{"_id":"1","collector":{"_id":"c","name":"n"},"updatedAt":"x","priority":0,"location":""}`, ""},
		{estate.Device, `{"enabled":true,"priority":3}`, `{"enabled":false,"priority":0}`, "enabled priority"},
		{estate.Device, `{"modules":{"snmp":{"enabled":true}}}`, `{"model":"m","modules":{"snmp":{"enabled":true,"sysObjectID":"1","lastDiscovery":"x","credential":"c"}}}`, "modules.snmp.credential"},
		{estate.Device, `{}`, `{"model":"typed by hand"}`, "model"},
		{estate.Address, `{}`, `{"macAddress":"m","dnsName":"d","scanHistory":{"lastStatus":"up"}}`, ""},
		{estate.Address, `{"macAddress":"ours"}`, `{"macAddress":"m","note":"n","scanHistory":{"lastStatus":"up"}}`, "macAddress note"},
		{estate.Subnet, `{"usedCount":1}`, `{"usedCount":2,"lastScan":"x","excludeFromScheduledScan":true}`, "excludeFromScheduledScan"},
		{estate.Collector, `{}`, `{"needsRestart":"x","user":"enrolled"}`, "user"},
	} {
		var paths []string
		for _, edit := range plan.Edits(c.kind, record.Parse(c.was), record.Parse(c.now)) {
			paths = append(paths, edit.Path)
		}
		if got := strings.Join(paths, " "); got != c.want {
			t.Errorf("%s to %s: got %q, want %q", c.was, c.now, got, c.want)
		}
	}
}

func TestWindowsWantTheirDevicesOnlyWhileUnderWay(t *testing.T) {
	now := servertest.UsualStart()
	window := func(id string, starts, ends time.Duration, devices ...string) journal.Window {
		return journal.Window{ID: id, Starts: now.Add(starts), Ends: now.Add(ends), Devices: devices}
	}
	open := []journal.Window{window("over", -9, 0, "a", "b"), window("on", 0, 5, "b", "deleted"), window("later", 1, 9, "c")}
	windows := plan.WindowsAt(now, open, journal.Successors{"deleted": "back"})
	for id, want := range map[string]bool{"a": false, "b": true, "c": false, "deleted": false, "back": true} {
		if windows.Wants(id) != want {
			t.Errorf("%s is wanted: %t", id, !want)
		}
	}
	if returned := windows.Returned(open[1]); !slices.Equal(returned, []string{"back"}) || windows.Without("on").Wants("b") {
		t.Errorf("returned: %v", returned)
	}
}
