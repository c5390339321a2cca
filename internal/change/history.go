package change

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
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
		steps steps.op steps.kind steps.id steps.name steps.before steps.after steps.outcome steps.reason`),
	Defaults: strings.Fields("id time user tool summary outcome progress undoneBy"),
}

// Selection is the part of the history that is wanted.
type Selection struct {
	// A negative Limit gives all.
	Offset, Limit      int
	OldestFirst, Steps bool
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
	page, total, err := executor.Journal.Page(wanted.Offset, wanted.Limit, wanted.OldestFirst)
	ids := make([]string, len(page))
	for i, entry := range page {
		ids[i] = entry.ID
	}
	undone, failed := executor.Journal.UndoneBy(ids...)
	open, unlisted := executor.Journal.Windows()
	unread = cmp.Or(unread, err, failed, unlisted)
	for _, entry := range page {
		if wanted.Steps {
			whole, err := executor.Journal.Read(entry.ID)
			if unread = cmp.Or(unread, err); err == nil {
				entry.Steps = whole.Steps
			}
		}
		rows = append(rows, record.From(struct {
			ID   string `json:"id"`
			Time string `json:"time"`
			journal.Author
			Company  string          `json:"company"`
			Tool     string          `json:"tool"`
			Summary  string          `json:"summary"`
			Outcome  journal.Outcome `json:"outcome"`
			Progress string          `json:"progress,omitempty"`
			Undoes   string          `json:"undoes,omitempty"`
			UndoneBy string          `json:"undoneBy,omitempty"`
			Steps    []*journal.Step `json:"steps"`
		}{entry.ID, record.Stamp(entry.Time), entry.Author, entry.Company, entry.Tool, summaryOf(entry), entry.Result, progressOf(executor.Journal, entry, open), entry.Undoes, undone[entry.ID], entry.Steps}))
	}
	if unread != nil {
		caveat.Add(ctx, caveat.Unread.About("journal", "A part of the journal is missing here: %v.", unread))
	}
	return rows, total, nil
}

func progressOf(changes journal.View, entry journal.Heading, open []journal.Window) string {
	if !entry.Job {
		return ""
	}
	job, err := changes.Job(entry.ID)
	if err != nil {
		return ""
	}
	progress := strings.TrimSpace(fmt.Sprintf("%s: %d of %d. %s", job.State, job.Done, job.Steps, job.Reason))
	if at := slices.IndexFunc(open, func(w journal.Window) bool { return w.ID == entry.ID }); at >= 0 {
		progress += " " + describeWindow(open[at], job)
	}
	return progress
}

func summaryOf(entry journal.Heading) string {
	summary := plan.DescribeStep(entry.First, estate.Names{})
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
			all = append(all, Applied{entry, summaryOf(heading)})
		}
	}
	return all, cmp.Or(unread, err)
}
