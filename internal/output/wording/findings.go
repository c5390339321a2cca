package wording

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/role"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
	"github.com/lumics-mcp/lumics-mcp/internal/network/health"
	"github.com/lumics-mcp/lumics-mcp/internal/network/rules"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/model"
)

// amount is a figure in a rule's unit.
func amount(value float64, check rules.Check) string {
	if value >= 10 {
		value = math.Round(value)
	}
	return strconv.FormatFloat(words.Round(value), 'f', -1, 64) + check.Unit
}

func lasting(length time.Duration) string {
	if length == 0 {
		return ""
	}
	return " for " + words.Span(length)
}

// Episode says what happened to an item, and for how long.
func (r Reader) Episode(e rules.Episode) string {
	text := r.what(e)
	switch {
	case !e.LastSeen.IsZero():
		return text + " when last read, at " + r.time(e.LastSeen.Round(time.Minute)) + map[bool]string{false: ", and no longer at the next reading"}[e.Open]
	case e.Lapsed:
		return text + " for over " + words.Span(e.Length()) + ", and then taken as unused"
	case e.Repeats > 0:
		return fmt.Sprintf("flapping: %s %d times in %s", text, e.Repeats, words.Span(e.Length()))
	case e.Earlier:
		return text + " for at least " + words.Span(e.Length())
	case e.Rough() && e.Lasted <= e.Cadence && e.Length() > 0:
		return text + " at some time in " + words.Span(e.Length())
	}
	return text + lasting(e.Length().Round(time.Minute))
}

func (r Reader) what(e rules.Episode) string {
	check := e.Check
	switch {
	case e.Planned && check.Muted:
		return check.Measure + " in planned time"
	case e.Planned:
		return check.Measure + " in maintenance"
	case check.Rule == rules.Silent && r.Person:
		return "no readings"
	case check.Rule == rules.Silent:
		return "no " + map[role.Kind]string{role.Devices: "SNMP", role.Pings: "ping", role.Web: "HTTP"}[e.Device.Main] + " samples"
	case e.Word != nil:
		return r.either(e.Word.Metric, "its status") + " is " + cmp.Or(e.Word.Text, e.Word.Level)
	case check.Rise > 0:
		return check.Measure + ", up to " + amount(e.Peak, check)
	case check.Level == 0:
		return check.Measure
	}
	figure := amount(e.Mean, check)
	if !e.Open || e.Brief || check.Kind == role.Volumes {
		figure = "up to " + amount(e.Peak, check)
	}
	if e.Direction != "" {
		figure += " of " + words.Rate(e.Speed) + " " + e.Direction
	}
	return fmt.Sprintf("%s %s (limit %s)", check.Measure, figure, level(check))
}

// Incident says what happened, and for several devices where. collector gives a collector's name by its id.
func (r Reader) Incident(in rules.Incident, collector func(id string) string) string {
	devices, phrases := in.Devices(nil), []string{r.Episode(in.Episode)}
	if in.Before > 0 {
		phrases[0] += fmt.Sprintf(" (the last of %d)", in.Before+1)
	}
	if site, id := in.Place(); len(devices) > 1 && site != "" {
		phrases[0] = fmt.Sprintf("%d devices in %s: %s", len(devices), site, phrases[0])
	} else if len(devices) > 1 {
		phrases[0] = fmt.Sprintf("%d devices on %s: %s", len(devices), cmp.Or(collector(id), "one collector"), phrases[0])
	}
	if in.Lead != nil {
		phrases = slices.Insert(phrases, 0, "the WAN link "+linkName(in.Lead)+" fell first, at "+r.time(in.Lead.From.Round(time.Minute)))
	}
	count := func(what string, keep func(rules.Episode) bool) {
		switch some := in.Devices(keep); {
		case some == nil:
		case len(devices) == 1:
			phrases = append(phrases, what)
		case len(some) <= 2:
			phrases = append(phrases, fmt.Sprintf("%d %s (%s)", len(some), what, r.names(some, 2)))
		default:
			phrases = append(phrases, fmt.Sprintf("%d %s", len(some), what))
		}
	}
	for _, check := range rules.All {
		if check.Rule != in.Check.Rule {
			count(cmp.Or(besides[check.Rule], "also "+check.Measure), func(e rules.Episode) bool {
				return e.Check.Rule == check.Rule && (in.Lead == nil || e.Key() != in.Lead.Key())
			})
		}
	}
	count("took longer", func(e rules.Episode) bool {
		return e.Check.Reach == rules.Outage && e.To.Sub(in.To) > e.Precision+15*time.Minute
	})
	if inferred := in.Devices(func(e rules.Episode) bool { return e.Inferred }); inferred != nil {
		phrases = append(phrases, fmt.Sprintf("the times of %d are inferred from the others", len(inferred)))
	}
	if in.Name != "" && len(devices) > 1 {
		var items []string
		for _, e := range in.Members {
			items = append(items, e.Label())
		}
		phrases = append(phrases, r.some(items, 4))
	}
	return strings.Join(phrases, "; ")
}

// besides words what else the devices of an incident had.
var besides = map[*rules.Rule]string{
	rules.Rebooted: "came back rebooted", rules.LinkDown: "had links down", rules.PacketLoss: "lost pings", rules.Unreachable: "answered no ping",
	rules.Silent: "sent no SNMP samples",
}

func (r Reader) names(devices []*model.Device, most int) string {
	all := make([]string, len(devices))
	for i, d := range devices {
		all[i] = d.Name
	}
	return r.some(all, most)
}

// Finding says what a record shows, other than since when.
func (r Reader) Finding(f health.Finding) string {
	if !f.Until.IsZero() {
		return "no longer so"
	}
	switch f.Issue {
	case health.CollectorNeedsRestart:
		return "Lumics asks for a restart"
	case health.CollectorOutdated:
		return fmt.Sprintf("version %s; the newest here is %s", f.Version, f.Newest)
	case health.SubnetNearlyFull:
		return fmt.Sprintf("%d of %d used", f.Use.Used, f.Use.Size)
	}
	return ""
}
