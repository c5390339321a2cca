package console

import (
	"cmp"
	"html/template"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/network/health"
	"github.com/lumics-mcp/lumics-mcp/internal/network/problems"
	"github.com/lumics-mcp/lumics-mcp/internal/network/rules"
	"github.com/lumics-mcp/lumics-mcp/internal/output/wording"
)

// newFor is how long a problem counts as new.
const newFor = 24 * time.Hour

// problem is a row of what is wrong.
type problem struct {
	ID, Name, Link, Detail, Note string
	Issue                        rules.Issue
	Part                         string
	Since, Until                 time.Time
	// Within is how far its times may be off.
	Within   string
	SetAside rules.Aside
}

func problemOf(row record.Record) problem {
	p := problem{
		ID: row.ID(), Name: cmp.Or(row.Text("name"), row.Text("item")), Link: byID(row, map[bool]string{true: "name", false: "item"}[row.Get("name").Exists()]),
		Detail: wording.Problem{Detail: row.Text("detail"), Alias: row.Text("alias")}.DetailWithAlias(), Note: row.Text("note"), Issue: rules.Issue(row.Text("issue")),
		Part: cmp.Or(row.Text("part"), row.Text("item")), Since: row.Get("since").Time(), Until: row.Get("until").Time(), Within: row.Text("within"), SetAside: rules.Aside(row.Text("setAside")),
	}
	if p.Issue == health.MaintenanceOverdue {
		p.Link = "/changes"
	}
	return p
}

func (p problem) Badge() string { return string(p.Issue) }

// Limit is the built-in one with its unit, or empty for an issue that has none to change.
func (p problem) Limit() string {
	if check := rules.Named(p.Issue); p.Issue == health.SubnetNearlyFull || check.Rule != nil && check.Level > 0 {
		return wording.Limit(problems.Rule{Issue: p.Issue})
	}
	return ""
}

type problemGroup struct {
	Title string
	Rows  []problem
}

// problemList keeps the tool's order, which is by harm, within each group.
type problemList struct {
	Groups   []problemGroup
	SetAside []problem
	// Open counts those that last and are not set aside.
	Open int
}

func problemListOf(rows []record.Record, now time.Time) (list problemList) {
	var fresh, older, over []problem
	for _, row := range rows {
		switch p := problemOf(row); {
		case p.SetAside != "":
			list.SetAside = append(list.SetAside, p)
		case !p.Until.IsZero():
			over = append(over, p)
		case now.Sub(p.Since) < newFor || p.ID == "":
			fresh = append(fresh, p)
		default:
			older = append(older, p)
		}
	}
	list.Open = len(fresh) + len(older)
	list.Groups = slices.DeleteFunc([]problemGroup{{"New in the last 24 hours", fresh}, {"Older", older}, {"Over", over}}, func(g problemGroup) bool { return g.Rows == nil })
	return list
}

// withWhen gives problems' times in one column, which shows what is over however narrow the page is.
func withWhen(rows []record.Record) (all []record.Record) {
	for _, row := range rows {
		text, since, until := "", cmp.Or(row.Text("since"), row.Text("start")), cmp.Or(row.Text("until"), row.Text("end"))
		switch {
		case until == "" && since != "":
			text = "since " + since
		case until != since:
			text = since + " to " + until
		case until != "":
			text = "at " + since
		}
		if within := row.Text("within"); within != "" {
			text += ", within " + within
		}
		all = append(all, row.With(record.Set("when", text)))
	}
	return all
}

type problemView struct {
	Problem               problem
	Site, Cause, Evidence string
	Collector             string
	Chart                 chartView
	Devices               grid
	Pager                 pager
	Context               []titledGrid
	Notes                 notes
	// From and To are those of the time around it.
	From, To, Device string
}

var contextTitles = map[string]string{"changesBefore": "Changes in the day before", "beganAboutThen": "Began at about the same time", "earlier30Days": "Earlier, in 30 days"}

func (c *Console) problem(r *http.Request) (template.HTML, error) {
	in := c.reading(r)
	doc, err := in.readAll("get_problem", arguments{"problemId": r.FormValue("id")})
	if err != nil {
		return "", err
	}
	facts, devices := doc.Facts.With(doc.Links.Fields()...), rowsIn(doc, "devices")
	shown := pageFrom(devices, offsetOf(r), pageSize)
	view := problemView{
		Problem: problemOf(facts), Site: facts.Text("site"), Cause: facts.Text("cause"), Evidence: facts.Text("evidence"), Device: facts.Text("deviceId"), Notes: in.notes(),
		Devices: gridOf(withWhen(shown), strings.Fields("device item site issue when rebooted"), byID), Pager: pagerOf(r, len(shown), len(devices)),
	}
	if devices != nil {
		view.Problem.Name, view.Collector = cmp.Or(view.Site, "Several sites"), facts.Text("collectorId")
	}
	if drawing := doc.Chart; drawing != nil {
		view.From, view.To = record.Stamp(drawing.From), record.Stamp(drawing.To)
		view.Chart.Title = strings.ToUpper(drawing.Title[:1]) + drawing.Title[1:]
		view.Chart.draw(r, drawing, view.Problem.Since, view.Problem.Until)
		view.Chart.Zoom = map[bool]string{true: link("/device", "id", view.Device, "item", view.Problem.Part), false: link("/timeline", "site", view.Site)}[view.Device != ""]
	}
	for _, table := range doc.Tables {
		if title := contextTitles[table.Name]; title != "" {
			rows := pageFrom(table.Rows, 0, pageSize)
			view.Context = append(view.Context, titledGrid{title, gridOf(withWhen(rows), strings.Fields("issue name device detail when"), byID), len(rows), len(table.Rows)})
		}
	}
	return render(r, "problem", view)
}
