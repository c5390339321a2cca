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
	"github.com/lumics-mcp/lumics-mcp/internal/output/document"
)

const (
	maxPerIssue = 8
	// maxNamedPerIssue is how many more are named without their detail.
	maxNamedPerIssue = 24
	maxGroups        = 12
)

type overviewFacts struct {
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
	o, err := health.ReadOverview(ctx, company, estate.Scope{Where: args.Where}, window)
	if err != nil {
		return nil, err
	}
	var attention []health.Finding
	var counts []record.Field
	overdue, _ := gather.Part(ctx, "overdue maintenance", func() ([]string, error) { return env.Changes.Overdue(ctx, company) })()
	ending := " Undoing that change ends it."
	if env.Config.ReadOnly {
		ending = " This server would end it, but changes are " + env.Config.TurnedOff(config.Prefix+"READ_ONLY")
	}
	for _, sentence := range overdue {
		attention = append(attention, health.Finding{Issue: health.MaintenanceOverdue, Name: "maintenance", Detail: sentence + ending})
	}
	total := len(attention)
	for _, issue := range health.Issues {
		if found, checked := o.Attention[issue]; checked {
			counts = append(counts, record.Set(string(issue), len(found)))
			// What someone planned is only counted, so that it buries nothing.
			if issue != health.Disabled && issue != health.InMaintenance {
				attention = append(attention, shorten(ctx, issue, found)...)
				total += len(found)
			}
		}
	}
	facts := overviewFacts{Counts: record.Of(counts...), Subnets: o.Subnets, Collectors: o.Collectors}
	tables := slices.Concat(always("attention", attention), ifRead("topCpu", o.TopCPU), ifRead("topMemory", o.TopMemory), ifRead("fullestSubnets", o.FullestSubnets))
	if o.Devices != nil {
		facts.Devices = new(len(o.Devices))
		tables = append(tables, countBy(ctx, "byType", "deviceType", o.Devices), countBy(ctx, "bySite", "location", o.Devices))
	}
	return &document.Document{Summary: fmt.Sprintf("Overview of %s: %d to look at", window, total), Facts: document.FactsOf(facts), Tables: tables}, nil
}

// shorten gives an issue's first findings, and one row that names more.
func shorten(ctx context.Context, issue health.Issue, found []health.Finding) []health.Finding {
	if len(found) <= task.Most(ctx, maxPerIssue) {
		return found
	}
	var names []string
	for _, finding := range found[maxPerIssue:] {
		names = append(names, finding.Name)
	}
	if len(names) > maxNamedPerIssue {
		caveat.Add(ctx, caveat.Cut.Of("attention", note.AttentionCut{Most: maxPerIssue + maxNamedPerIssue}))
	}
	more := health.Finding{Issue: issue, Name: fmt.Sprintf("(%d more)", len(names)), Detail: words.Some(names, maxNamedPerIssue)}
	return append(found[:maxPerIssue:maxPerIssue], more)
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
