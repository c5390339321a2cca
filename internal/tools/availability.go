package tools

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/note"
	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/network/availability"
	"github.com/lumics-mcp/lumics-mcp/internal/output/document"
	"github.com/lumics-mcp/lumics-mcp/internal/output/wording"
	"github.com/lumics-mcp/lumics-mcp/internal/watch"
)

const (
	groupsPerPage = 20
	outagesShown  = 10
)

func signedTools() []Tool {
	return []Tool{
		alsoForAll(readWithEnv("get_availability", "Availability (uptime, SLA) by ping, without planned time, with the outages behind it and a verdict against a target.", getAvailability), getAvailabilityOfAll),
		alsoForAll(read("get_link_usage", "Links' 95th percentile (billing) and bytes moved, highest first; or with idle, the ports that carried nothing.", getLinkUsage), getLinkUsageOfAll),
	}
}

// monthArgs are windowArgs whose usual window is thirty days.
type monthArgs struct {
	Lookback string `json:"lookback" doc:"Default 30d; or last month, 2026-11"`
	From     string `json:"from"`
	To       string `json:"to"`
}

// window ends no later than now.
func (a monthArgs) window(ctx context.Context, company *estate.Company) (when.Window, error) {
	return pastWindow(a.Lookback, a.From, a.To, watch.MonthLookback, company.Clock(ctx))
}

// periodEnd is that of the calendar period which the arguments name, such as this month, or zero.
func periodEnd(lookback, from, to string, clock when.Clock) time.Time {
	if named, err := clock.Read("", cmp.Or(lookback, from)); err == nil && (to == "" || to == from) {
		return named.End
	}
	return time.Time{}
}

// checkTarget takes 0 for none.
func checkTarget(target float64) error {
	if target != 0 && (target <= 1 || target > 100) {
		return fault.Invalid("target is a percentage, above 1 and at most 100, such as 99.9.")
	}
	return nil
}

type availabilityArgs struct {
	scopeArgs
	monthArgs
	GroupBy string   `json:"groupBy" doc:"device, site, type, collector or any field"`
	Target  float64  `json:"target" doc:"Percent, e.g. 99.9"`
	Hours   string   `json:"hours" doc:"Of service: Mon-Fri 08:00-18:00"`
	Exclude []string `json:"exclude" arg:"whole,max=200" doc:"Planned spans: FROM/TO"`
	pageArgs
}

func (a availabilityArgs) terms(ctx context.Context, env Env, company *estate.Company) (terms availability.Terms, err error) {
	window, err := a.window(ctx, company)
	if err = cmp.Or(err, checkTarget(a.Target)); err != nil {
		return terms, err
	}
	if terms.Hours, err = when.ParseHours(a.Hours); err != nil {
		return terms, fault.Invalid("hours %q %v.", words.Clip(a.Hours, 80), err)
	}
	clock := company.Clock(ctx)
	if terms.Hours != nil {
		if terms.Zone, err = clock.Zone(); err != nil {
			return terms, err
		}
	}
	terms.Question, terms.PeriodEnd = question(ctx, env, company, window), periodEnd(a.Lookback, a.From, a.To, clock)
	for _, text := range a.Exclude {
		span, err := clock.ReadSpan("exclude", text)
		if err != nil {
			return terms, err
		}
		terms.Planned = append(terms.Planned, span)
	}
	if terms.Planned != nil {
		caveat.Add(ctx, caveat.Method.Of("exclude", note.Excluded{Spans: terms.Planned, Window: window}))
	}
	return terms, nil
}

type availabilityRow struct {
	Name           string               `json:"name,omitzero"`
	Devices        int                  `json:"devices,omitzero"`
	Availability   *float64             `json:"availability,omitzero"`
	AtWorst        *float64             `json:"atWorst,omitzero"`
	Verdict        availability.Verdict `json:"verdict,omitzero"`
	DownMinutes    float64              `json:"downMinutes"`
	PlannedMinutes float64              `json:"plannedMinutes"`
	UnknownMinutes float64              `json:"unknownMinutes"`
	AllowanceLeft  *float64             `json:"allowanceLeftMinutes,omitzero"`
	Outages        int                  `json:"outages"`
	Longest        float64              `json:"longestMinutes,omitzero"`
	MeanToRecover  float64              `json:"meanMinutesToRecover,omitzero"`
}

