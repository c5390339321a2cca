package console

import (
	"cmp"
	"html/template"
	"net/http"
	"slices"
	"strings"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/query"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
)

// freeShown is how many of a subnet's free addresses are named.
const freeShown = 3

// recordView is a collector or a subnet.
type recordView struct {
	ID, Title, Remark string
	Problems          problemList
	Facts             []fact
	// FactNotes are shown with the facts.
	FactNotes []string
	rowsView
}

func (c *Console) collector(r *http.Request) (template.HTML, error) {
	in := c.reading(r)
	doc, err := in.read("get_collector", arguments{"collectorId": r.FormValue("id")})
	if err != nil {
		return "", err
	}
	collector := doc.Facts
	view := recordView{ID: collector.ID(), Title: estate.Collector.Label(collector), Remark: cmp.Or(collector.Text("description"), "Collector"), Facts: factsOf(collector.Select("ipAddress", "location", "version"))}
	overview, err := in.read("get_overview", arguments{"where": []string{"collector=" + collector.ID()}, "show": "all", "limit": mostProblems})
	if view.Notes = in.notes(); err != nil {
		view.Notes.Doubts = append(view.Notes.Doubts, "Its problems and those of its devices are not shown. "+explain(err))
	} else {
		view.Problems = problemListOf(rowsIn(overview, "attention"), viewerOf(r).now())
	}
	return render(r, "collector", view)
}

func (c *Console) subnet(r *http.Request) (template.HTML, error) {
	in := c.reading(r)
	doc, err := in.read("get_ipsubnet", arguments{"ipSubnetId": r.FormValue("id")})
	if fault.Is(err, fault.Ambiguous) {
		// Several VRFs have the range.
		return c.found(r, r.FormValue("id"))
	} else if err != nil {
		return "", err
	}
	subnet := doc.Facts
	columns := strings.Fields("ipAddress name dnsName macAddress state scanHistory.lastStatus description")
	listed, err := in.readAll("list_ipaddresses", arguments{"ipSubnetId": subnet.ID(), "fields": columns, "sortBy": "ipAddress"})
	if err != nil {
		return "", err
	}
	addresses := rowsIn(listed, "")
	rows := pageFrom(addresses, offsetOf(r), pageSize)
	view := recordView{Title: estate.Subnet.Label(subnet), Remark: subnet.Text("description"), rowsView: rowsView{
		Heading: countByState(addresses), Pager: pagerOf(r, len(rows), len(addresses)), Empty: "It has no address records.",
		Rows: gridOf(rows, columns, func(row record.Record, column string) string {
			return map[string]string{"ipAddress": link("/search", "q", row.Text(column))}[column]
		}),
	}}
	if used, size := subnet.Get("usedCount").Float(), subnet.Get("addressCount").Float(); size > 0 {
		view.Facts = []fact{{Name: "Used, by its last scan", Text: figure(used) + " of " + figure(size) + " (" + figure(100*used/size) + "%)"}}
	}
	if free, err := in.read("find_free_ips", arguments{"ipSubnetId": subnet.ID(), "count": freeShown}); err != nil {
		view.FactNotes = []string{"No free address is shown. " + explain(err)}
	} else {
		var next []string
		for _, row := range rowsIn(free, "addresses") {
			next = append(next, row.Text("ipAddress"))
		}
		view.Facts, view.FactNotes = append(view.Facts, fact{Name: "Next free", Text: cmp.Or(strings.Join(next, ", "), "None")}), takeSmallPrint(free)
	}
	view.Facts, view.Notes = append(view.Facts, factsOf(subnet.Select("vlan", "vrf", "parentName", "lastScan"))...), in.notes()
	if name := subnet.Text("collectorName"); name != "" {
		view.Facts = append(view.Facts, fact{Name: "Collector", Text: name, Link: link("/collector", "id", subnet.Ref("collector"))})
	}
	return render(r, "subnet", view)
}

// countByState shows why there may be more records than used addresses.
func countByState(addresses []record.Record) string {
	var counts []string
	for _, group := range query.Count(addresses, "state") {
		counts = append(counts, group.Get("count").Raw+" "+cmp.Or(group.Text("state"), "with no state"))
	}
	return strings.TrimSuffix(words.Count(len(addresses), "address record")+": "+strings.Join(counts, ", "), ": ")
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
		rows[i] = row.Without("name").With(record.Set("name", cmp.Or(row.Text("name"), row.Text("ipAddress"), row.Text("subnet"))))
	}
	leading := []string{"name", "ipAddress", "company", "device", "possibleDevice"}
	columns := slices.Concat(leading, slices.DeleteFunc(columnsOf(hits), func(column string) bool { return slices.Contains(leading, column) }))
	return render(r, "rows", rowsView{
		Heading: doc.Summary, Rows: gridOf(rows, columns, hitLink), Notes: in.notes(), Pager: pagerOf(r, len(rows), len(hits.Rows)),
		Empty: "Nothing was found. Try a part of a name, an IP address, a subnet, or at least three pairs of a MAC address, such as 4c:dc:00.",
	})
}

func hitLink(hit record.Record, column string) string {
	kind, device, company := hit.Text("kind"), hit.Text("deviceId"), hit.Text("company")
	switch {
	case column == "name" && (kind == "device" || kind == "collector"), (column == "name" || column == "subnet") && kind == "subnet":
		return link("/"+kind, "id", hit.ID(), "company", company)
	case column == "possibleDevice":
		return link("/search", "q", hit.Text("ipAddress"), "company", company)
	case (column == "name" || column == "device") && device != "":
		return link("/device", "id", device, "company", company)
	case column == "subnet":
		return link("/subnet", "id", hit.Text(column), "company", company)
	}
	return ""
}
