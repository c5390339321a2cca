package console

import (
	"slices"
	"strings"

	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/network/health"
	"github.com/lumics-mcp/lumics-mcp/internal/network/rules"
	"github.com/lumics-mcp/lumics-mcp/internal/output/document"
	"github.com/lumics-mcp/lumics-mcp/internal/output/wording"
)

// problem is a row of what is wrong with a device, a collector or a subnet.
type problem struct {
	Issue  rules.Issue `json:"issue"`
	Item   string      `json:"item"`
	Detail string      `json:"detail"`
	Since  string      `json:"since,omitzero"`
	Until  string      `json:"until,omitzero"`
}

func problemOf(f health.Finding) problem {
	p := problem{Issue: f.Issue, Detail: person.Finding(f)}
	if !f.Since.IsZero() {
		p.Since = record.Stamp(f.Since)
	}
	return p
}

func rowsIn(doc *document.Document, table string) []record.Record {
	rows, _ := pageOf(tableIn(doc, table))
	return rows
}

// fellSilent reports whether an inspected device's samples have stopped.
func fellSilent(inspection *document.Document) bool {
	return slices.ContainsFunc(rowsIn(inspection, "health"), func(row record.Record) bool {
		return rules.Issue(row.Text("issue")) == rules.Silent.Issue || rules.Issue(row.Text("issue")) == health.InMaintenance
	})
}

// problemsOf gives an inspected device's: those of the chosen component first, and then the worst.
func problemsOf(inspection *document.Document, chosen string) (found []problem) {
	for _, row := range rowsIn(inspection, "problems") {
		detail := wording.Problem{Detail: row.Text("detail"), Alias: row.Text("alias")}.DetailWithAlias()
		found = append(found, problem{rules.Issue(row.Text("issue")), row.Text("item"), detail, row.Text("since"), row.Text("until")})
	}
	slices.SortStableFunc(found, func(a, b problem) int {
		return trueFirst(chosen != "" && a.Item == chosen, chosen != "" && b.Item == chosen)
	})
	return found
}

func trueFirst(a, b bool) int {
	rank := map[bool]int{false: 1}
	return rank[a] - rank[b]
}

func problemGrid(problems []problem, linkOf func(row record.Record, column string) string) grid {
	var rows []record.Record
	for _, p := range problems {
		rows = append(rows, record.From(p))
	}
	return gridOf(withWhen(rows), strings.Fields("issue item detail when"), linkOf)
}

// withWhen gives problems' times in one column, which shows what is over however narrow the page is.
func withWhen(rows []record.Record) (all []record.Record) {
	for _, row := range rows {
		switch since, until := row.Text("since"), row.Text("until"); {
		case until == "" && since != "":
			row = row.With(record.Set("when", "since "+since))
		case until != since:
			row = row.With(record.Set("when", "over; from "+since+" to "+until))
		case until != "":
			row = row.With(record.Set("when", "at "+since))
		}
		all = append(all, row)
	}
	return all
}
