package tools

import (
	"context"

	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/insight"
	"github.com/lumics-mcp/lumics-mcp/internal/render"
)

type searchArgs struct {
	Query string `json:"query" arg:"required" doc:"A name or part of one, an IP, a CIDR, or a MAC in any spelling"`
}

type inspectArgs struct {
	deviceArg
	windowArgs
}

type listMetricsArgs struct {
	ModuleType string `json:"moduleType" doc:"Default: all"`
}

func insightTools() []Tool {
	return []Tool{
		read("search", "Find out what a name, IP or MAC is, across devices, collectors, subnets, groups and addresses. An address comes with its subnet and device.",
			func(ctx context.Context, company *estate.Company, args searchArgs) (render.Body, error) {
				return insight.Search(ctx, company, args.Query)
			}),
		read("get_overview", "Answer \"how is the network?\": silent, rebooted and overloaded devices, collector problems, full subnets, top CPU and memory, counts by type and site.",
			func(ctx context.Context, company *estate.Company, args windowArgs) (render.Body, error) {
				window, err := args.window()
				if err != nil {
					return nil, err
				}
				return insight.Overview(ctx, company, window)
			}),
		read("inspect_device", "Troubleshoot one device: identity, collector, modules, components, IPAM record, uptime, and CPU and memory against its peers.",
			func(ctx context.Context, company *estate.Company, args inspectArgs) (render.Body, error) {
				window, err := args.window()
				if err != nil {
					return nil, err
				}
				return insight.Inspect(ctx, company, args.DeviceID, window)
			}),
	}
}

func listMetricsTool() Tool {
	return read("list_metrics", "List the moduleTypes, metric names and itemTypes that this tenant has, to pass to the other metric tools.",
		func(ctx context.Context, company *estate.Company, args listMetricsArgs) (render.Body, error) {
			return insight.ListMetrics(ctx, company, args.ModuleType)
		})
}
