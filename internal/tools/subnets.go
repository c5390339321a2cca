package tools

import (
	"context"
	"strings"

	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/change"
	"github.com/lumics-mcp/lumics-mcp/internal/change/plan"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/output/document"
	"github.com/lumics-mcp/lumics-mcp/internal/tools/argument"
)

type subnetArg struct {
	SubnetID string `json:"ipSubnetId" arg:"required" doc:"Id or CIDR"`
}

type getSubnetArgs struct {
	subnetArg
	fieldsArg
}

type customProperty struct {
	ID    string        `json:"customProperty" arg:"required" doc:"Id"`
	Value argument.Open `json:"value" arg:"required"`
}

type subnetFields struct {
	Netmask                  *string          `json:"netmask,omitempty"`
	CIDR                     *int             `json:"cidr,omitempty" arg:"max=32"`
	Description              *string          `json:"description,omitempty"`
	VLAN                     *string          `json:"vlan,omitempty"`
	VRF                      *string          `json:"vrf,omitempty"`
	Component                *string          `json:"component,omitempty" doc:"Interface"`
	Collector                *string          `json:"collector,omitempty" doc:"Scans it"`
	ExcludeFromScheduledScan *bool            `json:"excludeFromScheduledScan,omitempty"`
	ScanNetworkAndBroadcast  *bool            `json:"scanNetworkAndBroadcast,omitempty"`
	CustomProperties         []customProperty `json:"customProperties,omitzero" arg:"max=100"`
}

// used drops the size that a model sends for options that it does not use. Only 0.0.0.0 can be a /0.
func (f subnetFields) used(network string) subnetFields {
	if f.CIDR != nil && *f.CIDR == 0 && !strings.HasPrefix(network, "0.0.0.0") {
		f.CIDR = nil
	}
	if f.Netmask != nil && *f.Netmask == "" {
		f.Netmask = nil
	}
	return f
}

type createSubnetArgs struct {
	Network string `json:"network" arg:"required" doc:"e.g. 10.4.2.0/24, or an address with netmask or cidr"`
	subnetFields
	parentArg
}

type updateSubnetArgs struct {
	subnetArg
	Network string `json:"network,omitempty"`
	subnetFields
	parentArg
}

func subnetTools() []Tool {
	return []Tool{
		read("list_ipsubnets", "List IPAM subnets with vlan, vrf, usedCount and addressCount.", childrenOf(estate.Subnets)),
		read("get_ipsubnet", "Get one subnet's whole record, without its addresses.",
			func(ctx context.Context, company *estate.Company, args getSubnetArgs) (*document.Document, error) {
				return get(ctx, company, estate.Subnets, args.SubnetID, args.Fields)
			}),
		write(Create, "create_ipsubnet", "Add an IPv4 subnet to IPAM.",
			intent(func(args createSubnetArgs) change.Intent {
				args.subnetFields = args.used(args.Network)
				return plan.Create{Set: estate.Subnets, Fields: args.onto(record.From(args).Without("parent"))}
			})),
		write(Update, "update_ipsubnet", "Change the given fields of a subnet. Custom properties not named are kept.",
			intent(func(args updateSubnetArgs) change.Intent {
				args.subnetFields = args.used(args.Network)
				return plan.Update{Set: estate.Subnets, Target: args.SubnetID, Fields: args.onto(record.From(args).Without("ipSubnetId", "parent"))}
			})),
		write(Destructive, "delete_ipsubnet", "Delete a subnet; its address records may go with it.",
			intent(func(args subnetArg) change.Intent { return plan.Delete{Set: estate.Subnets, Target: args.SubnetID} })),
	}
}
