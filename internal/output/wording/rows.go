package wording

import (
	"slices"
	"strings"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
	"github.com/lumics-mcp/lumics-mcp/internal/network/events"
	"github.com/lumics-mcp/lumics-mcp/internal/network/health"
	"github.com/lumics-mcp/lumics-mcp/internal/network/rules"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/model"
)

// Times are those of a problem. Until is zero while it lasts, and both are its moment for a reboot.
type Times struct {
	Since time.Time `json:"since,omitzero"`
	Until time.Time `json:"until,omitzero"`
	// Within is how far they may be off, where they are not those of the item's own polls.
	Within string `json:"within,omitzero"`
}

func timesOf(e rules.Episode) Times {
	times := Times{Since: e.From.Round(time.Minute)}
	if !e.Open {
		times.Until = e.To.Round(time.Minute)
	}
	if e.Rough() {
		times.Within = words.Span(e.Precision)
	} else if e.Inferred {
		times.Within = words.Span(e.Cadence)
	}
	return times
}

// FindingTimes are those of a finding about a record.
func FindingTimes(f health.Finding) Times {
	times := Times{Since: f.Since.Truncate(time.Second), Until: f.Until.Truncate(time.Second)}
	if f.Within > time.Minute {
		times.Within = words.Span(f.Within)
	}
	return times
}

// Handling is what people have done about a problem.
type Handling struct {
	// Rule is the id of the one that judged it, unless that was built in.
	Rule     string      `json:"rule,omitzero"`
	SetAside rules.Aside `json:"setAside,omitzero"`
	Note     string      `json:"note,omitzero"`
}

func (r Reader) handling(e rules.Episode) Handling {
	return Handling{e.Check.SetBy, e.Aside(), r.Ack(e.Known.Ack)}
}

// FindingHandling is that of a finding about a record.
func (r Reader) FindingHandling(f health.Finding) Handling {
	return Handling{f.Limit.SetBy, f.Aside(), r.Ack(f.Known.Ack)}
}

// Links are the ids behind a row's names, by which a page leads to them. A row of several devices has at most their collector.
type Links struct {
	DeviceID string `json:"deviceId,omitzero" table:"unlisted"`
	// Part is the name of a component of that device.
	Part        string `json:"part,omitzero" table:"unlisted"`
	CollectorID string `json:"collectorId,omitzero" table:"unlisted"`
	SubnetID    string `json:"subnetId,omitzero" table:"unlisted"`
}

func LinksOf(item *model.Item) Links { return Links{DeviceID: item.Device.ID, Part: item.Name} }

// FindingLinks are those of a finding about a collector or a subnet.
func FindingLinks(f health.Finding) Links {
	if f.Issue == health.SubnetNearlyFull {
		return Links{SubnetID: f.ID}
	}
	return Links{CollectorID: f.ID}
}

// Problem is an incident, or the worst trouble of an item, as a row.
type Problem struct {
	ID     string      `json:"id,omitzero"`
	Area   health.Area `json:"area"`
	Issue  rules.Issue `json:"issue"`
	Device string      `json:"device"`
	// Devices counts those of an incident of several.
	Devices int    `json:"devices,omitzero"`
	Item    string `json:"item,omitzero"`
	Alias   string `json:"alias,omitzero"`
	Site    string `json:"site,omitzero"`
	Detail  string `json:"detail,omitzero"`
	Times
	Handling
	Links
}

// OK is the issue of an item that is in no trouble.
const OK rules.Issue = "ok"

// Problem makes a row of an incident.
func (r Reader) Problem(in rules.Incident, collector func(id string) string) Problem {
	row := Problem{
		ID: in.Known.ID, Area: health.AreaOf(in.Check.Kind), Issue: issueOf(in.Episode), Device: in.Device.Name, Item: in.Name, Alias: in.Alias,
		Detail: r.Incident(in, collector), Times: timesOf(in.Episode), Handling: r.handling(in.Episode), Links: LinksOf(in.Item),
	}
	site, polledBy := in.Place()
	row.Site = site
	if devices := in.Devices(nil); len(devices) > 1 {
		if in.Lead != nil {
			devices = slices.Insert(slices.DeleteFunc(devices, func(d *model.Device) bool { return d == in.Lead.Device }), 0, in.Lead.Device)
		}
		row.Device, row.Devices, row.Item, row.Alias, row.Links = r.names(devices, 3), len(devices), "", "", Links{CollectorID: polledBy}
	}
	return row
}

