package console

import (
	"cmp"
	"html/template"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/network/health"
	"github.com/lumics-mcp/lumics-mcp/internal/network/rules"
	"github.com/lumics-mcp/lumics-mcp/internal/output/document"
)

// tab is a choice of how far to look back.
type tab struct {
	Text, Link string
	Chosen     bool
}

func tabsOf(chosen string, linkTo func(lookback string) string, lookbacks ...string) (tabs []tab) {
	for _, lookback := range lookbacks {
		tabs = append(tabs, tab{lookback, linkTo(lookback), lookback == chosen})
	}
	return tabs
}

func (c *Console) home(r *http.Request) (template.HTML, error) {
	if _, err := c.listing(c.Current().Name); err != nil {
		all, _ := c.options.Host.Profiles() // Settings says what cannot be read.
		return render("welcome", all)
	}
	within := scopeOf(r)
	return render("home", struct {
		scope
		Tabs []tab
	}{within, tabsOf(within.Lookback, func(to string) string { return scope{within.Site, within.Type, to}.Link("/") }, "1h", "6h", "24h")})
}

type tile struct {
	Title string
	// Value does not exist for what could not be read.
	Value      record.Value
	Tone, Link string
}

// ranking is a short table as bars. Read is false for one that could not be read.
type ranking struct {
	Title string
	Read  bool
	Bars  []bar
}

type bar struct {
	Name, Link, Figure, Remark, Tone string
	Value, Of                        float64
}

// mostAttention is how many problems Home lists.
const mostAttention = 200

func (c *Console) overview(r *http.Request) (template.HTML, error) {
	within := scopeOf(r)
	in := c.reading(r)
	doc, err := in.read("get_overview", arguments{"lookback": within.over(), "where": within.where(), "limit": mostAttention})
	if err != nil {
		return "", err
	}
	attention, counts := tableIn(doc, "attention").Rows, doc.Facts.Get("counts")
	total := doc.Facts.Get("problems").Int()
	toLookAt := tile{Title: "To look at", Value: record.ValueOf(total), Tone: "warn"}
	if total == 0 && doc.Complete() {
		toLookAt.Tone = "good"
	}
	devices := doc.Facts.Get("devices")
	resting := func(issue rules.Issue) tile {
		return tile{Title: label(string(issue)), Value: counts.Get(string(issue)), Link: within.Link("/devices", "state", string(issue))}
	}
	view := overviewView{
		Summary: doc.Summary, Notes: in.notes(),
		Tiles: []tile{
			toLookAt, {Title: "Devices", Value: devices, Link: within.Link("/devices")}, resting(health.InMaintenance), resting(health.Disabled),
			{Title: "Collectors", Value: doc.Facts.Get("collectors")},
		},
		Attention: gridOf(withWhen(attention), []string{"issue", "name", "detail", "when"}, within.findingLink),
		Moved:     gridOf(rowsIn(doc, "moved"), strings.Fields("metric name before mean unit"), nil),
		Loads:     []ranking{rank("Top CPU, average", tableIn(doc, "topCpu"), within.loadBar), rank("Top memory, average", tableIn(doc, "topMemory"), within.loadBar)},
		Counts: []ranking{
			rank("Devices by type", tableIn(doc, "byType"), countBar("deviceType", devices.Num, func(to string) scope { return scope{within.Site, to, within.Lookback} })),
			rank("Devices by site", tableIn(doc, "bySite"), countBar("location", devices.Num, func(to string) scope { return scope{to, within.Type, within.Lookback} })),
		},
	}
	if within.Whole() {
		view.Tiles = append(view.Tiles, tile{Title: "Subnets", Value: doc.Facts.Get("subnets")})
		view.Loads = append(view.Loads, rank("Fullest subnets", tableIn(doc, "fullestSubnets"), subnetBar))
	} else {
		view.Notes.Others = append(view.Notes.Others, "Subnets are judged only for the whole network.")
	}
	if view.Notes.TooWide && within.Whole() {
		view.Notes.Advice = "Choose a site above to have more of its devices judged."
	} else if view.Notes.TooWide {
		view.Notes.Advice = "These are still too many. Choose a type as well as a site."
	}
	return render("overview", view)
}

type overviewView struct {
	Summary          string
	Notes            notes
	Tiles            []tile
	Attention, Moved grid
	Loads, Counts    []ranking
}

// standIn matches the name of a row that stands for several.
var standIn = regexp.MustCompile(`^\(\d+ others\)$`)

func (s scope) findingLink(row record.Record, column string) string {
	name := row.Text("name")
	switch issue := rules.Issue(row.Text("issue")); {
	case column != "name":
		return ""
	case issue == health.MaintenanceOverdue:
		return "/changes"
	case issue == health.CollectorNeedsRestart || issue == health.CollectorOutdated:
		return link("/collector", "id", name)
	case issue == health.SubnetNearlyFull:
		return link("/subnet", "id", name)
	case row.Get("devices").Exists():
		return ""
	case rules.Named(issue).Rule != nil && slices.Contains(health.OfComponents, health.AreaOf(rules.Named(issue).Kind)):
		return s.deviceLink("part", name)
	}
	return s.deviceLink("id", name)
}

// deviceLink has the device judged over the same time, and leads back to the same scope.
func (s scope) deviceLink(by, name string) string {
	return link("/device", by, name, "over", s.over(), "site", s.Site, "type", s.Type)
}

func rank(title string, table *document.Table, barOf func(record.Record) bar) ranking {
	ranked := ranking{Title: title, Read: table != nil}
	rows, _ := pageOf(table)
	for _, row := range rows {
		ranked.Bars = append(ranked.Bars, barOf(row))
	}
	return ranked
}

func percentBar(name, to string, percent float64) bar {
	return bar{Name: name, Link: to, Figure: figure(percent) + "%", Value: percent, Of: 100, Tone: map[bool]string{true: "bad"}[percent >= 90]}
}

func (s scope) loadBar(row record.Record) bar {
	return percentBar(row.Text("name"), s.deviceLink("id", row.Text("name")), row.Get("avg").Num)
}

func subnetBar(row record.Record) bar {
	subnet := percentBar(row.Text("subnet"), subnetLink(row, "subnet"), row.Get("percent").Num)
	subnet.Remark = row.Text("description")
	return subnet
}

func countBar(field string, devices float64, narrowed func(to string) scope) func(record.Record) bar {
	return func(row record.Record) bar {
		name, count := row.Text(field), row.Get("count").Num
		counted := bar{Name: cmp.Or(name, "(not set)"), Figure: figure(count), Value: count, Of: devices, Tone: "info"}
		if name != "" && !standIn.MatchString(name) {
			counted.Link = narrowed(name).Link("/")
		}
		return counted
	}
}
