// Package report writes findings as one HTML page for a reader who does not run the network.
// The page has no script, loads nothing, and is a few printed pages at any size of estate.
package report

import (
	"cmp"
	_ "embed"
	"html/template"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/role"
	"github.com/lumics-mcp/lumics-mcp/internal/base/when"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
	"github.com/lumics-mcp/lumics-mcp/internal/network/availability"
	"github.com/lumics-mcp/lumics-mcp/internal/network/capacity"
	"github.com/lumics-mcp/lumics-mcp/internal/network/drift"
	"github.com/lumics-mcp/lumics-mcp/internal/network/health"
	"github.com/lumics-mcp/lumics-mcp/internal/network/usage"
	"github.com/lumics-mcp/lumics-mcp/internal/output/wording"
)

// maxText bounds one name or sentence, so that none can fill a page.
const maxText = 400

// Part is what came of one piece of reading. One that failed has a caveat that says so.
type Part[T any] struct {
	Value   T
	Failed  bool
	Caveats []caveat.Caveat
}

// Findings are what a report is made from.
type Findings struct {
	Company string
	// Scope words which devices were chosen, and is empty for all.
	Scope   string
	Devices int
	Window  when.Window
	Zone    *time.Location
	Made    time.Time
	Demo    bool
	// CollectorName gives one by its id.
	CollectorName func(id string) string
	// Caveats bear on every section.
	Caveats []caveat.Caveat

	// Target is one for availability, or 0.
	Target float64
	// Workbook lifts the limits that keep a page short.
	Workbook bool

	Health       Part[*health.Overview]
	Availability Part[availability.Result]
	// Links has those that BusiestLinks chooses.
	Links      Part[[]*usage.Row]
	Outlook    Part[capacity.Outlook]
	Comparison Part[capacity.Comparison]
	Changes    Part[[]drift.Difference]
}

// Headline has the figures at the top of the page. One that could not be worked out is nil.
type Headline struct {
	Devices      int      `json:"devices"`
	Availability *float64 `json:"availabilityPercent,omitzero"`
	// AtBest says that some devices fell silent. If they were down then too, the availability is AtWorst.
	AtBest    bool                 `json:"availabilityIsAtBest,omitzero"`
	AtWorst   *float64             `json:"availabilityAtWorstPercent,omitzero"`
	Verdict   availability.Verdict `json:"verdict,omitzero"`
	Attention *int                 `json:"needAttention,omitzero"`
	Incidents *int                 `json:"incidents,omitzero"`
	Filling   *int                 `json:"fullWithin30Days,omitzero"`
}

// Page is a report that is ready to write.
type Page struct {
	Headline Headline
	// Caveats are all that the page rests on.
	Caveats []caveat.Caveat
	view    view
}

type view struct {
	Company, Scope, Period, Made string
	Demo                         bool
	// Lacking names the sections that are missing or partial.
	Lacking  string
	Tiles    []tile
	Sections []section
	Unjudged []footnote
	Methods  []footnote
}

type tile struct {
	Label, Figure, Under string
	Tone                 tone
}

type tone string

const (
	bad     tone = "bad"
	warning tone = "warning"
	unknown tone = "unknown"
)

type section struct {
	Title string
	// Missing means that nothing can be said, and Partial that there may be more to say.
	Missing, Partial bool
	Lead             string
	Chart            *columnChart
	Columns          []column
	Rows             [][]cell
	// None stands in for rows, where all was read and nothing found.
	None  string
	Notes []string
}

type column struct {
	Title string
	// Width is in percent of the table's.
	Width int
	// Unit is set for a column of figures. It is a space for a count.
	Unit string
}

func (c column) Figure() bool { return c.Unit != "" }

type cell struct {
	Text, Under string
	Tone        tone
	// Items take the place of Text.
	Items []item
	Bar   *bar
	// Number is what a workbook has in place of Text, in its column's Unit.
	Number *float64
}

type item struct{ Name, Detail string }

type footnote struct{ Section, Text string }

type composer struct {
	Findings
	Page
	reader wording.Reader
}

