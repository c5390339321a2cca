package demo

import (
	"fmt"
	"slices"
)

// components generates the records of a component type.
func (e *estate) components(kind string) []*record {
	at := slices.IndexFunc(populatedTypes, func(ct componentType) bool { return ct.id() == kind })
	if at < 0 {
		return nil
	}
	ct := populatedTypes[at]
	model := ct.modelName()
	var records []*record
	for _, d := range e.devices {
		if !slices.Contains(d.modules, ct.module) {
			continue
		}
		for i, fields := range componentFields(ct, d) {
			fields["device"] = d.id
			fields["index"] = fmt.Sprint(i + 1)
			fields["company"] = e.company
			fields["adminGroup"] = adminGroupID
			fields["isMonitored"] = fields["ifAlias"] != spareAlias
			fields["__t"] = model
			fields["__v"] = 0
			records = append(records, newRecord(kind, objectID(e.seed, d.id+kind, i), fields))
		}
	}
	if isRound(len(records)) {
		return records[:len(records)-1]
	}
	return records
}

// spareAlias marks an interface that is not monitored.
const spareAlias = "spare"

func componentFields(ct componentType, d *devicePlan) []object {
	server := d.deviceType == "server"
	switch {
	case ct == interfaceType:
		return interfaceFields(d)
	case ct == cpuType && (server || d.profile == coreSwitch):
		return []object{{"name": "CPU 0"}, {"name": "CPU 1"}}
	case ct == cpuType:
		return []object{{"name": "CPU 0"}}
	case ct == volumeType && server:
		return []object{{"name": "/", "sizeBytes": int64(100 << 30)}, {"name": "/var", "sizeBytes": int64(900 << 30)}}
	case ct == sensorType && d.block == networkBlock:
		return []object{{"name": "Inlet temperature", "units": "celsius"}}
	case ct == endpointType:
		return []object{{"name": d.name + " health", "url": "https://" + d.name + ".example.com/health", "port": 443}}
	default:
		return nil
	}
}

func interfaceFields(d *devicePlan) []object {
	prefix := "eth"
	switch d.profile {
	case coreSwitch, accessSwitch:
		prefix = "TenGigabitEthernet1/0/"
	case edgeRouter:
		prefix = "xe-0/1/"
	case firewall:
		prefix = "ethernet1/"
	}
	list := make([]object, d.interfaces)
	for i := range list {
		name := fmt.Sprint(prefix, i+1)
		alias := "downlink"
		switch {
		case i == 0:
			alias = "uplink"
		case i >= 3 && i == len(list)-1:
			alias = spareAlias
		}
		list[i] = object{"name": name, "ifDescr": name, "ifIndex": i + 1, "ifAlias": alias, "ifSpeed": int64(1e10)}
	}
	return list
}
