package watch

import (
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

// Ask puts one question to a company, and discards the answer.
type Ask func(context.Context, *estate.Company) error

// longerQuestions are the usual ones apart from how the network is now.
var longerQuestions = []struct {
	lookback time.Duration
	ask      func(context.Context, *estate.Company, capacity.Subject) error
}{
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

func aboutThePast() (all []Ask) {
	for _, question := range longerQuestions {
		all = append(all, func(ctx context.Context, company *estate.Company) error {
			devices, err := company.DevicesIn(ctx, estate.Scope{})
			if err != nil {
				return err
			}
			window, err := when.NewWindow("", "", "", question.lookback, company.Clock(ctx))
			if err != nil {
				return err
			}
			return question.ask(ctx, company, capacity.Subject{Devices: devices, Window: window})
		})
	}
	return all
}
