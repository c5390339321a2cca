package tools

import (
	"context"

	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/change"
	"github.com/lumics-mcp/lumics-mcp/internal/change/plan"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/output/document"
)

type collectorArg struct {
	CollectorID string `json:"collectorId" arg:"required" doc:"Id, name or IP"`
}

type getCollectorArgs struct {
	collectorArg
	fieldsArg
}

type osConfig struct {
	NTPServers []string `json:"ntpServers,omitzero"`
}

type collectorFields struct {
	Description *string  `json:"description,omitempty"`
	Location    *string  `json:"location,omitempty"`
	User        *string  `json:"user,omitempty" doc:"User id"`
	IPAddress   *string  `json:"ipAddress,omitempty" doc:"Normally self-reported"`
	Version     *string  `json:"version,omitempty" doc:"Normally self-reported"`
	OSConfig    osConfig `json:"osConfig,omitzero"`
}

type requiredName struct {
	Name string `json:"name" arg:"required"`
}

type optionalName struct {
	Name *string `json:"name,omitempty"`
}

type createCollectorArgs struct {
	requiredName
	collectorFields
}

type updateCollectorArgs struct {
	collectorArg
	optionalName
	collectorFields
}

func collectorTools() []Tool {
	return []Tool{
		read("list_collectors", "List collectors, the appliances that poll devices, with version and needsRestart.", listOf(estate.Collectors)),
		read("get_collector", "Get one collector's whole record.",
			func(ctx context.Context, company *estate.Company, args getCollectorArgs) (*document.Document, error) {
				return get(ctx, company, estate.Collectors, args.CollectorID, args.Fields)
			}),
		write(Create, "create_collector", "Create a collector's record. Installs no appliance.",
			intent(func(args createCollectorArgs) change.Intent {
				return plan.Create{Set: estate.Collectors, Fields: record.From(args)}
			})),
		write(Update, "update_collector", "Change the given fields of a collector.",
			intent(func(args updateCollectorArgs) change.Intent {
				return plan.Update{Set: estate.Collectors, Target: args.CollectorID, Fields: record.From(args).Without("collectorId")}
			})),
		write(Destructive, "delete_collector", "Delete a collector that has no devices.",
			intent(func(args collectorArg) change.Intent {
				return plan.Delete{Set: estate.Collectors, Target: args.CollectorID}
			})),
	}
}
