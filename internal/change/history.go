package change

import (
	"context"
	"strings"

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
	Documented: strings.Fields(`id time user userId caller company tool summary outcome undoes undoneBy
		steps steps.op steps.kind steps.id steps.name steps.before steps.after steps.outcome`),
	Defaults: strings.Fields("id time user tool summary outcome undoneBy"),
}

// History settles what it can, and returns the company's changes.
func (p Pipeline) History(ctx context.Context, company *estate.Company) ([]record.Record, error) {
	executor, err := p.executor(ctx, company.Fresh())
	if err != nil {
		return nil, err
	}
	if p.Private {
		// The journal is on this machine, so nothing else would notice a token that has expired or been revoked.
		if _, err := p.Estate.Me(ctx); fault.Is(err, fault.Unauthorized, fault.Forbidden) {
			return nil, err
		}
	}
	executor.SettleEarlier(ctx)
	entries, err := executor.Journal.Select(func(h journal.Heading) bool { return executor.Journal.Sees(h.Author) || h.Undoes != "" })
	if err != nil {
		caveat.Add(ctx, caveat.Unread.About("journal", "A part of the journal is missing here: %v.", err))
	}
	undone := journal.UndoneBy(entries)
	var rows []record.Record
	for _, entry := range executor.Journal.Visible(entries) {
		rows = append(rows, record.From(struct {
			ID   string `json:"id"`
			Time string `json:"time"`
			journal.Author
			Company  string          `json:"company"`
			Tool     string          `json:"tool"`
			Summary  string          `json:"summary"`
			Outcome  journal.Outcome `json:"outcome"`
			Undoes   string          `json:"undoes,omitempty"`
			UndoneBy string          `json:"undoneBy,omitempty"`
			Steps    []*journal.Step `json:"steps"`
		}{entry.ID, record.Stamp(entry.Time), entry.Author, entry.Company, entry.Tool, summaryOf(entry), entry.Outcome(), entry.Undoes, undone[entry.ID], entry.Steps}))
	}
	return rows, nil
}

func summaryOf(entry *journal.Entry) string {
	summary := plan.DescribeStep(entry.Steps[0], estate.Names{})
	if more := len(entry.Steps) - 1; more > 0 {
		summary = words.Clip(summary, 120) + ", and " + words.Count(more, "more step")
	}
	return words.Clip(summary, 160)
}
