package tools

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/note"
	"github.com/lumics-mcp/lumics-mcp/internal/base/task"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/network/health"
	"github.com/lumics-mcp/lumics-mcp/internal/output/document"
)

const (
	// troublesPerPage keeps a page of findings to a few thousand characters.
	troublesPerPage = 20
	// leastRanked is how many rows a ranking shows when fewer are in trouble.
	leastRanked = 10
)

type whereArg struct {
	Where []string `json:"where" arg:"whole" doc:"On devices: location=Dallas"`
}

type scopeArgs struct {
	DeviceIDs []string `json:"deviceIds"`
	whereArg
}

func (a scopeArgs) scope() estate.Scope { return estate.Scope{Devices: a.DeviceIDs, Where: a.Where} }

type pageArgs struct {
	Limit  int `json:"limit" arg:"min=1,max=1000"`
	Offset int `json:"offset"`
}

// page makes a table a list, of which usual rows are shown unless another number is asked for.
func (a pageArgs) page(summary, noun string, usual int, table document.Table) *document.Document {
	table.Page = &document.Page{Noun: noun, Offset: a.Offset, Limit: cmp.Or(a.Limit, usual)}
	return document.List(summary, table)
}

type healthArgs struct {
	Area string `json:"area" arg:"enum=interfaces|reachability|storage|hardware" doc:"Default: all, troubles only"`
	scopeArgs
	windowArgs
	SortBy string `json:"sortBy" doc:"A column, such as utilisation or errors"`
	pageArgs
}

// ordering reads sortBy, which implies its area.
func (a *healthArgs) ordering() (*health.Ordering, error) {
	asked := strings.ReplaceAll(strings.ToLower(strings.TrimSpace(a.SortBy)), "utilization", "utilisation")
	asked = cmp.Or(map[string]string{"traffic": "bitspersecond", "rtt": "roundtripms", "latency": "roundtripms", "packetloss": "loss", "roundtrip": "roundtripms", "used": "usedpercent"}[asked], asked)
	if asked == "" || asked == "issue" {
		return nil, nil
	}
	for name, ordering := range health.Orderings {
		if strings.ToLower(name) != asked {
			continue
		}
		if a.Area = cmp.Or(a.Area, string(ordering.Area)); a.Area != string(ordering.Area) {
			return nil, fault.Invalid("sortBy %s is for the area %s. Leave one of the two out.", name, ordering.Area)
		}
		return &ordering, nil
	}
	return nil, fault.Invalid("sortBy cannot be %q. It can be %s.", words.Clip(a.SortBy, 40), strings.Join(slices.Sorted(maps.Keys(health.Orderings)), ", "))
}

func checkHealth(ctx context.Context, company *estate.Company, args healthArgs) (*document.Document, error) {
	ordering, err := args.ordering()
	if err != nil {
		return nil, err
	}
	check := health.Check{Areas: health.Areas}
	if args.Area != "" {
		check.Areas = []health.Area{health.Area(args.Area)}
	}
	if check.Window, err = args.window(ctx, company); err != nil {
		return nil, err
	}
	if check.Devices, err = company.DevicesIn(ctx, args.scope()); err != nil {
		return nil, err
	}
	verdict := check.Run(ctx, company)
	troubled := len(verdict.Troubled())
	if args.Area == "" {
		caveat.Add(ctx, caveat.Method.Of("scope", note.NotInHealth{Tool: Prefix + "get_overview"}))
	}
	if args.Area == "" || check.Areas[0] == health.Hardware {
		return args.page("from "+check.Window.String(), "problem", troublesPerPage, troublesTable("", verdict.Troubled())), nil
	}
	if ordering != nil {
		ordering.Sort(verdict.Conditions)
	}
	// Only the page becomes rows, since a ranking may have tens of thousands.
	limit, rest := task.Most(ctx, cmp.Or(args.Limit, min(max(troubled, leastRanked), troublesPerPage))), verdict.Conditions[min(args.Offset, len(verdict.Conditions)):]
	table := document.TableOf("", rest[:min(limit, len(rest))])
	table.Columns = slices.DeleteFunc(table.Columns, func(column document.Column) bool { return column.Name == "area" })
	noun := map[health.Area]string{health.Interfaces: "link", health.Reachability: "device", health.Storage: "volume"}[check.Areas[0]]
	ranking := args.page(fmt.Sprintf("from %s, %d in trouble", check.Window, troubled), noun, limit, table)
	ranking.Tables[0].Page.Of = len(verdict.Conditions)
	return ranking, nil
}

// troublesTable has only the columns that every area fills.
func troublesTable(name string, conditions []health.Condition) document.Table {
	table := document.TableOf(name, conditions)
	table.Columns = slices.DeleteFunc(table.Columns, func(column document.Column) bool {
		return !slices.Contains([]string{"area", "issue", "device", "item", "alias", "site", "detail"}, column.Name)
	})
	return table
}
