package tools

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/task"
	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/network/capacity"
	"github.com/lumics-mcp/lumics-mcp/internal/network/stats"
	"github.com/lumics-mcp/lumics-mcp/internal/output/document"
)

type horizonFacts struct {
	On string `json:"on"`
	// Confidence is the percentage of cases that a row's range is meant to hold.
	Confidence int `json:"confidence"`
	Expected   int `json:"expected"`
	Possible   int `json:"possible"`
}

// forecastLevels is forecast_capacity with a horizon.
func forecastLevels(call context.Context, company *estate.Company, args forecastArgs, subject capacity.Subject, threshold float64) (*document.Document, error) {
	horizon, err := when.ParseLength(args.Horizon)
	if err != nil || horizon < capacity.NearestHorizon || horizon > capacity.FurthestHorizon {
		return nil, fault.Invalid("horizon %q must be a length from 4w to 2y, such as 12mo. Without one, you get the dates of the next crossings.", words.Clip(args.Horizon, 40))
	}
	// A year's means hardly show what began in the last weeks, and a budget needs that too.
	recent := subject
	if args.Lookback == "" && args.From == "" {
		// This is longer than a window that can be asked for.
		subject.Window.From = subject.Window.To.Add(-capacity.LongestPast)
	}
	ctx, stop := context.WithCancel(call)
	defer stop()
	awaitOutlook := task.Start(func() (capacity.Outlook, error) { return capacity.Forecast(ctx, company, recent, threshold) })
	budget, err := capacity.Project(ctx, company, subject, horizon, threshold)
	if err != nil {
		stop()
	}
	outlook, outlookErr := awaitOutlook()
	if err = cmp.Or(err, outlookErr); err != nil {
		return nil, err
	}
	budget.GiveWayTo(outlook, threshold)
	on := budget.On.Format(time.DateOnly)
	doc := &document.Document{
		Summary: "No level can be given for " + on, Troubled: budget.Expected+len(outlook.Crossings)+len(outlook.Over) > 0,
		Tables: append([]document.Table{args.part(ctx, rowsPerTable, document.TableOf("levels", budget.Levels))}, args.tablesOf(ctx, outlook)...),
	}
	if len(budget.Levels) > 0 {
		doc.Summary = fmt.Sprintf("Of %d levels on %s, %d expected at %v or over, and %d more may be", len(budget.Levels), on, budget.Expected, threshold, budget.Possible)
		doc.Facts = document.FactsOf(horizonFacts{on, stats.Confidence, budget.Expected, budget.Possible})
	}
	doc.Summary += fmt.Sprintf(". At their present pace, %d heading for %v and %d already over", len(outlook.Crossings), threshold, len(outlook.Over))
	return doc, nil
}
