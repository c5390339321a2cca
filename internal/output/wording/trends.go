package wording

import (
	"fmt"
	"math"
	"strings"
	"time"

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
	case note.LevelsAhead:
		text := fmt.Sprintf("level is a four-week mean against today's size, and now the last week's: busy hours are higher. low to high holds level in about %d%% of simulated cases. It hardly shows a rise of the last few weeks: heading and over have those in its place.", n.Confidence)
		if n.Seasonless > 0 {
			text += fmt.Sprintf(" Under a year of past, as %s had, cannot tell growth from a season.", words.Count(n.Seasonless, "item"))
		}
		return text
	case note.PastTooShort:
		return fmt.Sprintf("No level for %s on %s: this horizon needs %s of past, and at most %s could be used. Without a horizon, 2 days are enough.",
			words.Count(n.Items, "item"), words.Some(n.Devices, 5), wholeWeeks(n.Needs), wholeWeeks(n.Longest))
	case note.EarlierPastUnread:
		return fmt.Sprintf("Not all of the past before the last %s was read, since requests failed or time ran out. The ranges allow for that.", wholeWeeks(n.Before))
	case note.LevelsLeft:
		return fmt.Sprintf("No level for %s, the lowest now, since time ran out. %s", words.Count(n.Items, "item"), r.either("Ask again, or about one property.", ""))
	case note.PastWidened:
		return "Lumics gave other spans than the weeks that were asked for, so growth may be understated and the ranges too narrow."
	case note.SubnetsUncounted:
		return fmt.Sprintf("No forecast for %s, for want of a used count at the %s's end. Lumics counts a subnet once it has scanned it.", words.Some(n.Names, 5), window)
	case note.SubnetsStale:
		return fmt.Sprintf("Lumics has not scanned %s for over %s, so use may have grown unseen.", words.Some(n.Names, 5), wholeWeeks(n.For))
	case note.CountsUnread:
		switch {
		case n.Off:
			return "Subnets' past counts come from the local history, and none is kept: LUMICS_HISTORY_DAYS is 0, or there is no config folder. Keep one first."
		case n.Damaged:
			return "The local history of subnets' counts was damaged, and starts again."
		}
		return "The local history of subnets' counts could not be read."
	case note.CountsTooFew:
		return fmt.Sprintf("No forecast for %s (%s). Lumics keeps no past counts, and the local history has them for at most %s, where this needs regular ones over %d weeks.",
			words.Count(len(n.Names), "subnet"), words.Some(n.Names, 3), words.Count(n.Days, "day"), n.Needs/7)
	}
	return ""
}

func wholeWeeks(length time.Duration) string { return words.Count(int(length.Hours())/(7*24), "week") }
