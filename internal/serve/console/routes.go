package console

import (
	"html/template"
	"net/http"

	"github.com/lumics-mcp/lumics-mcp/internal/tools"
)

// route adds the console's own pages. Each arrives at once, and loads what needs Lumics from /part/.
func (c *Console) route() {
	c.public.Handle("GET /static/{file}", http.FileServerFS(assets))
	c.public.HandleFunc("GET /", door)
	c.AddPage(Page{Path: "/", Title: "Problems", Order: 10, Body: c.home})
	c.AddPage(Page{Path: "/timeline", Title: "Timeline", Order: 12, OfOneCompany: true, Body: laidOut("timeline", anyWindow("24h"))})
	c.AddPage(Page{Path: "/changes", Title: "Changes", Order: 30, OfOneCompany: true, Body: c.changes})
	c.AddPage(Page{Path: "/health", Title: "Health", Order: 40, Body: c.health})
	c.AddPage(Page{Path: "/settings", Title: "Settings", Order: 50, Body: c.settings})
	c.routeLists()
	c.routeReports()
	c.addWithin("/", "/search", Page{Title: "Search", Body: laidOut("search", "")})
	c.addWithin("/", "/problem", recordPage("problem"))
	c.addWithin("/changes", "/change", Page{Title: "Change", Body: laidOut("change", "")})
	for pattern, body := range map[string]Body{
		"GET /part/whereabouts": c.whereabouts, "GET /part/choose-company": c.chooseCompany, "GET /part/filter/{by}": c.filter, "GET /part/overdue": c.overdue,
		"GET /part/overview": c.overview, "GET /part/provider": c.provider, "GET /part/problem": c.problem, "GET /part/events": c.timeline,
		"GET /part/handling": handling, "POST /problem/handle": c.handle,
		"GET /part/search": c.search, "GET /part/collector": c.collector, "GET /part/subnet": c.subnet, "GET /part/device": c.device, "GET /part/chart": c.chart,
		"GET /part/activity": c.activity, "GET /part/journal": c.journal, "GET /part/change": c.change, "GET /part/standing": c.standing,
		"POST /change/plan": c.planAction, "POST /change/answer": c.answerAction, "POST /change/stop": c.stop,
		"GET /part/health": c.profileHealth, "POST /health/check": c.profileHealth, "POST /health/update": c.checkForUpdate,
		"GET /part/rules": c.ruleList, "GET /part/companies": c.companyList, "GET /part/clients": c.clients,
		"POST /profiles/ask-remove": c.askToRemove, "POST /profiles/tool-list": c.setToolList,
	} {
		c.Handle(pattern, Fragment(body))
	}
	for path, act := range map[string]func(*http.Request) error{
		"switch": c.switchProfile, "sign-in": c.signIn, "remove": c.removeProfile, "mode": c.setMode, "company": c.saveCompany, "remove-company": c.removeCompany,
	} {
		c.Handle("POST /profiles/"+path, thenSettings(act))
	}
	c.Handle("GET /download/events", c.download("events", eventsAsked))
	c.Handle("GET /download/file", c.savedFile)
}

func (c *Console) routeLists() {
	home := "/" + lists[0].Name
	c.pages = append(c.pages, Page{Path: home, Title: "Inventory", Order: 14})
	for _, l := range lists {
		c.addWithin(home, "/"+l.Name, Page{Title: l.Title, OfOneCompany: true, Body: l.page})
		c.Handle("GET /part/"+l.Name, Fragment(c.rowsOf(l)))
		c.Handle("GET /download/"+l.Name, c.download(l.Name, func(r *http.Request) (string, arguments) { return l.asked(r, false) }))
	}
	for _, kind := range []string{"device", "collector", "subnet"} {
		c.addWithin(home, "/"+kind, recordPage(kind))
	}
}

func (c *Console) routeReports() {
	home := "/reports/" + reports[0].Name
	c.pages = append(c.pages, Page{Path: home, Title: "Reports", Order: 16})
	for _, p := range reports {
		c.addWithin(home, "/reports/"+p.Name, Page{Title: p.Title, OfOneCompany: !p.OfAll, Body: p.page})
		if tool, _ := tools.Named(p.tool); !tool.ReadOnly() {
			c.Handle("POST /reports/"+p.Name, Fragment(c.answerOf(p)))
			continue
		}
		c.Handle("GET /part/reports/"+p.Name, Fragment(c.answerOf(p)))
		c.Handle("GET /download/"+p.Name, c.download(p.Name, p.asked))
	}
}

// addWithin adds a page under an entry of the navigation.
func (c *Console) addWithin(entry, path string, page Page) {
	page.Path = entry
	c.Handle("GET "+path, func(w http.ResponseWriter, r *http.Request) { c.show(w, r, page) })
}

// laidOut is a page that needs only its address.
func laidOut[Data any](name string, data Data) Body {
	return func(r *http.Request) (template.HTML, error) { return render(r, name, data) }
}

// recordPage is all its part of the same name.
func recordPage(kind string) Page {
	return Page{Title: label(kind), OfOneCompany: true, Body: laidOut("record", kind)}
}

// thenSettings loads Settings afresh after an action. A failure is shown by the form, which keeps what was typed.
func thenSettings(act func(*http.Request) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if err := act(r); err != nil {
			Fragment(func(*http.Request) (template.HTML, error) { return "", err })(w, r)
			return
		}
		w.Header().Set("Console-Location", "/settings")
	}
}
