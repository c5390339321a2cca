package analysis

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/note"
	"github.com/lumics-mcp/lumics-mcp/internal/base/task"
	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
	"github.com/lumics-mcp/lumics-mcp/internal/network/stats"
)

// findingsPerDevice bounds the gaps, and the unusual stretches, listed for a device.
const findingsPerDevice = 5

// Overall sums up a device's series.
type Overall struct {
	ID        string `json:"id"`
	Name      string `json:"name"`
	Item      string `json:"item,omitzero"`
	Direction string `json:"direction,omitzero"`
	Points    int    `json:"points"`
	*Figures
	TrendPerDay *float64 `json:"trendPerDay,omitzero"`
}

// Figures are those of a series that has samples.
type Figures struct {
	Min       float64  `json:"min"`
	Mean      float64  `json:"mean"`
	P95       *float64 `json:"p95,omitzero"`
	Max       float64  `json:"max"`
	Deviation float64  `json:"deviation"`
	Last      float64  `json:"last"`
}

// Forecast says when a threshold will be crossed. At most one of its dates is set.
type Forecast struct {
	Name            string        `json:"name"`
	Outlook         stats.Outlook `json:"outlook"`
	CrossesOn       string        `json:"crossesOn,omitzero"`
	InDays          *float64      `json:"inDays,omitzero"`
	FallsBelowOn    string        `json:"fallsBelowOn,omitzero"`
	NotBefore       string        `json:"notBefore,omitzero"`
	ReachedInWindow bool          `json:"reachedInWindow,omitzero"`
}

type Period struct {
	Name    string    `json:"name"`
	Start   time.Time `json:"start"`
	End     time.Time `json:"end"`
	Minutes int       `json:"minutes"`
}

// Unusual is a period in which the values left their usual range.
type Unusual struct {
	Period
	Direction string    `json:"direction"`
	Peak      float64   `json:"peak"`
	PeakAt    time.Time `json:"peakAt"`
	Usual     float64   `json:"usual"`
	Ongoing   bool      `json:"ongoing"`
	// Kind is always excursion.
	Kind string `json:"kind"`
	// Repeats counts the later periods, no larger than about this one, that are not listed.
	Repeats      int       `json:"repeats,omitzero"`
	LastRepeatAt time.Time `json:"lastRepeatAt,omitzero"`
}

func (d Device) Overall() Overall {
	overall := Overall{ID: d.ID, Name: d.Name, Item: d.Item, Direction: d.Direction, Points: len(d.Samples)}
	if len(d.Samples) > 0 {
		overall.Figures = &Figures{d.Min, d.Mean, d.p95(d.as, d.factor), d.Max, d.Deviation, d.Last}
	}
	if d.Trend.Known {
		overall.TrendPerDay = &d.Trend.PerDay
	}
	return overall
}

func (d Device) ForecastOf(threshold float64) Forecast {
	if len(d.Samples) == 0 {
		return Forecast{Name: d.Name, Outlook: stats.TooThin}
	}
	ahead := d.Trend.Forecast(d.Last, threshold)
	forecast := Forecast{Name: d.Name, Outlook: ahead.Outlook, ReachedInWindow: d.Max >= threshold && ahead.Outlook != stats.AlreadyAbove}
	switch date := ahead.At.UTC().Format(time.DateOnly); {
	case ahead.At.IsZero():
	case ahead.Outlook == stats.Crosses:
		forecast.CrossesOn, forecast.InDays = date, new(math.Round(max(0, ahead.At.Sub(d.window.To).Hours())/2.4)/10)
	case ahead.Outlook == stats.AlreadyAbove:
		forecast.FallsBelowOn = date
	case ahead.Outlook == stats.TooFar:
		forecast.NotBefore = date
	}
	return forecast
}

func (d Device) period(span when.Window) Period {
	return Period{d.Name, span.From, span.To, int(span.Length().Round(time.Minute) / time.Minute)}
}

// largestFindings bounds a device's list, largest first, and says when that cuts it.
func largestFindings[T any](ctx context.Context, device string, gaps bool, all []T, size func(T) float64) []T {
	most := task.Most(ctx, findingsPerDevice)
	if len(all) > most {
		caveat.Add(ctx, caveat.Cut.Of(device, note.FindingsCut{Device: device, Gaps: gaps, Shown: most, All: len(all)}))
	}
	sorted := slices.SortedStableFunc(slices.Values(all), func(a, b T) int { return cmp.Compare(size(b), size(a)) })
	return sorted[:min(len(sorted), most)]
}

func (d Device) LargestUnusual(ctx context.Context) (found []Unusual) {
	for _, stretch := range largestFindings(ctx, d.Name, false, d.Unusual, stats.Stretch.Size) {
		direction := "high"
		if stretch.Low {
			direction = "low"
		}
		row := Unusual{
			Period: d.period(stretch.Window), Direction: direction, Peak: stretch.Peak, PeakAt: stretch.PeakAt, Usual: stretch.Usual,
			Ongoing: stretch.Ongoing, Kind: "excursion", Repeats: len(stretch.Repeats),
		}
		if row.Repeats > 0 {
			row.LastRepeatAt = stretch.Repeats[row.Repeats-1].From
		}
		found = append(found, row)
	}
	return found
}

func (d Device) LongestGaps(ctx context.Context) (found []Period) {
	for _, gap := range largestFindings(ctx, d.Name, true, d.Gaps, func(s when.Window) float64 { return s.Length().Seconds() }) {
		found = append(found, d.period(gap))
	}
	return found
}
