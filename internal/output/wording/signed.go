package wording

import (
	"fmt"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/note"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
)

func (r Reader) signedNote(n note.Note) string {
	switch n := n.(type) {
	case note.Unpinged:
		return fmt.Sprintf("Left out of availability: %s that nothing pings.", words.Count(n.Devices, "device"))
	case note.AvailabilityMethod:
		text := "Availability is up ÷ (up + down), by pings. Planned time and time without polls are in neither."
		if n.Groups {
			text += " A group's is that of all its devices' time together, and its minutes are those of its average device."
		}
		return text
	case note.VerdictUnknown:
		return fmt.Sprintf("The verdict of %s is unknown, since time without polls, or with only roll-ups, could change it.", words.Count(n.Rows, r.either("row", "site")))
	case note.Excluded:
		var outside, inside []string
		for _, span := range n.Spans {
			if span.Overlaps(n.Window) {
				inside = append(inside, r.window(span))
			} else {
				outside = append(outside, r.window(span)+" (outside the window)")
			}
		}
		return "Left out for every device here: " + r.some(append(outside, inside...), 5) + ". For only some, or for a report, use set_rule with mute, from and until."
	case note.NoFiveMinutes:
		return fmt.Sprintf("Lumics no longer has five-minute data for all of this window, so the percentile of %s is given only as bounds.", words.Count(n.Rows, "row"))
	case note.LinksUnread:
		return fmt.Sprintf("Only %d of the %d links that may belong here could be read. Asking again covers more.", n.Read, n.Of)
	case note.SlowPolls:
		return fmt.Sprintf("Polls are %s apart, so each percentile is of means that long. One of five-minute means may be higher.", words.Span(n.Cadence))
	case note.UsageMethod:
		text := fmt.Sprintf("Percentiles are the highest five-minute mean once the top %v%% are dropped. Time without samples is left out.", words.Round(100-n.Percentile))
		if n.Groups {
			text += " A group's links are added up in each five minutes first."
		}
		return text
	case note.PortsUnsampled:
		return fmt.Sprintf("Not listed: %s with no samples in the window, which may or may not be idle.", words.Count(n.Ports, "port"))
	case note.LastUseSought:
		return fmt.Sprintf("A port without lastUsed carried nothing in the samples that Lumics has from %s on.", n.Since.Format(time.DateOnly))
	}
	return ""
}
