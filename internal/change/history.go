package change

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/naming"
	"github.com/lumics-mcp/lumics-mcp/internal/base/query"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
	"github.com/lumics-mcp/lumics-mcp/internal/change/journal"
	"github.com/lumics-mcp/lumics-mcp/internal/change/plan"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
)

var HistorySchema = query.Schema{
	Noun: "change", Order: "id",
	Documented: strings.Fields(`id time user userId caller company tool summary outcome progress undoes undoneBy
		state open lastUndo job job.state job.done job.steps job.reason window window.starts window.ends window.reason window.devices window.overdue
		ended ended.starts ended.ends ended.reason ended.devices endedBy ends
		steps steps.op steps.kind steps.id steps.name steps.before steps.after steps.outcome steps.reason`),
	Defaults: strings.Fields("id time user tool summary outcome progress undoneBy"),
}

// Selection is the part of the history that is wanted.
type Selection struct {
	// A negative Limit gives all.
	Offset, Limit      int
	OldestFirst, Steps bool
	// ID, if it is that of a change, gives only that one.
	ID string
	// Sieve, if set, leaves out changes that the caller's own conditions would. It is for a selection of all.
	Sieve journal.Sieve
}

// Listed is a change as the journal has it now.
type Listed struct {
	ID   string `json:"id"`
	Time string `json:"time"`
	journal.Author
	Company string          `json:"company"`
	Tool    string          `json:"tool"`
	Summary string          `json:"summary"`
	Outcome journal.Outcome `json:"outcome"`
	// Progress words Job and Window.
	Progress string `json:"progress,omitempty"`
	Undoes   string `json:"undoes,omitempty"`
	UndoneBy string `json:"undoneBy,omitempty"`
	State    State  `json:"state"`
	// Open means that its job or its window has yet to end.
	Open bool `json:"open"`
	// LastUndo is the latest try to reverse it, whatever came of that.
	LastUndo string        `json:"lastUndo,omitempty"`
	Job      ListedJob     `json:"job,omitzero"`
	Window   *ListedWindow `json:"window,omitempty"`
	// Ended is a window that has closed, as it was planned. EndedBy is the change that ended it on time, whose Ends names this one.
	Ended   *journal.Planned `json:"ended,omitempty"`
	EndedBy string           `json:"endedBy,omitempty"`
	Ends    string           `json:"ends,omitempty"`
	Steps   []*journal.Step  `json:"steps"`
}

// ListedJob is empty for a change that is no job.
type ListedJob struct {
	State  journal.JobState `json:"state"`
	Done   int              `json:"done"`
	Steps  int              `json:"steps"`
	Reason string           `json:"reason,omitempty"`
}

func (j ListedJob) Active() bool { return journal.Job{State: j.State}.Active() }
func (j ListedJob) Unfinished() bool {
	return j.State != "" && journal.Job{State: j.State}.Unfinished()
}

// ListedWindow is maintenance that has yet to end.
type ListedWindow struct {
	journal.Planned
	Overdue bool `json:"overdue"`
}

// History settles what it can, and returns some of the company's changes and the count of all.
func (p Pipeline) History(ctx context.Context, company *estate.Company, wanted Selection) (rows []record.Record, total int, _ error) {
	executor, err := p.executor(ctx, company.Fresh())
	if err != nil {
		return nil, 0, err
	}
	if p.Private {
		// The journal is on this machine, so nothing else would notice a token that has expired or been revoked.
		if _, err := p.Estate.Me(ctx); fault.Is(err, fault.Unauthorized, fault.Forbidden) {
			return nil, 0, err
		}
	}
	unread := executor.Journal.Import()
	executor.SettleEarlier(ctx, func(*journal.Entry) bool { return true })
	page, total, err := wanted.in(executor.Journal)
	undone, failed := executor.Journal.UndoneBy(idsOf(page)...)
	open, unlisted := executor.Journal.Windows()
	tried, untold := executor.Journal.WithUndos()
	unread = cmp.Or(unread, err, failed, unlisted, untold)
	names := plan.NewNamer(ctx, company)
	for _, entry := range page {
		if wanted.Steps {
			whole, err := executor.Journal.Read(entry.ID)
			if unread = cmp.Or(unread, err); err == nil {
				entry.Steps = whole.Steps
			}
		}
		row, err := listed(executor.Journal.Journal, entry, undone[entry.ID], tried[entry.ID], open)
		if holdsID.MatchString(row.Summary) {
			row.Summary = summaryOf(entry, names(entry.First))
		}
		rows, unread = append(rows, record.From(row)), cmp.Or(unread, err)
	}
	if unread != nil {
		caveat.Add(ctx, caveat.Unread.About("journal", "A part of the journal is missing here: %v.", unread))
	}
	return rows, total, nil
}

