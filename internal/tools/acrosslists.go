package tools

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/naming"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/base/task"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/network/availability"
	"github.com/lumics-mcp/lumics-mcp/internal/network/search"
	"github.com/lumics-mcp/lumics-mcp/internal/output/document"
)

// answers are each company's own document.
type answers []*part[*document.Document]

func askAll(ctx context.Context, env Env, ask func(context.Context, *estate.Company) (*document.Document, error)) (answers, error) {
	return eachCompany(ctx, env, func(ctx context.Context, p *part[*document.Document]) (*document.Document, error) {
		return ask(ctx, p.company)
	})
}

// merged puts the companies' tables of one name together, each row with its company. Total counts the rows that they have in all.
func (all answers) merged(name string, order func(a, b record.Record) int) document.Table {
	merged := document.Table{Name: name, Columns: []document.Column{{Name: "company", Type: document.Text}}}
	for _, p := range all {
		if p.err != nil {
			continue
		}
		for _, table := range p.value.Tables {
			if table.Name != name {
				continue
			}
			for _, column := range table.Columns {
				if !slices.Contains(merged.Columns, column) {
					merged.Columns = append(merged.Columns, column)
				}
			}
			for _, row := range table.Rows {
				merged.Rows = append(merged.Rows, record.Of(record.Set("company", p.name)).With(row.Fields()...))
			}
			merged.Total += lengthOf(table)
		}
	}
	slices.SortStableFunc(merged.Rows, order)
	return merged
}

func lengthOf(table document.Table) int {
	return max(len(table.Rows), table.Total, cmp.Or(table.Page, &document.Page{}).Of)
}

// facts has a row for each company, with its document's facts.
func (all answers) facts(name, label string, like []document.Column, order func(a, b record.Record) int) document.Table {
	table := document.Table{Name: name, Columns: slices.Concat([]document.Column{{Name: label, Type: document.Text}, {Name: "read", Type: document.Text}}, like)}
	for _, p := range all {
		row := record.Of(record.Set(label, p.name), record.Set("read", p.standing()))
		if p.err == nil {
			row = row.With(p.value.Facts.Fields()...)
		}
		table.Rows = append(table.Rows, row)
	}
	slices.SortStableFunc(table.Rows, order)
	return table
}

func (all answers) troubled() bool {
	return slices.ContainsFunc(all, func(p *part[*document.Document]) bool { return p.err == nil && p.value.Troubled })
}

// highest orders rows by the greatest of some figures.
func highest(fields ...string) func(a, b record.Record) int {
	of := func(row record.Record) (most float64) {
		for _, field := range fields {
			// A range is taken at its lower end.
			low, _, _ := strings.Cut(row.Text(field), "-")
			figure, _ := strconv.ParseFloat(low, 64)
			most = max(most, figure)
		}
		return most
	}
	return func(a, b record.Record) int { return cmp.Compare(of(b), of(a)) }
}

func inOrderOf(field string, values ...string) func(a, b record.Record) int {
	return func(a, b record.Record) int {
		return slices.Index(values, a.Text(field)) - slices.Index(values, b.Text(field))
	}
}

// pagedAs makes a list of a merged table, whose companies each gave their rows as far as the end of the page.
func pagedAs(page pageArgs, summary, noun string, usual int, table document.Table) *document.Document {
	total := table.Total
	table.Rows, table.Total = table.Rows[min(page.Offset, len(table.Rows)):], 0
	list := page.page(summary, noun, usual, table)
	list.Tables[0].Page.Of = total
	return list
}

func searchAll(ctx context.Context, env Env, args searchArgs) (*document.Document, error) {
	all, err := askAll(ctx, env, func(ctx context.Context, company *estate.Company) (*document.Document, error) {
		return searchRecords(ctx, company.FromCopy(), args)
	})
	if err != nil {
		return nil, err
	}
	hits := all.merged("", inOrderOf("match", search.Matches()...))
	hits = firstOf(ctx, 2*search.MaxHits, hits)
	return document.List(fmt.Sprintf("%s for %q %s", words.Count(hits.Total, "result"), words.Clip(args.Query, 60), amongCompanies(all)), hits), nil
}

