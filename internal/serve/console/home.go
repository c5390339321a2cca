package console

import (
	"cmp"
	"html/template"
	"net/http"
	"slices"
	"strings"

	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/network/health"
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
	lookback := cmp.Or(r.FormValue("lookback"), "1h")
	return render("home", struct {
		Lookback string
		Tabs     []tab
	}{lookback, tabsOf(lookback, func(to string) string { return link("/", "lookback", to) }, "1h", "6h", "24h")})
}

type tile struct {
	Title string
	// Value does not exist for what could not be read.
	Value record.Value
	Tone  string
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

func (c *Console) overview(r *http.Request) (template.HTML, error) {
	doc, err := c.Current().read(r.Context(), "get_overview", arguments{"lookback": r.FormValue("lookback")})
	if err != nil {
		return "", err
	}
	attention, counts := tableIn(doc, "attention").Rows, doc.Facts.Get("counts")
	total := 0
	for _, count := range record.Members(counts) {
		if issue := health.Issue(count.Name); issue != health.Disabled && issue != health.InMaintenance {
			total += int(count.Value.Int())
		}
	}
	for _, finding := range attention {
		if finding.Text("issue") == string(health.MaintenanceOverdue) {
			total++
		}
	}
	toLookAt := tile{"To look at", record.ValueOf(total), "warn"}
	if total == 0 && doc.Complete() {
		toLookAt.Tone = "good"
	}
	devices := doc.Facts.Get("devices")
	return render("overview", struct {
		Summary       string
		Notes         notes
		Tiles         []tile
		Attention     grid
		Loads, Counts []ranking
	}{
		doc.Summary, notesOf(doc),
		[]tile{
			toLookAt, {"Devices", devices, ""}, {"In maintenance", counts.Get(string(health.InMaintenance)), ""}, {"Disabled", counts.Get(string(health.Disabled)), ""},
			{"Collectors", doc.Facts.Get("collectors"), ""}, {"Subnets", doc.Facts.Get("subnets"), ""},
		},
		gridOf(attention, []string{"issue", "name", "detail"}, findingLink),
		[]ranking{rank("Top CPU, average", tableIn(doc, "topCpu"), loadBar), rank("Top memory, average", tableIn(doc, "topMemory"), loadBar), rank("Fullest subnets", tableIn(doc, "fullestSubnets"), subnetBar)},
		[]ranking{rank("Devices by type", tableIn(doc, "byType"), countBar("deviceType", devices.Num)), rank("Devices by site", tableIn(doc, "bySite"), countBar("location", devices.Num))},
	})
}

func findingLink(row record.Record, column string) string {
	name := row.Text("name")
	switch issue := health.Issue(row.Text("issue")); {
	case column != "name" || strings.HasPrefix(name, "(") && strings.HasSuffix(name, " more)"):
		return ""
	case issue == health.MaintenanceOverdue:
		return "/changes"
	case issue == health.CollectorNeedsRestart || issue == health.CollectorOutdated || issue == health.SubnetNearlyFull:
		return link("/search", "q", name)
	case slices.ContainsFunc([]health.Area{health.Interfaces, health.Storage, health.Hardware}, func(area health.Area) bool { return slices.Contains(area.Issues(), issue) }):
		return link("/device", "part", name)
	}
	return link("/device", "id", name)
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

func loadBar(row record.Record) bar {
	return percentBar(row.Text("name"), link("/device", "id", row.Text("name")), row.Get("avg").Num)
}

func subnetBar(row record.Record) bar {
	subnet := percentBar(row.Text("subnet"), link("/search", "q", row.Text("subnet")), row.Get("percent").Num)
	subnet.Remark = row.Text("description")
	return subnet
}

func countBar(field string, devices float64) func(record.Record) bar {
	return func(row record.Record) bar {
		count := row.Get("count").Num
		return bar{Name: cmp.Or(row.Text(field), "(not set)"), Figure: figure(count), Value: count, Of: devices, Tone: "info"}
	}
}

func (c *Console) search(r *http.Request) (template.HTML, error) {
	doc, err := c.Current().read(r.Context(), "search", arguments{"query": r.FormValue("q")})
	if err != nil {
		return "", err
	}
	found := result{Summary: doc.Summary, Notes: notesOf(doc)}
	if hits := tableIn(doc, ""); len(hits.Rows) > 0 {
		found.Grids = []grid{gridOf(hits.Rows, columnsOf(hits), func(row record.Record, column string) string {
			if column == "name" && row.Text("kind") == "device" {
				return link("/device", "id", row.ID())
			} else if id := row.Text("deviceId"); column == "device" && id != "" {
				return link("/device", "id", id)
			}
			return ""
		})}
	}
	return render("found", found)
}
