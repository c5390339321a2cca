package tools

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/gather"
	"github.com/lumics-mcp/lumics-mcp/internal/base/note"
	"github.com/lumics-mcp/lumics-mcp/internal/base/query"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/base/role"
	"github.com/lumics-mcp/lumics-mcp/internal/base/task"
	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
	"github.com/lumics-mcp/lumics-mcp/internal/config"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/network/capacity"
	"github.com/lumics-mcp/lumics-mcp/internal/network/health"
	"github.com/lumics-mcp/lumics-mcp/internal/network/rules"
	"github.com/lumics-mcp/lumics-mcp/internal/output/document"
	"github.com/lumics-mcp/lumics-mcp/internal/output/wording"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/source"
)

const (
	attentionPerPage = 40
	maxGroups        = 12
	maxMoved         = 8
	// longestMoved is the longest window of which a scope's overview says what moved.
	longestMoved = 48 * time.Hour
)

type overviewFacts struct {
	Problems int `json:"problems"`
	// AsOf is set for one that was kept.
	AsOf time.Time `json:"asOf,omitzero"`
	// Older counts those that newSince leaves out.
	Older      *int            `json:"older,omitzero"`
	SetAside   health.SetAside `json:"setAside,omitzero"`
	Counts     *record.Record  `json:"counts,omitzero"`
	Subnets    *int            `json:"subnets,omitzero"`
	Devices    *int            `json:"devices,omitzero"`
	Collectors *int            `json:"collectors,omitzero"`
}

type overviewArgs struct {
	windowArgs
	scopeArgs
	NewSince string `json:"newSince" doc:"Only what began or cleared since: 24h, 2pm"`
	MaxAge   string `json:"maxAge" doc:"Accept a kept one: 15m"`
	showArg
	pageArgs
}

// span gives the window, which reaches back to since. That is zero without newSince.
func (a overviewArgs) span(ctx context.Context, company *estate.Company) (window when.Window, since time.Time, err error) {
	if window, err = a.window(ctx, company); err != nil || strings.TrimSpace(a.NewSince) == "" {
		return window, since, err
	}
	clock := company.Clock(ctx)
	clock.Now = when.Earlier(clock.Time(), window.To)
	moment, err := clock.Read("newSince", a.NewSince)
	if err == nil && (!moment.Start.Before(clock.Now) || clock.Now.Sub(moment.Start) > when.Longest) {
		err = fault.Invalid("newSince (%s) must be before the window's end, by at most 366 days. Give a time such as 24h or yesterday.", record.Stamp(moment.Start))
	}
	window.From = when.Earlier(window.From, moment.Start)
	return window, moment.Start, err
}

func getOverview(ctx context.Context, env Env, company *estate.Company, args overviewArgs) (*document.Document, error) {
	window, since, err := args.span(ctx, company)
	if err != nil {
		return nil, err
	}
	oldest, err := args.maxAge(-1)
	if err != nil {
		return nil, err
	}
	if oldest > 0 && since.IsZero() {
		if last := keptOverview(ctx, company); last.serves(ctx, company, oldest) {
			return last.document(ctx, env, company, args), nil
		}
	}
	withMoved := !args.scope().Whole() && args.From+args.Lookback != "" && window.Length() <= longestMoved
	if withMoved {
		ctx = source.Sharing(ctx, window)
	}
	o, _, err := readOverview(ctx, env, company, args.scope(), window)
	if err != nil {
		return nil, err
	}
	// What someone paused is only counted, so that it buries nothing.
	incidents, findings := o.Problems(), slices.DeleteFunc(slices.Clone(o.Findings), func(f health.Finding) bool { return !f.Problem() })
	facts := overviewFacts{SetAside: health.CountAside(incidents, findings...)}
	noteSetAside(ctx, facts.SetAside, !args.all())
	incidents, findings = args.shown(incidents), slices.DeleteFunc(findings, func(f health.Finding) bool { return !args.all() && f.Aside() != "" })
	doc := &document.Document{Summary: "Overview of " + window.String() + ": %d to look at"}
	if !since.IsZero() {
		all := len(incidents) + len(findings)
		incidents = slices.DeleteFunc(incidents, func(in rules.Incident) bool {
			return !in.ChangedSince(since, o.Window.To) && !resurfaced(in.Known, since)
		})
		findings = slices.DeleteFunc(findings, func(f health.Finding) bool { return f.Since.Before(since) && !resurfaced(f.Known, since) })
		facts.Older, doc.Summary = new(all-len(incidents)-len(findings)), "Since "+record.Stamp(since)+", %d began or cleared"
		findings = append(findings, slices.DeleteFunc(o.ClearedSince(since), func(f health.Finding) bool { return !args.all() && f.Aside() != "" })...)
	}
	attention := slices.Concat(overdueRows(ctx, env, company), attentionRows(ctx, company, incidents, findings))
	facts.Problems, doc.Summary = len(attention), fmt.Sprintf(doc.Summary, len(attention))
	doc.Troubled = slices.ContainsFunc(attention, func(row attentionRow) bool { return row.SetAside == "" })
	doc.Tables = []document.Table{args.part(ctx, attentionPerPage, document.TableOf("attention", attention))}
	if withMoved {
		doc.Tables = append(doc.Tables, movedTable(ctx, company, args.scope(), o.Assessment)...)
	}
	if since.IsZero() {
		facts.Counts, facts.Subnets, facts.Collectors = new(countsOf(o, args.all())), o.Subnets, o.Collectors
		doc.Tables = slices.Concat(doc.Tables, ifRead("topCpu", o.TopCPU), ifRead("topMemory", o.TopMemory), ifRead("fullestSubnets", o.FullestSubnets))
		if o.Records != nil {
			facts.Devices = new(len(o.Records))
			doc.Tables = append(doc.Tables, countBy(ctx, "byType", "deviceType", o.Records), countBy(ctx, "bySite", "location", o.Records))
		}
	}
	doc.Facts = document.FactsOf(facts)
	return doc, nil
}

