package estate

import (
	"cmp"
	"net/netip"
	"strings"

	"github.com/lumics-mcp/lumics-mcp/internal/base/address"
	"github.com/lumics-mcp/lumics-mcp/internal/base/query"
	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/lumics"
)

type Kind struct {
	Noun string
	// Route is its name in Lumics's paths.
	Route string
	// Documented, Defaults and Order are as in query.Schema.
	Documented, Defaults []string
	Order                string
	References           []Reference
	// outdates are the other routes, by prefix, that a write of this kind can change.
	outdates []string
}

// Schema is what a query needs to know about the kind.
func (k *Kind) Schema() query.Schema {
	schema := query.Schema{Noun: k.Noun, Documented: k.Documented, Defaults: k.Defaults, Order: k.Order}
	for _, reference := range k.References {
		schema.References = append(schema.References, reference.Field)
	}
	return schema
}

// Reference is a field that holds another record's id.
type Reference struct {
	Field string
	// Route is that of the Kind referred to.
	Route string
}

// NameField is where the referred record's name is shown.
func (r Reference) NameField() string { return query.NameField(r.Field) }

// Set is the collection that the reference points into.
func (r Reference) Set() Set { return Set{Kind: KindAt(r.Route)} }

const stamps = " id company adminGroup createdAt createdBy updatedAt updatedBy"

var (
	Device = &Kind{
		Noun: "device", Route: "devices", Order: "name",
		Documented: strings.Fields(`name ipAddress deviceType collector location description model version priority enabled
			maintenanceMode maintenanceType customProperties customProperties.customProperty customProperties.value modules` + stamps + moduleFields()),
		Defaults:   strings.Fields("id name ipAddress deviceType collector enabled maintenanceMode"),
		References: []Reference{{"collector", "collectors"}},
		outdates:   []string{"component/"},
	}
	Collector = &Kind{
		Noun: "collector", Route: "collectors", Order: "name",
		Documented: strings.Fields("name description location ipAddress version user osConfig osConfig.ntpServers needsRestart" + stamps),
		Defaults:   strings.Fields("id name ipAddress location version needsRestart"),
	}
	Component = &Kind{
		Noun: "component", Route: "component", Order: "deviceName",
		Documented: strings.Fields("id name device index isMonitored company adminGroup ifDescr ifIndex ifAlias port __t __v"),
		Defaults:   strings.Fields("id name device index isMonitored"),
		References: []Reference{{"device", "devices"}},
	}
	Subnet = &Kind{
		Noun: "subnet", Route: "ipsubnets", Order: "network",
		Documented: strings.Fields(`id network netmask cidr description vlan vrf parent collector component addressCount usedCount lastScan scanProgress
			excludeFromScheduledScan scanNetworkAndBroadcast ipamDiscoveryRule customProperties customProperties.customProperty customProperties.value company`),
		Defaults:   strings.Fields("id network cidr description vlan vrf parent usedCount addressCount"),
		References: []Reference{{"parent", "ipgroups"}, {"collector", "collectors"}},
		outdates:   []string{"ipsubnet"},
	}
	Address = &Kind{
		Noun: "address", Route: "ipaddresses", Order: "ipAddress",
		Documented: strings.Fields(`id ipAddress ipSubnet name dnsName macAddress nat description note state company scanHistory scanHistory.firstUp
			scanHistory.lastScan scanHistory.lastStatus scanHistory.statusChanges scanHistory.statusChanges.newStatus scanHistory.statusChanges.time`),
		Defaults:   strings.Fields("id ipAddress name dnsName macAddress state scanHistory.lastStatus"),
		References: []Reference{{"ipSubnet", "ipsubnets"}},
		outdates:   []string{"ipsubnets"},
	}
	Group = &Kind{
		Noun: "group", Route: "ipgroups", Order: "name",
		Documented: strings.Fields("id name description type parent company"),
		Defaults:   strings.Fields("id name type parent description"),
		References: []Reference{{"parent", "ipgroups"}},
		outdates:   []string{"ipsubnet"},
	}
)

func moduleFields() string {
	var paths strings.Builder
	for _, module := range [][2]string{
		{"ping", "intervalMs timeoutMs packetSize packetCount primary lastDiscovery"},
		{"snmp", "snmpVersion credential sysObjectID name description location useIfXTable primary lastDiscovery"},
		{"deviceConfigs", "credential enableCredential snapshotItems"},
		{"http", ""}, {"syslog", ""},
	} {
		paths.WriteString(" modules." + module[0])
		for field := range strings.FieldsSeq("module enabled " + module[1]) {
			paths.WriteString(" modules." + module[0] + "." + field)
		}
	}
	return paths.String()
}

// KindAt returns the kind with a Route, or nil.
func KindAt(route string) *Kind {
	for _, kind := range []*Kind{Device, Collector, Component, Subnet, Address, Group} {
		if kind.Route == route {
			return kind
		}
	}
	return nil
}

// Label is what a person calls a record.
func (k *Kind) Label(r record.Record) string {
	switch k {
	case Subnet:
		return r.Text("network") + "/" + r.Text("cidr")
	case Address:
		return r.Text("ipAddress")
	}
	return cmp.Or(r.Text("name"), r.ID())
}

// Set is one collection of a company's records.
type Set struct {
	Kind *Kind
	// Subnet holds the addresses, for that kind.
	Subnet record.Record
	// ComponentType is a plural type, for components.
	ComponentType string
}

// The sets that need no scope.
var (
	Devices    = Set{Kind: Device}
	Collectors = Set{Kind: Collector}
	Subnets    = Set{Kind: Subnet}
	Groups     = Set{Kind: Group}
)

func AddressesOf(subnet record.Record) Set { return Set{Kind: Address, Subnet: subnet} }

func (s Set) String() string {
	switch s.Kind {
	case Address:
		if s.Subnet.IsZero() {
			return "addresses"
		}
		return "addresses of " + Subnet.Label(s.Subnet)
	case Component:
		return s.ComponentType + " components"
	}
	return s.Kind.Noun + "s"
}

// Route is where a set lives in this company.
func (c *Company) Route(set Set) lumics.Collection {
	switch set.Kind {
	case Address:
		return lumics.Addresses(c.id, set.Subnet.ID())
	case Component:
		return lumics.Components(c.id, set.ComponentType)
	}
	return lumics.Records(c.id, set.Kind.Route)
}

// Prefix reads a subnet's range.
func Prefix(subnet record.Record) (netip.Prefix, bool) {
	prefix, err := netip.ParsePrefix(Subnet.Label(subnet))
	return prefix.Masked(), err == nil
}

// Addr reads a record's ipAddress.
func Addr(r record.Record) (netip.Addr, bool) {
	addr := address.Read(r.Text("ipAddress")).Addr
	return addr, addr.IsValid()
}

// Disabled reports whether a device is switched off in Lumics.
func Disabled(device record.Record) bool { return device.Get("enabled").Raw == "false" }

// Polls reports whether a device has a module that is switched on.
func Polls(device record.Record, module string) bool {
	return device.Get("modules."+module).IsObject() && device.Get("modules."+module+".enabled").Raw != "false"
}

// Modules gives the keys of a device's modules.
func Modules(device record.Record) (keys []string) {
	device.Get("modules").ForEach(func(key, module record.Value) bool {
		// One that was removed may be kept as null.
		if module.IsObject() {
			keys = append(keys, key.Str)
		}
		return true
	})
	return keys
}
