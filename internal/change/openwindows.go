package change

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/base/remedy"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
	"github.com/lumics-mcp/lumics-mcp/internal/change/journal"
	"github.com/lumics-mcp/lumics-mcp/internal/change/plan"
	"github.com/lumics-mcp/lumics-mcp/internal/config"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
)

// OpenWindow is maintenance that has yet to be seen to end, as the journal has it.
type OpenWindow struct {
	journal.Window
	Company string
	// Begun means that it may have stopped some polling, and Overdue that this should have ended by now.
	Begun, Overdue bool
	journal        journal.Journal
}

// At reports whether the window belongs to a Lumics address.
func (w OpenWindow) At(baseURL string) bool { return w.journal.At(baseURL) }

// String is a sentence that names the window and says how it stands.
func (w OpenWindow) String() string {
	subject := fmt.Sprintf("The maintenance of %s (change %s)", devicesOf(w.journal, w.Window), w.ID)
	switch {
	case !w.Begun:
		return fmt.Sprintf("%s is to run from %s until %s.", subject, record.Stamp(w.Starts), record.Stamp(w.Ends))
	case w.Ends.After(w.journal.Now()):
		return fmt.Sprintf("%s runs until %s, and polling is off meanwhile.", subject, record.Stamp(w.Ends))
	}
	return fmt.Sprintf("%s should have ended at %s, so polling may still be off.", subject, record.Stamp(w.Ends))
}

// OpenWindows gives those of every journal in a config folder. It asks Lumics nothing. With an error, it still gives those that could be read.
func OpenWindows(folder config.Folder, now func() time.Time) (all []OpenWindow, failures error) {
	for _, changes := range journal.All(folder, now) {
		windows, err := changes.Windows()
		failures = errors.Join(failures, err)
		for _, w := range windows {
			all = append(all, openWindow(changes, w))
		}
	}
	return all, failures
}

func openWindow(changes journal.Journal, w journal.Window) OpenWindow {
	job, _ := changes.Job(w.ID)
	begun := job.State != journal.Scheduled || w.Inherited != nil
	return OpenWindow{w, changes.CompanyID(), begun, begun && changes.Now().After(w.Ends), changes}
}

// addWindow gives the times of a job's window, if it has one.
func addWindow(ctx context.Context, changes journal.View, id string, r *JobReport) {
	open, _ := changes.Windows()
	if at := slices.IndexFunc(open, func(w journal.Window) bool { return w.ID == id }); at >= 0 {
		r.Starts, r.Ends = open[at].Starts, open[at].Ends
		caveat.Add(ctx, caveat.Consequence.About(id, "Undo ends it early.").Advising(remedy.VerifyWork))
	}
}

// describeWindow says how an open window stands, given the job that starts it.
func describeWindow(w journal.Window, start journal.Job, now time.Time) string {
	text := "In maintenance until " + record.Stamp(w.Ends)
	switch {
	case start.State == journal.Scheduled:
		text = "Maintenance from " + record.Stamp(w.Starts) + " until " + record.Stamp(w.Ends)
	case now.After(w.Ends):
		text = "Maintenance should have ended at " + record.Stamp(w.Ends)
	}
	if w.Reason != "" {
		text += ", for " + plan.Quote(w.Reason)
	}
	return text + "."
}

// devicesOf names the first of a window's devices, or counts them if its change cannot be read.
func devicesOf(changes journal.Journal, w journal.Window) string {
	start, err := changes.Read(w.ID)
	if err != nil {
		return words.Count(len(w.Devices), "device")
	}
	var names []string
	for _, step := range start.Steps {
		names = append(names, plan.Quote(step.Name))
	}
	return words.Some(names, 3)
}

// Windows gives a company's open windows that this caller sees, the first to end first.
func (p Pipeline) Windows(ctx context.Context, company *estate.Company) ([]journal.Window, error) {
	open, err := journal.Of(p.Folder, p.BaseURL, company.ID(), p.Estate.Now).Windows()
	if len(open) == 0 {
		return nil, err
	}
	executor, err := p.executor(ctx, company)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(open, func(w journal.Window) bool { return !executor.Journal.Sees(w.Author) }), nil
}

// Overdue has a sentence for each window that was begun and should have ended.
func (p Pipeline) Overdue(ctx context.Context, company *estate.Company) (sentences []string, _ error) {
	open, err := p.Windows(ctx, company)
	changes := journal.Of(p.Folder, p.BaseURL, company.ID(), p.Estate.Now)
	for _, w := range open {
		if open := openWindow(changes, w); open.Overdue && (changes.Now().Sub(w.Ends) > overdueAfter || !p.Jobs.tending.Load() || p.Jobs.failing(w.ID)) {
			sentences = append(sentences, open.String())
		}
	}
	return sentences, err
}
