package demo

import (
	"fmt"
	"slices"
	"strings"
	"sync"
)

// componentType is one entry of the catalog. Component routes take its plural
// id and metric routes its singular one.
type componentType struct {
	module, group   string // group may be empty
	singular, alias string
}

func (ct componentType) join(sep, last string) string {
	if ct.group == "" {
		return ct.module + sep + last
	}
	return ct.module + sep + ct.group + sep + last
}

func (ct componentType) id() string       { return ct.join("_", ct.alias) }
func (ct componentType) itemType() string { return ct.join("_", ct.singular) }

func (ct componentType) modelName() string {
	var name strings.Builder
	for word := range strings.SplitSeq(ct.itemType(), "_") {
		name.WriteString(strings.ToUpper(word[:1]) + word[1:])
	}
	return name.String()
}

// The types of which the estate has components.
var (
	cpuType       = componentType{"snmp", "common", "cpu", "cpus"}
	interfaceType = componentType{"snmp", "common", "interface", "interfaces"}
	volumeType    = componentType{"snmp", "common", "volume", "volumes"}
	sensorType    = componentType{"snmp", "common", "sensor", "sensors"}
	endpointType  = componentType{"http", "", "endpoint", "endpoints"}

	populatedTypes = []componentType{cpuType, interfaceType, volumeType, sensorType, endpointType}
)

var catalog = sync.OnceValue(func() []componentType {
	types := slices.Clone(populatedTypes)
	vendors := strings.Fields(`apc arista aruba brocade checkpoint cisco citrix dell eaton extreme f5
		fortinet hpe juniper meraki mikrotik netapp paloalto ruckus vmware`)
	parts := strings.Fields(`fan:fans powersupply:powersupplies chassis:chassis module:modules
		tunnel:tunnels peer:peers pool:pools license:licenses radio:radios disk:disks queue:queues vlan:vlans`)
	for _, vendor := range vendors {
		for _, part := range parts {
			singular, alias, _ := strings.Cut(part, ":")
			types = append(types, componentType{"snmp", vendor, singular, alias})
		}
	}
	return append(types,
		componentType{"pingtcp", "", "port", "ports"},
		componentType{"netflow", "", "exporter", "exporters"},
		componentType{"wmi", "windows", "service", "services"},
	)
})

var catalogIndex = sync.OnceValues(func() (ids, itemTypes map[string]bool) {
	ids = map[string]bool{}
	itemTypes = map[string]bool{deviceItem: true}
	for _, ct := range catalog() {
		ids[ct.id()], itemTypes[ct.itemType()] = true, true
	}
	return ids, itemTypes
})

func isComponentType(id string) bool {
	ids, _ := catalogIndex()
	return ids[id]
}

func isItemType(name string) bool {
	_, itemTypes := catalogIndex()
	return itemTypes[name]
}

var componentTypesJSON = sync.OnceValue(func() []byte {
	var list []object
	for _, ct := range catalog() {
		entry := object{"id": ct.id(), "module": ct.module, "group": ct.alias}
		if ct.group != "" {
			entry["group"], entry["type"] = ct.group, ct.alias
		}
		list = append(list, entry)
	}
	return encode(list)
})

var definitionsJSON = sync.OnceValue(func() []byte {
	schema := object{}
	for field := range strings.FieldsSeq(`name index description serialNumber partNumber manufacturer model
		firmware hardwareRevision position parentIndex physicalClass assetTag alias adminState discoveredBy`) {
		schema[field] = object{"type": "String", "label": field, "searchable": true}
	}
	var list []object
	for _, ct := range catalog() {
		path := "/definitions/components/" + ct.join("/", ct.modelName()+".yml")
		includes := []string{"/definitions/includes/Component.yml"}
		shas := object{}
		for _, file := range []string{path, includes[0]} {
			shas[file] = fmt.Sprintf("%016x%016x%08x", hash(1, file), hash(2, file), hash(3, file)>>32)
		}
		list = append(list, object{
			"filePath": path, "includes": includes, "shas": shas, "precompiled": true,
			"data": object{
				"modelName": ct.modelName(), "itemType": ct.singular, "componentAlias": ct.alias,
				"nameProperty": "name", "schema": schema,
			},
		})
	}
	return encode(list)
})
