package console

import (
	"cmp"
	"encoding/json"
	"html/template"
	"net/http"
	"slices"
	"strings"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
	"github.com/lumics-mcp/lumics-mcp/internal/change"
	"github.com/lumics-mcp/lumics-mcp/internal/change/journal"
	"github.com/lumics-mcp/lumics-mcp/internal/change/plan"
	"github.com/lumics-mcp/lumics-mcp/internal/tools"
)

const (
	// mostAmiss is how many of the steps that are not as asked are named above a change's plan.
	mostAmiss = 10
	// A part that shows the journal is filled again after this many seconds, by whether it shows a change that is being sent.
	whileBusy, whileIdle = 1, 10
)

var listedFields = strings.Fields("id time user tool summary outcome state open job window ended endedBy ends undoes undoneBy lastUndo")

// entry is a row of list_changes.
type entry struct{ change.Listed }

func (e entry) Badge() string {
	switch {
	case e.over() && e.State == change.State(journal.Applied):
		return "ended"
	case e.over() && e.State == change.Undone:
		return "endedEarly"
	}
	return string(e.State)
}

// over reports whether it began a window that has closed.
func (e entry) over() bool { return e.Ended != nil || e.EndedBy != "" }

// Maintenance is its window, open or closed, or nil.
func (e entry) Maintenance() *change.ListedWindow {
	if e.Ended != nil {
		return &change.ListedWindow{Planned: *e.Ended}
	}
	return e.Window
}

// Undoable reports whether an undo would have anything to do.
func (e entry) Undoable() bool {
	did := slices.Contains([]journal.Outcome{journal.Applied, journal.Partial, journal.Unknown}, e.Outcome)
	return !e.Busy() && e.UndoneBy == "" && (e.Open || did && !e.over() && e.Ends == "")
}

func (e entry) ToolName() string { return strings.TrimPrefix(e.Tool, tools.Prefix) }

func (e entry) Busy() bool {
	return e.Job.Active() || e.State == change.Undoing || e.Outcome == journal.Pending
}

func (e entry) Resumable() bool {
	return e.Job.State == journal.Stopped || e.Job.State == journal.Interrupted
}

// refreshOf is how soon a part that shows some changes is filled again.
func refreshOf(shown ...entry) (seconds int) {
	if slices.ContainsFunc(shown, entry.Busy) {
		return whileBusy
	}
	return whileIdle
}

func (in *reading) changes(args arguments) (found []entry, total int, _ error) {
	args["fields"] = listedFields
	doc, err := in.read("list_changes", args)
	if err != nil {
		return nil, 0, err
	}
	rows, total := pageOf(tableIn(doc, ""))
	found = make([]entry, len(rows))
	for i, row := range rows {
		err = cmp.Or(err, json.Unmarshal([]byte(row.Raw()), &found[i]))
	}
	return found, total, err
}

// change also has the reading go on in the change's own company.
func (in *reading) change(id string) (entry, error) {
	if in.profile.Env.Config.AllowCrossCompany {
		in.company = cmp.Or(in.profile.Env.Changes.CompanyOf(id), in.company)
	}
	found, _, err := in.changes(arguments{"where": []string{"id=" + id}})
	if err != nil {
		return entry{}, err
	}
	if len(found) != 1 {
		return entry{}, fault.New(fault.NotFound, "The journal of the profile %s has no change %s. %s", in.profile.Name, plan.Quote(id), strings.Join(in.notes().Doubts, " "))
	}
	return found[0], nil
}

func (c *Console) changes(r *http.Request) (template.HTML, error) {
	cfg := c.Current().Env.Config
	off := func(name string) string {
		if tool, _ := tools.Named(name); tool.HiddenBy(cfg) != "" {
			return cfg.TurnedOff(tool.HiddenBy(cfg))
		}
		return ""
	}
	return render(r, "changes", struct{ JournalOff, ImportOff, MaintenanceOff string }{off("list_changes"), off("import_records"), off("schedule_maintenance")})
}

