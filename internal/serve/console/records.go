package console

import (
	"cmp"
	"html/template"
	"net/http"
	"slices"
	"strings"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/network/health"
	"github.com/lumics-mcp/lumics-mcp/internal/network/ipam"
	"github.com/lumics-mcp/lumics-mcp/internal/network/rules"
	"github.com/lumics-mcp/lumics-mcp/internal/output/document"
)

// freeShown is how many of a subnet's free addresses are named.
const freeShown = 3

// listView is a page of a list, under the record that it belongs to, if any.
type listView struct {
	Title, Remark string
	Problems      grid
	Facts         []fact
	// FactNotes are shown with the facts.
	FactNotes      []string
	Heading, Empty string
	Rows           grid
	Pager          pager
	Notes          notes
}

func (v *listView) setList(r *http.Request, doc *document.Document, noun string, columns []string, linkOf func(row record.Record, column string) string) {
	rows, total := pageOf(tableIn(doc, ""))
	v.Heading, v.Rows = words.Count(total, noun), gridOf(rows, columns, linkOf)
	v.Pager = pagerOf(r, strings.TrimPrefix(r.URL.Path, "/part"), len(rows), total)
}

func (v *listView) setDevices(r *http.Request, in *reading, where []string) error {
	columns := strings.Fields("name ipAddress deviceType location model enabled maintenanceMode")
	doc, err := in.read("list_devices", arguments{"where": where, "fields": columns, "sortBy": "name", "offset": offsetOf(r), "limit": pageSize})
	if err != nil {
		return err
	}
	v.setList(r, doc, "device", columns, func(row record.Record, column string) string {
		return map[string]string{"name": link("/device", "id", row.ID())}[column]
	})
	return nil
}

// devices lists those that a tile of Home counts.
func (c *Console) devices(r *http.Request) (template.HTML, error) {
	within, state := scopeOf(r), r.FormValue("state")
	view, where := listView{Title: "Devices", Remark: within.String()}, within.where()
	if condition, known := map[rules.Issue]string{health.InMaintenance: "maintenanceMode=true", health.Disabled: "enabled=false"}[rules.Issue(state)]; known {
		view.Title, where = label(state), append(where, condition)
	}
	in := c.reading(r)
	if err := view.setDevices(r, in, where); err != nil {
		return "", err
	}
	view.Notes = in.notes()
	return render("list", view)
}

func (c *Console) collector(r *http.Request) (template.HTML, error) {
	in := c.reading(r)
	doc, err := in.read("get_collector", arguments{"collectorId": r.FormValue("id")})
	if err != nil {
		return "", err
	}
	byVersion, err := in.read("list_collectors", arguments{"sortBy": "version", "sortDirection": "desc", "limit": 1})
	if err != nil {
		return "", err
	}
	collector := doc.Facts
	var problems []problem
	for _, newest := range rowsIn(byVersion, "") {
		for _, f := range health.JudgeCollector(collector, newest.Text("version")) {
			problems = append(problems, problemOf(f))
		}
	}
	view := listView{
		Title: estate.Collector.Label(collector), Remark: cmp.Or(collector.Text("description"), "Collector"),
		Problems: problemGrid(problems, nil), Facts: factsOf(collector.Select("ipAddress", "location", "version")),
	}
	if err := view.setDevices(r, in, []string{"collector=" + collector.ID()}); err != nil {
		return "", err
	}
	view.Heading, view.Notes = "It polls "+view.Heading, in.notes()
	return render("list", view)
}

func (c *Console) subnet(r *http.Request) (template.HTML, error) {
	in := c.reading(r)
	doc, err := in.read("get_ipsubnet", arguments{"ipSubnetId": r.FormValue("id")})
	if err != nil && fault.From(err).Code == fault.Ambiguous {
		// Several VRFs have the range.
		return c.found(r, r.FormValue("id"))
	} else if err != nil {
		return "", err
	}
	subnet := doc.Facts
	columns := strings.Fields("ipAddress name dnsName macAddress state scanHistory.lastStatus description")
	addresses, err := in.read("list_ipaddresses", arguments{"ipSubnetId": subnet.ID(), "fields": columns, "sortBy": "ipAddress", "offset": offsetOf(r), "limit": pageSize})
	if err != nil {
		return "", err
	}
	view := listView{Title: estate.Subnet.Label(subnet), Remark: subnet.Text("description")}
	view.setList(r, addresses, "address", columns, nil)
	if used, size := subnet.Get("usedCount").Float(), subnet.Get("addressCount").Float(); size > 0 {
		use := figure(used) + " of " + figure(size)
		view.Facts = append(view.Facts, fact{Name: "Used", Text: use + " (" + figure(100*used/size) + "%)"})
		if size > 4 && used/size >= ipam.NearlyFull {
			view.Problems = problemGrid([]problem{{Issue: health.SubnetNearlyFull, Detail: use + " used"}}, nil)
		}
	}
	free, err := in.read("find_free_ips", arguments{"ipSubnetId": subnet.ID(), "count": freeShown})
	if err != nil {
		view.FactNotes = []string{"No free address is shown. " + explain(err)}
	} else {
		var next []string
		for _, row := range rowsIn(free, "addresses") {
			next = append(next, row.Text("ipAddress"))
		}
		view.Facts = append(view.Facts, fact{Name: "Next free", Text: cmp.Or(strings.Join(next, ", "), "None")})
		view.FactNotes = takeSmallPrint(free)
	}
	view.Notes = in.notes()
	view.Facts = append(view.Facts, factsOf(subnet.Select("vlan", "vrf", "parentName", "collectorName", "lastScan"))...)
	return render("list", view)
}

func (c *Console) search(r *http.Request) (template.HTML, error) { return c.found(r, r.FormValue("q")) }

func (c *Console) found(r *http.Request, query string) (template.HTML, error) {
	in := c.reading(r)
	doc, err := in.readAll("search", arguments{"query": query})
	if err != nil {
		return "", err
	}
	hits := tableIn(doc, "")
	rows := pageFrom(hits.Rows, offsetOf(r), pageSize)
	for i, row := range rows {
		name := cmp.Or(row.Text("name"), row.Text("ipAddress"), row.Text("subnet"))
		rows[i] = row.Without("name").With(record.Set("name", name))
	}
	// The links lead, so that a narrow window shows them.
	leading := []string{"name", "device", "possibleDevice"}
	columns := slices.Concat(leading, slices.DeleteFunc(columnsOf(hits), func(column string) bool { return slices.Contains(leading, column) }))
	return render("rows", listView{
		Heading: doc.Summary, Rows: gridOf(rows, columns, hitLink), Notes: in.notes(),
		Pager: pagerOf(r, strings.TrimPrefix(r.URL.Path, "/part"), len(rows), len(hits.Rows)),
		Empty: "Nothing was found. Try a part of a name, an IP address, a subnet, or at least three pairs of a MAC address, such as 4c:dc:00.",
	})
}

func hitLink(hit record.Record, column string) string {
	kind, device := hit.Text("kind"), hit.Text("deviceId")
	switch {
	case column == "name" && (kind == "device" || kind == "collector"), (column == "name" || column == "subnet") && kind == "subnet":
		return link("/"+kind, "id", hit.ID())
	case column == "possibleDevice":
		return link("/search", "q", hit.Text("ipAddress"))
	case (column == "name" || column == "device") && device != "":
		return link("/device", "id", device)
	}
	return subnetLink(hit, column)
}

func subnetLink(row record.Record, column string) string {
	if column != "subnet" || row.Text(column) == "" {
		return ""
	}
	return link("/subnet", "id", row.Text(column))
}