func issueOf(e rules.Episode) rules.Issue {
	if e.Planned && !e.Check.Muted {
		return health.InMaintenance
	}
	return e.Issue()
}

// Name is the device's, and after it the item's.
func (p Problem) Name() string { return strings.TrimSpace(p.Device + " " + p.Item) }

// DetailWithAlias is for a row that has no column for the alias.
func (p Problem) DetailWithAlias() string {
	if p.Alias == "" {
		return p.Detail
	}
	return p.Detail + " (" + p.Alias + ")"
}

// Condition is an item with its figures.
type Condition struct {
	Problem
	health.Figures
}

func (r Reader) Condition(c health.Condition) Condition {
	row := Condition{Problem{Area: health.AreaOf(c.Kind), Issue: OK, Device: c.Device.Name, Item: c.Name, Alias: c.Alias, Site: c.Device.Site, Links: Links{DeviceID: c.Device.ID, Part: c.Name}}, c.Figures}
	var details []string
	for _, e := range c.Troubles {
		if details = append(details, r.Episode(e)); e.Inferred {
			details[len(details)-1] += ", inferred from its neighbours"
		}
	}
	if c.Unused && details == nil {
		details = []string{"down for over 30 days"}
	}
	var worst *rules.Episode
	if c.Silence != nil {
		worst, details = c.Silence, append(details, "its device has "+r.either("", "sent ")+r.Episode(*c.Silence))
		if issueOf(*c.Silence) == health.InMaintenance {
			details[len(details)-1] = "its device is in maintenance"
		}
	}
	if c.Troubles != nil {
		worst = &c.Troubles[0]
	}
	if row.Detail, row.Rule = strings.Join(details, "; "), c.SparedBy(); worst != nil {
		row.ID, row.Issue, row.Times, row.Handling = worst.Known.ID, issueOf(*worst), timesOf(*worst), r.handling(*worst)
	}
	return row
}

// Event is a row of a timeline.
type Event struct {
	ID    string      `json:"id,omitzero"`
	Kind  rules.Event `json:"kind"`
	Issue rules.Issue `json:"issue,omitzero"`
	Start time.Time   `json:"start"`
	// End is zero while it lasts.
	End     time.Time `json:"end,omitzero"`
	Within  string    `json:"within,omitzero"`
	Local   string    `json:"local,omitzero"`
	Device  string    `json:"device,omitzero"`
	Devices int       `json:"devices,omitzero"`
	Item    string    `json:"item,omitzero"`
	Site    string    `json:"site,omitzero"`
	Detail  string    `json:"detail"`
	Handling
	Links
}

// Event makes a row of an event. Unless zone is nil, it also has its times there.
func (r Reader) Event(e events.Event, zone *time.Location, collector func(id string) string) (row Event) {
	if change := e.Change; change != nil {
		row = Event{Kind: events.Changed, Start: change.At.Round(time.Minute), End: change.At.Add(change.Precision).Round(time.Minute), Detail: change.Text}
		if change.Precision > 10*time.Minute {
			row.Within = words.Span(change.Precision)
		}
		if e.Subject != nil {
			row.Device, row.Site, row.DeviceID = e.Subject.Name, e.Subject.Site, e.Subject.ID
		}
	} else {
		p := r.Problem(*e.Incident, collector)
		row = Event{ID: p.ID, Handling: p.Handling, Links: p.Links, Kind: e.Check.Event, Issue: p.Issue, Start: p.Since, End: p.Until, Within: p.Within, Device: p.Device, Devices: p.Devices, Item: p.Item, Site: p.Site, Detail: p.DetailWithAlias()}
		if e.Open && e.LastSeen.IsZero() {
			row.Detail += "; ongoing"
		}
	}
	if zone != nil {
		row.Local = localSpan(row.Start, row.End, zone)
	}
	return row
}

func localSpan(start, end time.Time, zone *time.Location) string {
	start, text := start.In(zone), start.In(zone).Format("Mon 2 Jan 15:04")
	switch end = end.In(zone); {
	case end.IsZero() || end.Equal(start):
	case end.Format(time.DateOnly) == start.Format(time.DateOnly):
		text += end.Format("-15:04")
	default:
		text += end.Format("-Mon 2 Jan 15:04")
	}
	return text + start.Format(" MST")
}