func getAvailabilityOfAll(ctx context.Context, env Env, args availabilityArgs) (*document.Document, error) {
	own, byCompany := args, slices.Contains([]string{"", "company"}, naming.Fold(args.GroupBy))
	if own.pageArgs = (pageArgs{Limit: math.MaxInt32}); byCompany {
		own.GroupBy = "company"
	}
	all, err := askAll(ctx, env, func(ctx context.Context, company *estate.Company) (*document.Document, error) {
		return getAvailability(task.WithAll(ctx), env, company, own)
	})
	if err != nil {
		return nil, err
	}
	lowest := func(a, b record.Record) int {
		return cmp.Or(cmp.Compare(a.Get("availability").Float(), b.Get("availability").Float()), cmp.Compare(b.Get("unknownMinutes").Float(), a.Get("unknownMinutes").Float()))
	}
	columns := document.ColumnsOf[availabilityRow]()[1:]
	tables := []document.Table{all.facts("rows", "name", columns, lowest)}
	if !byCompany {
		tables = []document.Table{all.merged("rows", lowest), all.facts("companies", "name", columns, lowest)}
	}
	summary, verdicts := "Availability "+amongCompanies(all)+", each by its own calendar", map[string]int{}
	for _, row := range tables[0].Rows {
		verdicts[cmp.Or(row.Text("verdict"), string(availability.Unknown))]++
	}
	if args.Target > 0 {
		summary += fmt.Sprintf(": %d met %v%%, %d missed, %d unknown", verdicts[string(availability.Met)], args.Target, verdicts[string(availability.Missed)], verdicts[string(availability.Unknown)])
	}
	tables[0].Rows, tables[0].Total = pageOf(ctx, caveat.Method, args.pageArgs, companiesPerPage, "rows", tables[0].Rows), 0
	tables = append(tables, firstOf(ctx, outagesShown, all.merged("outageList", highest("minutes"))))
	return &document.Document{Summary: summary, Tables: tables, Troubled: verdicts[string(availability.Missed)] > 0}, nil
}

// usageOrders are usage.Orders for rows.
var usageOrders = map[string][]string{
	"billed": {"inBitsPerSecond", "outBitsPerSecond", "inBetween", "outBetween"}, "in": {"inBitsPerSecond", "inBetween"}, "out": {"outBitsPerSecond", "outBetween"},
	"sum": {"sumBitsPerSecond", "sumBetween"}, "utilisation": {"utilisation"},
}

func getLinkUsageOfAll(ctx context.Context, env Env, args usageArgs) (*document.Document, error) {
	own := args
	own.pageArgs = pageArgs{Limit: args.Offset + cmp.Or(args.Limit, linksPerPage)}
	all, err := askAll(ctx, env, func(ctx context.Context, company *estate.Company) (*document.Document, error) {
		return getLinkUsage(ctx, company, own)
	})
	if err != nil {
		return nil, err
	}
	if args.Idle {
		ports := all.merged("ports", func(_, _ record.Record) int { return 0 })
		counts := all.facts("counts", "company", []document.Column{{Name: "idle", Type: document.Integer}, {Name: "judged", Type: document.Integer}}, highest("idle"))
		doc := &document.Document{Summary: "Ports that carried nothing, " + amongCompanies(all), Tables: []document.Table{counts}}
		if task.WantsAll(ctx) {
			doc.Tables = []document.Table{ports, counts}
		}
		return doc, nil
	}
	order := highest(usageOrders[args.order()]...)
	if args.order() == "bytes" {
		moved := func(row record.Record) float64 { return row.Get("bytesIn").Float() + row.Get("bytesOut").Float() }
		order = func(a, b record.Record) int { return cmp.Compare(moved(b), moved(a)) }
	}
	noun := map[bool]string{true: "link", false: "group"}[args.GroupBy == ""]
	return pagedAs(args.pageArgs, fmt.Sprintf("at percentile %v, %s", cmp.Or(args.Percentile, 95), amongCompanies(all)), noun, linksPerPage, all.merged("", order)), nil
}

// findingsOfAll has every company's first page, or under task.WithAll all their findings.
func findingsOfAll(ctx context.Context, env Env, offset int, audit func(context.Context, *estate.Company) (*document.Document, error)) (*document.Document, error) {
	all, err := askAll(ctx, env, func(ctx context.Context, company *estate.Company) (*document.Document, error) {
		doc, err := audit(ctx, company)
		if err == nil {
			doc.Facts = record.Of(record.Set("findings", lengthOf(doc.Tables[0])))
		}
		return doc, err
	})
	if err != nil {
		return nil, err
	}
	findings := all.merged("", inOrderOf("severity", "high", "medium", "low"))
	if findings.Name = "findings"; findings.Total > len(findings.Rows) {
		caveat.Add(ctx, caveat.Cut.About("findings", "This has each company's first page of findings. Ask about one, or export, for the rest."))
	}
	summary := words.Count(findings.Total, "finding") + " " + amongCompanies(all)
	findings.Rows, findings.Total = pageOf(ctx, caveat.Method, pageArgs{Offset: offset}, inventoryFindingsPerPage, "findings", findings.Rows), 0
	counts := all.facts("companies", "company", []document.Column{{Name: "findings", Type: document.Integer}}, highest("findings"))
	return &document.Document{Summary: summary, Tables: []document.Table{findings, counts}, Troubled: all.troubled()}, nil
}

func auditIPAMOfAll(ctx context.Context, env Env, args auditIPAMArgs) (*document.Document, error) {
	own := args
	own.Offset = 0
	return findingsOfAll(ctx, env, args.Offset, func(ctx context.Context, company *estate.Company) (*document.Document, error) {
		return auditIPAM(ctx, company.FromCopy(), own)
	})
}

func auditInventoryOfAll(ctx context.Context, env Env, args auditInventoryArgs) (*document.Document, error) {
	own := args
	own.Offset = 0
	return findingsOfAll(ctx, env, args.Offset, func(ctx context.Context, company *estate.Company) (*document.Document, error) {
		return auditInventory(ctx, env, company, own)
	})
}
