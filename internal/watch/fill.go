package watch

import (
	"cmp"
	"context"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/network/availability"
	"github.com/lumics-mcp/lumics-mcp/internal/network/capacity"
	"github.com/lumics-mcp/lumics-mcp/internal/network/health"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/source"
)

// The usual questions look back this far. The tools take their defaults from here, so that they ask what was read ahead.
const (
	ForecastLookback = 14 * 24 * time.Hour
	CompareLookback  = 24 * time.Hour
	ReportLookback   = 7 * 24 * time.Hour
	MonthLookback    = 30 * 24 * time.Hour
)

// usualQuestions has the one about the newest samples first.
var usualQuestions = []struct {
	lookback time.Duration
	ask      func(context.Context, *estate.Company, capacity.Subject) error
}{
	{time.Hour, assess},
	{24 * time.Hour, assess},
	{ForecastLookback, func(ctx context.Context, company *estate.Company, all capacity.Subject) error {
		_, err := capacity.Forecast(ctx, company, all, capacity.UsualThreshold)
		return err
	}},
	{CompareLookback, func(ctx context.Context, company *estate.Company, all capacity.Subject) error {
		_, err := capacity.Compare(ctx, company, all, 0)
		return err
	}},
	{ReportLookback, assess},
	{MonthLookback, measureMonths},
}

func assess(ctx context.Context, company *estate.Company, all capacity.Subject) error {
	health.Assess(ctx, source.New(ctx, company, all.Devices), health.Question{Window: all.Window})
	return nil
}

// measureMonths reads the availability of a window, and of the last calendar month.
func measureMonths(ctx context.Context, company *estate.Company, all capacity.Subject) error {
	month, err := when.NewWindow("last month", "", "", 0, company.Clock(ctx))
	for _, window := range []when.Window{all.Window, month} {
		if err == nil {
			availability.Measure(ctx, company, all.Devices, availability.Terms{Question: health.Question{Window: window}})
		}
	}
	return err
}

// Fill asks the usual questions of the whole company, and discards the answers. It goes on past a failure, and returns the first.
func Fill(ctx context.Context, company *estate.Company, progress func(done, total int)) (failure error) {
	progress(0, len(usualQuestions))
	devices, err := company.DevicesIn(ctx, estate.Scope{})
	if err != nil {
		return err
	}
	for i, question := range usualQuestions {
		window, err := when.NewWindow("", "", "", question.lookback, company.Clock(ctx))
		if err == nil {
			err = question.ask(ctx, company, capacity.Subject{Devices: devices, Window: window})
		}
		if failure = cmp.Or(failure, err); ctx.Err() != nil {
			return context.Cause(ctx)
		}
		progress(i+1, len(usualQuestions))
	}
	return failure
}
