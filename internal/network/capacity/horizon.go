package capacity

import (
	"cmp"
	"context"
	"math"
	"runtime"
	"slices"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/note"
	"github.com/lumics-mcp/lumics-mcp/internal/base/task"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/network/stats"
)

const (
	NearestHorizon  = stats.LevelDays * day
	FurthestHorizon = 730 * day
	// everySeason is how many weeks of past show them all.
	everySeason = 48
)

// Level is an item's mean over the four weeks around the horizon. Low to High holds it in stats.Confidence percent of cases.
type Level struct {
	Label
	// Now is the last week's mean.
	Now   float64 `json:"now"`
	Level float64 `json:"level"`
	Low   float64 `json:"low"`
	High  float64 `json:"high"`
	// PastWeeks is how far back the figures that it rests on reach.
	PastWeeks int `json:"pastWeeks"`
}

// Budget has first the levels that are expected at the threshold, then those that are there now or whose range reaches it, and then the rest.
// The highest of each lead.
type Budget struct {
	On                 time.Time
	Levels             []Level
	Expected, Possible int
}

// past is an item's means, of which the first is of the last week.
type past struct {
	Label
	stats.Past
	reach time.Duration
}

// pastNeeded is twelve weeks, or for a horizon beyond a year, twelve for each year.
func pastNeeded(horizon time.Duration) time.Duration {
	return max(12*week, (horizon / 365 * 84).Truncate(4*week))
}

// Project gives each item's level a horizon after the window's end, from as much of the window as has figures.
func Project(ctx context.Context, company *estate.Company, subject Subject, horizon time.Duration, threshold float64) (Budget, error) {
	end, needed := subject.Window.To.UTC().Truncate(day), pastNeeded(horizon)
	// A window of whole weeks keeps them, though it is moved back to a midnight.
	tiles := tiling{end, subject.Window.Length()}
	if tiles.length < needed {
		return Budget{}, fault.Invalid("This horizon needs a window of %d weeks or more. Leave out lookback and from, to use all the past that there is.", needed/week)
	}
	measures, subnets, err := subject.fillable(ctx, company, threshold)
	if err != nil {
		return Budget{}, err
	}
	pasts := subnetPasts(ctx, subnets, tiles, needed)
	if _, others := Asks(subject.Property); others {
		sampled, err := subject.sampledPasts(ctx, measures, tiles, needed)
		if err != nil {
			return Budget{}, err
		}
		pasts = append(pasts, sampled...)
	}
	budget := Budget{On: end.Add(horizon.Truncate(day)), Levels: levelsOf(ctx, pasts, horizon)}
	budget.rank(threshold)
	return budget, nil
}

// levelsOf projects the highest first, for as long as the call has time.
func levelsOf(call context.Context, pasts []past, horizon time.Duration) []Level {
	ctx, stop := task.Share(call, 0.7)
	defer stop()
	slices.SortFunc(pasts, func(a, b past) int { return cmp.Compare(b.Means[0], a.Means[0]) })
	levels, ahead := make([]Level, len(pasts)), stats.Horizon{Days: int(horizon / day)}
	task.Each(len(pasts), runtime.GOMAXPROCS(0), func(i int) {
		if ctx.Err() == nil {
			levels[i] = pasts[i].level(ahead.Project(pasts[i].Past))
		}
	})
	levels = slices.DeleteFunc(levels, func(l Level) bool { return l == Level{} })
	if left := len(pasts) - len(levels); left > 0 {
		caveat.Add(call, caveat.Unread.Of("horizon", note.LevelsLeft{Items: left}))
	}
	method := note.LevelsAhead{Confidence: stats.Confidence}
	for _, l := range levels {
		if l.PastWeeks < everySeason {
			method.Seasonless++
		}
	}
	if len(levels) > 0 {
		caveat.Add(call, caveat.Method.Of("horizon", method))
	}
	return levels
}

func (p past) level(then stats.Projection) Level {
	l := Level{p.Label, p.Means[0], then.Level, then.Low, then.High, int(p.reach / week)}
	if l.Unit == percent {
		l.Now, l.Level, l.Low, l.High = tenths(l.Now), tenths(l.Level), math.Floor(l.Low*10)/10, math.Ceil(l.High*10)/10
	}
	return l
}

func (b *Budget) rank(threshold float64) {
	const expected, possible, below = 0, 1, 2
	class := func(l Level) int {
		switch {
		case l.Level >= threshold:
			return expected
		case max(l.High, l.Now) >= threshold:
			return possible
		}
		return below
	}
	slices.SortFunc(b.Levels, func(x, y Level) int {
		// Ties are many, and too slow to put in the natural order of names.
		if order := cmp.Or(class(x)-class(y), cmp.Compare(y.Level, x.Level), cmp.Compare(y.High, x.High)); order != 0 {
			return order
		}
		return cmp.Or(cmp.Compare(x.Device, y.Device), cmp.Compare(x.Item, y.Item), cmp.Compare(x.Metric, y.Metric))
	})
	var counts [3]int
	for _, l := range b.Levels {
		counts[class(l)]++
	}
	b.Expected, b.Possible = counts[expected], counts[possible]
}

// GiveWayTo drops the levels that rule out what an item's present pace brings about by then, since a year's means hardly show the last weeks.
func (b *Budget) GiveWayTo(outlook Outlook, threshold float64) {
	sooner := map[Label]bool{}
	for _, over := range outlook.Over {
		sooner[over.Label] = true
	}
	for _, crossing := range outlook.Crossings {
		sooner[crossing.Label] = crossing.CrossesOn <= b.On.Format(time.DateOnly)
	}
	b.Levels = slices.DeleteFunc(b.Levels, func(l Level) bool { return l.High < threshold && sooner[l.Label] })
}
