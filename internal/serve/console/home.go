package console

import (
	"html/template"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/config"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/network/health"
	"github.com/lumics-mcp/lumics-mcp/internal/network/rules"
	"github.com/lumics-mcp/lumics-mcp/internal/output/document"
)

const (
	// mostProblems is how many Home lists.
	mostProblems = 1000
	// Home reads again after this many seconds, and sooner after a failure.
	homeEvery, afterFailure = 120, 30
)

// homeWindows all end now. The first is the usual one.
var homeWindows = []string{"1h", "6h", "24h", "3d"}

func (c *Console) home(r *http.Request) (template.HTML, error) {
	if _, err := c.listing(c.Current().Name); err != nil {
		all, _ := c.options.Host.Profiles() // Settings says what cannot be read.
		return render(r, "welcome", all)
	}
	if viewerOf(r).ofAll() {
		return render(r, "provider", "")
	}
	return render(r, "home", windowChoice{Usual: homeWindows[0], Presets: homeWindows})
}

type overviewView struct {
	// AsOf is when it was judged. Kept means that a newer one is on its way, unless Failure says why not.
	AsOf     time.Time
	Kept     bool
	Failure  *failure
	Again    int
	Notes    notes
	Problems problemList
	Tiles    []tile
	Moved    grid
	Rankings []ranking
}

// overview first gives the problems that are kept, if it is asked to, and falls back on them when Lumics fails.
func (c *Console) overview(r *http.Request) (template.HTML, error) {
	args := arguments{"where": whereOf(r), "show": "all", "limit": mostProblems}
	if lookback := r.FormValue("lookback"); lookback != homeWindows[0] {
		args["lookback"] = lookback
	}
	kept := func() (*document.Document, bool) {
		in := c.reading(r)
		in.ctx = estate.AsLastSeen(in.ctx)
		if whereOf(r) != nil || args.with(nil)["lookback"] != nil || !in.profile.Env.HasKeptOverview(in.ctx, in.company) {
			return nil, false
		}
		doc, err := in.read("get_overview", args.with(arguments{"maxAge": "any"}))
		return doc, err == nil
	}
	if r.FormValue("kept") != "" {
		if doc, has := kept(); has {
			return render(r, "overview", overviewOf(r, doc))
		}
	}
	doc, err := c.reading(r).read("get_overview", args)
	if err == nil && !doc.Complete() {
		// The records may have come from the local copy, with Lumics down or the token refused.
		_, err = c.Current().Env.Estate.Me(r.Context())
	}
	if err == nil {
		return render(r, "overview", overviewOf(r, doc))
	}
	view := overviewView{}
	if doc, has := kept(); has {
		view = overviewOf(r, doc)
	}
	view.Failure, view.Again = new(failureShown(r, err)), afterFailure
	return render(r, "overview", view)
}

func overviewOf(r *http.Request, doc *document.Document) overviewView {
	now := viewerOf(r).now()
	// The page gives its age itself.
	doc.Caveats = slices.DeleteFunc(doc.Caveats, func(c caveat.Caveat) bool { return c.Subject == "age" })
	view := overviewView{AsOf: doc.Facts.Get("asOf").Time(), Notes: notesOf(doc), Problems: problemListOf(rowsIn(doc, "attention"), now)}
	if view.Kept = !view.AsOf.IsZero(); view.Kept {
		return view
	}
	view.AsOf, view.Again = now, map[bool]int{true: homeEvery, false: afterFailure}[doc.Complete()]
	devices := doc.Facts.Get("devices")
	resting := func(issue rules.Issue) tile {
		return tile{label(string(issue)), doc.Facts.Get("counts." + string(issue)), link("/devices", "state", label(string(issue)))}
	}
	view.Tiles = []tile{{"Devices", devices, "/devices"}, resting(health.InMaintenance), resting(health.Disabled), {"Collectors", doc.Facts.Get("collectors"), "/collectors"}}
	view.Moved = gridOf(rowsIn(doc, "moved"), strings.Fields("metric name before mean unit"), byID)
	view.Rankings = []ranking{rank("Top CPU, average", tableIn(doc, "topCpu"), loadBar), rank("Top memory, average", tableIn(doc, "topMemory"), loadBar)}
	if whereOf(r) == nil {
		view.Tiles = append(view.Tiles, tile{"Subnets", doc.Facts.Get("subnets"), "/subnets"})
		view.Rankings = append(view.Rankings, rank("Fullest subnets", tableIn(doc, "fullestSubnets"), subnetBar))
	} else {
		view.Notes.Others = append(view.Notes.Others, "Subnets are judged only for the whole network.")
	}
	view.Rankings = append(view.Rankings,
		rank("Devices by site", tableIn(doc, "bySite"), countBar("location", "site", devices.Num)), rank("Devices by type", tableIn(doc, "byType"), countBar("deviceType", "type", devices.Num)))
	if view.Notes.TooWide {
		view.Notes.Advice = "With a site and a type chosen above, there are fewer to read."
	}
	return view
}

// provider is Home for all companies.
func (c *Console) provider(r *http.Request) (template.HTML, error) {
	in := c.reading(r)
	doc, err := in.read("get_overview", arguments{"companyId": config.AllCompanies})
	if err != nil {
		return "", err
	}
	toCompany := func(row record.Record, column string) string {
		return map[string]string{
			"company": link("/", "company", row.Text("companyId")), "issue": link("/problem", "company", row.Text("companyId"), "id", row.ID()),
		}[column]
	}
	var companies []record.Record
	for _, row := range rowsIn(doc, "companies") {
		issue, name, _ := strings.Cut(row.Text("worst"), " ")
		companies = append(companies, row.Without("worst").With(record.Set("result", row.Text("state")), record.Set("worst", strings.Trim(label(issue)+": "+name, ": "))))
	}
	return render(r, "companies-overview", struct {
		Summary          string
		Companies, Worst grid
		Notes            notes
		Again            int
	}{
		doc.Summary, gridOf(companies, strings.Fields("company result problems new worst devices age"), toCompany),
		gridOf(withWhen(rowsIn(doc, "attention")), strings.Fields("issue company name detail when"), toCompany), in.notes(), homeEvery,
	})
}