// Compose lays findings out.
func Compose(findings Findings) *Page {
	c := &composer{Findings: findings}
	c.reader = wording.Reader{Person: true, Time: c.short}
	if c.Health.Failed {
		c.Health.Value = &health.Overview{Assessment: &health.Assessment{}, Inventory: &health.Inventory{}}
	}
	c.Headline.Devices = c.Devices
	c.view = view{Company: c.Company, Scope: c.Scope, Period: cmp.Or(c.calendar(), c.period(c.Window)) + " (" + c.Zone.String() + ")", Made: c.Made.In(c.Zone).Format(longTime), Demo: c.Demo}
	c.view.Tiles = []tile{{Label: "Devices", Figure: number(c.Devices), Under: "in this report"}}
	c.view.Sections = []section{c.availability(), c.attention(), c.incidents(), c.links(), c.outlook(), c.comparison()}
	if c.Scope == "" {
		c.view.Sections = append(c.view.Sections, c.subnets())
	}
	c.view.Sections = append(c.view.Sections, c.changes())
	var lacking []string
	for _, s := range c.view.Sections {
		if s.Missing || s.Partial {
			lacking = append(lacking, s.Title)
		}
	}
	c.view.Lacking = words.Some(lacking, len(lacking))
	c.explain("All sections", c.Findings.Caveats)
	c.explain("Health", c.Health.Caveats)
	c.explain("Availability", c.Availability.Caveats)
	c.explain("Links", c.Links.Caveats)
	c.explain("What fills next", c.Outlook.Caveats)
	c.explain("Comparison", c.Comparison.Caveats)
	c.explain("Devices added and removed", c.Changes.Caveats)
	return &c.Page
}

// explain puts caveats at the foot of the page.
func (c *composer) explain(where string, caveats []caveat.Caveat) {
	c.Page.Caveats = append(c.Page.Caveats, caveats...)
	for _, one := range caveats {
		switch text := c.reader.Caveat(one); {
		case text == "":
		case one.Code.Incomplete() || one.Code == caveat.Empty:
			c.view.Unjudged = append(c.view.Unjudged, footnote{where, text})
		case !slices.ContainsFunc(c.view.Methods, func(said footnote) bool { return said.Text == text }):
			c.view.Methods = append(c.view.Methods, footnote{where, text})
		}
	}
}

// doubted reports whether an incomplete caveat bears on a section, given its own caveats and which subjects concern it.
func (c *composer) doubted(caveats []caveat.Caveat, concerns func(subject string) bool) bool {
	return slices.ContainsFunc(c.Findings.Caveats, func(one caveat.Caveat) bool { return one.Code.Incomplete() }) ||
		slices.ContainsFunc(caveats, func(one caveat.Caveat) bool { return one.Code.Incomplete() && concerns(one.Subject) })
}

func anySubject(string) bool { return true }

// about tells the caveats on some kinds, and those on no one kind.
func about(kinds ...role.Kind) func(string) bool {
	others := []role.Kind{role.Devices, role.Pings, role.Links, role.Volumes, role.Hardware, role.Web}
	return func(subject string) bool {
		return slices.Contains(kinds, role.Kind(subject)) || !slices.Contains(others, role.Kind(subject))
	}
}

// countTile adds a count to the top of the page and returns it, unless its section cannot vouch for one.
func (c *composer) countTile(s section, label, under string, count int, ifAny tone) *int {
	t := tile{Label: label, Figure: number(count), Under: under}
	known := !s.Missing && (count > 0 || !s.Partial)
	switch {
	case !known:
		t.Figure, t.Under, t.Tone = "?", "not known", unknown
	case s.Partial:
		t.Figure, t.Under, t.Tone = t.Figure+"+", "there may be more", ifAny
	case count > 0:
		t.Tone = ifAny
	}
	if c.view.Tiles = append(c.view.Tiles, t); !known {
		return nil
	}
	return &count
}

//go:embed page.html
var source string

var layout = sync.OnceValue(parseLayout)

func parseLayout() *template.Template {
	shown := func(text string) string { return words.Visible(words.Clip(text, maxText)) }
	return template.Must(template.New("report").Funcs(template.FuncMap{"shown": shown}).Parse(source))
}

// Period words the window, by the company's calendar.
func (p *Page) Period() string { return p.view.Period }

func (p *Page) Write(w io.Writer) error { return layout().Execute(w, p.view) }