func (c *Console) journal(r *http.Request) (template.HTML, error) {
	in := c.reading(r)
	rows, total, err := in.changes(arguments{"offset": offsetOf(r), "limit": pageSize})
	if err != nil {
		return "", err
	}
	place, again := pagerOf(r, len(rows), total), refreshOf(rows...)
	// A window's own entry tells of an end that went as it should.
	rows = slices.DeleteFunc(rows, func(e entry) bool { return e.Ends != "" && e.State == change.State(journal.Applied) })
	return render(r, "journal", struct {
		Rows  []entry
		Notes notes
		Pager pager
		Again int
	}{rows, in.notes(), place, again})
}

// activity shows the unfinished jobs and the open windows, however old their changes are.
func (c *Console) activity(r *http.Request) (template.HTML, error) {
	in := c.reading(r)
	open, total, err := in.changes(arguments{"where": []string{"open=true"}, "limit": 1000})
	if err != nil {
		return "", err
	}
	view := struct {
		Jobs, Windows []entry
		Notes         notes
		Again         int
	}{Notes: in.notes(), Again: refreshOf(open...)}
	if len(open) < total {
		view.Notes.Doubts = append(view.Notes.Doubts, "Only the last "+words.Count(len(open), "open change")+" are shown.")
	}
	for _, e := range open {
		if e.Job.Unfinished() && e.Job.State != journal.Scheduled {
			view.Jobs = append(view.Jobs, e)
		}
		if e.Window != nil {
			view.Windows = append(view.Windows, e)
		}
	}
	slices.SortStableFunc(view.Windows, func(a, b entry) int { return a.Window.Ends.Compare(b.Window.Ends) })
	return render(r, "activity", view)
}

type changeView struct {
	Entry entry
	// Undo is the latest try to reverse it, or nil.
	Undo *entry
	// Amiss are the first of the steps that are not as asked, and MoreAmiss counts the rest.
	Amiss     []change.StandingStep
	MoreAmiss int
	Notes     notes
	Steps     grid
	Pager     pager
	Again     int
}

// changeView reads how a change stands, with a page of its steps. list_changes has shown that this user may see it.
func (c *Console) changeView(r *http.Request) (view changeView, err error) {
	in := c.reading(r)
	if view.Entry, err = in.change(r.FormValue("id")); err != nil {
		return view, err
	}
	view.Again = refreshOf(view.Entry)
	if id := view.Entry.LastUndo; id != "" {
		undo, err := in.change(id)
		if err != nil {
			return view, err
		}
		view.Undo, view.Again = &undo, refreshOf(view.Entry, undo)
	}
	company, err := in.profile.Env.Estate.Company(in.ctx, in.company)
	if err != nil {
		return view, err
	}
	steps, err := in.profile.Env.Changes.StandingSteps(company, view.Entry.Listed)
	var rows []record.Record
	names := plan.NewNamer(in.ctx, company)
	for _, s := range pageFrom(steps, offsetOf(r), pageSize) {
		rows = append(rows, record.Of(record.Set("op", s.Step.Op), record.Set("kind", plan.NounOf(s.Step)), record.Set("name", s.Step.Name),
			record.Set("detail", plan.Detail(s.Step, names(s.Step))), record.Set("outcome", s.State), record.Set("reason", s.Reason)))
	}
	view.Steps, view.Pager, view.Notes = gridOf(rows, strings.Fields("op kind name detail outcome reason"), byID), pagerOf(r, len(rows), len(steps)), in.notes()
	amiss := slices.DeleteFunc(steps, func(s change.StandingStep) bool { return !s.Amiss() })
	view.Amiss, view.MoreAmiss = pageFrom(amiss, 0, mostAmiss), max(len(amiss)-mostAmiss, 0)
	return view, err
}

func (c *Console) change(r *http.Request) (template.HTML, error) { return c.showChange(r, "entry") }

// standing is a change's state in a few lines, for another page.
func (c *Console) standing(r *http.Request) (template.HTML, error) {
	return c.showChange(r, "standing")
}

func (c *Console) showChange(r *http.Request, layout string) (template.HTML, error) {
	view, err := c.changeView(r)
	if err != nil {
		return "", err
	}
	return render(r, layout, view)
}
