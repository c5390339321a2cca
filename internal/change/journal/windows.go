package journal

import (
	"encoding/json"
	"strings"
	"time"
)

// Window is maintenance that has yet to end. Its ID is that of the change that starts it.
type Window struct {
	ID     string    `json:"id"`
	Starts time.Time `json:"starts"`
	Ends   time.Time `json:"ends"`
	Reason string    `json:"reason,omitempty"`
	Author
	// Devices are all that it is for. Inherited are those that an overlapping window left in maintenance for it to end.
	Devices   []string `json:"devices"`
	Inherited []string `json:"inherited,omitempty"`
	// Released are those that it no longer has to take out of maintenance.
	Released []string `json:"released,omitempty"`
}

// UnderWay reports whether its devices should be in maintenance at a time.
func (w Window) UnderWay(at time.Time) bool { return !w.Starts.After(at) && w.Ends.After(at) }

// EndRequest is the Request of the change that ends a window on time.
func EndRequest(id string) string { return "end " + id }

// Windows returns those that are open, the first to end first.
func (j Journal) Windows() (windows []Window, _ error) {
	var body []byte
	err := j.each("SELECT body FROM windows ORDER BY ends", nil, []any{&body}, func() error {
		windows = append(windows, Window{})
		return json.Unmarshal(body, &windows[len(windows)-1])
	})
	return windows, err
}

// SetWindow needs its change to have been saved.
func (j Journal) SetWindow(w Window) error {
	return j.exec("REPLACE INTO windows VALUES (?, ?, ?)", w.ID, w.Ends.UnixMilli(), storable(w))
}

func (j Journal) CloseWindow(id string) error { return j.exec("DELETE FROM windows WHERE id = ?", id) }

// Planned is what a window's change remembers of it, once it has closed.
type Planned struct {
	Starts  time.Time `json:"starts"`
	Ends    time.Time `json:"ends"`
	Reason  string    `json:"reason,omitempty"`
	Devices int       `json:"devices"`
}

// Planned is nil for no window.
func (w *Window) Planned() *Planned {
	if w == nil {
		return nil
	}
	return &Planned{w.Starts.UTC(), w.Ends.UTC(), w.Reason, len(w.Devices)}
}

// EndsWindow gives the id of the window that the change ends on time, or "".
func (e Entry) EndsWindow() string {
	id, ends := strings.CutPrefix(e.Request, EndRequest(""))
	return map[bool]string{true: id}[ends && e.Maintains]
}