func availabilityRowOf(f availability.Figures, target float64) availabilityRow {
	row := availabilityRow{
		Name: f.Name, DownMinutes: f.Each(f.Down), PlannedMinutes: f.Each(f.Planned), UnknownMinutes: f.Each(f.Unknown),
		Outages: len(f.Outages), Longest: math.Round(f.Longest().Minutes()), MeanToRecover: math.Round(f.MeanTimeToRecover().Minutes()),
	}
	if figure := f.Availability(); !math.IsNaN(figure) {
		if row.Availability = &figure; f.AtWorst() < figure {
			row.AtWorst = new(f.AtWorst())
		}
	}
	if target > 0 {
		row.Verdict, row.AllowanceLeft = f.Against(target), new(f.AllowanceLeft(target))
	}
	return row
}

type outageRow struct {
	ID      string `json:"id,omitzero"`
	Name    string `json:"name"`
	Devices int    `json:"devices,omitzero"`
	Site    string `json:"site,omitzero"`
	wording.Times
	// Minutes are those of service.
	Minutes int `json:"minutes"`
	wording.Links
}

func getAvailability(ctx context.Context, env Env, company *estate.Company, args availabilityArgs) (*document.Document, error) {
	terms, err := args.terms(ctx, env, company)
	if err != nil {
		return nil, err
	}
	devices, err := company.DevicesIn(ctx, args.scope())
	if err != nil {
		return nil, err
	}
	groupBy := cmp.Or(strings.TrimSpace(args.GroupBy), map[bool]string{true: "site", false: "device"}[args.scope().Whole()])
	if terms.Grouping, err = company.GroupDevices(ctx, groupBy); err != nil {
		return nil, err
	}
	found := availability.Measure(ctx, company, devices, terms)
	caveat.Add(ctx, caveat.Method.Of("availability", note.AvailabilityMethod{Groups: found.Total.Devices > 1}))
	total, verdicts := availabilityRowOf(found.Total, args.Target), map[availability.Verdict]int{}
	total.Devices = found.Total.Devices
	var rows []availabilityRow
	for _, group := range found.Groups {
		row := availabilityRowOf(group, args.Target)
		if verdicts[row.Verdict]++; terms.Grouping != nil {
			row.Devices = group.Devices
		}
		rows = append(rows, row)
	}
	var outages []outageRow
	for _, o := range found.Total.Outages {
		p := assistant(ctx).Problem(o.Incident, func(string) string { return "" })
		outages = append(outages, outageRow{p.ID, p.Name(), p.Devices, p.Site, p.Times, int(math.Round(o.Cost.Minutes())), p.Links})
	}
	doc := &document.Document{
		Summary: fmt.Sprintf("Availability of %s by %s, %s", words.Count(total.Devices, "device"), words.Clip(groupBy, 60), terms.Window), Facts: document.FactsOf(total),
		Tables: []document.Table{document.TableOf("rows", pageOf(ctx, caveat.Method, args.pageArgs, groupsPerPage, "rows", rows)), firstOf(ctx, outagesShown, document.TableOf("outageList", outages))},
	}
	if args.Target > 0 {
		doc.Summary += fmt.Sprintf(": %d met %v%%, %d missed, %d unknown", verdicts[availability.Met], args.Target, verdicts[availability.Missed], verdicts[availability.Unknown])
	}
	if doc.Troubled = verdicts[availability.Missed] > 0; verdicts[availability.Unknown] > 0 {
		caveat.Add(ctx, caveat.Unjudged.Of("verdict", note.VerdictUnknown{Rows: verdicts[availability.Unknown]}))
	}
	return doc, nil
}
