package console

import (
	"context"
	"html/template"
	"net/http"
	"slices"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/change"
)

// lookForWindowsEvery is how soon the console takes up a window that another process stored for a profile that it has not opened.
const lookForWindowsEvery = 15 * time.Second

// tendAll has each profile with an open window at its address start and end its windows. On the demo alone, nothing is contacted.
func (c *Console) tendAll() {
	if !c.beyondDemo.Load() {
		return
	}
	// The pages say what cannot be read, and which window is overdue for it.
	windows, _ := change.OpenWindows(c.Folder(), c.Current().Env.Estate.Now)
	profiles, _ := c.options.Host.Profiles()
	for _, listed := range profiles {
		if listed.Err == nil && slices.ContainsFunc(windows, listed.isAt) {
			if profile, err := c.open(listed.Name); err == nil {
				profile.tending.Do(profile.Tend)
			}
		}
	}
}

func (c *Console) keepTendingAll(ctx context.Context) {
	for ctx.Err() == nil {
		c.tendAll()
		select {
		case <-ctx.Done():
		case <-time.After(lookForWindowsEvery):
		}
	}
}

func (l Listing) isAt(w change.OpenWindow) bool { return !l.Config.Demo && w.At(l.Config.BaseURL) }

// overdueWindow has the names of the profiles at its Lumics address.
type overdueWindow struct {
	change.OpenWindow
	Profiles []string
}

// overdue heads every page. It rests on the journals alone, since a refused token is a usual cause.
func (c *Console) overdue(r *http.Request) (template.HTML, error) {
	var view struct {
		Windows []overdueWindow
		Unread  string
	}
	windows, err := change.OpenWindows(c.Folder(), c.Current().Env.Estate.Now)
	if err != nil {
		view.Unread = explain(err)
	}
	if own := c.Current().Env.Changes.Folder; own != c.Folder() {
		simulated, _ := change.OpenWindows(own, c.Current().Env.Estate.Now) // The demo's journal is this process's own.
		windows = append(windows, simulated...)
	}
	profiles, _ := c.options.Host.Profiles() // Settings says what cannot be read.
	for _, w := range slices.DeleteFunc(windows, func(w change.OpenWindow) bool { return !w.Overdue }) {
		shown := overdueWindow{OpenWindow: w}
		for _, listed := range profiles {
			if listed.isAt(w) {
				shown.Profiles = append(shown.Profiles, listed.Name)
			}
		}
		view.Windows = append(view.Windows, shown)
	}
	return render(r, "overdue", view)
}
