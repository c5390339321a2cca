package tools

import (
	"context"
	"fmt"
	"slices"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/query"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/network/health"
	"github.com/lumics-mcp/lumics-mcp/internal/output/document"
)

const (
	maxPerIssue = 8
	maxGroups   = 12
)

type overviewFacts struct {
	Counts     record.Record `json:"counts"`
	Subnets    *int          `json:"subnets,omitzero"`
	Devices    *int          `json:"devices,omitzero"`
	Collectors *int          `json:"collectors,omitzero"`
}

func getOverview(ctx context.Context, company *estate.Company, args windowArgs) (*document.Document, error) {
	window, err := args.window(ctx, company)
	if err != nil {
		return nil, err
	}
	o, err := health.ReadOverview(ctx, company, window)
	if err != nil {
		return nil, err
	}
	var attention []health.Finding
	var counts []record.Field
	total := 0
	for _, issue := range health.Issues {
		if found, checked := o.Attention[issue]; checked {
			counts = append(counts, record.Set(string(issue), len(found)))
			attention = append(attention, found[:min(len(found), maxPerIssue)]...)
			total += len(found)
		}
	}
	if len(attention) < total {
		caveat.Add(ctx, caveat.Method.About("attention", "attention names the first %d of each issue, and counts has the totals.", maxPerIssue))
	}
	facts := overviewFacts{Counts: record.Of(counts...), Subnets: o.Subnets, Collectors: o.Collectors}
	tables := slices.Concat(always("attention", attention), ifRead("topCpu", o.TopCPU), ifRead("topMemory", o.TopMemory), ifRead("fullestSubnets", o.FullestSubnets))
	if o.Devices != nil {
		facts.Devices = new(len(o.Devices))
		tables = append(tables, countBy("byType", "deviceType", o.Devices), countBy("bySite", "location", o.Devices))
	}
	return &document.Document{Summary: fmt.Sprintf("Overview of %s: %d to look at", window, total), Facts: document.FactsOf(facts), Tables: tables}, nil
}

// countBy counts devices by a field, with the smallest groups in one row.
func countBy(name, field string, devices []record.Record) document.Table {
	groups := query.Count(devices, field)
	if len(groups) > maxGroups {
		rest := len(devices)
		for _, group := range groups[:maxGroups-1] {
			rest -= int(group.Get("count").Int())
		}
		groups = append(groups[:maxGroups-1], record.Of(record.Set(field, fmt.Sprintf("(%d others)", len(groups)-maxGroups+1)), record.Set("count", rest)))
	}
	return document.Table{Name: name, Rows: groups, Columns: []document.Column{{Name: field}, {Name: "count", Type: document.Integer}}}
}
