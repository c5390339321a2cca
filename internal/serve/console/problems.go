package console

import (
	"cmp"
	"slices"
	"strings"

	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/network/events"
	"github.com/lumics-mcp/lumics-mcp/internal/network/health"
	"github.com/lumics-mcp/lumics-mcp/internal/output/document"
	"github.com/lumics-mcp/lumics-mcp/internal/telemetry/metrics"
)

// problem is a row of what is wrong with a device or a collector.
type problem struct {
	Issue  health.Issue `json:"issue"`
	Item   string       `json:"item"`
	Detail string       `json:"detail"`
}

func rowsIn(doc *document.Document, table string) []record.Record {
	rows, _ := pageOf(tableIn(doc, table))
	return rows
}

func polledBy(inspection *document.Document, module string) bool {
	return slices.ContainsFunc(rowsIn(inspection, "modules"), func(row record.Record) bool { return row.Text("module") == module && row.Get("enabled").Bool() })
}

// silenceOf says since when a device has had no SNMP samples, or is empty if they still come or none are due.
func silenceOf(inspection *document.Document) string {
	if inspection.Facts.Get("lastSample").Raw == "null" && polledBy(inspection, metrics.SNMP) {
		return "no SNMP samples in the whole window"
	}
	for _, event := range rowsIn(inspection, "events") {
		if event.Text("kind") == string(events.Gap) && event.Text("end") == "" {
			return "no SNMP samples since " + event.Text("start")
		}
	}
	return ""
}

// problemsOf gathers what Home would say of a device: those of the chosen component first, and then the worst.
func problemsOf(inspection *document.Document, chosen string) (found []problem) {
	resting := estate.Disabled(inspection.Facts) || inspection.Facts.Get("maintenanceMode").Bool()
	if silence := silenceOf(inspection); silence != "" && !resting {
		found = append(found, problem{health.Silent, "", silence})
	}
	for _, part := range rowsIn(inspection, "health") {
		if issue, detail := health.Issue(part.Text("issue")), part.Text("detail"); issue != health.OK {
			if alias := part.Text("alias"); alias != "" {
				detail += " (" + alias + ")"
			}
			found = append(found, problem{issue, part.Text("item"), detail})
		}
	}
	for _, row := range rowsIn(inspection, "figures") {
		if issue := health.Issue(row.Text("issue")); issue != "" {
			detail := "average " + figure(row.Get("avg").Num) + "%"
			if row.Text("max") != "" {
				detail += ", peak " + figure(row.Get("max").Num) + "%"
			}
			found = append(found, problem{issue, "", detail})
		}
	}
	for _, event := range rowsIn(inspection, "events") {
		if kind := event.Text("kind"); kind == string(events.Reboot) {
			found = append(found, problem{health.Rebooted, "", "about " + event.Text("start")})
		} else if kind == string(events.Gap) && event.Text("end") != "" {
			found = append(found, problem{health.PollingGap, "", "no SNMP samples from " + event.Text("start") + " to " + event.Text("end")})
		}
	}
	slices.SortStableFunc(found, func(a, b problem) int {
		return cmp.Or(trueFirst(chosen != "" && a.Item == chosen, chosen != "" && b.Item == chosen), worstFirst(a.Issue, b.Issue))
	})
	return found
}

func trueFirst(a, b bool) int {
	rank := map[bool]int{false: 1}
	return rank[a] - rank[b]
}

// worstFirst puts what is shown in red above the rest.
func worstFirst(a, b health.Issue) int {
	return cmp.Or(trueFirst(tone(string(a)) == "bad", tone(string(b)) == "bad"), slices.Index(health.Issues, a)-slices.Index(health.Issues, b))
}

func problemGrid(problems []problem, linkOf func(row record.Record, column string) string) grid {
	var rows []record.Record
	for _, p := range problems {
		rows = append(rows, record.From(p))
	}
	return gridOf(rows, strings.Fields("issue item detail"), linkOf)
}
