package tools

import (
	"context"
	"fmt"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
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
func forecastLevels(ctx context.Context, company *estate.Company, args forecastArgs, subject capacity.Subject, threshold float64) (*document.Document, error) {
	horizon, err := when.ParseLength(args.Horizon)
	if err != nil || horizon < capacity.NearestHorizon || horizon > capacity.FurthestHorizon {
		return nil, fault.Invalid("horizon %q must be a length from 4w to 2y, such as 12mo. Without one, you get the dates of the next crossings.", words.Clip(args.Horizon, 40))
	}
	if args.Lookback == "" && args.From == "" {
		// This is longer than a window that can be asked for.
		subject.Window.From = subject.Window.To.Add(-capacity.LongestPast)
	}
	budget, err := capacity.Project(ctx, company, subject, horizon, threshold)
	if err != nil {
		return nil, err
	}
	on := budget.On.Format(time.DateOnly)
	tables := []document.Table{document.TableOf("levels", pageOf(ctx, caveat.Cut, args.pageArgs, rowsPerTable, "levels", budget.Levels))}
	if len(budget.Levels) == 0 {
		return &document.Document{Summary: "No level can be given for " + on, Tables: tables}, nil
	}
	return &document.Document{
		Troubled: budget.Expected > 0,
		Summary:  fmt.Sprintf("Of %d levels on %s, %d expected at %v or over, and %d more may be or are now", len(budget.Levels), on, budget.Expected, threshold, budget.Possible),
		Facts:    document.FactsOf(horizonFacts{on, stats.Confidence, budget.Expected, budget.Possible}),
		Tables:   tables,
	}, nil
}
