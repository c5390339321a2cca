package role

// Kind is a sort of thing that is measured, whatever item types a tenant has for it.
type Kind string

const (
	// Devices are a device's own SNMP metrics.
	Devices  Kind = "devices"
	Pings    Kind = "pings"
	Links    Kind = "links"
	Volumes  Kind = "volumes"
	Hardware Kind = "hardware"
	Web      Kind = "web checks"
	// Other is what was asked for by a metric's own name.
	Other Kind = "other metrics"
)

// These roles are known by other means than a name's meaning, and so cannot be overridden.
const (
	CPU    Role = "cpu"
	Memory Role = "memory"
	// Uptime is that of the SNMP agent, and HostUptime that of the machine.
	Uptime     Role = "uptime"
	HostUptime Role = "hostUptime"
	// Status is a component's own word on its state.
	Status Role = "status"
)

// OfComponents are the kinds whose items are not whole devices.
var OfComponents = []Kind{Links, Volumes, Hardware, Web}
