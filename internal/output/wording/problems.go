package wording

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/note"
	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
	"github.com/lumics-mcp/lumics-mcp/internal/network/health"
	"github.com/lumics-mcp/lumics-mcp/internal/network/problems"
	"github.com/lumics-mcp/lumics-mcp/internal/network/rules"
)

func (r Reader) problemNote(n note.Note) string {
	switch n := n.(type) {
	case note.RulesUnread:
		return fmt.Sprintf("The built-in limits were used, and nothing is muted, since %s cannot be read: %s.", n.Path, n.Why)
	case note.RuleMistakes:
		var mistakes []string
		for i, line := range n.Lines {
			mistakes = append(mistakes, fmt.Sprintf("line %d (%s)", line, n.Whys[i]))
		}
		return fmt.Sprintf("Left out of %s: %s. Its other rules hold.", n.Path, r.some(mistakes, 20))
	case note.NotRemembered:
		return fmt.Sprintf("Problems are not being remembered, so ids may change and acknowledgements may be missing: %s.", n.Why)
	case note.SetAside:
		var counts []string
		for i, count := range []int{n.Acknowledged, n.Muted, n.Planned, n.UnderOwnLimit} {
			if count > 0 {
				counts = append(counts, fmt.Sprint(count, []string{" acknowledged", " muted", " in planned time", " under a raised limit"}[i]))
			}
		}
		text := "Set aside: " + strings.Join(counts, ", ") + "."
		if n.Hidden {
			text += r.either(" show=all lists them.", "")
		}
		return text
	case note.Moved:
		text := fmt.Sprintf("%s sets the window's means against the %s before, less what also moved a week earlier.", r.either("moved", "What moved"), words.Span(n.Length))
		if n.More > 0 {
			text += fmt.Sprintf(" %d smaller moves are left out.", n.More)
		}
		return text
	case note.Chosen:
		return fmt.Sprintf("Of its %d problems in the last %s, this is the latest outage of several devices, or else the worst.", n.Of, words.Span(n.Within)) +
			map[bool]string{true: " Not all of that time could be judged, so there may be others."}[n.Partly]
	case note.FirstOf:
		return fmt.Sprintf("%s has the first %d of %d.", n.Table, n.Shown, n.Of)
	case note.EditsUnseen:
		return "Of changes made in Lumics itself, only each device's last edit is known, since the local copy is younger."
	case note.RulesAstray:
		var all []string
		for i, line := range n.Lines {
			if n.Names[i] == "" {
				all = append(all, fmt.Sprintf("the rule at line %d matches nothing", line))
			} else {
				all = append(all, fmt.Sprintf("the rule at line %d names %q, which is no device", line, n.Names[i]))
			}
		}
		return "Check the spelling: " + r.some(all, 20) + "."
	case note.OnlyHere:
		return "This is kept by lumics-mcp alone. Nothing in Lumics is silenced, and its own alerts go on."
	case note.NotFoundAgain:
		return "This is as it was last seen. The samples no longer show it: a limit has changed, late samples came, or its devices or samples are gone."
	}
	return ""
}

// Ack says who acknowledged a problem, and whether that holds.
func (r Reader) Ack(ack *rules.Ack) string {
	if ack == nil {
		return ""
	}
	text := "acknowledged by " + ack.By + " at " + r.time(ack.At.Truncate(time.Minute))
	switch ack.Standing {
	case rules.Worsened:
		text = "worse than when " + text
	case rules.Expired:
		text = "was " + text + " until " + r.time(ack.Until)
	case rules.Cleared:
		text = "was " + text
	default:
		if !ack.Until.IsZero() {
			text += " until " + r.time(ack.Until)
		}
	}
	return strings.TrimSuffix(text+": "+ack.Note, ": ")
}