func (s Selection) in(changes journal.View) (page []journal.Heading, total int, _ error) {
	if s.ID != "" {
		if one, err := changes.Heading(s.ID); err == nil && changes.Sees(one.Author) {
			return []journal.Heading{one}, 1, nil
		}
	}
	if s.Sieve != (journal.Sieve{}) {
		page, err := changes.Sifted(s.Sieve)
		return page, len(page), err
	}
	return changes.Page(s.Offset, s.Limit, s.OldestFirst)
}

func listed(changes journal.Journal, entry journal.Heading, undoneBy string, hasUndos bool, open []journal.Window) (_ Listed, err error) {
	job := jobOf(changes, entry)
	row := Listed{
		ID: entry.ID, Time: record.Stamp(entry.Time), Author: entry.Author, Company: entry.Company, Tool: entry.Tool, Summary: summaryOf(entry, estate.Names{}), Outcome: entry.Result,
		Undoes: entry.Undoes, UndoneBy: undoneBy, Job: ListedJob{job.State, job.Done, job.Steps, job.Reason}, Steps: entry.Steps,
	}
	if job.State != "" {
		row.Progress = strings.TrimSpace(fmt.Sprintf("%s: %d of %d. %s", job.State, job.Done, job.Steps, job.Reason))
	}
	if at := slices.IndexFunc(open, func(w journal.Window) bool { return w.ID == entry.ID }); at >= 0 {
		w := open[at]
		row.Progress += " " + describeWindow(w, job, changes.Now())
		row.Window = &ListedWindow{*w.Planned(), job.State != journal.Scheduled && changes.Now().After(w.Ends)}
	} else if row.Ended, row.Ends = entry.Window, entry.EndsWindow(); entry.Maintains {
		ends, err := plan.EndsOf(changes, entry.ID)
		if err != nil {
			return row, err
		} else if len(ends) > 0 && ends[0].EndsWindow() != "" {
			row.EndedBy = ends[0].ID
		}
	}
	var undos []journal.Heading
	if hasUndos {
		undos, err = standingUndos(changes, entry.ID)
	}
	if len(undos) > 0 {
		row.LastUndo = undos[0].ID
	}
	row.State, row.Open = stateOf(changes, row, undos), row.Job.Unfinished() || row.Window != nil
	return row, err
}

// jobOf has no State for a change that is no job.
func jobOf(changes journal.Journal, entry journal.Heading) (job journal.Job) {
	if entry.Job {
		job, _ = changes.Job(entry.ID) // Its row is written just after its change.
	}
	return job
}

// holdsID tells the few summaries for which it is worth reading names.
var holdsID = regexp.MustCompile(`"[0-9a-f]{24}"`)

func summaryOf(entry journal.Heading, names estate.Names) string {
	summary := plan.DescribeStep(entry.First, names)
	if more := entry.StepCount - 1; more > 0 {
		summary = words.Clip(summary, 120) + ", and " + words.Count(more, "more step")
	}
	summary = words.Clip(summary, 160)
	if entry.Twins > 0 {
		summary += "; landed late, and made " + words.Count(entry.Twins, "duplicate")
	}
	return summary
}

// Applied is a change with only those of its steps that were.
type Applied struct {
	*journal.Entry
	Summary string
}

// AppliedBetween gives the changes that began in a span of time and did something. It settles nothing, and sends Lumics no write.
func (p Pipeline) AppliedBetween(ctx context.Context, company *estate.Company, from, to time.Time) (all []Applied, _ error) {
	executor, err := p.executor(ctx, company)
	if err != nil {
		return nil, err
	}
	unread := executor.Journal.Import()
	headings, err := executor.Journal.Between(from, to)
	for _, heading := range headings {
		entry, err := executor.Journal.Read(heading.ID)
		if unread = cmp.Or(unread, err); err != nil {
			continue
		}
		if entry.Steps = slices.DeleteFunc(entry.Steps, func(step *journal.Step) bool { return step.Outcome != journal.Applied }); len(entry.Steps) > 0 {
			all = append(all, Applied{entry, summaryOf(heading, estate.Names{})})
		}
	}
	return all, cmp.Or(unread, err)
}

// CompanyOf gives the id of the company whose journal has a change, or "".
func (p Pipeline) CompanyOf(changeID string) string {
	for _, company := range journal.Companies(p.Folder, p.BaseURL) {
		if _, err := journal.Of(p.Folder, p.BaseURL, company, p.Estate.Now).Heading(naming.Fold(changeID)); err == nil {
			return company
		}
	}
	return ""
}
