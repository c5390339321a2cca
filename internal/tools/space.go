package tools

import (
	"cmp"
	"context"
	"fmt"
	"math/big"
	"net/netip"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/caveat"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/network/ipam"
	"github.com/lumics-mcp/lumics-mcp/internal/output/document"
)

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

func spaceTools() []Tool {
	return []Tool{
		read("find_free_ips", "Find a subnet's next free IP addresses, and how many are left. Skips recorded, reserved and devices' addresses and nested subnets. Reserves nothing.", findFreeIPs),
		read("find_free_subnets", "Find room for a new subnet: the lowest unused, aligned CIDR blocks of a size in a range, and how many are left. Creates nothing.", findFreeSubnets),
		alsoForAll(read("audit_ipam", "Find IPAM problems, worst first: overlapping or nearly full subnets, duplicate IPs and MACs, addresses outside their subnet or long dead, devices missing from IPAM, stale scans.", auditIPAM), auditIPAMOfAll),
		readWithEnv("reconcile_ipam", "Compare an ARP table, lease list or spreadsheet with IPAM: not recorded, other MAC, not seen, in no subnet.", reconcileIPAM),
		write(Create, "allocate_ips", "Find and reserve a subnet's next free addresses.", allocateIPs),
	}
}

func findFreeIPs(ctx context.Context, company *estate.Company, args freeIPsArgs) (*document.Document, error) {
	subnet, free, err := ipam.SuggestAddresses(ctx, company, args.SubnetID, args.count(), args.Contiguous)
	if err != nil {
		return nil, err
	}
	if free.Doubt != "" {
		caveat.Add(ctx, caveat.Unread.About(free.Subnet.String(), "%s", free.Doubt))
	}
	lastScan, _ := subnet.Time("lastScan")
	return &document.Document{
		Summary: fmt.Sprintf("%d of %s free addresses in %s", len(free.Addresses), free.Total, free.Subnet),
		Facts:   document.FactsOf(freeAddressFacts{free.Subnet, subnet.ID(), subnet.Text("vrf"), free.Total, free.Usable, lastScan}),
		Tables:  oneColumn("addresses", "ipAddress", free.Addresses),
	}, nil
}

type freeAddressFacts struct {
	Subnet   netip.Prefix `json:"subnet"`
	SubnetID string       `json:"ipSubnetId"`
	VRF      string       `json:"vrf,omitzero"`
	Free     *big.Int     `json:"free"`
	Usable   *big.Int     `json:"usable"`
	LastScan time.Time    `json:"lastScan,omitzero"`
}

func findFreeSubnets(ctx context.Context, company *estate.Company, args freeSubnetsArgs) (*document.Document, error) {
	blocks, err := ipam.FreeBlocks(ctx, company.Fresh(), ipam.BlockQuery{Within: args.Within, Bits: args.PrefixLength, Count: args.count(), VRF: args.VRF})
	if err != nil {
		return nil, err
	}
	return &document.Document{
		Summary: fmt.Sprintf("%d of %s free /%d blocks in %s", len(blocks.Free), blocks.Total, args.PrefixLength, blocks.Within),
		Facts:   document.FactsOf(freeBlockFacts{blocks.Within, args.VRF, blocks.Total}),
		Tables:  oneColumn("blocks", "subnet", blocks.Free),
	}, nil
}

type freeBlockFacts struct {
	Within netip.Prefix `json:"within"`
	VRF    *string      `json:"vrf,omitzero"`
	Free   *big.Int     `json:"free"`
}

func oneColumn[T netip.Addr | netip.Prefix](name, column string, values []T) []document.Table {
	table := document.Table{Name: name, Columns: []document.Column{{Name: column, Type: document.Text}}}
	for _, value := range values {
		table.Rows = append(table.Rows, record.Of(record.Set(column, value)))
	}
	return []document.Table{table}
}
