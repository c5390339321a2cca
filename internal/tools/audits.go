package tools

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/base/task"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/network/inventory"
	"github.com/lumics-mcp/lumics-mcp/internal/network/ipam"
	"github.com/lumics-mcp/lumics-mcp/internal/output/document"
)

const inventoryFindingsPerPage = 25

type findingsArgs struct {
	Kinds  []string `json:"kinds" doc:"As results name them"`
	Offset int      `json:"offset"`
}

// kinds reads the kinds asked for, in any case, with spaces or hyphens, and in the plural.
func (a findingsArgs) kinds(known []string) (kinds []string, _ error) {
	for _, given := range a.Kinds {
		word := strings.NewReplacer(" ", "_", "-", "_").Replace(strings.ToLower(given))
		at := slices.IndexFunc(known, func(kind string) bool { return word == kind || word == kind+"s" || word == kind+"es" })
		if at < 0 {
			return nil, fault.Invalid("kinds cannot hold %q. They are: %s.", words.Clip(given, 40), strings.Join(known, ", "))
		}
		kinds = append(kinds, known[at])
	}
	return kinds, nil
}

type auditIPAMArgs struct {
	SubnetID string `json:"ipSubnetId" doc:"Id or CIDR; omit for all"`
	findingsArgs
}

type auditInventoryArgs struct {
	whereArg
	findingsArgs
}

func auditIPAM(ctx context.Context, company *estate.Company, args auditIPAMArgs) (*document.Document, error) {
	kinds, err := args.kinds(ipam.Kinds())
	if err != nil {
		return nil, err
	}
	findings, err := ipam.Audit(ctx, company, ipam.Query{Subnet: args.SubnetID, Kinds: kinds, Offset: args.Offset})
	if err != nil {
		return nil, err
	}
	var rows []ipam.Row
	for _, finding := range findings[min(args.Offset, len(findings)):min(args.Offset+task.Most(ctx, ipam.FindingsPerPage), len(findings))] {
		rows = append(rows, finding.Row(ctx))
	}
	table := document.TableOf("", rows)
	table.Page = &document.Page{Noun: "finding", Offset: args.Offset, Limit: ipam.FindingsPerPage, Of: len(findings)}
	if len(findings) > 0 {
		table.Hints = []string{"By kind: " + ipam.Tally(findings) + "."}
	}
	table.Hints = append(table.Hints, ipam.Thresholds())
	return findingsList("in "+cmp.Or(words.Clip(args.SubnetID, 60), "all subnets"), table), nil
}

func auditInventory(ctx context.Context, env Env, company *estate.Company, args auditInventoryArgs) (*document.Document, error) {
	kinds, err := args.kinds(inventory.Kinds())
	if err != nil {
		return nil, err
	}
	scheduled := map[string]bool{}
	windows, _ := env.Changes.Windows(ctx, company) // Without them, a long window is reported, which is the safe side.
	for _, window := range windows {
		for _, id := range window.Devices {
			scheduled[id] = scheduled[id] || window.Starts.Before(company.Now()) && window.Ends.After(company.Now())
		}
	}
	report, err := inventory.Audit(ctx, company, inventory.Query{Scheduled: scheduled, Where: args.Where, Kinds: kinds, Offset: args.Offset, Limit: inventoryFindingsPerPage})
	if err != nil {
		return nil, err
	}
	table := document.TableOf("", report.Rows)
	table.Page = &document.Page{Noun: "finding", Offset: args.Offset, Limit: inventoryFindingsPerPage, Of: report.Total}
	table.Hints = report.Hints
	return findingsList("among "+words.Count(report.Devices, "device"), table), nil
}

func findingsList(summary string, page document.Table) *document.Document {
	return &document.Document{Summary: summary, Tables: []document.Table{page}, Troubled: page.Page.Of > 0}
}
