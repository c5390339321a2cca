package wording

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/note"
	"github.com/lumics-mcp/lumics-mcp/internal/base/role"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
	"github.com/lumics-mcp/lumics-mcp/internal/network/drift"
	"github.com/lumics-mcp/lumics-mcp/internal/network/rules"
	"github.com/lumics-mcp/lumics-mcp/internal/network/verify"
)

func (r Reader) verifyNote(n note.Note) string {
	switch n := n.(type) {
	case note.TooFewSince:
		if n.NoTime {
			return fmt.Sprintf("Not judged: anything since the work, which lasts until now. Ask again %s after its end%s.", words.Span(n.Least), r.either(", given as to unless there is a changeId", ""))
		}
		return fmt.Sprintf("Not judged: %s, with too few samples since the work. It takes %d polls and %s, so ask again later.", words.Some(n.Names, 3), n.Polls, words.Span(n.Least))
	case note.Blurred:
		if n.Until.IsZero() {
			return "Not fully judged: traffic and errors, since Lumics has only means of whole days for so long ago."
		}
		return "Not fully judged: traffic and errors, since Lumics gives means of whole hours, which still hold the work. Ask again from " + r.time(n.Until) + "."
	case note.ByMeansAlone:
		return fmt.Sprintf("Judged by means alone: %s, whose difference may have begun just before the work, or just ended.", words.Count(n.Items, "item"))
	case note.NotAsExpected:
		return fmt.Sprintf("Expected, and not seen: %s. Check the name, and that the work took effect.", words.Clip(words.Some(n.Entries, 5), 300))
	case note.JudgedEarlier:
		return fmt.Sprintf("This is how things stood %s after the work, and not now.", words.Span(n.After))
	case note.RecordsByStamps:
		return "No copy of the records is from before the work, so changed fields and deleted devices do not show."
	case note.SilentAtStart:
		return fmt.Sprintf("Silent just before the work, so a lost part may not show: %s. If that was maintenance, %s.", words.Some(n.Names, 3), r.either("give its start as from", "begin with its start"))
	case note.HarmMayBeUnrelated:
		var doubts []string
		if n.Late > 0 {
			doubts = append(doubts, fmt.Sprintf("%d began over %s after the work ended", n.Late, words.Span(n.Over)))
		}
		if n.Untimed > 0 {
			doubts = append(doubts, fmt.Sprintf("%d without since may have begun at any time after it", n.Untimed))
		}
		return fmt.Sprintf("Of %s, %s. The work may not be the cause.", words.Count(n.Of, "harmful difference"), strings.Join(doubts, ", and "))
	case note.BeganWithPause:
		return "The work is taken to begin when its maintenance did."
	case note.Undecided:
		if n.NothingPolled {
			return "Not judged: anything, since no device here has been polled since the work."
		}
		return "Not judged: what is marked unknown."
	case note.DevicesGone:
		return fmt.Sprintf("Not judged: %s of the window that Lumics no longer lists.", words.Count(n.Devices, "device"))
	}
	return ""
}

// Difference is a row of a comparison around some work.
type Difference struct {
	Result verify.Result `json:"result"`
	Issue  rules.Issue   `json:"issue"`
	Device string        `json:"device"`
	Item   string        `json:"item,omitzero"`
	Alias  string        `json:"alias,omitzero"`
	// Count is that of its devices or components, if it has several.
	Count  int    `json:"count,omitzero"`
	Detail string `json:"detail"`
	Times
	Links
}

// Difference makes a row. collector gives a collector's name by its id.
func (r Reader) Difference(d verify.Difference, collector func(id string) string) Difference {
	if d.Trouble != nil {
		p := r.Problem(*d.Trouble, collector)
		if d.Result == verify.Unsure {
			p.Detail += map[bool]string{true: "; polling may have been paused", false: "; it may have begun before the work"}[d.Trouble.Check.Rule == rules.Silent]
		}
		return Difference{d.Result, p.Issue, p.Device, p.Item, p.Alias, p.Devices, p.Detail, p.Times, p.Links}
	}
	row := Difference{Result: d.Result, Issue: d.Issue, Device: d.Device.Name, Item: d.Name, Alias: d.Alias, Detail: r.difference(d), Links: LinksOf(d.Item)}
	if change := d.Record; change != nil {
		if row.Since = cmp.Or(change.Since, change.Seen).Truncate(time.Second); change.Seen.Sub(row.Since) > time.Minute {
			row.Within = words.Span(change.Seen.Sub(row.Since))
		}
	}
	if d.Alike == nil {
		return row
	}
	names := []string{cmp.Or(d.Name, d.Device.Name)}
	for _, item := range d.Alike {
		names = append(names, cmp.Or(item.Name, item.Device.Name))
	}
	if row.Count, row.Alias = len(names), ""; d.Name == "" {
		row.Device = r.some(names, 3)
	} else {
		row.Item = r.some(names, 3)
	}
	if d.Shift != nil {
		row.Detail = "the first: " + row.Detail
	}
	return row
}

func (r Reader) difference(d verify.Difference) string {
	switch {
	case d.Record != nil:
		return recordChange(*d.Record)
	case d.Shift != nil:
		return shift(d)
	case d.Issue == verify.Vanished:
		return "no longer polled or no longer fitted, while its device reports"
	case d.Issue == verify.TrafficUnread:
		return "it carried traffic, and has no figure since"
	case d.Device.Maintenance:
		return "in maintenance, so not polled"
	case d.Device.Disabled:
		return "disabled, so not polled"
	}
	return "no module polls it"
}

var shifted = map[role.Role]struct{ name, unit string }{
	role.TrafficIn: {"in", ""}, role.TrafficOut: {"out", ""},
	role.ErrorsIn: {"errors in", "/s"}, role.ErrorsOut: {"errors out", "/s"},
	role.DiscardsIn: {"discards in", "/s"}, role.DiscardsOut: {"discards out", "/s"},
	role.Loss: {"loss", "%"}, role.RoundTrip: {"round trip", " ms"}, role.ResponseTime: {"response time", " ms"},
}

func shift(d verify.Difference) string {
	s, measure := d.Shift, shifted[d.Shift.Role]
	figure := func(value float64) string {
		if measure.unit == "" {
			return words.Rate(value)
		}
		return amount(value, rules.Check{Rule: &rules.Rule{Unit: measure.unit}})
	}
	bound := map[bool]string{true: "at least", false: "at most"}[s.Mean < s.Usual]
	text := fmt.Sprintf("%s %s, usually %s %s", measure.name, figure(s.Mean), bound, figure(s.Usual))
	switch {
	case d.Result == verify.Unsure:
		text += "; no earlier day shows this time"
	case d.Result == verify.Cleared:
		text += "; as usual in the last polls"
	case s.Onto != nil:
		text += "; about as much more is on " + s.Onto.Label()
	}
	return text
}

func recordChange(change drift.Difference) string {
	text := string(change.Change)
	if change.Field != "" {
		text = fmt.Sprintf("%s from %s to %s", change.Field, cmp.Or(change.Before.String(), "nothing"), cmp.Or(change.After.String(), "nothing"))
	}
	return text + "; through: " + change.Through
}
