package tools

import (
	"context"

	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/change"
	"github.com/lumics-mcp/lumics-mcp/internal/change/plan"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/output/document"
)

type deviceArg struct {
	DeviceID string `json:"deviceId" arg:"required" doc:"Id, name or IP"`
}

type getDeviceArgs struct {
	deviceArg
	fieldsArg
}

type createDeviceArgs struct {
	Name        string  `json:"name" arg:"required"`
	IPAddress   string  `json:"ipAddress" arg:"required"`
	Collector   string  `json:"collector" arg:"required" doc:"Id or name of the collector that will poll it"`
	DeviceType  string  `json:"deviceType" arg:"required" doc:"Free text, e.g. switch or default"`
	Description *string `json:"description,omitempty"`
	Location    *string `json:"location,omitempty"`
	Enabled     *bool   `json:"enabled,omitempty"`
	Priority    *int    `json:"priority,omitempty" arg:"max=10"`
	likeArg
}

type deviceFields struct {
	Name            *string `json:"name,omitempty"`
	IPAddress       *string `json:"ipAddress,omitempty"`
	Collector       *string `json:"collector,omitempty" doc:"Id or name"`
	DeviceType      *string `json:"deviceType,omitempty"`
	Description     *string `json:"description,omitempty"`
	Location        *string `json:"location,omitempty"`
	Enabled         *bool   `json:"enabled,omitempty" doc:"false stops polling"`
	MaintenanceMode *bool   `json:"maintenanceMode,omitempty"`
	Priority        *int    `json:"priority,omitempty" arg:"max=10"`
}

type updateDeviceArgs struct {
	deviceArg
	deviceFields
}

type batchArgs struct {
	DeviceIDs []string `json:"deviceIds" arg:"required,max=200" doc:"Up to 200 ids, names or IPs"`
	deviceFields
}

type discoveryArgs struct {
	deviceArg
	Module string `json:"module" arg:"required" doc:"A key of the device's modules, e.g. snmp"`
	Date   string `json:"date" arg:"required" doc:"A time"`
}

func deviceTools() []Tool {
	return []Tool{
		read("list_devices", "List, filter or count monitored devices, e.g. where [\"location=Dallas\",\"name~core\"]. Fields include name, ipAddress, deviceType, collector, location, model, version, enabled, maintenanceMode.",
			listOf(estate.Devices)),
		read("get_device", "Get one device's whole record, with its polling modules.",
			func(ctx context.Context, company *estate.Company, args getDeviceArgs) (*document.Document, error) {
				return get(ctx, company, estate.Devices, args.DeviceID, args.Fields)
			}),
		alsoForAll(readWithEnv("audit_inventory", "Find problems in device records, worst first: duplicates, no site, SNMP or config backup, stale discovery, lagging versions, maintenance left on, lopsided collectors.", auditInventory), auditInventoryOfAll),
		write(Create, "create_device", "Add a device to monitoring. Without like, it is only pinged.",
			intent(func(args createDeviceArgs) change.Intent {
				return plan.Create{Set: estate.Devices, Fields: record.From(args).Without("like"), Like: args.Like}
			})),
		write(Update, "update_device", "Change the given fields of one device, e.g. put it in maintenance.",
			intent(func(args updateDeviceArgs) change.Intent {
				return plan.Update{Set: estate.Devices, Target: args.DeviceID, Fields: record.From(args.deviceFields)}
			})),
		gated(bulkGate,
			write(Admin, "batch_update_devices", "Set the same field values on many devices at once.",
				intent(updatingDevices))),
		write(Update, "update_device_last_discovery", "Overwrite the time at which a device's module was last discovered. Runs no discovery.", setLastDiscovery),
		write(Destructive, "delete_device", "Delete a device and lose its metric history. To only stop polling, update it with enabled false.",
			intent(func(args deviceArg) change.Intent { return plan.Delete{Set: estate.Devices, Target: args.DeviceID} })),
	}
}
