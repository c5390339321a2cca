package tools

import (
	"context"
	"strings"

	"github.com/lumics-mcp/lumics-mcp/internal/base/query"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/change"
	"github.com/lumics-mcp/lumics-mcp/internal/change/plan"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/output/document"
)

type componentTypeArg struct {
	ComponentType string `json:"componentType" arg:"required" doc:"From list_component_types, e.g. snmp_common_cpus"`
}

type listComponentsArgs struct {
	componentTypeArg
	DeviceID string `json:"deviceId" doc:"Only this device's (id, name or IP)"`
	listArgs
}

type componentArg struct {
	componentTypeArg
	ComponentID string `json:"componentId" arg:"required" doc:"Id or name"`
}

type getComponentArgs struct {
	componentArg
	fieldsArg
}

type updateComponentArgs struct {
	componentArg
	requiredName
}

var (
	componentTypeSchema = query.Schema{
		Noun: "component type", Order: "id",
		Documented: strings.Fields("id module group type itemType"),
		Defaults:   strings.Fields("id itemType module"),
	}
	definitionSchema = query.Schema{
		Noun: "definition", Order: "componentType",
		Documented: strings.Fields(`componentType itemType filePath includes shas precompiled data data.modelName
			data.itemType data.componentAlias data.schema data.nameProperty`),
		Defaults: strings.Fields("componentType itemType data.modelName"),
	}
)

func componentTools() []Tool {
	return []Tool{
		read("list_components", "List the interfaces, CPUs, volumes or other parts of one type, company-wide or on one device.", listComponents),
		read("get_component", "Get one component's whole record.",
			func(ctx context.Context, company *estate.Company, args getComponentArgs) (*document.Document, error) {
				set, err := company.Components(ctx, args.ComponentType)
				if err != nil {
					return nil, err
				}
				return get(ctx, company, set, args.ComponentID, args.Fields)
			}),
		write(Update, "update_component", "Rename a component.",
			func(ctx context.Context, company *estate.Company, args updateComponentArgs) (change.Intent, error) {
				set, err := company.Components(ctx, args.ComponentType)
				return plan.Update{Set: set, Target: args.ComponentID, Fields: record.From(args.requiredName)}, err
			}),
		read("list_component_types", "List component types: id is the componentType, itemType is for metrics. Narrow with where [\"id~interface\"].",
			func(ctx context.Context, company *estate.Company, args listArgs) (*document.Document, error) {
				types, err := company.ComponentTypes(ctx)
				if err != nil {
					return nil, err
				}
				return args.run(componentTypeSchema, types)
			}),
		unscoped("get_device_definition_components", "List the platform's component definitions; field data.schema has a type's fields. Holds no metric names.",
			func(ctx context.Context, env Env, args listArgs) (*document.Document, error) {
				definitions, err := env.Estate.Definitions(ctx)
				if err != nil {
					return nil, err
				}
				return args.run(definitionSchema, definitions)
			}),
	}
}

func listComponents(ctx context.Context, company *estate.Company, args listComponentsArgs) (*document.Document, error) {
	set, err := company.Components(ctx, args.ComponentType)
	if err != nil {
		return nil, err
	}
	if args.DeviceID == "" {
		return list(ctx, company, set, args.listArgs, nil)
	}
	device, err := company.Find(ctx, estate.Devices, args.DeviceID)
	if err != nil {
		return nil, err
	}
	doc, err := list(ctx, company, set, args.listArgs, func(component record.Record) bool { return component.Ref("device") == device.ID() })
	return within("on "+estate.Device.Label(device), doc, err)
}
