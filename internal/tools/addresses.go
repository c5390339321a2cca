package tools

import (
	"context"

	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/change"
	"github.com/lumics-mcp/lumics-mcp/internal/change/plan"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/output/document"
)

type listAddressesArgs struct {
	subnetArg
	listArgs
}

type addressArg struct {
	subnetArg
	AddressID string `json:"ipAddressId" arg:"required" doc:"Id, IP or name"`
}

type getAddressArgs struct {
	addressArg
	fieldsArg
}

type addressFields struct {
	optionalName
	DNSName     *string `json:"dnsName,omitempty"`
	MACAddress  *string `json:"macAddress,omitempty"`
	NAT         *string `json:"nat,omitempty"`
	Description *string `json:"description,omitempty"`
	Note        *string `json:"note,omitempty"`
	State       *string `json:"state,omitempty" arg:"enum=used|reserved"`
}

type createAddressArgs struct {
	subnetArg
	IPAddress string `json:"ipAddress" arg:"required"`
	addressFields
}

type updateAddressArgs struct {
	addressArg
	IPAddress *string `json:"ipAddress,omitempty"`
	addressFields
}

func (a subnetArg) addresses(ctx context.Context, company *estate.Company) (estate.Set, error) {
	subnet, err := company.Find(ctx, estate.Subnets, a.SubnetID)
	return estate.AddressesOf(subnet), err
}

func addressTools() []Tool {
	return []Tool{
		read("list_ipaddresses", "List the used and reserved addresses recorded in one subnet, with name, MAC and last scan status.",
			func(ctx context.Context, company *estate.Company, args listAddressesArgs) (*document.Document, error) {
				set, err := args.addresses(ctx, company)
				if err != nil {
					return nil, err
				}
				doc, err := list(ctx, company, set, args.listArgs, nil)
				return within("in "+estate.Subnet.Label(set.Subnet), doc, err)
			}),
		read("get_ipaddress", "Get one address's whole record, with its scan history.",
			func(ctx context.Context, company *estate.Company, args getAddressArgs) (*document.Document, error) {
				set, err := args.addresses(ctx, company)
				if err != nil {
					return nil, err
				}
				return get(ctx, company, set, args.AddressID, args.Fields)
			}),
		write(Create, "create_ipaddress", "Record a specific address in a subnet; reserved unless state says used.",
			func(ctx context.Context, company *estate.Company, args createAddressArgs) (change.Intent, error) {
				set, err := args.addresses(ctx, company)
				return plan.Create{Set: set, Fields: record.From(args).Without("ipSubnetId")}, err
			}),
		write(Update, "update_ipaddress", "Change the given fields of an address record.",
			func(ctx context.Context, company *estate.Company, args updateAddressArgs) (change.Intent, error) {
				set, err := args.addresses(ctx, company)
				return plan.Update{Set: set, Target: args.AddressID, Fields: record.From(args).Without("ipSubnetId", "ipAddressId")}, err
			}),
		write(Destructive, "delete_ipaddress", "Delete an address record and its scan history, releasing the address.",
			func(ctx context.Context, company *estate.Company, args addressArg) (change.Intent, error) {
				set, err := args.addresses(ctx, company)
				return plan.Delete{Set: set, Target: args.AddressID}, err
			}),
	}
}