// Cause gives the likely cause of an outage and the evidence for it. Both are empty if there is none.
func (r Reader) Cause(c rules.Cause, in rules.Incident, collector func(id string) string) (likely, evidence string) {
	site, id := in.Place()
	out := fmt.Sprintf("%d of the %d devices in %s went out together", c.Out, max(c.Of, c.Out), site)
	switch c.Culprit {
	case rules.Power:
		return "likely a loss of power in " + site, fmt.Sprintf("%s, and %d of the %d that tell their uptime came back rebooted", out, c.Rebooted, max(c.Clocked, c.Rebooted))
	case rules.WAN:
		evidence = fmt.Sprintf("it fell at %s, while devices there still answered; then %s", r.time(in.Lead.From.Round(time.Minute)), out)
		if !in.Open {
			evidence += fmt.Sprintf("; they came back with it, and %d had rebooted", c.Rebooted)
		}
		return "likely the WAN link " + linkName(in.Lead), evidence
	case rules.Collector:
		return "likely the collector " + cmp.Or(collector(id), id) + ", or its connection", fmt.Sprintf("everything that it polls was out: %d devices at %d sites went together", c.Out, c.Sites)
	}
	return "", ""
}

func linkName(link *rules.Episode) string {
	return Problem{Detail: link.Label(), Alias: link.Alias}.DetailWithAlias()
}

// Failure is one device's part in an incident.
type Failure struct {
	Device string `json:"device"`
	// Devices counts those that share a row.
	Devices int         `json:"devices,omitzero"`
	Item    string      `json:"item,omitzero"`
	Site    string      `json:"site,omitzero"`
	Issue   rules.Issue `json:"issue"`
	Times
	Rebooted bool `json:"rebooted,omitzero"`
	Links
}

// inARow is how many devices share a row.
const inARow = 20

// Failures are in their order. They have a site only if the incident has several. Unless All is wanted, devices whose times are inferred share rows.
func (r Reader) Failures(in rules.Incident) (rows []Failure) {
	rebooted := in.Devices(func(e rules.Episode) bool { return e.Check.Rule == rules.Rebooted })
	site, _ := in.Place()
	shared := map[Failure]int{}
	for _, e := range in.InOrderOfFailure() {
		row := Failure{Device: e.Device.Name, Item: e.Name, Issue: issueOf(e), Times: timesOf(e), Rebooted: e.Name == "" && slices.Contains(rebooted, e.Device)}
		if site == "" {
			row.Site = e.Device.Site
		}
		like := row
		like.Device = ""
		if at, begun := shared[like]; e.Inferred && begun && rows[at].Devices < inARow {
			rows[at].Device, rows[at].Devices = rows[at].Device+", "+row.Device, max(rows[at].Devices, 1)+1
			continue
		}
		if e.Inferred && !r.All {
			shared[like] = len(rows)
		} else {
			row.Links = LinksOf(e.Item)
		}
		rows = append(rows, row)
	}
	return rows
}

// Limit says from when a rule has its issue count.
func Limit(r problems.Rule) string {
	check := rules.Named(r.Issue)
	if r.Issue == health.SubnetNearlyFull {
		check = rules.Check{Rule: &rules.Rule{Unit: "%"}, Limit: health.SubnetLimit}
	}
	switch check.Level = *cmp.Or(r.Threshold, &check.Level); {
	case r.Planned():
		return "planned time"
	case r.Mute:
		return "muted"
	case check.Level > 0:
		return level(check) + lasting(check.For)
	case check.Polls > 0:
		return fmt.Sprintf("%d polls", check.Polls)
	case check.For > 0:
		return words.Span(check.For)
	}
	return "at once"
}

// level is a limit as it was set, where a reading would be rounded.
func level(check rules.Check) string {
	return strconv.FormatFloat(check.Level, 'f', -1, 64) + check.Unit
}

// Effect says what a new rule does to a problem.
func Effect(e problems.Effect) string {
	switch rule := e.Rule; {
	case e.YieldsTo != nil:
		return "still judged by the more specific rule " + e.YieldsTo.ID
	case rule.Planned() && e.Partly:
		return "planned only in part: all of it ran from " + Reader{}.window(when.Window{From: e.Span.From.Truncate(time.Minute), To: e.Span.To.Round(time.Minute)})
	case rule.Planned():
		return "planned"
	case rule.Mute:
		return "muted" + map[bool]string{true: " only in part"}[e.Partly]
	case rule.Threshold == nil:
		return "judged by the built-in limit"
	case e.Peak >= *rule.Threshold:
		return fmt.Sprintf("may still count: its mean is %v, and its peak %v", words.Round(e.Mean), words.Round(e.Peak))
	}
	return fmt.Sprintf("no longer counts: its peak is %v", words.Round(e.Peak))
}
