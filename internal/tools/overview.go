package tools

import (
	"context"
	"fmt"
	"slices"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/gather"
	"github.com/lumics-mcp/lumics-mcp/internal/base/note"
	"github.com/lumics-mcp/lumics-mcp/internal/base/query"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/base/task"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
	"github.com/lumics-mcp/lumics-mcp/internal/config"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/network/health"
	"github.com/lumics-mcp/lumics-mcp/internal/network/rules"
	"github.com/lumics-mcp/lumics-mcp/internal/output/document"
	"github.com/lumics-mcp/lumics-mcp/internal/output/wording"
)

const (
	maxPerIssue = 8
	// maxNamedPerIssue is how many more are named without their detail.
	maxNamedPerIssue = 24
	maxGroups        = 12
)

type overviewFacts struct {
	Problems   int           `json:"problems"`
	Counts     record.Record `json:"counts"`
	Subnets    *int          `json:"subnets,omitzero"`
	Devices    *int          `json:"devices,omitzero"`
	Collectors *int          `json:"collectors,omitzero"`
}

type overviewArgs struct {
	windowArgs
	whereArg
}

func getOverview(ctx context.Context, env Env, company *estate.Company, args overviewArgs) (*document.Document, error) {
	window, err := args.window(ctx, company)
	if err != nil {
		return nil, err
	}
	o, err := health.ReadOverview(ctx, company, estate.Scope{Where: args.Where}, question(ctx, env, company, window))
	if err != nil {
		return nil, err
	}
	overdue, _ := gather.Part(ctx, "overdue maintenance", func() ([]string, error) { return env.Changes.Overdue(ctx, company) })()
	ending := " Undoing that change ends it."
	if env.Config.ReadOnly {
		ending = " This server would end it, but changes are " + env.Config.TurnedOff(config.Prefix+"READ_ONLY")
	}
	var attention []attentionRow
	for _, sentence := range overdue {
		attention = append(attention, attentionRow{Issue: health.MaintenanceOverdue, Name: "maintenance", Detail: sentence + ending})
	}
	for _, p := range problemRows(ctx, company, o.Problems()) {
		attention = append(attention, attentionRow{p.Issue, p.Name(), p.Devices, p.DetailWithAlias(), p.Times})
	}
	for _, issue := range health.RecordIssues {
		for _, f := range o.Findings {
			// What someone planned is only counted, so that it buries nothing.
			if f.Issue == issue && f.Problem() {
				attention = append(attention, attentionRow{Issue: issue, Name: f.Name, Detail: assistant.Finding(f), Times: wording.Times{Since: f.Since}})
			}
		}
	}
	facts := overviewFacts{Problems: len(attention), Counts: countsOf(o), Subnets: o.Subnets, Collectors: o.Collectors}
	tables := slices.Concat(always("attention", shorten(ctx, attention)), ifRead("topCpu", o.TopCPU), ifRead("topMemory", o.TopMemory), ifRead("fullestSubnets", o.FullestSubnets))
	if o.Records != nil {
		facts.Devices = new(len(o.Records))
		tables = append(tables, countBy(ctx, "byType", "deviceType", o.Records), countBy(ctx, "bySite", "location", o.Records))
	}
	return &document.Document{Summary: fmt.Sprintf("Overview of %s: %d to look at", window, len(attention)), Facts: document.FactsOf(facts), Tables: tables}, nil
}

type attentionRow struct {
	Issue   rules.Issue `json:"issue"`
	Name    string      `json:"name"`
	Devices int         `json:"devices,omitzero"`
	Detail  string      `json:"detail"`
	wording.Times
}

// countsOf has a count, if only of 0, for each issue that could be looked for.
func countsOf(o *health.Overview) record.Record {
	counts := o.Counts()
	var fields []record.Field
	for _, check := range rules.All {
		for _, issue := range check.Issues() {
			if o.Judged[check.Rule] && !check.Optional || counts[issue] > 0 {
				fields = append(fields, record.Set(string(issue), counts[issue]))
			}
		}
	}
	for _, issue := range health.RecordIssues {
		if o.Checked[issue] {
			fields = append(fields, record.Set(string(issue), counts[issue]))
		}
	}
	return record.Of(fields...)
}

// shorten gives the first rows of each run of one issue, and one row that names more.
func shorten(ctx context.Context, rows []attentionRow) (kept []attentionRow) {
	for len(rows) > 0 {
		n := 1
		for n < len(rows) && rows[n].Issue == rows[0].Issue && rows[n].Until.IsZero() == rows[0].Until.IsZero() {
			n++
		}
		shown := min(n, task.Most(ctx, maxPerIssue))
		var names []string
		for _, row := range rows[shown:n] {
			names = append(names, row.Name)
		}
		if kept = append(kept, rows[:shown]...); names != nil {
			kept = append(kept, attentionRow{Issue: rows[0].Issue, Name: fmt.Sprintf("(%d more)", len(names)), Detail: words.Some(names, maxNamedPerIssue)})
		}
		if len(names) > maxNamedPerIssue {
			caveat.Add(ctx, caveat.Cut.Of("attention", note.AttentionCut{Most: maxPerIssue + maxNamedPerIssue}))
		}
		rows = rows[n:]
	}
	return kept
}

// countBy counts devices by a field, with the smallest groups in one row.
func countBy(ctx context.Context, name, field string, devices []record.Record) document.Table {
	groups := query.Count(devices, field)
	if len(groups) > task.Most(ctx, maxGroups) {
		rest := len(devices)
		for _, group := range groups[:maxGroups-1] {
			rest -= int(group.Get("count").Int())
		}
		groups = append(groups[:maxGroups-1], record.Of(record.Set(field, fmt.Sprintf("(%d others)", len(groups)-maxGroups+1)), record.Set("count", rest)))
	}
	return document.Table{Name: name, Rows: groups, Columns: []document.Column{{Name: field}, {Name: "count", Type: document.Integer}}}
}
