// Package events arranges incidents and changes in time, which Lumics's API does not.
package events

import (
	"cmp"
	"slices"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/network/health"
	"github.com/lumics-mcp/lumics-mcp/internal/network/rules"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/model"
)

// Changed is the sort of event that is a change to the records.
const Changed rules.Event = "change"

// Sorts are all that a timeline can hold.
func Sorts() (all []rules.Event) {
	for _, check := range rules.All {
		if !slices.Contains(all, check.Event) {
			all = append(all, check.Event)
		}
	}
	slices.Sort(all)
	return append(all, Changed)
}

// ChecksFor gives those whose episodes are events of some sorts.
func ChecksFor(sorts []rules.Event) []rules.Check {
	return slices.DeleteFunc(slices.Clone(rules.All), func(c rules.Check) bool { return !slices.Contains(sorts, c.Event) })
}

// Event is an incident, or else a change.
type Event struct {
	*rules.Incident
	Change *Change
	// Subject is the one device that a change was to, if it was to only one.
	Subject *model.Device
}

func (e Event) start() time.Time {
	if e.Change != nil {
		return e.Change.At
	}
	return e.From
}

// Timeline has what was not meant first: the incidents of several devices, and then the latest.
type Timeline struct {
	Events []Event
	// Paused counts the devices that were in maintenance all through the window, which is no event.
	Paused int
}

// Of arranges an assessment's incidents with the changes to its devices, or with whole to any record.
func Of(a *health.Assessment, changes []Change, whole bool) (t Timeline) {
	for i, in := range a.Incidents {
		switch paused := in.Planned && !in.Check.Muted; {
		case paused && in.Device.Disabled:
		case paused && in.Open && !in.From.After(a.Window.From):
			t.Paused += len(in.Devices(nil))
		default:
			t.Events = append(t.Events, Event{Incident: &a.Incidents[i]})
		}
	}
	devices := map[string]*model.Device{}
	for _, d := range a.Devices {
		devices[d.ID] = d
	}
	for i, change := range changes {
		// One of the last second is inside a window that ends now.
		inside := !change.At.Add(change.Precision).Before(a.Window.From) && !change.At.After(a.Window.To.Add(time.Second))
		if inside && (whole || slices.ContainsFunc(change.Devices, func(id string) bool { return devices[id] != nil })) {
			e := Event{Change: &changes[i]}
			if len(change.Devices) == 1 {
				e.Subject = devices[change.Devices[0]]
			}
			t.Events = append(t.Events, e)
		}
	}
	class := func(e Event) int {
		meant := e.Change == nil && (e.Planned || e.Check.Muted)
		return slices.Index([]bool{e.Change == nil && !meant && len(e.Devices(nil)) > 1, !meant, true}, true)
	}
	slices.SortStableFunc(t.Events, func(a, b Event) int { return cmp.Or(class(a)-class(b), b.start().Compare(a.start())) })
	return t
}
