package console

import (
	"html/template"
	"net/http"
)

// route adds the console's own pages. Each arrives at once, and loads what needs Lumics from /part/.
func (c *Console) route() {
	c.public.Handle("GET /static/{file}", http.FileServerFS(files))
	c.public.HandleFunc("GET /", door)
	c.AddPage(Page{Path: "/", Title: "Home", Order: 10, Body: c.home})
	c.AddPage(Page{Path: "/changes", Title: "Changes", Order: 30, Body: c.changes})
	c.AddPage(Page{Path: "/health", Title: "Health", Order: 40, Body: c.health})
	c.AddPage(Page{Path: "/settings", Title: "Settings", Order: 50, Body: c.settings})
	for pattern, page := range map[string]Page{
		"GET /search":    {Path: "/", Title: "Search", Body: shell("search")},
		"GET /device":    {Path: "/", Title: "Device", Body: fromHome("Reading the device…")},
		"GET /devices":   {Path: "/", Title: "Devices", Body: fromHome("Reading the devices…")},
		"GET /collector": {Path: "/", Title: "Collector", Body: fromHome("Reading the collector…")},
		"GET /subnet":    {Path: "/", Title: "Subnet", Body: fromHome("Reading the subnet…")},
		"GET /change":    {Path: "/changes", Title: "Change", Body: shell("change")},
	} {
		c.Handle(pattern, func(w http.ResponseWriter, r *http.Request) { c.show(w, r, page) })
	}
	for pattern, body := range map[string]Body{
		"GET /part/overview": c.overview, "GET /part/search": c.search, "GET /part/filter": c.filter,
		"GET /part/devices": c.devices, "GET /part/collector": c.collector, "GET /part/subnet": c.subnet,
		"GET /part/device": c.device, "GET /part/chart": c.chart, "GET /part/events": c.events,
		"GET /part/activity": c.activity, "GET /part/journal": c.journal, "GET /part/change": c.change,
		"POST /change/plan": c.planAction, "POST /change/answer": c.answerAction, "POST /change/stop": c.stop,
		"GET /part/standing": c.standing, "GET /part/overdue": c.overdue,
		"GET /part/health": c.profileHealth, "POST /health/check": c.profileHealth, "POST /health/update": c.checkForUpdate,
		"GET /part/clients": c.clients, "POST /profiles/ask-remove": c.askToRemove, "POST /profiles/tool-list": c.setToolList,
	} {
		c.Handle(pattern, Fragment(body))
	}
	c.Handle("POST /profiles/switch", thenSettings(c.switchProfile))
	c.Handle("POST /profiles/sign-in", thenSettings(c.signIn))
	c.Handle("POST /profiles/remove", thenSettings(c.removeProfile))
}

// shell is a page that needs only its query.
func shell(name string) Body {
	return func(r *http.Request) (template.HTML, error) { return render(name, r.URL.Query()) }
}

// fromHome is a page that Home leads to, all of which is its part of the same name.
func fromHome(waiting string) Body {
	return func(r *http.Request) (template.HTML, error) {
		back := scopeOf(r)
		if r.URL.Path == "/device" {
			back.Lookback = r.FormValue("over")
		}
		return render("record", struct{ Back, Part, Waiting string }{back.Link("/"), "/part" + r.URL.Path + "?" + r.URL.Query().Encode(), waiting})
	}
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
