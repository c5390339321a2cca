package events

import (
	"slices"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
	"github.com/lumics-mcp/lumics-mcp/internal/network/parts"
)

// Change is something that was done to the records.
type Change struct {
	// At is when it was done, or with a Precision the earliest that it can have been.
	At        time.Time
	Precision time.Duration
	Text      string
	// Devices are the ids of those that it changed.
	Devices []string
	// Maintenance has, by device, whether it turned maintenance on or off.
	Maintenance map[string]bool
}

// eventIn counts a change of the last seconds as inside a window that ends now.
func (c Change) eventIn(window when.Window) (e Event, inside bool) {
	e = Event{Kind: Changed, Start: c.At, End: c.At.Add(c.Precision), Precision: c.Precision, Text: c.Text}
	return e, !e.End.Before(window.From) && !e.Start.After(window.To.Add(time.Second))
}

// ChangesTo gives one device's changes in a window.
func ChangesTo(device string, changes []Change, window when.Window) (found []Event) {
	for _, change := range changes {
		if e, inside := change.eventIn(window); inside && slices.Contains(change.Devices, device) {
			found = append(found, e)
		}
	}
	return found
}

func (q Query) changesInScope(scope *parts.Scope) (found []Incident) {
	for _, change := range q.Changes {
		e, inside := change.eventIn(q.Window)
		if !inside {
			continue
		}
		inScope := slices.DeleteFunc(slices.Clone(change.Devices), func(id string) bool { _, known := scope.Device(id); return !known })
		if len(change.Devices) == 1 && len(inScope) == 1 {
			device, _ := scope.Device(inScope[0])
			e.Device = device.Record
		}
		if len(inScope) > 0 || q.Whole {
			found = append(found, Incident{Event: e})
		}
	}
	return found
}

// markMaintenance marks the gaps that began when maintenance did, or that last while it does and are not known to be older.
func markMaintenance(all []Event, changes []Change) {
	for i, e := range all {
		if e.Kind != Gap {
			continue
		}
		slack := e.Precision + 2*poll
		planned, onLater := e.Ongoing && e.Device.Get("maintenanceMode").Bool(), false
		for _, change := range changes {
			on, switched := change.Maintenance[e.Device.ID()]
			near := func(at time.Time) bool {
				return at.After(change.At.Add(-slack)) && at.Before(change.At.Add(change.Precision+slack))
			}
			switch {
			case !switched:
			case on && near(e.Start), !on && near(e.End):
				planned = true
			case on && change.At.After(e.Start) && change.At.Before(e.End):
				onLater = true
			}
		}
		all[i].Planned = planned && !onLater
	}
}