// resurfaced reports whether a problem has got worse than was acknowledged, or its acknowledgement ran out since a time.
func resurfaced(known rules.Known, since time.Time) bool {
	return known.Ack != nil && (known.Ack.Standing == rules.Worsened || known.Ack.Standing == rules.Expired && !known.Ack.Until.Before(since))
}

type attentionRow struct {
	ID      string      `json:"id,omitzero"`
	Issue   rules.Issue `json:"issue"`
	Name    string      `json:"name"`
	Devices int         `json:"devices,omitzero"`
	Detail  string      `json:"detail"`
	wording.Times
	wording.Handling
	wording.Links
}

// overdueRows have no id, since polling that was left off is not to be set aside.
func overdueRows(ctx context.Context, env Env, company *estate.Company) (rows []attentionRow) {
	overdue, _ := gather.Part(ctx, "overdue maintenance", func() ([]string, error) { return env.Changes.Overdue(ctx, company) })()
	ending := " Undoing that change ends it."
	if env.Config.ReadOnly {
		ending = " This server would end it, but changes are " + env.Config.TurnedOff(config.Prefix+"READ_ONLY")
	}
	for _, sentence := range overdue {
		rows = append(rows, attentionRow{Issue: health.MaintenanceOverdue, Name: "maintenance", Detail: sentence + ending})
	}
	return rows
}

// attentionRows has what lasts before what is over, and within each the incidents before the findings.
func attentionRows(ctx context.Context, company *estate.Company, incidents []rules.Incident, findings []health.Finding) (rows []attentionRow) {
	for _, p := range problemRows(ctx, company, incidents) {
		rows = append(rows, attentionRow{p.ID, p.Issue, p.Name(), p.Devices, p.DetailWithAlias(), p.Times, p.Handling, p.Links})
	}
	for _, issue := range health.RecordIssues {
		for _, f := range findings {
			if f.Issue == issue {
				rows = append(rows, findingRow(ctx, f))
			}
		}
	}
	over := func(row attentionRow) int { return map[bool]int{false: 1}[row.Until.IsZero()] }
	slices.SortStableFunc(rows, func(a, b attentionRow) int { return over(a) - over(b) })
	return rows
}

func findingRow(ctx context.Context, f health.Finding) attentionRow {
	return attentionRow{f.Known.ID, f.Issue, f.Name, 0, assistant(ctx).Finding(f), wording.FindingTimes(f), assistant(ctx).FindingHandling(f), wording.FindingLinks(f)}
}

type movedRow struct {
	Metric  string  `json:"metric"`
	Name    string  `json:"name"`
	Devices int     `json:"devices,omitzero"`
	Before  float64 `json:"before"`
	Mean    float64 `json:"mean"`
	Unit    string  `json:"unit"`
}

// movedTable gives what moved in an assessment's window without being one of its problems.
func movedTable(ctx context.Context, company *estate.Company, scope estate.Scope, found *health.Assessment) []document.Table {
	told := map[[2]string]bool{}
	for _, in := range found.Incidents {
		for _, e := range in.Members {
			for _, r := range e.Check.Needs {
				told[[2]string{e.ID, string(r)}] = told[[2]string{e.ID, string(r)}] || !e.Brief
			}
		}
	}
	shifts, err := gather.Part(ctx, "what moved", func() ([]capacity.Shift, error) {
		devices, err := company.DevicesIn(ctx, scope)
		if err != nil {
			return nil, err
		}
		return capacity.Moved(ctx, company, capacity.Subject{Devices: devices, Window: found.Window}, func(item string, r role.Role) bool { return told[[2]string{item, string(r)}] })
	})()
	if err != nil {
		return nil
	}
	var rows []movedRow
	for _, s := range shifts {
		row := movedRow{Metric: s.Metric, Name: words.Some(s.Names, task.Most(ctx, 3)), Before: s.Before, Mean: s.Mean, Unit: s.Unit}
		if len(s.Names) > 1 {
			row.Devices = len(s.Names)
		}
		rows = append(rows, row)
	}
	caveat.Add(ctx, caveat.Method.Of("moved", note.Moved{Length: found.Window.Length(), More: max(len(rows)-task.Most(ctx, maxMoved), 0)}))
	return always("moved", rows[:min(len(rows), task.Most(ctx, maxMoved))])
}

// countsOf has a count, if only of 0, for each issue that could be looked for.
func countsOf(o *health.Overview, withAside bool) record.Record {
	counts := o.Counts(withAside)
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
