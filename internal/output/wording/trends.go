package wording

import (
	"fmt"
	"math"
	"strings"

	"github.com/lumics-mcp/lumics-mcp/internal/base/note"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
)

func (r Reader) trendNote(n note.Note) string {
	window := r.either("window", "period")
	switch n := n.(type) {
	case note.DeviceLeftOut:
		return words.Clip(n.Device, 60) + " is left out" + r.either(": "+n.Why.Error(), " ("+r.reason(n.Why.Code)+").")
	case note.NoSamples:
		return fmt.Sprintf("%s has no samples in this %s, which is not a value of zero: it may be disabled, unreachable or new.", n.Item, window)
	case note.MetricLacking:
		if n.Unknown != nil && !r.Person {
			return fmt.Sprintf("%s has no value for it, which is how Lumics answers a wrong metric name. %s", n.Item, n.Unknown.Message)
		}
		return fmt.Sprintf("%s has no value for %s%s", n.Item, words.Clip(n.Metric, 100), r.either(";", "."))
	case note.LostPings:
		return fmt.Sprintf("%s has no round trips where its pings had no reply: see its packet loss.", n.Device)
	case note.FewPoints:
		return fmt.Sprintf("%s has only %s, too few to judge a trend or what is unusual. Use a longer %s.", n.Device, words.Count(n.Points, "point"), window)
	case note.NoPercentile:
		if n.Longest > 0 {
			return r.either(fmt.Sprintf("p95 needs a window under %s.", words.Span(n.Longest)), "")
		}
		return r.either("p95 is left out where Lumics gave no five-minute means for part of the window. Use a later one.", "")
	case note.PaceChanged:
		// Adding 0 turns -0 into 0.
		return r.either(fmt.Sprintf("The pace of %s was %.1f a day until about %s; trendPerDay is that since.", n.Device, math.Round(n.Earlier*10)/10+0, r.time(n.Since)), "")
	case note.LevelUnconfirmed:
		return r.either(n.Device+" changed level early in the window, and nothing from before it could be read to confirm which level is usual.", "")
	case note.FindingsCut:
		what := map[bool]string{true: "gaps", false: "unusual stretches"}[n.Gaps]
		return fmt.Sprintf("%s has %d %s; the %d largest are listed. Use a shorter %s for the rest.", n.Device, n.All, what, n.Shown, window)
	case note.LinksUnforecast:
		return "Not judged: most or all links, since Lumics gives no speed for them."
	case note.NoRecentSamples:
		return fmt.Sprintf("No forecast, for want of recent samples, for all or part of %s.", words.Some(n.Devices, 5))
	case note.NoFigures:
		if n.Metric == "" {
			return "Not judged: no device in scope is polled for this."
		}
		return fmt.Sprintf("Not judged: %s, since nothing in scope has figures for enough of the %s.", n.Metric, window)
	case note.ForecastWindow:
		if n.Used > 0 {
			return fmt.Sprintf("Only the %s's last %s were used for the forecast.", window, words.Span(n.Used))
		}
		return fmt.Sprintf("A weekly cycle can hide a new rise in a %s under %s.", window, words.Span(n.Needs))
	case note.RisesUnconfirmed:
		return strings.TrimSpace(fmt.Sprintf("Not confirmed: %s, the soonest about %.0f days away, since requests failed or time ran out. Those of the last day are listed as rough, and may be mere steps. %s",
			words.Count(n.Count, "rise"), n.Soonest, r.either("Ask about fewer devices, or one property.", "")))
	case note.RisesTooThin:
		return fmt.Sprintf("Not judged: a rise on %s, whose series is too thin for a trend.", words.Some(n.Devices, 5))
	case note.PeriodsOverlap:
		return fmt.Sprintf("The periods that Lumics gave overlap, which hides changes. Use a longer %s, or whole hours.", window)
	}
	return ""
}
