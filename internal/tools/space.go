package tools

import (
	"cmp"
	"context"
	"fmt"
	"net/netip"
	"strings"

	"github.com/lumics-mcp/lumics-mcp/internal/base/query"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/network/ipam"
	"github.com/lumics-mcp/lumics-mcp/internal/render"
)

const findingsPerPage = 50

type countArg struct {
	Count int `json:"count" arg:"min=1,max=256" doc:"Default 1"`
}

func (a countArg) count() int { return cmp.Or(a.Count, 1) }

type freeIPsArgs struct {
	subnetArg
	countArg
	Contiguous bool `json:"contiguous" doc:"One unbroken run"`
}

type allocateArgs struct {
	freeIPsArgs
	labelFields
}

type labelFields struct {
	Name        string `json:"name,omitempty"`
	Description string `json:"description,omitempty"`
}

type freeSubnetsArgs struct {
	Within       string `json:"within" arg:"required" doc:"Any CIDR, or a subnet's or supernet's id or name"`
	PrefixLength int    `json:"prefixLength" arg:"required,min=1,max=128" doc:"24 for a /24"`
	countArg
	VRF *string `json:"vrf" doc:"Omit for blocks free in every VRF; empty for no VRF"`
}

type auditArgs struct {
	SubnetID string `json:"ipSubnetId" doc:"Id or CIDR; omit for all"`
	Offset   int    `json:"offset"`
}

func spaceTools() []Tool {
	return []Tool{
		read("find_free_ips", "Find a subnet's next free IP addresses, and how many are left. Skips recorded, reserved and devices' addresses and nested subnets. Reserves nothing.", findFreeIPs),
		read("find_free_subnets", "Find room for a new subnet: the lowest unused, aligned CIDR blocks of a size in a range, and how many are left. Creates nothing.", findFreeSubnets),
		read("audit_ipam", "Find IPAM problems, worst first: overlapping or nearly full subnets, duplicate IPs and MACs, addresses outside their subnet or long dead, devices missing from IPAM, stale scans.", auditIPAM),
		write(Create, "allocate_ips", "Find and reserve a subnet's next free addresses.", allocateIPs),
	}
}

func findFreeIPs(ctx context.Context, company *estate.Company, args freeIPsArgs) (render.Body, error) {
	subnet, err := company.Find(ctx, estate.Subnets, args.SubnetID)
	if err != nil {
		return nil, err
	}
	free, err := ipam.FreeAddresses(ctx, company, subnet, args.count(), args.Contiguous)
	if err != nil {
		return nil, err
	}
	facts := record.Of(record.Set("subnet", free.Subnet), record.Set("ipSubnetId", subnet.ID()))
	if vrf := subnet.Text("vrf"); vrf != "" {
		facts = facts.With(record.Set("vrf", vrf))
	}
	facts = facts.With(record.Set("free", free.Total), record.Set("usable", free.Usable))
	if at, scanned := subnet.Time("lastScan"); scanned {
		facts = facts.With(record.Set("lastScan", record.Stamp(at)))
	}
	return render.Report{
		Summary:  fmt.Sprintf("%d of %s free addresses in %s", len(free.Addresses), free.Total, free.Subnet),
		Facts:    facts,
		Sections: []render.Section{spaceSection("addresses", "ipAddress", free.Addresses)},
	}, nil
}

func findFreeSubnets(ctx context.Context, company *estate.Company, args freeSubnetsArgs) (render.Body, error) {
	blocks, err := ipam.FreeBlocks(ctx, company, ipam.BlockQuery{Within: args.Within, Bits: args.PrefixLength, Count: args.count(), VRF: args.VRF})
	if err != nil {
		return nil, err
	}
	facts := record.Of(record.Set("within", blocks.Within))
	if args.VRF != nil {
		facts = facts.With(record.Set("vrf", *args.VRF))
	}
	return render.Report{
		Summary:  fmt.Sprintf("%d of %s free /%d blocks in %s", len(blocks.Free), blocks.Total, args.PrefixLength, blocks.Within),
		Facts:    facts.With(record.Set("free", blocks.Total)),
		Sections: []render.Section{spaceSection("blocks", "subnet", blocks.Free)},
	}, nil
}

func spaceSection[T netip.Addr | netip.Prefix](name, column string, values []T) render.Section {
	section := render.Section{Name: name}
	for _, value := range values {
		section.Rows = append(section.Rows, record.Of(record.Set(column, value)))
	}
	return section
}

func auditIPAM(ctx context.Context, company *estate.Company, args auditArgs) (render.Body, error) {
	reference := strings.TrimSpace(args.SubnetID)
	findings, err := ipam.Audit(ctx, company, reference)
	if err != nil {
		return nil, err
	}
	page := query.Page{Noun: "finding", Columns: ipam.FindingColumns, Total: len(findings), Offset: args.Offset}
	if page.Total > 0 {
		page.Notes = append(page.Notes, "By kind: "+ipam.Tally(findings)+".")
	}
	page.Notes = append(page.Notes, ipam.Thresholds())
	if args.Offset > 0 && args.Offset >= page.Total {
		page.Notes = append(page.Notes, fmt.Sprintf("offset %d is past the last of %d.", args.Offset, page.Total))
	}
	rest := findings[min(args.Offset, page.Total):]
	for _, finding := range rest[:min(findingsPerPage, len(rest))] {
		page.Rows = append(page.Rows, finding.Row())
	}
	return render.Table{Page: page, Scope: "in " + cmp.Or(words.Clip(reference, 60), "all subnets")}, nil
}
