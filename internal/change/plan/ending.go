package plan

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
	"github.com/lumics-mcp/lumics-mcp/internal/change/journal"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
)

// End asks to take out of maintenance the devices that a window put there, unless another window wants them.
type End struct {
	Windows *Windows
	Window  journal.Window
}

// Ending is how a window's devices stand, apart from those that its plan's steps are for.
type Ending struct {
	Window string
	// Out are those that were seen out of maintenance, or are known to be gone. Unseen are those that this user cannot see.
	Out, Unseen []string
	// HandedOn holds those that stay in maintenance, by the window that wants them.
	HandedOn map[string][]string
	// Unconfirmed means that the Unseen are given up.
	Unconfirmed bool
}

func (e End) AddTo(ctx context.Context, d *Draft) error {
	w, others := e.Window, e.Windows.Without(e.Window.ID)
	changes, err := changesOf(d.Journal.Journal, w.ID)
	if err != nil {
		return journal.Refusal(err)
	}
	ending := &Ending{Window: w.ID, HandedOn: map[string][]string{}}
	for _, id := range e.Windows.owed(w, changes) {
		if heir := others.wantedBy[id]; heir != "" {
			ending.HandedOn[heir] = append(ending.HandedOn[heir], id)
			continue
		}
		device, gone, err := d.findPaused(ctx, w, id)
		switch {
		case err != nil:
			return err
		case device.IsZero() && !gone:
			ending.Unseen = append(ending.Unseen, id)
		case device.Get("maintenanceMode").Bool():
			d.Add(turning(false), device)
		default:
			ending.Out = append(ending.Out, id)
		}
	}
	for _, heir := range slices.Sorted(maps.Keys(ending.HandedOn)) {
		d.Warn("Left in maintenance until the window of change %s ends: %s.", heir, words.Count(len(ending.HandedOn[heir]), "device"))
	}
	d.Job, d.Batch, d.Ending = true, d.MayBatch && len(d.Steps) > 1, ending
	return nil
}

// findPaused reads one of a window's devices. Lumics answers alike for a device that is gone and for one that is hidden from
// the user. So it is gone only if the journal has its delete, or if the user who could see it finds it neither singly nor in a whole list.
func (d *Draft) findPaused(ctx context.Context, w journal.Window, id string) (device record.Record, gone bool, err error) {
	if device, err = d.Look.Record(ctx, estate.Devices, id); err != nil || !device.IsZero() {
		return device, false, err
	}
	mentions, _ := d.Journal.Mentions(id) // Without them, Lumics is asked.
	if slices.ContainsFunc(mentions, func(m journal.Mention) bool { return m.Op == journal.Delete && m.Outcome == journal.Applied }) {
		return device, true, nil
	}
	list, err := d.Look.List(ctx, estate.Devices)
	if device = list.ByID[id]; err == nil && device.IsZero() {
		device, err = NewLookup(d.Company).Record(ctx, estate.Devices, id)
	}
	return device, list.Doubt == "" && w.UserID == d.Journal.Author.UserID, err
}

// EndsOf gives the changes that end a window, on time or as its undo.
func EndsOf(changes journal.Journal, id string) ([]journal.Heading, error) {
	timely, err := changes.Repeats(journal.EndRequest(id), changes.Now().Sub(time.Unix(0, 0)))
	undos, failed := changes.Undos(id)
	return append(timely, undos...), cmp.Or(err, failed)
}

// changesOf gives the change that starts a window, and those that end it.
func changesOf(changes journal.Journal, id string) (all []*journal.Entry, _ error) {
	ends, err := EndsOf(changes, id)
	if err != nil {
		return nil, err
	}
	for _, heading := range append(ends, journal.Heading{Entry: journal.Entry{ID: id}}) {
		entry, err := changes.Read(heading.ID)
		if err != nil {
			return nil, err
		}
		all = append(all, entry)
	}
	return all, nil
}
