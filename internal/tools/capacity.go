package tools

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/network/capacity"
	"github.com/lumics-mcp/lumics-mcp/internal/output/document"
	"github.com/lumics-mcp/lumics-mcp/internal/watch"
)

// rowsPerTable keeps two tables to a few thousand characters.
const rowsPerTable = 15

type subjectArgs struct {
	Property string `json:"property" doc:"A metric, or memory, cpu, volumes, links (default all)"`
	ItemType string `json:"itemType"`
	scopeArgs
	Lookback string `json:"lookback"`
	From     string `json:"from"`
	To       string `json:"to"`
}

func (a subjectArgs) window(ctx context.Context, company *estate.Company, usual time.Duration) (when.Window, error) {
	return pastWindow(a.Lookback, a.From, a.To, usual, company.Clock(ctx))
}

func (a subjectArgs) subject(ctx context.Context, company *estate.Company, usual time.Duration) (capacity.Subject, error) {
	window, err := a.window(ctx, company, usual)
	if err != nil {
		return capacity.Subject{}, err
	}
	devices, err := company.DevicesIn(ctx, a.scope())
	return capacity.Subject{Devices: devices, Property: a.Property, ItemType: a.ItemType, Window: window}, err
}

// forecastSubject is subject for a property that may name subnets.
func (a subjectArgs) forecastSubject(ctx context.Context, company *estate.Company) (capacity.Subject, error) {
	switch subnets, others := capacity.Asks(a.Property); {
	case subnets && (!a.scope().Whole() || !others && a.ItemType != ""):
		return capacity.Subject{}, fault.Invalid("deviceIds, where and itemType choose among devices, and cannot narrow subnets. Ask for subnets without them.")
	case others:
		return a.subject(ctx, company, watch.ForecastLookback)
	}
	// Counts move slowly, and cost no request.
	window, err := a.window(ctx, company, capacity.LongestWindow)
	return capacity.Subject{Property: a.Property, Window: window}, err
}

type forecastArgs struct {
	subjectArgs
	Threshold float64 `json:"threshold" doc:"Default 90"`
	Horizon   string  `json:"horizon" doc:"e.g. 12mo: levels then"`
	pageArgs
}

type compareArgs struct {
	subjectArgs
	Against string `json:"against" doc:"How much earlier, e.g. 7d; default just before"`
	pageArgs
}

func capacityTools() []Tool {
	return []Tool{
		read("forecast_capacity", "What runs out first: all that is heading for a threshold, with dates, and what is over. Default lookback 14d. Also property=subnets.", forecastCapacity),
		read("compare_periods", "What got worse or better than in an earlier period, and what began or ceased to report. Default lookback 24h.", comparePeriods),
	}
}

func forecastCapacity(ctx context.Context, company *estate.Company, args forecastArgs) (*document.Document, error) {
	subject, err := args.forecastSubject(ctx, company)
	if err != nil {
		return nil, err
	}
	threshold := cmp.Or(args.Threshold, capacity.UsualThreshold)
	if strings.TrimSpace(args.Horizon) != "" {
		return forecastLevels(ctx, company, args, subject, threshold)
	}
	outlook, err := capacity.Forecast(ctx, company, subject, threshold)
	return &document.Document{
		Troubled: len(outlook.Crossings)+len(outlook.Over) > 0,
		Summary:  fmt.Sprintf("%d heading for %v and %d already over, from %s", len(outlook.Crossings), threshold, len(outlook.Over), subject.Window),
		Tables:   args.tablesOf(ctx, outlook),
	}, err
}

func (a forecastArgs) tablesOf(ctx context.Context, outlook capacity.Outlook) []document.Table {
	return []document.Table{a.part(ctx, rowsPerTable, document.TableOf("heading", outlook.Crossings)), a.part(ctx, rowsPerTable, document.TableOf("over", outlook.Over))}
}

// earlier reads against as a length, with or without words such as "last" and "earlier".
func (a compareArgs) earlier() (time.Duration, error) {
	text := strings.ToLower(strings.TrimSpace(a.Against))
	for _, ending := range []string{" earlier", " before"} {
		text = strings.TrimSuffix(text, ending)
	}
	switch text {
	case "", "0", "previous", "previous period":
		return 0, nil
	case "yesterday":
		return 24 * time.Hour, nil
	}
	length, err := when.ParseLookback(text)
	if err != nil {
		return 0, fault.Invalid("against %q %v.", words.Clip(a.Against, 40), err)
	}
	return length, nil
}

func comparePeriods(ctx context.Context, company *estate.Company, args compareArgs) (*document.Document, error) {
	against, err := args.earlier()
	if err != nil {
		return nil, err
	}
	usual := watch.CompareLookback
	subject, err := args.subject(ctx, company, min(cmp.Or(against, usual), usual))
	if err != nil {
		return nil, err
	}
	// The period that ends where the window begins, as last month does before this one, has the length that the calendar gives it.
	if before, err := company.Clock(ctx).Read("against", args.Against); err == nil && before.End.Equal(subject.Window.From) {
		against = before.End.Sub(before.Start)
	}
	found, err := capacity.Compare(ctx, company, subject, against)
	return &document.Document{
		Summary: fmt.Sprintf("%d moved and %d began or ceased to report, in %s against %s", len(found.Movers), len(found.Reporters), subject.Window, found.Earlier),
		Tables:  []document.Table{args.part(ctx, rowsPerTable, document.TableOf("movers", found.Movers)), args.part(ctx, rowsPerTable, document.TableOf("reporting", found.Reporters))},
	}, err
}
