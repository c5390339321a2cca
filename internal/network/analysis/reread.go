package analysis

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
	"github.com/lumics-mcp/lumics-mcp/internal/network/stats"
)

const (
	day = 24 * time.Hour
	// recentDays is short enough for Lumics to answer by the hour.
	recentDays = 30
	// leastEarlier is long enough to outvote a fault of a few days.
	leastEarlier = 7 * day
)

// rereader reads the same series over another window, without notes.
type rereader func(when.Window) (Device, error)

// sharpenEnd reads the last days again where points are wider than an hour, since those hide a new pace.
func (d *Device) sharpenEnd(ctx context.Context, window when.Window, reread rereader) {
	lately := when.Window{From: window.To.Add(-recentDays * day), To: window.To}
	if d.step <= time.Hour || !lately.From.After(window.From) || len(d.Samples) == 0 || d.Samples[len(d.Samples)-1].At.Before(lately.From) {
		return
	}
	recent, err := reread(lately)
	if err != nil {
		caveat.Add(ctx, caveat.Unread.About(d.Name, "A new pace of %s may be missed, since its last %d days could not be read by the hour (%s).", d.Name, recentDays, fault.From(err).Code))
		return
	}
	if len(recent.Samples) == 0 {
		return
	}
	recent.judge(lately)
	d.Last = recent.Last
	switch trend := recent.Trend; {
	case !trend.Known:
	case trend.Earlier != nil:
		d.Trend = trend
	case trend.PerDay != 0 && math.Abs(trend.PerDay-d.Trend.PerDay) > math.Abs(d.Trend.PerDay)/2:
		d.Trend = trend
		caveat.Add(ctx, caveat.Method.About(d.Name, "trendPerDay of %s is that of the last %d days, which differs from the whole window's.", d.Name, recentDays))
	}
}

// settleOpening looks before the window when its first part stands apart, since the rest may be a step that fills most of it.
func (d *Device) settleOpening(ctx context.Context, window when.Window, reread rereader) {
	if !slices.ContainsFunc(d.Unusual, func(s stats.Stretch) bool {
		return !s.Ongoing && s.From.Sub(d.Samples[0].At) < s.Length() && s.Length() > window.Length()/50
	}) {
		return
	}
	earlier, err := reread(when.Window{From: window.From.Add(-max(leastEarlier, window.Length())), To: window.From})
	if err != nil || len(earlier.Samples) == 0 {
		caveat.Add(ctx, caveat.Method.About(d.Name, "%s changed level early in the window, and nothing from before it could be read to confirm which level is usual.", d.Name))
		return
	}
	// The two reads may share a bucket.
	d.Unusual = stats.UnusualIn(d.Samples, slices.DeleteFunc(earlier.Samples, func(s stats.Sample) bool { return !s.At.Before(d.Samples[0].At) }))
}
