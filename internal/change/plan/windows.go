package plan

import (
	"slices"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/change/journal"
	"github.com/lumics-mcp/lumics-mcp/internal/change/values"
)

// Windows is what a company's open maintenance windows ask for at one moment.
type Windows struct {
	Open []journal.Window
	Now  time.Time
	ids  journal.Successors
	// wantedBy gives, for each device that should be in maintenance, the window of those under way that ends last.
	wantedBy map[string]string
	// lapsed holds the devices of windows that are over, and that may still be in maintenance.
	lapsed map[string]bool
}

func ReadWindows(changes journal.Journal) (*Windows, error) {
	open, err := changes.Windows()
	var ids journal.Successors
	if err == nil && open != nil {
		ids, err = changes.Successors()
	}
	if err != nil {
		return nil, journal.Refusal(err)
	}
	return WindowsAt(changes.Now(), open, ids), nil
}

// WindowsAt takes windows in the order of their ends. A device that was brought back after a delete is known by its latest id.
func WindowsAt(now time.Time, open []journal.Window, ids journal.Successors) *Windows {
	ws := &Windows{open, now, ids, map[string]string{}, map[string]bool{}}
	for _, w := range open {
		released := setOf(w.Released)
		for _, id := range ids.All(w.Devices) {
			if w.UnderWay(now) {
				ws.wantedBy[id] = w.ID
			} else if !w.Ends.After(now) && !released[id] {
				ws.lapsed[id] = true
			}
		}
	}
	return ws
}

func setOf(ids []string) map[string]bool {
	set := map[string]bool{}
	for _, id := range ids {
		set[id] = true
	}
	return set
}

// Wants reports whether a device should be in maintenance.
func (ws *Windows) Wants(id string) bool { return ws.wantedBy[id] != "" }

// Named gives an open window.
func (ws *Windows) Named(id string) (_ journal.Window, open bool) {
	if at := slices.IndexFunc(ws.Open, func(w journal.Window) bool { return w.ID == id }); at >= 0 {
		return ws.Open[at], true
	}
	return journal.Window{}, false
}

// Returned gives the new ids of a window's devices that were deleted and brought back, and that it has yet to take in.
func (ws *Windows) Returned(w journal.Window) []string {
	known := setOf(w.Devices)
	return slices.Compact(slices.Sorted(slices.Values(values.Filter(ws.ids.All(w.Devices), func(id string) bool { return !known[id] }))))
}

// Without is what the windows would ask for if one were closed.
func (ws *Windows) Without(id string) *Windows {
	return WindowsAt(ws.Now, values.Filter(ws.Open, func(w journal.Window) bool { return w.ID != id }), ws.ids)
}

// owed gives the devices that a window may have put in maintenance, or took over, and has not been seen to release.
// changes are the one that starts it and those that end it.
func (ws *Windows) owed(w journal.Window, changes []*journal.Entry) []string {
	paused, released := slices.Clone(w.Inherited), setOf(w.Released)
	for _, entry := range changes {
		for _, step := range entry.Steps {
			switch on := step.After.Get("maintenanceMode").Bool(); {
			case entry.ID == w.ID && (step.Outcome == journal.Applied || step.InDoubt() || step.Tried):
				paused = append(paused, step.ID)
			case step.Outcome == journal.Applied && !on:
				released[step.ID] = true
			}
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(values.Filter(ws.ids.All(paused), func(id string) bool { return !released[id] }))))
}

// PausedByWindow reports whether a window is what last put a device in maintenance.
func PausedByWindow(changes journal.Journal, id string) (bool, error) {
	mentions, err := changes.Mentions(id)
	mentions = values.Filter(mentions, func(m journal.Mention) bool {
		return m.Op == journal.Update && m.After.Get("maintenanceMode").Exists() && (m.Outcome == journal.Applied || m.InDoubt() || m.Tried)
	})
	if mentions == nil {
		return false, err
	}
	last := slices.MaxFunc(mentions, func(a, b journal.Mention) int { return a.Change.LastSent().Compare(b.Change.LastSent()) })
	return last.Change.Maintains && (last.After.Get("maintenanceMode").Bool() || last.Outcome != journal.Applied), err
}
